#!/usr/bin/env python3
"""One drone's map and planner. See ros_simulator/planner.py."""

from ros_simulator import main
from ros_simulator.planner import Planner

main.run("planner", lambda: main.onboard(Planner))
