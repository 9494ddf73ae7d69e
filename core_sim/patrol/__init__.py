"""Wildfire patrol: drones watch points on limited batteries, simulated or on PX4."""
