import numpy as np
from scipy import ndimage

from core_sim.maps.sources import find_maps


def test_generated_buildings_have_the_sizes_of_real_floors_and_narrow_doors(settings):
    maps = find_maps(["building/val"], settings.replace(GENERATED_MAPS=(1, 10, 1)))
    assert len({site.packed for site in maps}) == 30
    assert 450 < np.median([site.reachable_cells for site in maps]) * 0.16 < 950
    rooms = []
    for site in maps:  # a square of 1.6 m passes no door, so it tells the rooms apart
        regions, _ = ndimage.label(ndimage.binary_opening(site.free, np.ones((4, 4))))
        rooms += list(np.bincount(regions.ravel())[1:] * 0.16)
    assert 9 < np.median(rooms) < 16


def test_pillars_are_dense_and_thin(settings):
    for site in find_maps(["pillars/val"], settings.replace(GENERATED_MAPS=(1, 3, 1))):
        regions, count = ndimage.label(~site.free)
        assert 3 < site.reachable_cells * 0.16 / count < 16
        assert np.median(np.bincount(regions.ravel())) <= 9


def test_the_generated_split_mixes_five_families(settings):
    maps = find_maps(["generated/val"], settings.replace(GENERATED_MAPS=(1, 1, 1)))
    assert [site.name for site in maps[4:6]] == ["hall_easy_val0", "rooms_medium_val0"]
    assert len(maps) == 15
