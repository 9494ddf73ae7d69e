"""A folder of results: never written over unasked, and with a record of what made it."""

import argparse
import hashlib
import json
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from core_sim import __version__
from core_sim.errors import InputError
from core_sim.files import replacing
from core_sim.maps.map import Map

KIND, VERSION = "run", 1
ROOT = Path(__file__).parent.parent


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in --out")


def refuse_existing(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise InputError(f"{path} exists: choose another --out, or add --overwrite")


@contextmanager
def results_folder(
    record_path: Path, outputs: Sequence[str], overwrite: bool, record: Mapping[str, Any]
) -> Iterator[None]:
    """Claim the folder of `record_path` for the files that the glob patterns `outputs` match.

    Other files stay. The record is `complete` once the block has ended well.
    """
    out = record_path.parent

    def written() -> list[Path]:
        return [path for pattern in outputs for path in out.glob(pattern)]

    if not overwrite:
        refuse_existing([*written(), record_path])
    for path in written():
        path.unlink()
    began = datetime.now().astimezone().isoformat(timespec="seconds")
    content = {"format": f"zlr-{KIND}", "version": VERSION, "complete": False, "began": began}
    content |= {"command": sys.argv, "software": software(), **record}
    write_json(record_path, content)
    try:
        yield
        write_json(record_path, content | {"complete": True})
    finally:
        if not written():  # so that a command that failed at once can simply be run again
            record_path.unlink()


def software() -> dict[str, str]:
    versions = {"zlr-explore": __version__, "python": platform.python_version()}
    if (ROOT / ".git").exists() and shutil.which("git"):
        line = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
        described = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)
        versions["commit"] = described.stdout.strip()
    return versions | {name: version(name) for name in ("numpy", "torch")}


def map_record(site: Map) -> dict[str, str]:
    """The digest is of the cells and the start as they were read, whatever file they came from."""
    cells = repr((*site.shape, *site.start)).encode() + site.free.tobytes()
    return {"name": site.name, "sha256": hashlib.sha256(cells).hexdigest()}


def file_record(path: Path) -> dict[str, str]:
    return {"file": str(path.absolute()), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


def policy_record(name: str, built_in: Iterable[str]) -> dict[str, str]:
    return {"name": name} | ({} if name in built_in else file_record(Path(name)))


def as_json(content: object) -> Any:
    """In JSON's types. JSON has no infinity, so that becomes "inf", as `--set` takes it."""
    return json.loads(json.dumps(content, default=str), parse_constant=lambda c: str(float(c)))


def write_json(path: Path, content: object) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(as_json(content), indent=1) + "\n")
