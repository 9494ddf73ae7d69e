from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from core_sim.errors import InputError
from learner import policy
from learner.networks.layers import Attention, Pooling, attention_mask
from learner.networks.swin import new_swin
from learner.policy import act, like_sized
from tests.helpers import corridor
from tests.learner.conftest import played, stirred
from tests.learner.runs import graphs, new_sac, replay_of


@pytest.fixture
def sac(varied):
    return stirred(varied)


@torch.no_grad()
def outputs(sac, own, privileged):
    """(batch, candidates, 5)"""
    choice = sac.actor(own)
    q = sac.critic.q(sac.critic(privileged), privileged.best_headings + 25)
    return torch.stack([choice.viewpoints.probs, 100 * choice.mean, choice.log_std, *q], 2)


def test_batch_mates_change_nothing(sac, table):
    ids = np.linspace(0, len(table) - 1, 30).astype(int)
    own, privileged = graphs(table, ids)
    assert len(own.images) == 3
    together = outputs(sac, own, privileged)
    assert torch.allclose(together[..., 0].sum(1), torch.ones(30))
    for row, sample in zip(together, ids, strict=True):
        (alone,) = outputs(sac, *graphs(table, [sample]))
        assert torch.allclose(row[: len(alone)], alone, atol=1e-4)
        assert not row[len(alone) :, 0].any()


def test_a_large_graph_is_not_batched_with_small_ones():
    nodes = np.array([30, 900, 28, 31, 880, 29])
    assert [sorted(nodes[ids]) for ids in like_sized(nodes)] == [[880, 900], [28, 29, 30, 31]]
    assert len(like_sized(np.array([20, 40, 30]))) == 1


def test_actions_from_several_batches_come_back_in_order(sac, table, monkeypatch):
    together = act(sac.actor, table, explore=False)
    monkeypatch.setattr(policy, "CALL_NODES", 0)
    assert len(like_sized(table.fields["own_nodes"])) > 3
    apart = act(sac.actor, table, explore=False)
    assert [len(action.probabilities) for action in apart] == table.spans["views"][:, 1].tolist()
    assert [a.heading for a in apart] == pytest.approx([a.heading for a in together], abs=0.01)


def shuffled_and_padded(scene, extra):
    """With `extra` nodes of noise that are masked out, and all nodes in a new order."""
    batch, count, width = scene.nodes.shape
    order = torch.randperm(count + extra)
    place = order.argsort()
    edges = F.pad(scene.edges, (0, extra, 0, extra)) | torch.eye(count + extra, dtype=torch.bool)
    return replace(
        scene,
        nodes=torch.cat([scene.nodes, 9 * torch.randn(batch, extra, width)], 1)[:, order],
        node_mask=F.pad(scene.node_mask, (0, extra))[:, order],
        edges=edges[:, order][:, :, order],
        current=place[scene.current],
        candidates=place[scene.candidates],
        teammates=scene.teammates and replace(scene.teammates, nodes=place[scene.teammates.nodes]),
    )


@pytest.mark.parametrize("extra", [0, 7])
def test_node_order_and_padding_change_nothing(sac, table, extra):
    own, privileged = graphs(table, range(0, len(table), len(table) // 30))
    changed = outputs(sac, shuffled_and_padded(own, extra), shuffled_and_padded(privileged, extra))
    assert torch.allclose(changed, outputs(sac, own, privileged), atol=1e-4)


def test_pooling_is_attention_with_one_query():
    attention, pooling = Attention(12, 3), Pooling(12, 3)
    pooling.load_state_dict(attention.state_dict())
    inputs = (
        torch.randn(4, 1, 12),
        attention_mask(torch.rand(4, 1, 30) < 0.5),
        torch.randn(4, 30, 12),
    )
    assert torch.allclose(pooling(*inputs), attention(*inputs), atol=1e-5)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {
            "USE_PRIVILEGED_CRITIC": False,
            "USE_TRAVEL_FEATURES": False,
            "HEADING_REFERENCE": "world",
        },
    ],
)
def test_every_trainable_part_gets_a_gradient(varied, changes):
    settings = varied.replace(REPLAY_SIZE=500, **changes)
    sac, episode = stirred(settings), played(corridor(100, 30), settings)
    sac.update(replay_of(episode, sac, 500).sample(32, np.random.default_rng(0)))
    trainable = {name: p for name, p in sac.named_parameters() if p.requires_grad}
    assert any("swin" in name for name in trainable)
    assert [name for name, p in trainable.items() if p.grad is None or not p.grad.any()] == []


def test_the_silent_branches_of_new_networks_start_to_learn(varied, table):
    replay = replay_of(table, sac := new_sac(varied))
    silent = [p for p in sac.parameters() if p.requires_grad and p.dim() == 2 and not p.any()]
    for _ in range(2):  # the first step opens the way to the Swin
        sac.update(replay.sample(8, np.random.default_rng(0)))
    assert silent
    assert all(parameter.any() for parameter in silent)


def test_mixed_precision_stays_close_to_single(sac, varied, table):
    inputs = graphs(table, range(0, len(table), 50))
    single, weights = outputs(sac, *inputs), sac.state_dict()
    sac = new_sac(varied.replace(BFLOAT16_DEVICES="cpu"))
    sac.load_state_dict(weights)
    assert 0 < (outputs(sac, *inputs) - single).abs().max() < 0.03
    replay = replay_of(table, sac)
    assert sac.update(replay.sample(4, np.random.default_rng(0)))["loss/actor_gradient"] > 0


def test_without_travel_features_the_actor_ignores_them(varied, table):
    actor = stirred(varied.replace(USE_TRAVEL_FEATURES=False)).actor
    scene, _ = graphs(table, [len(table) - 20])
    before = actor(scene).mean
    scene.nodes[..., 40:] = 7
    assert torch.equal(actor(scene).mean, before)


def test_the_swin_takes_any_size_and_remembers_none(settings):
    swin = new_swin(settings.replace(SWIN_DEPTHS=(2, 2)))
    large = torch.randint(4, (1, 150, 150), dtype=torch.uint8)
    first = swin(large)
    for size, tokens in ((1, 1), (16, 1), (40, 9), (64, 16)):
        assert swin(large[:, :size, :size]).shape == (1, tokens, 32)
    assert torch.equal(swin(large), first)


def test_tokens_lie_over_the_pixels_that_they_come_from(sac, table):
    scene, _ = graphs(table, [0])
    scene.images = [(torch.tensor([0]), torch.zeros(1, 32, 32, dtype=torch.uint8))]
    scene.image_sizes = torch.tensor([32])
    scene.image_frames = torch.tensor([[10.0, 20, 4]])
    places = sac.actor.encoder.map.places(scene)[0]
    assert places.tolist() == [[[9, 19, 2], [11, 19, 2], [9, 21, 2], [11, 21, 2]]]


def test_a_missing_backbone_is_never_replaced_by_random_weights(settings, tmp_path):
    with pytest.raises(InputError, match=r"SWIN_BACKBONE=.*folder.*HF_ENDPOINT"):
        new_swin(settings.replace(SWIN_BACKBONE=str(tmp_path / "nowhere")))
    model = new_swin(settings).model
    model.config.depths = [2, 2]
    model.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="lacks"):
        new_swin(settings.replace(SWIN_BACKBONE=str(tmp_path)))
