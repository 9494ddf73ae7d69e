"""Command-line options that several commands share."""

import argparse
import math
import re
from collections.abc import Iterable
from contextlib import suppress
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
        changes[name.strip()] = _as_spelled(value.strip(), name.strip(), model)
    refuse_unknown(changes, model)
    return changes


def _as_spelled(text: str, name: str, model: type[Section]) -> object:
    """Also take a value as `parameter.py` spells it: in quotes, as a quotient, or float("inf")."""
    text = re.sub(r"""float\(['"]inf['"]\)""", '"inf"', text)
    if quoted := re.fullmatch(r"""(['"])([^'"]*)\1""", text):
        return quoted[2]
    field = model.model_fields.get(name)
    over, slash, under = text.partition("/")
    if slash and (field is None or field.annotation is float):
        with suppress(ValueError, ZeroDivisionError):  # validation names what is wrong
            return float(over) / float(under)
    return text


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


def folder_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.=-]{0,39}", text):
        raise argparse.ArgumentTypeError(f"must be a plain name without spaces, not {text!r}")
    return text


class Parser(argparse.ArgumentParser):
    """Reports a bad option in one line, like any other bad input."""

    def error(self, message: str) -> Any:
        raise InputError(f"{message} (see --help)")
