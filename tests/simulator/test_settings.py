import math

import pytest
from pydantic import ValidationError

from core_sim.errors import InputError
from core_sim.options import parse_changes
from core_sim.settings import load_settings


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
