"""The table and the plot of docs/results.md: a policy against the best heuristic, on test maps."""

import argparse
import math
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate

from core_sim.maps.map import TIERS
from core_sim.maps.sources import find_maps, some_of
from core_sim.settings import load_settings
from learner.evaluation import evaluate
from learner.players import named_player
from learner.report import interval

SEEDS = 3
RIVALS = ("coordinated", "tour")


class Row(NamedTuple):
    name: str
    maps: str
    changes: dict
    metric: str = "completion_time"
    limit: int | None = None


def rows(marvel):
    def on_marvel(name, **changes):
        return Row(f"MARVEL, {name}", marvel, changes | {"COMM_RANGE": math.inf}, "max_path_length")

    everyone = {"SUCCESS_SCOPE": "every_drone"}
    racer = {"FOV": 79, "SENSOR_RANGE": 4.5, "YAW_MODE": "path"}
    return [
        on_marvel("4 drones"),
        on_marvel("4 drones, target_seen", REPLAN="target_seen"),
        *(on_marvel(f"{drones} drones", DRONES=drones) for drones in (2, 8, 12)),
        *(Row(tier, f"{tier}/test", {}, limit=150) for tier in TIERS),
        *(Row(f"{tier}, every_drone", f"{tier}/test", everyone, limit=150) for tier in TIERS),
        Row("RACER's camera", "all/test", racer, limit=45),
        Row("warehouses", "warehouse/test", {}, limit=150),
    ]


def compare(row, policy):
    """The row's cells; and the policy's change from the best heuristic, with its interval, in %."""
    settings, names = load_settings(**row.changes), (*RIVALS, policy)
    maps = some_of(find_maps([row.maps], settings), row.limit)
    results = evaluate([named_player(n, settings) for n in names], maps, settings, seeds=SEEDS)
    values, successes = (
        np.reshape([getattr(r.metrics, metric) for r in results], (len(names), -1))
        for metric in (row.metric, "success")
    )
    best = values[values[:-1].mean(1).argmin()]
    gap = interval(100 * (values[-1] - best) / best.mean(), [r.map for r in results[: len(best)]])
    unit = "s" if row.metric == "completion_time" else "m"
    cells = [f"{row.name} ({unit})", len(maps), *(f"{mean:.1f}" for mean in values.mean(1))]
    shares = " / ".join(f"{100 * share:.4g}" for share in successes.mean(1).round(3))
    cells += ["{:+.1f} ± {:.1f}".format(*gap), shares]
    print(*cells, sep=" | ", file=sys.stderr)  # the whole table takes tens of minutes
    return cells, gap


def draw(names, gaps, path):
    figure = Figure((6.4, 4), 110, layout="constrained")
    axes, (means, spreads) = figure.add_subplot(), np.transpose(gaps)
    axes.barh(names, means, xerr=spreads, color="#0072b2", capsize=2)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlabel="change from the best heuristic (%); lower is better")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.results", description=__doc__)
    parser.add_argument("--policy", default="pretrained")
    parser.add_argument("--marvel-maps", default="map/maps_test_MARVEL")
    parser.add_argument("--plot", type=Path, default="results.png")
    args = parser.parse_args()
    tests = rows(args.marvel_maps)
    cells, gaps = zip(*(compare(row, args.policy) for row in tests), strict=True)
    policies = (f"`{name}`" for name in (*RIVALS, args.policy))
    headings = ["Test", "Maps", *policies, "Against the best (%)", "Success (%)"]
    print(tabulate(cells, headings, "github", disable_numparse=True))
    draw([row.name for row in tests], gaps, args.plot)


if __name__ == "__main__":
    main()
