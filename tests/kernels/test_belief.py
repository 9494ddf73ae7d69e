import numpy as np
import pytest

from core_sim.kernels.belief import Belief
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN
from tests.kernels import plain


def clusters_of(belief):
    cells = (belief.cluster_cells(k).astype(int).tolist() for k in range(len(belief.clusters()[2])))
    return {frozenset(map(tuple, cluster)) for cluster in cells}


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_updated_clusters_equal_those_found_afresh(seed):
    rng = np.random.default_rng(seed)
    cells, radius = plain.random_cells(rng, unknown=0.4), rng.uniform(1.1, 9)
    belief = Belief(cells, cluster_radius=radius)
    for _ in range(12):
        (top, left), (height, width) = rng.integers(cells.shape), rng.integers(1, 12, 2)
        cells[top : top + height, left : left + width] = rng.choice([FREE, FREE, OCCUPIED, UNKNOWN])
        belief.update(cells)
        if rng.random() < 0.3:
            belief = belief.copy()
        else:
            assert clusters_of(belief) == plain.clusters(cells, radius)


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_a_node_is_the_mean_unless_that_cannot_see_the_cluster(seed):
    cells = plain.random_cells(np.random.default_rng(seed), unknown=0.3)
    belief = Belief(cells, cluster_radius=6)
    for k, (node, anchor, size) in enumerate(zip(*belief.clusters(), strict=True)):
        members = belief.cluster_cells(k)
        gaps, mean = np.hypot(*(members - members.mean(0)).T), np.floor(members.mean(0) + 0.5)
        assert size == len(members)
        assert gaps[(members == anchor).all(1)] == pytest.approx(gaps.min())
        assert np.array_equal(node, mean if plain.sees(cells, mean, anchor) else anchor)
