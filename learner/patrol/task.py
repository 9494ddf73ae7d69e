"""The patrol as the DQN's task."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from core_sim.arrays import Floats, Ints
from core_sim.patrol.fleet import RESERVE
from core_sim.patrol.rules import Patrol, Policy
from core_sim.patrol.site import CHARGER, Site
from learner.dqn.task import Result
from learner.patrol.settings import Settings

LONG_WAIT, LONG_FLIGHT, CLOSE_CALL = 120.0, 30.0, 15.0  # seconds, seconds, percent


class PatrolTask:
    def __init__(self, site: Site, settings: Settings, seeds: Ints) -> None:
        self.identity, self.choices = identity(site, settings), 1 + len(site.places)
        self.patrols = [Patrol(site, settings, seed) for seed in seeds.tolist()]
        self.floor = settings.PATROL_DQN_FLOOR

    def views(self) -> Floats:
        return views(self.patrols)

    def step(self, actions: Ints) -> Result:
        results = []
        for k, (patrol, orders) in enumerate(zip(self.patrols, actions.tolist(), strict=True)):
            began = patrol.time
            patrol.step(orders)
            # For each drone, not for the team, which would learn to lose all its drones at once.
            reward = sum([max(earned, self.floor) for earned in patrol.rewards])
            span = (patrol.time - began) / patrol.settings.PATROL_ACT_TIME
            results.append((reward, span, patrol.terminated, patrol.truncated))
            if patrol.done:
                self.patrols[k] = Patrol(patrol.site, patrol.settings, patrol.seed + 1)
        return Result(*map(np.array, zip(*results, strict=True)))


def identity(site: Site, settings: Settings) -> dict[str, Any]:
    sizes = {"PATROL_POINTS": len(site.places) - 1, "PATROL_DRONES": settings.PATROL_DRONES}
    return {"task": "patrol", **sizes, "map": site.layout}


def as_policy(act: Callable[[Floats], Ints]) -> Policy:
    return lambda patrols: act(views(patrols)).tolist()


def views(patrols: Sequence[Patrol]) -> Floats:
    """(patrols, drones, features): what `PatrolEnv` observes, from each drone's side."""
    settings, times = patrols[0].settings, np.array(patrols[0].flight_times)
    rows = [[(d.place, d.battery, d.airborne, not d.exhausted) for d in p.drones] for p in patrols]
    place, battery, airborne, alive = np.array(rows).transpose(2, 0, 1)[..., None]
    place, drones = place[..., 0].astype(int), place.shape[1]
    here = np.eye(len(times))[place]
    way_home = airborne * (times[place, CHARGER, None] + settings.PATROL_LANDING_TIME)
    spare = battery - RESERVE - settings.PATROL_DRAIN * way_home
    status = [here, battery / 100, airborne, np.exp(-np.maximum(spare, 0) / CLOSE_CALL), alive]
    own = alive * np.concatenate(status, -1)
    others = (own.sum(1, keepdims=True) - own) / max(drones - 1, 1)

    waits = np.array([[p.time - watched for watched in p.watched_at[1:]] for p in patrols])
    points = np.stack([np.log1p(waits / LONG_WAIT), [p.seen_burning[1:] for p in patrols]], -1)
    below = here[..., 1:] @ points
    everywhere = np.repeat(points.reshape(len(patrols), 1, -1), drones, 1)
    number = np.broadcast_to(np.eye(drones), (len(patrols), drones, drones))
    parts = [own, others, below, everywhere, np.log1p(times[place] / LONG_FLIGHT), number]
    return np.concatenate(parts, -1, dtype=np.float32)
