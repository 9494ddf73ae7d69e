import csv
import json

import numpy as np
import pytest
from PIL import Image, ImageColor

from core_sim.errors import InputError
from core_sim.maps.images import write_png
from learner.patrol.__main__ import main
from tests.helpers import assert_one_line, easy_map, run, sets
from viz import style

SMALL = sets(PATROL_HORIZON=300, PATROL_VALIDATION_EPISODES=3, SWANLAB_MODE="disabled")
TABLE = "checkpoint/patrol/q_values_2P_1D.json"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(tmp_path):
    return list(csv.DictReader((tmp_path / "results/patrols.csv").read_text().splitlines()))


def test_a_table_is_continued_and_never_for_the_worse(tmp_path, capsys):
    def returns(output):
        lines = [line for line in output.splitlines() if "exhausted 0," in line]
        return [float(line.split("return ")[1].split(",")[0]) for line in lines]

    alone = [*SMALL, *sets(PATROL_POINTS=2, PATROL_DRONES=1)]
    main(["train", "--steps=20000", *alone])
    first = returns(capsys.readouterr().out)
    main(["train", "--steps=500", "--seed=1", *alone])
    output = capsys.readouterr().out
    assert f"going on from {TABLE}" in output
    assert returns(output)[0] == max(first) > first[0]
    assert len(list(tmp_path.glob("train/*/logs/0.jsonl"))) == 2
    with pytest.raises(InputError, match="would replace"):
        main(["train", "--init-from", TABLE, *alone])


def test_the_dqn_takes_a_team_too_large_for_a_table_on_a_map(tmp_path):
    write_png(easy_map(), tmp_path / "map.png")
    team = ["--map=map.png", *SMALL, *sets(PATROL_DRONES=6, PATROL_POINTS=12)]
    with pytest.raises(InputError, match="--dqn"):
        main(["train", *team])
    main(["train", "--dqn", "--steps=640", *team])
    (weights,) = map(str, tmp_path.glob("checkpoint/*/best.safetensors"))
    main(["evaluate", "--policy", weights, "round_robin", "--episodes=2", "--gifs", *team])
    assert [row["policy"] for row in rows(tmp_path)] == [weights] * 2 + ["round_robin"] * 2
    with pytest.raises(InputError, match="different choice of map"):
        main(["evaluate", "--policy", weights, *team[1:]])


def test_the_log_and_the_gif_tell_the_episode(tmp_path):
    fiery = sets(PATROL_IGNITION=1, PATROL_EXTINCTION=0)
    main(["evaluate", "--policy=round_robin", "--episodes=1", "--logs", "--gifs", *SMALL, *fiery])
    lines = (tmp_path / "results/logs/patrol_0.jsonl").read_text().splitlines()
    head, *steps = map(json.loads, lines)
    assert (head["format"], head["version"], steps[0]["state"]) == (
        "zlr-patrol-log",
        1,
        "PC10-PC10",
    )
    assert steps[1]["actions"] == steps[1]["places"] and steps[2]["actions"] == ["act", "act"]
    total = sum(sum(step["rewards"]) for step in steps)
    assert total == pytest.approx(float(rows(tmp_path)[0]["return"]), abs=0.1)
    with Image.open(tmp_path / "results/gifs/patrol_0.gif") as gif:
        assert gif.n_frames == len(steps)
        for k, step in enumerate(steps):
            gif.seek(k)
            flames = (np.array(gif.convert("RGB")) == ImageColor.getrgb(style.YELLOW)).all(2)
            assert (flames.sum() > 1000) == ("#" in "".join(step["fire"]))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["train", "--set=PATROL_POINT=3"], "try PATROL_POINTS"),
        (["train", "--set=PATROL_DRONES=0"], "PATROL_DRONES=0"),
        (["evaluate", "--policy=best.json"], "best.json: neither"),
        (["evaluate", "--policy=round_robin", "--episodes=99999"], "limit"),
        (["fly"], "--policy"),
    ],
)
def test_bad_input_ends_with_one_line(tmp_path, arguments, words):
    assert_one_line(run("learner.patrol", *arguments, cwd=tmp_path), words)


def test_only_flying_needs_mavsdk(tmp_path):
    (tmp_path / "mavsdk.py").write_text("raise ModuleNotFoundError")
    assert_one_line(
        run("learner.patrol", "fly", "--policy=round_robin", cwd=tmp_path), "pip install"
    )
    trial = run("learner.patrol", "evaluate", "--policy=round_robin", "--episodes=1", cwd=tmp_path)
    assert trial.returncode == 0


def test_the_top_level_parameter_file_still_overrides_the_patrols_own(tmp_path):
    (tmp_path / "parameter.py").write_text("PATROL_POINTS = 3\nDQN_WIDTH = 7\n")
    run("learner.patrol", "evaluate", "--policy=round_robin", "--episodes=1", cwd=tmp_path)
    used = json.loads((tmp_path / "results/patrol_run.json").read_text())["settings"]
    assert (used["PATROL_POINTS"], used["DQN_WIDTH"], used["PATROL_DRONES"]) == (3, 7, 2)
