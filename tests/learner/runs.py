"""Starting short training runs, and reading what they leave."""

import numpy as np
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from learner.algorithms.sac import SAC
from learner.data.batch import Selection
from learner.data.replay import Replay
from learner.networks.swin import new_swin
from learner.train import main
from learner.training.off_policy import OffPolicyRun
from learner.training.run import read_state
from tests.helpers import corridor, sets

CPU = torch.device("cpu")
QUICK = {
    "DEVICE": "cpu",
    "IMITATION_DECISIONS": 0,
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


def new_sac(settings):
    return SAC(settings, new_swin(settings))


def graphs(table, ids):
    """What the actor and the critic see."""
    return Selection(table, np.array(ids), CPU).both()


def replay_of(table, sac, size=50):
    replay = Replay(sac.settings.replace(REPLAY_SIZE=size), sac.actor.swin)
    replay.add(table)
    return replay


def resumed(folder, kind=OffPolicyRun):
    stored = read_state(folder, kind.kind)
    run = kind(stored.settings(), stored.content["sources"], ([corridor()], [corridor()]), 0)
    run.build(stored)
    run.restore(stored)
    return run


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
    return read_state(folder, "state").content["progress"]


def tensorboard(folder):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    return {tag: {e.step: e.value for e in events.Scalars(tag)} for tag in events.Tags()["scalars"]}
