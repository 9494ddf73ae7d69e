from functools import partial

import numpy as np
import pytest
import torch
from scipy.special import softmax
from scipy.stats import entropy

from benchmarks import gpu
from core_sim.environment import Environment
from core_sim.errors import InputError
from core_sim.heuristics import nearest, play
from core_sim.maps.images import write_png
from learner.algorithms.imitation import imitate, imitation_loss
from learner.data.rollout import Collector, EpisodeSpec
from learner.data.teachers import named_teacher, teachers_actions
from learner.networks.swin import Swin, new_swin
from learner.players import named_player
from learner.policy import decide
from learner.train import main
from learner.training.command import _maps
from learner.weights import Stored, load_actor, save_weights
from tests.helpers import advance, corridor, easy_map, sensible, sets
from tests.learner.conftest import played, stirred
from tests.learner.runs import (
    QUICK,
    arguments,
    graphs,
    new_sac,
    only_run,
    progress,
    replay_of,
    resumed,
    tensorboard,
    train,
    weights_of,
)


@pytest.fixture(scope="module")
def taught(settings):
    sizes = {"EMBEDDING_DIM": 16, "GAT_LAYERS": 1, "USE_MAP_ENCODER": False}
    return settings.replace(IMITATION_DECISIONS=1, IMITATION_LEARNING_RATE=0.01, **sizes)


@pytest.fixture(scope="module")
def labelled(taught):
    return played(easy_map("office"), taught, teacher=named_teacher("prior"))


def test_each_teacher_ranks_first_what_it_would_fly_to(settings, tmp_path):
    save_weights(stirred(settings).published(), settings, path := tmp_path / "w.safetensors", {})
    farthest = {"flight_extra_time": 99}  # so that `tuned_prior` differs from `prior`
    tables = dict.fromkeys(("TUNED_PRIOR_INDOORS_SHORT_RADIO", "TUNED_PRIOR_SHORT_RADIO"), farthest)
    settings = settings.replace(COMM_RANGE=10, **tables)
    env = advance(Environment(easy_map("office"), settings), 12)
    for name in ("nearest", "tour", "prior", "tuned_prior", str(path)):
        logits, headings = named_teacher(name)(env, env.observe())
        twin, taken = env.copy(), []
        twin.step = partial(_take, twin, taken)
        named_player(name, settings).play([twin])
        assert len(logits) > 2
        assert logits.argmax() == taken[0].viewpoint
        assert headings[logits.argmax()] % 360 == pytest.approx(taken[0].heading % 360)


def _take(env, taken, action):
    """Notes the first action, and ends the episode with `sensible` ones."""
    taken.append(action)
    while not env.done:
        Environment.step(env, sensible(env))


def test_the_loss_is_the_divergence_from_the_teacher(taught, labelled):
    sac = stirred(taught)
    own, labels = replay_of(labelled, sac).sample_labelled(6, np.random.default_rng(0))
    student = sac.actor(own).logits.detach()
    rows = zip(labels[..., 0], student, own.candidate_mask, strict=True)
    expected = np.mean(
        [entropy(softmax(a[real].numpy()), softmax(b[real].numpy())) for a, b, real in rows]
    )
    series = imitation_loss(sac, own, labels)[1]
    assert series["imitation/viewpoint_divergence"].item() == pytest.approx(expected, abs=1e-4)
    labels[..., 1] += 20  # about one standard deviation
    assert series["imitation/heading_divergence"] < 0.01
    assert 0.4 < imitation_loss(sac, own, labels)[1]["imitation/heading_divergence"] < 0.6


def test_the_student_learns_the_teacher_and_sac_keeps_it(taught, labelled):
    sac, rng = new_sac(taught), np.random.default_rng(0)
    replay = replay_of(labelled, sac, 500)

    def divergence():
        return imitation_loss(sac, own, labels)[0].item()

    own = graphs(labelled, range(len(labelled)))[0]
    labels = torch.zeros(*own.candidate_mask.shape, 2)
    labels[own.candidate_mask] = torch.from_numpy(labelled.fields["labels"]).float()
    first = divergence()
    for k in range(80):
        imitate(sac, *replay.sample_labelled(16, rng), None, k / 80)
    sac.start_from_average()
    assert divergence() < first / 5
    for _ in range(20):
        series = sac.update(replay.sample(16, rng))
    assert 0 < series["entropy/from_prior"] < 0.05
    assert divergence() < first / 5


