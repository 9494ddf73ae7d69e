from dataclasses import replace

import numpy as np
import pytest
import torch

from core_sim.environment import Environment
from core_sim.settings import load_settings
from learner.algorithms.sac import Transitions
from learner.data.batch import actor_batch, critic_batch
from learner.data.replay import Replay
from learner.data.rollout import Step, example_transitions, returns
from learner.data.table import Table, pack
from learner.networks.swin import new_swin
from learner.networks.token_cache import TokenCache
from learner.policy import act
from learner.training.run import Run
from learner.weights import new_sac
from tests.helpers import advance, corridor, easy_map, wrapped
from tests.learner.conftest import played

CPU = torch.device("cpu")


def test_sac_learns_both_the_viewpoint_and_the_heading(settings):
    """One-step episodes that pay for the right-hand viewpoint, at 60 degrees past its best gain."""
    settings = settings.replace(EMBEDDING_DIM=16, GAT_LAYERS=1, LEARNING_RATE=4e-3, DRONES=1)
    table = played(corridor(300, 15, (150, 7)), settings)
    ids = np.resize(np.flatnonzero(table.spans["views"][:, 1] == 2)[:4], 32)
    sac, own = new_sac(settings, CPU), actor_batch(table, ids, CPU)
    privileged, rows = critic_batch(table, ids, own), torch.arange(32)
    right, wanted = own.nodes[:, 1:3, 0].argmax(1), own.best_headings + 60

    def score():
        with torch.no_grad():
            choice = sac.actor(own)
        misses = wrapped(choice.likeliest_headings() - wanted)[rows, right].abs()
        return choice.probabilities[rows, right].mean(), misses.mean()

    assert score()[1] > 50
    for _ in range(250):
        with torch.no_grad():
            choice = sac.actor(own)
            viewpoint = choice.probabilities.multinomial(1)[:, 0]
            heading = choice.sample_headings()[0][rows, viewpoint]
        reward = (viewpoint == right) + torch.deg2rad(heading - wanted[rows, viewpoint]).cos()
        over, complete = torch.zeros(32), torch.ones(32)
        sac.update(
            Transitions(
                own, privileged, viewpoint, heading, reward, over, complete, own, privileged
            )
        )
    chance, miss = score()
    assert chance > 0.85
    assert miss < 20


def test_heading_densities_match_torchs_own(settings, table):
    choice = new_sac(settings, CPU).actor(actor_batch(table, np.arange(8), CPU))
    headings, log_densities = choice.sample_headings()
    gaussian = torch.distributions.Normal(choice.mean, choice.log_std.exp())
    squashed = torch.distributions.TransformedDistribution(
        gaussian, torch.distributions.SigmoidTransform()
    )
    assert torch.allclose(
        log_densities, squashed.log_prob((headings - choice.reference) / 360 + 0.5), atol=1e-3
    )


@pytest.mark.parametrize(
    ("success", "expected"),
    [
        (True, [(1 + 2 / 4, 1 / 8, 1, 2), (2 + 4 / 2, 0, 1, 0), (4, 0, 1, 0)]),
        (False, [(1 + 2 / 4, 1 / 8, 1, 2), (2, 1 / 2, 1, 1), (0, 1, 0, 0)]),
    ],
)
def test_returns_discount_by_time_and_bootstrap_when_it_runs_out(settings, success, expected):
    steps = [Step({}, 1, seconds=2), Step({}, 2, seconds=1), Step({}, 4, seconds=3)]
    samples = returns(steps, success, settings.replace(DISCOUNT=0.5, RETURN_STEPS=2))
    assert [tuple(sample.values()) for sample in samples] == expected


