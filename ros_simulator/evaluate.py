"""Fly a policy on many maps, and set each flight beside the 2D simulator's."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from core_sim.environment import Environment
from core_sim.errors import run_command
from core_sim.files import replacing, write_csv
from core_sim.maps.images import write_png
from core_sim.maps.sources import MAPS_HELP, some_of
from core_sim.options import Parser, add_set_option, count, natural, parse_changes
from core_sim.results import add_overwrite_option, file_record, map_record, results_folder
from core_sim.settings import load_settings
from learner.folders import new_results
from learner.players import named_player
from ros_simulator.arena import arena_of, find_worlds, plan_of
from ros_simulator.launcher import launched, result_in
from ros_simulator.offline import Mission
from ros_simulator.options import configure

OUTPUTS = "episodes.csv", "table.md", "flight_*/*.*"
COLUMNS = {  # heading and format
    "area": ("Area (m²)", ".0f"),
    "exploration_rate": ("Explored", ".1%"),
    "completion_time": ("Time (s)", ".0f"),
    "time_in_2d": ("In 2D (s)", ".0f"),
    "collisions": ("Collisions", ".0f"),
    "least_clearance": ("Wall (m)", ".2f"),
    "least_separation": ("Drone (m)", ".2f"),
    "top_speed": ("m/s", ".2f"),
    "top_acceleration": ("m/s²", ".2f"),
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("python -m ros_simulator.evaluate", description=__doc__)
    parser.add_argument("--maps", nargs="+", required=True, help=f"{MAPS_HELP}; or .pcd files")
    parser.add_argument("--each", type=count, help="use only this many maps of each of those")
    parser.add_argument("--policy", default="", help="default: pretrained")
    parser.add_argument("--drones", type=count, default=4)
    parser.add_argument("--seed", type=natural, default=0)
    parser.add_argument("--out", type=Path, help="default: results/<timestamp>")
    parser.add_argument("--offline", action="store_true", help="fly in one process, with no master")
    add_overwrite_option(parser)
    add_set_option(parser)
    args = parser.parse_args(argv)

    shared = {name: getattr(args, name) for name in ("policy", "drones", "seed")}
    shared["set"] = " ".join(args.set)
    options, settings = configure(shared)
    player = named_player(options.policy, settings)
    # The 2D flight is the one that `learner.evaluate` makes with the same settings.
    changes = parse_changes(word for word in args.set if word[:1].isupper())
    flat = load_settings(**(changes | dict(player.settings)))
    worlds: list[tuple[str, Any]] = []
    for source in args.maps:
        found: Any = find_worlds(source, settings)
        worlds += [(source, world) for world in some_of(found, args.each)]
    out = args.out or new_results()

    record = {
        "options": options.model_dump(),
        "settings": settings.model_dump(),
        "maps": [file_record(w) if isinstance(w, Path) else map_record(w) for _, w in worlds],
    }
    with results_folder(out / "run.json", OUTPUTS, args.overwrite, record):
        rows: list[dict[str, Any]] = []
        for number, (_, world) in enumerate(worlds, 1):
            arena = arena_of(world, options, settings)
            site = arena.site
            print(f"flying {number} of {len(worlds)}: {arena.summary()}", file=sys.stderr)
            row: dict[str, Any]
            if args.offline:
                mission = Mission(arena, options, settings)
                mission.fly()
                print(mission.judge.summary(), file=sys.stderr)
                row = mission.judge.row()
            else:
                folder = out / f"flight_{number}"
                if not (file := world if isinstance(world, Path) else plan_of(world)):
                    write_png(site, file := folder / "map.png", settings.CELL_SIZE)
                with launched(folder, map=file, **shared) as process:
                    process.wait()
                row = result_in(folder)
            player.play([env := Environment(site, flat, options.drones, options.seed)])
            rows.append(row | {"map": site.name, "time_in_2d": env.metrics().completion_time})
            write_csv(out / "episodes.csv", list(rows[0]), rows)

        text = table(rows, [source for source, _ in worlds])
        with replacing(out / "table.md") as scratch:
            scratch.write_text(text + "\n", "utf-8", "backslashreplace")
    print(f"{text}\n\nwrote {out / 'episodes.csv'} and table.md")


def table(rows: Sequence[dict[str, Any]], sources: Sequence[str]) -> str:
    lines = [
        [
            *(name.replace("|", r"\|") for name in (source, Path(row["map"]).stem)),
            *(format(float(row[name]), form) for name, (_, form) in COLUMNS.items()),
        ]
        for row, source in zip(rows, sources, strict=True)
    ]
    headings = ["From", "Map", *(heading for heading, _ in COLUMNS.values())]
    align = ["left"] * 2 + ["right"] * (len(headings) - 2)
    return tabulate(lines, headings, "pipe", disable_numparse=True, colalign=align)


if __name__ == "__main__":
    run_command(main)
