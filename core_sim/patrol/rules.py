"""One episode: its states and rewards, whichever fleet flies it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from core_sim.patrol.fire import Fire
from core_sim.patrol.fleet import ACT, RESERVE, Fleet, SimulatedFleet, flight_times
from core_sim.patrol.settings import PatrolSettings
from core_sim.patrol.site import CHARGER, Site

LEVELS = (RESERVE, 25, 35, 45, 55, 65, 75, 85, 95)  # the upper bounds of battery levels 1 to 9
FADING_WATCHES = 5  # after so many in a row, watching a fire earns half


class Patrol:
    def __init__(
        self, site: Site, settings: PatrolSettings, seed: int, fleet: Fleet | None = None
    ) -> None:
        self.site, self.settings, self.seed = site, settings, seed
        self.flight_times = flight_times(site, settings)
        self.fleet = fleet or SimulatedFleet(self.flight_times, settings, seed)
        self.drones = self.fleet.drones
        self.fire = Fire(site.fuel, settings, np.random.default_rng(seed))
        self.time, self.total_reward = 0.0, 0.0
        self.watched_at = [0.0] * len(site.places)
        self.seen_burning = [False] * len(site.places)  # at the last watch
        self.watches = 0  # by anyone, since anyone's last flight
        self.orders: Sequence[int] = ()  # of the last step, with what each drone earned
        self.rewards: list[float] = []
        self._finished = [drone.exhausted for drone in self.drones]
        self._longest_gap = 0.0

    @property
    def terminated(self) -> bool:
        return all(drone.exhausted for drone in self.drones)

    @property
    def truncated(self) -> bool:
        return self.time >= self.settings.PATROL_HORIZON and not self.terminated

    @property
    def done(self) -> bool:
        return self.time >= self.settings.PATROL_HORIZON or self.terminated

    @property
    def state(self) -> str:
        """Such as "A7-PC10": places and battery levels; M is just exhausted, and F finished."""
        names = self.site.names
        return "-".join(
            [
                "MF"[finished]
                if drone.exhausted
                else f"{names[drone.place]}{1 + bisect_left(LEVELS, drone.battery)}"
                for drone, finished in zip(self.drones, self._finished, strict=True)
            ]
        )

    def step(self, orders: Sequence[int]) -> float:
        """Returns the team's reward, settled when the last drone is done."""
        drones, settings = self.drones, self.settings
        origins = [drone.place for drone in drones]
        self._finished = [drone.exhausted for drone in drones]
        self.time += self.fleet.perform(orders)
        self.fire.run_until(self.time)

        self.orders, self.rewards = orders, [0.0] * len(drones)
        scorers = {}  # of those that did the same in the same place, only the last scores
        for k, drone in enumerate(drones):
            if not drone.exhausted:
                scorers[drone.place, orders[k] == ACT] = k
            elif not self._finished[k]:
                self.rewards[k] = settings.PATROL_REWARD_EXHAUSTED
        for k in sorted(scorers.values()):
            place = drones[k].place
            if orders[k] != ACT:
                self.watches = 0
                if place == origins[k]:
                    self.rewards[k] = settings.PATROL_REWARD_STAY
                elif place != CHARGER:
                    self.rewards[k] = settings.PATROL_REWARD_ARRIVAL
            elif place != CHARGER:
                self.rewards[k] = self._watch(place)
        self.total_reward += (reward := sum(self.rewards))
        return reward

    def metrics(self) -> dict[str, float]:
        unwatched = max(self._longest_gap, self.time - min(self.watched_at[1:]))
        exhausted = sum(drone.exhausted for drone in self.drones)
        return {"return": self.total_reward, "exhausted": exhausted, "longest_unwatched": unwatched}

    def _watch(self, place: int) -> float:
        gap, self.watched_at[place] = self.time - self.watched_at[place], self.time
        self._longest_gap = max(self._longest_gap, gap)
        self.watches += 1
        self.seen_burning[place] = self.site.cells[place] in self.fire.lit
        fire = self.seen_burning[place] / (1 + self.watches / FADING_WATCHES)
        settings = self.settings
        return settings.PATROL_REWARD_WATCH * (1 + gap / 60) + settings.PATROL_REWARD_FIRE * fire


Policy = Callable[[Sequence[Patrol]], Iterable[Sequence[int]]]  # the orders for each patrol


def play(patrols: Sequence[Patrol], policy: Policy) -> Iterator[Patrol]:
    """Run the patrols side by side to their ends, giving each at its start and after each step."""
    yield from patrols
    while patrols := [patrol for patrol in patrols if not patrol.done]:
        for patrol, orders in zip(patrols, policy(patrols), strict=True):
            patrol.step(orders)
            yield patrol
