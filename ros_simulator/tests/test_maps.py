"""The camera, the voxel map and the distance field, against slow, plain versions."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from zlr_flight import Camera, VoxelMap, World

from ros_simulator.camera import OPTICAL_AXES, Lens
from ros_simulator.tests.helpers import BODY_RADIUS, NOBODY, SEEN_FREE, SEEN_OCCUPIED

LENS = Lens(24, 9, 9, 8, 11.5, 4, 4)
AHEAD = Camera(1, 1, 1, 1, 0, 0, 5)  # a single ray, along x from EYE
MISS = np.inf
EYE = 0.45, 0.45, 1.05


def scene(seed):
    """Solid voxels [x, y, z] in 6 x 5 x 3 m, their world, and a camera's pose in the open."""
    rng = np.random.default_rng(seed)
    solid = np.zeros((60, 50, 30), bool)
    for x, y, z in rng.integers(0, solid.shape, (25, 3)):
        solid[x : x + 4, y : y + 3, z : z + 15] = True
    solid[27:33, 22:28] = False
    columns = (solid * (np.uint64(1) << np.arange(30, dtype=np.uint64))).sum(2).T
    turn = Rotation.from_euler("ZYX", rng.uniform(-1, 1, 3) * [3, 0.2, 0.2]).as_matrix()
    position = rng.uniform(-0.1, 0.1, 3) + np.array([3, 2.5, 1])
    return solid, World(columns, (0, 0), 0.1), position, turn @ OPTICAL_AXES


def rays(rotation):
    rows, columns = np.indices((LENS.height, LENS.width)).reshape(2, -1)
    pixels = [(columns - LENS.cx) / LENS.fx, (rows - LENS.cy) / LENS.fy, np.ones(len(rows))]
    return (rotation @ pixels).T  # one unit of depth long


def crossings(voxels, position, ray):
    """The depths at which a ray enters and leaves each voxel. It misses if it leaves first."""
    faces = (np.array([voxels, voxels + 1]) / 10 - position) / ray
    return faces.min(0).max(1).clip(0), faces.max(0).min(1)


def one_ray(voxels, *depths):
    for depth in depths:
        voxels.fuse(EYE, np.eye(3)[:1], np.array([depth]), 5, 0, NOBODY, 0)


def corridor():
    voxels = VoxelMap((0, 0, 0), 0.1, (80, 8, 20), 4, 0.37)
    voxels.set_slab(0.7, 1.3)
    return voxels


@pytest.mark.parametrize("seed", range(4))
def test_depth_is_that_of_the_nearest_box_or_the_floor(seed):
    solid, world, position, rotation = scene(seed)
    expected = []
    for ray in rays(rotation):
        enters, leaves = crossings(np.argwhere(solid), position, ray)
        floor = -position[2] / ray[2] if ray[2] < 0 else np.inf
        depth = enters[enters < leaves].min(initial=floor)
        expected.append(depth if depth * np.linalg.norm(ray) <= LENS.range else MISS)
    depth = world.render(Camera(*LENS), position, rotation, NOBODY, 0)
    assert 0 < np.isfinite(expected).sum() < len(expected)
    assert depth.ravel() == pytest.approx(expected, abs=1e-5)


def test_the_camera_sees_other_drones():
    world = World(np.zeros((9, 60), np.uint64), (0, 0), 0.1)
    drones = np.add(EYE, [[3, 0, 0], [-1, 0, 0]])
    depth = world.render(AHEAD, EYE, OPTICAL_AXES, drones, BODY_RADIUS)
    assert depth[0, 0] == pytest.approx(3 - BODY_RADIUS)


@pytest.mark.parametrize("seed", range(3))
def test_an_image_clears_the_voxels_that_its_rays_cross_and_marks_only_solids(seed):
    solid, world, position, rotation = scene(seed)
    camera, voxels = Camera(*LENS), VoxelMap((0, 0, 0), 0.1, solid.shape, 1, 0.37)
    depth = world.render(camera, position, rotation, NOBODY, 0)
    stretch = np.linalg.norm(rays(rotation), axis=1)
    directions = rays(rotation) / stretch[:, None]
    voxels.fuse(position, directions, depth.ravel() * stretch, LENS.range, 0, NOBODY, 0)
    sample = np.random.default_rng(seed).integers(0, solid.shape, (4000, 3))
    crossed = np.zeros(len(sample), bool)
    for ray, end in zip(rays(rotation), depth.ravel(), strict=True):
        enters, leaves = crossings(sample, position, ray)
        crossed |= (enters < leaves) & (enters < min(end, LENS.range / np.linalg.norm(ray)) - 1e-4)
    free = np.array([voxels.occupancy((voxel + 0.5) / 10) == 0 for voxel in sample])
    assert crossed.sum() > 100
    assert (free == crossed).all()
    marked = (voxels.cloud() * 10).astype(int)
    assert len(marked) > 5
    assert solid[tuple(marked.T)].all()


