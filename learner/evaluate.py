"""Compare policies on the same maps and launches."""

from collections.abc import Sequence
from pathlib import Path

from core_sim.errors import InputError, run_command
from core_sim.maps.sources import MAPS_HELP, find_maps, some_of
from core_sim.options import Parser, add_set_option, count, parse_changes
from core_sim.settings import load_settings
from learner.evaluation import evaluate
from learner.folders import new_results
from learner.players import NAMES, named_player
from learner.report import table, write_report


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("python -m learner.evaluate", description=__doc__)
    parser.add_argument(
        "--policy", nargs="+", required=True, help=f"{', '.join(NAMES)}, or weights"
    )
    parser.add_argument("--maps", nargs="+", default=[], help=f"{MAPS_HELP}; default: all/test")
    parser.add_argument("--limit", type=count, help="use only this many of the maps")
    parser.add_argument("--drones", nargs="+", type=count, default=[], help="default: DRONES")
    parser.add_argument("--seeds", type=count, default=1, help="launches on each map")
    parser.add_argument("--out", type=Path, help="default: results/<timestamp>")
    parser.add_argument("--traces", action="store_true", help="write each episode as JSON")
    parser.add_argument("--gifs", action="store_true", help="draw each episode")
    add_set_option(parser)
    args = parser.parse_args(argv)

    changes = parse_changes(args.set)
    settings = load_settings(**changes)
    sizes = [settings.replace(DRONES=drones).DRONES for drones in dict.fromkeys(args.drones)]
    maps = some_of(find_maps(args.maps, settings), args.limit)
    players = [named_player(name, settings) for name in dict.fromkeys(args.policy)]
    for player in players:
        for name in changes.keys() & player.settings.keys():
            if getattr(settings, name) != player.settings[name]:
                raise InputError(f"{player.name}: made with {name}={player.settings[name]}")
    out = args.out or new_results()
    out.mkdir(parents=True, exist_ok=True)

    traces, gifs = (out / kind if getattr(args, kind) else None for kind in ("traces", "gifs"))
    results = evaluate(players, maps, settings, sizes, args.seeds, traces, gifs)
    write_report(results, out)
    print(f"{table(results)}\n\nMeans over all episodes, failed ones too, with 95% intervals.")
    print(f"wrote {out / 'episodes.csv'}, tables and figures")


if __name__ == "__main__":
    run_command(main)
