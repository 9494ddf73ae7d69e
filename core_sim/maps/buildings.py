"""The 96 floors of real buildings: which they are, and how they are drawn from their sources."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageDraw

from core_sim.arrays import Bools
from core_sim.errors import InputError
from core_sim.maps.cells import DRONE_RADIUS, whole_cells
from core_sim.maps.images import ROS_FREE_GREY, open_image, write_png
from core_sim.maps.map import DATASET_CELL, Map, largest_region, roomiest

BUILDINGS = "buildings"  # their folder in MAP_FOLDER, and their name in --maps

KTH_PATH, KTH_PIXEL = "dataset", 0.1
KTH_FLOORS = {  # by split and building. The others are under 300 m², or fall apart into pieces.
    "train": {
        "A0043001": "0510034689 0510034690 0510034692 0510034693",
        "A0043004": "0510035342 0510035345",
        "A0043008": "50045229 50045230 50045231 50045232 50045233",
        "A0043009": "50032446",
        "A0043012": "0510035739 0510035741 50045366 50045367 50045369",
        "A0043016": "0510035517 0510035519 0510035520",
        "A0043019": "50036893",
        "A0043020": "0510032192 0510032194 0510032196 0510032197 0510032198",
        "A0043022": "50052748 50052749 50052750 50052751 50052752 50052753 50052754",
        "A0043035": "50015847 50015848 50015850",
        "A0043038": "0510045904 0510045905 0510045906 0510045907",
        "A0043040": "50037764 50037765",
        "A0050001": "50056456 50056457 50056458 50056459",
        "A0050002": "50010541",
        "A0050015": "50041169 50041170 50041171 50041172 50041173 50041174 50041175",
        "A0050017": "50041192 50041193 50041194",
        "A0093002": "50025630 50025631 50025632",
    },
    "val": {
        "A0043011": "0510035739 0510035741",
        "A0090001": "0510032258 0510032260 0510032261 0510032262",
        "A0090002": "0510032266 0510032267 0510032268 0510032270 0510032271",
        "A0093001": "0510032260 0510045925",
    },
    "test": {
        "A0043002": "50057022 50057023 50057025",
        "A0043034": "50010535 50010536",
        "A0094001": "50055637 50055638 50055639 50055640 50055641 50055642",
    },
}
IPA_PATH, IPA_PIXEL = "ipa_room_segmentation/common/files/test_maps", 0.05
IPA_FLOORS = ("Freiburg52_scan", "lab_c_scan", "lab_ipa", "office_a", "office_d", "office_g")
IPA_FREE_GREY = 250

CREDIT = """\
These floors are other people's work. Cite them, and keep to their terms.

kth_*: the KTH floor plans (Aydemir, Jensfelt and Folkesson, IROS 2012), drawn from the XML files
in github.com/selimon2000/GNN_Semantic_Map_Prediction, which has no licence file.

The rest: Bormann, Jordan, Li, Hampp and Hägele, ICRA 2016, from
github.com/ipa320/ipa_coverage_planning. LGPL, for academic and non-commercial use.
"""


def write_floors(kth: Path, ipa: Path, folder: Path) -> None:
    """From checkouts of the two repositories, as `plans` at their own scale and as `cells`."""
    for split, name, free, pixel in _floors(kth, ipa):
        plan = folder / "plans" / split / f"{name}.png"
        plan.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(free * np.uint8(ROS_FREE_GREY)).save(plan)
        plan.with_suffix(".yaml").write_text(
            f"image: {plan.name}\nresolution: {pixel}\norigin: [0.0, 0.0, 0.0]\nnegate: 0\n"
            "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
        )
        cells = _benchmark_cells(free, pixel)
        write_png(Map.of(name, cells, roomiest(cells)), folder / "cells" / split / plan.name)
    (folder / "CREDIT.txt").write_text(CREDIT, "utf-8")


def _floors(kth: Path, ipa: Path) -> Iterator[tuple[str, str, Bools, float]]:
    for split, buildings in KTH_FLOORS.items():
        for building, numbers in buildings.items():
            for number in numbers.split():
                files = sorted(kth.glob(f"{KTH_PATH}/{building}/raw/{number}*.xml"))
                if not files:
                    raise InputError(f"the KTH plans have no floor {number} of {building}")
                free = largest_region(_kth_plan(files[-1]))  # a few numbers have several storeys
                yield split, f"kth_{building}_{number}", free, KTH_PIXEL
    for floor in IPA_FLOORS:
        for theirs, ours in (("", ""), ("_furnitures", "_furnished")):
            grey = np.asarray(open_image(ipa / IPA_PATH / f"{floor}{theirs}.png").convert("L"))
            yield "test", floor.lower() + ours, largest_region(grey >= IPA_FREE_GREY), IPA_PIXEL


def _kth_plan(path: Path) -> Bools:
    """Each `space` is a room, and its segments of type `Portal` are doors."""
    floor = ElementTree.parse(path).getroot()
    scale = next(floor.iter("Scale")).attrib
    metres = float(scale["RealDistance"]) / float(scale["PixelDistance"])
    rooms = [list(space.iter("linesegment")) for space in floor.iter("space")]
    segments = [segment.attrib for room in rooms for segment in room]
    ends = metres * np.array([[(s["x1"], s["y1"]), (s["x2"], s["y2"])] for s in segments], float)
    corner = ends.min((0, 1)) - 1
    width, height = ((ends.max((0, 1)) + 1 - corner) / KTH_PIXEL).astype(int).tolist()
    ends = (ends - corner) / KTH_PIXEL
    pen = ImageDraw.Draw(image := Image.new("L", (width, height)))
    for contour in np.split(ends[:, 0], np.cumsum([len(room) for room in rooms])):
        if len(contour) > 2:
            pen.polygon(contour.ravel().tolist(), 255)
    is_door = np.array([segment["type"] == "Portal" for segment in segments])
    for wall in ends[~is_door]:
        pen.line(wall.ravel().tolist(), 0, 2)
    for door in ends[is_door]:
        pen.line(door.ravel().tolist(), 255, 7)  # through the wall between two rooms' contours
    return np.asarray(image) > 0


def _benchmark_cells(free: Bools, pixel: float) -> Bools:
    """The wholly free cells, and those on the centre lines of where a drone fits.

    Figures are published on these cells, so they do not follow the way that plans are read.
    """
    from scipy import ndimage  # slow to import
    from skimage.morphology import skeletonize

    fits = ndimage.distance_transform_edt(free) * pixel > DRONE_RADIUS - 1e-9
    lines = skeletonize(largest_region(fits))
    falling, rising = lines[:-1, :-1] & lines[1:, 1:], lines[:-1, 1:] & lines[1:, :-1]
    lines[1:, :-1] |= falling  # no diagonal steps
    lines[1:, 1:] |= rising
    ratio = DATASET_CELL / pixel
    return np.pad(largest_region(whole_cells(free, ratio) | ~whole_cells(~lines, ratio)), 1)
