from itertools import pairwise, permutations, product

import numpy as np
import pytest

from core_sim.kernels.planning.tours import plan_tours


def cost(tours, starts, between, balance):
    lengths = [
        starts[drone, tour[0]] + sum(between[leg] for leg in pairwise(tour))
        for drone, tour in enumerate(tours)
        if tour
    ]
    return sum(length + balance * length**2 for length in lengths)


def every_plan(drones, places):
    for order in permutations(range(places)):
        for cuts in product(range(1, places + 1), repeat=drones - 1):
            if sorted(cuts) == list(cuts):
                yield [order[a:b] for a, b in pairwise([0, *cuts, places])]


def test_tours_are_whole_and_close_to_the_best():
    rng, excess = np.random.default_rng(0), []
    for _ in range(60):
        drones, places, balance = rng.integers(1, 4), rng.integers(1, 6), rng.choice([0, 0.05])
        points = rng.uniform(0, 50, (drones + places, 2))
        gaps = np.linalg.norm(points[:, None] - points[drones:], axis=2)
        problem = gaps[:drones], gaps[drones:], balance
        tours = plan_tours(*problem)
        assert tours[0]
        assert sorted(place for tour in tours for place in tour) == list(range(places))
        best = min(cost(plan, *problem) for plan in every_plan(drones, places))
        excess.append(cost(tours, *problem) / best - 1)
    assert min(excess) > -1e-9
    assert np.mean(excess) < 0.01


@pytest.mark.parametrize("shapes", [((1, 3), (2, 2)), ((0, 2), (2, 2)), ((2, 0), (0, 0))])
def test_shapes_must_agree(shapes):
    with pytest.raises(ValueError, match="tours need"):
        plan_tours(*map(np.ones, shapes), 0)
