"""Writing files whole or not at all, and tables that keep users' text as text."""

import csv
import fcntl
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from core_sim.errors import InputError

_unfinished: set[Path] = set()  # the scratch folders in use


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` if the block ends well, or else vanishes."""
    # A folder, because safetensors makes scratch files of its own, which a kill would strand.
    folder = path.with_name(f".{path.name}.partial")
    shutil.rmtree(folder, ignore_errors=True)
    _unfinished.add(folder)
    try:
        folder.mkdir(parents=True)
        yield (scratch := folder / path.name)
        scratch.chmod(folder.stat().st_mode & 0o666)  # safetensors ignores the umask
        with scratch.open("rb") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except SafetensorError as error:  # its word for a full disk
        raise OSError(f"{path}: {error}") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _unfinished.discard(folder)


def discard_unfinished() -> None:
    """For a process that ends without leaving its `replacing` blocks."""
    for folder in _unfinished:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def sole_user(folder: Path) -> Iterator[None]:
    """Keep other processes of ours out of a folder. The lock dies with this one."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: in use by another process") from None
        yield
    finally:
        os.close(descriptor)


def header(kind: str, version: int, content: Mapping[str, Any]) -> dict[str, str]:
    """The metadata of one of our safetensors files."""
    return {"format": f"zlr-{kind}", "version": str(version), "content": json.dumps(content)}


def read_archive(
    path: Path, kind: str, version: int, framework: str = "numpy"
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The content, with its "version", and the arrays of a file written with `header`."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        # safe_open opens its path twice for torch, and a running trainer may replace it between.
        with path.open("rb") as held, safe_open(f"/dev/fd/{held.fileno()}", framework) as file:
            metadata = file.metadata() or {}
            check_format(path, metadata, kind, version)
            content = json.loads(metadata["content"]) | {"version": int(metadata["version"])}
            names = file.keys()
            return content, {name: file.get_tensor(name) for name in names}
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{path}: damaged, or not a {kind} file ({error})") from None


def check_format(path: Path, found: Mapping[str, Any], kind: str, version: int) -> None:
    """Refuse another kind of file, or a version above this one."""
    if found.get("format") != f"zlr-{kind}":
        raise InputError(f"{path}: not a {kind} file of zlr-explore")
    if str(found.get("version")) not in map(str, range(1, version + 1)):
        raise InputError(
            f"{path}: {kind} format {found.get('version')} needs a newer zlr-explore "
            f"(this one reads {version})"
        )


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with (
        replacing(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({name: _as_cell(value) for name, value in row.items()} for row in rows)


def _as_cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # a spreadsheet would run it as a formula
    if isinstance(value, float):
        return round(value, 6)
    return int(value) if isinstance(value, bool) else value
