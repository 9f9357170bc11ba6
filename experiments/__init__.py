"""Helpers for the Make targets: the papers, ASlib, the shipped models and the downloads."""
