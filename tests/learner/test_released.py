"""Files that commit 9cea787 wrote, in tiny runs on generated rooms. The state has a prior."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.numpy import load_file

from core_sim.environment import Environment
from core_sim.maps.collection import load_collection
from core_sim.settings import load_settings
from learner import pretrain, train
from learner.arena.__main__ import main as arena
from learner.patrol.__main__ import main as patrol
from learner.players import named_player
from learner.policy import decide
from learner.training.run import read_state
from learner.weights import load_actor
from tests.helpers import advance, easy_map, sets
from tests.learner.runs import graphs, resumed, weights_of
from viz.__main__ import main as viz
from viz.traces import read_trace

RELEASED = Path(__file__).with_name("released")


def test_released_weights_load_whole_and_fly():
    actor, stored = load_actor(path := RELEASED / "policy.safetensors"), load_file(path)
    for name, tensor in actor.state_dict().items():
        assert "swin" in name or np.array_equal(tensor, stored[f"actor.{name}"])
    env = advance(Environment(easy_map("office"), actor.settings), 5)
    env.step(decide(actor, env.observe(), actor.settings))
    assert env.decisions == 6


def test_released_weights_bring_their_graph_unless_it_is_chosen():
    path = str(RELEASED / "policy.safetensors")
    brought = named_player(path, load_settings()).settings
    assert (brought["MIN_CLUSTER_CELLS"], brought["TURN_COST"]) == (8, 0)
    assert (
        "MIN_CLUSTER_CELLS" not in named_player(path, load_settings(MIN_CLUSTER_CELLS=1)).settings
    )


def test_a_released_run_keeps_its_replay_and_is_held_to_its_prior():
    run, stored = resumed(RELEASED), load_file(RELEASED / "state.safetensors")
    table = run.replay.contents()
    for new, old in [("edges", "edges"), ("image", "image"), ("candidate_features", "outlook")]:
        assert np.array_equal(table.fields[new], stored[f"replay.{old}"])
    own, reference = graphs(table, range(len(table)))[0], run.algorithm.reference
    prior = reference.prior(own.candidate_features, own.close_ups)
    assert torch.equal(reference(own).logits[own.candidate_mask], prior[own.candidate_mask])
    assert not reference(own).mean.any()
    assert run.algorithm.actor.gate.any()
    assert run.settings.PRIOR_TEMPERATURE < 1e-6  # so PRIOR_DIVERGENCE stays its target


@pytest.mark.parametrize(("command", "kind"), [(train, "state"), (pretrain, "pretraining")])
def test_a_released_run_resumes(tmp_path, command, kind):
    folder = shutil.copytree(RELEASED, tmp_path / "train" / "run")
    before = read_state(folder, kind).content["progress"]
    command.main([f"--resume={folder}", f"--decisions={before['decisions'] + 40}"])
    assert read_state(folder, kind).content["progress"]["updates"] > before["updates"] > 0
    assert load_actor(weights_of(folder)).settings.USE_PRIOR


def test_a_released_collection_opens_whole():
    maps = load_collection(RELEASED / "collection.safetensors").maps
    assert len(maps) == 6
    assert [site.reachable.sum() for site in maps] == [site.reachable_cells for site in maps]


def test_a_released_trace_is_drawn(tmp_path):
    assert read_trace(RELEASED / "trace.json").duration == 59
    viz([str(RELEASED / "trace.json"), f"--out={tmp_path}", *sets(PLOT_DPI=20, FRAME_GAP=30)])
    with Image.open(tmp_path / "global/trace.gif") as gif:
        assert gif.n_frames == 3


def returns_in(path):
    return [float(row["return"]) for row in csv.DictReader(path.read_text().splitlines())]


def test_released_side_task_policies_earn_what_they_did(tmp_path):
    patrols = [str(RELEASED / name) for name in ("q_table.json", "patrol_dqn.safetensors")]
    site = sets(PATROL_HORIZON=300, PATROL_POINTS=2, PATROL_DRONES=1)
    patrol(["evaluate", "--policy", *patrols, "--episodes=1", f"--out={tmp_path}", *site])
    assert returns_in(tmp_path / "patrols.csv") == pytest.approx([442.487171, -5840])
    games = [f"--policy={RELEASED / 'arena_dqn.safetensors'}", "--games=2", f"--out={tmp_path}"]
    arena(["evaluate", *games, *sets(ARENA_MAX_STEPS=20)])
    assert returns_in(tmp_path / "games.csv") == pytest.approx([-2042.3, -2342, -1951.7, -1882.3])
