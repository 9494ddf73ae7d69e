"""Imitation, then SAC: workers simulate, and the learner acts for them and learns from a replay."""

import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from core_sim.environment import Action, Environment
from core_sim.errors import InputError
from core_sim.parallel import cores
from core_sim.settings import NetworkSettings, PictureSettings
from core_sim.trace import write_trace
from learner.algorithms.cuda_graphs import Series
from learner.algorithms.imitation import imitate
from learner.algorithms.sac import SAC
from learner.data.replay import Replay
from learner.data.rollout import Collected, Collector, Episode, EpisodeSpec
from learner.data.table import Table
from learner.data.teachers import named_teacher, teachers_actions
from learner.folders import gifs_of, weights_of
from learner.networks.actor import Actor
from learner.networks.swin import SCRATCH, new_swin
from learner.policy import act_in_batches, choose_device, play_together
from learner.training.loop import Loop
from learner.training.run import Run
from learner.weights import Stored, save_weights

ALGORITHMS: dict[str, type[SAC]] = {"sac": SAC}
# What weights cannot be loaded across, or would change their meaning by.
SHAPE = {"EMBEDDING_DIM", "MLP_HIDDEN_DIM", "GAT_HEADS", "USE_PRIOR", "PRIOR_WIDTH"}
SHAPE |= {"SWIN_BACKBONE", "SWIN_PATCH", "SWIN_WIDTH", "SWIN_DEPTHS", "SWIN_WINDOW"}
SHAPE |= {"HEADING_REFERENCE", "USE_PRIVILEGED_CRITIC"}
FIXED = {"USE_PRIVILEGED_CRITIC", *NetworkSettings.model_fields}
MOST_IDLE_EPISODES = 1000
TEACHER_UPDATES = 30  # until then the teacher flies: an untrained student's episodes hardly end
CRITIC_GAP = 4  # in imitation, the critic learns in one update of so many: it costs the most


def explore(actor: Actor, replay: Replay, newest: Table) -> list[Action]:
    """Sampled actions for the decisions last added, which the replay has on the actor's device."""
    first, nodes = replay.added - len(newest), newest.fields["own_nodes"]
    return act_in_batches(actor, nodes, lambda ids: replay.observed(first + ids), explore=True)


