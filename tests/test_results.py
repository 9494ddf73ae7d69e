"""No command writes over an earlier result unasked, and each result says what made it."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import core_sim
from core_sim.errors import InputError
from core_sim.maps.map import Map
from core_sim.results import map_record
from learner.arena.__main__ import main as arena
from learner.evaluate import main as evaluate
from learner.patrol.__main__ import main as patrol
from learner.players import PRETRAINED
from tests.helpers import sets
from viz.__main__ import main as viz

MAZE = ["--maps=maze/val", "--limit=1", *sets(GENERATED_MAPS="1,1,1", SUCCESS_RATE=0.2, DRONES=1)]
PATROL = ["evaluate", "--policy=round_robin", "--episodes=1", *sets(PATROL_HORIZON=60)]
ARENA = ["evaluate", "--policy=script", "--games=1", *sets(ARENA_MAX_STEPS=2)]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("main", "line", "extra", "left"),
    [
        (evaluate, ["--policy=nearest", "--out=results", *MAZE], "--traces", "traces/*"),
        (patrol, PATROL, "--logs", "logs/*"),
        (arena, ARENA, "--gifs", "gifs/*"),
    ],
    ids=["explore", "patrol", "arena"],
)
def test_a_second_evaluation_is_refused_or_replaces_all_of_the_first(main, line, extra, left):
    main([*line, extra])
    mine = Path("results", left.replace("*", "mine.json"))
    mine.write_text("{}")
    before = contents()
    with pytest.raises(InputError, match=r"results.*--overwrite"):
        main(line)
    assert contents() == before
    main([*line, "--overwrite"])
    assert list(Path("results").glob(left)) == [mine]


def test_the_patrol_and_the_arena_share_a_folder_and_record_their_settings():
    patrol(PATROL)
    arena(ARENA)
    records = [json.loads(Path(f"results/{t}_run.json").read_text()) for t in ("patrol", "arena")]
    assert records[0]["settings"]["PATROL_HORIZON"] == 60
    assert records[1]["settings"]["ARENA_MAX_STEPS"] == 2


def test_an_evaluation_records_its_settings_maps_weights_and_version():
    evaluate(["--policy", "nearest", "pretrained", "--out=out", "--set=COMM_RANGE=inf", *MAZE])
    record = json.loads(Path("out/run.json").read_text(), parse_constant=pytest.fail)
    assert record["software"]["zlr-explore"] == core_sim.__version__
    assert (record["settings"]["COMM_RANGE"], record["settings"]["DRONES"]) == ("inf", 1)
    assert record["policies"][1]["sha256"] == hashlib.sha256(PRETRAINED.read_bytes()).hexdigest()
    (site,) = record["maps"]
    assert site["name"] in Path("out/episodes.csv").read_text()


def test_a_maps_digest_follows_its_cells_and_start_and_not_its_name():
    maps = [("a", [1, 1, 1], 0), ("b", [1, 1, 1], 0), ("a", [1, 1, 0], 0), ("a", [1, 1, 1], 1)]
    a, b, *others = (
        map_record(Map.of(name, np.array([row], bool), (x, 0)))["sha256"] for name, row, x in maps
    )
    assert a == b and a not in others


def test_pictures_are_not_drawn_over_and_namesakes_keep_apart():
    for out, policy in (("a", "nearest"), ("b", "utility")):
        evaluate([f"--policy={policy}", f"--out={out}", "--traces", *MAZE])
        next(Path(out).glob("traces/*")).rename(f"{out}/e.json")
    quick = sets(PLOT_DPI=20, FRAME_GAP=1000)
    viz(["a/e.json", *quick])
    before = contents()
    with pytest.raises(InputError, match=r"e\.gif.*--overwrite"):
        viz(["b/e.json", *quick])
    assert contents() == before
    viz(["b/e.json", "--overwrite", *quick])
    assert contents() != before
    viz(["a/e.json", "b/e.json", "--out=both", *quick])
    assert len(list(Path("both/global").iterdir())) == 2


def test_going_on_with_a_q_table_keeps_the_one_that_it_began_with():
    line = ["train", "--steps=2000", "--set=SWANLAB_MODE=disabled"]
    line += sets(PATROL_POINTS=2, PATROL_DRONES=1, PATROL_HORIZON=300, PATROL_VALIDATION_EPISODES=1)
    patrol(line)
    first = Path("checkpoint/patrol/q_values_2P_1D.json").read_bytes()
    patrol([*line, "--seed=1"])
    assert [path.read_bytes() for path in Path().glob("train/*/initial_*.json")] == [first]
