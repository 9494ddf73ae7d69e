import numpy as np
import pytest

from core_sim.environment import Environment
from core_sim.errors import InputError
from core_sim.kernels.features.candidate_features import CANDIDATE_COLUMNS, candidate_features
from learner import tune
from learner.networks.prior import prior_logits
from learner.tuned_prior import shipped_weights, tuned_logits
from tests.helpers import advance, easy_map

TABLES = "TUNED_PRIOR_INDOORS", "TUNED_PRIOR_INDOORS_SHORT_RADIO", "TUNED_PRIOR_SHORT_RADIO"


@pytest.mark.parametrize(
    ("density", "radio", "weight"),
    [(1.5, 30, 0), (3, np.inf, 1), (2.4, 30, 0.5), (3, 10, 11), (1.5, 10, 100)],
)
def test_each_table_counts_in_its_own_context(settings, density, radio, weight):
    tables = {name: {"flight_time": 10**k} for k, name in enumerate(TABLES)}
    env = advance(Environment(easy_map("office"), settings.replace(COMM_RANGE=radio, **tables)), 5)
    rows, close_ups = candidate_features(env.knowledge, env.graph, env.settings)
    rows[:, CANDIDATE_COLUMNS.index("situation_cluster_density")] = density
    inputs = shipped_weights(), rows, close_ups
    added = tuned_logits(*inputs, env.settings) - prior_logits(*inputs)
    expected = weight * rows[:, CANDIDATE_COLUMNS.index("flight_time")]
    assert added == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match="flihgt_time"):
        tuned_logits(*inputs, settings.replace(TUNED_PRIOR_INDOORS="{'flihgt_time': 1}"))


def test_tuning_turns_round_a_weight_of_the_wrong_sign(settings, monkeypatch):
    """The time here is the distance from a known optimum, as episodes would take too long."""

    def time(_, launch):
        weights = launch.settings.TUNED_PRIOR_INDOORS
        return abs(weights["flight_time"] + 3) + abs(weights["place_age"] - 2)

    monkeypatch.setattr(tune, "_completion_time", time)
    monkeypatch.setattr(tune, "spread", lambda work, jobs, *_, **__: map(work, jobs))
    monkeypatch.setattr(tune, "LAUNCHES", 1)
    settings = settings.replace(TUNED_PRIOR_INDOORS={"flight_time": 3, "place_age": 0})
    rng = np.random.default_rng(0)
    tuned = tune.tune("tuned_prior", [easy_map()], settings, 16, rng, 12, TABLES[:1])
    assert tuned == {TABLES[0]: pytest.approx({"flight_time": -3, "place_age": 2}, abs=0.3)}
