import ast
import math

import pytest
from pydantic import ValidationError

from core_sim.errors import InputError
from core_sim.options import parse_changes
from core_sim.parameters import defaults
from core_sim.settings import Settings, load_settings
from tests.helpers import ROOT, assert_one_line, run


def test_changes_override_the_profile_which_overrides_the_defaults():
    changes = ["COMM_RANGE=inf", "GAT_LAYERS = 3", "USE_TRAVEL_FEATURES=False", "TRAIN_DRONES=5"]
    changes += ["MAP_IMAGE_SIZES=(64, 128)", "TRAIN_COMM_RANGE=20,inf", "TEST_FOLDERS="]
    settings = load_settings("compact", **parse_changes(changes))
    assert (settings.FOV, settings.EMBEDDING_DIM, settings.GAT_LAYERS) == (120, 48, 3)
    assert (math.inf, (20, math.inf)) == (settings.COMM_RANGE, settings.TRAIN_COMM_RANGE)
    assert (settings.TRAIN_DRONES, settings.MAP_IMAGE_SIZES) == ((5, 5), (64, 128))
    assert (settings.USE_TRAVEL_FEATURES, settings.TEST_FOLDERS) == (False, ())
    with pytest.raises(ValidationError):
        settings.FOV = 90


@pytest.mark.parametrize(
    ("assignment", "words"),
    [
        ("COM_RANGE=3", "COM_RANGE; try COMM_RANGE"),
        ("profile=compact", "unknown setting profile"),
        ("FOV", "KEY=VALUE"),
        ("FOV=400", "FOV=400"),
        ("VELOCITY=nan", "VELOCITY"),
        ("COMM_RANGE=nan", "COMM_RANGE"),
        ("FOV=1/0", "FOV=1/0"),
        ("FAILED_DRONES=4", "fewer than the 4 drones"),
        ("DRONES=0", "DRONES=0"),
        ("REPLAN=never", "'arrival' or 'target_seen'"),
        ("GAT_HEADS=7", "multiple of GAT_HEADS"),
        ("SENSOR_RANGE=0.1", "SENSOR_RANGE must be"),
        ("TRAIN_DRONES=8,2", "TRAIN_DRONES must be"),
        ("SPLIT_SHARES=1,1,1", "add up to 1"),
    ],
)
def test_a_bad_setting_is_refused_by_name(assignment, words):
    with pytest.raises(InputError, match=words):
        load_settings(**parse_changes([assignment]))


def test_every_value_can_be_set_as_parameter_py_spells_it():
    source = (ROOT / "parameter.py").read_text("utf-8")
    spelled = [
        f"{name}={ast.get_source_segment(source, line.value)}"
        for line in ast.parse(source).body
        if isinstance(line, ast.Assign)
        and (name := ast.unparse(line.targets[0])) in Settings.model_fields
    ]
    assert {'REPLAN="arrival"', "REWARD_TIME=-1 / 60"} < set(spelled)
    assert load_settings(**parse_changes(spelled)).model_dump() == load_settings().model_dump()

    changes = ["REPLAN='target_seen'", 'COMM_RANGE=float("inf")', "MAP_FOLDER=2024/10"]
    settings = load_settings(**parse_changes([*changes, "TRAIN_COMM_RANGE=(9, float('inf'))"]))
    assert (settings.REPLAN, settings.MAP_FOLDER) == ("target_seen", "2024/10")
    assert (math.inf, (9, math.inf)) == (settings.COMM_RANGE, settings.TRAIN_COMM_RANGE)


def test_a_name_added_to_the_defaults_is_a_setting(monkeypatch):
    monkeypatch.setitem(defaults(), "REWARD_BATTERY", -1)
    assert load_settings().replace(FOV=90).REWARD_BATTERY == -1
    assert load_settings(**parse_changes(["REWARD_BATTERY=0.5"])).REWARD_BATTERY == 0.5
    with pytest.raises(InputError, match="REWARD_BATTERY=much"):
        load_settings(REWARD_BATTERY="much")


def test_a_parameter_file_in_the_working_folder_holds_only_what_differs(tmp_path):
    arguments = "learner.evaluate", "--policy=tour", "--maps=hall/val", "--limit=1", "--out=out"
    (tmp_path / "parameter.py").write_text("DRONES = 3\nGENERATED_MAPS = (1, 1, 1)\n")
    assert run(*arguments, cwd=tmp_path).stdout.splitlines()[2].split()[:2] == ["tour", "3"]
    (tmp_path / "parameter.py").write_text("DRONE = 3\n")
    assert_one_line(run(*arguments, cwd=tmp_path), "unknown setting DRONE; try DRONES")
