"""The training loop: collect, update, validate, log, save."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any

from tqdm import tqdm

from core_sim.errors import InputError
from core_sim.maps.map import TIERS
from core_sim.settings import PictureSettings
from core_sim.trace import write_trace
from learner.data.rollout import Assignment, Episode
from learner.data.table import Table
from learner.folders import gifs_of
from learner.policy import act, play_together
from learner.training.curriculum import Curriculum, report
from learner.training.logs import Logs
from learner.training.run import Run
from learner.training.workers import Crew

MOST_IDLE_EPISODES = 1000


class Trainer:
    def __init__(
        self, run: Run, curriculum: Curriculum, crew: Crew, logs: Logs, stop: Callable[[], bool]
    ) -> None:
        self.run, self.curriculum, self.crew = run, curriculum, crew
        self.logs, self.stop = logs, stop
        self.settings, self.progress = run.settings, run.progress
        self.progress.stage = curriculum.stage
        self.painter: subprocess.Popen[bytes] | None = None
        self.standing = ""  # by the last validation
        self.clock = self.saved = time.monotonic()
        self.last_point = self.progress.seconds, self.progress.updates

    def train(self, bar: "tqdm[Any]", share_done: Callable[[], float]) -> None:
        settings, progress = self.settings, self.progress
        while not self.stop():
            self.collect()
            self.update()
            if progress.decisions - progress.validated_at >= settings.VALIDATION_GAP:
                self.validate()
            elif progress.decisions - progress.logged_at >= settings.LOG_GAP:
                self.log()
            if time.monotonic() - self.saved >= settings.SAVE_GAP:
                self.save()
            counts = f"{progress.decisions:,} decisions, {progress.updates:,} updates"
            bar.set_postfix_str(counts + self.standing, refresh=False)
            bar.update(share_done() - bar.n)
        self.log()
        self.save()

    def collect(self) -> None:
        """Store what has ended, and answer all waiting decisions in one batch."""
        harvests = self.crew.gather()
        tables = [harvest.waiting for harvest in harvests.values() if harvest.waiting]
        actor, cache = self.run.sac.actor, self.run.cache
        actions = act(actor, Table.joined(tables), explore=True, cache=cache) if tables else []
        self.progress.decisions += len(actions)
        # Episodes in flight do not count: with many of them, the first to end would be overfitted.
        if self.progress.updates or self.run.replay.added >= self.settings.WARMUP_DECISIONS:
            samples = len(actions) * self.settings.SAMPLES_PER_DECISION
            self.progress.updates_owed += samples / self.settings.BATCH_SIZE
        for collector, harvest in harvests.items():
            running = len(harvest.waiting or ())
            fresh = [self._assign() for _ in range(self.settings.PARALLEL_EPISODES - running)]
            self.crew.send(collector, actions[:running], fresh)
            actions = actions[running:]
            for episode in harvest.episodes:
                self._store(episode)

    def update(self) -> None:
        run, progress = self.run, self.progress
        while progress.updates_owed >= 1 and len(run.replay) and not self.stop():
            batch = run.replay.sample(self.settings.BATCH_SIZE, run.rng, run.device, run.cache)
            self.logs.note(run.sac.update(batch))
            progress.updates += 1
            progress.updates_owed -= 1

    def validate(self) -> None:
        verdicts = self.curriculum.validate(
            partial(play_together, self.run.sac.average, stop=self.stop)
        )
        if not verdicts:
            return
        progress = self.progress
        progress.validated_at = progress.decisions
        report(verdicts, progress.decisions, self.logs)
        self.log()
        ratio = fmean(verdict.time_ratio for verdict in verdicts.values())
        self.standing = f", {ratio:.2f} of nearest's time"
        if (progress.stage, -ratio) > (progress.best_stage, -progress.best_time_ratio):
            progress.best_stage, progress.best_time_ratio = progress.stage, ratio
            self.run.save_weights("best")
        self.run.save_weights("policy")
        if self.curriculum.promote(verdicts):
            progress.stage = self.curriculum.stage
            tqdm.write(f"promoted to {TIERS[progress.stage]} maps")

    def log(self) -> None:
        self._tick()
        progress, (seconds, updates) = self.progress, self.last_point
        if progress.decisions == progress.logged_at:
            return
        elapsed = progress.seconds - seconds
        speeds = {
            "decisions_per_second": (progress.decisions - progress.logged_at) / elapsed,
            "updates_per_second": (progress.updates - updates) / elapsed,
            "replay_size": len(self.run.replay),
            "episodes": progress.episodes,
            "stage": progress.stage,
            "collectors_replaced": self.crew.replaced,
        }
        self.logs.note(speeds, "run/")
        self.logs.write(progress.decisions)
        progress.logged_at = progress.decisions
        self.last_point = progress.seconds, progress.updates

    def save(self) -> None:
        self._tick()
        self.run.save()
        self.saved = time.monotonic()

    def _tick(self) -> None:
        now = time.monotonic()
        self.progress.seconds, self.clock = self.progress.seconds + now - self.clock, now

    def _assign(self) -> Assignment:
        self.progress.episodes_begun += 1
        gap = self.settings.SAVE_IMG_GAP
        return self.curriculum.draw(
            self.run.rng, gap > 0 and self.progress.episodes_begun % gap == 0
        )

    def _store(self, episode: Episode) -> None:
        self.progress.episodes += 1
        if episode.transitions:
            self.run.store(episode.transitions)
        elif self.progress.episodes >= MOST_IDLE_EPISODES and not self.progress.decisions:
            raise InputError("the maps are so small that the launch scan explores them")
        self.logs.note_episode("train", episode.tier, episode.metrics)
        self.logs.note(episode.rewards | {"total": sum(episode.rewards.values())}, "reward/")
        if episode.trace:
            self._draw(episode.trace)

    def _draw(self, trace: dict[str, Any]) -> None:
        """Keep the trace, and draw it in another process unless that is still busy."""
        folder = gifs_of(self.run.folder)
        path = folder / "traces" / f"episode_{self.progress.episodes:07d}.json"
        write_trace(trace, path)
        if self.painter is None or self.painter.poll() is not None:
            command = [sys.executable, "-m", "viz", str(path), "--out", str(folder), "--quiet"]
            pictures = self.settings.only(PictureSettings).items()
            self.painter = subprocess.Popen(command + [f"--set={k}={v}" for k, v in pictures])
