"""The environment under PettingZoo's turn-based (AEC) interface."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from core_sim.environment import Action, Environment
from core_sim.maps import Map
from core_sim.observation import NODE_COLUMNS, STATE_COLUMNS, TRAVEL_COLUMNS
from core_sim.settings import Settings

Arrays = dict[str, np.ndarray]


class ExplorationEnv(AECEnv):
    """Spaces need fixed shapes, so the graph is padded to `max_nodes`; a larger one is an error.

    An action is a candidate node's index, and a heading as a share of a turn from its best one.
    `info["action_mask"]` is the mask that the action space's `sample` takes.
    """

    metadata: ClassVar = {"name": "zlr_explore_v0", "render_modes": [], "is_parallelizable": False}

    def __init__(self, maps: Sequence[Map], settings: Settings, max_nodes: int = 256) -> None:
        super().__init__()
        size = max(settings.MAP_IMAGE_SIZES)
        self.maps, self.settings = maps, settings.replace(MAP_IMAGE_SIZES=(size,))
        self.rng, self.render_mode = np.random.default_rng(), None
        self.possible_agents = [f"drone_{k}" for k in range(settings.DRONES)]
        self.observation_spaces = {
            a: _observation_space(max_nodes, size) for a in self.possible_agents
        }
        self.action_spaces = {
            agent: spaces.Tuple([spaces.Discrete(max_nodes), spaces.Box(-0.5, 0.5, ())])
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Tuple:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        site = self.maps[int(self.rng.integers(len(self.maps)))]
        self.episode = Environment(site, self.settings, seed=int(self.rng.integers(2**31)))
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.latest = {agent: self._blank(agent) for agent in self.agents}
        self._next_turn()

    def observe(self, agent: str) -> Arrays:
        """What the drone saw when it last had to decide."""
        return self.latest[agent]

    def step(self, action: tuple[int, float] | None) -> None:
        agent = self.agent_selection
        if self.episode.done or action is None:
            self._was_dead_step(action)
            return
        viewpoint, turn = int(action[0]) - 1, float(action[1])
        headings = self.episode.graph.viewpoints.headings
        if not 0 <= viewpoint < len(headings):
            raise ValueError(f"node {action[0]} is not a candidate: see the action mask")
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        for outcome in self.episode.step(Action(viewpoint, headings[viewpoint] + 360 * turn)):
            earner = self.possible_agents[outcome.drone]
            self.rewards[earner] = outcome.reward
            self.infos[earner] = {"seconds": outcome.seconds, "terms": outcome.terms}
        self._accumulate_rewards()
        self._next_turn()

    def _next_turn(self) -> None:
        episode = self.episode
        self.terminations = dict.fromkeys(self.agents, episode.world.success)
        self.truncations = dict.fromkeys(self.agents, episode.done and not episode.world.success)
        self.agent_selection = agent = self.agents[0 if episode.done else episode.drone]
        if episode.done:
            return
        observation, padded = episode.observe(), self._blank(agent)
        count = len(observation.graph.nodes)
        if count > len(padded["node_mask"]):
            raise ValueError(f"the graph has {count} nodes: raise max_nodes")
        for name in ("node_features", "travel_features"):
            padded[name][:count] = getattr(observation, name)
        for name in ("state", "image", "image_frame"):
            padded[name] = getattr(observation, name)
        padded["edges"][:count, :count] = observation.graph.edges
        padded["node_mask"][:count] = padded["candidate_mask"][observation.graph.candidates] = 1
        self.latest[agent] = padded
        self.infos[agent] = self.infos[agent] | {"action_mask": (padded["candidate_mask"], None)}

    def _blank(self, agent: str) -> Arrays:
        parts = self.observation_space(agent).items()
        return {name: np.zeros(space.shape or (), space.dtype) for name, space in parts}


def _observation_space(nodes: int, size: int) -> spaces.Dict:
    return spaces.Dict(
        {
            "node_features": spaces.Box(-np.inf, np.inf, (nodes, len(NODE_COLUMNS))),
            "travel_features": spaces.Box(-np.inf, np.inf, (nodes, len(TRAVEL_COLUMNS))),
            "edges": spaces.MultiBinary((nodes, nodes)),
            "node_mask": spaces.MultiBinary(nodes),
            "candidate_mask": spaces.MultiBinary(nodes),
            "state": spaces.Box(-np.inf, np.inf, (len(STATE_COLUMNS),)),
            "image": spaces.Box(0, 3, (size, size), np.uint8),
            "image_frame": spaces.Box(-np.inf, np.inf, (3,)),
        }
    )
