"""Karmarkar and Karp's heuristic: replace the two largest numbers by their difference. Prints what is left."""

import heapq
import sys
from pathlib import Path

heap = sorted(-int(word) for word in Path(sys.argv[1]).read_text().split())
while len(heap) > 1:
    heapq.heappush(heap, heapq.heappop(heap) - heapq.heappop(heap))
print(-heap[0])
