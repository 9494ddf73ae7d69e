#!/usr/bin/env python3
"""The world, the drones' bodies and the clock. See ros_simulator/simulator.py."""

from ros_simulator import main

main.run("simulator", main.simulate)
