"""Fetching the datasets from their authors' repositories, at the audited commits."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from core_sim.errors import InputError
from core_sim.maps.buildings import BUILDINGS, IPA_PATH, KTH_PATH, write_floors


class Dataset(NamedTuple):
    folder: str  # under MAP_FOLDER
    repository: str
    commit: str
    path: str  # in the repository; with a *, every folder that matches
    owner: str = "marmotlab"

    def url(self, mirror: str | None) -> str:
        return f"{(mirror or f'https://github.com/{self.owner}').rstrip('/')}/{self.repository}"


DATASETS = (
    Dataset("maps_ARiADNE", "ARiADNE", "8d726ad05e6b", "DungeonMaps"),
    Dataset(
        "maps_large-scale-DRL-exploration",
        "large-scale-DRL-exploration",
        "8aabb0d4cc4f",
        "DungeonMaps",
    ),
    Dataset(
        "maps_IR2-Multi-Robot-RL-Exploration",
        "IR2-Multi-Robot-RL-Exploration",
        "e53a6fc2c384",
        "DungeonMaps",
    ),
    Dataset("maps_medium_MARVEL", "MARVEL", "1e2e17d0802a", "maps_medium"),
    Dataset("maps_test_MARVEL", "MARVEL", "1e2e17d0802a", "maps_test"),
    Dataset("maps_train_DARE", "DARE", "9a1c3c984747", "maps_train"),
    Dataset("maps_test_DARE", "DARE", "9a1c3c984747", "maps_test"),
    Dataset("maps_ORION-multi-agent-navigation", "ORION", "a935c4bab6ae", "maps_*"),
)
KTH = Dataset(BUILDINGS, "GNN_Semantic_Map_Prediction", "0f5ad5fd83fd", KTH_PATH, "selimon2000")
IPA = Dataset(BUILDINGS, "ipa_coverage_planning", "f8a1dae4a096", IPA_PATH, "ipa320")


def download(datasets: Sequence[Dataset], root: Path, mirror: str | None) -> Iterator[str]:
    """Put each dataset that `root` lacks there, whole or not at all. Yields what it did."""
    root.mkdir(parents=True, exist_ok=True)
    missing = [dataset for dataset in datasets if not (root / dataset.folder).exists()]
    yield from (f"{root / d.folder}: already there" for d in datasets if d not in missing)
    for (url, commit), group in groupby(missing, lambda d: (d.url(mirror), d.commit)):
        wanted = list(group)
        with TemporaryDirectory(prefix=".download-", dir=root) as scratch:
            clone = _checkout(url, commit, [f"/{d.path}/**/*.png" for d in wanted], scratch)
            for dataset in wanted:
                found = sorted(clone.glob(dataset.path))
                if not found:
                    raise InputError(f"{url}: commit {commit} has no maps in {dataset.path}")
                whole = found[0]
                if "*" in dataset.path:
                    (whole := Path(scratch, dataset.folder)).mkdir()
                    for folder in found:
                        folder.rename(whole / folder.name)
                whole.rename(root / dataset.folder)
                yield f"{root / dataset.folder}: downloaded from {url}"


def download_buildings(root: Path, mirror: str | None) -> str:
    """Draw the real floors into `root` if it lacks them, all or none. Returns what it did."""
    folder = root / BUILDINGS
    if folder.exists():
        return f"{folder}: already there"
    root.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".download-", dir=root) as scratch:
        kth = _checkout(KTH.url(mirror), KTH.commit, [f"/{KTH.path}/*/raw/*.xml"], scratch)
        ipa = _checkout(IPA.url(mirror), IPA.commit, [f"/{IPA.path}/*.png"], scratch)
        write_floors(kth, ipa, Path(scratch, BUILDINGS))
        Path(scratch, BUILDINGS).rename(folder)
    return (
        f"{folder}: drawn from {KTH.url(mirror)} and {IPA.url(mirror)}; "
        f"their authors and terms are in {folder / 'CREDIT.txt'}"
    )


def _checkout(url: str, commit: str, patterns: Sequence[str], scratch: str) -> Path:
    """A new folder in `scratch` with only the commit's files that match."""
    clone = Path(scratch, commit).absolute()
    _git(url, "clone", "--filter=blob:none", "--no-checkout", "--", url, clone)
    _git(url, "-C", clone, "sparse-checkout", "set", "--no-cone", *patterns)
    _git(url, "-C", clone, "-c", "core.symlinks=false", "checkout", "--detach", commit)
    return clone


def _git(url: str, *arguments: str | Path) -> None:
    quiet = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    result = subprocess.run(["git", *arguments], capture_output=True, text=True, env=quiet)
    if result.returncode:
        lines = result.stderr.strip().splitlines() or ["git failed"]
        raise InputError(f"{url}: {next((x for x in lines if x.startswith('fatal')), lines[-1])}")
