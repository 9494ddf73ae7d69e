"""A game in the arena as a GIF: the field from above, and each robot's status bars."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from core_sim.arena import field
from core_sim.arena.games import LIMITS, STEP_SECONDS, Outcome
from core_sim.arrays import Bytes
from viz import style
from viz.gifs import write_gif
from viz.sketch import Sketch

SCALE, MARGIN, HEADER = 0.08, 10, 100  # pixels per millimetre, pixels, pixels
WIDTH, HEIGHT = (round(SCALE * side) + 2 * MARGIN for side in field.SIZE)
TEAMS = style.BLUE, style.RED
ZONE_MARKS = tuple(zip("HHAASM", (*TEAMS, *TEAMS, style.INK, style.INK), strict=True))  # by code
BAR_COLOURS = {"health": style.GREEN, "ammo": style.YELLOW, "heat": style.RED}
LEGEND = "H heals    A ammunition    S no shooting    M no moving"


def draw_game(states: Iterable[np.void], blue: str, red: str, path: Path) -> None:
    """From a record of `Games.state` for each step. It plays in real time."""
    ground = Sketch(
        (WIDTH, HEADER + HEIGHT + 16), (MARGIN, HEADER + HEIGHT - MARGIN), (SCALE, -SCALE)
    )
    ground.box((0, 0), field.SIZE, None, style.WALL)
    for left, right, bottom, top in field.BLOCKS:
        ground.box((left, bottom), (right, top), style.WALL)
    x, y, reach = field.DIAMOND
    ground.polygon([(x + reach, y), (x, y + reach), (x - reach, y), (x, y - reach)], style.WALL)
    page = ground.in_pixels()
    page.text((MARGIN, 14), style.caption(blue), style.BLUE, "lm")
    page.text((WIDTH - MARGIN, 14), style.caption(red), style.RED, "rm")
    page.text((WIDTH / 2, HEADER + HEIGHT + 3), LEGEND)
    write_gif((_frame(ground.copy(), game) for game in states), path, STEP_SECONDS)


def _frame(sketch: Sketch, game: np.void) -> Bytes:
    half_zone = np.array(field.ZONE_SIZE) / 2
    for centre, code, spent in zip(field.ZONE_CENTRES, game["codes"], game["spent"], strict=True):
        letter, colour = ZONE_MARKS[code]
        sketch.box(centre - half_zone, centre + half_zone, None, style.FAINT if spent else colour)
        sketch.text(centre, letter, style.FAINT if spent else colour)

    robots, page = game["robots"], sketch.in_pixels()
    places = np.column_stack([robots["x"], robots["y"]])
    for k, target in enumerate(robots["target"]):
        if target >= 0:
            sketch.line(places[[k, target]], TEAMS[k // 2])
    for k, (robot, at) in enumerate(zip(robots, places, strict=True)):
        colour = TEAMS[k // 2] if robot["health"] else style.FAINT
        angle = np.radians(45 * robot["gun"])
        sketch.line([at, at + 400 * np.array([np.cos(angle), np.sin(angle)])], style.INK, 4)
        sketch.box(at - field.SIDE / 2, at + field.SIDE / 2, colour)
        sketch.text(at, str(k % 2), style.FREE)

        left = MARGIN + k * (WIDTH - MARGIN) / 4
        bans = [name.replace("_", " ") for name in ("no_shoot", "no_move") if robot[name]]
        page.text(
            (left, 38), ", ".join([f"{('blue', 'red')[k // 2]} {k % 2}", *bans]), colour, "lm"
        )
        for row, (name, limit) in enumerate(LIMITS.items()):
            page.text((left, y := 56 + 16 * row), name, anchor="lm")
            page.bar(left + 44, y, 68, robot[name] / limit, BAR_COLOURS[name])
            page.text((left + 116, y), str(robot[name]), anchor="lm")
    outcome = Outcome(game["outcome"]).name.lower().replace("_", " ") if game["outcome"] else ""
    page.text((WIDTH / 2, 14), f"{game['steps'] * STEP_SECONDS:.1f} s  {outcome}")
    return sketch.frame()
