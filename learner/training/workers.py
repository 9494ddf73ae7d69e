"""The collectors of a run: one in this process, or several under Ray."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol
from unittest.mock import patch

import parameter
from core_sim import environment
from core_sim.environment import Action
from core_sim.errors import InputError
from core_sim.parallel import cores
from core_sim.settings import Settings
from learner.data.rollout import Assignment, Collector, Harvest

OBJECT_STORE_BYTES = 500 * 2**20
MOST_DEATHS = 10  # of one collector in a row, before it is taken to be unable to start


class Crew(Protocol):
    replaced: int

    def gather(self) -> dict[int, Harvest]:
        """The harvests that are ready, by collector. Each of those then awaits a `send`."""

    def send(
        self, collector: int, actions: list[Action], assignments: list[Assignment]
    ) -> None: ...


class LocalCrew:
    replaced = 0

    def __init__(self) -> None:
        self.collector, self.harvest = Collector(), Harvest(None, [])

    def gather(self) -> dict[int, Harvest]:
        return {0: self.harvest}

    def send(self, collector: int, actions: list[Action], assignments: list[Assignment]) -> None:
        self.harvest = self.collector.step(actions, assignments)


class RayCrew:
    """Collectors work between a `send` and the next `gather`, while the learner updates."""

    def __init__(self, ray: Any, size: int) -> None:
        self.ray, self.replaced = ray, 0
        # Ray's head would otherwise grow by a record for every step.
        options = {"num_cpus": 1, "scheduling_strategy": "SPREAD", "enable_task_events": False}
        self.factory = ray.remote(**options)(Collector)
        self.collectors: dict[int, Any] = {}
        self.pending: dict[Any, int] = {}
        self.deaths = [0] * size
        for collector in range(size):
            self._hire(collector)

    def gather(self) -> dict[int, Harvest]:
        self.ray.wait(list(self.pending), timeout=1)  # not for ever, so that a signal is noticed
        ready, _ = self.ray.wait(list(self.pending), num_returns=len(self.pending), timeout=0)
        harvests, errors = {}, self.ray.exceptions
        for result in ready:
            collector = self.pending.pop(result)
            try:
                harvests[collector] = self.ray.get(result)
                self.deaths[collector] = 0
            except errors.RayTaskError as error:  # it lives, and its own error is the one to show
                raise (error.cause if isinstance(error.cause, InputError) else error) from None
            except errors.RayError as error:
                self.deaths[collector] += 1
                if self.deaths[collector] == MOST_DEATHS:
                    raise InputError(f"Ray's collectors keep dying: {error}") from None
                print(f"collector {collector} died; starting another", file=sys.stderr)
                self.replaced += 1
                self._hire(collector)
        return harvests

    def send(self, collector: int, actions: list[Action], assignments: list[Assignment]) -> None:
        self.pending[self.collectors[collector].step.remote(actions, assignments)] = collector

    def _hire(self, collector: int) -> None:
        self.collectors[collector] = self.factory.remote()
        self.send(collector, [], [])


@contextmanager
def crew_for(settings: Settings) -> Iterator[Crew]:
    if settings.NUM_META_AGENT == 0:
        yield LocalCrew()
        return
    ray = _join_ray(settings.RAY_ADDRESS) if settings.RAY_ADDRESS else _start_ray(settings)
    try:
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if cpus == 0:
            raise InputError(f"RAY_ADDRESS={settings.RAY_ADDRESS}: the cluster has no CPUs")
        yield RayCrew(ray, min(settings.NUM_META_AGENT, cpus))
    finally:
        ray.shutdown()


def _start_ray(settings: Settings) -> Any:
    """A Ray of our own that neither listens on nor calls anything but loopback."""
    # Ray reads these when it is imported. Without the first it takes the outside address.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    # The dashboard's process asks cloud metadata addresses even when it and usage statistics are
    # off. Collectors do not need it. If Ray renames this method, `patch` fails before any start.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init(
            address="local",
            num_cpus=min(settings.NUM_META_AGENT, cores()),
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            logging_level=logging.ERROR,
        )
    return ray


def _join_ray(address: str) -> Any:
    """Join a cluster, and send it this code, so that its nodes need only the dependencies."""
    import ray

    code = [Path(environment.__file__).parent, Path(__file__).parents[1], Path(parameter.__file__)]
    try:
        ray.init(
            address, runtime_env={"py_modules": list(map(str, code))}, logging_level=logging.ERROR
        )
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"RAY_ADDRESS={address}: {str(error).splitlines()[0]}") from None
    return ray
