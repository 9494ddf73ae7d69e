"""Training and evaluation in the 2v2 arena."""
