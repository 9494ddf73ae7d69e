#!/usr/bin/env python3
"""One drone's position commands, at 100 Hz. See ros_simulator/commands.py."""

from ros_simulator import main
from ros_simulator.commands import Commander
from ros_simulator.link import run_by_the_clock

main.run("commander", lambda: run_by_the_clock(Commander(main.read_options()[0])))
