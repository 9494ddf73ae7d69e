"""A sparse Q-table over joint states and joint actions, and its JSON file."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from core_sim.arrays import Floats
from core_sim.errors import InputError
from core_sim.files import check_format, replacing
from core_sim.patrol.rules import Patrol
from core_sim.patrol.site import Site
from core_sim.settings import first_fault
from learner.patrol.settings import Settings

KIND, VERSION = "q-table", 1
MOST_BYTES_PER_VALUE = 100
Value = Annotated[float, Field(strict=True, allow_inf_nan=False)]
OURS = TypeAdapter(dict[str, dict[int, Value]])
AIDRONE = TypeAdapter(dict[str, list[Value]])  # every value, and no header


class Table:
    """A state has a row once it has been met. Drone 0's order is the action's leading digit."""

    def __init__(self, site: Site, settings: Settings) -> None:
        self.site, self.drones = site, settings.PATROL_DRONES
        self.size = f"PATROL_POINTS={len(site.places) - 1} and PATROL_DRONES={self.drones}"
        self.name = f"q_values_{len(site.places) - 1}P_{self.drones}D.json"
        self.parts = {"M", "F"} | {
            f"{name}{level}" for name in site.names for level in range(2, 11)
        }
        self.entries = (len(self.parts) * (len(site.places) + 1)) ** self.drones
        if self.entries > settings.PATROL_TABLE_LIMIT:
            raise InputError(
                f"a table for {self.size} has {self.entries:.2g} values, and PATROL_TABLE_LIMIT is "
                f"{settings.PATROL_TABLE_LIMIT:.2g}: train with --dqn instead"
            )
        self.actions = list(product(range(len(site.places) + 1), repeat=self.drones))
        self.rows: dict[str, Floats] = defaultdict(lambda: np.zeros(len(self.actions)))

    def act(self, patrols: Sequence[Patrol]) -> list[tuple[int, ...]]:
        return [self.actions[self.rows[patrol.state].argmax()] for patrol in patrols]

    def save(self, path: Path) -> None:
        values = {
            state: {action: value for action, value in enumerate(row.tolist()) if value}
            for state, row in self.rows.items()
            if row.any()
        }
        head = {"format": f"zlr-{KIND}", "version": VERSION, "drones": self.drones}
        with replacing(path) as scratch:
            content = head | {"places": self.site.layout, "values": values}
            scratch.write_text(json.dumps(content), "utf-8")

    def load(self, path: Path) -> "Table":
        """From a file of ours, or one of AIDrone's."""
        try:
            rows = self._rows_in(path)
        except ValidationError as error:
            place, cause = first_fault(error)
            where = "".join(f"[{key}]" for key in place[:2])[:60]
            raise InputError(f"{path}: not a Q-table{where}: {cause}") from None
        for state, values in rows.items():
            parts = state.split("-")
            if len(parts) != self.drones or not self.parts.issuperset(parts):
                raise InputError(f"{path}: {state[:40]!r} is not a state of {self.size}")
            if not all(0 <= action < len(self.actions) for action in values):
                raise InputError(f"{path}: {state} has an action that {self.size} do not have")
            if any(values.values()):
                self.rows[state][list(values)] = list(values.values())
        return self

    def _rows_in(self, path: Path) -> dict[str, dict[int, float]]:
        if path.stat().st_size > 2**22 + MOST_BYTES_PER_VALUE * self.entries:
            raise InputError(f"{path}: too large for a table of {self.size}")
        try:
            content: Any = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not valid JSON ({error})") from None
        if isinstance(content, dict) and "format" in content:
            check_format(path, content, KIND, VERSION)
            if (content.get("places"), content.get("drones")) != (self.site.layout, self.drones):
                raise InputError(
                    f"{path}: its places or drones are not those of this map with {self.size}"
                    + (" (the places also follow PATROL_CLEARANCE)" if self.site.airspace else "")
                )
            return OURS.validate_python(content.get("values"))
        rows = AIDRONE.validate_python(content)
        widths = {len(row) for row in rows.values()}
        if self.site.walls is not None or widths != {len(self.actions)}:
            raise InputError(
                f"{path}: not a table for {self.size} on this site: AIDrone's are for its raster, "
                f"and need {len(self.actions)} values in each row"
            )
        return {state: dict(enumerate(row)) for state, row in rows.items()}
