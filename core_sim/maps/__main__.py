"""Check, build, generate and download maps."""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path

from core_sim.errors import InputError, run_command
from core_sim.files import replacing
from core_sim.maps import download, report
from core_sim.maps.buildings import BUILDINGS
from core_sim.maps.collection import (
    Collection,
    collect,
    collection_path,
    previous_collection,
    save_collection,
)
from core_sim.maps.families import ALL_FAMILIES, FAMILIES
from core_sim.maps.generate import generate_all
from core_sim.maps.images import png_of
from core_sim.maps.map import DATASET_CELL, TIERS
from core_sim.maps.reading import Reading, lies_in, map_files, read_all
from core_sim.maps.sources import what_was_read
from core_sim.options import Parser, add_set_option, count, parse_changes
from core_sim.settings import Settings, load_settings

CHECK_FOLDER = Path("results/maps")
CHECK_FILES = ("maps.csv", "tiers.png", "read.png")


def run_check(args: argparse.Namespace, settings: Settings) -> None:
    out = args.out or (CHECK_FOLDER if args.overwrite else _unused(CHECK_FOLDER))
    table, tiers, pictures = paths = [out / name for name in CHECK_FILES]
    if not args.overwrite:
        _refuse_to_replace([path for path in paths if path.exists()])
    collection, readings, rows = survey(args.maps, settings)
    size = settings.CELL_SIZE
    print("", *what_was_read(readings, size), sep="\n")
    by_tier = {tier: [m for m in collection.maps if m.tier(size) == tier] for tier in TIERS}
    report.write_rows(rows, table)
    report.draw_tiers(by_tier, size, tiers)
    pictures.unlink(missing_ok=True)
    if usable := sorted((r for r in readings if r.map), key=lambda r: not r.notes):
        report.draw_readings(usable[: report.MOST_DRAWN], size, pictures)
    print("\nwrote", ", ".join(str(path) for path in paths if path.exists()))
    if refused := [row for row in rows if row.status == "refused"]:
        raise InputError(f"{refused[0].file}: {refused[0].reason} ({len(refused)} refused in all)")


def _unused(folder: Path) -> Path:
    numbered = (folder.with_name(f"{folder.name}-{n}") for n in itertools.count(2))
    return next(path for path in itertools.chain([folder], numbered) if not path.exists())


def _refuse_to_replace(paths: Sequence[Path]) -> None:
    if paths:
        raise InputError(f"{paths[0]}: already there; choose another --out, or add --overwrite")


def run_build(args: argparse.Namespace, settings: Settings) -> None:
    collection, readings, _ = survey(args.maps, settings.replace(CELL_SIZE=DATASET_CELL))
    if not collection.maps:
        raise InputError(f"{settings.MAP_FOLDER}: no usable map to build a collection from")
    print("", *what_was_read(readings, DATASET_CELL), sep="\n")
    path, previous = collection_path(settings), previous_collection(settings)
    if previous and not args.overwrite and (lost := previous.missing_from(collection)):
        raise InputError(
            f"{path}: {len(lost):,} of its maps, such as {lost[0].name}, would be dropped, changed "
            "or moved to another split; add --overwrite, or set another MAP_FOLDER"
        )
    save_collection(collection, path)
    print(f"\nwrote {path}: {len(collection.maps):,} maps, {path.stat().st_size / 1e6:.1f} MB")


