"""Write 60 number-partitioning instances into the folder numbers, and one more as new.txt."""

import random
from pathlib import Path

rng = random.Random(1)
Path("numbers").mkdir(exist_ok=True)
for name in [*(f"numbers/set{number:02}.txt" for number in range(60)), "new.txt"]:
    count, largest = rng.choice([8, 10, 12, 60, 100, 200]), 10 ** rng.randint(5, 9)
    Path(name).write_text(" ".join(str(rng.randint(1, largest)) for _ in range(count)) + "\n")
