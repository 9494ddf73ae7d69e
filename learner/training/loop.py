"""The one training loop. It owns the budget, and when to validate, log, save and stop."""

import math
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from tqdm import tqdm

from core_sim.errors import InputError


@dataclass
class Budget:
    minutes: float = math.inf
    decisions: float = math.inf
    began: float = field(default_factory=time.monotonic)


@dataclass
class Progress:
    decisions: int = 0
    episodes_begun: int = 0
    episodes: int = 0
    updates: int = 0
    updates_owed: float = 0.0
    seconds: float = 0.0
    imitating: bool = False
    stage: int = 0  # of the curriculum
    logged_at: int = 0  # decisions
    validated_at: int = 0
    best: list[float] = field(default_factory=list)  # the score of best.safetensors


class Trainer(ABC):
    """What the loop drives."""

    folder: Path  # <out>/train/<timestamp>
    settings: Any
    progress: Progress
    log_gap = save_gap = math.inf  # decisions, and seconds
    rate_setting = "LEARNING_RATE"

    @abstractmethod
    def advance(self, loop: "Loop") -> None:
        """Learn for a moment. It raises FloatingPointError if a loss is not finite."""

    @abstractmethod
    def validate(self, loop: "Loop", last: bool) -> list[float] | None:
        """A score, of which the higher is the better; or None if none is due."""

    @abstractmethod
    def save_weights(self, best: bool) -> None: ...

    @abstractmethod
    def save_state(self) -> None: ...


class Loop:
    def __init__(self, trainer: Trainer, budget: Budget) -> None:
        self.trainer, self.budget, self.progress = trainer, budget, trainer.progress
        self.interrupted = Event()

    def share_done(self) -> float:
        by_time = (time.monotonic() - self.budget.began) / (60 * self.budget.minutes)
        return min(max(by_time, self.progress.decisions / self.budget.decisions), 1)

    def stopped(self) -> bool:
        return self.interrupted.is_set() or self.share_done() == 1

    def run(self) -> None:
        """Until the budget is spent, or Ctrl-C."""
        from learner.training.logs import Logs  # it imports torch, which takes seconds

        trainer, form = self.trainer, "{elapsed}{postfix}"
        if math.isfinite(min(self.budget.minutes, self.budget.decisions)):
            form = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        with (
            closing(Logs(trainer.folder, trainer.settings, self.progress.decisions)) as self.logs,
            _interruption(self.interrupted),
            tqdm(total=1, bar_format=form, disable=None, miniters=0, smoothing=0) as bar,
        ):
            try:
                self._iterate(bar)
            except FloatingPointError as error:
                raise InputError(
                    f"training diverged at update {self.progress.updates}: {error}. The saved "
                    f"weights are untouched; resume with a lower {trainer.rate_setting}"
                ) from None

    def _iterate(self, bar: "tqdm[Any]") -> None:
        trainer, progress, saved = self.trainer, self.progress, time.monotonic()
        origin, self._last_point = saved - progress.seconds, (progress.seconds, progress.updates)
        while True:
            score = trainer.validate(self, last := self.stopped())
            progress.seconds = time.monotonic() - origin
            if score or last or progress.decisions - progress.logged_at >= trainer.log_gap:
                self._log()
            if score:
                progress.validated_at = progress.decisions
                progress.best = max(score, progress.best)
                trainer.save_weights(best=score == progress.best)
            if last or time.monotonic() - saved >= trainer.save_gap:
                trainer.save_state()
                saved = time.monotonic()
            if last:
                return
            trainer.advance(self)
            bar.set_postfix_str(f"{progress.decisions:,} decisions", refresh=False)
            bar.update(self.share_done() - bar.n)

    def _log(self) -> None:
        progress, (seconds, updates) = self.progress, self._last_point
        if decisions := progress.decisions - progress.logged_at:
            figures = {
                "decisions_per_second": decisions / (progress.seconds - seconds),
                "updates_per_second": (progress.updates - updates) / (progress.seconds - seconds),
            }
            self.logs.note(figures | {"episodes": progress.episodes}, "run/")
        if decisions or not progress.decisions:
            self.logs.write(progress.decisions)
        progress.logged_at = progress.decisions
        self._last_point = progress.seconds, progress.updates


@contextmanager
def _interruption(event: Event) -> Iterator[None]:
    """Ctrl-C and SIGTERM set the event, so that the run can stop where its state is whole."""
    kinds = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(kind, lambda *_: event.set()) for kind in kinds]
    try:
        yield
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)
