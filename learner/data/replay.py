"""The replay: a ring of decisions, whose ragged fields are rings of rows."""

import math

import numpy as np
import torch

from core_sim.arrays import Ints
from core_sim.settings import Settings
from learner.algorithms.sac import Transitions
from learner.data.batch import GraphBatch, actor_batch, critic_batch
from learner.data.table import Array, Table
from learner.networks.token_cache import OWN, PRIVILEGED, TokenCache


def rows_per_decision(settings: Settings) -> dict[str, int]:
    """Room in each ragged field. Where decisions need more on average, fewer of them are kept."""
    nodes, runs = 72, 8 * max(settings.MAP_IMAGE_SIZES)
    teammates = min(max(settings.TRAIN_DRONES or [settings.DRONES]), 12)
    return {
        "nodes": nodes,
        "true_features": nodes,
        "edges": 4 * nodes,
        "true_edges": 5 * nodes,
        "views": 14,
        "outlook": 14,
        "close_ups": 14,
        "teammates": teammates,
        "teammate_nodes": teammates,
        "image": runs,
        "true_image": runs,
    }


class Replay:
    """Decision number `i` is in slot `i % capacity`, for `oldest <= i < added`."""

    def __init__(self, example: Table, settings: Settings) -> None:
        self.capacity = capacity = settings.REPLAY_SIZE
        rows = rows_per_decision(settings)
        self.table = Table(
            fields={
                name: np.zeros((capacity * rows.get(name, 1), *values.shape[1:]), values.dtype)
                for name, values in example.fields.items()
            },
            spans={name: np.zeros((capacity, 2), np.int64) for name in example.spans},
        )
        self.oldest = self.added = 0

    def __len__(self) -> int:
        return self.added - self.oldest

    @staticmethod
    def bytes_per_decision(example: Table, settings: Settings) -> int:
        rows = rows_per_decision(settings)
        fields = example.fields.items()
        row_bytes = {name: values.itemsize * math.prod(values.shape[1:]) for name, values in fields}
        return 16 * len(example.spans) + sum(rows.get(n, 1) * size for n, size in row_bytes.items())

    def contents(self) -> Table:
        """A copy of the decisions held, oldest first, that `add` takes back."""
        slots = np.arange(self.oldest, self.added) % self.capacity
        fields, spans = {}, {}
        for name, ring in self.table.fields.items():
            first, count = self.oldest, len(self)
            if name in self.table.spans:
                span = self.table.spans[name][slots]
                first, count = span[:1, 0].sum(), span[:, 1].sum()
                spans[name] = span - (first, 0)
            fields[name] = np.concatenate(_stretch(ring, first, count))
        return Table(fields, spans)

    def add(self, episode: Table) -> None:
        """Append whole episodes. A decision's successor comes later, so it is dropped later."""
        numbers = self.added + np.arange(len(episode))
        for name, values in episode.fields.items():
            ring, first = self.table.fields[name], self.added
            if name in episode.spans:
                spans = self.table.spans[name]
                first = int(spans[(self.added - 1) % self.capacity].sum())
                spans[numbers % self.capacity] = episode.spans[name] + (first, 0)
            kept = values[-len(ring) :]
            head, tail = _stretch(ring, first + len(values) - len(kept), len(kept))
            head[:], tail[:] = kept[: len(head)], kept[len(head) :]
        self.added += len(episode)
        self.oldest = max(self.oldest, self.added - self.capacity)
        for name, spans in self.table.spans.items():
            overwritten = spans[(self.added - 1) % self.capacity].sum() - len(
                self.table.fields[name]
            )
            while len(self) and spans[self.oldest % self.capacity, 0] < overwritten:
                self.oldest += 1

    def sample(
        self, size: int, rng: np.random.Generator, device: torch.device, cache: TokenCache | None
    ) -> Transitions:
        numbers = rng.integers(self.oldest, self.added, size)
        slots, fields = numbers % self.capacity, self.table.fields
        own, privileged = self._scenes(numbers, device, cache)
        next_own, next_privileged = self._scenes(numbers + fields["ahead"][slots], device, cache)
        names = "viewpoint", "heading", "reward", "discount", "complete"
        return Transitions(
            own=own,
            privileged=privileged,
            next_own=next_own,
            next_privileged=next_privileged,
            **{name: torch.from_numpy(fields[name][slots]).to(device) for name in names},
        )

    def _scenes(
        self, numbers: Ints, device: torch.device, cache: TokenCache | None
    ) -> tuple[GraphBatch, GraphBatch]:
        slots, kinds = numbers % self.capacity, (OWN, PRIVILEGED)
        tokens = [cache.fetch(self.table, kind, numbers) if cache else None for kind in kinds]
        own = actor_batch(self.table, slots, device, tokens[OWN])
        return own, critic_batch(self.table, slots, own, tokens[PRIVILEGED])


def _stretch(ring: Array, first: int, count: int) -> tuple[Array, Array]:
    """Views of `count` rows from row number `first`: up to the ring's end, and from its start."""
    head = ring[first % len(ring) :][:count]
    return head, ring[: count - len(head)]
