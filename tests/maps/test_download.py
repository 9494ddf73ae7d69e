import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from core_sim.errors import InputError
from core_sim.maps import buildings
from core_sim.maps import download as downloads
from core_sim.maps.__main__ import main
from core_sim.maps.download import Dataset, download
from core_sim.maps.images import write_png
from core_sim.maps.sources import find_maps, training_maps, tuning_maps
from tests.helpers import easy_map


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def committed(repository):
    """The commit that holds the folder's files. A later one removes them."""

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=repository, text=True)

    git("init", "-q")
    git("config", "uploadpack.allowFilter", "true")
    git("add", ".")
    git("commit", "-qm", "audited")
    commit = git("rev-parse", "HEAD")[:12]
    git("rm", "-rq", ".")
    git("commit", "-qm", "later")
    return commit


def test_download_takes_the_audited_commit_from_a_repository(tmp_path):
    repository = tmp_path / "host" / "lab"

    for name in ("Dungeon/deep/1.png", "maps_a/2.png", "maps_b/3.png", "gifs/4.png"):
        write_png(easy_map(), repository / name)
    (repository / "Dungeon/code.py").touch()
    commit = committed(repository)
    datasets = [Dataset("one", "lab", commit, "Dungeon"), Dataset("two", "lab", commit, "maps_*")]
    host = repository.parent.as_uri()
    assert all("downloaded" in line for line in list(download(datasets, Path("map"), host)))
    assert all("already there" in line for line in list(download(datasets, Path("map"), host)))
    with pytest.raises(InputError, match="lab"):
        list(download([Dataset("three", "lab", "0" * 12, "Dungeon")], Path("map"), host))
    files = sorted(path.as_posix() for path in Path("map").rglob("*") if path.is_file())
    assert files == ["map/one/deep/1.png", "map/two/maps_a/2.png", "map/two/maps_b/3.png"]


def kth_room(left, right):
    """A room 6 m deep, in units of 1 cm, with a door of 0.7 m in the wall at x = 8 m."""
    near, far = (right, left) if right <= 800 else (left, right)
    corners = [(far, 0), (near, 0), (near, 205), (near, 275), (near, 600), (far, 600), (far, 0)]
    segments = "".join(
        f'<linesegment x1="{a[0]}" y1="{a[1]}" x2="{b[0]}" y2="{b[1]}" '
        f'type="{"Portal" if a[1] == 205 else "Wall"}"/>'
        for a, b in pairwise(corners)
    )
    return f"<space><contour>{segments}</contour></space>"


def test_download_draws_the_real_floors_and_credits_them(tmp_path, monkeypatch, settings):
    kth, ipa = (tmp_path / "host" / source.repository for source in (downloads.KTH, downloads.IPA))
    (kth / "dataset/A1/raw").mkdir(parents=True)
    (kth / "dataset/A1/raw/7_PLAN1.xml").write_text(
        '<floor><Scale PixelDistance="1000" RealDistance="10"/>'
        f"{kth_room(0, 800)}{kth_room(820, 1620)}</floor>"
    )
    (ipa / buildings.IPA_PATH).mkdir(parents=True)
    grey = np.pad(np.full((80, 160), 250, np.uint8), 16, constant_values=205)
    for name in ("Lab.png", "Lab_furnitures.png"):
        Image.fromarray(grey).save(ipa / buildings.IPA_PATH / name)
        grey[40:48, 40:56] = 0
    monkeypatch.setattr(downloads, "KTH", downloads.KTH._replace(commit=committed(kth)))
    monkeypatch.setattr(downloads, "IPA", downloads.IPA._replace(commit=committed(ipa)))
    monkeypatch.setattr(buildings, "IPA_FLOORS", ["Lab"])
    command = ["download", "--only", "buildings", "--host", kth.parent.as_uri()]

    monkeypatch.setattr(buildings, "KTH_FLOORS", {"val": {"A1": "7 8"}})
    with pytest.raises(InputError, match="no floor 8"):
        main(command)
    assert not list(Path("map").iterdir())

    monkeypatch.setattr(buildings, "KTH_FLOORS", {"val": {"A1": "7"}})
    main(command)
    for folder in ("buildings", "buildings/plans"):
        (floor,) = find_maps([f"{folder}/val"], settings)
        assert 80 < floor.reachable_cells * 0.16 < 96, "both rooms"
        assert [m.reachable_cells for m in find_maps([f"{folder}/test"], settings)] == [200, 198]
    assert "Aydemir" in Path("map/buildings/CREDIT.txt").read_text("utf-8")


@pytest.fixture
def floors():
    """As their archive unpacks. Training floor 2 is also a validation floor."""
    for split, seeds in (("train", (0, 1, 2)), ("val", (2, 3)), ("test", (4, 5))):
        for seed in seeds:
            write_png(easy_map("office", seed), Path("map/buildings/cells", split, f"f{seed}.png"))


def stems(maps):
    return [Path(site.name).stem for site in maps]


def test_floors_are_named_by_split_or_one_by_one(floors, settings):
    assert stems(find_maps(["buildings/test"], settings)) == ["f4", "f5"]
    assert stems(find_maps(["buildings/test/f5"], settings)) == ["f5"]
    train, validation = training_maps(["buildings/train"], settings)
    assert (stems(train), stems(validation)) == (["f0", "f1"], ["f2", "f3"])
    with pytest.raises(InputError, match="no such map; the first is f4"):
        find_maps(["buildings/test/f0"], settings)
    with pytest.raises(InputError, match="download --only buildings"):
        find_maps(["buildings/test"], settings.replace(MAP_FOLDER="elsewhere"))


def test_test_floors_are_never_trained_or_tuned_on(floors, settings):
    shutil.copytree("map/buildings/cells/test", "renamed")
    shutil.copytree("map/buildings/cells/test", "other/buildings/cells/test")
    for source, folder in (("renamed", "map"), ("other", "elsewhere")):
        for load in (training_maps, tuning_maps):
            with pytest.raises(InputError, match="every map is held out"):
                load([source], settings.replace(MAP_FOLDER=folder))
    assert set(stems(training_maps(["map"], settings)[0])) == {"f0", "f1", "f2", "f3"}


def test_the_collection_is_the_same_with_the_floors_as_without(floors, settings):
    write_png(easy_map(), Path("map/maps_test_MARVEL/own.png"))
    main(["build"])
    assert stems(find_maps(["all/test"], settings)) == ["own"]
