"""One map of each layout, each in one split; and the file that keeps them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from core_sim.errors import InputError
from core_sim.files import header, read_archive, replacing
from core_sim.maps.layouts import near_copies
from core_sim.maps.map import SPLITS, Map
from core_sim.maps.reading import Reading, lies_in
from core_sim.settings import Settings

KIND, VERSION = "collection", 1
TEST = SPLITS.index("test")


@dataclass
class Collection:
    shares: tuple[float, ...]
    maps: list[Map] = field(default_factory=list)
    splits: list[int] = field(default_factory=list)  # per map, an index into SPLITS
    split_of_layout: dict[int, int] = field(default_factory=dict)  # of every layout ever added

    def split(self, name: str) -> list[Map]:
        return [m for m, split in zip(self.maps, self.splits, strict=True) if SPLITS[split] == name]

    def missing_from(self, other: "Collection") -> list[Map]:
        """The maps that the other lacks, or has in another split."""
        kept = {(m.packed, m.start, s) for m, s in zip(other.maps, other.splits, strict=True)}
        own = zip(self.maps, self.splits, strict=True)
        return [m for m, split in own if (m.packed, m.start, split) not in kept]


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a file's layout went."""

    kept: Reading | None  # the file that stands for it; None if it was left out
    split: int | None
    note: str = ""
    drawn: bool = False  # by its hash, as no folder or earlier collection gave it a split


def collection_path(settings: Settings) -> Path:
    return Path(settings.MAP_FOLDER, "collection.safetensors")


def previous_collection(settings: Settings) -> Collection | None:
    path = collection_path(settings)
    return load_collection(path) if path.exists() else None


def collect(
    readings: Sequence[Reading], settings: Settings, previous: Collection | None = None
) -> tuple[Collection, dict[Path, Placement]]:
    """Sort the usable readings by layout. A layout of `previous` keeps its split."""
    by_layout: dict[int, list[Reading]] = defaultdict(list)
    for reading in readings:
        if reading.map:
            by_layout[reading.layout].append(reading)
    collection = Collection(settings.SPLIT_SHARES)
    if previous and previous.shares == collection.shares:
        collection.split_of_layout |= previous.split_of_layout
    if not by_layout:
        return collection, {}
    examples = [copies[0].map for copies in by_layout.values() if copies[0].map]
    groups: dict[int, list[Reading]] = defaultdict(list)
    for group, copies in zip(
        near_copies(examples, settings.SAME_LAYOUT_SHARE), by_layout.values(), strict=True
    ):
        groups[group] += copies
    placements: dict[Path, Placement] = {}
    for members in groups.values():
        placements |= _place(members, collection, settings)
    return collection, placements


def _place(
    members: list[Reading], collection: Collection, settings: Settings
) -> dict[Path, Placement]:
    known = collection.split_of_layout
    pinned = [m for p in settings.TEST_FOLDERS for m in members if lies_in(m.path, [p])]
    earlier = {known[m.layout]: m for m in reversed(members) if m.layout in known}
    if len(earlier) > 1 and not pinned:
        # New files have chained layouts from different splits. None may move, so the new go.
        left_out = Placement(None, None, "resembles maps in two splits")
        kept = {split: _keep(member, split, collection) for split, member in earlier.items()}
        return {m.path: kept[known[m.layout]] if m.layout in known else left_out for m in members}

    if pinned:
        split = TEST
    elif earlier:
        (split,) = earlier
    else:  # by its hash alone, so that other maps have no say
        draw = min(member.layout for member in members) % 10**6 / 10**6
        split = int(np.searchsorted(np.cumsum(collection.shares[:-1]), draw, "right"))
    placement = _keep((pinned or list(earlier.values()) or members)[0], split, collection)
    placement = replace(placement, drawn=not (pinned or earlier))
    if set(earlier) - {split}:
        placement = replace(placement, note="moved to the test split by TEST_FOLDERS")
    known |= {member.layout: split for member in members}
    return {member.path: placement for member in members}


def _keep(reading: Reading, split: int, collection: Collection) -> Placement:
    assert reading.map
    collection.maps.append(reading.map)
    collection.splits.append(split)
    return Placement(reading, split)


def save_collection(collection: Collection, path: Path) -> None:
    maps = collection.maps
    arrays = {
        "names": np.frombuffer(json.dumps([m.name for m in maps]).encode(), np.uint8),
        "packed": np.frombuffer(b"".join(m.packed for m in maps), np.uint8),
        "ends": np.cumsum([len(m.packed) for m in maps]),
        "shapes": np.array([m.shape for m in maps], np.int32),
        "starts": np.array([m.start for m in maps], np.int32),
        "reachable_cells": np.array([m.reachable_cells for m in maps], np.int32),
        "densities": np.array([m.density for m in maps]),
        "splits": np.array(collection.splits, np.uint8),
        "layouts": np.array(list(collection.split_of_layout.items()), np.int64),
    }
    with replacing(path) as scratch:
        save_file(arrays, scratch, header(KIND, VERSION, {"shares": collection.shares}))


def load_collection(path: Path) -> Collection:
    content, arrays = read_archive(path, KIND, VERSION)
    try:
        packed, ends = arrays["packed"].tobytes(), arrays["ends"].tolist()
        rows = zip(
            json.loads(arrays["names"].tobytes()),
            map(tuple, arrays["shapes"].tolist()),
            (packed[begin:end] for begin, end in zip([0, *ends], ends, strict=False)),
            map(tuple, arrays["starts"].tolist()),
            arrays["reachable_cells"].tolist(),
            arrays["densities"].tolist(),
            strict=True,
        )
        maps, layouts = [Map(*row) for row in rows], dict(arrays["layouts"].tolist())
        return Collection(tuple(content["shares"]), maps, arrays["splits"].tolist(), layouts)
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: damaged ({error}); build it again") from None