def survey(
    sources: Sequence[Path], settings: Settings
) -> tuple[Collection, list[Reading], list[report.Row]]:
    """Read and sort every file, and print the tables."""
    datasets = {
        file: _dataset(file, source)
        for source in sources or [Path(settings.MAP_FOLDER)]
        for file in map_files([source])
    }
    skipped = {f: "in SKIPPED_FOLDERS" for f in datasets if lies_in(f, settings.SKIPPED_FOLDERS)}
    # Pooled, the floors would make `easy/test` another benchmark for those who have them.
    floors = Path(settings.MAP_FOLDER, BUILDINGS).resolve()
    if not any(source.resolve().is_relative_to(floors) for source in sources):
        skipped |= {
            file: "a real floor, which has its own splits"
            for file, dataset in datasets.items()
            if dataset == BUILDINGS and file.resolve().is_relative_to(floors)
        }
    readings = read_all([file for file in datasets if file not in skipped], settings)
    collection, placements = collect(readings, settings, previous_collection(settings))
    described = {
        r.path: report.describe(datasets[r.path], r, placements.get(r.path), settings.CELL_SIZE)
        for r in readings
    }
    rows = [
        described.get(file) or report.Row(dataset, str(file), "skipped", skipped[file])
        for file, dataset in datasets.items()
    ]
    print(report.summary(rows, collection, settings.CELL_SIZE))
    return collection, readings, rows


def _dataset(file: Path, source: Path) -> str:
    """The folder just under the source that holds the file, or else the file's own folder."""
    parts = file.relative_to(source).parts
    return parts[0] if len(parts) > 1 else file.absolute().parent.name


def run_generate(args: argparse.Namespace, settings: Settings) -> None:
    out = args.out or Path(settings.MAP_FOLDER, "generated")
    seeds = range(args.seed, args.seed + args.count)
    maps = generate_all(args.family, args.tier, seeds, DATASET_CELL)
    files = {out / f"{site.name}.png": png_of(site, DATASET_CELL) for site in maps}
    if not args.overwrite:
        _refuse_to_replace([p for p, png in files.items() if p.exists() and p.read_bytes() != png])
    for path, png in files.items():
        with replacing(path) as scratch:
            scratch.write_bytes(png)
    print(f"wrote {len(maps):,} maps to {out}")


def run_download(args: argparse.Namespace, settings: Settings) -> None:
    chosen = [dataset for dataset in download.DATASETS if dataset.folder in args.only]
    for line in download.download(chosen, Path(settings.MAP_FOLDER), args.host):
        print(line, flush=True)
    if BUILDINGS in args.only:
        print(download.download_buildings(Path(settings.MAP_FOLDER), args.host))


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("python -m core_sim.maps", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    check = commands.add_parser("check", help="say what is usable, repaired, duplicated or refused")
    check.add_argument("--out", type=Path, help=f"default: {CHECK_FOLDER}, numbered if taken")
    build = commands.add_parser("build", help="pool the maps into one collection in MAP_FOLDER")
    for command in (check, build):
        command.add_argument(
            "maps", nargs="*", type=Path, help="files or folders (default: MAP_FOLDER)"
        )

    generate = commands.add_parser("generate", help="write seeded maps as dataset PNGs")
    generate.add_argument("--family", nargs="+", choices=ALL_FAMILIES, default=list(FAMILIES))
    generate.add_argument("--tier", nargs="+", choices=TIERS, help="default: all")
    generate.add_argument("--count", type=count, default=10, help="for each family and tier")
    generate.add_argument("--seed", type=int, default=0, help="of the first map")
    generate.add_argument("--out", type=Path, help="default: MAP_FOLDER/generated")

    for command in (check, build, generate):
        command.add_argument("--overwrite", action="store_true", help="replace what is there")

    names = [dataset.folder for dataset in download.DATASETS] + [BUILDINGS]
    fetch = commands.add_parser("download", help="get the datasets and real floors, with git")
    fetch.add_argument("--only", nargs="+", choices=names, default=names, metavar="FOLDER")
    fetch.add_argument("--host", help="a mirror that holds the repositories under their names")

    runs = {check: run_check, build: run_build, generate: run_generate, fetch: run_download}
    for command, run in runs.items():
        add_set_option(command)
        command.set_defaults(run=run)
    args = parser.parse_args(argv)
    args.run(args, load_settings(**parse_changes(args.set)))


if __name__ == "__main__":
    run_command(main)
