import numpy as np
import pytest
import torch
from scipy.special import log_softmax

from core_sim.environment import Environment
from core_sim.errors import InputError
from core_sim.kernels.features.candidate_features import CANDIDATE_FEATURES
from core_sim.kernels.features.unknown_depth import CLOSE_UP
from core_sim.kernels.grid import FREE, OCCUPIED
from core_sim.maps.images import write_png
from core_sim.metrics import Metrics
from learner import pretrain, train, tune
from learner.algorithms.ppo import PPO, Decisions
from learner.data.prior_rollout import (
    VALUE_FEATURES,
    AreaSamples,
    ContestedDecisions,
    PriorEpisode,
    fly,
)
from learner.networks.prior import Prior, area_logits, prior_logits
from learner.players import PRIOR
from learner.policy import decide
from learner.training.domain_randomization import EpisodeSpec, check_randomization, randomize
from learner.training.on_policy import OnPolicyRun
from learner.training.run import read_state
from learner.weights import Stored, load_actor
from tests.helpers import (
    advance,
    assert_one_line,
    corridor,
    easy_map,
    run,
    sets,
)
from tests.learner.runs import arguments, new_sac, only_run, resumed, weights_of

QUICK = sets(PRETRAIN_EPISODES=2, PRETRAIN_VALIDATION_GAP=100)


def test_ppo_learns_to_choose_and_to_guess(settings):
    """One-decision episodes that pay for the first feature. A wall in view means a sliver."""
    ppo, rng = PPO(settings), np.random.default_rng(0)

    def candidates(features, walls):
        rows = np.zeros((len(features), CANDIDATE_FEATURES), np.float32)
        rows[:, 0] = features
        return rows, np.where(walls, OCCUPIED, FREE).astype("u1")[:, None].repeat(CLOSE_UP**2, 1)

    def episode():
        features, walls = rng.normal(size=3), rng.random(3) < 0.5
        seen = candidates(features, walls)
        logs = log_softmax(prior_logits(weights, *seen))
        choice = (logs + rng.gumbel(size=3)).argmax()
        metrics = Metrics(True, 1, 50 - 5 * features[choice], *[0] * 7)
        standing = np.ones((1, VALUE_FEATURES), "f4"), np.zeros(1, "f4")
        contests = ContestedDecisions(*seen, walls, [3], [choice], [logs[choice]], [0])
        return PriorEpisode(
            metrics, contests, AreaSamples(*seen, np.where(walls, 1.0, 99)), *standing
        )

    for _ in range(40):
        weights = ppo.prior.arrays()
        ppo.update([episode() for _ in range(64)])
    weights = ppo.average.arrays()
    logits = prior_logits(weights, *candidates([0, 1], [True, True]))
    assert logits[1] - logits[0] > 2
    walled, open_ = area_logits(weights, *candidates([0, 0], [True, False]))
    assert walled.min() > 0 > open_.max()
    sliver, door = prior_logits(weights, *candidates([0, 0], [True, False]))
    assert door - sliver > 1


def test_pretraining_repeats_resumes_and_leads_on_to_sac(maps, tmp_path):
    def pretrained(name, *more):
        pretrain.main(arguments(maps, tmp_path / name, "--decisions=150", *QUICK, *more))
        return only_run(tmp_path / name)

    def prior(folder):
        return Stored.read(weights_of(folder)).under("actor.prior.")

    first = pretrained("first")
    before, decisions = (
        prior(first),
        read_state(first, "pretraining").content["progress"]["decisions"],
    )
    torch.testing.assert_close(before, prior(pretrained("again")), rtol=0, atol=0)
    pretrain.main([f"--resume={first}", f"--decisions={decisions + 1}"])
    assert read_state(first, "pretraining").content["progress"]["decisions"] > decisions
    assert not torch.equal(before["scorer.direct"], prior(first)["scorer.direct"])

    onward = pretrained("onward", f"--init-from={weights_of(first)}", *sets(PRIOR_WIDTH=70))
    assert len(prior(onward)["scorer.last"]) == 70
    with pytest.raises(InputError, match="PRIOR_WIDTH is 70 there"):
        pretrained("narrow", f"--init-from={weights_of(onward)}", *sets(PRIOR_WIDTH=64))
    train.main(
        arguments(maps, tmp_path / "sac", "--decisions=150", "--init-from", weights_of(first))
    )
    finished = only_run(tmp_path / "sac")
    torch.testing.assert_close(prior(finished), prior(first), rtol=0, atol=0)
    actors = [load_actor(weights_of(folder)) for folder in (first, finished)]
    assert not torch.equal(*(actor.heading[0].weight for actor in actors))
    train.main([f"--resume={finished}", "--decisions=200"])


