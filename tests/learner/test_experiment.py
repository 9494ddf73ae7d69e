import csv
import json
import subprocess
from pathlib import Path

import pytest

from core_sim.errors import InputError
from learner.experiment import main
from learner.experiment_file import read_experiment
from learner.pretrain import main as pretrain
from learner.weights import load_actor
from tests.helpers import ENVIRONMENT, ROOT, command, sets, wait_for

FILE = """
seeds: [0, 1]
set: {GENERATED_MAPS: [1, 1, 1], SUCCESS_RATE: 0.7}
variants:
  plain:
  near, fine: {CLUSTER_RADIUS: 3e0}
train:
  command: pretrain
  profile: compact
  maps: rooms/train
  decisions: 60
  set: {NUM_META_AGENT: 0, PRETRAIN_EPISODES: 1, PRETRAIN_VALIDATION_GAP: 1, SWANLAB_MODE: disabled}
evaluate: {baselines: nearest, maps: rooms/test, limit: 1, metrics: completion_time}
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def stamps(pattern):
    return {path: path.stat().st_mtime_ns for path in Path("results/e").glob(pattern)}


def test_a_killed_experiment_goes_on_and_a_finished_one_is_not_run_again(capsys):
    Path("e.yaml").write_text(FILE)
    with subprocess.Popen(command("learner.experiment", "e.yaml"), env=ENVIRONMENT) as process:
        try:
            wait_for(lambda: stamps("runs/near*/seed0/train/[!.]*"), process)
        finally:
            process.kill()
    finished, begun = stamps("runs/plain/seed0/**/*.*"), stamps("runs/*/*/train/[!.]*")
    main(["e.yaml"])
    assert stamps("runs/plain/seed0/**/*.*") == finished
    runs = stamps("runs/*/*/train/[!.]*")
    assert len(runs) == 4 and begun.keys() < runs.keys()

    episodes = rows("results/e/evaluation/episodes.csv")
    assert [row["policy"] for row in episodes] == ["plain"] * 2 + ["near, fine"] * 2 + ["nearest"]
    assert load_actor(Path(episodes[2]["member"])).settings.CLUSTER_RADIUS == 3
    policies = json.loads(Path("results/e/evaluation/run.json").read_text())["policies"]
    assert len({policy["sha256"] for policy in policies[:4]}) == 4
    assert "CLUSTER_RADIUS=3" in capsys.readouterr().out
    assert len({(row["policy"], row["seed"]) for row in rows("results/e/curves.csv")}) == 4
    assert Path("results/e/curves.pdf").exists()

    everything = stamps("*/**/*.*")
    main(["e.yaml"])
    assert stamps("*/**/*.*") == everything
    Path("e.yaml").write_text(FILE.replace("baselines: nearest", "baselines: tour"))
    main(["e.yaml"])
    assert len(stamps("evaluation*/episodes.csv")) == 2
    Path("e.yaml").write_text(FILE.replace("3e0", "4"))
    with pytest.raises(InputError, match=r"trained with CLUSTER_RADIUS=3\.0, not 4"):
        main(["e.yaml"])


def test_a_grid_crosses_the_variants_of_the_example():
    text = (ROOT / "examples/ablation.yaml").read_text() + "grid: {FOV: [90, 120]}\n"
    Path("e.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    policies = read_experiment(Path("e.yaml")).policies()
    assert list(policies)[:2] == ["ours, FOV=90", "ours, FOV=120"]
    assert policies["ours, FOV=120"]["FOV"] == 120 and len(policies) == 4


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("seeds: [0, 1]", "seeds: [0, 1", "line 3"),
        ("seeds: [0, 1]", "seeds: [0, 0]", "seeds must differ"),
        ("train:", "training:", "training: unknown key"),
        ("  decisions: 60\n", "", "train: give decisions or minutes"),
        ("near, fine", "plain", "line 6: plain is given twice"),
        ("CLUSTER_RADIUS", "CLUSTER_RADIU", "try CLUSTER_RADIUS"),
        ("baselines: nearest", "baselines: nearst", "policy nearst"),
        ("rooms/test", "gone.png", "gone.png"),
        ("completion_time", "speed", "speed"),
        ("[0, 1]", "!!python/object/apply:os.getcwd []", "line 2"),
        (FILE, "", "expected YAML"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_before_any_training(old, new, words):
    Path("e.yaml").write_text(FILE.replace(old, new))
    with pytest.raises(InputError, match=f"e.yaml: .*{words}"):
        main(["e.yaml"])
    assert not Path("results").exists()


def test_a_name_labels_a_training_run():
    quick = sets(GENERATED_MAPS="1,1,1", NUM_META_AGENT=0, PRETRAIN_EPISODES=1)
    pretrain(["--name=v2.1", "--profile=compact", "--maps=rooms/train", "--decisions=1", *quick])
    (weights,) = Path().glob("checkpoint/*-v2.1/policy.safetensors")
    assert Path("train", weights.parent.name).is_dir()
