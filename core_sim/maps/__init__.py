"""True maps: reading, generating, grading and splitting them."""

from core_sim.maps.map import Map

__all__ = ["Map"]
