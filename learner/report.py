"""An evaluation's results as a CSV file, tables and figures."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
from scipy.special import stdtrit
from tabulate import tabulate

from core_sim.arrays import Floats
from core_sim.files import replacing, write_csv
from core_sim.metrics import Metrics
from learner.evaluation import Result

# Metric: its heading, and the scale and decimals that it is shown with.
COLUMNS = {
    "success": ("success (%)", 100, 1),
    "exploration_rate": ("explored (%)", 100, 1),
    "completion_time": ("time (s)", 1, 1),
    "mean_path_length": ("mean path (m)", 1, 1),
    "max_path_length": ("max path (m)", 1, 1),
    "overlap": ("overlap (%)", 100, 1),
}
CURVE_POINTS = 200


def interval(values: Floats, maps: Sequence[str]) -> tuple[Floats, Floats]:
    """The mean over episodes (axis 0), and the half-width of its 95% interval.

    Seeds on one map are not independent, so the interval is over the maps' means if there are
    several maps. It is 0 for a single episode.
    """
    names, which = np.unique(maps, return_inverse=True)
    if len(names) > 1:
        sums = np.zeros((len(names), *values.shape[1:]))
        np.add.at(sums, which, values)
        values = (sums.T / np.bincount(which)).T
    if len(values) == 1:
        return values[0], np.zeros_like(values[0])
    error = values.std(0, ddof=1) / np.sqrt(len(values))
    return values.mean(0), stdtrit(len(values) - 1, 0.975) * error


def table(results: Sequence[Result], form: str = "simple") -> str:
    """Means over all episodes, failed ones too, with 95% intervals."""
    rows, groups = [], _grouped(results)
    for (policy, drones), group in groups.items():
        row = [_as_text(policy, form), str(drones), str(len(group))]
        for name, (_, scale, decimals) in COLUMNS.items():
            mean, spread = _summary(group, name, scale)
            plain = name in ("success", "exploration_rate") or len(group) == 1
            row.append(f"{mean:.{decimals}f}" + ("" if plain else f" ± {spread:.{decimals}f}"))
        if len({policy for policy, _ in groups}) > 1:
            row.append(_difference(group, groups[results[0].policy, drones]))
        rows.append(row)
    headings = ["policy", "drones", "episodes", *(heading for heading, *_ in COLUMNS.values())]
    headings += ["time vs first (s)"][: len(rows[0]) - len(headings)]
    align = ["left"] + ["right"] * (len(headings) - 1)
    text = tabulate(rows, headings, form, disable_numparse=True, colalign=align)
    return text.replace(" ± ", r" $\pm$ ") if form.startswith("latex") else text


def write_report(results: Sequence[Result], out: Path) -> None:
    columns = ["policy", "map", "seed", "drones"]
    rows = ({name: getattr(r, name) for name in columns} | asdict(r.metrics) for r in results)
    write_csv(out / "episodes.csv", columns + [metric.name for metric in fields(Metrics)], rows)
    for name, form in (("table.md", "pipe"), ("table.tex", "latex_booktabs")):
        with replacing(out / name) as scratch:
            scratch.write_text(table(results, form) + "\n", "utf-8", "backslashreplace")
    _draw_figures(results, out / "figures")


def _draw_figures(results: Sequence[Result], out: Path) -> None:
    from viz import figures
    from viz.traces import Trace

    groups = _grouped(results)
    curves: dict[str, dict[str, figures.Band]] = defaultdict(dict)
    for (policy, drones), group in groups.items():
        # An episode that has ended keeps its last coverage.
        seconds = np.linspace(0, max(len(r.coverage) for r in group) - 1, CURVE_POINTS)
        values = np.array([np.interp(seconds, range(len(r.coverage)), r.coverage) for r in group])
        band = figures.Band(seconds, *interval(100 * values, [r.map for r in group]))
        curves[f"{drones} drone{'s' * (drones > 1)}"][policy] = band
    figures.draw_bands(curves, "time (s)", "explored (%)", out / "coverage.png")

    sizes = sorted({result.drones for result in results})
    policies = list(dict.fromkeys(result.policy for result in results))
    panels = {
        heading: {
            p: figures.Band(
                np.array(sizes), *np.transpose([_summary(groups[p, n], name, scale) for n in sizes])
            )
            for p in policies
        }
        for name, (heading, scale, _) in COLUMNS.items()
    }
    figures.draw_points(panels, "drones", out / "team_size.png")
    traces = [Trace.model_validate(result.trace) for result in results if result.trace]
    figures.draw_trails(traces, out / "trails.png")


def _grouped(results: Sequence[Result]) -> dict[tuple[str, int], list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.policy, result.drones].append(result)
    return groups


def _values(group: Sequence[Result], name: str) -> Floats:
    return np.array([getattr(result.metrics, name) for result in group], float)


def _summary(group: Sequence[Result], name: str, scale: float) -> tuple[Floats, Floats]:
    return interval(scale * _values(group, name), [result.map for result in group])


def _difference(group: Sequence[Result], first: Sequence[Result]) -> str:
    """Paired by map and launch, which takes most of the noise out."""
    if group is first:
        return ""
    gaps = _values(group, "completion_time") - _values(first, "completion_time")
    mean, spread = interval(gaps, [result.map for result in group])
    return f"{mean:+.1f}" + f" ± {spread:.1f}" * (len(group) > 1)


def _as_text(name: str, form: str) -> str:
    """tabulate escapes LaTeX itself, but not Markdown."""
    name = " ".join(name.split())
    return re.sub(r"([\\`*_|<>\[\]$~&])", r"\\\1", name) if form == "pipe" else name
