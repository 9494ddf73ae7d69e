"""Small worlds, and running the commands as a user does."""

import dataclasses
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from core_sim.heuristics import best_action, coordinated
from core_sim.maps import Map
from core_sim.maps.generate import generate

ROOT = Path(__file__).parent.parent
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}


def wrapped(degrees):
    return (degrees + 180) % 360 - 180


def easy_map(family="rooms", seed=0):
    return generate(family, "easy", seed, 0.4)


def corridor(length=150, width=15, start=None):
    return Map.of("corridor", np.ones((width, length), bool), start or (2, width // 2))


def sensible(env):
    return best_action(env.graph, coordinated(env.graph, env.settings, None))


def advance(env, decisions):
    for _ in range(decisions):
        env.step(sensible(env))
    return env


def sets(**changes):
    return [f"--set={name}={value}" for name, value in changes.items()]


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run(module, *arguments, cwd):
    return subprocess.run(
        command(module, *arguments), cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True
    )


def wait_for(condition, process):
    deadline = time.monotonic() + 180
    while not condition():
        assert process.poll() is None, "it stopped by itself"
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_same(a, b):
    if dataclasses.is_dataclass(a):
        for field in dataclasses.fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    else:
        np.testing.assert_equal(a, b)


def assert_one_line(result, *words):
    assert result.returncode != 0
    assert result.stderr.count("\n") == 1, result.stderr
    assert all(word in result.stderr for word in words), result.stderr
