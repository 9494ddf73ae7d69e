"""Where a command's output goes. A run's folder is <out>/train/<timestamp>."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def new_folder(out: Path, name: str | None = None) -> Path:
    """A run folder that no other run has. It is `hidden` until the run renames it."""
    return _claim(out.absolute() / "train", hidden, f"-{name}" if name else "")


def hidden(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}")


def gifs_of(folder: Path) -> Path:
    return _root(folder) / "gifs" / folder.name


def weights_of(folder: Path, name: str = "policy") -> Path:
    return _root(folder) / "checkpoint" / folder.name / f"{name}.safetensors"


def _root(folder: Path) -> Path:
    """A run that was moved out of train/ keeps its output inside it, away from any namesake's."""
    return folder.parent.parent if folder.parent.name == "train" else folder


def new_results() -> Path:
    return _claim(Path("results"))


def _claim(parent: Path, made_as: Callable[[Path], Path] = Path, suffix: str = "") -> Path:
    """parent/<timestamp>, which no other command has, not even one begun in the same second."""
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        folder = parent / (time.strftime("%Y%m%d-%H%M%S") + suffix)
        with suppress(FileExistsError):
            if not folder.exists():
                made_as(folder).mkdir()
                return folder
        time.sleep(0.2)
