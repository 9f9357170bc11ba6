"""Timings beside peers: `make bench`."""
