"""A whole mission in one process, with no master. It flies just as it does under roslaunch."""

import posixpath

from core_sim.settings import Settings
from ros_simulator.arena import Arena
from ros_simulator.messages import Pose
from ros_simulator.node import STEP, Message, Node
from ros_simulator.options import Options
from ros_simulator.planner import Planner
from ros_simulator.policy import Policy
from ros_simulator.simulator import Simulator


class Mission:
    """`nodes` are by their ROS names, and `mail` is what they will get before their next step."""

    def __init__(
        self, arena: Arena, options: Options, settings: Settings, poses: list[Pose] | None = None
    ) -> None:
        self.simulator = Simulator(arena, options, settings, poses)
        self.judge = self.simulator.judge
        self.nodes: dict[str, Node] = {}
        for drone in self.simulator.vehicles:
            own = options.model_copy(update={"drone": drone, "bounds": arena.extent.bounds})
            self.nodes[f"/drone_{drone}/planner"] = Planner(own, settings)
            self.nodes[f"/drone_{drone}/policy"] = Policy(own, settings)
        self.mail: list[tuple[str, Message]] = []
        self.steps = 0

    def step(self) -> None:
        now, self.steps = self.steps * STEP, self.steps + 1
        mail = self.mail + _turn("/simulator", self.simulator, self.mail, now)
        self.mail = [sent for item in self.nodes.items() for sent in _turn(*item, mail, now)]

    def fly(self, seconds: float = float("inf")) -> None:
        """For so long, or to the mission's end."""
        until = self.judge.time + seconds
        while not self.judge.done and self.judge.time < until:
            self.step()


def _turn(
    name: str, node: Node, mail: list[tuple[str, Message]], now: float
) -> list[tuple[str, Message]]:
    namespace = posixpath.dirname(name)
    handlers = {posixpath.join(namespace, topic): input[1] for topic, input in node.inputs.items()}
    for topic, message in mail:
        if topic in handlers:
            handlers[topic](message)
    node.step(now)
    sent, node.outbox = node.outbox, []
    return [(posixpath.join(namespace, topic), message) for topic, message in sent]
