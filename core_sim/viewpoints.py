"""The actions open to a drone: frontier viewpoints, with the flight to each and the view there."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core_sim.arrays import Floats, Ints
from core_sim.kernels.paths import Paths
from core_sim.kernels.sensor import SECTORS, sensor_for
from core_sim.knowledge import Knowledge
from core_sim.settings import Settings

SECTOR_WIDTH = 360 / SECTORS
HEADINGS = np.arange(SECTORS) * SECTOR_WIDTH
NO_CLUSTER = -1


@dataclass(slots=True)
class Viewpoints:
    """One row per candidate, in metres, degrees and seconds."""

    nodes: Floats  # (k, 2)
    clusters: Ints  # index into `belief.clusters()`, or NO_CLUSTER for a teammate's place
    sizes: Ints  # cells in the cluster
    routes: list[Floats]  # the corners (m, 2), from the drone to where it stops
    lengths: Floats  # of the routes
    gains_by_heading: Floats  # (k, 36) unknown cells in view at the stop, at 0, 10, ... degrees
    headings: Floats  # the best of those headings that keeps the node in view
    gains: Floats  # at that heading
    turns: Floats  # from the present heading to that one, signed
    times: Floats  # to arrive with that heading

    def __len__(self) -> int:
        return len(self.nodes)


def wrapped(degrees: Floats) -> Floats:
    """The same angles, within -180..180."""
    return (degrees + 180) % 360 - 180


def find_viewpoints(knowledge: Knowledge, paths: Paths, settings: Settings) -> Viewpoints | None:
    """The candidates that `paths` reach, or None if no frontier is left."""
    belief = knowledge.belief
    sensor = sensor_for(belief, settings.SENSOR_RANGE)
    nodes, anchors, sizes = belief.clusters()
    clusters = _offered(knowledge, nodes, sizes, paths, settings)
    if not len(clusters):
        return None
    nodes, sizes = nodes[clusters], sizes[clusters]
    if settings.TEAMMATE_VIEWPOINTS:
        places = knowledge.teammates["position"][knowledge.surplus() > 0]
        places = places[np.isfinite(paths.lengths(places))]
        nodes = np.concatenate([nodes, places])
        clusters = np.append(clusters, np.full(len(places), NO_CLUSTER))
        sizes = np.append(sizes, np.zeros(len(places), int))

    routes, lengths = paths.routes(nodes, settings.STANDOFF, settings.LEAST_FLIGHT)
    stops = np.array([route[-1] for route in routes])
    sectors = sensor.unknown_by_sector(belief, stops)
    for k in np.flatnonzero(~sectors.any(1) & (clusters != NO_CLUSTER)):
        # A wall hides the unknown from there, so fly to the frontier itself.
        nodes[k] = stops[k] = anchors[clusters[k]]
        (routes[k],), (lengths[k],) = paths.routes(stops[k : k + 1])
        sectors[k] = sensor.unknown_by_sector(belief, stops[k : k + 1])

    in_view, centred = _windows(settings.FOV)
    gains_by_heading = sectors @ in_view
    dx, dy = (nodes - stops).T
    off_node = np.abs(wrapped(HEADINGS - np.degrees(np.arctan2(dy, dx))[:, None]))
    limit = max(settings.NODE_IN_VIEW * settings.FOV, SECTOR_WIDTH) / 2
    allowed = (off_node <= limit) | (np.hypot(dx, dy) < belief.cell_size)[:, None]
    best = np.where(allowed, sectors @ centred, -1).argmax(1)
    turns = wrapped(HEADINGS[best] - knowledge.heading)
    times = np.maximum(lengths / settings.VELOCITY, np.abs(turns) / settings.YAW_RATE)
    return Viewpoints(
        nodes=nodes,
        clusters=clusters,
        sizes=sizes,
        routes=routes,
        lengths=lengths,
        gains_by_heading=gains_by_heading,
        headings=HEADINGS[best],
        gains=gains_by_heading[np.arange(len(nodes)), best],
        turns=turns,
        times=np.maximum(times, 1),
    )


def _offered(
    knowledge: Knowledge, nodes: Floats, sizes: Ints, paths: Paths, settings: Settings
) -> Ints:
    """The reachable clusters of the best kind there is: large, small, or set aside longest ago."""
    rank = (sizes < settings.MIN_CLUSTER_CELLS).astype(float)
    if len(knowledge.set_aside):
        gaps = np.abs(nodes[:, None] - knowledge.set_aside).max(2)
        order = np.arange(2, len(knowledge.set_aside) + 2)
        rank = np.maximum(rank, ((gaps < knowledge.belief.cell_size / 2) * order).max(1))
    reachable = np.isfinite(paths.lengths(nodes))
    return np.flatnonzero(reachable & (rank == rank[reachable].min(initial=np.inf)))


@lru_cache(maxsize=64)
def _windows(fov: float) -> tuple[Floats, Floats]:
    """(sector, heading): the share of the sector in view; and the same, favouring the middle."""
    off_axis = np.abs(wrapped(HEADINGS[:, None] + SECTOR_WIDTH / 2 - HEADINGS))
    in_view = np.clip((fov / 2 - off_axis) / SECTOR_WIDTH + 0.5, 0, 1)
    return in_view, in_view * (1 - 0.1 * (off_axis / fov) ** 2)
