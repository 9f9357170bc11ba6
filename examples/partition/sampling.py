"""Try 3,000 random splits, which is nearly all of them for a small instance. Prints the least difference."""

import random
import sys
from pathlib import Path

numbers, rng = [int(word) for word in Path(sys.argv[1]).read_text().split()], random.Random(sys.argv[2])
splits = (rng.getrandbits(len(numbers)) for _ in range(3000))
print(min(abs(sum(n if split >> place & 1 else -n for place, n in enumerate(numbers))) for split in splits))
