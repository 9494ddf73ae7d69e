"""The replay: a ring of decisions on the learner's device, with a ring for each ragged field."""

import math

import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from torch import Tensor

from core_sim.arrays import Ints
from core_sim.errors import InputError
from core_sim.settings import Settings
from learner.data.batch import GraphBatch, Selection, Transitions
from learner.data.schema import (
    RESULT,
    RESULT_FIELDS,
    bytes_per_decision,
    fields_for,
    rows_per_decision,
)
from learner.data.table import Table
from learner.networks.swin import Swin
from learner.networks.token_cache import OWN, PRIVILEGED, TokenCache

# A batch holds graphs of like size, or padding would be most of the work. Up to so many nodes:
BUCKETS = np.array([size << doublings for doublings in range(12) for size in (16, 24)])
FULL_BATCH_NODES = 128  # larger graphs come in smaller batches, which take no more memory
GIGABYTE = 1e9


class Replay:
    """Decision number `i` is in slot `i % capacity`, for `oldest <= i < added`."""

    def __init__(self, settings: Settings, swin: Swin) -> None:
        """`swin` is the actor's. If it is frozen, its tokens are kept too."""
        self.settings = settings
        self.device, self.capacity = swin.palette.device, settings.REPLAY_SIZE
        self.uses_map = settings.USE_MAP_ENCODER  # while it is false, no image is read
        cached = swin.frozen and settings.USE_MAP_ENCODER
        tokens = 2 * math.prod(TokenCache.shape(swin, settings)) * cached
        self.memory_note = _plan_memory(settings, tokens, self.device)
        self.cache = TokenCache(swin, settings) if cached else None
        self.padded = settings.CUDA_GRAPHS and self.device.type == "cuda"  # to the bucket's size
        self.table, self.oldest, self.added = Table({}, {}), 0, 0
        self.drawn = np.zeros(0, np.int64)  # decisions that wait for their bucket to fill
        for name, field in fields_for(settings).items():
            shape = self.capacity * rows_per_decision(field, settings), *field.row_shape
            ring = torch.from_numpy(np.zeros(shape, field.dtype))  # takes memory only as it fills
            self.table.fields[name] = ring if field.on_host else ring.to(self.device)
            if field.per:
                self.table.spans[name] = np.zeros((self.capacity, 2), np.int64)

    def __len__(self) -> int:
        return self.added - self.oldest

    def contents(self) -> Table:
        """A copy of the decisions held, oldest first, that `add` takes back."""
        slots, result = np.arange(self.oldest, self.added) % self.capacity, Table({}, {})
        for name, ring in self.table.fields.items():
            first, count = self.oldest, len(self)
            if name in self.table.spans:
                span = self.table.spans[name][slots]
                first, count = int(span[:1, 0].sum()), int(span[:, 1].sum())
                result.spans[name] = span - (first, 0)
            result.fields[name] = torch.cat([p.cpu() for p in _stretch(ring, first, count)]).numpy()
        return result

    def add(self, decisions: Table) -> None:
        """A decision's successor comes later, so it is dropped later."""
        numbers = self.added + np.arange(len(decisions))
        for name, ring in self.table.fields.items():
            values, first = decisions.fields[name], self.added
            if name in self.table.spans:
                spans = self.table.spans[name]
                first = int(spans[(self.added - 1) % self.capacity].sum())
                spans[numbers % self.capacity] = decisions.spans[name] + (first, 0)
            kept = torch.as_tensor(values[-len(ring) :])
            head, tail = _stretch(ring, first + len(values) - len(kept), len(kept))
            head[:], tail[:] = kept[: len(head)], kept[len(head) :]
        self.added += len(decisions)
        self.oldest = max(self.oldest, self.added - self.capacity)
        for name, spans in self.table.spans.items():
            lost = spans[(self.added - 1) % self.capacity].sum() - len(self.table.fields[name])
            while len(self) and spans[self.oldest % self.capacity, 0] < lost:
                self.oldest += 1

    def add_waiting(self, decisions: Table) -> None:
        """Add decisions that are not yet complete."""
        numbers, blank = self.added + np.arange(len(decisions)), np.zeros(len(decisions), RESULT)
        results = {name: blank[name].copy() for name in RESULT_FIELDS}
        self.add(Table(decisions.fields | results, decisions.spans))
        if numbers[0] < self.oldest:
            raise InputError(f"REPLAY_SIZE={self.capacity} cannot hold one step of every episode")
        self._tokens(PRIVILEGED, numbers)  # as one batch, and not a few in each update

    def observed(self, numbers: Ints) -> GraphBatch:
        """What the actor sees of these decisions."""
        return self._own(self._select(numbers), numbers)

    def complete(self, results: NDArray[np.void]) -> None:
        results = results[results["number"] >= self.oldest]
        slots = torch.from_numpy(results["number"] % self.capacity)
        for name in RESULT_FIELDS:
            ring, values = self.table.fields[name], torch.from_numpy(results[name].copy())
            ring[slots.to(ring.device)] = values.to(ring.device)

    def sample(self, size: int, rng: np.random.Generator) -> Transitions:
        numbers, nodes = self._draw(size, rng)
        chosen, successors = self._select(numbers), self._successors(numbers)
        now, later = self._graphs(numbers, nodes), self._graphs(successors, nodes)
        action = chosen["viewpoint"], chosen["heading"]
        result = chosen["reward"], chosen["discount"], chosen["complete"]
        return Transitions(*now, *action, *result, *later)

    def sample_labelled(self, size: int, rng: np.random.Generator) -> tuple[GraphBatch, Tensor]:
        """What the actor saw, and the teacher's labels."""
        numbers, nodes = self._draw(size, rng)
        chosen = self._select(numbers, nodes)
        return self._own(chosen, numbers), chosen.padded("labels")[0]

    def _draw(self, size: int, rng: np.random.Generator) -> tuple[Ints, int]:
        """The first bucket to fill, and its nodes. Every decision is as likely as any other."""
        nodes = self.table.spans["nodes"][:, 1]
        sizes = np.clip(size * FULL_BATCH_NODES // BUCKETS, 1, size)
        while True:
            drawn = self.drawn[self.drawn >= self.oldest]
            pairs = np.stack([drawn, self._successors(drawn)]) % self.capacity
            buckets = BUCKETS.searchsorted(nodes[pairs].max(0))
            if (full := np.bincount(buckets, minlength=len(sizes)) >= sizes).any():
                bucket = full.argmax()
                members = np.flatnonzero(buckets == bucket)[: sizes[bucket]]
                self.drawn = np.delete(drawn, members)
                return drawn[members], int(BUCKETS[bucket])
            self.drawn = np.append(drawn, rng.integers(self.oldest, self.added, size))

    def _successors(self, numbers: Ints) -> Ints:
        return numbers + self._select(numbers).on_host("ahead")

    def _select(self, numbers: Ints, nodes: int = 0) -> Selection:
        rows: dict[str | None, int] = {}
        if nodes and self.padded:
            drones = max(self.settings.TRAIN_DRONES or [self.settings.DRONES])
            rows = {"node": nodes, "candidate": nodes - 1, "teammate": drones - 1}
        return Selection(self.table, numbers % self.capacity, self.device, rows)

    def _own(self, chosen: Selection, numbers: Ints) -> GraphBatch:
        own = chosen.own(images=self.uses_map and not self.cache)
        own.tokens = self._tokens(OWN, numbers)
        return own

    def _graphs(self, numbers: Ints, nodes: int) -> tuple[GraphBatch, GraphBatch]:
        own, privileged = self._select(numbers, nodes).both(self.uses_map and not self.cache)
        privileged.tokens = self._tokens(PRIVILEGED, numbers)
        own.tokens = self._tokens(OWN, numbers)
        return own, privileged

    def _tokens(self, kind: int, numbers: Ints) -> Tensor | None:
        return self.cache.fetch(self.table, kind, numbers) if self.cache and self.uses_map else None


def _stretch(ring: Tensor, first: int, count: int) -> tuple[Tensor, Tensor]:
    """Views of `count` rows from row number `first`: up to the ring's end, and from its start."""
    head = ring[first % len(ring) :][:count]
    return head, ring[: count - len(head)]


def _plan_memory(settings: Settings, tokens: int, device: torch.device) -> str:
    """Say what the replay will take, or refuse one that cannot fit."""
    each = bytes_per_decision(settings)
    replay, on_gpu = each * settings.REPLAY_SIZE, device.type == "cuda"
    host = replay + (replay + tokens) * (not on_gpu)  # saving makes a copy
    needs = [("memory", host, psutil.virtual_memory().available)]
    if on_gpu:
        needs.append(("GPU memory", replay + tokens, torch.cuda.mem_get_info(device)[0]))
    for kind, needed, free in needs:
        if needed > free:
            raise InputError(
                f"REPLAY_SIZE={settings.REPLAY_SIZE} needs {needed / GIGABYTE:.1f} GB of {kind}, "
                f"and {free / GIGABYTE:.1f} GB is free"
            )
    note = f"replay: up to {replay / GIGABYTE:.2f} GB, {each / 1000:.1f} KB a decision"
    return note + f", and {tokens / GIGABYTE:.2f} GB of Swin tokens" * bool(tokens)
