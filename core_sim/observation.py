"""A drone's knowledge as normalised numbers for the actor. docs/environment.md has the tables."""

from dataclasses import dataclass

import numpy as np

from core_sim.arrays import Bytes, Floats
from core_sim.graph import Graph
from core_sim.kernels.belief import Belief
from core_sim.kernels.image import belief_image
from core_sim.kernels.sensor import SECTORS, sensor_for
from core_sim.knowledge import Knowledge
from core_sim.settings import Settings

NODE_FEATURES = 4 + SECTORS
TRAVEL_FEATURES = 14
STATE_FEATURES = 4

# Fixed scales: anything taken from the true map, such as its size, would leak it.
NEAR = 10.0  # metres or seconds
FAR = 40.0  # metres
WORLD = 100.0  # metres
FARTHEST = 400.0  # metres that stand for "no teammate" and "no path"


@dataclass(slots=True)
class Observation:
    graph: Graph
    node_features: Floats  # (n, 40)
    travel_features: Floats  # (n, 14)
    state: Floats  # (4,) the drone's position, and the cosine and sine of its heading
    image: Bytes  # (size, size) of 0 unknown, 1 free, 2 obstacle, 3 frontier
    image_frame: Floats  # (3,) its centre and side, in the units of the nodes' positions


def observe(knowledge: Knowledge, graph: Graph, settings: Settings) -> Observation:
    features = node_features(knowledge.belief, graph.nodes, knowledge.position, settings)
    features[0, 2], features[graph.teammates, 2] = -1, 1
    features[0, 3] = features[graph.visited, 3] = 1
    image, frame = belief_image(
        knowledge.belief, settings.MAP_SCALE_FACTOR, settings.SWIN_PATCH, settings.MAP_IMAGE_SIZES
    )
    heading = np.radians(knowledge.heading)
    state = [*knowledge.position / WORLD, np.cos(heading), np.sin(heading)]
    return Observation(
        graph=graph,
        node_features=features,
        travel_features=_travel_features(knowledge, graph, settings),
        state=np.array(state, np.float32),
        image=image,
        image_frame=relative_frame(frame, knowledge.position),
    )


def node_features(belief: Belief, nodes: Floats, here: Floats, settings: Settings) -> Floats:
    """Positions relative to `here` and unknown cells by sector; the two flags are left at 0."""
    sensor = sensor_for(belief, settings.SENSOR_RANGE)
    features = np.zeros((len(nodes), NODE_FEATURES), np.float32)
    features[:, :2] = (nodes - here) / FAR
    features[:, 4:] = sensor.unknown_by_sector(belief, nodes) / cells_in_view(settings, 10)
    return features


def relative_frame(frame: Floats, here: Floats) -> Floats:
    return ((frame - (*here, 0)) / FAR).astype(np.float32)


def cells_in_view(settings: Settings, degrees: float) -> float:
    """The cells in a wedge of the sensor's disc."""
    return np.pi * (settings.SENSOR_RANGE / settings.CELL_SIZE) ** 2 * degrees / 360


def squashed(metres: Floats) -> Floats:
    """Lengths on a scale that is fine near 0 and stays small on any map."""
    return np.log1p(np.minimum(metres, FARTHEST) / NEAR)


def _travel_features(knowledge: Knowledge, graph: Graph, settings: Settings) -> Floats:
    features = np.zeros((len(graph.nodes), TRAVEL_FEATURES), np.float32)
    features[:, 0] = squashed(graph.lengths)
    features[:, 1] = graph.rendezvous
    nobody = np.full((2, len(graph.nodes)), np.inf)
    features[:, 2:4] = squashed(np.sort(np.concatenate([graph.teammate_lengths, nobody]), 0)[:2]).T
    features[:, 4] = np.log1p((graph.teammate_lengths < graph.lengths).sum(0))
    if len(knowledge.teammates):
        silence = squashed(knowledge.time - knowledge.teammates["time"])
        features[:, 5] = silence[graph.teammate_lengths.argmin(0)]

    views, columns = graph.viewpoints, features[graph.candidates].T
    turns = np.radians(views.turns)
    columns[6] = 1
    columns[7] = squashed(views.times)
    columns[8] = squashed(views.times - views.times.min())
    columns[9] = np.abs(turns) / np.pi
    columns[10] = np.sin(turns)
    columns[11] = views.gains / cells_in_view(settings, settings.FOV)
    columns[12] = np.log1p(views.gains) / 5
    columns[13] = np.log1p(views.sizes) / 3
    return features
