"""From a scene to an embedding of each node, and from those to a summary of the whole graph."""

import torch
from torch import Tensor, nn

from core_sim.observation import NODE_FEATURES, TRAVEL_FEATURES
from core_sim.settings import NetworkSettings
from learner.networks.layers import Attention, GraphAttention, GraphConvolutions
from learner.networks.layers import blocking, mlp, select
from learner.networks.swin import Swin
from learner.scenes import Scene


class Encoder(nn.Module):
    """GAT beside GCN, then attention to the map image."""

    columns: Tensor

    def __init__(
        self, settings: NetworkSettings, swin: Swin, node_features: int, state_features: int
    ) -> None:
        super().__init__()
        width, hidden, heads = settings.EMBEDDING_DIM, settings.MLP_HIDDEN_DIM, settings.GAT_HEADS
        travel = range(NODE_FEATURES, NODE_FEATURES + TRAVEL_FEATURES)
        columns = [c for c in range(node_features) if settings.USE_TRAVEL_FEATURES or c not in travel]
        self.register_buffer("columns", torch.tensor(columns), persistent=False)
        self.embed_nodes = mlp(len(columns), hidden, width)
        self.embed_state = mlp(state_features, hidden, width)
        self.gat = nn.ModuleList(
            GraphAttention(width, heads, hidden) for _ in range(settings.GAT_LAYERS)
        )
        self.gcn = GraphConvolutions(width, settings.GCN_LAYERS)
        self.merge = nn.Linear(2 * width, width)
        self.map = MapAttention(swin, width, heads, hidden)
        self.norm = nn.LayerNorm(width)

    def forward(self, scene: Scene) -> Tensor:
        """(batch, n, width), in single precision."""
        device = scene.nodes.device.type
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            embedded = self.embed_nodes(scene.nodes.index_select(2, self.columns))
            samples = torch.arange(len(embedded), device=embedded.device)
            embedded = embedded.index_put(
                (samples, scene.current), self.embed_state(scene.state), accumulate=True
            )
            attended, neighbours = embedded, blocking(scene.edges)
            for layer in self.gat:
                attended = layer(attended, neighbours)
            nodes = self.merge(torch.cat([attended, self.gcn(embedded, scene.edges)], 2))
            return self.norm(self.map(nodes, scene)).float()


class MapAttention(nn.Module):
    """Nodes attend to the image's tokens, which are given positions in the nodes' frame."""

    locality: Tensor

    def __init__(self, swin: Swin, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.swin = swin
        self.project = nn.Linear(swin.width, width)
        self.embed_places = mlp(3, hidden, width)
        self.attention = Attention(width, heads)
        # The first head looks at the tokens beside a node, and each next one farther afield.
        locality = 2.0 / 4.0 ** torch.arange(heads)
        self.register_buffer("locality", locality[:, None, None], persistent=False)

    def forward(self, nodes: Tensor, scene: Scene) -> Tensor:
        places, real = self._places(scene)
        tokens = scene.tokens
        if tokens is None:
            tokens = self.swin.tokens(scene.images, *real.shape)
        memory = self.project(tokens[:, : real.shape[1]]) + self.embed_places(places)
        dx, dy = (scene.nodes[:, :, None, axis] - places[:, None, :, axis] for axis in (0, 1))
        gaps = (dx * dx + dy * dy).sqrt() / places[:, None, :, 2]
        return self.attention(nodes, blocking(real[:, None]) - self.locality * gaps[:, None], memory)

    def _places(self, scene: Scene) -> tuple[Tensor, Tensor]:
        """(batch, tokens, 3) each token's centre x, y and side; and which tokens are real."""
        sizes = torch.empty_like(scene.current)
        for rows, group in scene.images:
            sizes[rows] = group.shape[-1]
        most = self.swin.tokens_across(max(group.shape[-1] for _, group in scene.images))
        across = (sizes[:, None] + self.swin.stride - 1) // self.swin.stride
        index = torch.arange(most**2, device=sizes.device)
        x, y, side = scene.image_frames[..., None].unbind(1)
        pitch = side * self.swin.stride / sizes[:, None]
        x = x - side / 2 + (index % across + 0.5) * pitch
        y = y - side / 2 + (index // across + 0.5) * pitch
        return torch.stack([x, y, pitch.expand_as(x)], 2), index < across**2


class Summary(nn.Module):
    """The drone's node attends to its neighbours, then pools over all nodes: `h_agg`."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.nearby = Attention(settings.EMBEDDING_DIM, settings.GAT_HEADS)
        self.overall = Attention(settings.EMBEDDING_DIM, settings.GAT_HEADS)

    def forward(self, nodes: Tensor, scene: Scene) -> Tensor:
        """(batch, 1, width)"""
        current = scene.current[:, None]
        summary = self.nearby(select(nodes, current), blocking(select(scene.edges, current)), nodes)
        return self.overall(summary, blocking(scene.node_mask[:, None]), nodes)
