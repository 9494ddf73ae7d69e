import numpy as np
import pytest
from scipy.sparse import csgraph

from core_sim.kernels.grid import Grid
from core_sim.kernels.planning.paths import Paths
from core_sim.kernels.planning.roadmap import connect, shortest_paths
from core_sim.kernels.sight import edges, thin_out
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

    kept = [0]
    for node in range(9, 0, -1):
        if not near[node, kept].any():
            kept.append(node)
    for most in (2, 99):
        found = thin_out(grid, metres[0], metres[1:], 9.3 * 0.4, most)
        assert np.array_equal(found, metres[kept[1:][:most]])


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_corners_join_every_reachable_node(seed):
    rng = np.random.default_rng(seed)
    cells = plain.random_cells(rng, unknown=0.05)
    grid, given = Grid(cells), plain.free_cells(rng, cells, 8)
    given += rng.integers(-31, 32, given.shape) / 64 * (seed % 2)
    nodes, joined = connect(Paths(grid, given[0]), given)
    assert np.array_equal(nodes[:8], given)
    assert np.array_equal(joined, edges(grid, nodes))

    weights = np.where(joined, np.linalg.norm(nodes[:, None] - nodes, axis=2), np.inf)
    expected = csgraph.dijkstra(csgraph.csgraph_from_dense(weights, null_value=np.inf))
    assert np.allclose(shortest_paths(nodes, joined, 0, len(nodes)), expected)
    columns, rows = np.rint(nodes).astype(int).T
    reachable = np.isfinite(plain.distances(cells, np.rint(given[0]))[rows, columns])
    assert np.array_equal(np.isfinite(expected[0]), reachable)
