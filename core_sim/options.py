"""Command-line options that several commands share."""

import argparse
import math
from collections.abc import Iterable
from typing import Any

from core_sim.errors import InputError
from core_sim.settings import Section, Settings, refuse_unknown


def add_set_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting of parameter.py; may be repeated",
    )


def parse_changes(assignments: Iterable[str], model: type[Section] = Settings) -> dict[str, Any]:
    """The values of `--set` options, by name."""
    changes = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write it as KEY=VALUE")
        changes[name.strip()] = value.strip()
    refuse_unknown(changes, model)
    return changes


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)


def natural(text: str) -> int:
    if not 0 <= int(text) < 2**63:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0, not {text}")
    return int(text)


def duration(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
    return float(text)


class Parser(argparse.ArgumentParser):
    """Reports a bad option in one line, like any other bad input."""

    def error(self, message: str) -> Any:
        raise InputError(f"{message} (see --help)")
