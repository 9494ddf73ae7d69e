"""Moments of episodes side by side, to print: what the team knew, and where each drone had been."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from viz import style
from viz.canvas import MAP_COLOURS, MARGIN_CELLS, scale_bar_metres, wedge
from viz.figures import COLUMN_INCHES, printed
from viz.playback import Playback
from viz.traces import Trace

TITLE_INCHES = 0.33


def draw_stills(trace: Trace, times: Sequence[float], stem: Path) -> None:
    """One episode at those times. A time after its end shows the end."""
    playback = Playback(trace)
    _draw([(playback, time, "") for time in dict.fromkeys(np.minimum(times, trace.duration))], stem)


def draw_trails(traces: Sequence[Trace], stem: Path) -> None:
    """The last moment of each episode."""
    _draw([(Playback(t), t.duration, f"{style.caption(t.policy)}\n") for t in traces], stem)


def _draw(panels: Sequence[tuple[Playback, float, str]], stem: Path) -> None:
    across = min(len(panels), 2)
    down = math.ceil(len(panels) / across)
    width, height = np.ptp(_corners(panels[0][0]), axis=0)
    inches = COLUMN_INCHES / across * np.clip(height / width, 0.3, 1.5) + TITLE_INCHES
    with printed(stem, inches * down) as figure:
        for k, (playback, time, title) in enumerate(panels):
            _draw_moment(figure.add_subplot(down, across, k + 1), playback, time, title)


def _draw_moment(axes: Axes, playback: Playback, time: float, title: str) -> None:
    trace, known, free = playback.trace, playback.known(None, time), playback.free
    size, (left, top) = trace.rules.CELL_SIZE, -0.5 - np.array(trace.start_cell)
    extent = size * np.array([left, left + free.shape[1], top + free.shape[0], top])
    axes.imshow(MAP_COLOURS[known * np.where(free, 1, 2)], extent=tuple(extent))
    for drone in range(len(trace.drones)):
        sighting, colour = playback.sighting(drone, time), style.colour(drone)
        axes.fill(*wedge(sighting, trace.rules).T, color=colour, alpha=0.25, linewidth=0)
        axes.plot(*sighting.trail.T, color=colour, linewidth=0.7)
        axes.plot(*sighting.position, "o", ms=3.5, mfc=colour, mec=style.INK, mew=0.4, zorder=3)
    axes.plot(0, 0, "*", ms=5, mfc=style.FREE, mec=style.INK, mew=0.5, zorder=3)  # the launch
    (west, north), (east, south) = _corners(playback)
    share = math.floor(1000 * (known & free).sum() / trace.site.reachable_cells) / 10
    axes.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[], facecolor=style.UNKNOWN)
    axes.set_title(f"{title}{time:.0f} s, {share:.1f}% known", pad=2)
    axes.spines[:].set_visible(False)
    metres = 2 * scale_bar_metres(east - west)
    below = {"bbox_to_anchor": (0, 0), "bbox_transform": axes.transAxes, "borderpad": 0.1}
    bar = AnchoredSizeBar(axes.transData, metres, f"{metres:g} m", "upper left", **below)
    bar.patch.set_visible(False)
    axes.add_artist(bar).set_clip_on(False)


def _corners(playback: Playback) -> np.ndarray:
    """Of the part of the map that is drawn, in metres."""
    cells = np.argwhere(playback.free)[:, ::-1] - playback.trace.start_cell
    corners = [cells.min(0) - MARGIN_CELLS, cells.max(0) + MARGIN_CELLS]
    return np.array(corners) * playback.trace.rules.CELL_SIZE
