"""A drone's graph: itself, its viewpoints, its teammates and the places flown to."""

from dataclasses import dataclass

import numpy as np

from core_sim.arrays import Bools, Floats, Ints
from core_sim.kernels.paths import Paths
from core_sim.kernels.roadmap import connect, shortest_paths
from core_sim.kernels.sight import thin_out
from core_sim.knowledge import Knowledge
from core_sim.rendezvous import rendezvous_values
from core_sim.settings import Settings
from core_sim.viewpoints import Viewpoints, find_viewpoints


@dataclass(slots=True)
class Graph:
    """Node 0 is the drone. The slices say what the others are; path corners come last."""

    viewpoints: Viewpoints
    nodes: Floats  # (n, 2) world metres
    edges: Bools  # (n, n), with a true diagonal
    candidates: slice  # the viewpoints, in their order
    teammates: slice  # where each was last heard
    goals: slice  # where each was then going
    visited: slice
    lengths: Floats  # (n,) metres from the drone, along the grid
    teammate_lengths: Floats  # (teammates, n) metres from their goals, along the edges
    rendezvous: Floats  # (n,)


def build_graph(knowledge: Knowledge, settings: Settings) -> Graph | None:
    """The graph to decide on, or None if the drone has no frontier left to fly to."""
    belief, here = knowledge.belief, knowledge.position[None]
    paths = Paths(belief, knowledge.position)
    viewpoints = find_viewpoints(knowledge, paths, settings)
    if viewpoints is None:
        return None

    places = np.concatenate([here, knowledge.visited[::-1]])
    places = places[thin_out(belief, places, settings.PLACE_SPACING, settings.MAX_PLACES + 1)[1:]]
    parts = viewpoints.nodes, knowledge.teammates["position"], knowledge.teammates["goal"], places
    candidates, teammates, goals, visited = _slices(parts, start=1)
    nodes, edges = connect(belief, np.concatenate([here, *parts]), paths)
    return Graph(
        viewpoints=viewpoints,
        nodes=nodes,
        edges=edges,
        candidates=candidates,
        teammates=teammates,
        goals=goals,
        visited=visited,
        lengths=paths.lengths(nodes),
        teammate_lengths=shortest_paths(nodes, edges, indices(goals)),
        rendezvous=rendezvous_values(knowledge, nodes, paths, settings),
    )


def indices(part: slice) -> Ints:
    return np.arange(part.start, part.stop)


def _slices(parts: tuple[Floats, ...], start: int) -> list[slice]:
    return [slice(start, start := start + len(part)) for part in parts]
