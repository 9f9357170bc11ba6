"""Per-instance algorithm selection."""

__version__ = "0.1.0"
