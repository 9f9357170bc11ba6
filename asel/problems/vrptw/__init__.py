"""The vehicle routing problem with time windows."""
