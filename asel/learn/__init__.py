"""Selectors: fitting them, storing them and predicting with them."""
