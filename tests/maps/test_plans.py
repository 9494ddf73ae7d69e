import csv
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from core_sim.errors import InputError
from core_sim.maps.__main__ import main
from core_sim.maps.generate import generate
from core_sim.maps.images import write_png
from core_sim.maps.map import cropped
from core_sim.maps.reading import read_map
from core_sim.maps.sources import find_maps
from tests.helpers import easy_map
from tests.maps.drawings import CLEAR, MARGIN, UNCLEAR, YELLOW, Sheet, box, grey, offices

SHEET = Sheet(offices())
THRESHOLDS = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(image, name="plan.png", **fields):
    image.save(name)
    if fields:
        fields = {"image": name, "resolution": 0.2} | fields
        Path("plan.yaml").write_text("".join(f"{k}: {v}\n" for k, v in fields.items()))
    return Path(name)


def area(path, cell_size=0.4):
    return read_map(path, cell_size).map.reachable_cells * cell_size**2


def about(expected):
    return pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("name", CLEAR)
def test_an_ordinary_drawing_reads_as_its_building(name):
    assert area(saved(CLEAR[name](SHEET), name)) == about(SHEET.area)


@pytest.mark.parametrize("name", CLEAR | UNCLEAR)
def test_no_drawing_gives_a_wrong_area_without_a_word(name):
    building = cropped(generate("building", None, 3, 0.4).free)
    for sheet in (SHEET, Sheet(np.ones((40, 50), bool)), Sheet(building)):
        try:
            found = area(saved((CLEAR | UNCLEAR)[name](sheet), name))
        except InputError as error:
            assert re.search(r"\.yaml beside it: image: ", str(error))
        else:
            assert found == pytest.approx(sheet.area, rel=0.05)


def two_plans():
    return Image.fromarray(np.hstack([grey(SHEET.page()), grey(SHEET.page())]))


WALLS = [MARGIN - 1, MARGIN - 1, SHEET.width - MARGIN, SHEET.height - MARGIN]
CORNERS = [WALLS[:2], [WALLS[2], WALLS[1]], WALLS[2:], [WALLS[0], WALLS[3]]]


@pytest.mark.parametrize(
    ("image", "cause", "fields"),
    [
        (UNCLEAR["wide entrance.png"](SHEET), "open to the outside.*outline:", {"outline": WALLS}),
        (UNCLEAR["frame and entrance.png"](SHEET), "a frame.*outline:", {"outline": CORNERS}),
        (two_plans(), "separate spaces.*start:", {"start": [70, 70]}),
        (UNCLEAR["four times the size.png"](SHEET), "thick.*resolution:", {"resolution": 0.05}),
        (UNCLEAR["survey.png"](SHEET), "a ROS map.*resolution:", {"resolution": 0.2}),
        (UNCLEAR["survey.jpg"](SHEET), "a ROS map.*resolution:", {"resolution": 0.2}),
    ],
)
def test_a_refusal_names_the_cause_and_the_line_that_settles_it(image, cause, fields):
    with pytest.raises(InputError, match=cause):
        area(saved(image))
    assert area(saved(image, **fields)) == about(SHEET.area)


def test_the_thresholds_that_a_refusal_offers_give_the_areas_that_it_names():
    image = box(SHEET.page(), (MARGIN, MARGIN, MARGIN + 31, MARGIN + 39), (190, 190, 190))
    with pytest.raises(InputError, match="could be wall") as refusal:
        area(saved(image))
    areas, thresholds = (re.findall(p, str(refusal.value)) for p in (r"(\d+) m²", r"(\S+) for "))
    found = [area(saved(image, free_thresh=threshold)) for threshold in thresholds]
    assert found == about([float(value) for value in areas])
    assert found == about([SHEET.area - 51.2, SHEET.area])


def test_a_single_room_on_black_needs_its_polarity():
    sheet = Sheet(np.ones((40, 50), bool))
    image = CLEAR["white on black.png"](sheet)
    with pytest.raises(InputError, match="negate: 1"):
        area(saved(image))
    assert area(saved(image, negate=1)) == about(sheet.area)


def test_an_open_field_needs_a_marker_or_an_outline():
    field = box(Image.new("RGB", (100, 80), "white"), (40, 30, 59, 49), "black")
    with pytest.raises(InputError, match="outline: page"):
        area(saved(field))
    assert area(saved(box(field.copy(), (8, 8, 15, 15), YELLOW))) == about(304)
    assert area(saved(field, outline="page")) == about(304)


@pytest.mark.parametrize("name", ["frame.png", "frame at the edge.png", "entrance.png"])
def test_a_drawing_under_a_map_server_file_is_still_a_building(name):
    image = CLEAR[name](SHEET)
    assert area(saved(image, **THRESHOLDS)) == about(SHEET.area)


