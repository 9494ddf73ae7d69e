"""Simulated time that waits for every node.

The simulator calls each step and lists the messages that belong to it. A node waits for those,
takes its step, and answers with a list of what it sent. So what a node sees never depends on how
fast anything ran.
"""

import queue
import time
import xmlrpc.client
from collections.abc import Callable, Sequence

import rosgraph
import rospy
from rosgraph_msgs.msg import Clock
from zlr_msgs.msg import Step

from core_sim.errors import InputError
from ros_simulator.link import Link, prompt_publisher, take
from ros_simulator.node import STEP, Node

CALLS, ANSWERS = "/lockstep/calls", "/lockstep/answers"
FAILURE = "/zlr_launch/failure"  # the parameter in which a node says why it could not start
MEMBERS = "/lockstep/members"  # the parameter that names the nodes, the conductor first
PUBLISHERS, SUBSCRIBERS = 0, 1  # the parts of the master's system state
START_UP = 300  # seconds of the wall clock


def follow(node: Node) -> None:
    link, answers = Link(node, lossless=True), prompt_publisher(ANSWERS, Step)
    calls: queue.Queue[Step] = queue.Queue()
    members = rospy.get_param(MEMBERS)
    _join(link, members, answers, CALLS, calls.put)
    if (call := take(calls)).index:
        raise InputError("the mission has already begun, and cannot be joined")
    while True:
        link.deliver(call.sent + _from_outside(link, members))
        answers.publish(call.index, link.step(call.index * STEP))
        call = take(calls)


class Conductor:
    def __init__(self, node: Node) -> None:
        self._link, self._members = Link(node, lossless=True), rospy.get_param(MEMBERS)
        self._answers: dict[str, queue.Queue[Step]] = {
            name: queue.Queue() for name in self._members if name != rospy.get_name()
        }
        self._clock = prompt_publisher("/clock", Clock, latch=True)
        self._calls = prompt_publisher(CALLS, Step)
        self._index = 0
        self._sent: list[str] = []
        _join(self._link, self._members, self._calls, ANSWERS, self._keep)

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


def _join(
    link: Link,
    members: Sequence[str],
    speaker: rospy.Publisher,
    topic: str,
    hear: Callable[[Step], None],
) -> None:
    """Connect to every member, each topic once and before its first message."""
    # When a publisher appears while rospy is connecting to the topic's others, it may connect to
    # those twice, and so repeat or lose a message. Hence no member subscribes until all publish.
    _await_members(members, PUBLISHERS)
    link.subscribe()
    rospy.Subscriber(topic, Step, hear, tcp_nodelay=True)
    listeners = _await_members(members, SUBSCRIBERS)
    for publisher in [*link.publishers.values(), speaker]:
        for name in set(listeners.get(publisher.resolved_name, ())) & set(members):
            while not publisher.impl.has_connection(name) and _is_alive(name):
                time.sleep(0.05)


def _await_members(members: Sequence[str], side: int) -> dict[str, list[str]]:
    """Wait until all are on this side of CALLS or ANSWERS, which each takes after its other topics.

    Returns the nodes on that side of each topic.
    """
    master, deadline = rosgraph.Master(rospy.get_name()), time.monotonic() + START_UP
    while not rospy.is_shutdown():
        nodes = dict(master.getSystemState()[side])
        if not (late := set(members) - {*nodes.get(CALLS, ()), *nodes.get(ANSWERS, ())}):
            return nodes
        if rospy.get_name() == members[0]:  # the conductor, whose end is the launch's
            if failure := rospy.get_param(FAILURE, None):
                raise InputError(f"nothing flies: {failure}")
            if time.monotonic() > deadline:
                raise InputError(f"nothing flies: {min(late)} has not started in {START_UP} s")
        time.sleep(0.3)
    raise rospy.ROSInterruptException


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
