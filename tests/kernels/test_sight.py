from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csgraph

from core_sim.kernels.grid import Grid
from core_sim.kernels.paths import Paths
from core_sim.kernels.roadmap import connect, shortest_paths
from core_sim.kernels.sight import edges, thin_out, worth_along
from tests.kernels import plain


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_lines_of_sight_equal_exact_geometry(seed):
    rng = np.random.default_rng(seed)
    cells = plain.random_cells(rng, unknown=0.03)
    nodes = plain.free_cells(rng, cells, 10)
    nodes[:3] += rng.integers(-31, 32, (3, 2)) / 64  # drones stop between cell centres
    expected = np.array([[plain.sees(cells, a, b) for b in nodes] for a in nodes])
    gaps = np.linalg.norm(nodes[:, None] - nodes, axis=2)
    grid, metres = Grid(cells, (3, -2), 0.4), (nodes - (3, -2)) * 0.4
    assert np.array_equal(edges(grid, metres), expected)
    near = expected & (gaps < 9.3)
    assert np.array_equal(edges(grid, metres, 9.3 * 0.4), near)
    vouched = edges(grid, metres, 9.3 * 0.4, known=np.ones((4, 4), bool))
    assert np.array_equal(vouched, near | np.pad(np.ones((4, 4), bool), (0, 6)))

    kept = []
    for node in range(10):
        if not near[node, kept].any():
            kept.append(node)
    for most in (2, 99):
        assert thin_out(grid, metres, 9.3 * 0.4, most).tolist() == kept[:most]


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_worth_falls_along_a_route(seed):
    rng = np.random.default_rng(seed)
    cells = plain.random_cells(rng)
    nodes, route = plain.free_cells(rng, cells, 8), plain.free_cells(rng, cells, 3)
    route += rng.uniform(-0.4, 0.4, route.shape)
    legs = [np.linspace(a, b, int(np.hypot(*(b - a)) // 3) + 1, False) for a, b in pairwise(route)]
    points, expected = np.vstack([*legs, route[-1]]), np.full(8, -1.0)
    for i, node in enumerate(nodes):
        for k, point in enumerate(points):
            if np.hypot(*(node - point)) <= 7 and plain.sees(cells, node, point):
                expected[i] = max(expected[i], 1 - k / len(points))
    assert np.allclose(worth_along(Grid(cells), nodes, route, 3, 7), expected)


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_corners_join_every_reachable_node(seed):
    rng = np.random.default_rng(seed)
    cells = plain.random_cells(rng, unknown=0.05)
    grid, given = Grid(cells), plain.free_cells(rng, cells, 8)
    given += rng.integers(-31, 32, given.shape) / 64 * (seed % 2)
    nodes, joined = connect(grid, given, Paths(grid, given[0]))
    assert np.array_equal(nodes[:8], given)
    assert np.array_equal(joined, edges(grid, nodes))

    weights = np.where(joined, np.linalg.norm(nodes[:, None] - nodes, axis=2), np.inf)
    expected = csgraph.dijkstra(csgraph.csgraph_from_dense(weights, null_value=np.inf))
    assert np.allclose(shortest_paths(nodes, joined, np.arange(len(nodes))), expected)
    columns, rows = np.rint(nodes).astype(int).T
    reachable = np.isfinite(plain.distances(cells, np.rint(given[0]))[rows, columns])
    assert np.array_equal(np.isfinite(expected[0]), reachable)
