"""Tune a baseline's weights for completion time, by CMA-ES."""

import argparse
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from core_sim.arrays import Floats
from core_sim.environment import Environment
from core_sim.errors import InputError, run_command
from core_sim.maps import Map
from core_sim.maps.sources import MAPS_HELP, tuning_maps
from core_sim.options import Parser, add_set_option, count, natural, parse_changes
from core_sim.parallel import spread
from core_sim.settings import Settings, load_settings
from learner.players import BASELINES
from learner.training.domain_randomization import (
    EpisodeSpec,
    check_randomization,
    draw_maps,
    randomize,
)

POPULATION, LEAST_POPULATION = 32, 4
LAUNCHES = 8  # in a round; every member flies the same ones, so that they are ranked fairly
SIGMA = 0.6  # of a weight's logarithm, at first
SHIFT = 4.0  # a table's weights may change sign: they move by this for each unit of the search


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("python -m learner.tune", description=__doc__)
    parser.add_argument("baseline", choices=BASELINES, help="tunes the settings named after it")
    parser.add_argument("--only", nargs="+", default=[], metavar="SETTING", help="tune only these")
    parser.add_argument("--profile", default="default", help="for its TRAIN_ settings")
    parser.add_argument("--maps", nargs="+", default=[], help=f"{MAPS_HELP}; default: all/val")
    parser.add_argument("--rounds", type=count, default=40)
    population = f"sets of weights in a round, each of which flies {LAUNCHES} episodes"
    parser.add_argument("--population", type=count, default=POPULATION, help=population)
    parser.add_argument("--seed", type=natural, default=0)
    add_set_option(parser)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    args = parse(argv)
    settings = load_settings(args.profile, **parse_changes(args.set))
    check_randomization(settings)
    if args.population < LEAST_POPULATION:
        raise InputError(f"--population: CMA-ES needs at least {LEAST_POPULATION}")
    maps, rng = tuning_maps(args.maps, settings), np.random.default_rng(args.seed)
    tuned = tune(args.baseline, maps, settings, args.rounds, rng, args.population, args.only)
    for name, value in tuned.items():
        print(f"{name} = {value}")


def tune(
    baseline: str,
    maps: Sequence[Map],
    settings: Settings,
    rounds: int,
    rng: np.random.Generator,
    population: int = POPULATION,
    only: Sequence[str] = (),
) -> dict[str, Any]:
    """The mean of the search's later half, since each round is noisy. Counts are kept."""
    import cma  # slow to import

    own = {n: value for n, value in settings if n.startswith(f"{baseline.upper()}_")}
    own = {name: value for name, value in own.items() if isinstance(value, float | dict)}
    if not own or set(only) - own.keys():
        raise InputError(f"{baseline} has {', '.join(own) or 'no weights'} to tune")
    first = {name: own[name] for name in only or own}
    size = sum(len(value) if isinstance(value, dict) else 1 for value in first.values())
    options = {"popsize": population, "verbose": -9, "seed": rng.integers(1, 2**31)}
    search, means = cma.CMAEvolutionStrategy(np.zeros(size), SIGMA, options), []
    for done in range(rounds):
        launches = [randomize(site, settings, rng) for site in draw_maps(maps, LAUNCHES, rng)]
        members = search.ask()
        jobs = [
            launch._replace(settings=launch.settings.replace(**_moved(first, member)))
            for member in members
            for launch in launches
        ]
        label = f"round {done + 1} of {rounds}"
        times = list(spread(partial(_completion_time, baseline), jobs, label, chunk=8))
        search.tell(members, np.log1p(times).reshape(len(members), -1).mean(1).tolist())
        means.append(search.result.xfavorite.copy())
    return _moved(first, np.mean(means[rounds // 2 :], 0))


def _moved(first: Mapping[str, Any], point: Floats) -> dict[str, Any]:
    """A single weight is scaled, so it keeps its sign, and one that is 0 stays so."""
    steps = iter(point.tolist())
    return {
        name: {key: round(weight + SHIFT * next(steps), 1) for key, weight in value.items()}
        if isinstance(value, dict)
        else float(f"{value * math.exp(next(steps)):.3g}")
        for name, value in first.items()
    }


def _completion_time(baseline: str, launch: EpisodeSpec) -> float:
    env = Environment(launch.site, launch.settings, seed=launch.seed)
    BASELINES[baseline](env)
    return env.world.time


if __name__ == "__main__":
    run_command(main)
