"""From files and folders to maps."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from core_sim.arrays import Bools
from core_sim.errors import InputError
from core_sim.maps import description, images
from core_sim.maps.cells import map_of, refuse_too_large, regrained, to_cells, whole_cells
from core_sim.maps.description import Description
from core_sim.maps.layouts import layout_key
from core_sim.maps.map import DATASET_CELL, Map, cropped, nearest_cell
from core_sim.parallel import spread
from core_sim.settings import Settings


@dataclass(frozen=True, slots=True)
class Reading:
    path: Path
    map: Map | None  # None if the file was refused
    layout: int = 0  # the same for every flip, rotation, shift and start
    notes: tuple[str, ...] = ()  # what was repaired, or why it was refused
    pixel: float = images.DATASET_PIXEL  # metres
    shift: tuple[int, int] = (0, 0)  # pixels that the cells begin left of and above the image
    scale_is_assumed: bool = False

    def size(self, cell_size: float) -> tuple[float, float]:
        """The width and height of what can be reached, in metres."""
        assert self.map
        height, width = cropped(self.map.reachable).shape
        return width * cell_size, height * cell_size

    def start_pixel(self, cell_size: float) -> tuple[int, int]:
        assert self.map
        x, y = np.add(self.map.start, 0.5) * cell_size / self.pixel - self.shift + 1e-6
        return int(x), int(y)

    def summary(self, cell_size: float) -> str:
        """What was read, for a user to check."""
        assert self.map
        width, height = self.size(cell_size)
        scale = f"{'an assumed ' * self.scale_is_assumed}{self.pixel:g} m a pixel"
        return (
            f"{width:.1f} x {height:.1f} m at {scale}, "
            f"{self.map.reachable_cells * cell_size**2:,.0f} m² reachable, "
            f"start at pixel {self.start_pixel(cell_size)}"
        )


def read_map(path: Path, cell_size: float) -> Reading:
    return _read(path, _descriptions([path])[0], cell_size)


def _read(path: Path, source: Path | None, cell_size: float) -> Reading:
    about = description.describe(source) if source else None
    try:
        image = about.open() if about else images.open_image(path)
    except InputError as error:
        raise InputError(f"{source}: its image {error}" if source else str(error)) from None
    if about or not (dataset := images.dataset_pixels(image)):
        reading = _read_plan(path, image, about, cell_size)
    else:
        reading = _read_dataset_map(
            path, *dataset, images.written_cell_size(path, image), cell_size
        )
    site = reading.map
    if site and (sealed := np.count_nonzero(site.free) - site.reachable_cells):
        share = sealed / np.count_nonzero(site.free)
        note = f"sealed space: {share:.1%} of the free cells cannot be reached"
        return replace(reading, notes=(*reading.notes, f"{note} in cells of {cell_size:g} m"))
    return reading


def _read_dataset_map(
    path: Path, pixels: Bools, marker: Bools, own_cell: float, cell_size: float
) -> Reading:
    free, pixel = images.blocks(pixels), own_cell / images.PIXELS_PER_CELL
    rows, columns = np.nonzero(marker)
    start = nearest_cell(marker & free, (columns.mean(), rows.mean()))
    site = Map.of(str(path), free, start, path)
    if site.reachable_cells < np.count_nonzero(free):  # in the datasets, no door is that narrow
        even = np.pad(pixels, [(0, side % 2) for side in pixels.shape])
        opened = Map.of(str(path), to_cells(even, pixel, own_cell) | marker & free, start)
        site = opened if opened.reachable_cells > site.reachable_cells else site
    return Reading(path, regrained(site, cell_size, own_cell), layout_key(pixels), pixel=pixel)


def _read_plan(
    path: Path, image: Image.Image, about: Description | None, cell_size: float
) -> Reading:
    from core_sim.maps.floor import UnclearError  # with SciPy, which is slow to import
    from core_sim.maps.plans import read_plan

    pixel = about.resolution if about else images.DATASET_PIXEL
    refuse_too_large(str(path), image.size, pixel, min(cell_size, DATASET_CELL))
    try:
        plan, start, notes = read_plan(image, about)
    except UnclearError as error:
        where = "to its YAML file" if about else f"to {path.with_suffix('.yaml').name} beside it"
        needed = "" if about else f"image: {path.name}; "
        needed += "" if about or "resolution" in error.remedy else f"resolution: {pixel:g}; "
        raise InputError(
            f"{path}: {error}. Add these lines {where}: {needed}{error.remedy}"
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if cell_size == DATASET_CELL:
        site = Map.of(str(path), plan.floor.cells, start)
    else:
        x, y = ((at + 0.5) * DATASET_CELL for at in start)
        site = map_of(str(path), plan.floor_pixels(), pixel, cell_size, (x, y))
    free = plan.version.free
    if about and (cells := whole_cells(free, DATASET_CELL / pixel)).any():
        free = cells  # stored collections know described maps by these
    return Reading(path, site, layout_key(free), tuple(notes), pixel, plan.shift, not about)


def _descriptions(paths: Sequence[Path]) -> list[Path | None]:
    """For each path, the YAML file that it is, or that lies beside it and names it."""
    in_folder = cache(description.descriptions_in)
    return [
        path
        if path.suffix.lower() in description.SUFFIXES
        else (named.get(path.resolve()) if (named := in_folder(path.parent)) else None)
        for path in paths
    ]


def image_of(path: Path) -> Image.Image:
    """The picture that a map was read from."""
    (source,) = _descriptions([path])
    return description.describe(source).open() if source else images.open_image(path)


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
            path
            for path in paths
            if path.suffix.lower() in {*images.SUFFIXES, *description.SUFFIXES}
        ]
    described = {
        description.image_of(path) for path in files if path.suffix.lower() in description.SUFFIXES
    }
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
    firsts: dict[object, tuple[Path, Path | None]] = {}
    files = zip(paths, _descriptions(paths), strict=True)
    originals = [firsts.setdefault(_identity(*file), file)[0] for file in files]
    work = partial(_read_or_refuse, cell_size=settings.CELL_SIZE)
    readings = {r.path: r for r in spread(work, list(firsts.values()), "reading maps", chunk=64)}
    return [_renamed(readings[first], path) for first, path in zip(originals, paths, strict=True)]


def _identity(path: Path, source: Path | None) -> object:
    """The same for files that are sure to read alike: small PNGs with no YAML file beside them."""
    try:
        if path.suffix == ".png" and path.stat().st_size < 1 << 20 and not source:
            return hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        pass  # reading it will say why
    return path


def _read_or_refuse(file: tuple[Path, Path | None], cell_size: float) -> Reading:
    path, source = file
    try:
        return _read(path, source, cell_size)
    except InputError as error:
        return Reading(path, None, notes=(str(error).removeprefix(f"{path}: "),))


def _renamed(reading: Reading, path: Path) -> Reading:
    site = reading.map and replace(reading.map, name=str(path), path=reading.map.path and path)
    return replace(reading, path=path, map=site)
