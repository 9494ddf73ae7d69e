import numpy as np
import pytest

from ros_simulator.display import Display
from ros_simulator.messages import read_cloud
from ros_simulator.options import configure
from ros_simulator.tests.helpers import body_of, mission, room, voxels_of


def test_a_drones_window_has_its_own_trail_and_the_teams_has_all_and_the_merged_cloud():
    flight = mission(room(130, 20), (-3, 0, 0), (3, 0, 0))
    for node in flight.nodes.values():
        node.is_watched = lambda topic: True
    flight.nodes["/team/display"] = Display(*configure({"drones": 2}))
    shown = {}
    while flight.judge.time < 12:
        flight.step()
        shown |= dict(flight.mail)

    def trails(window):
        return {m.id: m.points for m in shown[f"/{window}/markers"].markers if m.ns == "trail"}

    assert (set(trails("team")), set(trails("drone_2"))) == ({1, 2}, {2})
    first, *_, last = trails("drone_2")[2]
    assert (first.x, last.x) == pytest.approx((3, body_of(flight, 2).position[0]))
    merged = set(map(tuple, read_cloud(shown["/team/cloud"])))
    first, second = (set(map(tuple, np.float32(voxels_of(flight, k).cloud()))) for k in (1, 2))
    assert len(merged) == shown["/team/cloud"].width
    assert merged <= first | second
    assert all((merged - first, merged - second))
