"""The ROS stack, with four drones and the shipped policy. Source ros_simulator/devel/setup.bash."""

import resource
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import psutil
import pytest

from core_sim.maps.images import write_png

pytest.importorskip("zlr_flight")

from ros_simulator.arena import from_map
from ros_simulator.launcher import launched, result_in
from ros_simulator.offline import Mission
from ros_simulator.options import configure
from ros_simulator.planner import Planner
from ros_simulator.policy import Policy


@pytest.fixture(scope="module")
def site(all_maps):
    """The map that is nearest to 100 x 100 m."""
    return min(all_maps, key=lambda site: np.abs(np.subtract(site.shape, 250)).sum())


def timed(method, spent, counts=lambda node: time.perf_counter()):
    """Notes the CPU seconds of each call that changes `counts`."""

    def wrapper(node, *arguments):
        before, began = counts(node), time.process_time()
        result = method(node, *arguments)
        if counts(node) != before:
            spent.append(time.process_time() - began)
        return result

    return wrapper


def test_replans_and_decisions(site, results, monkeypatch):
    replans, decisions = [], []
    monkeypatch.setattr(Planner, "_pursue", timed(Planner._pursue, replans))
    monkeypatch.setattr(Policy, "step", timed(Policy.step, decisions, lambda node: node.decisions))
    options, settings = configure({})
    Mission(from_map(site, options, settings), options, settings).fly()
    for what, spent in (("replans", replans), ("decisions", decisions)):
        median, most, worst = 1000 * np.percentile(spent, (50, 95, 100))
        results.notes.append(
            f"ROS, {len(spent)} {what}: median {median:.1f} ms, 95th percentile {most:.1f} ms, "
            f"longest {worst:.1f} ms."
        )
    assert np.percentile(replans, 95) < 0.010
    assert np.percentile(decisions, 95) < 0.050


def test_a_headless_mission(site, results, tmp_path):
    write_png(site, tmp_path / "map.png")
    peaks, before = Counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    with launched(tmp_path, map=tmp_path / "map.png") as launch:
        while launch.poll() is None:
            memory = Counter()
            with suppress(psutil.Error):
                for node in psutil.Process(launch.pid).children():
                    memory[node.environ().get("ROS_NAMESPACE")] += node.memory_info().rss
            peaks |= memory
            time.sleep(1)
    row, after = result_in(tmp_path), resource.getrusage(resource.RUSAGE_CHILDREN)
    flown, waited = float(row["completion_time"]), float(row["wall_time"])
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    shared, drone = peaks.pop(None) / 1e9, max(peaks.values()) / 1e9
    results.notes.append(
        f"ROS, headless: {flown:.0f} s flown in {waited:.0f} s, {flown / waited:.1f} times real "
        f"time; {cpu:.0f} CPU seconds with the start-up; {drone:.2f} GB a drone, and "
        f"{shared:.2f} GB for the simulator and the master."
    )
    assert waited < flown
    assert drone + shared / 4 < 1
