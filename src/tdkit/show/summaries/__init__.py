"""What there is to say about each kind of result. Nothing here imports Matplotlib."""
