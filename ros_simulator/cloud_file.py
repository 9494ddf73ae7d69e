"""Points from a .pcd file."""

import io
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pypcd4 import MetaData, PointCloud

from core_sim.arrays import Floats
from core_sim.errors import InputError

MOST_POINTS, MOST_BYTES = 50_000_000, 2**31
HEADER_LINES = 100


def read_points(path: Path) -> Floats:
    """(n, 3) finite points, from any of the three encodings. Other fields are left out."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: over {MOST_BYTES >> 30} GB; thin the cloud out to 0.1 m")
    try:
        points = _read(path)
    except (ValueError, KeyError, IndexError, TypeError, RuntimeError, struct.error) as error:
        cause = " ".join(str(error).split())[:160]
        raise InputError(f"{path}: not a readable .pcd file: {cause}") from None
    points = points[np.isfinite(points).all(1)]
    if not len(points):
        raise InputError(f"{path}: none of its points is finite")
    return points


def _read(path: Path) -> Floats:
    with path.open("rb") as file:
        about = _header(file)
        if not {"x", "y", "z"} <= set(about.fields):
            raise ValueError("it has no fields x, y and z")
        if not 0 < about.points <= MOST_POINTS or sum(about.count) > 4096:
            raise ValueError(f"it has {about.points:,} points; it may have 1 to {MOST_POINTS:,}")
        if about.data == "ascii":  # pypcd4 takes no tab or second space, which PCL does
            columns = [sum(about.count[: about.fields.index(name)]) for name in "xyz"]
            points = np.loadtxt(file, usecols=columns, ndmin=2, max_rows=about.points)
        else:
            content = io.BytesIO(about.compose_header().encode() + file.read())
            points = PointCloud.from_fileobj(content).numpy(("x", "y", "z"))  # type: ignore[arg-type]
    if len(points) != about.points:
        raise ValueError(f"it ends after {len(points):,} of its {about.points:,} points")
    return points.astype(float)


def _header(file: BinaryIO) -> MetaData:
    """With PCL's defaults for all that its older versions leave out."""
    given: dict[str, str] = {}
    for _ in range(HEADER_LINES):
        key, *values = file.readline(4096).decode("utf-8-sig", "replace").split() or ["#"]
        given["FIELDS" if key == "COLUMNS" else key] = " ".join(values)
        if key == "DATA":
            break
    else:
        raise ValueError("its header has no DATA line")
    fields = len(given.get("FIELDS", "").split())
    points = given.get("POINTS") or int(given.get("WIDTH", 0)) * int(given.get("HEIGHT", 1))
    defaults = {"SIZE": "4 " * fields, "TYPE": "F " * fields, "COUNT": "1 " * fields}
    header = defaults | {"WIDTH": points, "POINTS": points} | given | {"VERSION": "0.7"}
    return MetaData.parse_header([f"{key} {value}" for key, value in header.items()])
