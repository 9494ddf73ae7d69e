"""Where a command's output goes. A run's folder is <out>/train/<timestamp>."""

import time
from pathlib import Path

TIMESTAMP = "%Y%m%d-%H%M%S"


def new_folder(out: Path) -> Path:
    """A run folder that no other run has. It is `hidden` until the run renames it."""
    (parent := out.absolute() / "train").mkdir(parents=True, exist_ok=True)
    while True:
        folder = parent / time.strftime(TIMESTAMP)
        try:
            if not folder.exists():
                hidden(folder).mkdir()
                return folder
        except FileExistsError:
            pass
        time.sleep(0.2)


def hidden(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}")


def gifs_of(folder: Path) -> Path:
    return folder.parent.parent / "gifs" / folder.name


def weights_of(folder: Path, name: str = "policy") -> Path:
    return folder.parent.parent / "checkpoint" / folder.name / f"{name}.safetensors"


def new_results() -> Path:
    """results/<timestamp>, which no other command has, not even one begun in the same second."""
    while True:
        try:
            (folder := Path("results", time.strftime(TIMESTAMP))).mkdir(parents=True)
            return folder
        except FileExistsError:
            time.sleep(0.2)
