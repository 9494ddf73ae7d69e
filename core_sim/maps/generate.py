"""Seeded maps of a chosen family and tier."""

import zlib
from collections.abc import Sequence
from functools import partial

import numpy as np

from core_sim.errors import InputError
from core_sim.kernels.grid import FREE, OCCUPIED, Grid
from core_sim.kernels.planning.paths import Paths
from core_sim.maps.cells import regrained
from core_sim.maps.families import ALL_FAMILIES, NATURAL_SIZES
from core_sim.maps.map import DATASET_CELL, TIERS, Map
from core_sim.parallel import spread

SIDES = 90, 330  # cells
BORDER = 4
ATTEMPTS = 300
SMALLEST_FLOOR = 1900  # cells


def generate(family: str, tier: str | None, seed: int | str, cell_size: float) -> Map:
    """Draw plans of any size until one is graded `tier`, so that `grade` stays the only rule."""
    name = f"{family}_{tier or 'any'}_{seed}"
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    for _ in range(ATTEMPTS):
        side, stretch = np.exp(rng.uniform(*np.log(SIDES))), rng.uniform(0.8, 1.25)
        if tier is None and family in NATURAL_SIZES:
            median, deviation = NATURAL_SIZES[family]
            side = np.sqrt(max(median * rng.lognormal(0, deviation), SMALLEST_FLOOR))
        free = np.pad(ALL_FAMILIES[family](rng, int(side * stretch), int(side / stretch)), BORDER)
        row, column = divmod(int(rng.choice(np.flatnonzero(free))), free.shape[1])
        reachable = Paths(
            Grid(np.where(free, FREE, OCCUPIED).astype("u1")), (column, row)
        ).reached()
        roomy = free[row - 2 : row + 3, column - 2 : column + 3].all()
        if roomy and reachable.sum() > 0.9 * free.sum():
            site = Map.of(name, reachable, (column, row))
            if tier in (None, site.tier(DATASET_CELL)):
                return regrained(site, cell_size)
    raise InputError(f"grade in parameter.py calls none of {ATTEMPTS} {family} maps {tier}")


def generate_all(
    families: Sequence[str],
    tiers: Sequence[str] | None,
    seeds: Sequence[int | str],
    cell_size: float,
) -> list[Map]:
    """A map for each family, tier and seed; with no tiers, as many, in natural sizes if any."""
    jobs = [
        (family, None, f"{seed}-{k}")
        if not tiers and family in NATURAL_SIZES
        else (family, tier, seed)
        for seed in seeds
        for k, tier in enumerate(tiers or TIERS)
        for family in families
    ]
    return list(spread(partial(_generate, cell_size=cell_size), jobs, "generating maps", chunk=32))


def _generate(job: tuple[str, str | None, int | str], cell_size: float) -> Map:
    return generate(*job, cell_size)
