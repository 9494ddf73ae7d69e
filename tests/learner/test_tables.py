"""Sweeps, pooled seeds, users' planners, and what a paper prints."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from core_sim.environment import Action, Environment
from core_sim.errors import InputError
from core_sim.launch import time_limit
from core_sim.maps.sources import find_maps
from learner.evaluate import main
from learner.evaluation import evaluate
from learner.players import PRETRAINED, named_player, named_players, own_player
from learner.report import pooled_interval, table
from learner.weights import input_settings
from tests.helpers import assert_one_line, corridor, run, sets
from tests.learner.test_evaluate import episodes

SHORT = ["--maps=rooms/val", *sets(GENERATED_MAPS="1,2,1", SUCCESS_RATE=0.4), "--limit=2"]
PLANNERS = """
from core_sim.environment import Action, Waypoint

NUMBER = 3

def first(observation):
    return Action(k := (v := observation.graph.viewpoints).times.argmin(), v.headings[k])

class Late:
    def __init__(self, seed):
        self.seed = seed

    def __call__(self, observation):
        return [first][self.seed // 2](observation)

def forgetful(observation):
    pass

def lost(observation, knowledge):
    return Waypoint(knowledge.position + 500, 0.0)

def astray(observation):
    return Action(10_000, 0.0)
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "planners_of_mine.py").write_text(PLANNERS)


@pytest.fixture(scope="module")
def result(settings):
    return evaluate([named_player("nearest", settings)], [corridor()], settings)[0]


