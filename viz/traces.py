"""Reading a trace, and refusing a damaged one."""

import base64
import json
import zlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError, model_validator

from core_sim import trace
from core_sim.arrays import Floats
from core_sim.errors import InputError
from core_sim.files import check_format
from core_sim.kernels.episode.world import MAX_DRONES
from core_sim.maps.map import Map, unpack
from core_sim.maps.reading import read_map
from core_sim.settings import Chance, Settings, Side, first_fault, load_settings

MAX_BYTES = 1 << 30
MAX_SECONDS = 1e6


def _rows(width: int, timed: bool = False, least: int = 1) -> PlainValidator:
    def check(value: Any) -> Floats:
        try:
            rows = np.array(value, float).reshape(len(value), width)
        except (TypeError, ValueError):
            raise ValueError(f"must be rows of {width} numbers") from None
        if len(rows) < least or not np.isfinite(rows).all():
            raise ValueError("is empty, or holds a number that is not finite")
        if timed and (rows[0, 0] or (np.diff(rows[:, 0]) < 0).any() or rows[-1, 0] > MAX_SECONDS):
            raise ValueError(f"must have times that run forward from 0, to at most {MAX_SECONDS:g}")
        return rows

    return PlainValidator(check)


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Decision(_Part):
    time: float
    nodes: Annotated[Any, _rows(2)]  # the drone, then the candidates, then the rest
    edges: Annotated[Any, _rows(2, least=0)]
    candidates: int
    probabilities: list[Chance] | None
    choice: int
    route: Annotated[Any, _rows(2)]
    heading: float

    @model_validator(mode="after")
    def _indices_fit(self) -> "Decision":
        self.edges = self.edges.astype(int)
        fits = 0 <= self.choice < self.candidates < len(self.nodes)
        if not fits or (self.edges < 0).any() or (self.edges >= len(self.nodes)).any():
            raise ValueError("refers to a node that it does not have")
        if self.probabilities is not None and len(self.probabilities) != self.candidates:
            raise ValueError("must have one probability for each candidate")
        return self


class Drone(_Part):
    path: Annotated[Any, _rows(3, timed=True)]
    scans: Annotated[Any, _rows(4, timed=True)]
    decisions: list[Decision] = []


class PackedGrid(_Part):
    shape: tuple[Side, Side]
    free: str


class Trace(_Part):
    policy: str = ""
    map: str
    grid: PackedGrid | None = None  # without it, the map is read from its path
    start_cell: tuple[int, int]
    settings: dict[str, Any]
    drones: Annotated[list[Drone], Field(min_length=1, max_length=MAX_DRONES)]
    links: list[tuple[float, list[int]]] = []  # each drone's group from that time on

    @model_validator(mode="after")
    def _parts_agree(self) -> "Trace":
        if any(len(groups) != len(self.drones) for _, groups in self.links):
            raise ValueError("links must give a group for each drone")
        size = self.rules.CELL_SIZE
        for drone in self.drones:
            cells = np.vstack([drone.path[:, 1:], drone.scans[:, 1:3]]) / size + self.start_cell
            if (cells < -0.5).any() or (cells > np.array(self.site.shape[::-1]) - 0.501).any():
                raise ValueError("a drone is off the map")
        return self

    @cached_property
    def rules(self) -> Settings:
        return load_settings(**self.settings)

    @cached_property
    def site(self) -> Map:
        if self.grid is None:
            found = read_map(Path(self.map), self.rules.CELL_SIZE).map
            assert found
            return Map.of(self.map, found.free, self.start_cell)
        try:
            free = unpack(base64.b64decode(self.grid.free), self.grid.shape)
        except (zlib.error, ValueError):
            raise ValueError("its grid cannot be unpacked") from None
        return Map.of(self.map, free, self.start_cell)

    @property
    def duration(self) -> float:
        return float(max(max(d.path[-1, 0], d.scans[-1, 0]) for d in self.drones))


def read_trace(path: Path) -> Trace:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for a trace")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if isinstance(content, dict) and "format" in content:
        check_format(path, content, trace.KIND, trace.VERSION)
    try:
        return Trace.model_validate(content)
    except ValidationError as error:
        place, cause = first_fault(error)
        where = f"{'.'.join(place)}: " if place else ""
        raise InputError(f"{path}: damaged trace: {where}{cause}") from None
