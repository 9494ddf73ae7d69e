"""The simulator: settings, maps, the environment and heuristic policies. It needs no torch."""