def test_transparent_is_unknown_in_scale_mode():
    tones = grey(SHEET.page(entrance=30))
    alpha = np.zeros_like(tones)
    alpha[MARGIN - 2 : 2 - MARGIN, MARGIN - 2 : 2 - MARGIN] = 255
    image = Image.fromarray(np.dstack([tones, alpha]))
    assert area(saved(image, mode="scale")) == about(SHEET.area)


def test_only_a_marker_on_the_floor_is_the_start():
    image = box(CLEAR["yellow legend.png"](SHEET), (170, 130, 175, 135), YELLOW)
    assert read_map(saved(image), 0.4).start_pixel(0.4) == (173, 133)
    shifted = image.crop((1, 0, *image.size))
    assert read_map(saved(shifted, start=[70, 64]), 0.4).start_pixel(0.4) == (70, 65)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"start": [59, 59]}, "is in a wall"),
        ({"start": [9000, 5]}, "is in a wall, or beyond"),
        ({"start": [5, 5]}, "enclose no floor"),
        ({"outline": [1, 2]}, "outline: write"),
        ({"resolution": "5 cm"}, "resolution"),
        ({"start": "[1, 2"}, "not valid YAML"),
    ],
)
def test_a_fault_in_the_yaml_file_refuses_its_image_too(fields, words):
    with pytest.raises(InputError, match=words):
        area(saved(SHEET.page(), "any name.png", **fields))


def test_a_fine_soft_scan_keeps_its_area():
    image = SHEET.page().resize((10 * SHEET.width, 10 * SHEET.height), Image.Resampling.BILINEAR)
    assert area(saved(image, "scan.jpg", resolution=0.02)) == about(SHEET.area)


def test_narrow_doors_stay_open_at_every_offset():
    tones = np.zeros((136, 648), np.uint8)
    tones[8:48, 8:-8] = 254
    for room in range(8):
        left = 8 + 80 * room
        tones[56:128, left : left + 72] = tones[48:56, left + 16 + room : left + 30 + room] = 254
    assert area(saved(Image.fromarray(tones), resolution=0.05, **THRESHOLDS)) == about(169)


def test_a_slanted_door_stays_open_in_the_datasets_palette():
    y, x = np.indices((60, 60))
    is_wall = (np.abs(x + y - 60) < 4) & (np.abs(x - y) > 2)
    tones = np.pad(np.where(is_wall, 127, 195).astype(np.uint8), 4, constant_values=127)
    tones[10:14, 10:14] = 208
    assert area(saved(Image.fromarray(tones))) > 110


@pytest.mark.parametrize("cell_size", [0.1, 0.2, 0.3, 0.5])
def test_cell_size_changes_only_the_grain(settings, cell_size):
    write_png(easy_map(), Path("map/maps_test_MARVEL/a.png"))
    main(["build", f"--set=CELL_SIZE={cell_size}"])
    settings = settings.replace(GENERATED_MAPS=(1, 1, 1))
    plan = saved(CLEAR["entrance.png"](SHEET))
    for source in (str(plan), "map", "all/test", "rooms/test/rooms_easy_test0"):
        (usual,) = find_maps([source], settings)
        (other,) = find_maps([source], settings.replace(CELL_SIZE=cell_size))
        ratio = other.reachable_cells * cell_size**2 / (usual.reachable_cells * 0.16)
        assert ratio == pytest.approx(1, abs=0.01 if cell_size < 0.3 else 0.1)
        starts = np.add(usual.start, 0.5) * 0.4, np.add(other.start, 0.5) * cell_size
        assert starts[1] == pytest.approx(starts[0], abs=cell_size)
        write_png(other, Path("again.png"), cell_size)
        assert read_map(Path("again.png"), cell_size).map.packed == other.packed


def test_loading_says_what_it_read_and_check_draws_it(settings, capsys):
    plan = saved(box(CLEAR["frame.png"](SHEET), (170, 130, 175, 135), YELLOW))
    line = "plan.png: 26.8 x 18.8 m at an assumed 0.2 m a pixel, 467 m² reachable, start at pixel "
    find_maps([str(plan)], settings)
    assert capsys.readouterr().err == f"{line}(173, 133)\n"
    main(["check", str(plan), "--out", "out"])
    assert line in capsys.readouterr().out
    (row,) = csv.DictReader(Path("out/maps.csv").read_text("utf-8").splitlines())
    assert (row["width"], row["start_x"], row["start_y"]) == ("26.8", "173", "133")
    red, green, _ = np.asarray(Image.open("out/read.png"), int).transpose(2, 0, 1)
    zoom = 1488 / SHEET.width
    assert np.count_nonzero(green > red + 50) / zoom**2 * 0.04 == about(SHEET.area)
    start = (np.argwhere(red > green + 150).mean(0) - (54, 6)) / zoom
    assert start == pytest.approx((133, 173), abs=1)
