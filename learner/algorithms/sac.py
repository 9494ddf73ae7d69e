"""Soft Actor-Critic over a joint action: a discrete viewpoint and a continuous heading."""

import copy
import math
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from core_sim.settings import Settings
from learner.algorithms.averaging import newest_share
from learner.data.batch import GraphBatch
from learner.networks.actor import Actor, PolicyOutput
from learner.networks.critic import Critic, CriticEncoding

Network = TypeVar("Network", Actor, Critic)
RECENCY = 3  # early in a run, the average weighs an update by its number to this power


@dataclass
class Transitions:
    """A batch of decisions, each with the same drone's decision a few steps later."""

    own: GraphBatch
    privileged: GraphBatch
    viewpoint: Tensor
    heading: Tensor  # degrees
    reward: Tensor  # discounted, up to the later decision
    discount: Tensor  # over that time; 0 if the episode succeeded first
    complete: Tensor  # 0 if time ran out before there was a later decision
    next_own: GraphBatch
    next_privileged: GraphBatch


class SAC(nn.Module):
    def __init__(self, actor: Actor, critic: Critic, settings: Settings) -> None:
        super().__init__()
        self.settings, self.actor, self.critic = settings, actor, critic
        # The actor explores and learns. Its average, which wavers less, is the result.
        self.average, self.target = _follower(actor), _follower(critic)
        # One temperature for the viewpoint and one for the heading.
        self.log_temperatures = nn.Parameter(
            torch.full([2], math.log(settings.INITIAL_TEMPERATURE))
        )
        self.to(actor.device)
        self.actor_parameters, self.critic_parameters = _trained(actor), _trained(critic)
        self.average_parameters = _twins(self.average, actor)
        self.target_parameters = _twins(self.target, critic)
        self.updates = 0
        groups: list[dict[str, Any]] = [
            {"params": self.actor_parameters + self.critic_parameters},
            {"params": [self.log_temperatures], "lr": settings.TEMPERATURE_LEARNING_RATE},
        ]
        self.optimiser = torch.optim.Adam(groups, lr=settings.LEARNING_RATE, fused=True)

    def update(self, batch: Transitions) -> dict[str, float]:
        """One gradient step. If anything is not finite, it raises and changes nothing."""
        with torch.no_grad():
            choice, encoding = self.actor(batch.next_own), self.target(batch.next_privileged)
            next_value, _ = self._soft_value(choice, encoding, self.target)
            target = batch.reward + batch.discount * next_value

        encoding = self.critic(batch.privileged)
        q = self.critic.q(encoding, batch.heading[:, None].expand_as(batch.own.best_headings))
        taken = q[:, torch.arange(len(target), device=q.device), batch.viewpoint]
        critic_loss = (batch.complete * (taken - target) ** 2).mean()

        choice = self.actor(batch.own)
        value, surplus = self._soft_value(choice, encoding.detach(), self.critic)
        actor_loss = -value.mean()
        temperature_loss = self.log_temperatures @ surplus.mean(0).detach()

        self.optimiser.zero_grad()
        critic_loss.backward(inputs=self.critic_parameters)
        (actor_loss + temperature_loss).backward(
            inputs=[*self.actor_parameters, self.log_temperatures]
        )
        most = self.settings.MAX_GRADIENT_NORM
        series = {
            "loss/critic": critic_loss,
            "loss/actor": actor_loss,
            "loss/q": taken.mean(),
            "loss/critic_gradient": nn.utils.clip_grad_norm_(
                self.critic_parameters, most, foreach=True
            ),
            "loss/actor_gradient": nn.utils.clip_grad_norm_(
                self.actor_parameters, most, foreach=True
            ),
            "entropy/viewpoint": choice.entropy().mean(),
            "entropy/viewpoint_temperature": self.log_temperatures[0].exp(),
            "entropy/heading_temperature": self.log_temperatures[1].exp(),
        }
        if choice.prior is None:
            series["entropy/heading"] = surplus[:, 1].mean() + self._heading_target()
        else:
            series["entropy/from_prior"] = choice.divergences().sum(1).mean()
        values = torch.stack(list(series.values())).tolist()  # the update's one wait for a GPU
        if not all(map(math.isfinite, values)):
            raise FloatingPointError("a loss or a gradient is not finite")
        self.optimiser.step()
        self._follow()
        return dict(zip(series, values, strict=True))

    @torch.no_grad()
    def _follow(self) -> None:
        settings, self.updates = self.settings, self.updates + 1
        share = max(settings.AVERAGE_RATE, newest_share(self.updates, RECENCY))
        torch._foreach_lerp_(self.average_parameters, self.actor_parameters, share)
        torch._foreach_lerp_(self.target_parameters, self.critic_parameters, settings.TARGET_RATE)

    def _soft_value(
        self, choice: PolicyOutput, encoding: CriticEncoding, critic: Critic
    ) -> tuple[Tensor, Tensor]:
        """V = E[min Q] + temperatures · surplus; and the (batch, 2) entropies above their targets.

        Measured from its target, entropy gives no reason to make more decisions, or fewer. With a
        prior it is relative to that, so the actor strays only where Q makes it worth while.
        """
        headings, log_densities = choice.sample_headings()
        q = critic.q(encoding, headings).amin(0)
        if choice.prior is None:
            most_entropy = encoding.scene.candidate_mask.sum(1).log()
            viewpoint = choice.entropy() - self.settings.VIEWPOINT_ENTROPY * most_entropy
            heading = -(choice.probabilities * log_densities).sum(1) - self._heading_target()
            surplus = torch.stack([viewpoint, heading], 1)
        else:
            surplus = self.settings.PRIOR_DIVERGENCE - choice.divergences()
        bonus = surplus @ self.log_temperatures.detach().exp()
        return (choice.probabilities * q).sum(1) + bonus, surplus

    def _heading_target(self) -> float:
        return math.log(self.settings.HEADING_SPREAD / 360 * math.sqrt(2 * math.pi * math.e))


def _follower(network: Network) -> Network:
    shared = {id(network.swin): network.swin} if network.swin.frozen else {}
    return copy.deepcopy(network, shared).requires_grad_(False)


def _twins(follower: nn.Module, network: nn.Module) -> list[Tensor]:
    pairs = zip(follower.parameters(), network.parameters(), strict=True)
    return [twin for twin, own in pairs if own.requires_grad]


def _trained(network: nn.Module) -> list[Tensor]:
    return [parameter for parameter in network.parameters() if parameter.requires_grad]
