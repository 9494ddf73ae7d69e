"""Each kernel beside the libraries that do the same, all called from Python on cropped maps."""

import numpy as np
import pytest

from benchmarks.tables import OURS
from core_sim.environment import Environment
from core_sim.heuristics import best_action, coordinated
from core_sim.kernels.belief import Belief
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN, Grid
from core_sim.kernels.planning.paths import Paths
from core_sim.kernels.sensor import sensor_for
from core_sim.launch import launch_scan
from core_sim.maps.map import cropped
from tests.kernels import plain

RADIUS = 25


@pytest.fixture(scope="module")
def cases(maps):
    """(free cells, the same as a Grid, a start, a goal), with cells as (x, y)."""
    rng, found = np.random.default_rng(0), []
    for free in (np.ascontiguousarray(cropped(site.free)) for site in maps):
        grid = Grid(np.where(free, FREE, OCCUPIED))
        pairs = rng.choice(np.argwhere(free)[:, ::-1], (10, 2)).tolist()
        found += [(free, grid, tuple(start), tuple(goal)) for start, goal in pairs]
    return found


@pytest.fixture(scope="module")
def surroundings(cases):
    """(the free cells within range of a start, the start among them)"""
    found = []
    for free, _, (x, y), _ in cases:
        window = free[max(y - RADIUS, 0) : y + RADIUS + 1, max(x - RADIUS, 0) : x + RADIUS + 1]
        found.append((window.copy(), (min(x, RADIUS), min(y, RADIUS))))
    return found


def scan_jobs(surroundings):
    jobs = []
    for free, at in surroundings:
        grid = Grid(np.where(free, FREE, OCCUPIED))
        jobs.append((sensor_for(grid, RADIUS), grid, Belief(np.full(free.shape, UNKNOWN)), at))
    return jobs


def scan(*jobs):
    for sensor, grid, belief, at in jobs:
        sensor.scan(grid, belief, *at, 0, 360)


def test_scan_ours(surroundings, seconds, results):
    time, _ = seconds(scan, lambda: scan_jobs(surroundings), rounds=11)
    results.versus["a 360° scan"][OURS] = time / len(surroundings)


def test_scan_tcod(surroundings, seconds, results):
    tcod = pytest.importorskip("tcod")
    view, rays = tcod.map.compute_fov, tcod.constants.FOV_BASIC
    time, seen = seconds(
        lambda: [view(free, at[::-1], RADIUS, True, rays) for free, at in surroundings], rounds=11
    )
    results.versus["a 360° scan"]["tcod"] = time / len(surroundings)
    scan(*(jobs := scan_jobs(surroundings)))
    for (_, _, belief, _), theirs in zip(jobs, seen, strict=True):
        ours = belief.array != UNKNOWN
        assert (ours & theirs).sum() > 0.8 * (ours | theirs).sum()  # its rays are 8-connected


def test_a_star_ours(cases, seconds, results):
    time, _ = seconds(lambda: [Paths(grid, a, b).routes([b]) for _, grid, a, b in cases])
    results.versus["A*"][OURS] = time / len(cases)


def test_a_star_pyastar2d(cases, seconds, results):
    find = pytest.importorskip("pyastar2d").astar_path
    jobs = [(np.where(free, 1, np.inf).astype("f4"), a[::-1], b[::-1]) for free, _, a, b in cases]
    time, paths = seconds(lambda: [find(*job, allow_diagonal=True) for job in jobs])
    results.versus["A*"]["pyastar2d"] = time / len(cases)
    for (_, grid, a, b), path in zip(cases, paths, strict=True):
        # It counts a diagonal step as 1, and cuts corners.
        assert len(path) - 1 <= Paths(grid, a, b).lengths([b])[0] <= 2**0.5 * len(path) + 10


def field_dijkstra3d(free, at):
    return pytest.importorskip("dijkstra3d").euclidean_distance_field, (
        np.asfortranarray(free),
        at[::-1],
    )


def field_tcod(free, at):
    dijkstra2d = pytest.importorskip("tcod.path").dijkstra2d

    def field(cost):
        lengths = np.full(cost.shape, np.iinfo(np.int32).max, np.int32)
        lengths[at[::-1]] = 0
        return dijkstra2d(lengths, cost, 70, 99, out=lengths)

    return field, (free.astype(np.int8),)


def field_skimage(free, at):
    search = pytest.importorskip("skimage.graph").MCP_Geometric
    return lambda costs: search(costs).find_costs([at[::-1]])[0], (np.where(free, 1.0, -1.0),)


def test_field_ours(cases, seconds, results):
    time, _ = seconds(lambda: [Paths(grid, a).lengths([b]) for _, grid, a, b in cases])
    results.versus["a distance field"][OURS] = time / len(cases)


@pytest.mark.parametrize(
    ("peer", "prepare", "unit"),
    [
        ("dijkstra3d", field_dijkstra3d, 1),
        ("tcod", field_tcod, 70),
        ("scikit-image", field_skimage, 1),
    ],
)
def test_field_peer(cases, seconds, results, peer, prepare, unit):
    jobs = [(*prepare(free, a), b[::-1]) for free, _, a, b in cases]
    time, lengths = seconds(
        lambda: [field(*arguments)[b] for field, arguments, b in jobs], rounds=3
    )
    results.versus["a distance field"][peer] = time / len(cases)
    ours = [Paths(grid, a).lengths([b])[0] for _, grid, a, b in cases]
    assert np.allclose(np.divide(lengths, unit), ours, rtol=0.03, atol=2)  # they cut corners


@pytest.fixture(scope="module")
def just_scanned(maps, settings):
    """Beliefs from all through episodes, each with one scan that its clusters do not yet show."""
    beliefs = []
    for site in maps[:5]:
        env, (truth, _) = Environment(site, settings), launch_scan(site, settings)
        while not env.done:
            action = best_action(env.graph, coordinated(env.graph, settings, None))
            if env.decisions % 3 == 0:
                beliefs.append(belief := env.knowledge.belief.copy())
                stop = env.graph.viewpoints.routes[action.viewpoint][-1]
                sensor_for(truth, settings.SENSOR_RANGE).scan(
                    truth, belief, *stop, action.heading, settings.FOV
                )
            env.step(action)
    return beliefs


def test_frontiers_ours(just_scanned, seconds, results):
    time, _ = seconds(
        lambda *beliefs: [b.clusters() for b in beliefs], lambda: [b.copy() for b in just_scanned]
    )
    results.versus["frontiers after a scan"][OURS] = time / len(just_scanned)


def test_frontiers_cc3d(just_scanned, seconds, results):
    """The peer is handed the frontier's mask, and need not split or place nodes."""
    label = pytest.importorskip("cc3d").connected_components
    masks = [plain.frontier(belief.array) for belief in just_scanned]
    time, counts = seconds(
        lambda: [label(mask, connectivity=8, return_N=True)[1] for mask in masks]
    )
    results.versus["frontiers after a scan"]["connected-components-3d"] = time / len(masks)
    assert counts == [len(Belief(belief.array).clusters()[2]) for belief in just_scanned]
