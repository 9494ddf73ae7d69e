"""From files and folders to maps."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np

from core_sim.arrays import Bools
from core_sim.errors import InputError
from core_sim.maps import images, ros
from core_sim.maps.layouts import layout_key
from core_sim.maps.map import Map
from core_sim.parallel import spread
from core_sim.settings import Settings

# Free space around a building is only its margin if this much, in proportion, lies inside.
INTERIOR_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Reading:
    path: Path
    map: Map | None  # None if the file was refused
    layout: int = 0  # the same for every flip, rotation, shift and start
    notes: tuple[str, ...] = ()  # what was repaired, or why it was refused


def read_map(path: Path, cell_size: float) -> Reading:
    notes, is_dataset, preferred = [], False, None
    source = _description_of(path)
    if source:
        free, preferred = ros.read_ros_map(source, cell_size)
        pixels, marker = free, np.zeros_like(free)
    else:
        pixels, marker, is_dataset = images.read_pixels(path)
        free = images.whole_cells(pixels)
    if not free.any():
        raise InputError(f"{path}: all wall: no free cell")

    if (marker & free).any():
        cells = np.array(np.divmod(np.flatnonzero(marker), marker.shape[1])).T
        offsets = np.where(free[marker], np.hypot(*(cells - cells.mean(0)).T), np.inf)
        row, column = cells[offsets.argmin()].tolist()
    else:
        column, row = _sensible_start(free, preferred)
        notes.append(f"no start marker: starting at cell ({column}, {row})")
    site = Map.of(str(path), free, (column, row), path if is_dataset and not notes else None)
    if sealed := np.count_nonzero(free) - site.reachable_cells:
        share = sealed / np.count_nonzero(free)
        notes.append(f"sealed space: {share:.1%} of the free cells cannot be reached")
    return Reading(path, site, layout_key(pixels), tuple(notes))


def _description_of(path: Path) -> Path | None:
    """The ROS YAML file that is this path, or that lies beside it and names it."""
    if path.suffix.lower() in ros.SUFFIXES:
        return path
    siblings = (path.with_suffix(suffix) for suffix in ros.SUFFIXES)
    return next((s for s in siblings if s.is_file() and _image_of(s) == path.resolve()), None)


def _image_of(description: Path) -> Path | None:
    try:
        return Path(ros.describe(description).image).resolve()
    except InputError:
        return None


def _sensible_start(free: Bools, preferred: tuple[int, int] | None) -> tuple[int, int]:
    """In the largest room: `preferred` if it lies there, or else the point farthest from walls."""
    from scipy import ndimage  # slow to import, and dataset maps never need it

    regions, _ = ndimage.label(free)
    sizes = np.bincount(regions.ravel())
    sizes[0] = 0
    border = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    if (border == border[0]).all():
        margin, sizes[border[0]] = sizes[border[0]], 0
        if sizes.sum() < INTERIOR_SHARE * margin:
            sizes[border[0]] = margin
    room = regions == sizes.argmax()
    if preferred and min(preferred) >= 0 and room[preferred[1] :, preferred[0] :][:1, :1].any():
        return preferred
    clearance = ndimage.distance_transform_cdt(np.pad(room, 1))
    row, column = divmod(int(clearance.argmax()), room.shape[1] + 2)
    return column - 1, row - 1


def map_files(sources: Iterable[Path]) -> list[Path]:
    """The given files, and the images and ROS maps anywhere under the given folders."""
    files = []
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder")
        found = _files_under(source) if source.is_dir() else [source]
        if not found:
            raise InputError(f"{source}: holds no maps")
        files += found
    return list(dict.fromkeys(files))


def _files_under(root: Path) -> list[Path]:
    files, seen = [], set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        seen.add(Path(folder).resolve())  # links may form a loop
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith(".") and Path(folder, name).resolve() not in seen
        )
        paths = [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        files += [
            path for path in paths if path.suffix.lower() in {*images.SUFFIXES, *ros.SUFFIXES}
        ]
    described = {_image_of(path) for path in files if path.suffix.lower() in ros.SUFFIXES}
    return [path for path in files if not (described and path.resolve() in described)]


def lies_in(path: Path, patterns: Sequence[str]) -> bool:
    """Whether a folder above the path matches a pattern, such as `maps_*` or `a/*/test`."""
    names = path.absolute().parts[:-1]
    return any(
        all(map(fnmatchcase, names[first:], parts))
        for parts in (pattern.split("/") for pattern in patterns)
        for first in range(len(names) - len(parts) + 1)
    )


def read_all(paths: Sequence[Path], settings: Settings) -> list[Reading]:
    """Read many files on all cores, and identical ones once. A bad file does not stop the rest."""
    firsts: dict[object, Path] = {}
    originals = [firsts.setdefault(_identity(path), path) for path in paths]
    work = partial(_read_or_refuse, cell_size=settings.CELL_SIZE)
    readings = {r.path: r for r in spread(work, list(firsts.values()), "reading maps", chunk=64)}
    return [_renamed(readings[first], path) for first, path in zip(originals, paths, strict=True)]


def _identity(path: Path) -> object:
    """The same for files that are sure to read alike: small PNGs with no YAML file beside them."""
    try:
        if path.suffix == ".png" and path.stat().st_size < 1 << 20 and not _description_of(path):
            return hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        pass  # reading it will say why
    return path


def _read_or_refuse(path: Path, cell_size: float) -> Reading:
    try:
        return read_map(path, cell_size)
    except InputError as error:
        return Reading(path, None, notes=(str(error).removeprefix(f"{path}: "),))


def _renamed(reading: Reading, path: Path) -> Reading:
    site = reading.map and replace(reading.map, name=str(path), path=reading.map.path and path)
    return replace(reading, path=path, map=site)
