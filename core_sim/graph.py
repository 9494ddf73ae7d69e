"""A drone's graph: itself, its viewpoints, its teammates and the places flown to."""

from dataclasses import dataclass

import numpy as np

from core_sim.arrays import Bools, Floats
from core_sim.kernels.planning.paths import Paths
from core_sim.kernels.planning.rendezvous import rendezvous_values
from core_sim.kernels.planning.roadmap import connect, shortest_paths
from core_sim.kernels.sight import thin_out
from core_sim.knowledge import Knowledge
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
    linked: Bools  # (teammates,) within radio reach now
    rendezvous: Floats  # (n,)

    def candidate_lengths(self) -> Floats:
        """(k, n) metres from each candidate, along the edges."""
        return shortest_paths(self.nodes, self.edges, self.candidates.start, self.candidates.stop)


def build_graph(knowledge: Knowledge, settings: Settings) -> Graph | None:
    """The graph to decide on, or None if the drone has no frontier left to fly to."""
    belief, here, reports = knowledge.belief, knowledge.position, knowledge.teammates
    paths = Paths(belief, here)
    viewpoints = find_viewpoints(knowledge, paths, settings)
    if viewpoints is None:
        return None

    places = thin_out(belief, here, knowledge.visited, settings.PLACE_SPACING, settings.MAX_PLACES)
    parts, start = (viewpoints.nodes, reports["position"], reports["goal"], places), 1
    candidates, teammates, goals, visited = (slice(start, start := start + len(p)) for p in parts)
    nodes, edges = connect(paths, np.concatenate([here[None], *parts]))
    return Graph(
        viewpoints=viewpoints,
        nodes=nodes,
        edges=edges,
        candidates=candidates,
        teammates=teammates,
        goals=goals,
        visited=visited,
        lengths=paths.lengths(nodes),
        teammate_lengths=shortest_paths(nodes, edges, goals.start, goals.stop),
        linked=reports["time"] >= knowledge.time,
        rendezvous=rendezvous_values(paths, nodes, reports, knowledge.time, settings),
    )
