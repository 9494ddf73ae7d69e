import numpy as np
import pytest
import torch

from core_sim.errors import InputError
from core_sim.settings import load_section
from learner.dqn.agent import DQN
from learner.dqn.network import Dueling, load_network, save_network
from learner.dqn.replay import Replay
from learner.dqn.settings import DQNSettings
from learner.dqn.task import Result

IDENTITY = {"task": "echo"}


@pytest.fixture(scope="module")
def settings():
    return load_section(DQNSettings, DQN_WIDTH=32, DQN_REWARD_SCALE=1, DQN_LEARNING_RATE=0.01)


class Echo:
    """Two agents each see a number, and the team earns 1 for each that says its own."""

    identity, choices = IDENTITY, 3

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.numbers = self.rng.integers(3, size=(64, 2))

    def views(self):
        return np.eye(3, dtype=np.float32)[self.numbers]

    def step(self, actions):
        rewards, over = (actions == self.numbers).sum(1), np.ones(64, bool)
        self.numbers = self.rng.integers(3, size=(64, 2))
        return Result(rewards, np.ones(64), over, ~over)


def trained(settings, seed, rounds):
    dqn = DQN(Echo(), settings, seed)
    return dqn, [dqn.advance(k / rounds) for k in range(rounds)]


def test_it_learns_the_value_of_the_action_that_was_taken(settings):
    dqn, figures = trained(settings.replace(DQN_EPSILON_SHARE=0.8), 0, 200)
    values = dqn.network(torch.eye(3)).detach().numpy()
    assert values == pytest.approx(np.eye(3), abs=0.1)
    assert [figures[k]["epsilon"] for k in (0, 80, 199)] == pytest.approx([1, 0.51, 0.02])


def test_seeds_repeat_and_the_target_follows_at_its_gap(settings):
    def same(a, b):
        return all(map(torch.equal, a.parameters(), b.parameters()))

    settings = settings.replace(DQN_TARGET_GAP=5)
    first, again, other = (trained(settings, seed, 8)[0] for seed in (0, 0, 1))
    assert same(first.network, again.network) and not same(first.network, other.network)
    assert first.updates == 5 and same(first.network, first.target)
    first.advance(0)
    assert not same(first.network, first.target)


def test_returns_stop_at_the_end_of_an_episode(settings):
    small = settings.replace(DQN_EPISODES=1, DQN_REPLAY_SIZE=11, DQN_DISCOUNT=0.5)
    replay = Replay(np.zeros((1, 1, 1)), small)
    for step in range(13):  # the first two are overwritten
        result = Result(
            *np.array([[step], [2 if step == 2 else 1]]), *np.array([[step == 5], [step == 9]])
        )
        replay.add(np.full((1, 1, 1), step), np.zeros((1, 1), int), result)
    batch = replay.sample(np.random.default_rng(0))
    columns = batch.views, batch.returns, batch.discounts, batch.later_views * 1
    found = {
        a: (b, c, c and d)
        for a, b, c, d in zip(*(c.ravel().tolist() for c in columns), strict=True)
    }
    assert found == {
        2: (2 + 3 / 4 + 4 / 8, 1 / 16, 5),  # a step twice as long
        3: (3 + 4 / 2 + 5 / 4, 0, 0),  # nothing follows the terminal step 5
        4: (4 + 5 / 2, 0, 0),
        5: (5, 0, 0),
        6: (6 + 7 / 2 + 8 / 4, 1 / 8, 9),
        7: (7 + 8 / 2, 1 / 4, 9),  # what the truncated step 9 led to is not known
        8: (8, 1 / 2, 9),
    }


def test_weights_come_back_the_same_or_are_refused(tmp_path):
    network, path, views = Dueling(3, 8, 3), tmp_path / "weights", torch.rand(5, 3)
    save_network(network, path, {"task": IDENTITY})
    assert torch.equal(load_network(path, IDENTITY)(views), network(views))
    with pytest.raises(InputError, match="different choice of task"):
        load_network(path, {"task": "arena"})
    save_network(network, path, {"task": IDENTITY, "shape": [3, 10**6, 3]})
    with pytest.raises(InputError, match="damaged"):
        load_network(path, IDENTITY)
    network.heads.bias.data[0] = torch.nan
    save_network(network, path, {"task": IDENTITY})
    with pytest.raises(InputError, match="not finite"):
        load_network(path, IDENTITY)


def test_a_replay_that_cannot_fit_is_refused(settings):
    with pytest.raises(InputError, match=r"DQN_REPLAY_SIZE=.* GB"):
        DQN(Echo(), settings.replace(DQN_REPLAY_SIZE=10**13), 0)
