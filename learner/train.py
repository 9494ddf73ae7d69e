"""Train a policy with SAC. Ctrl-C saves and stops."""

import argparse
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from core_sim.errors import InputError, run_command
from core_sim.files import sole_user
from core_sim.maps import Map
from core_sim.maps.sources import training_maps
from core_sim.settings import load_settings
from learner.folders import new_folder, weights_of
from learner.players import weights_path
from learner.training.command import new_settings, parse, progress_bar, share_done, start
from learner.training.session import interruption

if TYPE_CHECKING:
    from learner.training.run import Run


def main(argv: Sequence[str] | None = None) -> None:
    start(parse("train", __doc__, argv), _begin, _resume)


# These import torch only once the input is known to be good, since that takes seconds.


def _begin(args: argparse.Namespace) -> None:
    settings = new_settings(args)
    maps = training_maps(args.maps, settings)

    import numpy as np
    import torch

    from learner.policy import choose_device
    from learner.training.run import Run, plan_memory
    from learner.weights import new_sac, read_weights, restored_sac

    torch.manual_seed(args.seed or 0)
    device = choose_device(settings)
    if args.init_from:
        stored = read_weights(weights_path(args.init_from))
        sac = restored_sac(
            stored, settings.replace(**stored.prior_settings() | args.changes), device
        )
    elif settings.USE_PRIOR:
        raise InputError("USE_PRIOR needs --init-from, with weights from learner.pretrain")
    else:
        sac = new_sac(settings, device)
    print(plan_memory(sac))
    run = Run(new_folder(args.out or Path()), sac, args.maps, np.random.default_rng(args.seed or 0))
    run.save()
    with sole_user(run.folder):
        _train(run, maps, args)


def _resume(args: argparse.Namespace) -> None:
    from learner.policy import choose_device
    from learner.training.run import read_state, resume

    stored = read_state(args.resume)
    settings = load_settings(**stored.settings() | args.changes)
    maps = training_maps(args.maps or stored.content["sources"], settings)
    run = resume(stored, settings, choose_device(settings))
    run.sources = args.maps or run.sources
    del stored
    _train(run, maps, args)


def _train(run: "Run", maps: tuple[list[Map], list[Map]], args: argparse.Namespace) -> None:

    from learner.networks.swin import SCRATCH
    from learner.training.curriculum import Curriculum
    from learner.training.logs import Logs
    from learner.training.off_policy import Trainer
    from learner.training.workers import crew_for

    def done() -> float:
        return share_done(args, run.progress.decisions)

    settings = run.settings
    curriculum = Curriculum(*maps, settings, run.progress.stage)
    print(f"run {run.folder}, on {run.device}, {len(maps[0]):,} maps", flush=True)
    if run.device.type == "cpu" and settings.SWIN_BACKBONE != SCRATCH:
        print("a pretrained Swin is slow on a CPU: --profile compact is made for one")
    with (
        crew_for(settings) as crew,
        closing(Logs(run.folder, settings, run.progress.decisions)) as logs,
        interruption() as interrupted,
        progress_bar(args) as bar,
    ):
        trainer = Trainer(run, curriculum, crew, logs, lambda: interrupted.is_set() or done() == 1)
        try:
            trainer.train(bar, done)
        except FloatingPointError as error:
            raise InputError(
                f"training diverged at update {run.progress.updates}: {error}. The saved weights "
                "are untouched; resume with a lower LEARNING_RATE"
            ) from None
        if trainer.painter and not interrupted.is_set():
            trainer.painter.wait()
    made = run.progress
    print(f"{made.decisions:,} decisions, {made.updates:,} updates, {made.episodes:,} episodes")
    print(f"weights: {weights_of(run.folder)}")


if __name__ == "__main__":
    run_command(main)
