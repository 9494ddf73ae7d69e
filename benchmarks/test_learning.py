"""Simulating, collecting and updating, beside MARVEL."""

import json
import subprocess
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

from benchmarks.tables import OURS
from core_sim.environment import Environment
from core_sim.maps.images import write_png
from core_sim.privileged import observe_privileged
from learner.data.replay import Replay
from learner.data.rollout import Collector, EpisodeSpec
from learner.players import PRETRAINED, named_player
from learner.training.off_policy import explore
from learner.weights import load_actor
from tests.helpers import sensible
from tests.learner.runs import new_sac

ROWS = {
    "decision": "a decision, with both observations and rewards",
    "metre": "a metre flown, in the same run",
    "collect": "collecting a transition, with a new `compact` actor",
    "pretrained": "collecting a transition, with `pretrained`",
    "update": "a SAC update, per sample",
}


def simulate(env, decisions=np.inf):
    while not env.done and env.decisions < decisions:
        observe_privileged(env, env.observe())
        env.step(sensible(env))
    return env


def shortened(settings):
    """Episodes end after about half a minute."""
    return settings.replace(BASE_TIME=30, SWEEP_SHARE=100)


def collect(actor, maps, settings, episodes):
    """Whole episodes, as training collects them."""
    collector, jobs, replay = Collector(), cycle(maps), Replay(settings, actor.swin)
    replay.uses_map, waiting = actor.encoder.uses_map, None
    while waiting or episodes:
        first, actions = replay.added, []
        if waiting:
            replay.add_waiting(waiting)
            actions = explore(actor, replay, waiting)
        count = min(settings.PARALLEL_EPISODES - len(actions), episodes)
        specs = [EpisodeSpec(next(jobs), settings, 0) for _ in range(count)]
        waiting, results, *_ = collector(actions, first, specs)
        replay.complete(results)
        episodes -= count
    return replay


def test_decision(maps, settings, seconds, results):
    """The actions are worked out beforehand, as MARVEL's network is left out of its time."""
    plans = [[] for _ in maps]
    for site, plan in zip(maps, plans, strict=True):
        env = Environment(site, settings)
        while not env.done:
            plan.append(sensible(env))
            env.step(plan[-1])

    def replay(site, plan):
        env = Environment(site, settings)
        for action in plan:
            observe_privileged(env, env.observe())
            env.step(action)
        return env

    time, envs = seconds(lambda: list(map(replay, maps, plans)))
    metres = sum(env.metrics().mean_path_length * env.drones for env in envs)
    results.versus[ROWS["decision"]][OURS] = time / sum(env.decisions for env in envs)
    results.versus[ROWS["metre"]][OURS] = time / metres


@pytest.mark.parametrize("row", ["collect", "pretrained"])
def test_collect(maps, settings, seconds, results, tiny, row):
    actor = new_sac(settings).actor if row == "collect" else load_actor(PRETRAINED)
    if row == "pretrained":
        settings = settings.replace(**named_player(row, settings).settings)
    settings = shortened(settings) if tiny else settings
    time, replay = seconds(lambda: collect(actor, maps, settings, len(maps)), rounds=1)
    results.versus[ROWS[row]][OURS] = time / replay.added


def test_marvel(request, maps, tmp_path, results):
    checkout = request.config.getoption("--marvel") or pytest.skip("give --marvel a checkout")
    for k, site in enumerate(maps[:5]):
        write_png(site, tmp_path / "maps_medium" / f"{k}.png")
    probe = Path(__file__).with_name("marvel_probe.py")
    python = request.config.getoption("--marvel-python")
    printed = subprocess.check_output([python, probe, checkout.absolute()], cwd=tmp_path, text=True)
    for name, time in json.loads(printed.splitlines()[-1]).items():
        results.versus[ROWS[name]]["MARVEL"] = time
    results.versus[ROWS["pretrained"]]["MARVEL"] = results.versus[ROWS["collect"]]["MARVEL"]


def test_update(maps, settings, seconds, results, tiny):
    settings = shortened(settings).replace(BATCH_SIZE=4) if tiny else settings
    sac, rng, samples = new_sac(settings), np.random.default_rng(0), []
    replay = collect(sac.actor, maps, settings, min(len(maps), 8))

    def update():
        batch = replay.sample(settings.BATCH_SIZE, rng)
        samples.append(len(batch.reward))  # large graphs come in smaller batches
        sac.update(batch)

    time, _ = seconds(update, rounds=15)
    results.versus[ROWS["update"]][OURS] = time / np.median(samples)
