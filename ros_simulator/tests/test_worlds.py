"""Worlds from maps and .pcd files, the options, and the judge."""

import math

import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud

from core_sim.errors import InputError
from core_sim.maps import Map
from ros_simulator.arena import from_map, from_points, launch_poses, load_arena
from ros_simulator.cloud_file import read_points
from ros_simulator.judge import Judge
from ros_simulator.offline import Mission
from ros_simulator.options import configure
from ros_simulator.tests.helpers import assert_safe, box, mission, room, two_rooms

POINTS = np.random.default_rng(0).integers(-40, 40, (200, 3)) / 4
POST = box((0, 0, 0), (0, 0, 2))
HEADER = (
    "VERSION .7\nFIELDS {}\nSIZE {}\nTYPE {}\nCOUNT {}\nWIDTH {n}\nHEIGHT 1\nPOINTS {n}\nDATA {}\n"
)


def as_text(points=POINTS, gap=" ", declared=None, fields="x y z"):
    head = HEADER.format(fields, "4 4 4", "F F F", "1 1 1", "ascii", n=declared or len(points))
    return "# .PCD v0.7\n" + head + "".join(gap.join(map(str, row)) + "\n" for row in points)


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_every_encoding_reads_alike_with_other_fields_and_holes(encoding, tmp_path):
    rows = np.insert(np.insert(POINTS, 7, np.nan, 0), 0, 3, 1)
    types = np.uint16, np.float32, np.float64, np.float32
    PointCloud.from_points(rows, ("ring", *"xyz"), types).save(tmp_path / "a.pcd", encoding)
    assert (read_points(tmp_path / "a.pcd") == POINTS).all()


@pytest.mark.parametrize(
    "text",
    [
        as_text().replace("\n", "\r\n"),
        "\ufeff" + as_text() + "\n\n",
        as_text(gap="\t"),
        as_text(gap="  ").replace("\n", " \n"),
        as_text(POINTS[:, ::-1], fields="z y x"),
        as_text().replace("VERSION .7", "VERSION .5").replace("COUNT 1 1 1\n", ""),
        "COLUMNS x y z\n" + as_text()[as_text().index("POINTS") :],
    ],
    ids=["crlf", "bom", "tabs", "spaces", "order", "version .5", "oldest"],
)
def test_text_as_people_save_it(text, tmp_path):
    (tmp_path / "a.pcd").write_bytes(text.encode())
    assert (read_points(tmp_path / "a.pcd") == POINTS).all()


def test_pcls_padding_fields(tmp_path):
    head = HEADER.format("x y z _", "4 4 4 1", "F F F U", "1 1 1 4", "binary", n=len(POINTS))
    rows = np.insert(POINTS, 3, 1, 1).astype("f4")
    (tmp_path / "a.pcd").write_bytes(head.encode() + rows.tobytes() + bytes(100))
    assert (read_points(tmp_path / "a.pcd") == POINTS).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no DATA line"),
        (as_text(declared=300), "ends after 200 of its 300 points"),
        (as_text(declared=10**9), "1,000,000,000 points"),
        (as_text(fields="x y i"), "no fields x, y and z"),
        (as_text().replace(".25", ",25"), "could not convert"),
        (as_text().replace("ascii", "binary_compressed"), "not a readable .pcd file"),
        (as_text(), "too sparse"),
        (as_text(box((0, 0, 5), (2, 2, 5))), "no point is 1 m above its floor, at z = 5"),
        (as_text([*POST, *np.add(POST, (2000, 0, 0))]), "a side has 1 to 4096"),
        (as_text([*POST, *np.add(POST, (400, 400, 0))]), "has over 200,000,000 voxels"),
        (as_text(POINTS * np.nan), "none of its points is finite"),
    ],
    ids=range(11),
)
def test_a_bad_cloud_is_refused_with_its_name_and_the_cause(content, cause, tmp_path):
    (tmp_path / "a.pcd").write_text(content)
    with pytest.raises(InputError, match=f"a.pcd: .*{cause}"):
        load_arena(*configure({"map": str(tmp_path / "a.pcd")}))


def test_a_cloud_is_explored_with_racers_camera():
    """The wall is in the north-east; the beam is overhead, and the kerb is underfoot."""
    posts = [box((x, y, 0), (x, y, 2)) for x in (-5, 5) for y in (-3, 3)]
    wall, beam = box((2, 1, 0), (2.1, 3, 2)), box((-3, -3, 1.8), (-3, 3, 2))
    points = np.concatenate([*posts, wall, beam, box((3, -3, 0), (3, 0, 0.3))])
    options, settings = configure({"camera": "racer", "policy": "nearest", "drones": 1})
    arena = from_points("cloud", points, options, settings)
    walls = (np.argwhere(~arena.site.free)[:, ::-1] - arena.site.start) * (0.4, -0.4)
    inner = walls[np.abs(walls[:, 0]) < 4]
    assert inner[:, 0] == pytest.approx(2)
    assert inner[:, 1].min() == pytest.approx(1.2)
    flight = Mission(arena, options, settings.replace(SUCCESS_RATE=0.5))
    flight.fly()
    assert flight.judge.success
    assert_safe(flight)


def test_drones_launch_apart_and_away_from_walls():
    options, settings = configure({"drones": 12})
    arena = from_map(room(30, 6), options, settings)
    with pytest.raises(InputError, match="no room for 12 drones"):
        launch_poses(from_map(room(9, 5), options, settings), options, settings)
    places = np.array(launch_poses(arena, *configure({"drones": 5})))[:, :3]
    assert arena.world.clearance(places) >= 0.6 - 1e-9
    assert min(math.dist(a, b) for k, a in enumerate(places) for b in places[:k]) >= 1.5


def test_the_simulated_camera_cannot_see_all_round():
    with pytest.raises(InputError, match="FOV=360"):
        mission(room(20, 20), words="FOV=360")


def test_a_map_that_is_too_large_is_refused():
    with pytest.raises(InputError, match="vast: a world of 400 x 400 x 3 m"):
        from_map(Map.of("vast", np.ones((1000, 1000), bool), (5, 5)), *configure({}))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("hieght=2", "unknown option hieght; try height"),
        ("height=tall", "option height=tall"),
        ("height=2.8", "option wall_height"),
        ("drones=0", "option drones=0"),
        ("bounds=1,2,0,3", "west,south,east,north"),
        ("COMM_RANG=3", "try COMM_RANGE"),
        ("RADIO_MODEL=signal", "only the range model"),
        ("PACKET_LOSS=0.1", "only the 2D simulator"),
        ("fast", "KEY=VALUE"),
    ],
)
def test_a_bad_option_is_refused_by_name(words, cause):
    with pytest.raises(InputError, match=cause):
        configure({"set": words})


@pytest.mark.parametrize(
    ("second", "collisions"),
    [((0.7, 0, 1), 0), ((0.6, 0, 1), 1), ((3.4, 0, 1), 0), ((3.5, 0, 1), 1), ((2, 0, 0.05), 1)],
)
def test_the_judge_notices_a_drone_a_wall_and_the_floor(second, collisions):
    options, settings = configure({"drones": 2})
    judge = Judge(from_map(two_rooms(), options, settings), options, settings)
    judge.see_flight(np.array([[[0, 0, 1, 0, 0, 0]], [[*second, 0.006, 0.008, 0]]]))
    assert judge.safety.collisions == collisions
    assert (judge.safety.top_speed, judge.safety.top_acceleration) == pytest.approx((0.01, 2))
