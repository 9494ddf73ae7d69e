import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageDraw

from core_sim.errors import InputError
from core_sim.maps.images import write_png
from core_sim.maps.reading import map_files, read_map
from core_sim.maps.sources import find_maps
from tests.helpers import easy_map


def saved(tmp_path, pixels, name="map.png", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(tmp_path / name, **options)
    return tmp_path / name


def read(path):
    return read_map(path, 0.4)


def drawing(wall=0):
    """Two rooms joined by a door, in black on white, with no marker."""
    grey = np.full((60, 100), 255, np.uint8)
    grey[:4] = grey[-4:] = grey[:, :4] = grey[:, -4:] = grey[:40, 30:34] = wall
    return grey


PLAN = drawing()[::2, ::2] == 255


def test_a_dataset_png_follows_the_datasets_rule(tmp_path):
    grey = np.full((21, 31), 127, np.uint8)
    grey[2:19, 2:29], grey[4:8, 4:8], grey[10:16, 20:26], grey[5, 13] = 195, 55, 208, 127
    reading = read(saved(tmp_path, grey))
    expected = np.zeros((11, 16), bool)
    expected[1:9, 1:14], expected[2, 6] = True, False
    assert np.array_equal(reading.map.free, expected)
    assert (reading.map.start, reading.notes) == ((11, 6), ())

    colour = np.dstack([grey] * 3 + [np.full_like(grey, 255)])
    colour[grey == 208] = 255, 216, 0, 255
    assert read(saved(tmp_path, colour)).map == reading.map


@pytest.mark.parametrize("family", ["rooms", "office"])
def test_a_written_map_reads_back_the_same(tmp_path, family):
    site = easy_map(family).turned(5)
    write_png(site, tmp_path / "map.png")
    again = read(tmp_path / "map.png").map
    assert (again.packed, again.start, again.density) == (site.packed, site.start, site.density)


def test_a_dataset_map_saved_as_jpeg_keeps_its_start(tmp_path):
    write_png(site := easy_map(), tmp_path / "map.png")
    again = read(saved(tmp_path, Image.open(tmp_path / "map.png"), "map.jpg", quality=90)).map
    assert np.array_equal(again.free, site.free)
    assert np.abs(np.subtract(again.start, site.start)).max() <= 3


def transparent_paper(grey):
    return Image.fromarray(np.dstack([np.zeros_like(grey)] * 3 + [255 - grey]))


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        *(
            ("a.png", lambda g, m=m: Image.fromarray(g).convert(m))
            for m in ["1", "P", "LA", "RGB", "RGBA"]
        ),
        ("16 bit.png", lambda grey: grey.astype(np.uint16) * 257),
        ("12 bit.pgm", lambda grey: grey.astype(np.uint16) * 257),
        ("float.tif", lambda grey: grey.astype(np.float32) / 255),
        ("print.TIFF", lambda grey: Image.fromarray(grey).convert("CMYK")),
        ("一楼 平面图.PNG", lambda grey: grey),
        ("a.bmp", lambda grey: grey),
        ("a.gif", lambda grey: grey),
        ("photo.JPG", lambda grey: grey),
        ("paper.png", transparent_paper),
        ("charcoal.png", lambda grey: drawing(wall=64)),
    ],
)
def test_a_drawing_reads_alike_however_it_is_saved(tmp_path, settings, capsys, name, convert):
    saved(tmp_path, convert(drawing()), name)
    (site,) = find_maps([str(tmp_path)], settings)
    assert np.array_equal(site.free, PLAN)
    assert site.start[0] > 20, "in the larger room"
    assert "no start marker" in capsys.readouterr().err


def test_a_photo_is_turned_as_a_viewer_turns_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = saved(tmp_path, np.rot90(drawing()), "photo.jpg", exif=exif, quality=95)
    assert np.array_equal(read(path).map.free, PLAN)


@pytest.mark.parametrize("colour", [(255, 216, 0), (255, 255, 0), (208, 208, 208)])
def test_a_marker_in_a_drawing_is_a_patch_not_a_stray_pixel(tmp_path, colour):
    image = Image.fromarray(drawing()).convert("RGB")
    image.putpixel((80, 10), (208, 208, 208))
    assert read(saved(tmp_path, image)).notes
    ImageDraw.Draw(image).rectangle((8, 8, 19, 19), colour)
    reading = read(saved(tmp_path, image))
    assert (reading.map.start, reading.notes) == ((6, 6), ())


def test_sealed_rooms_and_margins_are_not_reachable(tmp_path):
    grey = drawing()
    grey[:, 30:34] = 0
    reading = read(saved(tmp_path, np.pad(grey, 30, constant_values=255)))
    assert reading.map.reachable_cells == 26 * 31
    assert "cannot be reached" in reading.notes[1]


def test_free_space_may_touch_the_border(tmp_path):
    site = read(saved(tmp_path, np.full((41, 61), 255, np.uint8))).map
    assert (site.shape, site.reachable_cells) == ((21, 31), 21 * 31)


def ros_map(tmp_path, invert=False, picture="lab.pgm", **fields):
    """At 0.1 m a pixel: a room with a thin wall, and unknown space to its right."""
    grey = np.full((40, 80), 254, np.uint8)
    grey[:, 60:], grey[:20, 30] = 205, 0
    saved(tmp_path, 255 - grey if invert else grey, picture)
    usual = {"image": picture, "resolution": 0.1, "origin": [-1.0, -0.5, 0], "free_thresh": 0.196}
    lines = [f"{name}: {value}" for name, value in (usual | fields).items()]
    (tmp_path / "lab.yaml").write_text("\ufeff" + "\r\n".join(lines), "utf-8")
    return tmp_path / "lab.yaml"


@pytest.mark.parametrize(
    "options",
    [{}, {"free_thresh": 0.25}, {"invert": True, "negate": 1}, {"picture": "图 1.png"}],
)
def test_a_ros_map_keeps_its_scale_and_its_unknown_is_wall(tmp_path, options):
    expected = np.ones((10, 20), bool)
    expected[:, 15:] = expected[:5, 7] = False
    path = ros_map(tmp_path, **options)
    site = read(path).map
    assert np.array_equal(site.free, expected)
    assert site.start == (2, 8), "the map frame's origin, with y up"
    assert map_files([tmp_path]) == [path]


def test_a_coarse_ros_map_is_enlarged(tmp_path):
    assert read(ros_map(tmp_path, resolution=0.8)).map.shape == (80, 160)


def test_a_ros_image_is_never_read_as_a_drawing(tmp_path):
    path = ros_map(tmp_path)
    assert read(tmp_path / "lab.pgm").map.packed == read(path).map.packed
    path.unlink()
    with pytest.raises(InputError, match="give its YAML"):
        read(tmp_path / "lab.pgm")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"resolution": 0}, "resolution"),
        ({"resolution": 1e6}, "more than 4096 cells"),
        ({"image": "gone.pgm"}, r"gone\.pgm: No such file"),
        ({"origin": "[1, 2"}, "not valid YAML"),
        ({"image": "!!python/object/apply:os.getcwd []"}, "not valid YAML"),
    ],
)
def test_a_bad_ros_map_is_refused(tmp_path, fields, words):
    with pytest.raises(InputError, match=words):
        read(ros_map(tmp_path, **fields))


@pytest.mark.parametrize("side", [9000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    data = bytearray(saved(tmp_path, drawing()).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "map.png").write_bytes(data)
    with pytest.raises(InputError, match="limit of 8192 pixels"):
        read(tmp_path / "map.png")
