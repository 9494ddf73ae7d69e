from itertools import pairwise

import numpy as np
import pytest

from core_sim.kernels.grid import FREE, Grid
from core_sim.kernels.planning.paths import Paths
from tests.kernels import plain


@pytest.mark.parametrize("seed", range(100))
def test_distance_fields_and_a_star_equal_dijkstra(seed):
    rng = np.random.default_rng(seed)
    cells = plain.random_cells(rng, unknown=0.1)
    grid, (start, *goals) = Grid(cells), plain.free_cells(rng, cells, 8)
    expected, field = plain.distances(cells, start), Paths(grid, start)
    everywhere = np.argwhere(np.ones_like(cells))[:, ::-1]
    assert np.allclose(field.lengths(everywhere), expected.ravel(), rtol=1e-4)
    assert np.array_equal(field.reached(), np.isfinite(expected))
    for x, y in np.array(goals, int):
        assert np.isclose(
            Paths(grid, start, (x, y)).lengths([(x, y)])[0], expected[y, x], rtol=1e-4
        )


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_routes_are_clear_and_no_longer_than_the_grid_path(seed):
    rng = np.random.default_rng(seed)
    cells = plain.random_cells(rng, unknown=0.1)
    grid, (centre, *goals) = Grid(cells), plain.free_cells(rng, cells, 6)
    start, shortest = centre + rng.integers(-31, 32, 2) / 64, plain.distances(cells, centre)
    for goal in goals:
        bound = shortest[int(goal[1]), int(goal[0])] + np.hypot(*(start - centre))
        for paths in (Paths(grid, start), Paths(grid, start, goal)):
            if np.isinf(bound):
                with pytest.raises(ValueError, match="no path"):
                    paths.routes([goal])
                continue
            (route,), (length,) = paths.routes([goal])
            assert np.array_equal(route[[0, -1]], [start, goal])
            assert all(plain.sees(cells, a, b) for a, b in pairwise(route))
            assert length == pytest.approx(np.hypot(*np.diff(route, axis=0).T).sum())
            assert length <= bound * (1 + 1e-4)


@pytest.mark.parametrize(("goal", "stop"), [(20, 16), (5, 2), (1, 1)])
def test_a_route_stops_short_but_flies_the_least_distance(goal, stop):
    paths = Paths(Grid(np.full((1, 30), FREE, np.uint8)), (0, 0))
    (route,), (length,) = paths.routes([(goal, 0)], standoff=4, least_flight=2)
    assert route.tolist() == [[0, 0], [stop, 0]]
    assert length == stop


def test_a_route_does_not_stop_before_its_goal_is_in_sight():
    cells = np.full((3, 20), FREE, np.uint8)
    cells[1:, :19] = 1
    (route,), _ = Paths(Grid(cells), (0, 0)).routes([(19, 2)], standoff=10)
    assert route[-1].tolist() == [19, 0]
