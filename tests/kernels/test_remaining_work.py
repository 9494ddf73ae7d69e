import numpy as np
import pytest

from core_sim.kernels.features.remaining_work import WORK_FEATURES, RemainingWork
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN, Grid

NAMES = "mean", "farthest", "_", "__", "tree", "jumps", "jump_count", "most"


def measure(truth, unseen, goals, delays, allowance=0):
    team = Grid(np.where(unseen, UNKNOWN, truth))
    values = RemainingWork(Grid(truth)).measure(team, goals, delays, allowance)
    assert len(values) == WORK_FEATURES
    return dict(zip(NAMES, values, strict=False))


@pytest.mark.parametrize("seed", range(10))
def test_lengths_along_a_corridor(seed):
    rng = np.random.default_rng(seed)
    truth, columns = np.full((7, 400), FREE, np.uint8), np.arange(400)
    left, right, delay = rng.integers(20, 120), rng.integers(280, 380), rng.uniform(0, 30)
    unseen = np.broadcast_to((columns < left) | (columns >= right), truth.shape)
    alone = measure(truth, unseen, [(200, 3)], [0])
    assert alone["mean"] == pytest.approx(abs(columns - 200)[unseen[0]].mean(), abs=8)
    assert alone["tree"] == alone["most"] == pytest.approx(400, abs=16)
    assert alone["jump_count"] == 2
    assert alone["jumps"] == pytest.approx(right - left, abs=16)
    pair = measure(truth, unseen, [(left, 3), (right, 3)], [delay, 0])
    farthest = max(left + delay, 400 - right)
    assert (pair["farthest"], pair["most"]) == pytest.approx((farthest, farthest), abs=16)
    assert measure(truth, unseen, [(200, 3)], [0], allowance=unseen.sum())["farthest"] == 0


def test_a_thin_wall_is_flown_around_and_sealed_space_is_no_work():
    truth, unseen = np.full((7, 200), FREE, np.uint8), np.zeros((7, 200), bool)
    truth[3, :-2], unseen[4:, :10] = OCCUPIED, True
    assert measure(truth, unseen, [(0, 0)], [0])["farthest"] == pytest.approx(400, abs=16)
    truth[3] = OCCUPIED
    assert not any(measure(truth, unseen, [(0, 0)], [0]).values())
