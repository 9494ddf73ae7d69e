import json
from itertools import product

import numpy as np
import pytest

from core_sim.errors import InputError
from core_sim.patrol.rules import Patrol, play
from core_sim.patrol.site import map_site, raster_site
from learner.patrol.q_learning import QLearning
from learner.patrol.table import Table
from tests.helpers import easy_map


@pytest.fixture
def table(site, settings):
    return Table(site, settings)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.json"


def test_it_has_aidrones_states_and_actions(table):
    assert (len(table.parts), len(table.actions), table.entries) == (56, 49, 153_664)
    assert table.actions[7 * 2 + 6] == (2, 6)


def test_it_is_stored_sparsely_and_comes_back_the_same(table, site, settings, path):
    table.rows["A7-PC10"][3], table.rows["F-B2"][:] = 1 / 3, 0
    table.save(path)
    assert json.loads(path.read_text())["values"] == {"A7-PC10": {"3": 1 / 3}}
    assert np.array_equal(Table(site, settings).load(path).rows["A7-PC10"], table.rows["A7-PC10"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_opens_a_table_in_aidrones_form(table, site, settings, path, encoding):
    dense = {"-".join(state): [0] * 49 for state in product(["M", "F", "PC10", "A7"], repeat=2)}
    dense["PC10-PC10"][7 * 2 + 6] = 1.5
    path.write_text(json.dumps(dense, indent=1), encoding)
    assert list(table.load(path).rows) == ["PC10-PC10"]
    patrol = Patrol(site, settings, 0)
    patrol.step(*table.act([patrol]))
    assert patrol.state == "A9-E9"
    with pytest.raises(InputError, match="for its raster"):
        Table(map_site(easy_map(), 0.4, settings), settings).load(path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "needs a newer"),
        ({"drones": 3}, "places or drones"),
        ({"places": []}, "places or drones"),
        ({"values": None}, "not a Q-table"),
        ({"values": {"A7-Z3": {}}}, "'A7-Z3' is not a state"),
        ({"values": {"A7-A3": {"49": 1}}}, "A7-A3 has an action"),
        ({"values": {"A7-A3": {"-1": 1}}}, "A7-A3 has an action"),
        ({"values": {"A7-A3": {"1": float("nan")}}}, "A7-A3.*finite"),
        ({"values": {"A7-A3": {"1": "1,5"}}}, "A7-A3.*number"),
        ('{"A7": [0, 0, 0, 0, 0, 0, 1]}', "49 values"),
        ('{"A7-A3": [0, 0', "not valid JSON"),
        ("[]", "not a Q-table"),
        ("{}", "not a table"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        pytest.param(" " * 20_000_000, "too large", id="large"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(table, path, change, words):
    table.save(path)
    path.write_text(
        change if isinstance(change, str) else json.dumps(json.loads(path.read_text()) | change)
    )
    with pytest.raises(InputError, match=f"table.json.*{words}"):
        table.load(path)


def test_a_table_too_large_points_to_the_dqn(settings):
    with pytest.raises(InputError, match=r"PATROL_DRONES=3 has 6e\+07 values.*--dqn"):
        Table(raster_site(5), settings.replace(PATROL_DRONES=3))


@pytest.mark.parametrize("unit", [0, 20])
def test_the_update_is_q_learnings(table, site, settings, monkeypatch, unit):
    monkeypatch.setattr("learner.patrol.q_learning.STEPS_AT_A_TIME", 1)
    table.rows["PC10-PC10"][7 * 2 + 3], table.rows["A9-B9"][5] = 10, 100
    greedy = settings.replace(PATROL_GREEDY=1, PATROL_DISCOUNT_TIME=unit)
    (learner := QLearning(table, None, greedy, 0)).advance(0)
    discount = 0.9 ** (learner.patrol.time / 20) if unit else 0.9
    assert table.rows["PC10-PC10"][17] == pytest.approx(10 + 0.9 * (40 + discount * 100 - 10))


def test_one_drone_learns_to_patrol_and_to_recharge(settings):
    site, alone = raster_site(2), settings.replace(PATROL_DRONES=1)
    learner = QLearning(Table(site, alone), None, alone, 0)
    for share in np.arange(100) / 100:
        learner.advance(share)
    *_, patrol = play([Patrol(site, alone, 0)], learner.table.act)
    assert patrol.truncated and patrol.total_reward > 5000
