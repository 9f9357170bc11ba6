"""The work behind each script in `bin`, under the same name."""
