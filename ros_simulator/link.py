"""A node on a real ROS graph: its topics, and stepping by the clock."""

import queue
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import rospy

from ros_simulator.node import Message, Node

BUFFER = 2**22  # bytes; with less than an image, rospy falls behind


def take(inbox: "queue.Queue[Any]", patience: float = float("inf")) -> Any:
    """Raises `queue.Empty` when so many seconds of the wall clock have brought nothing."""
    while not rospy.is_shutdown():
        try:
            return inbox.get(timeout=0.2)
        except queue.Empty:
            if (patience := patience - 0.2) <= 0:
                raise
    raise rospy.ROSInterruptException


def prompt_publisher(topic: str, kind: type, latch: bool = False) -> rospy.Publisher:
    """With no queue: a message is in the socket when `publish` returns, and none is dropped."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        return rospy.Publisher(topic, kind, tcp_nodelay=True, latch=latch)


class Link:
    """Keeps what arrives, by "publisher topic", until it is delivered on the node's own thread."""

    def __init__(self, node: Node, lossless: bool) -> None:
        self.node = node
        self.publishers = {
            topic: prompt_publisher(topic, kind)
            if lossless
            else rospy.Publisher(topic, kind, tcp_nodelay=True, queue_size=10)
            for topic, kind in node.outputs.items()
        }
        node.is_watched = lambda topic: self.publishers[topic].get_num_connections() > 0
        self._handlers = {rospy.resolve_name(t): handler for t, (_, handler) in node.inputs.items()}
        self._inboxes: dict[str, queue.Queue[Message]] = defaultdict(queue.Queue)
        self._lock = threading.Lock()

    def subscribe(self) -> None:
        for topic, (kind, _) in self.node.inputs.items():
            name = rospy.resolve_name(topic)
            rospy.Subscriber(topic, kind, self._keep, name, buff_size=BUFFER, tcp_nodelay=True)

    def deliver(self, labels: Iterable[str]) -> None:
        """Wait for each of these messages that is for this node, in their order."""
        for label in labels:
            if handler := self._handlers.get(label.split()[1]):
                handler(take(self._inbox(label)))

    def waiting(self) -> list[str]:
        with self._lock:
            return [label for label, inbox in self._inboxes.items() for _ in range(inbox.qsize())]

    def step(self, now: float) -> list[str]:
        """Returns the labels of what was sent."""
        self.node.step(now)
        sent, self.node.outbox = self.node.outbox, []
        for topic, message in sent:
            self.publishers[topic].publish(message)
        return [f"{rospy.get_name()} {self.publishers[topic].resolved_name}" for topic, _ in sent]

    def _keep(self, message: Message, topic: str) -> None:
        self._inbox(f"{message._connection_header['callerid']} {topic}").put(message)

    def _inbox(self, label: str) -> "queue.Queue[Message]":
        with self._lock:
            return self._inboxes[label]


def run_by_the_clock(node: Node) -> None:
    link, rate = Link(node, lossless=False), rospy.Rate(1 / node.period)
    link.subscribe()
    while not rospy.is_shutdown():
        link.deliver(link.waiting())
        link.step(rospy.get_time())
        rate.sleep()
