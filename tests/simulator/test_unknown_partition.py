import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from core_sim.kernels.features.unknown_partition import MOST_POINTS, PITCH, shares
from core_sim.kernels.grid import FREE, UNKNOWN, Grid

STEP = 4  # cells between the lattice's points
SIDES = (0, -1), (0, 1), (-1, 0), (1, 0)


def plain_shares(cells, start, seeds, width):
    """Ring by ring, with sets of lattice points."""
    rows, columns = (cells != UNKNOWN).nonzero()
    axes = [
        [k for k in range(along.min(), along.max() + 1) if (k - origin) % STEP == 0]
        for along, origin in ((rows, start[1]), (columns, start[0]))
    ]
    unknown = cells[np.ix_(*axes)] == UNKNOWN
    clearance = dict(np.ndenumerate(ndimage.distance_transform_cdt(unknown, "chessboard")))
    found = [{"area": 0, "depth": 0, "coast": 0} for _ in seeds]
    touching, owners, depth = np.eye(len(seeds), dtype=bool), {}, 0
    for k, seed in enumerate(seeds):
        point = tuple(
            np.abs(np.subtract(axis, at)).argmin() for axis, at in zip(axes, seed, strict=True)
        )
        touching[k, owners.setdefault(point, k)] = True
    ring = list(owners)
    while ring:
        needed, before = min(1 + depth // 3, max(width // PITCH, 1)), len(owners)
        depth += 1
        for point in ring:
            share = found[owner := owners[point]]
            for other in (tuple(np.add(point, side)) for side in SIDES):
                if other not in clearance:
                    share["coast"] += PITCH
                elif clearance[other] >= needed:
                    if other not in owners:
                        share.update(area=share["area"] + PITCH**2, depth=depth * PITCH)
                    touching[owner, owners.setdefault(other, owner)] = True
        ring = list(owners)[before:]
    groups = connected_components(touching, directed=False)[1]
    for share, group in zip(found, groups, strict=True):
        members = [found[k] for k in np.flatnonzero(groups == group)]
        share |= {f"whole_{key}": sum(m[key] for m in members) for key in ("area", "coast")}
        share["sharers"] = len(members)
    return found


@pytest.mark.parametrize("seed", range(12))
def test_shares_match_a_plain_flood(seed):
    rng = np.random.default_rng(seed)
    cells = np.full((130, 170), UNKNOWN, np.uint8)
    for row, column in rng.integers(0, 130, (8, 2)):
        height, width = rng.permutation([rng.integers(3, 12), rng.integers(10, 120)])
        cells[row : row + height, column : column + width] = FREE
    start = np.argwhere(cells == FREE)[rng.integers(50)][::-1]
    seeds = np.argwhere(cells == FREE)[rng.integers((cells == FREE).sum(), size=7)]
    seeds = seeds[((seeds - start[::-1]) % STEP != STEP // 2).all(1)]  # no halves to round
    grid = Grid(cells, tuple(start), PITCH / STEP)
    for width in (0, 8):
        found = shares(grid, (seeds[:, ::-1] - start) * grid.cell_size, width)
        for share, expected in zip(found, plain_shares(cells, start, seeds, width), strict=True):
            assert {key: share[key] for key in expected} == expected


def test_a_wide_flood_does_not_leak_along_the_inside_of_a_wall():
    cells = np.full((200, 100), UNKNOWN, np.uint8)
    cells[:120, :44] = cells[:120, 56:] = cells[-1] = FREE
    narrow, wide = (shares(Grid(cells, (48, 0), 0.5), [(0, 4)], width)[0] for width in (0, 8))
    assert narrow["area"] > 2000
    assert wide["area"] < 100


def test_a_huge_map_gets_a_coarser_lattice():
    cells = np.full((3000, 3000), UNKNOWN, np.uint8)
    cells[0, 0] = cells[-1, -1] = FREE
    (share,) = shares(Grid(cells, (0, 0), 0.4), [(0, 0)], 0)
    assert share["area"] == pytest.approx(1200**2, rel=2 / MOST_POINTS)
