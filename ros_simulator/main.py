"""What the workspace's scripts run."""

# ruff: noqa: E402

import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Each node is a process of its own, and idle worker threads would only fight for the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback if the launch ends during the imports

import rosgraph
import rospy

from core_sim.errors import InputError
from core_sim.files import write_csv
from core_sim.settings import Settings
from learner.folders import new_results
from learner.players import NAMES, named_player
from ros_simulator.link import run_by_the_clock
from ros_simulator.lockstep import FAILURE, MEMBERS, Conductor, follow
from ros_simulator.node import Node
from ros_simulator.options import Options, configure

SHARED = "/zlr"
SAFE_RADIO = 8  # metres in which two drones that fly head-on hear each other and stop


def run(name: str, body: Callable[[], None]) -> None:
    if not rosgraph.is_master_online():  # rospy would not wait before it sets `_name:=` parameters
        print(f"{name}: waiting for the master at {rosgraph.get_master_uri()}", flush=True)
        while not rosgraph.is_master_online():
            time.sleep(0.2)
    try:
        rospy.init_node(name)
        # roslaunch starts nodes in ~/.ros, but paths are meant from where it was run.
        os.chdir(rospy.get_param("/zlr_launch/folder", ".").rstrip("\n"))
        body()
    except (InputError, OSError, rospy.ROSException) as error:
        if not rospy.is_shutdown():  # at the end of a launch, anything may be cut short
            rospy.set_param(FAILURE, f"{rospy.get_name()}: {error}")
            sys.exit(f"error: {error}")


def read_options() -> tuple[Options, Settings]:
    """From the parameters of the team, or those of its drone; and over those, the node's own."""
    shared = rospy.get_param("zlr", None) or rospy.get_param(SHARED, {})
    return configure(shared | rospy.get_param("~", {}))


def options_of_mission() -> tuple[Options, Settings]:
    """With our simulator, they are whole once it has checked them and read the map."""
    while rospy.get_param(f"{SHARED}/lockstep", False) and not rospy.has_param(f"{SHARED}/bounds"):
        if rospy.is_shutdown():
            raise rospy.ROSInterruptException
        time.sleep(0.2)
    return read_options()


def onboard(make: Callable[[Options, Settings], Node]) -> None:
    options, settings = options_of_mission()
    (follow if options.lockstep else run_by_the_clock)(make(options, settings))


def simulate() -> None:
    from ros_simulator.arena import load_arena
    from ros_simulator.simulator import Simulator

    options, settings = read_options()
    if options.policy not in NAMES and not Path(options.policy).is_file():
        named_player(options.policy, settings)  # refuses it once, before every drone does
    arena = load_arena(options, settings)
    simulator = Simulator(arena, options, settings)
    out = Path(options.out or new_results())
    if (out / "episodes.csv").exists() and not options.overwrite:
        raise InputError(f"{out}/episodes.csv exists: choose another out, or set overwrite=true")
    out.mkdir(parents=True, exist_ok=True)
    followers = [f"/drone_{k}/{node}" for k in simulator.vehicles for node in ("planner", "policy")]
    rospy.set_param(MEMBERS, [rospy.get_name(), *followers])
    rospy.set_param(f"{SHARED}/bounds", list(arena.extent.bounds))
    conductor, judge = Conductor(simulator), simulator.judge

    if options.drones > 1 and settings.COMM_RANGE < SAFE_RADIO:
        rospy.logwarn(f"drones avoid each other by radio: under {SAFE_RADIO} m, they may collide")
    print(f"flying {options.drones} drones on {arena.summary()}", flush=True)
    began, told = time.monotonic(), 0
    while not judge.done:
        conductor.step()
        if options.pace:
            time.sleep(max(began + judge.time / options.pace - time.monotonic(), 0))
        if (tenths := int(10 * judge.exploration_rate)) > told:
            told = tenths
            print(f"{judge.time:.0f} s: {judge.exploration_rate:.0%} explored", flush=True)

    row = judge.row() | {"wall_time": time.monotonic() - began}
    write_csv(out / "episodes.csv", list(row), [row])
    print(f"{judge.summary()}\nwrote {out / 'episodes.csv'}", flush=True)
    if options.linger:
        rospy.spin()
