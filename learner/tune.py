"""Tune a heuristic's weights for completion time, by CMA-ES."""

import argparse
from collections.abc import Sequence
from functools import partial

import numpy as np

from core_sim.environment import Environment
from core_sim.errors import InputError, run_command
from core_sim.heuristics import HEURISTICS, play
from core_sim.maps import Map
from core_sim.maps.sources import MAPS_HELP, tuning_maps
from core_sim.options import Parser, add_set_option, count, natural, parse_changes
from core_sim.parallel import spread
from core_sim.settings import Settings, load_settings
from learner.training.domain_randomization import (
    EpisodeSpec,
    check_randomization,
    draw_maps,
    randomize,
)

POPULATION = 32
LAUNCHES = 8  # in a round; every member flies the same ones, so that they are ranked fairly
SIGMA = 0.6  # of a weight's logarithm, at first


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("python -m learner.tune", description=__doc__)
    parser.add_argument("heuristic", choices=HEURISTICS, help="tunes the settings named after it")
    parser.add_argument("--profile", default="default", help="for its TRAIN_ settings")
    parser.add_argument("--maps", nargs="+", default=[], help=f"{MAPS_HELP}; default: all/val")
    parser.add_argument(
        "--rounds", type=count, default=40, help=f"of {POPULATION * LAUNCHES} episodes"
    )
    parser.add_argument("--seed", type=natural, default=0)
    add_set_option(parser)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    args = parse(argv)
    settings = load_settings(args.profile, **parse_changes(args.set))
    check_randomization(settings)
    maps, rng = tuning_maps(args.maps, settings), np.random.default_rng(args.seed)
    for name, value in tune(args.heuristic, maps, settings, args.rounds, rng).items():
        print(f"{name} = {value:.3g}")


def tune(
    heuristic: str, maps: Sequence[Map], settings: Settings, rounds: int, rng: np.random.Generator
) -> dict[str, float]:
    """Weights are scaled, so each keeps its sign, and one that is 0 stays so."""
    import cma  # slow to import

    prefix = f"{heuristic.upper()}_"
    first = {name: value for name, value in settings if name.startswith(prefix)}
    if not first:
        raise InputError(f"{heuristic} has no weights to tune")

    def scaled(logarithms: Sequence[float]) -> dict[str, float]:
        return {n: float(first[n] * np.exp(x)) for n, x in zip(first, logarithms, strict=True)}

    options = {"popsize": POPULATION, "verbose": -9, "seed": rng.integers(1, 2**31)}
    search = cma.CMAEvolutionStrategy(np.zeros(len(first)), SIGMA, options)
    for done in range(rounds):
        launches = [randomize(site, settings, rng) for site in draw_maps(maps, LAUNCHES, rng)]
        members = search.ask()
        jobs = [
            launch._replace(settings=launch.settings.replace(**scaled(member)))
            for member in members
            for launch in launches
        ]
        label = f"round {done + 1} of {rounds}"
        times = list(spread(partial(_completion_time, heuristic), jobs, label, chunk=8))
        search.tell(members, np.log1p(times).reshape(len(members), -1).mean(1).tolist())
    return scaled(search.result.xfavorite)


def _completion_time(heuristic: str, launch: EpisodeSpec) -> float:
    env = Environment(launch.site, launch.settings, seed=launch.seed)
    return play(env, HEURISTICS[heuristic]).completion_time


if __name__ == "__main__":
    run_command(main)
