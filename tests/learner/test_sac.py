import copy

import numpy as np
import pytest
import torch

from core_sim.environment import Environment
from core_sim.errors import InputError
from core_sim.settings import load_settings
from learner.data.batch import Selection, Transitions
from learner.data.replay import Replay
from learner.data.rollout import Collector, EpisodeSpec
from learner.data.schema import FIELDS, RESULT_FIELDS, bytes_per_decision, fields_for
from learner.data.table import Table, pack
from learner.networks.swin import new_swin
from tests.helpers import advance, corridor, easy_map, sensible, wrapped
from tests.learner.conftest import played
from tests.learner.runs import CPU, graphs, new_sac, replay_of


def test_sac_learns_both_the_viewpoint_and_the_heading(settings):
    """One-step episodes that pay for the right-hand viewpoint, at 60 degrees past its best gain."""
    settings = settings.replace(EMBEDDING_DIM=16, GAT_LAYERS=1, LEARNING_RATE=4e-3, DRONES=1)
    table = played(corridor(300, 15, (150, 7)), settings)
    ids = np.resize(np.flatnonzero(table.spans["views"][:, 1] == 2)[:4], 32)
    sac, (own, privileged), rows = new_sac(settings), graphs(table, ids), torch.arange(32)
    right, wanted = own.nodes[:, 1:3, 0].argmax(1), own.best_headings + 60

    def score():
        with torch.no_grad():
            choice = sac.actor(own)
        misses = wrapped(choice.likeliest_headings() - wanted)[rows, right].abs()
        return choice.viewpoints.probs[rows, right].mean(), misses.mean()

    assert score()[1] > 50
    for _ in range(250):
        with torch.no_grad():
            choice = sac.actor(own)
            viewpoint = choice.viewpoints.sample()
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


@pytest.mark.parametrize("capacity", [7, 90, 1000])
def test_the_replay_keeps_the_newest_decisions_unharmed(settings, capacity):
    episodes = [played(easy_map(family), settings) for family in ("office", "rooms", "hall") * 2]
    everything = Table.joined(episodes)
    replay = Replay(settings.replace(REPLAY_SIZE=capacity), new_swin(settings))
    for episode in episodes:
        replay.add(episode)
        numbers, held = np.arange(replay.oldest, replay.added), replay.contents()
        assert 0 < len(replay) <= capacity
        assert (numbers + held.fields["ahead"] < replay.added).all()
        for name, values in held.fields.items():
            if name in held.spans:
                for table, ids in (replay.table, numbers % capacity), (everything, numbers):
                    rows, real = Selection(table, ids, CPU).padded(name)
                    assert np.array_equal(rows[real], values)
            else:
                assert np.array_equal(everything.fields[name][numbers], values)


def test_packing_loses_only_precision(settings):
    observation = advance(Environment(easy_map("office"), settings), 30).observe()
    scene = graphs(Table.of([pack(observation, settings)]), np.array([0]))[0]
    features = np.hstack([observation.node_features, observation.travel_features])
    assert np.allclose(scene.nodes[0], features, rtol=1e-3, atol=1e-6)
    assert np.array_equal(scene.edges[0], observation.graph.edges)
    assert np.array_equal(scene.images[0][1][0], observation.image)


@pytest.mark.parametrize("rate", [0.001, 1])
def test_the_average_favours_late_updates(varied, table, rate):
    settings = varied.replace(AVERAGE_RATE=rate, LEARNING_RATE=0.01, REPLAY_SIZE=50)
    sac, history = new_sac(settings), []
    replay = replay_of(table, sac)
    for _ in range(3):
        sac.update(replay.sample(4, np.random.default_rng(0)))
        history.append(sac.actor.encoder.merge.weight.detach().clone())
    shares = [0, 0, 1] if rate == 1 else np.array([1 * 2 * 3, 2 * 3 * 4, 3 * 4 * 5]) / 90
    expected = sum(share * weights for share, weights in zip(shares, history, strict=True))
    assert torch.allclose(sac.average.encoder.merge.weight, expected, atol=1e-6)


def test_a_default_transition_takes_under_30_kb():
    assert bytes_per_decision(load_settings()) <= 30_000


