"""A patrol as a GIF, a frame for each step: the fire, the flights and the batteries."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from core_sim.arrays import Bytes, Floats
from core_sim.patrol.log import Record
from core_sim.patrol.site import CHARGER, Site
from viz import style
from viz.gifs import write_gif
from viz.sketch import Sketch

SIDE, MARGIN, ROW, COLUMNS = 440, 30, 18, 2  # pixels, but for the columns of battery bars
FRAME_SECONDS = 0.4


def draw_patrol(records: Sequence[Record], site: Site, policy: str, path: Path) -> None:
    """From the log of one episode."""
    write_gif(_frames(records, site, style.caption(policy)), path, FRAME_SECONDS)


def _frames(records: Sequence[Record], site: Site, title: str) -> Iterator[Bytes]:
    far_corner = site.corner + site.cell_size * site.fuel.shape[::-1]
    low, high = np.minimum(site.corner, 0), np.maximum(far_corner, 0)
    scale = SIDE / (high - low).max()
    header = ROW * (1 + math.ceil(len(records[0]["places"]) / COLUMNS))
    size = SIDE + 2 * MARGIN, round(scale * (high - low)[1]) + 2 * MARGIN + header
    blank = Sketch(size, (MARGIN, MARGIN + header) - scale * low, scale)
    blank.in_pixels().text((10, 14), title, anchor="lm")

    total = 0
    for before, now in zip([records[0], *records], records, strict=False):
        sketch, total = blank.copy(), total + sum(now["rewards"])
        burning = np.array([list(row) for row in now["fire"]]) == "#"
        sketch.mask(burning, site.corner, far_corner, style.YELLOW)
        _draw_ground(sketch, site, far_corner)
        _draw_drones(sketch, site, before, now)
        clock = f"{now['time'] / 60:.1f} min    return {total:,.0f}"
        sketch.in_pixels().text((size[0] - 10, 14), clock, anchor="rm")
        yield sketch.frame()


def _draw_ground(sketch: Sketch, site: Site, far_corner: Floats) -> None:
    if site.walls is not None:
        sketch.mask(site.walls, site.corner, far_corner, style.UNKNOWN)
    else:
        for row, column in np.ndindex(site.fuel.shape):
            a = site.corner + site.cell_size * (column, row)
            sketch.box(a, a + site.cell_size, None, style.UNKNOWN)


def _draw_drones(sketch: Sketch, site: Site, before: Record, now: Record) -> None:
    page, states = sketch.in_pixels(), now["state"].split("-")
    for k, state in enumerate(states):
        origin, place = (site.names.index(record["places"][k]) for record in (before, now))
        lost = state in ("M", "F")
        if place != origin:
            sketch.line(site.routes[origin][place], style.colour(k))
            doing = f"flies to {site.names[place]}"
        elif now["actions"][k:][:1] == ["act"]:
            doing = "charges" if place == CHARGER else f"watches {site.names[place]}"
        else:
            doing = "waits"
        colour = style.FAINT if lost else style.colour(k)
        sketch.disc(site.places[place], 15 + 3 * (k % 4), None, colour)
        left, y = 10 + k % COLUMNS * (SIDE / COLUMNS + MARGIN), 14 + ROW * (1 + k // COLUMNS)
        page.bar(left, y, 80, now["batteries"][k] / 100, colour)
        label = f"{now['batteries'][k]:.0f}%  {'exhausted' if lost else doing}"
        page.text((left + 86, y), label, anchor="lm")
    for name, place in zip(site.names, site.places, strict=True):
        sketch.disc(place, 11, style.INK, None)
        sketch.text(place, name, style.FREE)
