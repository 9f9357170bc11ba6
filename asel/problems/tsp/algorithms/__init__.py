"""The TSP heuristics, and the structures that they search."""
