"""Padded batches of tensors, as the networks take them."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from core_sim.arrays import Ints
from learner.data.table import Array, Table


@dataclass
class Teammates:
    features: Tensor  # (batch, teammates, 10) true poses and actions
    nodes: Tensor  # (batch, teammates, 2) the nodes at their positions and goals
    mask: Tensor  # (batch, teammates)


@dataclass
class GraphBatch:
    """What one network sees of a batch of decisions. Masks are true where a row is real."""

    nodes: Tensor  # (batch, n, features): node, then travel, then any privileged features
    node_mask: Tensor  # (batch, n)
    edges: Tensor  # (batch, n, n)
    current: Tensor  # (batch,) the drone's node
    state: Tensor  # (batch, features)
    candidates: Tensor  # (batch, k) their nodes
    candidate_mask: Tensor  # (batch, k)
    best_headings: Tensor  # (batch, k) degrees
    gains_by_heading: Tensor  # (batch, k, 36)
    images: list[tuple[Tensor, Tensor]]  # per size: the samples that have it, and their images
    image_sizes: Tensor  # (batch,) pixels a side
    image_frames: Tensor  # (batch, 3) centre x, y and side, in the units of node positions
    outlook: tuple[Tensor, ...] = ()  # for a prior: (batch, k, features) and the close-ups
    tokens: Tensor | None = None  # a frozen backbone's output, in place of the images
    teammates: Teammates | None = None


def actor_batch(
    table: Table, ids: Ints, device: torch.device, tokens: Tensor | None = None
) -> GraphBatch:
    nodes, mask = table.padded("nodes", ids, table.fields["own_nodes"][ids])
    views, candidate_mask = (_tensor(part, device) for part in table.padded("views", ids))
    outlook = (name for name in ("outlook", "close_ups") if name in table.fields)
    return GraphBatch(
        nodes=_tensor(nodes, device),
        node_mask=_tensor(mask, device),
        edges=_tensor(table.adjacency("edges", ids, mask.shape[1]), device),
        current=torch.zeros(len(ids), dtype=torch.long, device=device),
        state=_tensor(table.fields["state"][ids], device),
        candidates=candidate_mask.cumsum(1),
        candidate_mask=candidate_mask,
        best_headings=views[..., 0],
        gains_by_heading=views[..., 1:],
        images=images_of(table, "image", ids, device) if tokens is None else [],
        image_sizes=_tensor(table.fields["image_size"][ids], device),
        image_frames=_tensor(table.fields["image_frame"][ids], device),
        outlook=tuple(_tensor(table.padded(name, ids)[0], device) for name in outlook),
        tokens=tokens,
    )


def critic_batch(
    table: Table, ids: Ints, own: GraphBatch, tokens: Tensor | None = None
) -> GraphBatch:
    """The privileged view of the decisions whose `actor_batch` is `own`, if the table has one."""
    if "true_features" not in table.fields:
        return own
    device = own.nodes.device
    nodes, mask = table.padded("nodes", ids)
    teammates, teammate_mask = table.padded("teammates", ids)
    return replace(
        own,
        nodes=_tensor(np.concatenate([nodes, table.padded("true_features", ids)[0]], 2), device),
        node_mask=_tensor(mask, device),
        edges=_tensor(table.adjacency("true_edges", ids, mask.shape[1]), device),
        state=torch.cat([own.state, _tensor(table.fields["progress"][ids], device)], 1),
        images=images_of(table, "true_image", ids, device) if tokens is None else [],
        image_sizes=_tensor(table.fields["true_image_size"][ids], device),
        image_frames=_tensor(table.fields["true_image_frame"][ids], device),
        tokens=tokens,
        teammates=Teammates(
            features=_tensor(teammates, device),
            nodes=_tensor(table.padded("teammate_nodes", ids)[0].astype(np.int64), device),
            mask=_tensor(teammate_mask, device),
        ),
    )


def images_of(
    table: Table, name: str, ids: Ints, device: torch.device
) -> list[tuple[Tensor, Tensor]]:
    return [
        (_tensor(rows, device), _tensor(group, device)) for rows, group in table.images(name, ids)
    ]


def _tensor(array: Array, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array).to(device)
    return tensor.float() if tensor.is_floating_point() else tensor
