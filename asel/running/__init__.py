"""Running solvers: within limits, on many cores, in order, and without losing any."""