def test_one_run_imitates_without_the_map_and_resumes_into_sac(maps, tmp_path, monkeypatch):
    forward, images = Swin.forward, []
    monkeypatch.setattr(Swin, "forward", lambda *a: images.append(a[1].numel()) or forward(*a))
    folder = train(maps, tmp_path, decisions=150, IMITATION_DECISIONS=200, SAMPLES_PER_DECISION=1)
    curves, stored = tensorboard(folder), Stored.read(weights_of(folder))
    assert {"imitation/agreement", "loss/critic"} <= curves.keys()
    assert "loss/actor" not in curves
    assert set(images) == {1}  # the blank one that a Swin meets when it is built
    assert not load_actor(weights_of(folder)).encoder.uses_map
    assert stored.tensors["actor.encoder.embed_candidates.2.weight"].any()
    assert not [name for name in stored.tensors if "prior" in name or "reference" in name]

    main([f"--resume={folder}", "--decisions=280"])
    curves, sac = tensorboard(folder), resumed(folder).algorithm
    assert max(curves["imitation/agreement"]) < 240
    assert min(curves["loss/actor"]) > 200
    assert load_actor(weights_of(folder)).encoder.uses_map
    imitation = load_actor(weights_of(folder, "imitation")).state_dict()
    torch.testing.assert_close(sac.reference.state_dict(), imitation, rtol=0, atol=0)

    for asked in (False, True):  # weights need no teacher
        out = tmp_path / str(asked)
        line = arguments(maps, out, "--decisions=1", "--init-from", weights_of(folder))
        main([word for word in line if "IMITATION" not in word] + sets(TEACHER="tour") * asked)
        assert progress(only_run(out))["imitating"] == asked


def test_the_map_branch_comes_on_with_no_effect(varied, table):
    sac, (own, _) = new_sac(varied), graphs(table, range(0, len(table), 50))
    sac.use_map(False)
    without = sac.actor(own).logits
    sac.use_map(True)
    assert torch.equal(sac.actor(own).logits, without)


def test_candidate_features_count_only_when_switched_on(settings):
    env = advance(Environment(easy_map("office"), settings), 12)
    for switch in (True, False):
        own = settings.replace(USE_CANDIDATE_FEATURES=switch)
        actor, observation = stirred(own).actor, env.observe()
        before = decide(actor, observation, own).probabilities
        observation.outlook[0][0] += 1
        assert np.array_equal(decide(actor, observation, own).probabilities, before) != switch


def test_an_unknown_teacher_is_refused_and_leaves_nothing(maps, tmp_path):
    with pytest.raises(InputError, match="TEACHER=nearst"):
        train(maps, tmp_path, IMITATION_DECISIONS=10, TEACHER="nearst")
    assert not (tmp_path / "train").exists()


def test_buildings_are_mixed_in_only_if_no_maps_are_named(settings, tmp_path):
    for k, part in enumerate(("train", "val")):
        write_png(corridor(60 + k), tmp_path / "buildings/cells" / part / "floor.png")
    settings = settings.replace(MAP_FOLDER=str(tmp_path), GENERATED_MAPS=(2, 1, 1))
    shares = [
        np.mean([bool(m.path) for m in _maps(names, settings)[0]])
        for names in ([], ["rooms/train"])
    ]
    assert shares == pytest.approx([settings.TRAIN_BUILDING_SHARE, 0], abs=0.05)


def test_the_losses_compile_whole_and_buckets_change_nothing(taught, labelled, tmp_path):
    new_swin(taught).model.save_pretrained(tmp_path)
    sac = stirred(
        taught.replace(USE_MAP_ENCODER=True, SWIN_BACKBONE=str(tmp_path), REPLAY_SIZE=500)
    )
    replays = [replay_of(labelled, sac, 500) for _ in range(3)]
    replays[1].padded = replays[2].padded = True
    other = replays.pop()
    draws = (other.sample(4, np.random.default_rng(k)) for k in range(20))
    shapes = {(*b.own.candidates.shape, *b.next_privileged.nodes.shape) for b in draws}
    assert len(shapes) <= 5
    plain, padded = (replay.sample(4, np.random.default_rng(0)) for replay in replays)
    whole = partial(torch.compile, backend="eager", fullgraph=True)
    _, encoding, series = whole(sac.critic_loss)(padded)
    assert series["loss/q"].item() == pytest.approx(
        sac.critic_loss(plain)[2]["loss/q"].item(), abs=1e-5
    )
    assert whole(sac.actor_loss)(padded, encoding)[0].isfinite()
    plain, padded = (replay.sample_labelled(4, np.random.default_rng(0)) for replay in replays)
    assert whole(imitation_loss)(sac, *padded)[0].item() == pytest.approx(
        imitation_loss(sac, *plain)[0].item(), abs=1e-5
    )


def test_the_gpu_benchmark_runs_on_a_cpu(capsys):
    quick = {
        name: value for name, value in QUICK.items() if "GAP" not in name and "IMIT" not in name
    }
    gpu.main(
        ["--profile=compact", "--minutes=0.15", *sets(**quick, GENERATED_MAPS="1,1,1", LOG_GAP=3)]
    )
    printed = capsys.readouterr().out
    assert "updates a second" in printed
    assert "probabilities: 0.0000" in printed


def test_the_teacher_flies_until_the_student_has_learned_something(settings):
    settings, site = settings.replace(IMITATION_DECISIONS=1), easy_map("hall")
    collector = Collector(named_teacher("nearest"))
    step = collector([], 0, [EpisodeSpec(site, settings, 0)], teach=True)
    while step.waiting:
        step = collector(teachers_actions(step.waiting), 0, [], teach=True)
    assert step.episodes[0].metrics == play(Environment(site, settings), nearest)
