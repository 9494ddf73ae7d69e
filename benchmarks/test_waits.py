"""What users wait for."""

import subprocess
import sys
import time

import numpy as np
import pytest

from benchmarks.test_learning import collect
from core_sim.environment import Environment
from core_sim.settings import load_settings
from learner.data.replay import Replay
from learner.policy import decide
from tests.helpers import ENVIRONMENT, advance, command
from tests.learner.runs import new_sac

FIRST_STEP = """
import sys
from core_sim.environment import Action, Environment
from core_sim.maps.sources import find_maps
from core_sim.settings import load_settings
settings = load_settings()
env = Environment(find_maps(sys.argv[1:], settings)[0], settings)
env.observe()
env.step(Action(0, 0))
"""


def wall_clock(line, folder):
    began = time.perf_counter()
    subprocess.run(line, cwd=folder, env=ENVIRONMENT, check=True, capture_output=True)
    return time.perf_counter() - began


def test_first_step(map_folder, tmp_path, results):
    line = [sys.executable, "-c", FIRST_STEP, map_folder / "0.png"]
    results.waits["Python, imports, a map and the first step"] = min(
        wall_clock(line, tmp_path) for _ in range(3)
    )


@pytest.mark.parametrize("policy", ["coordinated", "pretrained"])
def test_evaluating(map_folder, tmp_path, results, policy):
    line = command("learner.evaluate", "--policy", policy, "--maps", map_folder)
    results.waits[f"`learner.evaluate` on 100 maps, `{policy}`, all cores"] = wall_clock(
        line, tmp_path
    )


@pytest.mark.parametrize("profile", ["compact", "default"])
def test_one_decision(maps, seconds, results, profile):
    settings = load_settings(profile)
    actor, env = new_sac(settings).actor, advance(Environment(maps[0], settings), 20)
    spent, _ = seconds(lambda: decide(actor, env.observe(), settings), rounds=11)
    results.waits[f"one decision of the `{profile}` actor"] = spent


@pytest.mark.parametrize("cached", [False, True])
def test_default_update(maps, settings, seconds, results, cached):
    default = load_settings(REPLAY_SIZE=500 if not cached else 40)
    small = settings.replace(MAP_IMAGE_SIZES=default.MAP_IMAGE_SIZES)
    sac, tables = new_sac(default), collect(new_sac(small).actor, maps, small, 4)
    replay = Replay(default, sac.actor.swin)
    for table in tables:
        replay.add(table)

    def draw():
        return replay.sample(default.BATCH_SIZE, np.random.default_rng(0))

    if cached:
        draw()
    spent, _ = seconds(lambda: sac.update(draw()), rounds=1)
    tokens = "cached" if cached else "not yet cached"
    results.waits[f"an update of the default profile, Swin tokens {tokens}"] = spent
