"""Fitting selectors, with the libraries that this needs."""
