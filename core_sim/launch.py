"""The world at time 0: the launch scan, the drones' places, the radio and the time limit."""

import math

import numpy as np

from core_sim.arrays import Floats
from core_sim.errors import InputError
from core_sim.kernels.belief import Belief
from core_sim.kernels.episode.radio import Radio, RangeRadio, SignalRadio
from core_sim.kernels.episode.world import World
from core_sim.kernels.grid import FREE, UNKNOWN, Grid
from core_sim.kernels.sensor import sensor_for
from core_sim.maps import Map
from core_sim.settings import Settings

IR2_SENSOR_PIXELS = 80
LATEST_FAILURE = 0.8  # share of the map explored


def launch(site: Map, settings: Settings, drones: int, seed: int) -> World:
    rng, faults = np.random.default_rng(seed), np.random.default_rng([seed, 2])
    truth, belief = launch_scan(site, settings)
    places = _launch_places(site, belief, settings, drones)
    poses = np.column_stack([rng.permutation(places)[:drones], rng.uniform(0, 360, drones)])
    rules = {
        "fov": settings.FOV,
        "time_limit": time_limit(site, settings, drones),
        "watched_share": settings.TARGET_SEEN_SHARE,
        "milestone_cells": math.ceil(0.9 * site.reachable_cells),
        "cells_needed": math.ceil(settings.SUCCESS_RATE * site.reachable_cells - 1e-9),
        "every_drone": settings.SUCCESS_SCOPE == "every_drone",
        "sweeps": settings.YAW_MODE == "sweep",
        "turn_cost": settings.TURN_COST,
        "dropout": settings.SENSOR_DROPOUT,
        "seed": faults.integers(2**63),
        "links": {
            "search_radius": settings.RENDEZVOUS_NEAR * settings.SENSOR_RANGE,
            "loss": settings.PACKET_LOSS,
            "delay": settings.RADIO_DELAY,
            "seed": faults.integers(2**63),
        },
    }
    sensor = sensor_for(truth, settings.SENSOR_RANGE)
    # By progress and not by the clock, so that they fall within the episode on any map.
    shares = np.full(drones, np.inf)
    shares[: settings.FAILED_DRONES] = faults.uniform(0, LATEST_FAILURE, settings.FAILED_DRONES)
    failures = (shares * site.reachable_cells).tolist()
    return World(truth, belief, poses, sensor, _radio(settings, rng), rules, failures)


def launch_scan(site: Map, settings: Settings) -> tuple[Grid, Belief]:
    """The true map, and what a full turn at the start shows of it."""
    truth = Grid(site.cells, site.start, settings.CELL_SIZE)
    blank = np.full_like(site.cells, UNKNOWN)
    belief = Belief(blank, site.start, settings.CELL_SIZE, settings.CLUSTER_RADIUS)
    sensor_for(truth, settings.SENSOR_RANGE).scan(truth, belief, 0, 0, 0, 360)
    return truth, belief


def time_limit(site: Map, settings: Settings, drones: int) -> float:
    team = math.sqrt(drones - settings.FAILED_DRONES)
    sweep = settings.SWEEP_SHARE * settings.VELOCITY * settings.SENSOR_RANGE * team
    return settings.BASE_TIME + site.reachable_cells * settings.CELL_SIZE**2 / sweep


def _launch_places(site: Map, belief: Belief, settings: Settings, drones: int) -> Floats:
    """The scanned cells on the coarsest lattice that has room for everyone."""
    offsets = np.argwhere(belief.array == FREE)[:, ::-1] - site.start
    for step in range(max(round(settings.LAUNCH_SPACING / settings.CELL_SIZE), 1), 0, -1):
        lattice = offsets[~(offsets % step).any(1)]
        if len(lattice) >= drones:
            return lattice * settings.CELL_SIZE
    raise InputError(f"{site.name}: the start has room for {len(offsets)} drones, not {drones}")


def _radio(settings: Settings, rng: np.random.Generator) -> Radio:
    if settings.RADIO_MODEL == "range":
        return RangeRadio(settings.COMM_RANGE)
    wall_loss, fading = rng.uniform(0, settings.SIGNAL_NOISE, 2)
    pixel = settings.SENSOR_RANGE / IR2_SENSOR_PIXELS
    return SignalRadio(pixel, settings.SIGNAL_BUDGET, wall_loss, fading)
