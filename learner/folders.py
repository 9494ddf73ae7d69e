"""Where a command's output goes. A run's folder is <out>/train/<timestamp>."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def new_folder(out: Path) -> Path:
    """A run folder that no other run has. It is `hidden` until the run renames it."""
    return _claim(out.absolute() / "train", hidden)


def hidden(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}")


def gifs_of(folder: Path) -> Path:
    return folder.parent.parent / "gifs" / folder.name


def weights_of(folder: Path, name: str = "policy") -> Path:
    return folder.parent.parent / "checkpoint" / folder.name / f"{name}.safetensors"


def new_results() -> Path:
    return _claim(Path("results"))


def _claim(parent: Path, made_as: Callable[[Path], Path] = Path) -> Path:
    """parent/<timestamp>, which no other command has, not even one begun in the same second."""
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        folder = parent / time.strftime("%Y%m%d-%H%M%S")
        with suppress(FileExistsError):
            if not folder.exists():
                made_as(folder).mkdir()
                return folder
        time.sleep(0.2)
