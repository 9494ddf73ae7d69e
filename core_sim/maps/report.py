"""What became of each file: as rows, as tables and as a picture."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from tabulate import tabulate

from core_sim.files import replacing, write_csv
from core_sim.maps.collection import Collection, Placement
from core_sim.maps.map import SPLITS, TIERS, Map, cropped
from core_sim.maps.reading import Reading, image_of
from core_sim.maps.sources import MOST_NOTES, some_of

STATUSES = ("usable", "repaired", "duplicate", "skipped", "refused")
TILE, TILES_ACROSS, CAPTION = 200, 8, 30  # pixels, tiles, pixels
SHEET, MOST_DRAWN = 1500, 60  # pixels across, maps
FLOOR_COLOUR, START_COLOUR = (40, 190, 90), (220, 30, 30)


@dataclass
class Row:
    dataset: str
    file: str
    status: str
    reason: str = ""
    tier: str = ""
    split: str = ""
    area: float | None = None  # m²
    density: float | None = None
    same_as: str = ""
    width: float | None = None  # m
    height: float | None = None
    resolution: float | None = None  # m a pixel
    start_x: int | None = None  # pixels
    start_y: int | None = None


def describe(dataset: str, reading: Reading, placement: Placement | None, cell_size: float) -> Row:
    row, site = Row(dataset, str(reading.path), "refused", "; ".join(reading.notes)), reading.map
    if site is None or placement is None:
        return row
    row.area, row.density = site.reachable_cells * cell_size**2, site.density
    row.width, row.height = reading.size(cell_size)
    row.resolution, (row.start_x, row.start_y) = reading.pixel, reading.start_pixel(cell_size)
    row.status, notes = "repaired" if reading.notes else "usable", list(reading.notes)
    if placement.kept is None or placement.split is None:
        row.status = "refused"
    else:
        row.tier, row.split = site.tier(cell_size), SPLITS[placement.split]
        if placement.kept is not reading:
            row.status, row.same_as = "duplicate", str(placement.kept.path)
            notes = ["same layout" if placement.kept.layout == reading.layout else "tiny edit"]
    row.reason = "; ".join(filter(None, [*notes, placement.note]))
    return row


def summary(rows: Sequence[Row], collection: Collection, cell_size: float) -> str:
    counts = Counter((row.dataset, row.status) for row in rows)
    table = [
        [dataset, *(counts[dataset, status] for status in STATUSES)]
        for dataset in dict.fromkeys(row.dataset for row in rows)
    ]
    table.append(["total", *(sum(row.status == status for row in rows) for status in STATUSES)])
    parts = [tabulate(table, ["dataset", *STATUSES], intfmt=",", disable_numparse=[0])]

    reasons = Counter(
        (row.status, note.partition(":")[0])
        for row in rows
        if row.status != "refused"
        for note in row.reason.split("; ")
        if note
    )
    lines = [f"{count:,} {status}: {reason}" for (status, reason), count in reasons.most_common()]
    refused = [row for row in rows if row.status == "refused"]
    lines += [f"refused {row.file}: {row.reason}" for row in refused[:MOST_NOTES]]
    if len(refused) > MOST_NOTES:
        lines.append(f"and {len(refused) - MOST_NOTES:,} more refused")
    parts.append("\n".join(lines))

    sizes = {split: Counter(m.tier(cell_size) for m in collection.split(split)) for split in SPLITS}
    tiers = [[tier, *(sizes[split][tier] for split in SPLITS)] for tier in TIERS]
    parts.append(tabulate(tiers, ["layouts", *SPLITS], intfmt=","))
    return "\n\n".join(filter(None, parts))


def write_rows(rows: Sequence[Row], path: Path) -> None:
    write_csv(path, [column.name for column in fields(Row)], map(asdict, rows))


def draw_readings(readings: Sequence[Reading], cell_size: float, path: Path) -> None:
    """Each file's own picture, with what can be reached in green and the start in red."""
    across = min(math.ceil(math.sqrt(len(readings))), 3)
    side = SHEET // across
    tiles = [_overlay(reading, cell_size, side - 12) for reading in readings]
    rows = [tiles[k : k + across] for k in range(0, len(tiles), across)]
    tops = np.cumsum([0, *(max(tile.height for tile in row) + 2 * CAPTION for row in rows)])
    sheet = Image.new("RGB", (SHEET, tops[-1]), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    for k, (reading, tile) in enumerate(zip(readings, tiles, strict=True)):
        left, top = k % across * side + 6, int(tops[k // across])
        caption = f"{reading.path.name}\n{reading.summary(cell_size).replace('m²', 'm2')}"
        pen.text((left, top + 16), caption, fill="black", font=font)
        sheet.paste(tile, (left, top + 2 * CAPTION - 6))
    with replacing(path) as scratch:
        sheet.save(scratch, "PNG")


def _overlay(reading: Reading, cell_size: float, side: int) -> Image.Image:
    assert reading.map
    image = image_of(reading.path)
    zoom = side / max(image.size)
    width, height = (max(round(pixels * zoom), 1) for pixels in image.size)
    tile = image.resize((width, height), Image.Resampling.BOX).convert("RGB")
    cells = reading.pixel / cell_size  # in a pixel
    right, down = reading.shift
    floor = Image.fromarray(reading.map.reachable * np.uint8(150)).transform(
        tile.size,
        Image.Transform.AFFINE,
        (cells / zoom, 0, right * cells, 0, cells / zoom, down * cells),
    )
    tile.paste(FLOOR_COLOUR, mask=floor)
    x, y = reading.start_pixel(cell_size)
    ImageDraw.Draw(tile).circle((x * zoom, y * zoom), max(side // 100, 4), START_COLOUR)
    return tile


def draw_tiers(maps_by_tier: Mapping[str, Sequence[Map]], cell_size: float, path: Path) -> None:
    """A row of sample maps for each tier, all to one scale."""
    samples = {tier: some_of(maps, TILES_ACROSS) for tier, maps in maps_by_tier.items()}
    largest = max(
        (max(cropped(m.free).shape) for maps in samples.values() for m in maps), default=1
    )
    sheet = Image.new("L", (TILE * TILES_ACROSS, (TILE + CAPTION) * len(samples)), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for row, (tier, maps) in enumerate(samples.items()):
        top, caption = row * (TILE + CAPTION), f"{tier}: {len(maps_by_tier[tier]):,} layouts"
        if maps:
            area = np.median([m.reachable_cells for m in maps_by_tier[tier]]) * cell_size**2
            caption += f", median free area {area:,.0f} square metres"
        pen.text((6, top + 5), caption, fill="black", font=font)
        for column, site in enumerate(maps):
            tile = Image.fromarray(
                np.where(np.pad(cropped(site.free), 2), 225, 60).astype(np.uint8)
            )
            width, height = (max(side * (TILE - 12) // (largest + 4), 1) for side in tile.size)
            tile = tile.resize((width, height), Image.Resampling.BOX)
            sheet.paste(tile, (column * TILE + 6, top + CAPTION))
    with replacing(path) as scratch:
        sheet.save(scratch, "PNG")
