"""Soft Actor-Critic over a joint action: a discrete viewpoint and a continuous heading."""

import copy
import math
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from core_sim.settings import Settings
from learner.algorithms.averaging import WeightAverage, polynomial_rate
from learner.algorithms.cuda_graphs import CudaGraphs, Series
from learner.data.batch import GraphBatch, Transitions
from learner.networks.actor import Actor, PolicyOutput
from learner.networks.critic import Critic, CriticEncoding
from learner.networks.layers import GraphAttention
from learner.networks.swin import Swin

Network = TypeVar("Network", Actor, Critic)
RECENCY = 3  # early in a run, the average weighs an update by its number to this power


class SAC(nn.Module):
    """`actor` explores and learns. Its `average`, which wavers less, is the result."""

    def __init__(self, settings: Settings, swin: Swin) -> None:
        super().__init__()
        self.settings, self.updates = settings, 0
        self.actor = Actor(settings, swin)
        self.critic = Critic(settings, swin if swin.frozen else copy.deepcopy(swin))
        self.average, self.target = _frozen_copy(self.actor), _frozen_copy(self.critic)
        # A policy that is good already is held near its start, and not near a random one.
        taught = settings.USE_PRIOR or settings.IMITATION_DECISIONS
        self.reference = _frozen_copy(self.actor) if taught else None
        first = settings.PRIOR_TEMPERATURE if self.reference else settings.INITIAL_TEMPERATURE
        self.log_temperatures = nn.Parameter(torch.full([2], math.log(first)))  # viewpoint, heading
        self.to(device := swin.palette.device)
        self.actor_average = WeightAverage(self.average, self.actor)
        self.critic_average = WeightAverage(self.target, self.critic)
        self.actor_parameters = list(self.actor_average.latest)
        self.critic_parameters = list(self.critic_average.latest)
        # A tensor, so that a CUDA graph sees it change.
        self.actor_rate = torch.tensor(settings.LEARNING_RATE, device=device)
        groups: list[dict[str, Any]] = [
            {"params": self.actor_parameters, "lr": self.actor_rate},
            {"params": self.critic_parameters, "lr": settings.LEARNING_RATE},
            {"params": [self.log_temperatures], "lr": settings.TEMPERATURE_LEARNING_RATE},
        ]
        self.cuda_graphs = CudaGraphs(device, settings.CUDA_GRAPHS)
        self.optimisers = [
            torch.optim.Adam(groups, fused=True, capturable=self.cuda_graphs.enabled)
        ]
        if device.type in settings.COMPILE_DEVICES:
            for layer in self.modules():  # all share one compilation, which takes seconds
                if isinstance(layer, GraphAttention):
                    layer.compile(dynamic=True)

    @torch.no_grad()
    def td_target(self, batch: Transitions) -> Tensor:
        """y = r + discount * V(s'), by the target critic."""
        policy, encoding = self.actor(batch.next_own), self.target(batch.next_privileged)
        value, log_densities = self.expected_q(policy, encoding, self.target)
        if not self.reference:  # a divergence would cost each decision, and so favour long ones
            surplus = self.surplus(policy, log_densities, batch.next_own)
            value = value + surplus @ self.log_temperatures.exp()
        return batch.reward + batch.discount * value

    def critic_loss(self, batch: Transitions) -> tuple[Tensor, CriticEncoding, Series]:
        """E[(Q(s, a) - y)²] over both twins. A decision that time cut short has no y."""
        encoding = self.critic(batch.privileged)
        q = self.critic.q(encoding, batch.heading[:, None].expand_as(batch.own.best_headings))
        taken = q.gather(2, batch.viewpoint[:, None].expand(2, -1, 1)).squeeze(2)
        loss = (batch.complete * (taken - self.td_target(batch)) ** 2).mean()
        return loss, encoding.detach(), {"loss/critic": loss, "loss/q": taken.mean()}

    def actor_loss(self, batch: Transitions, encoding: CriticEncoding) -> tuple[Tensor, Series]:
        """-E[min Q + temperatures · surplus], plus the loss that steers each surplus to 0."""
        policy, temperatures = self.actor(batch.own), self.log_temperatures.detach().exp()
        value, log_densities = self.expected_q(policy, encoding, self.critic)
        surplus = self.surplus(policy, log_densities, batch.own)
        loss = -(value + surplus @ temperatures).mean()
        series = {
            "loss/actor": loss,
            "entropy/viewpoint": policy.viewpoints.entropy().mean(),
            "entropy/heading": -policy.expectation(log_densities).mean(),
            "entropy/viewpoint_temperature": temperatures[0],
            "entropy/heading_temperature": temperatures[1],
        }
        if self.reference:
            series["entropy/from_prior"] = (self.settings.PRIOR_DIVERGENCE - surplus).sum(1).mean()
        return loss + self.log_temperatures @ surplus.mean(0).detach(), series

    def expected_q(
        self, policy: PolicyOutput, encoding: CriticEncoding, critic: Critic
    ) -> tuple[Tensor, Tensor]:
        """E[min Q], exact over viewpoints, with a heading drawn for each; and its log density."""
        headings, log_densities = policy.sample_headings()
        return policy.expectation(critic.q(encoding, headings).amin(0)), log_densities

    def surplus(self, policy: PolicyOutput, log_densities: Tensor, graphs: GraphBatch) -> Tensor:
        """(batch, 2): entropies above their targets; or divergences from the reference, below.

        Measured from its target, entropy gives no reason to make more decisions, or fewer.
        """
        settings = self.settings
        if self.reference:
            return settings.PRIOR_DIVERGENCE - policy.divergences(self.reference(graphs))
        viewpoint_target = settings.VIEWPOINT_ENTROPY * graphs.candidate_mask.sum(1).log()
        heading_target = math.log(settings.HEADING_SPREAD / 360 * math.sqrt(2 * math.pi * math.e))
        viewpoint, heading = policy.viewpoints.entropy(), -policy.expectation(log_densities)
        return torch.stack([viewpoint - viewpoint_target, heading - heading_target], 1)

    def update(self, batch: Transitions) -> Series:
        """Nothing in it waits for a GPU."""
        share = self.settings.FINE_TUNING_SHARE if self.reference else 1
        self.actor_rate.fill_(share * self.settings.LEARNING_RATE)
        series = self.cuda_graphs.run("sac", self._step_both, batch)
        self.update_averages()
        return series

    def _step_both(self, batch: Transitions) -> Series:
        critic_loss, encoding, critic_series = self.critic_loss(batch)
        actor_loss, series = self.actor_loss(batch, encoding)
        series = self.step(series | critic_series, actor_loss, critic_loss)
        if self.reference:  # or noise in Q would use up all the divergence that is allowed
            self.log_temperatures.data.clamp_(min=math.log(self.settings.PRIOR_TEMPERATURE))
        return series

    def step(
        self, series: Series, actor_loss: Tensor | None = None, critic_loss: Tensor | None = None
    ) -> Series:
        """One gradient step on each loss."""
        (optimiser,) = self.optimisers
        optimiser.zero_grad()
        if actor_loss is not None:
            actor_loss.backward(inputs=[*self.actor_parameters, self.log_temperatures])
            series["loss/actor_gradient"] = self._clip(self.actor_parameters)
        if critic_loss is not None:
            critic_loss.backward(inputs=self.critic_parameters)
            series["loss/critic_gradient"] = self._clip(self.critic_parameters)
        optimiser.step()
        return {name: value.detach() for name, value in series.items()}

    def update_averages(self) -> None:
        self.updates += 1
        rate = max(self.settings.AVERAGE_RATE, polynomial_rate(self.updates, RECENCY))
        self.actor_average.update(rate)
        self.critic_average.update(self.settings.TARGET_RATE)

    def _clip(self, parameters: list[Tensor]) -> Tensor:
        return nn.utils.clip_grad_norm_(parameters, self.settings.MAX_GRADIENT_NORM, foreach=True)

    def start_from_average(self) -> None:
        """It becomes the actor, and the reference that the actor is held to."""
        for actor in filter(None, (self.actor, self.reference)):
            actor.load_state_dict(self.average.state_dict())

    def use_map(self, on: bool) -> None:
        """The map branch starts at zero and stays so while it is off, so no output jumps."""
        for network in self.actor, self.average, self.critic, self.target:
            network.encoder.uses_map = on
        if self.reference:
            self.reference.encoder.skip_idle_map()
        self.cuda_graphs.clear()

    def published(self) -> nn.Module:
        """The averaged actor; and the critic, without which more training would first undo that."""
        result = nn.ModuleDict({"actor": self.average, "critic": self.critic})
        result.log_temperatures = self.log_temperatures
        return result


def _frozen_copy(network: Network) -> Network:
    shared = {id(network.swin): network.swin} if network.swin.frozen else {}
    return copy.deepcopy(network, shared).requires_grad_(False)