def test_a_sweep_is_a_column_an_axis_and_the_same_as_separate_runs(settings, capsys):
    sweep = ["--vary=COMM_RANGE=5,inf", "--vary=DRONES=2,3", "--metrics=completion_time"]
    main(
        [
            "--policy",
            "coordinated",
            "planners_of_mine:first",
            *SHORT,
            *sweep,
            "--name=radio",
            "--traces",
        ]
    )
    rows = episodes(out := Path("results/radio"))
    assert len(rows) == len(list(out.glob("traces/*"))) == 2 * 2 * 2 * 2
    assert re.search(r"(?m)^coordinated +inf +3 +2 ", capsys.readouterr().out)
    lengths = {}
    for reach in ("5", "inf"):
        own = settings.replace(
            COMM_RANGE=reach, GENERATED_MAPS=(1, 2, 1), SUCCESS_RATE=0.4, DRONES=3
        )
        maps = [m for m in find_maps(["rooms/val"], own) if m.name in {r["map"] for r in rows}]
        alone = evaluate([named_player("coordinated", own)], maps, own)
        wanted = "coordinated", reach, "3"
        same = [r for r in rows if (r["policy"], r["COMM_RANGE"], r["DRONES"]) == wanted]
        lengths[reach] = [float(row["mean_path_length"]) for row in same]
        assert lengths[reach] == pytest.approx([r.metrics.mean_path_length for r in alone])
    assert lengths["5"] != lengths["inf"]
    for name in ("coverage", "team_size", "trails", "vary_COMM_RANGE"):
        pdf = (out / f"figures/{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/MediaBox [ 0 0 252 " in pdf


def test_pooled_intervals_cover_the_truth_where_those_over_maps_alone_do_not(result):
    rng, covered = np.random.default_rng(0), []
    group = [replace(result, member=str(k), map=str(m)) for k in range(3) for m in range(20)]
    alone = [replace(each, member="") for each in group]
    for _ in range(400):
        values = (
            rng.normal(0, 1, (3, 1)) + rng.normal(0, 1, 20) + rng.normal(0, 1, (3, 20))
        ).ravel()
        intervals = (pooled_interval(values, each) for each in (group, alone))
        covered.append([abs(mean) < spread for mean, spread in intervals])
    with_seeds, without = np.mean(covered, 0)
    assert 0.94 < with_seeds < 1 and without < 0.7


def test_a_pool_is_one_row_with_the_spread_of_its_seeds(result):
    def timed(policy, member, seconds):
        metrics = replace(result.metrics, completion_time=seconds)
        return replace(result, policy=policy, member=member, metrics=metrics)

    results = [timed("base", "", 100), *(timed("ours", str(t), t) for t in (70, 80, 90))]
    half = stats.ttest_1samp([70, 80, 90], 0).confidence_interval().high - 80
    row = table(results, metrics=["completion_time"]).splitlines()[-1]
    assert row.split() == f"ours 4 3 3 80.0 ± {half:.1f} -20.0 ± {half:.1f}".split()


def test_a_pool_takes_names_and_patterns(settings):
    for name in ("a", "b"):
        shutil.copy(PRETRAINED, f"{name}.safetensors")
    players = named_players(["nearest", "ours=*.safetensors,tour"], settings)
    assert [(player.name, player.member) for player in players] == [
        ("nearest", ""),
        *(("ours", member) for member in ("a.safetensors", "b.safetensors", "tour")),
    ]


def test_the_table_says_where_a_policy_sees_another_graph(settings):
    plain = named_player("nearest", settings)
    changes = {"CLUSTER_RADIUS": 3.0, "GAT_LAYERS": 5}
    own = replace(plain, name="ours", settings=changes)
    assert "own settings" not in table(evaluate([plain], [corridor()], settings))
    results = evaluate([plain, own], [corridor()], settings)
    assert table(results).endswith("  CLUSTER_RADIUS=3")
    assert r"CLUSTER\_RADIUS=3" in table(results, "latex_booktabs")


def test_an_added_reward_term_is_not_among_a_policys_own_settings(settings):
    added = settings.model_copy(update={"REWARD_BATTERY": 1.0, "BATTERY_RANGE": 2.0})
    assert input_settings(added) - input_settings(settings) == {"BATTERY_RANGE"}


def test_the_measures_of_a_paper(settings, result):
    site, measures = corridor(), result.measures
    assert measures["area"] == pytest.approx(150 * 15 * 0.16)
    limit = time_limit(site, settings, 4)
    whole = np.r_[result.coverage[:-1], np.ones(round(limit) - len(result.coverage) + 1)]
    assert measures["coverage_auc"] == pytest.approx(whole.mean(), abs=0.003)
    (alone,) = evaluate([named_player("nearest", settings)], [site], settings, [1])
    assert alone.measures["work_spread"] == 0 < measures["work_spread"]


def test_only_the_policy_is_timed(settings, monkeypatch):
    clock, step = [0.0], Environment.step

    def slow_step(env, action):
        clock[0] += 1
        return step(env, action)

    def policy(observation):
        clock[0] += 0.002
        return Action(0, observation.graph.viewpoints.headings[0])

    monkeypatch.setattr("learner.evaluation.time.process_time", lambda: clock[0])
    monkeypatch.setattr(Environment, "step", slow_step)
    (result,) = evaluate([own_player(policy)], [corridor()], settings)
    assert result.measures["decision_ms"] == pytest.approx(2)


def test_each_drone_of_each_episode_has_its_own_instance(settings):
    made = []

    class Remembering:
        def __init__(self, drone, seed, settings):
            self.key, self.drones, self.calls = (seed, drone), settings.DRONES, 0
            made.append(self)

        def __call__(self, observation):
            self.calls += 1
            return Action(0, observation.graph.viewpoints.headings[0])

    results = evaluate([own_player(Remembering)], [corridor()], settings, [2], seeds=2)
    assert [(*each.key, each.drones) for each in made] == [
        (s, d, 2) for s in (0, 1) for d in (0, 1)
    ]
    assert all(each.calls for each in made)
    assert made[0].calls + made[1].calls == results[0].metrics.decisions


def test_a_planner_that_raises_leaves_the_finished_episodes_and_no_table(tmp_path):
    line = "--policy", "nearest", "planners_of_mine.py:Late", *SHORT, "--seeds=3", "--out=out"
    words = "seed 2", "IndexError", "planners_of_mine.py, line 14", "8 finished episodes"
    assert_one_line(run("learner.evaluate", *line, cwd=tmp_path), *words)
    assert len(episodes(Path("out"))) == 8
    assert not json.loads(Path("out/run.json").read_text())["complete"]
    assert not Path("out/table.tex").exists()


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("--policy=planner_of_mine:first", "No module named 'planner_of_mine'"),
        ("--policy=planners_of_mine:second", "no attribute 'second'"),
        ("--policy=planners_of_mine:NUMBER", "not a function"),
        ("--policy=planners_of_mine:forgetful", "returned None, not an Action"),
        ("--policy=planners_of_mine:astray", "viewpoint 10000"),
        ("--policy=planners_of_mine:lost", r"lost failed on rooms.*drone \d at 0 s: .*to \([^(]*$"),
        ("--policy=ours=", "LABEL=A,B,C"),
        ("--policy=tour --policy=tour=nearest", "label of its own"),
        ("--policy=tour --vary=FOV", "KEY=A,B,C"),
        ("--policy=tour --vary=FOV=90,400", "FOV=400"),
        ("--policy=tour --vary=FOV=90 --vary=FOV=60", "once"),
        ("--policy=tour --vary=FOV=90 --set=FOV=60", "sets it too"),
        ("--policy=tour --vary=TRAIN_DRONES=(2,4),(8,2)", "TRAIN_DRONES must be"),
        ("--policy=tour --name=../up", "plain name"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing_in_the_way(more, words):
    with pytest.raises(InputError, match=words):
        main([*more.split(), *SHORT, "--out=out"])
    assert not list(Path().glob("out/*"))
