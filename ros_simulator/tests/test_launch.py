"""Missions under roslaunch and a real master."""

import csv
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest

from core_sim.maps.images import write_png
from learner import evaluate as flat
from ros_simulator import evaluate
from ros_simulator.launcher import LOG, free_port, launched, result_in
from ros_simulator.tests.helpers import room, two_rooms
from tests.helpers import wait_for


def rows_in(folder):
    with (folder / "episodes.csv").open() as file:
        return list(csv.DictReader(file))


def node_of(launch, drone, name):
    return next(
        child
        for child in psutil.Process(launch.pid).children()
        if f"__name:={name}" in child.cmdline()
        and child.environ()["ROS_NAMESPACE"].strip("/") == f"drone_{drone}"
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros"))
    write_png(two_rooms(), tmp_path / "two rooms.png")


def test_two_drones_fly_unprompted_on_loopback_and_a_slow_node_changes_nothing(tmp_path):
    with launched(out := tmp_path / "ros run", map="two rooms.png", drones=2) as launch:
        wait_for(lambda: "explored" in (out / LOG).read_text(), launch)
        processes = psutil.Process(launch.pid).children()
        sockets = [socket for process in processes for socket in process.net_connections("tcp")]
        (slow := node_of(launch, 1, "planner")).suspend()
        time.sleep(2.5)
        slow.resume()
        launch.wait(300)
    row = result_in(out)
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    assert (row["policy"], row["success"], row["collisions"]) == ("pretrained", "1", "0")
    assert "Traceback" not in (out / LOG).read_text()

    common = ["--maps", "two rooms.png", "--drones", "2", "--policy", "pretrained"]
    evaluate.main([*common, "--offline", "--out", "offline"])
    flat.main([*common, "--out", "flat"])
    (offline,), (in_2d,) = rows_in(tmp_path / "offline"), rows_in(tmp_path / "flat")
    shared = list(in_2d)[: list(in_2d).index("area") + 1]
    assert list(row)[: len(shared)] == shared
    assert offline.pop("time_in_2d") == in_2d["completion_time"]
    assert offline == {name: row[name] for name in offline}


def test_the_others_finish_when_a_policy_node_is_killed(tmp_path):
    write_png(room(130, 30), tmp_path / "hall.png")
    arguments = {"map": "hall.png", "drones": 2, "policy": "coordinated"}
    with launched(tmp_path, **arguments) as launch:
        wait_for(lambda: "explored" in (tmp_path / LOG).read_text(), launch)
        node_of(launch, 2, "policy").kill()
        launch.wait(300)
    row = result_in(tmp_path)
    assert (row["success"], row["collisions"]) == ("1", "0")
    assert 2 * float(row["mean_path_length"]) - float(row["max_path_length"]) < 8  # drone 2's
    assert "/drone_2/policy has died" in (tmp_path / LOG).read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policy": "lost.safetensors"}, "error: policy lost.safetensors: neither a weights file"),
        ({"policy": "two rooms.png"}, "error: nothing flies: /drone_1/policy: two rooms.png"),
        ({"drones": "many"}, "error: option drones=many"),
    ],
)
def test_bad_input_gives_a_message_and_no_motion(arguments, message, tmp_path):
    with launched(tmp_path, **({"map": "two rooms.png", "drones": 1} | arguments)) as launch:
        launch.wait(300)
    log = (tmp_path / LOG).read_text()
    assert message in log
    assert "flying" not in log
    assert "Traceback" not in log


OTHER_STACK = """
import rospy
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry

rospy.init_node("other_stack")
grid, odometry, goals = OccupancyGrid(data=[0] * 8000 + [-1] * 2000), Odometry(), []
grid.info.resolution, grid.info.width, grid.info.height = 0.2, 100, 100
odometry.pose.pose.position.x, odometry.pose.pose.position.y = 10, 3
odometry.pose.pose.orientation.w = grid.info.origin.orientation.w = 1
rospy.Publisher("/map", OccupancyGrid, queue_size=1, latch=True).publish(grid)
publisher = rospy.Publisher("/odom", Odometry, queue_size=1)
rospy.Subscriber("/goal", PoseStamped, goals.append)
while odometry.pose.pose.position.y < 4:
    odometry.pose.pose = goals[-1].pose if goals else odometry.pose.pose
    odometry.header.stamp = rospy.Time.now()
    publisher.publish(odometry)
    rospy.sleep(0.05)
print(odometry.pose.pose.position.y, odometry.pose.pose.position.z)
"""


def test_rosrun_serves_another_stack_by_the_wall_clock(monkeypatch):
    monkeypatch.setenv("ROS_MASTER_URI", f"http://127.0.0.1:{(port := free_port())}")
    node = "rosrun zlr_policy policy_node.py grid:=/map odometry:=/odom _policy:=nearest _height:=2"
    node += " _bounds:=0,0,20,20"
    with ExitStack() as stack:
        for line in (f"roscore -p {port}", node):
            stack.callback(stack.enter_context(subprocess.Popen(line.split())).terminate)
        answer = subprocess.check_output([sys.executable, "-c", OTHER_STACK], timeout=120)
    y, z = map(float, answer.split()[-2:])
    assert 4 < y < 16  # towards the unknown, which begins at y = 16
    assert z == 2


def test_every_socket_is_on_loopback_with_the_windows_open(tmp_path, monkeypatch):
    screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "320x240x24"]
    with ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(screen, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        arguments = {"map": "two rooms.png", "drones": 1, "policy": "nearest", "rviz": "true"}
        launch = stack.enter_context(launched(tmp_path, **arguments))

        def ports():
            nodes = psutil.Process(launch.pid).children()
            found = [(node.name(), port) for node in nodes for port in node.net_connections("inet")]
            return [(name, port.laddr.ip) for name, port in found if not port.raddr]

        # A window has a port each for XML-RPC, TCPROS and UDPROS.
        wait_for(lambda: [name for name, _ in ports()].count("rviz") >= 6, launch)
        assert {address for _, address in ports()} == {"127.0.0.1"}


def test_the_launch_file_for_ones_own_drone_flies_one_with_its_own_frames_and_camera(monkeypatch):
    monkeypatch.setenv("ROS_MASTER_URI", f"http://127.0.0.1:{(port := free_port())}")
    line = f"roslaunch --port={port} zlr_sim robot.launch policy:=nearest odometry:=/odom"
    line += " depth:=/camera/depth camera_info:=/camera/info command:=/setpoint"
    with subprocess.Popen(line.split()) as launch:
        try:
            robot = [sys.executable, "-m", "ros_simulator.tests.robot"]
            answer = subprocess.check_output(robot, timeout=180)
        finally:
            launch.terminate()
    x, z, clearance = map(float, answer.split()[-3:])
    assert abs(x) > 3
    assert z == pytest.approx(1, abs=0.1)
    assert clearance > 0.4


@pytest.mark.parametrize("file", ["explore.launch", "racer.launch"])
def test_there_is_a_window_for_the_team_and_one_for_each_drone(file):
    line = ["roslaunch", "--nodes", "zlr_sim", file, "drones:=3"]
    nodes = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()
    windows = {node.removesuffix("/rviz") for node in nodes if node.endswith("/rviz")}
    assert windows == {"/team", "/drone_1", "/drone_2", "/drone_3"}
