from core_sim.maps.map import Map

__all__ = ["Map"]