def test_one_look_decides_and_later_ones_add_up():
    voxels, spot = corridor(), (2.45, 0.45, 1.05)
    assert voxels.occupancy(spot) == -1
    one_ray(voxels, 2)
    assert voxels.occupancy(spot) == 100
    one_ray(voxels, *[2] * 9, MISS)  # clamped at 2.20, so one miss leaves 1.58 and two leave 0.96
    assert voxels.occupancy(spot) == 100
    one_ray(voxels, MISS)
    assert voxels.occupancy(spot) == 0
    one_ray(voxels, *[MISS] * 9, *[2] * 5)  # from the clamp at -1.99, it takes six hits
    assert voxels.occupancy(spot) == 0
    one_ray(voxels, 2)
    assert voxels.cloud() == pytest.approx(np.array([spot]))


@pytest.mark.parametrize("depth", [np.nan, -1, 0, 0.05])
def test_a_pixel_without_a_reading_teaches_nothing(depth):
    one_ray(voxels := corridor(), depth)
    assert voxels.occupancy(EYE) == -1


def test_only_the_slab_reaches_the_grid():
    one_ray(voxels := corridor(), 2)
    assert np.argwhere(voxels.grid() == 100).tolist() == [[1, 6]]
    voxels.set_slab(1.2, 1.8)
    assert (voxels.grid() == -1).all()
    voxels.set_slab(0.5, 1.1)
    assert np.argwhere(voxels.grid() == 100).tolist() == [[1, 6]]


def test_what_the_drone_sees_outranks_hearsay():
    voxels = corridor()
    voxels.hear(np.full((8, 80), SEEN_FREE), (0, 0))
    assert voxels.clearance((2.45, 0.45)) > 0.3
    one_ray(voxels, 2)
    assert voxels.clearance((2.45, 0.45)) == pytest.approx(0, abs=1e-6)


def test_the_distance_field_is_exact_as_the_map_changes():
    rng = np.random.default_rng(0)
    voxels = VoxelMap((0, 0, 0), 0.1, (90, 70, 1), 1, 0.37)
    for _ in range(4):
        blocked = rng.random((70, 90)) < 0.004
        voxels.hear(np.where(blocked, SEEN_OCCUPIED, SEEN_FREE), (0, 0))
        walls = np.argwhere(np.pad(blocked, 1, constant_values=True))[:, ::-1] - 1
        for column in rng.integers(0, (179, 139), (300, 2)) / 2:
            nearest = np.hypot(*(np.abs(walls - column) - 0.5).clip(0).T).min() / 10
            assert voxels.clearance((column + 0.5) / 10) == pytest.approx(min(nearest, 1), abs=1e-5)


def test_what_a_teammate_saw_outranks_what_another_passes_on():
    voxels, passed_on = corridor(), np.uint8(1)
    for news, clearance in ((passed_on, 0.4), (SEEN_OCCUPIED, 0), (passed_on, 0), (SEEN_FREE, 0.4)):
        voxels.hear(np.full((8, 80), news), (0, 0))
        assert voxels.clearance((4, 0.4)) == pytest.approx(clearance)
    assert (voxels.news() == passed_on).all()


def test_a_grown_map_is_the_map_that_was_large_all_along():
    _, world, position, rotation = scene(0)
    large = (-0.8, -1.2, 0), 0.1, (80, 72, 30)
    maps = [VoxelMap((1.2, 0.8, 0), 0.1, (36, 36, 30), 4, 0.25), VoxelMap(*large, 4, 0.25)]
    stretch = np.linalg.norm(rays(rotation), axis=1)
    lengths = world.render(Camera(*LENS), position, rotation, NOBODY, 0).ravel() * stretch
    for reach in (1.4, 4):
        for voxels in maps:
            voxels.set_slab(0.7, 1.3)
            voxels.fuse(position, rays(rotation) / stretch[:, None], lengths, reach, 0, NOBODY, 0)
        maps[0] = maps[0].grown(*large)
        assert (maps[0].news() == maps[1].news()).all()
        assert (maps[0].grid() == maps[1].grid()).all()
        assert maps[0].cloud() == pytest.approx(maps[1].cloud())
    assert len(maps[0].cloud()) > 5
    assert set(maps[0].grid().ravel()) == {-1, 0, 100}


def test_true_clearance_is_to_the_solids_at_the_bodys_height():
    solid, world, *_ = scene(0)
    for position in np.random.default_rng(0).uniform((1, 1, 0.2), (5, 4, 2.8), (50, 3)):
        centres = (np.argwhere(solid) + 0.5) / 10
        level = centres[np.abs(centres[:, 2] - position[2]) < 0.15, :2]
        nearest = np.hypot(*(np.abs(level - position[:2]) - 0.05).clip(0).T).min(initial=1)
        assert world.clearance(position[None]) == pytest.approx(nearest)