def test_a_loss_that_is_not_finite_changes_no_weight(varied, table):
    sac, replay = new_sac(varied, CPU), Replay(table, varied.replace(REPLAY_SIZE=50))
    replay.add(table)
    batch = replay.sample(4, np.random.default_rng(0), CPU, None)
    before = {name: value.clone() for name, value in sac.state_dict().items()}
    with pytest.raises(FloatingPointError):
        sac.update(replace(batch, reward=batch.reward * torch.nan))
    torch.testing.assert_close(sac.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("capacity", [7, 90, 1000])
def test_the_replay_keeps_the_newest_decisions_unharmed(settings, capacity):
    episodes = [played(easy_map(family), settings) for family in ("office", "rooms", "hall") * 2]
    everything, replay = (
        Table.joined(episodes),
        Replay(episodes[0], settings.replace(REPLAY_SIZE=capacity)),
    )
    for episode in episodes:
        replay.add(episode)
        numbers, held = np.arange(replay.oldest, replay.added), replay.contents()
        assert 0 < len(replay) <= capacity
        assert (numbers + held.fields["ahead"] < replay.added).all()
        for name, values in held.fields.items():
            if name in held.spans:
                assert np.array_equal(replay.table.rows(name, numbers % capacity)[0], values)
                assert np.array_equal(everything.rows(name, numbers)[0], values)
            else:
                assert np.array_equal(everything.fields[name][numbers], values)


def test_packing_loses_only_precision(settings):
    observation = advance(Environment(easy_map("office"), settings), 30).observe()
    scene = actor_batch(Table.of([pack(observation, settings)]), np.array([0]), CPU)
    features = np.hstack([observation.node_features, observation.travel_features])
    assert np.allclose(scene.nodes[0], features, rtol=1e-3, atol=1e-6)
    assert np.array_equal(scene.edges[0], observation.graph.edges)
    assert np.array_equal(scene.images[0][1][0], observation.image)


@pytest.mark.parametrize("rate", [0.001, 1])
def test_the_average_favours_late_updates(varied, table, rate):
    settings = varied.replace(AVERAGE_RATE=rate, LEARNING_RATE=0.01, REPLAY_SIZE=50)
    sac, replay, history = new_sac(settings, CPU), Replay(table, settings), []
    replay.add(table)
    for _ in range(3):
        sac.update(replay.sample(4, np.random.default_rng(0), CPU, None))
        history.append(sac.actor.encoder.merge.weight.detach().clone())
    shares = [0, 0, 1] if rate == 1 else np.array([1 * 2 * 3, 2 * 3 * 4, 3 * 4 * 5]) / 90
    expected = sum(share * weights for share, weights in zip(shares, history, strict=True))
    assert torch.allclose(sac.average.encoder.merge.weight, expected, atol=1e-6)


def test_a_default_transition_takes_under_20_kb():
    settings = load_settings()
    assert Replay.bytes_per_decision(example_transitions(settings), settings) <= 20_000


def test_a_frozen_backbone_is_shared_and_runs_once_for_each_image(varied, table, tmp_path):
    new_swin(varied).model.save_pretrained(tmp_path)
    settings = varied.replace(SWIN_BACKBONE=str(tmp_path), REPLAY_SIZE=40)
    sac, replay, passes = new_sac(settings, CPU), Replay(table, settings), []
    assert sac.actor.swin is sac.critic.swin is sac.target.swin
    cache = TokenCache(sac.actor.swin, settings)
    sac.actor.swin.register_forward_hook(lambda *_: passes.append(1))
    for _ in range(2):  # the second time, other decisions have taken the slots
        replay.add(table)
        replay.sample(16, np.random.default_rng(0), CPU, cache)
        passes.clear()
        batch = replay.sample(16, np.random.default_rng(0), CPU, cache)
        sac.update(batch)
        assert not passes
        plain = replay.sample(16, np.random.default_rng(0), CPU, None)
        for name in ("own", "next_privileged"):
            scene, images = getattr(batch, name), getattr(plain, name).images
            direct = sac.actor.swin.tokens(images, *scene.tokens.shape[:2])
            assert torch.allclose(scene.tokens, direct, atol=5e-3)
    tuned = new_sac(settings.replace(FINE_TUNE_SWIN=True), CPU)
    assert all(parameter.requires_grad for parameter in tuned.critic.swin.parameters())


@pytest.mark.parametrize("most_waiting", [5, 1000])
def test_tokens_kept_from_acting_go_to_their_own_decisions(
    varied, table, tmp_path, monkeypatch, most_waiting
):
    monkeypatch.setattr("learner.networks.token_cache.MOST_WAITING", most_waiting)
    new_swin(varied).model.save_pretrained(tmp_path)
    settings = varied.replace(SWIN_BACKBONE=str(tmp_path), REPLAY_SIZE=40)
    run = Run(tmp_path, new_sac(settings, CPU), [], np.random.default_rng(0))
    for _ in range(2):
        act(run.sac.actor, table, explore=True, cache=run.cache)
        assert 0 < len(run.cache.waiting) <= most_waiting
        run.store(table)
        assert not run.cache.waiting
        scene, plain = (
            run.replay.sample(60, np.random.default_rng(0), CPU, cache).own
            for cache in (run.cache, None)
        )
        direct = run.sac.actor.swin.tokens(plain.images, *scene.tokens.shape[:2])
        assert torch.allclose(scene.tokens, direct, atol=5e-3)
