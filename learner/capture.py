"""A training step as one CUDA graph. Launching its thousands of small kernels is the slow part."""

import math
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

Batch = TypeVar("Batch")
Result = TypeVar("Result")
HEADROOM = 1.2  # of an axis that has had to grow
REHEARSALS = 2  # libraries set themselves up in their first calls, which a graph cannot record


class Captured(Generic[Batch, Result]):
    """`step`, for a batch of tensors in dataclasses and tuples.

    A graph's shapes are fixed. So each batch is padded with zeros to the largest so far, which
    `step` must ignore, and a larger one is recorded anew. Each call overwrites the last's result.
    """

    def __init__(self, step: Callable[[Batch], Result]) -> None:
        self.step = step
        self.stage: Batch | None = None

    def __call__(self, batch: Batch) -> Result:
        before, self.stage = self.stage, staged(batch, self.stage)
        if self.stage is not before:
            self._record(self.stage)
        self.graph.replay()
        return self.result

    def _record(self, stage: Batch) -> None:
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(REHEARSALS):
                self.step(stage)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, stream=stream):
            self.result = self.step(stage)


def staged(batch: Any, stage: Any) -> Any:
    """`stage`, filled with `batch` and zeros; or a new one, if that is too small or None."""
    if isinstance(batch, Tensor):
        return _staged_tensor(batch, stage)
    if is_dataclass(batch) and not isinstance(batch, type):
        parts = vars(batch)
        values = tuple(vars(stage).values()) if stage else None
        filled = staged(tuple(parts.values()), values)
        return (
            stage if filled is values else replace(batch, **dict(zip(parts, filled, strict=True)))
        )
    if isinstance(batch, tuple) and batch:
        old = stage or [None] * len(batch)
        new = tuple(map(staged, batch, old))
        return stage if stage and all(a is b for a, b in zip(new, old, strict=True)) else new
    return batch if stage is None else stage


def _staged_tensor(tensor: Tensor, stage: Tensor | None) -> Tensor:
    if stage is None:
        return tensor.clone()
    if tensor.shape == stage.shape:
        return stage.copy_(tensor)
    sizes = zip(tensor.shape, stage.shape, strict=True)
    shape = tuple(room if size <= room else math.ceil(size * HEADROOM) for size, room in sizes)
    stage = stage.zero_() if shape == stage.shape else tensor.new_zeros(shape)
    stage[tuple(map(slice, tensor.shape))] = tensor
    return stage
