"""Compare policies on the same maps and launches."""

import argparse
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from core_sim.errors import InputError, run_command
from core_sim.maps import Map
from core_sim.maps.sources import MAPS_HELP, find_maps, some_of
from core_sim.options import Parser, add_set_option, count, folder_name, parse_changes
from core_sim.results import add_overwrite_option, file_record, map_record, results_folder
from core_sim.settings import MapSettings, Settings, load_settings
from learner.evaluation import Result, file_stems, play_episodes
from learner.folders import new_results
from learner.players import NAMES, Player, named_players
from learner.report import METRICS, REPORT_FILES, USUAL, label, table, write_episodes, write_report

OUTPUTS = (
    *REPORT_FILES,
    "traces/*_n[0-9]*_s[0-9]*.json",
    *(f"gifs/{view}/*_n[0-9]*_s[0-9]*.*" for view in ("global", "robot_[0-9]*")),
)
MOST_VARIANTS = 200


class Variant(NamedTuple):
    """One point of a sweep, or the whole of a plain evaluation."""

    varied: dict[str, Any]
    settings: Settings
    maps: list[Map]
    players: list[Player]


def main(argv: Sequence[str] | None = None) -> None:
    args = parse(argv)
    compare(args, prepare(args))


def compare(args: argparse.Namespace, variants: Sequence[Variant]) -> None:
    out = args.out or (Path("results", args.name) if args.name else new_results())
    with results_folder(out / "run.json", OUTPUTS, args.overwrite, record(args, variants)):
        results = _play(variants, args, out)
        write_report(results, out, args.metrics)
    print(table(results, metrics=args.metrics))
    print("\nMeans over all episodes, failed ones too, with 95% intervals.")
    print(f"wrote {out / 'episodes.csv'}, tables and figures")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("python -m learner.evaluate", description=__doc__)
    add = parser.add_argument
    policies = f"{', '.join(NAMES)}, weights, module:name, or LABEL=A,B,C to pool training seeds"
    add("--policy", nargs="+", action="extend", required=True, help=policies)
    add("--maps", nargs="+", default=[], help=f"{MAPS_HELP}; default: all/test")
    add("--limit", type=count, help="use only this many of the maps")
    add("--drones", nargs="+", type=count, default=[], help="default: DRONES")
    add("--seeds", type=count, default=1, help="launches on each map")
    add("--vary", action="append", default=[], metavar="KEY=A,B", help="run each of these values")
    metrics = f"for the tables and figures, of {', '.join(METRICS)}"
    add("--metrics", nargs="+", choices=METRICS, default=USUAL, metavar="NAME", help=metrics)
    add("--name", type=folder_name, help="a label for this evaluation")
    add("--out", type=Path, help="default: results/<name or timestamp>")
    add_overwrite_option(parser)
    add("--traces", action="store_true", help="write each episode as JSON")
    add("--gifs", action="store_true", help="draw each episode")
    add("--mp4", action="store_true", help="as --gifs, with a video beside each GIF")
    add_set_option(parser)
    return parser.parse_args(argv)


def prepare(args: argparse.Namespace) -> list[Variant]:
    """All that can be refused is, before any episode."""
    changes, sweep = parse_changes(args.set), _sweep(args.vary)
    for name in sweep.keys() & {*changes, *(["DRONES"] if args.drones else [])}:
        raise InputError(f"--vary {name}: another option sets it too")
    variants: dict[str, Variant] = {}
    maps: dict[str, list[Map]] = {}
    for values in product(*sweep.values()):
        settings = load_settings(**changes, **dict(zip(sweep, values, strict=True)))
        for drones in args.drones:
            settings.replace(DRONES=drones)
        players = named_players(args.policy, settings)
        for player in players:
            for name in settings.chosen & player.settings.keys():
                if getattr(settings, name) != player.settings[name]:
                    raise InputError(f"{player.name}: made with {name}={player.settings[name]}")
        if (reading := repr((settings.CELL_SIZE, settings.only(MapSettings)))) not in maps:
            maps[reading] = some_of(find_maps(args.maps, settings), args.limit)
        varied = {name: getattr(settings, name) for name in sweep}
        variants[repr(varied)] = Variant(varied, settings, maps[reading], players)
    return list(variants.values())


def _sweep(assignments: Sequence[str]) -> dict[str, list[str]]:
    if bad := [text for text in assignments if not text.partition("=")[2].strip()]:
        raise InputError(f"--vary {bad[0]}: write it as KEY=A,B,C")
    lists = parse_changes(assignments)
    if len(lists) < len(assignments):
        raise InputError("--vary: give each setting once, with all its values")
    # A comma within brackets belongs to its value.
    sweep = {name: re.split(r"\s*,\s*(?![^(\[]*[)\]])", text) for name, text in lists.items()}
    if prod(map(len, sweep.values())) > MOST_VARIANTS:
        raise InputError(f"--vary: the limit is {MOST_VARIANTS} combinations")
    return sweep


def _play(variants: Sequence[Variant], args: argparse.Namespace, out: Path) -> list[Result]:
    traces = out / "traces" if args.traces else None
    gifs = out / "gifs" if args.gifs or args.mp4 else None
    sizes, results = list(dict.fromkeys(args.drones)), list[Result]()
    tags = file_stems([label(variant.varied) for variant in variants])
    try:
        for (varied, settings, maps, players), tag in zip(variants, tags, strict=True):
            first, order = len(results), [player.name for player in players]
            suffix = f"_{tag}" if varied else ""
            episodes = play_episodes(
                players, maps, settings, sizes, args.seeds, traces, gifs, args.mp4, suffix
            )
            results.extend(replace(result, varied=varied) for result in episodes)
            results[first:] = sorted(results[first:], key=lambda r: order.index(r.policy))
    except BaseException as error:
        if results:  # but no table, which would lack the episodes that went wrong
            write_episodes(results, out)
            if isinstance(error, InputError):
                kept = f"{len(results)} finished episodes are in {out / 'episodes.csv'}"
                raise InputError(f"{error}; {kept}") from None
        raise
    return results


def record(args: argparse.Namespace, variants: Sequence[Variant]) -> dict[str, Any]:
    def described(player: Player) -> Mapping[str, Any]:
        source = file_record(player.file) if player.file else {}
        return {"name": player.name, "member": player.member, **source, "settings": player.settings}

    first = variants[0]
    maps = dict.fromkeys(site for variant in variants for site in variant.maps)
    return {
        "name": args.name,
        "settings": first.settings.model_dump(exclude=set(first.varied)),
        "varied": [variant.varied for variant in variants if variant.varied],
        "drones": args.drones,
        "seeds": args.seeds,
        "policies": [described(player) for player in first.players],
        "maps": [map_record(site) for site in maps],
    }


if __name__ == "__main__":
    run_command(main)