def test_resuming_restores_everything(maps, tmp_path):
    pretrain.main(arguments(maps, tmp_path, "--decisions=150", *QUICK))
    stored = read_state(folder := only_run(tmp_path), "pretraining")
    before = {name: tensor.clone() for name, tensor in stored.tensors.items()}
    optimised = ("prior.scorer.first", "prior.area_head.first", "value.direct.weight")
    assert {"random.cpu", *(f"adam.{name}.exp_avg" for name in optimised)} <= before.keys()
    resumed(folder, OnPolicyRun).save_state()
    assert read_state(folder, "pretraining").content == stored.content
    torch.testing.assert_close(read_state(folder, "pretraining").tensors, before, rtol=0, atol=0)
    assert weights_of(folder, "best").exists()


@pytest.mark.parametrize("further", [0, 16])
def test_an_heir_decides_as_its_prior_did(settings, further):
    stored = Stored.read(PRIOR)
    old = Prior(width := stored.settings().PRIOR_WIDTH)
    old.load_state_dict(stored.under("actor.prior."))
    ppo = PPO(settings.replace(PRIOR_WIDTH=width + further))
    episode = fly(old.arrays(), EpisodeSpec(easy_map("office"), settings, 0))
    ppo.begin([episode], old)
    assert not torch.allclose(ppo.prior.whitening, old.whitening, atol=0.1)
    logs, *_ = Decisions.of([episode], ppo.prior).under(ppo.prior)
    assert logs.tolist() == pytest.approx(episode.contested.log_probabilities.tolist(), abs=0.01)


def test_an_actor_starts_as_its_prior(settings):
    stored = Stored.read(PRIOR)
    actor = new_sac(
        settings.replace(USE_PRIOR=True, PRIOR_WIDTH=stored.settings().PRIOR_WIDTH)
    ).actor
    actor.prior.load_state_dict(stored.under("actor.prior."))
    observation = advance(Environment(easy_map("office"), actor.settings), 20).observe()
    logits = prior_logits(actor.prior.arrays(), *observation.outlook)
    action = decide(actor, observation, actor.settings)
    assert action.probabilities == pytest.approx(torch.tensor(logits).softmax(0), abs=0.01)
    heading = observation.graph.viewpoints.headings[action.viewpoint]
    assert action.heading == pytest.approx(heading % 360, abs=2)


def test_variants_are_drawn_by_their_chances_and_checked_first(settings):
    settings = settings.replace(TRAIN_VARIANTS="[(0.25, {'COMM_RANGE': 'inf', 'DRONES': 9})]")
    rng = np.random.default_rng(0)
    worlds = [randomize(corridor(), settings, rng).settings for _ in range(200)]
    assert 35 < sum(np.isinf(world.COMM_RANGE) and world.DRONES == 9 for world in worlds) < 65
    for changes, words in (({"GAT_LAYERS": 1}, "GAT_LAYERS"), ({"FOV": 0}, "FOV=0")):
        with pytest.raises(InputError, match=words):
            check_randomization(settings.replace(TRAIN_VARIANTS=[(1, changes)]))


def test_tuning_mends_a_bad_weight(settings, monkeypatch):
    monkeypatch.setattr(tune, "LAUNCHES", 1)
    settings = settings.replace(UTILITY_POWER=3, TRAIN_DRONES=2)
    tuned = tune.tune("utility", [easy_map("office")], settings, 2, np.random.default_rng(0))
    assert tuned["UTILITY_POWER"] < 2


@pytest.mark.parametrize(
    ("module", "more", "words"),
    [
        ("tune", ["tour", "--maps", "maze/test"], ["maze/test", "not for tuning"]),
        ("tune", ["tour", "--only", "DRONES", "--maps", "maze/val"], ["TOUR_STOP", "to tune"]),
        ("pretrain", ["--set", "TRAIN_VARIANTS=[(1,"], ["TRAIN_VARIANTS"]),
        ("pretrain", ["--set", "USE_TRAVEL_FEATURES=False"], ["a prior needs"]),
        ("pretrain", ["--resume", "."], ["not a run of learner.pretrain"]),
    ],
)
def test_bad_input_gets_one_clear_line(tmp_path, module, more, words):
    assert_one_line(run(f"learner.{module}", *more, cwd=tmp_path), *words)


def test_a_variant_can_be_kept_to_some_maps(settings):
    settings = settings.replace(TRAIN_VARIANTS=[(1, {"MAPS": "hall_*", "FOV": 79})])
    check_randomization(settings)
    drawn = [randomize(easy_map(f), settings, np.random.default_rng(0)) for f in ("hall", "maze")]
    assert [spec.settings.FOV for spec in drawn] == [79, 120]


def test_tuning_refuses_a_folder_of_test_maps(tmp_path):
    write_png(easy_map(), tmp_path / "maps_test_MARVEL" / "1.png")
    with pytest.raises(InputError, match="held out"):
        tune.main(["utility", "--maps", str(tmp_path / "maps_test_MARVEL"), "--rounds=1"])
