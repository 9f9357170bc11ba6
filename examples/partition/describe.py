"""Print an instance's features as lines of name,value."""

import sys
from pathlib import Path

numbers = [int(word) for word in Path(sys.argv[1]).read_text().split()]
print(f"count,{len(numbers)}")
print(f"bits,{max(numbers).bit_length()}")
