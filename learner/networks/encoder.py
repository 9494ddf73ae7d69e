"""From a scene to an embedding of each node, and from those to a summary of the whole graph."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core_sim.kernels.features import NODE_FEATURES, TRAVEL_FEATURES
from core_sim.settings import NetworkSettings, Settings
from learner.data.batch import GraphBatch
from learner.networks.layers import (
    Attention,
    GraphAttention,
    GraphConvolutions,
    Pooling,
    attention_mask,
    mixed_precision,
    mlp,
    select,
    zero_init,
)
from learner.networks.swin import Swin

GROUPS = 6  # on a CPU, a batch is run in parts: padding would be most of the work


class Encoder(nn.Module):
    """GAT beside GCN, then attention to the map image."""

    def __init__(
        self, settings: Settings, swin: Swin, node_features: int, state_features: int
    ) -> None:
        super().__init__()
        width, hidden, heads = settings.EMBEDDING_DIM, settings.MLP_HIDDEN_DIM, settings.GAT_HEADS
        self.settings = settings
        self.uses_travel, self.uses_map = settings.USE_TRAVEL_FEATURES, settings.USE_MAP_ENCODER
        self.embed_nodes = mlp(
            node_features - TRAVEL_FEATURES * (not self.uses_travel), hidden, width
        )
        self.embed_state = mlp(state_features, hidden, width)
        self.gat = nn.ModuleList(
            GraphAttention(width, heads, hidden) for _ in range(settings.GAT_LAYERS)
        )
        self.gcn = GraphConvolutions(width, settings.GCN_LAYERS)
        self.merge = nn.Linear(2 * width, width)
        self.map = MapAttention(swin, width, heads, hidden)
        self.norm = nn.LayerNorm(width)

    def forward(self, scene: GraphBatch) -> Tensor:
        """(batch, n, width), in single precision."""
        on_gpu, padded = scene.nodes.is_cuda, scene.nodes.shape[1]
        with mixed_precision(scene.nodes.device, self.settings):
            state = self.embed_state(scene.state)
            tokens = self.map.read(scene) if self.uses_map else None
            groups = [(torch.arange(len(state), device=state.device), padded)]
            if not on_gpu and len(state) >= 4 * GROUPS:
                groups = _by_size(scene.node_mask)
            parts = []
            for rows, n in groups:
                features, edges = scene.nodes[rows, :n], scene.edges[rows, :n, :n]
                nodes = self._read_graph(features, edges, scene.current[rows], state[rows])
                if tokens is not None:
                    own_tokens = Tokens(*(part[rows] for part in tokens))
                    nodes = self.map(nodes, features[..., :2], own_tokens)
                parts.append(F.pad(self.norm(nodes).float(), (0, 0, 0, padded - n)))
        return torch.cat(parts).index_select(0, torch.cat([rows for rows, _ in groups]).argsort())

    def _read_graph(
        self, features: Tensor, edges: Tensor, current: Tensor, state: Tensor
    ) -> Tensor:
        embedded = self.embed_nodes(features if self.uses_travel else _without_travel(features))
        samples = torch.arange(len(embedded), device=embedded.device)
        embedded = embedded.index_put((samples, current), state, accumulate=True)
        attended, neighbours = embedded, attention_mask(edges)
        for layer in self.gat:
            attended = layer(attended, neighbours)
        return self.merge(torch.cat([attended, self.gcn(embedded, edges)], 2))


def _by_size(node_mask: Tensor) -> list[tuple[Tensor, int]]:
    """The samples in groups of like size, each with the number of nodes that it needs."""
    sizes = (node_mask * torch.arange(1, node_mask.shape[1] + 1)).amax(1)
    return [(rows, int(sizes[rows].max())) for rows in sizes.argsort().chunk(GROUPS)]


def _without_travel(features: Tensor) -> Tensor:
    return torch.cat(
        [features[..., :NODE_FEATURES], features[..., NODE_FEATURES + TRAVEL_FEATURES :]], 2
    )


class Tokens(NamedTuple):
    values: Tensor  # (batch, tokens, width)
    places: Tensor  # (batch, tokens, 3) centre x, y and side
    real: Tensor  # (batch, tokens)


class MapAttention(nn.Module):
    """Nodes attend to the image's tokens, which are given positions in the nodes' frame."""

    locality: Tensor

    def __init__(self, swin: Swin, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.swin = swin
        self.project = nn.Linear(swin.width, width)
        self.embed_places = mlp(3, hidden, width)
        self.attention = Attention(width, heads)
        zero_init(self.attention.out)
        # The first head looks at the tokens beside a node, and each next one farther afield.
        locality = 2.0 / 4.0 ** torch.arange(heads)
        self.register_buffer("locality", locality[:, None, None], persistent=False)

    def forward(self, nodes: Tensor, positions: Tensor, tokens: Tokens) -> Tensor:
        dx, dy = (positions[:, :, None, axis] - tokens.places[:, None, :, axis] for axis in (0, 1))
        gaps = (dx * dx + dy * dy).sqrt() / tokens.places[:, None, :, 2]
        bias = attention_mask(tokens.real[:, None]) - self.locality * gaps[:, None]
        return self.attention(nodes, bias, tokens.values)

    def read(self, scene: GraphBatch) -> Tokens:
        places, real = self._places(scene)
        raw = self.swin.tokens(scene.images, *real.shape) if scene.tokens is None else scene.tokens
        return Tokens(self.project(raw) + self.embed_places(places), places, real)

    def _places(self, scene: GraphBatch) -> tuple[Tensor, Tensor]:
        """(batch, tokens, 3) each token's centre x, y and side; and which tokens are real."""
        if scene.tokens is None:
            most = self.swin.tokens_across(max(group.shape[-1] for _, group in scene.images)) ** 2
        else:
            most = scene.tokens.shape[1]
        sizes = scene.image_sizes
        across = (sizes[:, None] + self.swin.stride - 1) // self.swin.stride
        index = torch.arange(most, device=sizes.device)
        x, y, side = scene.image_frames[..., None].unbind(1)
        pitch = side * self.swin.stride / sizes[:, None]
        x = x - side / 2 + (index % across + 0.5) * pitch
        y = y - side / 2 + (index // across + 0.5) * pitch
        return torch.stack([x, y, pitch.expand_as(x)], 2), index < across**2


class Summary(nn.Module):
    """The drone's node attends to its neighbours, then pools over all nodes: `h_agg`."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.nearby = Pooling(settings.EMBEDDING_DIM, settings.GAT_HEADS)
        self.overall = Pooling(settings.EMBEDDING_DIM, settings.GAT_HEADS)

    def forward(self, nodes: Tensor, scene: GraphBatch) -> Tensor:
        """(batch, 1, width)"""
        current = scene.current[:, None]
        summary = self.nearby(
            select(nodes, current), attention_mask(select(scene.edges, current)), nodes
        )
        return self.overall(summary, attention_mask(scene.node_mask[:, None]), nodes)
