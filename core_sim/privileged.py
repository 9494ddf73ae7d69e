"""What the critic is told besides the actor's observation: the true map and the whole team."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core_sim.arrays import Bools, Bytes, Floats, Ints
from core_sim.environment import Environment
from core_sim.graph import indices
from core_sim.kernels.grid import Grid
from core_sim.kernels.hinterland import hinterland
from core_sim.kernels.image import free_image
from core_sim.kernels.sight import edges
from core_sim.observation import FAR, Observation, node_features, relative_frame, squashed
from core_sim.viewpoints import NO_CLUSTER

PRIVILEGED_FEATURES = 4
PROGRESS_FEATURES = 5
TEAMMATE_FEATURES = 10

LARGE_AREA = 1000.0  # m²
SMALL_AREA = 10.0


@dataclass(slots=True)
class PrivilegedObservation:
    """The global graph: the actor's nodes, in their order, then those that it does not know of."""

    extra_nodes: Floats  # (extra, 40) their node features
    edges: Bools  # (n + extra, n + extra) lines of sight on the true map
    features: Floats  # (n + extra, 4) is extra; area (linear, logarithmic) and depth behind it
    progress: Floats  # (5,) how far the episode has come
    teammates: Floats  # (teammates, 10) true poses and actions
    teammate_nodes: Ints  # (teammates, 2) the nodes at each one's true position and goal
    image: Bytes  # 0 wall, 1 free and unseen, 2 known to the team, 3 known to this drone too
    image_frame: Floats


@lru_cache(maxsize=32)
def _true_image(
    truth: Grid, scale: float, patch: int, sizes: tuple[int, ...]
) -> tuple[Bytes, Floats]:
    return free_image(truth, truth, scale, patch, sizes)


def observe_privileged(env: Environment, observation: Observation) -> PrivilegedObservation:
    """For the drone that is about to decide, and whose observation this is."""
    settings, world, graph, knowledge = env.settings, env.world, observation.graph, env.knowledge
    here, own, count = knowledge.position, knowledge.belief, len(graph.nodes)

    frontier, _, sizes = world.team.clusters()
    large = sizes >= min(settings.MIN_CLUSTER_CELLS, sizes.max(initial=0))
    offered = set(map(tuple, graph.viewpoints.nodes.tolist()))
    unheard = np.array(
        [k for k in large.nonzero()[0].tolist() if tuple(frontier[k].tolist()) not in offered], int
    )

    others = np.arange(env.drones) != env.drone
    truly = world.gossip.reports.diagonal().compress(others)
    linked = knowledge.teammates["time"] == knowledge.time
    absent = truly.compress(~linked)
    extra = np.concatenate([frontier[unheard], absent["position"], absent["goal"]])
    teammate_nodes = np.array([indices(graph.teammates), indices(graph.goals)]).T
    teammate_nodes[~linked] = count + len(unheard) + np.arange(2 * len(absent)).reshape(2, -1).T

    clusters = graph.viewpoints.clusters[graph.viewpoints.clusters != NO_CLUSTER]
    area, depth = hinterland(
        world.truth, world.team, [(own, clusters), (world.team, unheard)], settings.HINTERLAND_REACH
    ).T
    rows = np.concatenate([1 + np.arange(len(clusters)), count + np.arange(len(unheard))])
    features = np.zeros((count + len(extra), PRIVILEGED_FEATURES), np.float32)
    features[count:, 0] = 1
    features[rows, 1] = area / LARGE_AREA
    features[rows, 2] = np.log1p(area / SMALL_AREA) / 3
    features[rows, 3] = squashed(depth)

    teammates = np.empty((len(truly), TEAMMATE_FEATURES), np.float32)
    angles = np.radians([truly["heading"], truly["goal_heading"]]).T
    teammates[:, 0:2] = (truly["position"] - here) / FAR
    teammates[:, 2:4] = (truly["goal"] - here) / FAR
    teammates[:, 4:6], teammates[:, 6:8] = np.cos(angles), np.sin(angles)
    teammates[:, 8] = squashed(world.seconds_to_arrival()[others])
    teammates[:, 9] = linked

    crop = settings.MAP_SCALE_FACTOR, settings.SWIN_PATCH, settings.MAP_IMAGE_SIZES
    truth, frame = _true_image(world.truth, *crop)
    seen = free_image(world.team, world.truth, *crop)[0]
    knows_all = own.free_cells == world.team.free_cells
    image = truth + seen + (seen if knows_all else free_image(own, world.truth, *crop)[0])
    reachable = env.map.reachable_cells
    unseen = (reachable - world.team.free_cells) * settings.CELL_SIZE**2
    progress = [
        world.team.free_cells / reachable,
        own.free_cells / reachable,
        np.log1p(unseen / LARGE_AREA),
        np.log1p(unseen / SMALL_AREA) / 3,
        np.log(env.drones),
    ]
    return PrivilegedObservation(
        extra_nodes=node_features(world.team, extra, here, settings),
        edges=edges(
            world.truth,
            np.concatenate([graph.nodes, extra]),
            settings.HINTERLAND_REACH,
            graph.edges,
        ),
        features=features,
        progress=np.array(progress, np.float32),
        teammates=teammates,
        teammate_nodes=teammate_nodes,
        image=image,
        image_frame=relative_frame(frame, here),
    )
