"""Files of earlier versions, from tiny runs on generated rooms. Those of 0.3.0 have a prior."""

import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from core_sim.environment import Environment
from learner import pretrain, train
from learner.migration import FIRST_FEATURES
from learner.networks.prior import opinion
from learner.policy import decide
from learner.training import on_policy as pretrainer
from learner.training import run
from learner.weights import load_actor
from tests.helpers import advance, easy_map

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("version", ["0.1.0", "0.3.0"])
def test_released_weights_fly(version):
    actor = load_actor(RELEASED / version / "policy.safetensors")
    env = Environment(easy_map(), actor.settings)
    env.step(decide(actor, env.observe(), actor.settings))
    assert env.decisions == 1


def test_a_released_prior_decides_as_it_did():
    actor = load_actor(path := RELEASED / "0.3.0" / "policy.safetensors")
    stored = {name.removeprefix("actor.prior."): array for name, array in load_file(path).items()}
    rows, close_ups = advance(Environment(easy_map("office"), actor.settings), 20).observe().outlook
    expected = opinion(stored, rows[:, :FIRST_FEATURES], close_ups)
    assert expected.std() > 0.01
    assert opinion(actor.prior.arrays(), rows, close_ups) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("version", "command", "state", "count"),
    [
        ("0.1.0", train, run, "updates"),
        ("0.3.0", train, run, "updates"),
        ("0.3.0", pretrain, pretrainer, "episodes"),
    ],
)
def test_a_released_run_resumes(tmp_path, version, command, state, count):
    folder = shutil.copytree(RELEASED / version, tmp_path / "train" / "run")
    before = state.read_state(folder).content["progress"]
    command.main([f"--resume={folder}", f"--decisions={before['decisions'] + 40}"])
    assert state.read_state(folder).content["progress"][count] > before[count] > 0
