import numpy as np
import pytest

from core_sim.kernels.episode.flight import Flight
from core_sim.kernels.episode.radio import RangeRadio, SignalRadio
from core_sim.kernels.grid import FREE, OCCUPIED, Grid
from tests.helpers import wrapped
from tests.kernels import plain


@pytest.mark.parametrize("look_ahead", [False, True])
@pytest.mark.parametrize("seed", plain.SEEDS)
def test_a_flight_keeps_its_speed_and_yaw_rate_and_arrives(seed, look_ahead):
    rng = np.random.default_rng(seed)
    route, (first, last) = rng.uniform(-6, 6, (rng.integers(1, 5), 2)), rng.uniform(0, 360, 2)
    flight = Flight(route, 7, first, last, 2, 35, look_ahead)
    reach = np.r_[0, np.hypot(*np.diff(route, axis=0).T).cumsum()]
    assert flight.duration == pytest.approx(max(1, reach[-1] / 2, abs(wrapped(last - first)) / 35))

    elapsed, step = np.linspace(0, flight.duration, 200, retstep=True)
    x, y, heading = np.array([flight.pose(7 + seconds) for seconds in elapsed]).T
    assert np.allclose([x, y], [np.interp(2 * elapsed, reach, axis) for axis in route.T])
    assert np.allclose(heading[[0, -1]], [first, last])
    assert np.abs(wrapped(np.diff(heading))).max() <= 35 * step + 1e-9


def test_a_drone_turns_at_once_or_looks_ahead_and_turns_late():
    at_once, late = (Flight([(0, 0), (20, 0)], 0, 0, 70, 1, 35, ahead) for ahead in (False, True))
    assert [at_once.pose(t)[2] for t in (1, 10, 19)] == [35, 70, 70]
    assert [late.pose(t)[2] for t in (1, 18, 19, 20)] == [0, 0, 35, 70]


def test_walls_stop_only_the_signal_radio():
    cells = np.full((3, 400), FREE, np.uint8)
    cells[0, 5] = OCCUPIED
    grid, by_range = Grid(cells), RangeRadio(30)
    assert by_range.reaches(grid, (0, 0), (30, 0))
    assert not by_range.reaches(grid, (0, 0), (30.1, 0))
    # In IR2's pixels: open space carries 312 without fading and 70 with the most.
    for fading, reach in ((0, 311), (13, 69)):
        radio = SignalRadio(1, 50, 0, fading)
        assert radio.reaches(grid, (0, 2), (reach, 2))
        assert not radio.reaches(grid, (0, 2), (reach + 2, 2))
    assert SignalRadio(1, 50, 0, 0).reaches(grid, (0, 0), (10, 0))
    assert not SignalRadio(1 / 3, 50, 0, 0).reaches(grid, (0, 0), (10, 0))  # three wall pixels
