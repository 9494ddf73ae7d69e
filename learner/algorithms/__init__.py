"""One update each."""
