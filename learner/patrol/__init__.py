"""Training, evaluation and flight of the wildfire patrol."""
