"""The replay: a ring of decisions on the learner's device, with a ring for each ragged field."""

import math

import numpy as np
import psutil
import torch
from torch import Tensor

from core_sim.arrays import Ints
from core_sim.errors import InputError
from core_sim.settings import Settings
from learner.data.batch import GraphBatch, Selection, Transitions
from learner.data.schema import bytes_per_decision, fields_for, rows_per_decision
from learner.data.table import Table
from learner.networks.swin import Swin
from learner.networks.token_cache import OWN, PRIVILEGED, TokenCache

SIZE_BANDS = 6  # a batch holds graphs of like size, or padding would be most of the work
SMALLEST_BUCKET = 32  # nodes
GIGABYTE = 1e9
Bucket = dict[str | None, int]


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
        self.table, self.oldest, self.added = Table({}, {}), 0, 0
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

    def add(self, episode: Table) -> None:
        """Append whole episodes. A decision's successor comes later, so it is dropped later."""
        numbers = self.added + np.arange(len(episode))
        for name, ring in self.table.fields.items():
            values, first = episode.fields[name], self.added
            if name in self.table.spans:
                spans = self.table.spans[name]
                first = int(spans[(self.added - 1) % self.capacity].sum())
                spans[numbers % self.capacity] = episode.spans[name] + (first, 0)
            kept = torch.as_tensor(values[-len(ring) :])
            head, tail = _stretch(ring, first + len(values) - len(kept), len(kept))
            head[:], tail[:] = kept[: len(head)], kept[len(head) :]
        self.added += len(episode)
        self.oldest = max(self.oldest, self.added - self.capacity)
        for name, spans in self.table.spans.items():
            lost = spans[(self.added - 1) % self.capacity].sum() - len(self.table.fields[name])
            while len(self) and spans[self.oldest % self.capacity, 0] < lost:
                self.oldest += 1

    def add_fresh(self, episode: Table) -> None:
        """Add an episode that has just been flown, with the tokens that the actor met in it."""
        first = self.added
        self.add(episode)
        if self.cache and self.uses_map:
            self.cache.adopt(episode, first)
            # Read the critic's images as one batch, and not a few in each update.
            kept = np.arange(max(first, self.oldest), self.added)
            self.cache.fetch(self.table, PRIVILEGED, kept)

    def sample(self, size: int, rng: np.random.Generator) -> Transitions:
        numbers = self._draw(size, rng)
        chosen = Selection(self.table, numbers % self.capacity, self.device)
        successors = numbers + chosen.on_host("ahead")
        bucket = self._bucket(np.append(numbers, successors))
        now, later = self._graphs(numbers, bucket), self._graphs(successors, bucket)
        action = chosen["viewpoint"], chosen["heading"]
        result = chosen["reward"], chosen["discount"], chosen["complete"]
        return Transitions(*now, *action, *result, *later)

    def sample_labelled(self, size: int, rng: np.random.Generator) -> tuple[GraphBatch, Tensor]:
        """What the actor saw, and the teacher's labels."""
        numbers = self._draw(size, rng)
        chosen = Selection(self.table, numbers % self.capacity, self.device, self._bucket(numbers))
        own = chosen.own(images=self.uses_map and not self.cache)
        own.tokens = self._tokens(OWN, numbers)
        return own, chosen.padded("labels")[0]

    def _draw(self, size: int, rng: np.random.Generator) -> Ints:
        """Every decision is as likely as any other."""
        numbers = rng.integers(self.oldest, self.added, SIZE_BANDS * size)
        nodes = self.table.spans["nodes"][numbers % self.capacity, 1]
        return rng.choice(numbers[nodes.argsort(kind="stable")].reshape(SIZE_BANDS, size))

    def _bucket(self, numbers: Ints) -> Bucket:
        """Compiled code has fixed shapes, so it gets one of a few, each twice the last."""
        if not self.settings.COMPILE:
            return {}
        rows = {
            name: int(s[numbers % self.capacity, 1].max()) for name, s in self.table.spans.items()
        }
        nodes = 1 << (max(rows["nodes"], 2 * rows["views"], SMALLEST_BUCKET) - 1).bit_length()
        drones = max(self.settings.TRAIN_DRONES or [self.settings.DRONES])
        return {
            "node": nodes,
            "candidate": nodes // 2,
            "teammate": max(drones - 1, rows.get("teammates", 0)),
        }

    def _graphs(self, numbers: Ints, bucket: Bucket) -> tuple[GraphBatch, GraphBatch]:
        chosen = Selection(self.table, numbers % self.capacity, self.device, bucket)
        own, privileged = chosen.both(images=self.uses_map and not self.cache)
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
