"""A node's logic, apart from how its messages travel."""

from collections.abc import Callable
from typing import Any

import rospy

STEP = 0.1  # seconds between a node's steps
STALE = 0.5  # seconds after which odometry is not flown on

Message = Any


class Node:
    """Gets its messages, and then a step. A topic is relative unless it starts with a slash."""

    period = STEP

    def __init__(self, outputs: dict[str, type]) -> None:
        self.inputs: dict[str, tuple[type, Callable[[Message], None]]] = {}
        self.outputs = outputs
        self.outbox: list[tuple[str, Message]] = []
        self.is_watched: Callable[[str], bool] = lambda topic: False
        self._warned: dict[str, float] = {}

    def listen(self, topic: str, kind: type, handler: Callable[[Message], None]) -> None:
        self.inputs[topic] = kind, handler

    def send(self, topic: str, message: Message) -> None:
        self.outbox.append((topic, message))

    def step(self, now: float) -> None:
        raise NotImplementedError

    def warn(self, now: float, text: str, after: float = 0) -> None:
        """Not until so long `after` the text first comes up, and then every ten seconds."""
        if now >= self._warned.setdefault(text, now + after):
            self._warned[text] = now + 10
            rospy.logwarn(text)


class Every:
    """True once a period, beginning with the first time that it is asked."""

    def __init__(self, period: float) -> None:
        self.period, self.last = period, -float("inf")

    def __call__(self, now: float) -> bool:
        if due := now - self.last >= self.period - STEP / 2:
            self.last = now
        return due
