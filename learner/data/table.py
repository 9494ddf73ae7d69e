"""Decisions packed into flat, named arrays: what collectors send and the replay keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core_sim.arrays import Bools, Bytes, Ints
from core_sim.kernels.features import cells_in_view
from core_sim.observation import Observation
from core_sim.privileged import PrivilegedObservation
from core_sim.settings import Settings

Array = NDArray[Any]
Sample = dict[str, Array]

# Fields whose number of rows differs from decision to decision.
RAGGED = frozenset(
    {"nodes", "edges", "image", "views", "outlook", "close_ups"}
    | {"true_features", "true_edges", "true_image", "teammates", "teammate_nodes"}
)


def pack(
    observation: Observation, settings: Settings, privileged: PrivilegedObservation | None = None
) -> Sample:
    graph, views = observation.graph, observation.graph.viewpoints
    nodes = np.concatenate([observation.node_features, observation.travel_features], 1)
    gains = views.gains_by_heading / cells_in_view(settings, settings.FOV)
    sample = {
        "own_nodes": np.array(len(nodes), np.int32),
        "edges": _edge_list(graph.edges),
        # Per candidate: its best heading in degrees, then its gain at each of 36 headings.
        "views": np.concatenate([views.headings[:, None], gains], 1, dtype=np.float16),
        "state": observation.state,
        "image": _runs(observation.image),
        "image_size": np.array(len(observation.image), np.int32),
        "image_frame": observation.image_frame,
    }
    if observation.outlook is not None:
        rows, sample["close_ups"] = observation.outlook
        sample["outlook"] = rows.astype(np.float16)
    if privileged is not None:
        extra = np.zeros((len(privileged.extra_nodes), nodes.shape[1]), np.float32)
        extra[:, : privileged.extra_nodes.shape[1]] = privileged.extra_nodes
        nodes = np.concatenate([nodes, extra])
        sample |= {
            "true_features": privileged.features.astype(np.float16),
            "true_edges": _edge_list(privileged.edges),
            "progress": privileged.progress,
            "teammates": privileged.teammates.astype(np.float16),
            "teammate_nodes": privileged.teammate_nodes.astype(np.uint16),
            "true_image": _runs(privileged.image),
            "true_image_size": np.array(len(privileged.image), np.int32),
            "true_image_frame": privileged.image_frame,
        }
    return sample | {"nodes": nodes.astype(np.float16)}


def _edge_list(edges: Bools) -> Array:
    a, b = edges.nonzero()
    return np.array([a[a < b], b[a < b]], np.uint16).T


def _runs(image: Bytes) -> Array:
    """Run lengths within each row, as `length << 2 | pixel`."""
    pixels = image.ravel()
    begins = np.empty(len(pixels) + 1, bool)
    np.not_equal(pixels[1:], pixels[:-1], out=begins[1:-1])
    begins[:: len(image)] = True
    (starts,) = begins.nonzero()
    return ((starts[1:] - starts[:-1]) << 2 | pixels[starts[:-1]]).astype(np.uint16)


@dataclass
class Table:
    """Many samples. A ragged field's rows lie end to end, and may wrap around its array."""

    fields: dict[str, Array]
    spans: dict[str, Ints]  # per ragged field, (samples, 2): first row and number of rows

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Table":
        fields, spans = {}, {}
        for name in samples[0]:
            values = [sample[name] for sample in samples]
            fields[name] = np.concatenate(values) if name in RAGGED else np.array(values)
            if name in RAGGED:
                counts = np.array([len(value) for value in values])
                spans[name] = np.stack([counts.cumsum() - counts, counts], 1)
        return cls(fields, spans)

    @classmethod
    def joined(cls, tables: Sequence["Table"]) -> "Table":
        """One table of several that were made by `of`."""
        fields = {
            name: np.concatenate([t.fields[name] for t in tables]) for name in tables[0].fields
        }
        spans = {name: np.concatenate([t.spans[name] for t in tables]) for name in tables[0].spans}
        for span in spans.values():
            span[:, 0] = span[:, 1].cumsum() - span[:, 1]
        return cls(fields, spans)

    def __len__(self) -> int:
        return len(self.fields["state"])

    def rows(self, name: str, ids: Ints, counts: Ints | None = None) -> tuple[Array, Ints]:
        """The rows of some samples, end to end, and how many each has; or its first `counts`."""
        starts, whole = self.spans[name][ids].T
        counts = whole if counts is None else counts
        index = np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        return self.fields[name].take(index % max(len(self.fields[name]), 1), axis=0), counts

    def padded(self, name: str, ids: Ints, counts: Ints | None = None) -> tuple[Array, Bools]:
        """(samples, most rows, ...) with zeros as padding, and which rows are real."""
        rows, counts = self.rows(name, ids, counts)
        mask = np.arange(counts.max()) < counts[:, None]
        padded = np.zeros(mask.shape + rows.shape[1:], rows.dtype)
        padded[mask] = rows
        return padded, mask

    def adjacency(self, name: str, ids: Ints, nodes: int) -> Bools:
        """(samples, nodes, nodes). Every node, padding too, is its own neighbour."""
        pairs, counts = self.rows(name, ids)
        edges = np.tile(np.eye(nodes, dtype=bool), (len(ids), 1, 1))
        sample, (a, b) = np.repeat(np.arange(len(ids)), counts), pairs.T
        edges[sample, a, b] = edges[sample, b, a] = True
        return edges

    def images(self, name: str, ids: Ints) -> list[tuple[Ints, Bytes]]:
        """For each size: which of `ids` have it, and their images."""
        sizes = self.fields[f"{name}_size"][ids]
        groups: list[tuple[Ints, Bytes]] = []
        for size in np.unique(sizes):
            members = np.flatnonzero(sizes == size)
            runs, _ = self.rows(name, ids[members])
            pixels = np.repeat((runs & 3).astype(np.uint8), runs >> 2)
            groups.append((members, pixels.reshape(-1, size, size)))
        return groups
