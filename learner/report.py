"""An evaluation's results as CSV files, tables and figures."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.special import stdtrit
from tabulate import tabulate

from core_sim.arrays import Floats
from core_sim.files import replacing, write_csv
from core_sim.metrics import Metrics
from learner.evaluation import MEASURES, Result

Key = TypeVar("Key", bound=Hashable)
Condition = tuple[tuple[str, Any], ...]  # what a row's policies share: a sweep's values, and drones


class Column(NamedTuple):
    heading: str
    scale: float = 1
    decimals: int = 1


METRICS = tuple(dict.fromkeys([*(metric.name for metric in fields(Metrics)), *MEASURES]))
COLUMNS = {name: Column(name.replace("_", " ")) for name in METRICS} | {
    "success": Column("success (%)", 100),
    "exploration_rate": Column("explored (%)", 100),
    "completion_time": Column("time (s)"),
    "mean_path_length": Column("mean path (m)"),
    "max_path_length": Column("max path (m)"),
    "overlap": Column("overlap (%)", 100),
    "time_to_90": Column("time to 90% (s)"),
    "length_to_90": Column("path to 90% (m)"),
    "least_informed_rate": Column("least informed (%)", 100),
    "bytes_sent": Column("sent (kB)", 1e-3),
    "linked_share": Column("linked (%)", 100),
    "total_turning": Column("turning (turns)", 1 / 360),
    "area": Column("area (m2)", 1, 0),
    "coverage_auc": Column("coverage AUC (%)", 100),
    "work_spread": Column("work spread (%)", 100),
    "decision_ms": Column("decision (ms)", 1, 3),
}
USUAL = METRICS[:6]  # of a table
CURVE_POINTS = 200
# What `write_report` writes, as patterns.
REPORT_FILES = ("episodes.csv", "timing.csv", "table.md", "table.tex") + tuple(  # noqa: RUF005
    f"figures/{stem}.{suffix}"
    for stem in ("coverage", "team_size", "trails", "vary_[A-Z]*")
    for suffix in ("pdf", "png")
)


def interval(values: Floats, maps: Sequence[Any]) -> tuple[Floats, Floats]:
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


def pooled_interval(values: Floats, group: Sequence[Result]) -> tuple[Floats, Floats]:
    """As `interval`, but over a pooled policy's training seeds as well as over the maps.

    The two t intervals are added in quadrature, which errs on the wide side.
    """
    maps = [result.map for result in group]
    units = maps if len(set(maps)) > 1 else [result.seed for result in group]
    spreads = _spread(values, units), _spread(values, [result.member for result in group])
    return interval(values, units)[0], np.hypot(*spreads)


def table(results: Sequence[Result], form: str = "simple", metrics: Sequence[str] = USUAL) -> str:
    """Means over all episodes, failed ones too, with 95% intervals."""
    rows, groups = [], _grouped(results, lambda r: (r.policy, _condition(r)))
    for (policy, condition), group in groups.items():
        row = {"policy": policy} | {name: shown(value) for name, value in condition}
        row["runs"] = str(len({result.member for result in group}))
        row["episodes"] = str(len(group))
        for name in metrics:
            (mean, spread), decimals = _summary(group, name), COLUMNS[name].decimals
            plain = name in ("success", "exploration_rate") or len(group) == 1
            text = f"{mean:.{decimals}f}" + ("" if plain else f" ± {spread:.{decimals}f}")
            row[COLUMNS[name].heading] = text
        row["time vs first (s)"] = _difference(group, groups[results[0].policy, condition])
        own = dict.fromkeys(label({k: v}) for r in group for k, v in r.own_settings.items())
        rows.append(row | {"own settings": ", ".join(own)})
    nothing = {"runs": "1", "time vs first (s)": "", "own settings": ""}
    headings = [name for name in rows[0] if any(row[name] != nothing.get(name) for row in rows)]
    cells = [[_as_text(row[name], form) for name in headings] for row in rows]
    align = ["left" if name in ("policy", "own settings") else "right" for name in headings]
    text = tabulate(cells, headings, form, disable_numparse=True, colalign=align)
    return text.replace(" ± ", r" $\pm$ ") if form.startswith("latex") else text


def write_episodes(results: Sequence[Result], out: Path) -> None:
    """Times go into a file of their own, so that a rerun gives the same `episodes.csv`."""
    is_pooled = any(result.member for result in results)
    repeatable = [name for name in METRICS if name != "decision_ms"]
    for file, metrics in (("episodes.csv", repeatable), ("timing.csv", ["decision_ms"])):
        rows = [
            {"policy": r.policy, "map": r.map, "seed": r.seed, "drones": r.drones}
            | {name: r.value(name) for name in metrics}
            | ({"member": r.member} if is_pooled else {})
            | {name: _plain(value) for name, value in r.varied.items()}
            for r in results
        ]
        write_csv(out / file, list(rows[0]), rows)


def write_report(results: Sequence[Result], out: Path, metrics: Sequence[str] = USUAL) -> None:
    write_episodes(results, out)
    for name, form in (("table.md", "pipe"), ("table.tex", "latex_booktabs")):
        with replacing(out / name) as scratch:
            scratch.write_text(table(results, form, metrics) + "\n", "utf-8", "backslashreplace")
    _draw_coverage(results, out / "figures" / "coverage")
    for axis, _ in _condition(results[0]):
        stem = "team_size" if axis == "drones" else f"vary_{axis}"
        _draw_sweep(results, axis, metrics, out / "figures" / stem)
    _draw_trails(results, out / "figures" / "trails")


def shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def label(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in settings.items())


def _draw_coverage(results: Sequence[Result], stem: Path) -> None:
    from viz.figures import Band, draw_bands
    from viz.style import captions

    curves: dict[str, dict[str, Band]] = defaultdict(dict)
    names = captions([result.policy for result in results])
    for (policy, condition), group in _grouped(
        results, lambda r: (r.policy, _condition(r))
    ).items():
        # An episode that has ended keeps its last coverage.
        seconds = np.linspace(0, max(len(r.coverage) for r in group) - 1, CURVE_POINTS)
        values = np.array([np.interp(seconds, range(len(r.coverage)), r.coverage) for r in group])
        title = "\n".join(_words(*part) for part in condition)
        curves[title][names[policy]] = Band(seconds, *pooled_interval(100 * values, group))
    draw_bands(curves, "time (s)", "explored (%)", stem, (0, 101))


def _draw_sweep(results: Sequence[Result], axis: str, metrics: Sequence[str], stem: Path) -> None:
    """Each metric against one axis, with a line for each policy and each value of the others."""
    from viz.figures import Band, draw_points
    from viz.style import captions

    axes = _grouped([part for r in results for part in set(_condition(r))], lambda part: part[0])
    others = [name for name, parts in axes.items() if name != axis and len(set(parts)) > 1]
    names = captions([result.policy for result in results])

    def line(result: Result) -> str:
        parts = (_words(*part) for part in _condition(result) if part[0] in others)
        return ", ".join([names[result.policy], *parts])

    def value(result: Result) -> Any:
        return dict(_condition(result))[axis]

    values = list(dict.fromkeys(map(value, results)))
    if are_numbers := all(type(v) in (int, float) for v in values):
        values.sort()
    to_scale = are_numbers and all(map(math.isfinite, values))
    places = dict(zip(values, values if to_scale else range(len(values)), strict=True))
    panels: dict[str, dict[str, Band]] = defaultdict(dict)
    for name, on_line in _grouped(results, line).items():
        points = sorted(_grouped(on_line, lambda r: places[value(r)]).items())
        for metric in metrics:
            rows = [(x, *_summary(group, metric)) for x, group in points]
            panels[COLUMNS[metric].heading][name] = Band(*np.array(rows, float).T)
    draw_points(panels, axis, {x: shown(v) for v, x in places.items()}, stem)


def _draw_trails(results: Sequence[Result], stem: Path) -> None:
    from viz.stills import draw_trails
    from viz.traces import Trace

    firsts = _grouped([result for result in results if result.trace], lambda r: r.policy)
    draw_trails([Trace.model_validate(group[0].trace) for group in firsts.values()], stem)


def _condition(result: Result) -> Condition:
    return (*((k, v) for k, v in result.varied.items() if k != "DRONES"), ("drones", result.drones))


def _words(name: str, value: Any) -> str:
    return f"{value} drone{'s' * (value > 1)}" if name == "drones" else label({name: value})


def _grouped(items: Sequence[Any], key: Callable[[Any], Key]) -> dict[Key, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _values(group: Sequence[Result], name: str) -> Floats:
    return np.array([result.value(name) for result in group], float)


def _summary(group: Sequence[Result], name: str) -> tuple[Floats, Floats]:
    return pooled_interval(COLUMNS[name].scale * _values(group, name), group)


def _spread(values: Floats, units: Sequence[Any]) -> Floats:
    return interval(values, units)[1] * (len(set(units)) > 1)


def _difference(group: Sequence[Result], first: Sequence[Result]) -> str:
    """Paired by map and launch, which takes most of the noise out."""
    if group is first:
        return ""
    times, firsts = (_values(each, "completion_time") for each in (group, first))
    launches = _grouped(first, lambda r: (r.map, r.seed))
    gaps = times - [_values(launches[r.map, r.seed], "completion_time").mean() for r in group]
    mean, spread = pooled_interval(gaps, group)
    spread = np.hypot(spread, _spread(firsts, [result.member for result in first]))
    return f"{mean:+.1f}" + f" ± {spread:.1f}" * (len(group) > 1)


def _plain(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_text(name: str, form: str) -> str:
    """tabulate escapes LaTeX itself, but not Markdown."""
    name = " ".join(name.split())
    return re.sub(r"([\\`*_|<>\[\]$~&])", r"\\\1", name) if form == "pipe" else name
