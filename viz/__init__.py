"""GIFs and figures, drawn from traces."""
