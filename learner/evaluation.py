"""Playing policies on the same maps and launches, on all cores."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from core_sim.arrays import Floats
from core_sim.environment import Action, Environment, Outcome, Waypoint
from core_sim.errors import InputError
from core_sim.launch import time_limit
from core_sim.maps import Map
from core_sim.maps.images import write_png
from core_sim.metrics import Metrics
from core_sim.parallel import spread
from core_sim.results import map_record
from core_sim.settings import NetworkSettings, Settings
from core_sim.trace import make_trace, write_trace
from learner.players import Player

BATCH = 10  # episodes side by side; fixed, so that results do not depend on the number of cores
MEASURES = ("area", "coverage_auc", "work_spread", "decision_ms")  # beside those of `Metrics`


@dataclass
class Result:
    policy: str
    map: str
    seed: int
    drones: int
    metrics: Metrics
    coverage: Floats  # the exploration rate at each whole second
    trace: dict[str, Any] | None  # kept only for each policy's first episode
    measures: dict[str, float] = field(default_factory=dict)  # those of MEASURES
    member: str = ""  # of a policy that pools several
    varied: Mapping[str, Any] = field(default_factory=dict)  # the settings of a sweep
    own_settings: Mapping[str, Any] = field(default_factory=dict)  # that its weights changed

    def value(self, metric: str) -> float:
        return self.measures[metric] if metric in self.measures else getattr(self.metrics, metric)


@dataclass(frozen=True)
class _Episode:
    map: Map
    seed: int
    drones: int
    stem: str  # of its files
    map_path: Path | None
    keep_trace: bool


@dataclass(frozen=True)
class _Job:
    player: Player
    settings: Settings
    episodes: list[_Episode]
    traces: Path | None
    gifs: Path | None
    mp4: bool


class _TimedEnvironment(Environment):
    seconds = 0.0  # of CPU time in `step`; the rest of an episode's is the policy's

    def step(self, action: Action | Waypoint) -> list[Outcome]:
        began = time.process_time()
        outcomes = super().step(action)
        self.seconds += time.process_time() - began
        return outcomes


def evaluate(
    players: Sequence[Player],
    maps: Sequence[Map],
    settings: Settings,
    team_sizes: Sequence[int] = (),
    seeds: int = 1,
    traces: Path | None = None,
    gifs: Path | None = None,
) -> list[Result]:
    """Every player on every map, team size and seed. Traces and GIFs go to the given folders."""
    results = play_episodes(players, maps, settings, team_sizes, seeds, traces, gifs)
    order = {player.name: k for k, player in enumerate(players)}
    return sorted(results, key=lambda result: order[result.policy])


def play_episodes(
    players: Sequence[Player],
    maps: Sequence[Map],
    settings: Settings,
    team_sizes: Sequence[int] = (),
    seeds: int = 1,
    traces: Path | None = None,
    gifs: Path | None = None,
    mp4: bool = False,
    suffix: str = "",
) -> Iterator[Result]:
    """As `evaluate`, but as the episodes end. The names of their files end in `suffix`."""
    map_stems = file_stems([Path(site.name).stem for site in maps])
    paths = [site.path for site in maps]
    if traces:  # a trace names a PNG, so that it can be checked without our code
        for k in (k for k, path in enumerate(paths) if path is None):
            digest = map_record(maps[k])["sha256"][:12]  # so that it replaces no other map
            paths[k] = png = traces.parent / "maps" / f"{map_stems[k]}_{digest}.png"
            write_png(maps[k], png, settings.CELL_SIZE)
    sizes, jobs = list(team_sizes or [settings.DRONES]), []
    for player, label in zip(
        players, file_stems([Path(p.name).stem for p in players]), strict=True
    ):
        episodes = [
            _Episode(
                site,
                seed,
                drones,
                f"{label}_{stem}_n{drones}_s{seed}{suffix}",
                path,
                keep_trace=site is maps[0] and seed == 0 and drones == sizes[0],
            )
            for drones in sizes
            for site, stem, path in zip(maps, map_stems, paths, strict=True)
            for seed in range(seeds)
        ]
        own = settings.replace(**player.settings)
        batches = (episodes[k : k + BATCH] for k in range(0, len(episodes), BATCH))
        jobs += [_Job(player, own, batch, traces, gifs, mp4) for batch in batches]
    for on_gpu in (False, True):
        part = [job for job in jobs if job.player.needs_gpu == on_gpu]
        outcomes = spread(_play, part, "evaluating", workers=1 if on_gpu else None)
        for (results, fault), job in zip(outcomes, part, strict=True):
            own_settings = _differences(job.player, settings)
            yield from (replace(result, own_settings=own_settings) for result in results)
            if fault:
                raise InputError(fault)


def _differences(player: Player, settings: Settings) -> dict[str, Any]:
    """Where a policy sees another graph than the heuristics beside it do."""
    return {
        name: value
        for name, value in player.settings.items()
        if name not in NetworkSettings.model_fields and value != getattr(settings, name)
    }


def file_stems(names: Sequence[str]) -> list[str]:
    """Safe in any file system and shell, and all different."""
    stems = [re.sub(r"[^\w.]+", "-", name).strip("-.")[:30] or "unnamed" for name in names]
    counts = Counter(stem.lower() for stem in stems)
    return [stem if counts[stem.lower()] == 1 else f"{stem}~{k}" for k, stem in enumerate(stems)]


def _play(job: _Job) -> tuple[list[Result], str]:
    """The episodes that ended, and the fault that stopped the others."""
    envs = [
        _TimedEnvironment(
            e.map, job.settings, e.drones, e.seed, bool(job.traces or job.gifs or e.keep_trace)
        )
        for e in job.episodes
    ]
    results, fault, began = [], "", time.process_time()
    try:
        job.player.play(envs)
    except InputError as error:
        fault = str(error)
    seconds = time.process_time() - began - sum(env.seconds for env in envs)
    decision_ms = 1000 * seconds / max(sum(env.decisions for env in envs), 1)
    for env, episode in zip(envs, job.episodes, strict=True):
        if fault and not env.done:
            continue
        trace = make_trace(env, job.player.name, episode.map_path) if env.recorder else None
        if trace and job.traces:
            write_trace(trace, job.traces / f"{episode.stem}.json")
        if trace and job.gifs:
            from viz.gifs import draw_gifs
            from viz.traces import Trace

            draw_gifs(Trace.model_validate(trace), job.settings, job.gifs, episode.stem, job.mp4)
        coverage = (
            np.append(env.world.progress(), env.world.team.free_cells) / env.map.reachable_cells
        )
        results.append(
            Result(
                policy=job.player.name,
                map=env.map.name,
                seed=env.seed,
                drones=env.drones,
                metrics=env.metrics(),
                coverage=coverage.astype(np.float32),
                trace=trace if episode.keep_trace else None,
                measures=_measures(env, coverage) | {"decision_ms": decision_ms},
                member=job.player.member,
            )
        )
    return results, fault


def _measures(env: Environment, coverage: Floats) -> dict[str, float]:
    # Over the time limit, which all policies share. What a success leaves unseen does not count.
    limit = time_limit(env.map, env.settings, env.drones)
    seconds = np.minimum(np.arange(len(coverage)), env.world.time)
    unseen = np.sum(np.diff(seconds) * (1 - (coverage[1:] + coverage[:-1]) / 2))
    if not env.world.success:
        unseen += max(limit - env.world.time, 0) * (1 - coverage[-1])
    found = np.array([env.world.comms.found_by(drone) for drone in range(env.drones)])
    return {
        "area": env.map.reachable_cells * env.settings.CELL_SIZE**2,
        "coverage_auc": float(1 - unseen / limit),
        "work_spread": float(found.std() / found.mean()) if found.any() else 0.0,
    }
