"""A fitted selector and its file. Predicting needs numpy alone."""
