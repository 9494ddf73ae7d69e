"""The patrol and the arena in the training loop: their options, seeds and validations."""

import argparse
import math
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from tqdm import tqdm

from core_sim.arrays import Ints
from core_sim.options import count, duration, natural
from core_sim.settings import Section
from learner.folders import hidden, new_folder
from learner.training.loop import Budget, Loop, Progress, Trainer

VALIDATIONS = 20  # in a run, evenly spaced, after one at its start
# Evaluation counts seeds from 0, validation from here, and training draws from far above.
FIRST_VALIDATION_SEED = 10**9
Score = Callable[[Path, int], Mapping[str, float]]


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


class SideTaskTrainer(Trainer):
    def __init__(self, learner: Learner, score: Score, settings: LoopSettings, out: Path) -> None:
        self.learner, self.score, self.settings = learner, score, settings
        self.folder, self.progress, self.validations = new_folder(out), Progress(), 0
        hidden(self.folder).rename(self.folder)

    def advance(self, loop: Loop) -> None:
        loop.logs.note(self.learner.advance(loop.share_done()), "train/")
        self.progress.decisions = self.learner.steps

    def validate(self, loop: Loop, last: bool) -> list[float] | None:
        due = math.floor(loop.share_done() * VALIDATIONS) + 1
        if self.validations >= due and not last:
            return None
        figures, self.validations = self.score(self.folder, self.learner.steps), due
        loop.logs.note(figures, "validation/")
        shown = (f"{name} {value:.5g}" for name, value in figures.items() if name != "score")
        tqdm.write(f"{self.learner.steps:>11,} steps: {', '.join(shown)}")
        return [figures["score"]]

    def save_weights(self, best: bool) -> None:
        self.path = self.learner.save(self.folder, best)

    def save_state(self) -> None:
        """These runs take minutes, so they go on with --init-from and keep no state."""


def run_loop(
    learner: Learner,
    validate: Score,
    settings: LoopSettings,
    args: argparse.Namespace,
    usual_steps: int,
) -> None:
    """Until the options' limit or Ctrl-C. `validate(folder, steps)` gives a `score`, and more."""
    trainer = SideTaskTrainer(learner, validate, settings, args.out)
    print(f"run {trainer.folder}", flush=True)
    steps = args.steps or (math.inf if args.minutes else usual_steps)
    import_module("learner.training.logs")  # with torch, before the clock starts
    Loop(trainer, Budget(args.minutes or math.inf, steps)).run()
    print(f"policy: {trainer.path}")
