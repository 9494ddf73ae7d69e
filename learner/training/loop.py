"""The training loop of the patrol and the arena: learn a little, validate, log, save."""

import argparse
import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from tqdm import tqdm

from core_sim.arrays import Ints
from core_sim.options import count, duration, natural
from core_sim.settings import Section
from learner.folders import hidden, new_folder
from learner.training.session import interruption

VALIDATIONS = 20  # in a run, evenly spaced, after one at its start
# Evaluation counts seeds from 0, validation from here, and training draws from far above.
FIRST_VALIDATION_SEED = 10**9


class LoopSettings(Section):
    SWANLAB_MODE: Literal["offline", "online", "disabled"]


class Learner(Protocol):
    steps: int

    def advance(self, share_done: float) -> Mapping[str, float]:
        """Learn for a few milliseconds. Returns figures to log."""

    def save(self, folder: Path, best: bool) -> Path:
        """Store what the run in `folder` has learned. Returns the file to evaluate."""


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", type=count, help="stop after this many; see parameter.py")
    parser.add_argument("--minutes", type=duration, help="stop after this long")
    parser.add_argument("--seed", type=natural, default=0, help="default: 0")
    parser.add_argument("--out", type=Path, default=Path(), help="for checkpoint/ and train/")
    parser.add_argument("--init-from", type=Path, metavar="FILE", help="start from this policy")


def training_seeds(seed: int, episodes: int) -> Ints:
    return np.random.default_rng(seed).integers(2 * FIRST_VALIDATION_SEED, 2**63, episodes)


def validation_seeds(episodes: int) -> range:
    return range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + episodes)


def run_loop(
    learner: Learner,
    validate: Callable[[Path, int], Mapping[str, float]],
    settings: LoopSettings,
    args: argparse.Namespace,
    usual_steps: int,
) -> None:
    """Until the options' limit or Ctrl-C. `validate(folder, steps)` gives a `score`, and more."""
    from learner.training.logs import Logs  # it imports torch, which takes seconds

    steps = args.steps or (math.inf if args.minutes else usual_steps)
    seconds = 60 * (args.minutes or math.inf)
    folder = new_folder(args.out)
    hidden(folder).rename(folder)
    print(f"run {folder}", flush=True)
    with (
        closing(Logs(folder, settings, 0)) as logs,
        interruption() as interrupted,
        tqdm(total=1, bar_format="{percentage:3.0f}%|{bar}| {elapsed}", disable=None) as bar,
    ):
        began, share, best = time.monotonic(), 0.0, -math.inf
        for pause in np.linspace(0, 1, 1 + VALIDATIONS):
            while share < pause and not interrupted.is_set():
                logs.note(learner.advance(share), "train/")
                share = min(max(learner.steps / steps, (time.monotonic() - began) / seconds), 1)
                bar.update(share - bar.n)
            figures = validate(folder, learner.steps)
            path = learner.save(folder, best=figures["score"] >= best)
            best = max(best, figures["score"])
            logs.note(figures, "validation/")
            logs.write(learner.steps)
            shown = (f"{name} {value:.5g}" for name, value in figures.items() if name != "score")
            bar.write(f"{learner.steps:>11,} steps: {', '.join(shown)}")
            if share == 1 or interrupted.is_set():
                break
    print(f"policy: {path}")
