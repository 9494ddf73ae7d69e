"""How an episode went."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Metrics:
    success: bool
    exploration_rate: float  # of the reachable free cells, the share known to the team
    completion_time: float  # seconds
    mean_path_length: float  # metres, over drones
    max_path_length: float
    overlap: float  # of the free cells that drones sensed themselves, the share that several did
    decisions: int
    time_to_90: float  # when the team knew 90%; the episode's end if it never did
    length_to_90: float  # the longest path by then
    least_informed_rate: float  # the exploration rate of the drone that knows least
    # A ROS mission does not measure these.
    bytes_sent: float = math.nan  # by all radios, to each receiver
    linked_share: float = math.nan  # of the drones' seconds, those with a teammate linked
    total_turning: float = math.nan  # degrees, over all drones
