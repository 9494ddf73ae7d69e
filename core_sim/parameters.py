"""The names of `parameter.py`. A user's own, in the working folder, need hold only what differs."""

import runpy
from functools import cache
from pathlib import Path
from typing import Any

import parameter

PROJECTS = Path(__file__).parent.parent / "parameter.py"


@cache
def defaults() -> dict[str, Any]:
    return runpy.run_path(str(PROJECTS))


def parameters() -> dict[str, Any]:
    values = defaults() | vars(parameter)
    return values | {"PROFILES": defaults()["PROFILES"] | values["PROFILES"]}
