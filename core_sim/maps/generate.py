"""Seeded maps of a chosen family and tier."""

import zlib
from collections.abc import Sequence
from functools import partial

import numpy as np

from core_sim.errors import InputError
from core_sim.kernels.grid import FREE, OCCUPIED, Grid
from core_sim.kernels.paths import Paths
from core_sim.maps.families import FAMILIES
from core_sim.maps.map import Map
from core_sim.parallel import spread

SIDES = 90, 330  # cells
BORDER = 4
ATTEMPTS = 300


def generate(family: str, tier: str, seed: int | str, cell_size: float) -> Map:
    """Draw plans of any size until one is graded `tier`, so that `grade` stays the only rule."""
    name = f"{family}_{tier}_{seed}"
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    for _ in range(ATTEMPTS):
        side, stretch = np.exp(rng.uniform(*np.log(SIDES))), rng.uniform(0.8, 1.25)
        free = np.pad(FAMILIES[family](rng, int(side * stretch), int(side / stretch)), BORDER)
        row, column = divmod(int(rng.choice(np.flatnonzero(free))), free.shape[1])
        reachable = Paths(
            Grid(np.where(free, FREE, OCCUPIED).astype("u1")), (column, row)
        ).reached()
        roomy = free[row - 2 : row + 3, column - 2 : column + 3].all()
        if roomy and reachable.sum() > 0.9 * free.sum():
            site = Map.of(name, reachable, (column, row))
            if site.tier(cell_size) == tier:
                return site
    raise InputError(f"grade in parameter.py calls none of {ATTEMPTS} {family} maps {tier}")


def generate_all(
    families: Sequence[str], tiers: Sequence[str], seeds: Sequence[int | str], cell_size: float
) -> list[Map]:
    jobs = [(family, tier, seed) for seed in seeds for tier in tiers for family in families]
    return list(spread(partial(_generate, cell_size=cell_size), jobs, "generating maps", chunk=32))


def _generate(job: tuple[str, str, int | str], cell_size: float) -> Map:
    return generate(*job, cell_size)
