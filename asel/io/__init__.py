"""Reading and writing: files, CSV, numbers, and tables for people."""
