"""Tune a heuristic's weights for completion time, by evolution strategies."""

import argparse
from collections.abc import Sequence
from functools import partial

import numpy as np

from core_sim.environment import Environment
from core_sim.errors import InputError, run_command
from core_sim.heuristics import HEURISTICS, play
from core_sim.maps import Map
from core_sim.maps.sources import MAPS_HELP, find_maps
from core_sim.options import Parser, add_set_option, count, natural, parse_changes
from core_sim.parallel import spread
from core_sim.settings import Settings, load_settings
from learner.training.domain_randomization import (
    EpisodeSpec,
    check_randomization,
    draw_maps,
    randomize,
)

PAIRS = 128  # of episodes in a round: the same launch, with the weights nudged both ways
NUDGE = 0.5  # of a weight's logarithm
STEP = 40.0  # nudges moved for each unit of the gradient of log time; it falls to 0


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("python -m learner.tune", description=__doc__)
    parser.add_argument("heuristic", choices=HEURISTICS, help="tunes the settings named after it")
    parser.add_argument("--profile", default="default", help="for its TRAIN_ settings")
    parser.add_argument("--maps", nargs="+", default=["all/val"], help=MAPS_HELP)
    parser.add_argument("--rounds", type=count, default=40, help=f"of {2 * PAIRS} episodes")
    parser.add_argument("--seed", type=natural, default=0)
    add_set_option(parser)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    args = parse(argv)
    settings = load_settings(args.profile, **parse_changes(args.set))
    check_randomization(settings)
    if tests := [source for source in args.maps if source.endswith("/test")]:
        raise InputError(f"{tests[0]}: a test split is not for tuning")
    maps, rng = find_maps(args.maps, settings), np.random.default_rng(args.seed)
    for name, value in tune(args.heuristic, maps, settings, args.rounds, rng).items():
        print(f"{name} = {value:.3g}")


def tune(
    heuristic: str, maps: Sequence[Map], settings: Settings, rounds: int, rng: np.random.Generator
) -> dict[str, float]:
    """Weights are scaled, so each keeps its sign, and one that is 0 stays so."""
    prefix = f"{heuristic.upper()}_"
    names = [name for name, _ in settings if name.startswith(prefix)]
    if not names:
        raise InputError(f"{heuristic} has no weights to tune")
    weights = np.array([getattr(settings, name) for name in names])
    for done in range(rounds):
        nudges, jobs = rng.standard_normal((PAIRS, len(names))), []
        for site, nudge in zip(draw_maps(maps, PAIRS, rng), nudges, strict=True):
            variant = randomize(site, settings, rng)
            for sign in (1, -1):
                changes = zip(names, weights * np.exp(sign * NUDGE * nudge), strict=True)
                jobs.append(variant._replace(settings=variant.settings.replace(**dict(changes))))
        label = f"round {done + 1} of {rounds}"
        times = np.log1p(list(spread(partial(_completion_time, heuristic), jobs, label, chunk=8)))
        gradient = (times[::2] - times[1::2]) @ nudges / (2 * PAIRS)
        weights *= np.exp(-NUDGE * STEP * (1 - done / rounds) * gradient)
    return dict(zip(names, weights.tolist(), strict=True))


def _completion_time(heuristic: str, variant: EpisodeSpec) -> float:
    env = Environment(variant.site, variant.settings, seed=variant.seed)
    return play(env, HEURISTICS[heuristic]).completion_time


if __name__ == "__main__":
    run_command(main)