class OffPolicyRun(Run):
    kind = "state"
    algorithm: SAC

    def build(self, stored: Stored | None) -> None:
        settings, device = self.settings, choose_device(self.settings)
        if settings.ALGORITHM not in ALGORITHMS:
            raise InputError(f"setting ALGORITHM: choose from {', '.join(ALGORITHMS)}")
        if stored:
            stored.require_same(settings, SHAPE)
        elif settings.USE_PRIOR:
            raise InputError("USE_PRIOR needs --init-from, with weights from learner.pretrain")
        swin = (stored.swin(settings) if stored else new_swin(settings)).to(device)
        self.algorithm = ALGORITHMS[settings.ALGORITHM](settings, swin)
        self.replay = Replay(settings, swin)
        self.validation_gap = settings.VALIDATION_GAP
        self.tickets: list[Any] = []
        self.restarts = 0
        self.painter: subprocess.Popen[bytes] | None = None
        print(f"{self.replay.memory_note}, on {device}")
        if settings.NUM_META_AGENT:  # threads that wait for a worker's core would slow it manyfold
            torch.set_num_threads(max(cores() // 2, 1) if device.type == "cpu" else 1)
        if device.type == "cpu" and settings.SWIN_BACKBONE != SCRATCH:
            print("a pretrained Swin is slow on a CPU: --profile compact is made for one")
        # Weights need no teacher, unless one is asked for.
        asked = not stored or bool(settings.chosen & {"TEACHER", "IMITATION_DECISIONS"})
        self.progress.imitating = asked and settings.IMITATION_DECISIONS > 0

    def make_job(self) -> Collector:
        return Collector(named_teacher(self.settings.TEACHER) if self.progress.imitating else None)

    def begin(self, weights: Stored | None) -> None:
        if not weights:
            return
        sac = self.algorithm
        actor_only = nn.ModuleDict({"actor": sac.average})  # all that pretraining leaves
        new, unused = weights.load(sac.published() if weights.under("critic.") else actor_only)
        for label, names in ("new, with no effect at first", new), ("left out", unused):
            if names:
                print(f"{label}: {', '.join(names)}")
        sac.target.load_state_dict(sac.critic.state_dict())
        sac.start_from_average()
        if sac.reference:  # the file's held it to another reference, or to none
            nn.init.constant_(sac.log_temperatures, math.log(self.settings.PRIOR_TEMPERATURE))

    def restore(self, stored: Stored) -> None:
        stored.require_same(self.settings, FIXED)
        super().restore(stored)
        with stored.blame():
            spans = {name: span.numpy() for name, span in stored.under("spans.").items()}
            self.replay.add(Table(stored.under("replay."), spans))

    def extra_state(self) -> dict[str, Tensor]:
        replay = self.replay.contents()
        parts = ("replay", replay.fields.items()), ("spans", replay.spans.items())
        return {f"{part}.{k}": torch.from_numpy(v) for part, arrays in parts for k, v in arrays}

    def published(self) -> nn.Module:
        return self.algorithm.published()

    def play(self, envs: Sequence[Environment], stop: Callable[[], bool]) -> None:
        play_together(self.algorithm.average, envs, stop)

    def finish(self, interrupted: bool) -> None:
        if self.painter and not interrupted:
            self.painter.wait()
        super().finish(interrupted)

    def advance(self, loop: Loop) -> None:
        progress, series = self.progress, defaultdict(list)
        if not self.tickets:
            self._set_map_branch()
        if progress.imitating and progress.decisions >= self.settings.IMITATION_DECISIONS:
            progress.imitating = False
            self.algorithm.start_from_average()
            self._set_map_branch()
            save_weights(self.published(), self.settings, weights_of(self.folder, "imitation"), {})
            tqdm.write(f"{progress.decisions:,} decisions; SAC takes over from imitation")
        self._collect(loop)
        while progress.updates_owed >= 1 and len(self.replay) and not loop.stopped():
            samples, latest = self._update()
            for name, value in latest.items():
                series[name].append(value)
            progress.updates += 1
            progress.updates_owed -= samples / self.settings.BATCH_SIZE
        if series:
            means = torch.stack([torch.stack(values).mean() for values in series.values()])
            if not means.isfinite().all():
                raise FloatingPointError("a loss or a gradient is not finite")
            loop.logs.note(dict(zip(series, means.tolist(), strict=True)))

    def _update(self) -> tuple[int, Series]:
        """Also returns how many samples it took."""
        settings, progress, replay = self.settings, self.progress, self.replay
        size, sac = settings.BATCH_SIZE, self.algorithm
        if not progress.imitating:
            transitions = replay.sample(size, self.rng)
            return len(transitions.reward), sac.update(transitions)
        graphs, labels = replay.sample_labelled(size, self.rng)
        batch = None if progress.updates % CRITIC_GAP else replay.sample(size, self.rng)
        share_done = progress.decisions / settings.IMITATION_DECISIONS
        return len(labels), imitate(sac, graphs, labels, batch, share_done)

    def _set_map_branch(self) -> None:
        """Off in imitation, unless it is asked for or the weights have learned to use it."""
        settings, encoder = self.settings, self.algorithm.actor.encoder
        encoder.skip_idle_map()
        wanted = encoder.uses_map or settings.IMITATION_USES_MAP or not self.progress.imitating
        self.replay.uses_map = settings.USE_MAP_ENCODER and wanted
        self.algorithm.use_map(self.replay.uses_map)

    def _collect(self, loop: Loop) -> None:
        """Store the waiting decisions, and answer them all in one batch."""
        settings, progress, workers = self.settings, self.progress, self.workers
        self.tickets = self.tickets or [workers.submit(k, [], 0, []) for k in range(workers.size)]
        ready = workers.ready(self.tickets)
        results: list[Collected] = [workers.result(self.tickets[k]) for k in ready]
        actions, first = [], self.replay.added
        if results:
            self.replay.complete(np.concatenate([result.results for result in results]))
        if waiting := [result.waiting for result in results if result.waiting]:
            self.replay.add_waiting(table := Table.joined(waiting))
            if progress.imitating and progress.updates < TEACHER_UPDATES:
                actions = teachers_actions(table)
            else:
                actions = explore(self.algorithm.actor, self.replay, table)
        progress.decisions += len(actions)
        if progress.updates or self.replay.added >= settings.WARMUP_DECISIONS:
            samples = len(actions) * settings.SAMPLES_PER_DECISION
            progress.updates_owed += samples / settings.BATCH_SIZE
        for worker, result in zip(ready, results, strict=True):
            running = len(result.waiting or ())
            fresh = [self._draw_episode() for _ in range(settings.PARALLEL_EPISODES - running)]
            self.tickets[worker] = workers.submit(
                worker, actions[:running], first, fresh, progress.imitating
            )
            actions, first = actions[running:], first + running
            self.restarts += result.restarted
            for episode in result.episodes:
                self._note_episode(episode, loop)
        figures = {"replay_size": len(self.replay), "collectors_replaced": self.restarts}
        loop.logs.set(figures | {"stage": progress.stage}, "run/")

    def _draw_episode(self) -> EpisodeSpec:
        self.progress.episodes_begun += 1
        gap, spec = self.settings.SAVE_IMG_GAP, self.curriculum.draw(self.rng)
        return spec._replace(record=gap > 0 and self.progress.episodes_begun % gap == 0)

    def _note_episode(self, episode: Episode, loop: Loop) -> None:
        self.progress.episodes += 1
        if self.progress.episodes >= MOST_IDLE_EPISODES and not self.progress.decisions:
            raise InputError("the maps are so small that the launch scan explores them")
        tier = episode.site.tier(self.settings.CELL_SIZE)  # here, where the user's `grade` is
        loop.logs.note_episode("train", tier, episode.metrics)
        loop.logs.note(episode.rewards | {"total": sum(episode.rewards.values())}, "reward/")
        if episode.trace:
            self._paint(episode.trace)

    def _paint(self, trace: dict[str, Any]) -> None:
        """Keep the trace, and draw it in another process unless that is still busy."""
        folder = gifs_of(self.folder)
        path = folder / "traces" / f"episode_{self.progress.episodes:07d}.json"
        write_trace(trace, path)
        if self.painter is None or self.painter.poll() is not None:
            command = [sys.executable, "-m", "viz", str(path), "--out", str(folder), "--quiet"]
            pictures = self.settings.only(PictureSettings).items()
            self.painter = subprocess.Popen(command + [f"--set={k}={v}" for k, v in pictures])
