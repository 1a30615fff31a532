"""Learning from a table of what happened."""
