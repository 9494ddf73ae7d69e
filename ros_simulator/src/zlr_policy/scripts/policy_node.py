#!/usr/bin/env python3
"""One drone's policy. See ros_simulator/policy.py."""

from ros_simulator import main
from ros_simulator.policy import Policy

main.run("policy", lambda: main.onboard(Policy))
