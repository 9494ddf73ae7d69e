import numpy as np
import pytest
from scipy.sparse import csgraph

from core_sim.environment import Environment
from core_sim.graph import build_graph
from core_sim.kernels.belief import Belief
from core_sim.kernels.episode.comms import REPORT
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN
from core_sim.knowledge import Knowledge
from core_sim.observation import observe
from core_sim.privileged import observe_privileged
from tests.helpers import corridor, easy_map, sensible


def knowing(cells, origin, teammate=None, free_cells=0):
    """A drone at `origin`, from a grid and poses alone, as on a real robot."""
    teammates = np.zeros(int(teammate is not None), REPORT)
    if teammate is not None:
        teammates["position"] = teammates["goal"] = teammate
        teammates["free_cells"] = free_cells
    return Knowledge(Belief(cells, origin, 0.4, 8), np.zeros(2), 90, time=9, teammates=teammates)


def open_ended_corridor():
    cells = np.full((17, 160), UNKNOWN, np.uint8)
    cells[:, 30:130] = OCCUPIED
    cells[1:16, 30:130] = FREE
    return cells


def test_an_observation_needs_no_true_map(settings):
    knowledge = knowing(open_ended_corridor(), (54, 8), teammate=(20, 0))
    graph = build_graph(knowledge, settings)
    views, observation = graph.viewpoints, observe(knowledge, graph, settings)
    assert np.allclose(views.nodes, [(-9.6, 0), (30, 0)])
    assert np.allclose(views.lengths, [3.6, 24])
    assert np.allclose(np.cos(np.radians(views.headings)), [-1, 1])
    assert np.allclose(graph.teammate_lengths[0, graph.candidates], [29.6, 10])

    features = observation.node_features
    assert features.shape == (5, 40)
    assert features[:, 2:4].tolist() == [[-1, 1], [0, 0], [0, 0], [1, 0], [0, 0]]
    assert features[2, 4] > 0.8  # looking out of the right-hand end
    assert not features[2, 4 + 10 : 4 + 26].any()  # behind it, all is known or walled off
    assert np.allclose(observation.state, [0, 0, 0, 1], atol=1e-6)
    assert set(np.unique(observation.image)) == {0, 1, 2, 3}


def test_unreachable_clusters_are_not_offered_nor_those_under_a_least_size(settings):
    def offered(cells, **changes):
        graph = build_graph(knowing(cells, (54, 8)), settings.replace(**changes))
        return graph and graph.viewpoints.sizes.tolist()

    cells = open_ended_corridor()
    cells[0, 60:63] = UNKNOWN
    assert offered(cells) == [15, 3, 15]
    assert offered(cells, MIN_CLUSTER_CELLS=8) == [15, 15]
    cells[:, 100] = OCCUPIED
    assert offered(cells, MIN_CLUSTER_CELLS=8) == [15]
    cells[:, 40] = OCCUPIED
    assert offered(cells, MIN_CLUSTER_CELLS=8) == [3]
    cells[0, 60:63] = OCCUPIED
    assert offered(cells) is None


def test_rendezvous_values_match_a_worked_example(settings):
    """1,500 cells known, 375 of them to the teammate: it lacks 180 m², so D is 0.3."""
    knowledge = knowing(open_ended_corridor(), (54, 8), teammate=(26, 0), free_cells=375)
    graph = build_graph(knowledge, settings)
    # The 26 m route has 8 points. The far viewpoint is near the teammate's end of it.
    assert np.allclose(graph.rendezvous, [0, 0, 0.3 + 0.1, 0.4, 0.4])
    knowledge.visited = np.array([[12.0, 0]])
    graph = build_graph(knowledge, settings)
    assert graph.rendezvous[graph.visited] == pytest.approx(0.3 * (1 - 3 / 8) + 0.1)

    for field, value in (("time", 9), ("missed", 1), ("free_cells", 1300)):
        teammates = knowledge.teammates.copy()
        knowledge.teammates[field] = value
        assert not build_graph(knowledge, settings).rendezvous.any()
        knowledge.teammates = teammates


def test_a_teammates_place_can_be_offered(settings):
    knowledge = knowing(open_ended_corridor(), (54, 8), teammate=(20, 0))
    views = build_graph(knowledge, settings.replace(TEAMMATE_VIEWPOINTS=True)).viewpoints
    assert views.nodes[2:].tolist() == [[20, 0]]


@pytest.mark.parametrize("family", ["rooms", "office"])
def test_graphs_stay_connected_and_the_critics_holds_the_actors(settings, family):
    env, unheard = Environment(easy_map(family), settings.replace(COMM_RANGE=8)), 0
    while not env.done:
        observation = env.observe()
        graph, privileged = observation.graph, observe_privileged(env, observation)
        count = len(graph.nodes)
        assert csgraph.connected_components(graph.edges)[0] == 1
        assert (graph.viewpoints.gains_by_heading.max(1) > 0).all()
        assert privileged.edges[:count, :count][graph.edges].all()
        assert np.isfinite(observation.travel_features).all()
        positions = np.vstack([observation.node_features, privileged.extra_nodes])[:, :2]
        pointed_at = positions[privileged.teammate_nodes].reshape(-1, 4)
        assert np.allclose(pointed_at, privileged.teammates[:, :4], atol=1e-6)
        unheard += len(privileged.extra_nodes)
        env.step(sensible(env))
    assert unheard


def test_the_critic_is_told_the_area_behind_a_frontier(settings):
    env = Environment(corridor(150, 15), settings.replace(CLUSTER_RADIUS=50), 1)
    privileged = observe_privileged(env, env.observe())
    unseen = (150 * 15 - env.world.team.free_cells) * 0.16
    behind = privileged.features[env.graph.candidates, 1]
    assert behind.max() * 1000 == pytest.approx(unseen, rel=0.01)  # bar holes
