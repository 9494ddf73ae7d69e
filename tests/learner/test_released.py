"""Files written by version 0.1.0, of a tiny run on generated rooms."""

import shutil
from pathlib import Path

from core_sim.environment import Environment
from learner.policy import decide
from learner.run import read_state
from learner.train import main
from learner.weights import load_actor
from tests.helpers import easy_map

RELEASED = Path(__file__).with_name("released")


def test_released_weights_fly():
    actor = load_actor(RELEASED / "policy.safetensors")
    env = Environment(easy_map(), actor.settings)
    env.step(decide(actor, env.observe(), actor.settings))
    assert env.decisions == 1


def test_a_released_run_resumes(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "train" / "run")
    before = read_state(folder).content["progress"]
    main([f"--resume={folder}", f"--decisions={before['decisions'] + 40}"])
    assert read_state(folder).content["progress"]["updates"] > before["updates"] > 0
