"""Starting short training runs, and reading what they leave."""

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from learner.train import main
from learner.training.run import read_state
from tests.helpers import sets

CPU = torch.device("cpu")
QUICK = {
    "DEVICE": "cpu",
    "NUM_META_AGENT": 0,
    "PARALLEL_EPISODES": 3,
    "WARMUP_DECISIONS": 20,
    "BATCH_SIZE": 8,
    "SAMPLES_PER_DECISION": 0.5,
    "REPLAY_SIZE": 150,
    "LOG_GAP": 30,
    "VALIDATION_GAP": 100,
    "SWANLAB_MODE": "disabled",
}


def arguments(maps, out, *more, **changes):
    usual = ["--profile=compact", f"--maps={maps}", f"--out={out}"]
    return [*usual, *map(str, more), *sets(**QUICK | changes)]


def train(maps, out, *more, decisions=150, **changes):
    main(arguments(maps, out, "--decisions", decisions, *more, **changes))
    return only_run(out)


def only_run(out):
    (folder,) = (out / "train").glob("2*")
    return folder


def weights_of(folder, name="policy"):
    return folder.parent.parent / "checkpoint" / folder.name / f"{name}.safetensors"


def progress(folder):
    return read_state(folder).content["progress"]


def tensorboard(folder):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    return {tag: {e.step: e.value for e in events.Scalars(tag)} for tag in events.Tags()["scalars"]}
