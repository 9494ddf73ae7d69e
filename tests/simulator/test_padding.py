"""A drone cannot know where the grid ends, so a wider margin of wall changes nothing."""

import numpy as np
import pytest

from core_sim.environment import Environment
from core_sim.maps import Map
from core_sim.maps.generate import NATURAL_SIZES, generate
from core_sim.maps.map import cropped
from core_sim.privileged import observe_privileged
from tests.helpers import assert_same, sensible

CASES = [
    ("office", {}),
    ("maze", {"COMM_RANGE": 8, "SUCCESS_SCOPE": "every_drone", "TEAMMATE_VIEWPOINTS": True}),
    ("building", {"REPLAN": "target_seen"}),
    ("building", {"RADIO_MODEL": "signal", "MIN_CLUSTER_CELLS": 8, "YAW_MODE": "goal"}),
    ("pillars", {"FOV": 79, "SENSOR_RANGE": 4.5, "YAW_MODE": "path"}),
    ("hall", {"COMM_RANGE": 10}),
]


def with_margins(site, margins):
    (top, _), (left, _) = margins
    row, column = np.argwhere(site.free).min(0)
    start = site.start[0] - column + left, site.start[1] - row + top
    return Map.of(site.name, np.pad(cropped(site.free), margins), start)


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_padding_a_map_changes_no_observation_and_no_episode(settings, seed, case):
    family, changes = case
    settings = settings.replace(USE_PRIOR=True, **changes)
    site = generate(family, None if family in NATURAL_SIZES else "easy", seed, 0.4)
    margins = np.zeros((2, 2), int), np.random.default_rng(seed).integers(1, 70, (2, 2))
    tight, padded = (Environment(with_margins(site, m), settings, seed=seed) for m in margins)
    while not tight.done:
        assert_same(tight.observe(), padded.observe())
        if tight.decisions % 10 == 0:
            assert_same(*(observe_privileged(env, env.observe()) for env in (tight, padded)))
        action = sensible(tight)
        assert tight.step(action) == padded.step(action)
    assert tight.decisions > 20
    assert tight.metrics() == padded.metrics()
