"""Playing policies on the same maps and launches, on all cores."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from core_sim.arrays import Floats
from core_sim.environment import Environment
from core_sim.maps import Map
from core_sim.maps.images import write_png
from core_sim.metrics import Metrics
from core_sim.parallel import spread
from core_sim.settings import Settings
from core_sim.trace import make_trace, write_trace
from learner.players import Player

BATCH = 10  # episodes side by side; fixed, so that results do not depend on the number of cores


@dataclass
class Result:
    policy: str
    map: str
    seed: int
    drones: int
    metrics: Metrics
    coverage: Floats  # the exploration rate at each whole second
    trace: dict[str, Any] | None  # kept only for each policy's first episode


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
    map_stems = file_stems([Path(site.name).stem for site in maps])
    paths = [site.path for site in maps]
    if traces:  # a trace names a PNG, so that it can be checked without our code
        for k in (k for k, path in enumerate(paths) if path is None):
            paths[k] = png = traces.parent / "maps" / f"{map_stems[k]}.png"
            write_png(maps[k], png)
    sizes, jobs = list(team_sizes or [settings.DRONES]), []
    for player, label in zip(
        players, file_stems([Path(p.name).stem for p in players]), strict=True
    ):
        episodes = [
            _Episode(
                site,
                seed,
                drones,
                f"{label}_{stem}_n{drones}_s{seed}",
                path,
                keep_trace=site is maps[0] and seed == 0 and drones == sizes[0],
            )
            for drones in sizes
            for site, stem, path in zip(maps, map_stems, paths, strict=True)
            for seed in range(seeds)
        ]
        own = settings.replace(**player.settings)
        batches = (episodes[k : k + BATCH] for k in range(0, len(episodes), BATCH))
        jobs += [_Job(player, own, batch, traces, gifs) for batch in batches]
    on_cores = [job for job in jobs if not job.player.needs_gpu]
    on_gpu = [job for job in jobs if job.player.needs_gpu]
    batches_done = [
        *spread(_play, on_cores, "evaluating"),
        *spread(_play, on_gpu, "evaluating", workers=1),
    ]
    order = {player.name: k for k, player in enumerate(players)}
    return sorted((r for batch in batches_done for r in batch), key=lambda r: order[r.policy])


def file_stems(names: Sequence[str]) -> list[str]:
    """Safe in any file system and shell, and all different."""
    stems = [re.sub(r"[^\w.]+", "-", name).strip("-.")[:30] or "unnamed" for name in names]
    counts = Counter(stem.lower() for stem in stems)
    return [stem if counts[stem.lower()] == 1 else f"{stem}~{k}" for k, stem in enumerate(stems)]


def _play(job: _Job) -> list[Result]:
    envs = [
        Environment(
            e.map, job.settings, e.drones, e.seed, bool(job.traces or job.gifs or e.keep_trace)
        )
        for e in job.episodes
    ]
    job.player.play(envs)
    results = []
    for env, episode in zip(envs, job.episodes, strict=True):
        trace = make_trace(env, job.player.name, episode.map_path) if env.recorder else None
        if trace and job.traces:
            write_trace(trace, job.traces / f"{episode.stem}.json")
        if trace and job.gifs:
            from viz.gifs import draw_gifs
            from viz.traces import Trace

            draw_gifs(Trace.model_validate(trace), job.settings, job.gifs, episode.stem)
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
            )
        )
    return results
