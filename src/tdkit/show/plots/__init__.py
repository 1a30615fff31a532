"""A figure for each kind of result."""
