import numpy as np
import pytest
import torch

from learner import pretrain, train
from learner.capture import staged
from learner.networks.swin import new_swin
from learner.run import Run, read_state
from learner.weights import load_actor
from tests.helpers import sets
from tests.learner.conftest import stirred
from tests.learner.test_training import arguments, only_run, weights_of

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def frozen(varied, tmp_path):
    new_swin(varied).model.save_pretrained(tmp_path / "swin")
    return varied.replace(SWIN_BACKBONE=str(tmp_path / "swin"), BFLOAT16_DEVICES=())


def growing_batches(sac, table, tmp_path, monkeypatch):
    """Batches whose graphs and teams grow and shrink."""
    monkeypatch.setattr(torch, "randn_like", torch.ones_like)  # the same noise at any shape
    run = Run(tmp_path, sac, [], np.random.default_rng(0))
    run.store(table)
    for run.replay.added in (5, len(table), 10, len(table), len(table)):
        yield run.replay.sample(8, run.rng, run.device, run.cache)


def outcome(sac, series):
    grads = [p.grad.clone() for p in sac.parameters() if p.grad is not None]
    return {name: value.clone() for name, value in series.items()}, grads


def test_padding_changes_no_gradient(frozen, table, tmp_path, monkeypatch):
    sac, stage, reused = stirred(frozen), None, []
    for batch in growing_batches(sac, table, tmp_path, monkeypatch):
        before, stage = stage, staged(batch, stage)
        reused.append(stage is before)
        plain, padded = (outcome(sac, sac.gradients(given)) for given in (batch, stage))
        torch.testing.assert_close(padded, plain, rtol=1e-3, atol=1e-5)
    assert reused[:3] == [False, False, True]


@needs_gpu
def test_a_captured_step_equals_a_plain_one(frozen, table, tmp_path, monkeypatch):
    sac, twin = stirred(frozen, "cuda"), stirred(frozen, "cuda")
    for batch in growing_batches(sac, table, tmp_path, monkeypatch):
        twin.load_state_dict(sac.state_dict())
        plain, captured = outcome(twin, twin.gradients(batch)), outcome(sac, sac.captured(batch))
        torch.testing.assert_close(captured, plain, rtol=1e-2, atol=1e-4)
        sac.optimiser.step()


@needs_gpu
@pytest.mark.parametrize("backbone", ["scratch", "frozen"])
def test_a_run_moves_between_gpu_and_cpu(maps, frozen, tmp_path, backbone):
    swin = frozen.SWIN_BACKBONE if backbone == "frozen" else backbone
    on_gpu = {"DEVICE": "cuda", "SWIN_BACKBONE": swin}
    pretrain.main(arguments(maps, tmp_path / "a", "--decisions=99", PRETRAIN_EPISODES=2, **on_gpu))
    prior = weights_of(only_run(tmp_path / "a"))
    train.main(arguments(maps, tmp_path / "b", "--decisions=150", "--init-from", prior, **on_gpu))
    folder, updates = only_run(tmp_path / "b"), []
    for decisions, device in ((250, "cpu"), (350, "cuda")):
        updates.append(read_state(folder).content["progress"]["updates"])
        train.main([f"--resume={folder}", f"--decisions={decisions}", *sets(DEVICE=device)])
    assert 0 < updates[0] < updates[1] < read_state(folder).content["progress"]["updates"]
    assert load_actor(weights_of(folder)).gate.any()
