"""What a command's MAPS stand for: files, folders, splits of the collection or generated maps."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core_sim.errors import InputError
from core_sim.maps.collection import TEST, collect, collection_path, previous_collection
from core_sim.maps.families import ALL_FAMILIES, FAMILIES
from core_sim.maps.generate import generate_all
from core_sim.maps.map import SPLITS, TIERS, Map
from core_sim.maps.reading import Reading, lies_in, map_files, read_all
from core_sim.settings import Settings

GROUPS = ("all", *TIERS, "generated", *ALL_FAMILIES)
MAPS_HELP = (
    "files, folders, or GROUP/SPLIT: a split (train, val, test) of the collection (all, "
    f"{', '.join(TIERS)}) or of generated maps (generated, {', '.join(ALL_FAMILIES)})"
)
MOST_NOTES = 10
FEWEST_TO_HOLD_OUT = 20  # layouts


def find_maps(sources: Sequence[str], settings: Settings) -> list[Map]:
    """Every map that the sources name; with none, the test split."""
    splits, readings = _resolve(sources or ["all/test"], settings)
    named = [site for group, split in splits for site in _split(group, split, settings)]
    return list(dict.fromkeys(named + [reading.map for reading in readings if reading.map]))


def training_maps(sources: Sequence[str], settings: Settings) -> tuple[list[Map], list[Map]]:
    """Maps to train on, and others to validate on; with no sources, those two splits."""
    splits, readings = _resolve(sources or ["all/train"], settings)
    train, validation = [], []
    for group, split in splits:
        if split != "train":
            raise InputError(f"{group}/{split}: only a train split can be trained on")
        train += _split(group, "train", settings)
        validation += _split(group, "val", settings, quiet=True)
    if readings:
        own_train, own_validation = _hold_out(readings, settings)
        train, validation = train + own_train, validation + own_validation
    if not validation:
        _say("too few layouts to hold any out: validating on the training maps")
    return train, validation or train


def _hold_out(readings: list[Reading], settings: Settings) -> tuple[list[Map], list[Map]]:
    """Split files as the collection does, so that its test maps stay unseen."""
    previous = previous_collection(settings)
    collection, placements = collect(readings, settings, previous)
    usable = [(r, r.map, placements[r.path].split) for r in readings if r.map]
    train = [site for _, site, split in usable if split == SPLITS.index("train")]
    validation = collection.split("val")
    if len(collection.maps) < FEWEST_TO_HOLD_OUT:  # then only what is known to be for testing
        known = previous.split_of_layout if previous else {}
        pinned = {r.layout for r in readings if lies_in(r.path, settings.TEST_FOLDERS)}
        tests = pinned | {layout for layout, split in known.items() if split == TEST}
        train, validation = [site for r, site, _ in usable if r.layout not in tests], []
    if not train:
        raise InputError(f"{readings[0].path.parent}: every map is held out (see TEST_FOLDERS)")
    if len(train) < len(usable):
        _say(f"training on {len(train):,} of {len(usable):,} files; the rest are held-out layouts")
    return train, validation


def some_of(maps: Sequence[Map], most: int | None) -> list[Map]:
    """At most so many of the maps, drawn at random but always the same."""
    if most is None or most >= len(maps):
        return list(maps)
    return [maps[k] for k in sorted(np.random.default_rng(0).permutation(len(maps))[:most])]


def _resolve(
    sources: Sequence[str], settings: Settings
) -> tuple[list[tuple[str, str]], list[Reading]]:
    splits, paths = [], []
    for source in sources:
        group, _, split = source.partition("/")
        if group in GROUPS and split in SPLITS and not Path(source).exists():
            splits.append((group, split))
        else:
            paths.append(Path(source))
    readings = read_all(map_files(paths), settings)
    notes = [
        f"{reading.path}: {note}" for reading in readings if reading.map for note in reading.notes
    ]
    # Skipping a map would change an average without anyone knowing.
    if refused := [reading for reading in readings if not reading.map]:
        more = f" (and {len(refused) - 1} more files)" if len(refused) > 1 else ""
        raise InputError(f"{refused[0].path}: {refused[0].notes[0]}{more}")
    for note in notes[:MOST_NOTES]:
        _say(note)
    if len(notes) > MOST_NOTES:
        _say(f"and {len(notes) - MOST_NOTES} more notes: see python -m core_sim.maps check")
    return splits, readings


def _split(group: str, split: str, settings: Settings, quiet: bool = False) -> list[Map]:
    tiers, path = [group] if group in TIERS else TIERS, collection_path(settings)
    if group == "all" or group in TIERS:
        if collection := previous_collection(settings):
            maps = [m for m in collection.split(split) if m.tier(settings.CELL_SIZE) in tiers]
            if not (maps or quiet):
                raise InputError(f"{group}/{split}: {path} has no such maps")
            return maps
        if not quiet:
            _say(f"no collection at {path}: using generated maps for {group}/{split}")
    seeds = [f"{split}{k}" for k in range(settings.GENERATED_MAPS[SPLITS.index(split)])]
    families = [group] if group in ALL_FAMILIES else list(FAMILIES)
    return generate_all(families, [group] if group in TIERS else None, seeds, settings.CELL_SIZE)


def _say(message: str) -> None:
    print(message, file=sys.stderr)
