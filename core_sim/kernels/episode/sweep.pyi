from core_sim.kernels.belief import Belief
from core_sim.kernels.episode.flight import Flight
from core_sim.kernels.sensor import Sensor

class Sweep:
    def __init__(self, sensor: Sensor, fov: float, turn_cost: float) -> None: ...
    def next_heading(self, belief: Belief, flight: Flight, now: float, heading: float) -> float: ...
