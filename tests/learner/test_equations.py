"""SAC's target, losses and averages against plain versions, and against a known answer."""

import math

import numpy as np
import pytest
import torch
from scipy import integrate, stats
from scipy.special import expit, softmax

from core_sim.environment import Outcome
from learner.data.batch import Transitions
from learner.data.rollout import n_step_return, present_value
from tests.helpers import corridor
from tests.learner.conftest import played, stirred
from tests.learner.runs import graphs, new_sac

TINY = {"EMBEDDING_DIM": 16, "GAT_LAYERS": 1, "USE_MAP_ENCODER": False}
NOISE = 0.7  # of every heading that is drawn
TEMPERATURES = 0.3, 0.1


@pytest.fixture
def sac(varied, monkeypatch):
    """Its twins and its target all disagree."""
    monkeypatch.setattr("torch.distributions.Normal.rsample", lambda d: d.loc + NOISE * d.scale)
    sac = stirred(varied.replace(**TINY))
    sac.log_temperatures.data[:] = torch.tensor(TEMPERATURES).log()
    return sac


@pytest.fixture
def batch(table):
    """Two decisions that go on, one that ends in success, and one that time cut short."""
    ids = np.flatnonzero(table.spans["views"][:, 1] > 1)[[0, 9, 30, -1]]
    columns = [1, 0, 1, 0], [20.0, 200, 90, 0], [1.0, -2, 3, 50], [0.9, 0.5, 0, 1], [1.0, 1, 1, 0]
    return Transitions(
        *graphs(table, ids), *map(torch.tensor, columns), *graphs(table, ids[::-1].copy())
    )


@torch.no_grad()
def twins(critic, privileged, row, candidate, heading):
    headings = torch.full_like(privileged.best_headings, float(heading))
    return critic.q(critic(privileged), headings)[:, row, candidate].numpy()


@torch.no_grad()
def soft_value(sac, critic, own, privileged, row):
    """Σ π(k) [min Q(k, h) - T₀ log π(k) - T₁ log p(h)], less T · the target entropies."""
    policy, count = sac.actor(own), int(own.candidate_mask[row].sum())
    targets = np.array([0.2 * math.log(count), stats.norm(0, 12 / 360).entropy()])
    value, entropies = 0, np.zeros(2)
    for k, chance in enumerate(softmax(policy.logits[row, :count].numpy())):
        mean, spread = float(policy.mean[row, k]), float(policy.log_std[row, k].exp())
        turn = expit(raw := mean + NOISE * spread)
        heading = own.best_headings[row, k] + 360 * (turn - 0.5)
        value += chance * min(twins(critic, privileged, row, k, heading))
        entropies -= chance * np.log(
            [chance, stats.norm.pdf(raw, mean, spread) / turn / (1 - turn)]
        )
    return value + (entropies - targets) @ TEMPERATURES, entropies - targets


def plain_targets(sac, batch):
    later = [
        soft_value(sac, sac.target, batch.next_own, batch.next_privileged, k) for k in range(4)
    ]
    return batch.reward.numpy() + batch.discount.numpy() * [value for value, _ in later]


def test_the_target(sac, batch):
    assert sac.td_target(batch).numpy() == pytest.approx(plain_targets(sac, batch), abs=1e-4)


def test_the_critics_loss(sac, batch):
    errors = [
        twins(sac.critic, batch.privileged, row, batch.viewpoint[row], batch.heading[row]) - target
        for row, target in enumerate(plain_targets(sac, batch)[:3])
    ]
    assert sac.critic_loss(batch)[0].item() == pytest.approx(np.square(errors).sum() / 8, rel=1e-4)


def test_the_actors_loss_and_the_temperatures_gradient(sac, batch):
    plain = [soft_value(sac, sac.critic, batch.own, batch.privileged, row) for row in range(4)]
    values, surpluses = zip(*plain, strict=True)
    assert sac.update(batch)["loss/actor"].item() == pytest.approx(-np.mean(values), abs=1e-4)
    assert sac.log_temperatures.grad.numpy() == pytest.approx(np.mean(surpluses, 0), abs=1e-4)


def test_the_target_network_follows_the_critic(sac, batch):
    before, rate = [p.clone() for p in sac.target.parameters()], sac.settings.TARGET_RATE
    sac.update(batch)
    pairs = zip(before, sac.critic.parameters(), strict=True)
    expected = [(1 - rate) * old + rate * new for old, new in pairs]
    torch.testing.assert_close(list(sac.target.parameters()), expected, rtol=0, atol=1e-6)


