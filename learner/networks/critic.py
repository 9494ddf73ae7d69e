"""Twin Q functions on one encoder. One pass of it serves every candidate and heading."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from core_sim.settings import Settings
from learner.data.batch import GraphBatch
from learner.data.schema import columns
from learner.networks.encoder import Encoder, Summary
from learner.networks.layers import Attention, attention_mask, mlp, select
from learner.networks.swin import Swin

HEADING_FEATURES = 4
SIN, COS = (columns("state").index(name) for name in ("sin_heading", "cos_heading"))


@dataclass
class CriticEncoding:
    """Graphs as the critic has read them: all that Q needs, but for the headings."""

    graphs: GraphBatch
    candidates: Tensor  # (batch, k, width)
    contexts: Tensor  # (2, batch, 1, width), one for each twin

    def detach(self) -> "CriticEncoding":
        return CriticEncoding(self.graphs, self.candidates.detach(), self.contexts.detach())


class Critic(nn.Module):
    def __init__(self, settings: Settings, swin: Swin) -> None:
        super().__init__()
        self.encoder = Encoder(settings, swin, settings.USE_PRIVILEGED_CRITIC)
        self.contexts = nn.ModuleList(Context(settings) for _ in range(2))
        self.heads = nn.ModuleList(Head(settings) for _ in range(2))

    @property
    def swin(self) -> Swin:
        return self.encoder.map.swin

    def forward(self, graphs: GraphBatch) -> CriticEncoding:
        nodes = self.encoder(graphs)
        contexts = torch.stack([context(nodes, graphs) for context in self.contexts])
        return CriticEncoding(graphs, select(nodes, graphs.candidates), contexts)

    def q(self, encoding: CriticEncoding, headings: Tensor) -> Tensor:
        """(2, batch, k): each twin's value of each candidate, with its heading in degrees."""
        actions = torch.cat([encoding.candidates, _heading_features(encoding.graphs, headings)], 2)
        twins = zip(self.heads, encoding.contexts, strict=True)
        return torch.stack([head(context, actions) for head, context in twins])


class Context(nn.Module):
    """The graph's summary, after attending over the teammates' states and actions."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width = settings.EMBEDDING_DIM
        self.summary = Summary(settings)
        if settings.USE_PRIVILEGED_CRITIC:
            inputs = 2 * width + len(columns("teammates"))
            self.embed_teammates = mlp(inputs, settings.MLP_HIDDEN_DIM, width)
            self.attention = Attention(width, settings.GAT_HEADS)

    def forward(self, nodes: Tensor, graphs: GraphBatch) -> Tensor:
        summary, team = self.summary(nodes, graphs), graphs.teammates
        if team is None:
            return summary
        pairs = self.embed_teammates(
            torch.cat([select(nodes, team.nodes).flatten(2), team.features], 2)
        )
        # The drone is among its own keys, so that one flying alone has something to attend to.
        allowed = nn.functional.pad(team.mask, (1, 0), value=True)
        return self.attention(
            summary, attention_mask(allowed[:, None]), torch.cat([summary, pairs], 1)
        )


class Head(nn.Module):
    """Q as the state's value plus the action's advantage."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, hidden = settings.EMBEDDING_DIM, settings.MLP_HIDDEN_DIM
        self.value = mlp(width, hidden, 1)
        self.advantage = mlp(2 * width + HEADING_FEATURES, hidden, 1)

    def forward(self, context: Tensor, actions: Tensor) -> Tensor:
        both = torch.cat([context.expand(-1, actions.shape[1], -1), actions], 2)
        return (self.value(context) + self.advantage(both)).squeeze(2)


def _heading_features(graphs: GraphBatch, headings: Tensor) -> Tensor:
    """The angle from the best heading, the turn needed and the gain: all differentiable."""
    stray = torch.deg2rad(headings - graphs.best_headings)
    present = torch.rad2deg(torch.atan2(graphs.state[:, SIN], graphs.state[:, COS]))
    turn = ((headings - present[:, None] + 180) % 360 - 180).abs() / 180
    sectors = graphs.gains_by_heading.shape[2]
    place = headings[..., None] * sectors / 360
    below, above = (
        graphs.gains_by_heading.gather(2, (place.floor().long() + k) % sectors) for k in (0, 1)
    )
    gain = torch.lerp(below, above, place - place.floor()).squeeze(2)
    return torch.stack([stray.cos(), stray.sin(), turn, gain], 2)
