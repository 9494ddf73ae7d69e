"""The recipes of docs/extending.md, carried out on a copy of the tree."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from core_sim.environment import Environment
from learner.data import schema
from learner.policy import decide
from learner.weights import Stored, load_actor
from tests.helpers import ENVIRONMENT, ROOT, advance, easy_map
from tests.learner.runs import arguments, only_run, progress, tensorboard, weights_of

PAGE = (ROOT / "docs/extending.md").read_text("utf-8")
RECIPES = dict(re.findall(r"(?s)## An? ([\w ]+)\n.*?```diff\n(.*?)```", PAGE))
EARLIER = ROOT / "tests/learner/released/policy.safetensors"
TINY = ("EMBEDDING_DIM", "MLP_HIDDEN_DIM", "GAT_LAYERS", "SWIN_WIDTH", "PRIOR_WIDTH")
SCRIPT = """
import json, sys
from learner.train import main
from tests.learner.test_extending import earlier_decision
main(sys.argv[1:])
print(json.dumps(earlier_decision()))
"""


def earlier_decision():
    actor = load_actor(EARLIER)
    observation = advance(Environment(easy_map("office"), actor.settings), 20).observe()
    return decide(actor, observation, actor.settings).probabilities.tolist()


def carry_out(recipe, tree):
    for name in ("core_sim", "learner"):
        shutil.copytree(ROOT / name, tree / name, ignore=shutil.ignore_patterns("*.c"))
    shutil.copy(ROOT / "parameter.py", tree)
    hunks = re.findall(r"(?m)^--- (.*)\n((?:(?!---).*\n)*)", RECIPES[recipe])
    assert 1 <= len({name for name, _ in hunks}) <= 2
    for name, hunk in hunks:
        before, after = (
            "".join(line[1:] for line in hunk.splitlines(True) if line[0] != sign) for sign in "+-"
        )
        text = (tree / name).read_text("utf-8") if before else ""
        assert text.count(before) == 1
        (tree / name).write_text(text.replace(before, after), "utf-8")


@pytest.fixture
def trained(maps, tmp_path):
    """Trains from the earlier weights, which must also still decide as they did."""

    def train(recipe, **changes):
        carry_out(recipe, tree := tmp_path / "tree")
        changes |= {name: getattr(Stored.read(EARLIER).settings(), name) for name in TINY}
        more = "--decisions=150", f"--init-from={EARLIER}"
        line = [
            sys.executable,
            "-c",
            SCRIPT,
            *arguments(
                maps, tmp_path, *more, SWIN_DEPTHS=1, USE_CANDIDATE_FEATURES=False, **changes
            ),
        ]
        printed = subprocess.check_output(line, cwd=tree, env=ENVIRONMENT, text=True)
        assert json.loads(printed.splitlines()[-1]) == pytest.approx(earlier_decision(), abs=1e-6)
        folder = only_run(tmp_path)
        assert progress(folder)["updates"] > 0
        return printed, folder, Stored.read(weights_of(folder))

    return train


def test_a_node_feature(trained):
    printed, folder, stored = trained("node feature")
    assert re.search("(?m)^new, .*", PAGE)[0] in printed
    column = stored.content["columns"]["actor.encoder.embed_nodes"].index("log_degree")
    assert stored.tensors["actor.encoder.embed_nodes.0.weight"][:, column].any()
    with pytest.raises(ValueError, match=r"trained with .*\[log_degree\], which this code lacks"):
        load_actor(weights_of(folder))


def test_a_reward_term(trained):
    _, folder, stored = trained("reward term", REWARD_FRUITLESS=-0.5)
    assert min(tensorboard(folder)["reward/fruitless"].values()) < 0
    assert stored.content["settings"]["REWARD_FRUITLESS"] == -0.5


def test_a_network_block(trained):
    printed, _, stored = trained("network block")
    assert "at first: actor.encoder.global_attention, critic.encoder.global_attention" in printed
    assert stored.tensors["actor.encoder.global_attention.attention.out.weight"].any()


def test_an_algorithm(trained):
    assert trained("algorithm", ALGORITHM="mean_sac")[2].settings().ALGORITHM == "mean_sac"


def test_the_docs_list_the_schema():
    assert schema.markdown() in (ROOT / "docs/formats.md").read_text("utf-8")
