"""Simulated time that waits for every node.

The simulator calls each step and lists the messages that belong to it. A node waits for those,
takes its step, and answers with a list of what it sent. So what a node sees never depends on how
fast anything ran.
"""

import queue
import time
import xmlrpc.client
from collections.abc import Sequence

import rosgraph
import rospy
from rosgraph_msgs.msg import Clock
from zlr_msgs.msg import Step

from core_sim.errors import InputError
from ros_simulator.link import Link, prompt_publisher, take
from ros_simulator.node import STEP, Node

CALLS, ANSWERS = "/lockstep/calls", "/lockstep/answers"
FAILURE = "/zlr_launch/failure"  # the parameter in which a node says why it could not start
READY, CONNECTED = -2, -1  # the steps before the first; the call for CONNECTED lists the nodes
START_UP = 300  # seconds of the wall clock


def follow(node: Node) -> None:
    link = Link(node, lossless=True)
    calls: queue.Queue[Step] = queue.Queue()
    rospy.Subscriber(CALLS, Step, calls.put, tcp_nodelay=True)
    answers = prompt_publisher(ANSWERS, Step, latch=True)
    answers.publish(READY, [])
    if (call := take(calls)).index != CONNECTED:
        raise InputError("the mission has already begun, and cannot be joined")
    _connect(link, members := call.sent)
    answers.publish(CONNECTED, [])
    while True:
        call = take(calls)
        link.deliver(call.sent + _from_outside(link, members))
        answers.publish(call.index, link.step(call.index * STEP))


class Conductor:
    def __init__(self, node: Node, followers: Sequence[str]) -> None:
        self._link, self._members = Link(node, lossless=True), [rospy.get_name(), *followers]
        self._answers: dict[str, queue.Queue[Step]] = {name: queue.Queue() for name in followers}
        self._calls = prompt_publisher(CALLS, Step, latch=True)
        self._clock = prompt_publisher("/clock", Clock, latch=True)
        rospy.Subscriber(ANSWERS, Step, self._keep, tcp_nodelay=True)
        self._index = 0
        self._sent: list[str] = []

        deadline = time.monotonic() + START_UP
        for name in followers:
            self._await_start(name, deadline)
        self._calls.publish(CONNECTED, self._members)
        _connect(self._link, self._members)
        self._gather()

    def step(self) -> None:
        now = self._index * STEP
        self._link.deliver(self._sent + _from_outside(self._link, self._members))
        self._clock.publish(rospy.Time.from_sec(now))
        self._calls.publish(self._index, self._sent + self._link.step(now))
        self._index += 1
        self._gather()

    def _keep(self, answer: Step) -> None:
        if inbox := self._answers.get(answer._connection_header["callerid"]):
            inbox.put(answer)

    def _await_start(self, name: str, deadline: float) -> None:
        while time.monotonic() < deadline:
            if failure := rospy.get_param(FAILURE, None):
                raise InputError(f"nothing flies: {failure}")
            try:
                take(self._answers[name], patience=0.4)
            except queue.Empty:
                continue
            return
        raise InputError(f"nothing flies: {name} has not started in {START_UP} s")

    def _gather(self) -> None:
        """Wait for every answer. A slow node is waited for, and a dead one is not."""
        self._sent = []
        for name, inbox in list(self._answers.items()):
            while name in self._answers:
                try:
                    self._sent += take(inbox, patience=1).sent
                    break
                except queue.Empty:
                    if not _is_alive(name):
                        rospy.logwarn(f"{name} has died; the mission goes on without it")
                        del self._answers[name]


def _connect(link: Link, members: Sequence[str]) -> None:
    """Wait until every member that listens to this node is connected: earlier messages are lost."""
    listeners = dict(rosgraph.Master(rospy.get_name()).getSystemState()[1])
    for publisher in link.publishers.values():
        for name in set(listeners.get(publisher.resolved_name, ())) & set(members):
            while not publisher.impl.has_connection(name) and _is_alive(name):
                time.sleep(0.05)


def _from_outside(link: Link, members: Sequence[str]) -> list[str]:
    """What others have sent, such as a goal given by hand."""
    return [label for label in link.waiting() if label.split()[0] not in members]


def _is_alive(name: str) -> bool:
    try:
        with xmlrpc.client.ServerProxy(rosgraph.Master(rospy.get_name()).lookupNode(name)) as node:
            node.getPid(rospy.get_name())
    except (OSError, rosgraph.MasterError):
        return False
    return True
