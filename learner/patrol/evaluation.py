"""Running a policy, in the simulator or on PX4."""

import argparse
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any

from tabulate import tabulate

from core_sim.errors import InputError
from core_sim.files import write_csv
from core_sim.patrol.log import open_log, record
from core_sim.patrol.round_robin import round_robin
from core_sim.patrol.rules import Patrol, Policy, play
from core_sim.patrol.site import Site
from core_sim.results import policy_record, results_folder
from learner.patrol.settings import MOST_EPISODES, Settings
from learner.patrol.table import Table
from learner.patrol.task import as_policy, identity

OUTPUTS = ("patrols.csv", "logs/patrol_[0-9]*.jsonl", "gifs/patrol_[0-9]*.gif")


def evaluate(args: argparse.Namespace, site: Site, settings: Settings) -> None:
    if args.episodes > MOST_EPISODES:
        raise InputError(f"--episodes {args.episodes}: the limit is {MOST_EPISODES:,}")
    policies = {name: policy_named(name, site, settings) for name in args.policy}
    made_by = _record(args.policy, args.map, site, settings) | {"episodes": args.episodes}
    with results_folder(args.out / "patrol_run.json", OUTPUTS, args.overwrite, made_by):
        _compare(policies, args, site, settings)


def _compare(
    policies: Mapping[str, Policy], args: argparse.Namespace, site: Site, settings: Settings
) -> None:
    rows, table = [], []
    for number, (name, policy) in enumerate(policies.items()):
        patrols, first = [Patrol(site, settings, seed) for seed in range(args.episodes)], []
        log = args.out / "logs" / f"patrol_{number}.jsonl"
        with open_log(log, site, settings) if args.logs else nullcontext() as write:
            for patrol in play(patrols, policy):
                if write:
                    write(record(patrol))
                if args.gifs and patrol is patrols[0]:
                    first.append(record(patrol))
        if args.gifs:
            from viz.patrol import draw_patrol

            draw_patrol(first, site, name, args.out / "gifs" / f"patrol_{number}.gif")
        rows += [{"policy": name, "seed": patrol.seed, **patrol.metrics()} for patrol in patrols]
        table.append({"policy": name, **mean_metrics(patrols)})
    write_csv(args.out / "patrols.csv", list(rows[0]), rows)
    print(tabulate(table, "keys"))


def fly(args: argparse.Namespace, site: Site, settings: Settings) -> None:
    from core_sim.patrol.px4 import px4_fleet

    policy = policy_named(args.policy, site, settings)
    signal.signal(signal.SIGHUP, signal.default_int_handler)  # a closed terminal lands them too
    log = args.out / "logs" / time.strftime("flight_%Y%m%d-%H%M%S.jsonl")
    made_by = _record([args.policy], args.map, site, settings)
    with (
        results_folder(log.with_suffix(".json"), [log.name], False, made_by),
        px4_fleet(site, settings) as fleet,
        open_log(log, site, settings) as write,
    ):
        for patrol in play([Patrol(site, settings, args.seed, fleet)], policy):
            write(record(patrol))
            print(f"{patrol.time:6.0f} s  {patrol.state}  {patrol.total_reward:.0f}", flush=True)
    print(f"landed; log: {log}")


def _record(
    policies: Sequence[str], source: str | None, site: Site, settings: Settings
) -> dict[str, Any]:
    return {
        "settings": settings.model_dump(),
        "policies": [policy_record(name, ["round_robin"]) for name in policies],
        "maps": [{"name": source or "raster", "places": site.layout}],
    }


def policy_named(name: str, site: Site, settings: Settings) -> Policy:
    if name == "round_robin":
        return round_robin
    if not (path := Path(name)).is_file():
        raise InputError(f"{name}: neither a file nor round_robin")
    if path.suffix.lower() == ".json":
        return Table(site, settings).load(path).act
    from learner.dqn.network import load_network

    return as_policy(load_network(path, identity(site, settings)).act)


def mean_metrics(patrols: Sequence[Patrol]) -> dict[str, float]:
    metrics = [patrol.metrics() for patrol in patrols]
    return {name: fmean(each[name] for each in metrics) for name in metrics[0]}
