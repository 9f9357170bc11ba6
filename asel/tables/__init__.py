"""The tables that pass between the stages, one schema a file."""
