#!/usr/bin/env python3
"""Markers and the merged cloud for rviz. See ros_simulator/display.py."""

from ros_simulator import main
from ros_simulator.display import Display
from ros_simulator.link import run_by_the_clock

main.run("display", lambda: run_by_the_clock(Display(*main.options_of_mission())))
