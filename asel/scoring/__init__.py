"""From predictions and labels to losses, metrics and tests."""
