"""The simulator: settings, maps, the environment and heuristic policies. It needs no torch."""

__version__ = "0.5.0"
