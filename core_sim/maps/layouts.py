"""Telling when two maps are the same layout."""

import hashlib
from collections.abc import Sequence

import numpy as np

from core_sim.arrays import Bools, Floats, Ints
from core_sim.maps.map import Map, cropped, oriented

BLOCKS = 5  # a side, in a layout's signature


def layout_key(free: Bools) -> int:
    """A 63-bit hash that no flip, rotation or shift changes."""
    free, digests = cropped(free), []
    for upright in (free, np.ascontiguousarray(free.T)):
        for mirrored in (upright, np.ascontiguousarray(upright[:, ::-1])):
            rows = np.packbits(mirrored, axis=1)
            size = str(upright.shape).encode()
            digests += [hashlib.sha256(size + r.tobytes()).digest() for r in (rows, rows[::-1])]
    return int.from_bytes(hashlib.sha256(min(digests)).digest()[:8], "big") >> 1


def near_copies(maps: Sequence[Map], share: float) -> Ints:
    """A group number for each map.

    Two maps are joined if, cropped and turned to fit, they have one size and differ in at most
    `share` of their free cells. Groups are chains of such pairs.
    """
    from scipy.sparse import coo_array, csgraph  # slow to import
    from scipy.spatial import KDTree

    # Coarse free-space counts can differ no more than the cells do, so a search among them finds
    # every pair, and leaves few to compare in full.
    described = [_signature(cropped(site.free)) for site in maps]
    shapes, blocks = (np.array(part) for part in zip(*described, strict=True))
    tree = KDTree(np.column_stack([shapes, blocks.reshape(len(maps), -1)]))
    radii = share * blocks.sum((1, 2)) + 1e-9
    pairs = [(i, i) for i in range(len(maps))]
    for symmetry in range(8):
        sides = shapes[:, ::-1] if symmetry & 4 else shapes
        points = np.column_stack([sides, oriented(blocks, symmetry).reshape(len(maps), -1)])
        for i, near in enumerate(tree.query_ball_point(points, radii, p=1, workers=-1)):
            pairs += [(i, j) for j in near if j != i and _alike(maps[i], maps[j], symmetry, share)]
    links = coo_array((np.ones(len(pairs)), np.transpose(pairs)))
    return csgraph.connected_components(links, directed=False)[1]


def _signature(free: Bools) -> tuple[tuple[int, ...], Floats]:
    """The shape, and the free cells in each of 5x5 blocks as a share of all cells."""
    rows, columns = (_blocks(side) for side in free.shape)
    return free.shape, (rows @ free.astype(np.float32) @ columns.T).astype(float) / free.size


def _blocks(side: int) -> Floats:
    """(BLOCKS, side): which block each row or column is in, the same from either end."""
    places = (2 * np.arange(side) + 1 - side) * BLOCKS / (2 * side)
    return (np.rint(places) + BLOCKS // 2 == np.arange(BLOCKS)[:, None]).astype(np.float32)


def _alike(a: Map, b: Map, symmetry: int, share: float) -> bool:
    first, second = oriented(cropped(a.free), symmetry), cropped(b.free)
    return bool(np.count_nonzero(first != second) <= share * np.count_nonzero(first))
