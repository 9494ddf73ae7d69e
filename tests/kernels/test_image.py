import numpy as np
import pytest

from core_sim.kernels.belief import Belief
from core_sim.kernels.features.image import belief_image, crop_side, free_image
from core_sim.kernels.features.true_unknown_area import true_unknown_area
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN, Grid
from tests.kernels import plain


def pooled(values, frame, size):
    """Each cell's value in the pixel under its top left corner; the highest wins."""
    x, y, side = frame
    image = np.zeros((size, size), np.uint8)
    for row, column in np.argwhere(values):
        v, u = (int((a - b + side / 2 - 0.5) * size // side) for a, b in ((row, y), (column, x)))
        assert min(u, v) >= 0
        image[v, u] = max(image[v, u], values[row, column])
    return image


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_images_equal_pooling_cell_by_cell(seed):
    rng = np.random.default_rng(seed)
    truth = plain.random_cells(rng)
    cells = np.where(rng.random(truth.shape) < 0.2, UNKNOWN, truth).astype(np.uint8)
    cells[: rng.integers(len(cells))] = UNKNOWN
    sizes = [(8,), (16, 32), (24, 64)][seed % 3]
    image, frame = belief_image(Belief(cells), 1.2, 4, sizes)
    values = (cells == FREE) + 2 * (cells == OCCUPIED) + 2 * plain.frontier(cells)
    assert len(image) in sizes
    assert np.array_equal(image, pooled(values, frame, len(image)))

    image, frame = free_image(Belief(cells), Grid(truth), 1.2, 4, sizes)
    assert np.array_equal(image, pooled((cells == FREE).astype(int), frame, len(image)))


@pytest.mark.parametrize(("extent", "side"), [(100, 120), (51, 60), (9, 12), (1, 4)])
def test_the_crop_shrinks_to_the_patch_but_cuts_nothing(extent, side):
    assert crop_side(extent, 1.2, 4) == side


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_true_unknown_area_equals_a_search_from_each_cluster(seed):
    rng = np.random.default_rng(seed)
    truth = plain.random_cells(rng)
    cells, reach = truth.copy(), rng.integers(1, 30)
    cells[rng.integers(len(cells)) :, rng.integers(cells.shape[1]) :] = UNKNOWN
    belief = Belief(cells, cluster_radius=4)
    count = len(belief.clusters()[2])
    rims = [{tuple(cell) for cell in belief.cluster_cells(k).astype(int)} for k in range(count)]
    unseen = {tuple(cell) for cell in np.argwhere((truth == FREE) & (cells == UNKNOWN))[:, ::-1]}
    expected = np.zeros((count, 2))
    for depth in range(1, reach + 1):
        for k, rim in enumerate(rims):
            steps = ((1, 0), (-1, 0), (0, 1), (0, -1))
            rims[k] = {(x + u, y + v) for x, y in rim for u, v in steps} & unseen
            unseen -= rims[k]
            if rims[k]:
                expected[k] = expected[k, 0] + len(rims[k]), depth
    found = true_unknown_area(Grid(truth), belief, [(belief, np.arange(count))], reach)
    assert np.array_equal(found, expected)