def test_q_reaches_the_known_values_of_a_chain(settings):
    """A pays 1 and leads to B, discounted by 0.5. B pays 2 and ends. Time ran out once at A."""
    cold = {"INITIAL_TEMPERATURE": 1e-6, "TEMPERATURE_LEARNING_RATE": 0, "LEARN_HEADING": False}
    settings = settings.replace(
        **TINY, **cold, DRONES=1, MIN_CLUSTER_CELLS=8, LEARNING_RATE=0.01, TARGET_RATE=0.2
    )
    table, sac = played(corridor(300), settings), new_sac(settings)
    a, b = np.flatnonzero(table.spans["views"][:, 1] == 1)[[0, -1]]
    own, privileged = graphs(table, [a, b, a])
    action = torch.zeros(3, dtype=torch.long), own.best_headings[:, 0]
    result = map(torch.tensor, ([1.0, 2, -9], [0.5, 0, 0], [1.0, 1, 0]))
    batch = Transitions(own, privileged, *action, *result, *graphs(table, [b, b, a]))
    for _ in range(120):
        sac.update(batch)
    q = sac.critic.q(sac.critic(privileged), own.best_headings)[:, :2, 0]
    assert q.detach().numpy() == pytest.approx(np.full((2, 2), 1 + 0.5 * 2), abs=0.05)


def test_a_reference_replaces_entropy_with_divergence(varied, batch):
    sac = stirred(varied.replace(**TINY, PRIOR_DIVERGENCE=0.005))
    sac.reference = stirred(varied.replace(**TINY)).actor.requires_grad_(False)
    sac.actor.heading[-1].bias.data[:] = 0.3
    with torch.no_grad():
        policy, other, kinds = sac.actor(batch.own), sac.reference(batch.own), torch.distributions
        chances = [kinds.Categorical(p.logits.softmax(1)) for p in (policy, other)]
        first, second = (p.log_std.exp() for p in (policy, other))
        gaussian = (
            (second / first).log()
            + (first**2 + (policy.mean - other.mean) ** 2) / (2 * second**2)
            - 0.5
        )
    expected = kinds.kl_divergence(*chances), (chances[0].probs * gaussian).sum(1)
    sac.update(batch)
    surplus = sac.settings.PRIOR_DIVERGENCE - torch.stack(expected, 1).mean(0)
    assert surplus.max() < -0.01
    torch.testing.assert_close(sac.log_temperatures.grad, surplus, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("most", "rises"), [(10, False), (1e-9, True)])
def test_temperatures_rise_only_to_keep_the_divergence_under_its_limit(varied, batch, most, rises):
    taught = {"IMITATION_DECISIONS": 1, "PRIOR_TEMPERATURE": 0.3, "PRIOR_DIVERGENCE": most}
    sac = new_sac(varied.replace(**TINY, **taught, LEARNING_RATE=0.05))
    for _ in range(8):
        sac.update(batch)
    temperatures = sac.log_temperatures.exp().tolist()
    assert min(temperatures) > 0.301 if rises else temperatures == pytest.approx([0.3, 0.3])


def test_a_reward_is_discounted_within_its_decision():
    flight = Outcome(0, 40, {"time": -4, "team_gain": 10, "success": 1})
    steady = integrate.quad(lambda t: 6 / 40 * 0.96**t, 0, 40)[0]
    assert present_value(flight, 0.96) == pytest.approx(steady + 0.96**40)
    assert present_value(flight, 1) == present_value(flight._replace(seconds=0), 0.96) == 7


@pytest.mark.parametrize(
    ("success", "expected"),
    [
        (True, [(1 / 4 + 2 / 8, 1 / 8, 1, 2), (2 / 2 + 4 / 16, 0, 1, 1), (4 / 8, 0, 1, 2)]),
        (False, [(1 / 4 + 2 / 8, 1 / 8, 1, 2), (2 / 2, 1 / 2, 1, 2), (0, 1, 0, 2)]),
    ],
)
def test_returns_discount_by_time_and_bootstrap_when_it_runs_out(settings, success, expected):
    outcomes = [
        Outcome(0, seconds, {"success": paid}) for paid, seconds in [(1, 2), (2, 1), (4, 3)]
    ]
    settings = settings.replace(DISCOUNT=0.5, RETURN_STEPS=2)
    assert np.allclose(
        [n_step_return(outcomes, k, 3, success, settings) for k in range(3)], expected
    )