@pytest.mark.parametrize("switch", [False, True])
def test_an_episode_has_the_schemas_fields_and_the_replay_its_size(settings, switch):
    switches = {name: switch for field in FIELDS.values() for name in field.switches}
    settings = settings.replace(**switches, REPLAY_SIZE=10)
    fields = played(corridor(), settings).fields
    found = {name: (values.dtype.name, values.shape[1:]) for name, values in fields.items()}
    assert found == {name: (f.dtype, f.row_shape) for name, f in fields_for(settings).items()}
    table = Replay(settings, new_swin(settings)).table
    held = sum(part.nbytes for part in (*table.fields.values(), *table.spans.values()))
    assert held == 10 * bytes_per_decision(settings)


def test_batches_hold_graphs_of_like_size_and_favour_none(varied, table):
    replay, rng = replay_of(table, new_sac(varied), 2000), np.random.default_rng(0)
    assert len(replay) == len(table)
    sizes = [replay.sample(16, rng).privileged.node_mask.sum(1).numpy() for _ in range(150)]
    every = table.spans["nodes"][:, 1]
    assert np.concatenate(sizes).mean() == pytest.approx(every.mean(), rel=0.04)
    assert np.mean([batch.std() for batch in sizes]) < every.std() / 2


@pytest.fixture
def frozen(varied, tmp_path):
    new_swin(varied).model.save_pretrained(tmp_path)
    return new_sac(varied.replace(SWIN_BACKBONE=str(tmp_path)))


def assert_tokens_are_the_images(replay, swin, size):
    uncached = copy.copy(replay)
    uncached.cache = None
    batch, plain = (r.sample(size, np.random.default_rng(0)) for r in (replay, uncached))
    for name in ("own", "next_privileged"):
        tokens = getattr(batch, name).tokens
        direct = swin.tokens(getattr(plain, name).images, *tokens.shape[:2])
        assert torch.allclose(tokens.float(), direct, atol=5e-3)


def test_a_frozen_backbone_is_shared_and_runs_once_for_each_image(frozen, table):
    swin, replay, passes = frozen.actor.swin, replay_of(table, frozen, 40), []
    assert swin is frozen.critic.swin is frozen.target.swin
    swin.register_forward_hook(lambda *_: passes.append(1))
    for _ in range(2):  # the second time, other decisions have taken the slots
        replay.add(table)
        twin = copy.copy(replay)
        assert_tokens_are_the_images(replay, swin, 16)
        passes.clear()
        frozen.update(twin.sample(16, np.random.default_rng(0)))
        assert not passes
    tuned = new_sac(frozen.settings.replace(FINE_TUNE_SWIN=True))
    assert all(parameter.requires_grad for parameter in tuned.critic.swin.parameters())


def test_the_replay_is_told_each_decisions_result_as_it_becomes_known(frozen):
    """Two episodes side by side in a ring that wraps, against each one's outcomes."""
    settings = frozen.settings.replace(REPLAY_SIZE=60, RETURN_STEPS=2, DISCOUNT=1, DRONES=3)
    replay, collector, flown = Replay(settings, frozen.actor.swin), Collector(), {}
    step = collector([], 0, [EpisodeSpec(corridor(n, 30), settings, 0) for n in (150, 200)])
    while step.waiting:
        first = replay.added
        replay.add_waiting(step.waiting)
        seen = replay.observed(np.arange(first, replay.added))
        assert np.array_equal(seen.state, step.waiting.fields["state"])
        actions = [sensible(rollout.env) for rollout in collector.rollouts]
        for number, (rollout, action) in enumerate(zip(collector.rollouts, actions, strict=True)):
            flown.setdefault((rollout, rollout.env.drone), []).append((first + number, action))
        replay.complete((step := collector(actions, first, [])).results)
    held = replay.contents().fields
    assert replay.oldest > 0
    for (rollout, drone), taken in flown.items():
        for k, (number, action) in enumerate(taken):
            if (row := number - replay.oldest) >= 0:
                reward = sum(outcome.reward for outcome in rollout.outcomes[drone][k : k + 2])
                ahead = taken[k + 2][0] - number if k + 2 < len(taken) else 0
                expected = action.viewpoint, action.heading, reward, min(ahead, 1), 1, ahead
                assert [held[name][row] for name in RESULT_FIELDS] == pytest.approx(expected, 1e-5)
    assert_tokens_are_the_images(replay, frozen.actor.swin, 30)


def test_a_replay_too_small_for_one_step_is_refused(varied, table):
    with pytest.raises(InputError, match="REPLAY_SIZE=50 cannot hold"):
        replay_of(table, new_sac(varied)).add_waiting(table)
