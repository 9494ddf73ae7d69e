import pytest
from pettingzoo.test import api_test, seed_test

from core_sim.aec import ExplorationEnv
from tests.helpers import corridor, easy_map, run

# PettingZoo advises flat spaces and a renderer; a graph needs more than the first.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("maps", [[corridor()], [easy_map(), easy_map("maze")]])
def test_pettingzoos_own_checks_pass(settings, maps):
    api_test(ExplorationEnv(maps, settings), num_cycles=300)
    seed_test(lambda: ExplorationEnv(maps, settings), num_cycles=20)


def test_a_graph_is_never_cut_to_fit(settings):
    with pytest.raises(ValueError, match="raise max_nodes"):
        ExplorationEnv([easy_map()], settings, max_nodes=4).reset(seed=0)


def test_the_example_compares_a_users_policy(tmp_path):
    result = run("examples.own_policy", cwd=tmp_path)
    assert [line.split()[:4] for line in result.stdout.splitlines()[2:]] == [
        ["nearest", "4", "12", "100.0"],
        ["biggest_frontier", "4", "12", "100.0"],
    ]
