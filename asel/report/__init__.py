"""The report: what the stages' tables say, for people."""
