"""The splines, the quadrotor and its controller."""

import numpy as np
import pytest
from scipy.interpolate import BSpline
from zlr_flight import ODOMETRY_STEP, Quadrotor, Trajectory
from zlr_msgs.msg import Bspline, PositionCommand

from ros_simulator.commands import Commander
from ros_simulator.messages import trajectory_message
from ros_simulator.options import Options


def test_a_trajectory_is_the_spline_that_its_message_describes():
    rng = np.random.default_rng(0)
    trajectory = Trajectory(7, rng.normal(size=(9, 3)), 0.4, rng.normal(size=6).tolist(), 0.8)
    message = trajectory_message(trajectory, 1, 1)
    points = [(point.x, point.y, point.z) for point in message.pos_pts]
    curve = BSpline(message.knots, points, message.order)
    for time in rng.uniform(0, 2.4, 20):
        at = trajectory.at(7 + time)
        for order, value in enumerate((at.position, at.velocity, at.acceleration)):
            assert value == pytest.approx(curve(time, order))


@pytest.mark.parametrize("points", [np.zeros((3, 3)), np.full((4, 3), np.nan)])
def test_a_broken_spline_is_refused(points):
    with pytest.raises(ValueError, match="four finite points"):
        Trajectory(0, points, 0.4, [0] * 4, 0.4)


def test_the_messages_have_racers_checksums():
    assert PositionCommand._md5sum == "4712f0609ca29a79af79a35ca3e3967a"
    assert Bspline._md5sum == "4f7510f7be6fba2868a5e74dd6e8163b"


def test_a_trajectory_is_commanded_from_its_start_and_held_at_its_end():
    commander = Commander(Options())
    commander.step(0)
    assert commander.outbox == []
    for number, start in ((1, 0), (2, 5)):
        spline = trajectory_message(Trajectory.hover(start, (number, 0, 1), 0), 1, number)
        commander.inputs["trajectory"][1](spline)
    for time in (4.99, 5, 500):
        commander.step(time)
    assert [command.position.x for _, command in commander.outbox] == pytest.approx([1, 2, 2])
    assert commander.outbox[0][1].kx == [5.7, 5.7, 6.2]


def test_it_recovers_from_a_step_and_then_its_rotors_carry_its_weight():
    body = Quadrotor((0, 0, 1), 0)
    body.follow(Trajectory.hover(0, (0.5, -0.5, 1.5), 1), 0, 10)
    assert body.position == pytest.approx([0.5, -0.5, 1.5], abs=1e-4)
    assert body.rotation[:, 0] == pytest.approx([np.cos(1), np.sin(1), 0], abs=1e-4)
    assert 8.98132e-9 * (body.rotor_speeds**2).sum() == pytest.approx(0.98 * 9.81, rel=1e-4)


def test_the_pair_on_the_x_axis_yaws_it_positively():
    body = Quadrotor((0, 0, 1), 0)
    body.follow(Trajectory.hover(0, (0, 0, 1), 0.1), 0, 0.05)
    assert body.rotor_speeds[:2].min() > body.rotor_speeds[2:].max()
    assert body.body_rates[2] > 0


def test_the_floor_holds_it():
    odometry = Quadrotor((0, 0, 1), 0).follow(Trajectory.hover(0, (0, 0, -1), 0), 0, 3)
    assert odometry[:, 2].min() == pytest.approx(0, abs=1e-5)


def test_it_tracks_a_circle_as_closely_as_racers_does():
    """RACER's own simulator is 3.5 cm off on average, on a 2 m circle at 1.5 m/s."""
    angles = 0.75 * 0.1 * np.arange(200)
    points = np.column_stack([2 * np.cos(angles), 2 * np.sin(angles), np.ones(200)])
    circle = Trajectory(0, points, 0.1, [0] * 4, 1)
    odometry = Quadrotor(circle.at(0).position, 0).follow(circle, 0, 18)
    errors = [
        np.linalg.norm(odometry[k, :3] - circle.at((k + 1) * ODOMETRY_STEP).position)
        for k in range(1000, len(odometry), 7)
    ]
    assert np.mean(errors) == pytest.approx(0.035, abs=0.015)
