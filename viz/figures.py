"""Figures for a paper."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from core_sim.arrays import Floats
from core_sim.files import replacing
from viz import style
from viz.canvas import Canvas, frame_at
from viz.playback import Playback
from viz.traces import Trace

DPI = 150
PANELS_ACROSS = 3


class Band(NamedTuple):
    x: Floats
    mean: Floats
    spread: Floats  # half the interval's width


Panels = Mapping[str, Mapping[str, Band]]  # by panel, then by policy


def draw_bands(panels: Panels, x_label: str, y_label: str, path: Path) -> None:
    """Curves with shaded intervals."""
    figure, all_axes = _panels(len(panels), (5.2, 3.8))
    for axes, (title, bands) in zip(all_axes, panels.items(), strict=True):
        for k, (band, line) in enumerate(zip(bands.values(), cycle(["-", "--", "-.", ":"]))):
            axes.plot(band.x, band.mean, line, color=style.colour(k), label=str(k))
            low, high = band.mean - band.spread, band.mean + band.spread
            axes.fill_between(band.x, low, high, color=style.colour(k), alpha=0.2, linewidth=0)
        axes.set(title=title, xlabel=x_label, ylabel=y_label, ylim=(0, 101), xlim=(0, None))
    _save(figure, panels, path)


def draw_points(panels: Panels, x_label: str, path: Path) -> None:
    """Points with error bars, one panel for each metric."""
    figure, all_axes = _panels(len(panels), (3.4, 2.7))
    for axes, (title, bands) in zip(all_axes, panels.items(), strict=True):
        for k, (band, marker) in enumerate(zip(bands.values(), cycle("os^Dv"))):
            axes.errorbar(
                *band, marker=marker, ms=4, capsize=2, color=style.colour(k), label=str(k)
            )
        axes.set(xlabel=x_label, ylabel=title, xticks=band.x)
        axes.ticklabel_format(useOffset=False)
    _save(figure, panels, path)


def draw_trails(traces: Sequence[Trace], path: Path) -> None:
    """The last moment of each episode, side by side. They share a map."""
    tiles = []
    for trace in traces:
        playback = Playback(trace)
        frame = frame_at(playback, None, trace.duration)
        frame.links = []
        for sighting in frame.drones.values():
            sighting.decision = None
        canvas = Canvas(playback, trace.policy, DPI, legend=False)
        tiles.append(canvas.draw(frame).copy())
    across = min(len(tiles), PANELS_ACROSS)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % across)
    sheet = np.vstack([np.hstack(tiles[k : k + across]) for k in range(0, len(tiles), across)])
    with replacing(path) as scratch:
        Image.fromarray(sheet[..., :3]).save(scratch)


def _panels(count: int, inches: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    across, down = min(count, PANELS_ACROSS), math.ceil(count / PANELS_ACROSS)
    figure = Figure((inches[0] * across, inches[1] * down), DPI, layout="constrained")
    all_axes = [figure.add_subplot(down, across, k + 1) for k in range(count)]
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color=style.UNKNOWN, linewidth=0.5)
    return figure, all_axes


def _save(figure: Figure, panels: Panels, path: Path) -> None:
    handles, _ = figure.axes[0].get_legend_handles_labels()
    names = [style.caption(name) for name in next(iter(panels.values()))]
    across = min(len(names), 2 * min(len(panels), PANELS_ACROSS))
    legend = figure.legend(handles, names, loc="outside lower center", ncols=across, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    with replacing(path) as scratch:
        figure.savefig(scratch)
