"""Pretrain a policy's prior with PPO, on the CPU cores. Ctrl-C saves and stops."""

import argparse
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from core_sim.errors import InputError, run_command
from core_sim.files import sole_user
from core_sim.maps import Map
from core_sim.maps.sources import training_maps
from core_sim.parallel import cores, pool_of
from core_sim.settings import load_settings
from learner.folders import new_folder, weights_of
from learner.players import weights_path
from learner.training.command import new_settings, parse, progress_bar, share_done, start
from learner.training.domain_randomization import check_randomization
from learner.training.session import interruption

if TYPE_CHECKING:
    from learner.training.on_policy import Pretrainer


def main(argv: Sequence[str] | None = None) -> None:
    args = parse("pretrain", __doc__, argv)
    args.changes |= {"USE_PRIOR": True, "CURRICULUM": False}
    start(args, _begin, _resume)


def _begin(args: argparse.Namespace) -> None:
    settings = new_settings(args)
    check_randomization(settings)
    maps, validation = training_maps(args.maps, settings)

    import numpy as np
    import torch

    from learner.algorithms.ppo import PPO
    from learner.training.on_policy import Pretrainer
    from learner.weights import read_weights

    torch.set_num_threads(1)  # each core has its own process, and threads do not survive a fork
    torch.manual_seed(args.seed or 0)
    stored = read_weights(weights_path(args.init_from)) if args.init_from else None
    if stored:
        if not stored.prior_settings()["USE_PRIOR"]:
            raise InputError(f"{stored.path}: these weights have no prior")
        width = stored.prior_settings()["PRIOR_WIDTH"]
        if "PRIOR_WIDTH" not in args.changes:
            settings = settings.replace(PRIOR_WIDTH=width)
        if width > settings.PRIOR_WIDTH:
            raise InputError(f"{stored.path}: PRIOR_WIDTH is {width} there, and can only grow")
    folder, rng = new_folder(args.out or Path()), np.random.default_rng(args.seed or 0)
    run = Pretrainer(folder, PPO(settings), args.maps, maps, rng)
    with pool_of(cores()) as pool:
        run.begin(stored, pool)
    run.save()
    with sole_user(folder):
        _train(run, validation, args)


def _resume(args: argparse.Namespace) -> None:
    import torch

    from learner.training.on_policy import read_state, resume

    torch.set_num_threads(1)
    stored = read_state(args.resume)
    settings = load_settings(**stored.settings() | args.changes)
    sources = args.maps or stored.content["sources"]
    maps, validation = training_maps(sources, settings)
    _train(resume(stored, settings, sources, maps), validation, args)


def _train(run: "Pretrainer", validation: list[Map], args: argparse.Namespace) -> None:
    from learner.training.curriculum import Curriculum
    from learner.training.logs import Logs

    settings, progress, saved = run.settings, run.progress, time.monotonic()
    curriculum = Curriculum(run.maps, validation, settings)
    print(f"run {run.folder}, {len(run.maps):,} maps", flush=True)
    with (
        pool_of(cores()) as pool,
        closing(Logs(run.folder, settings, progress.decisions)) as logs,
        interruption() as interrupted,
        progress_bar(args) as bar,
    ):
        while not interrupted.is_set() and share_done(args, progress.decisions) < 1:
            try:
                run.train_round(curriculum, logs, pool)
            except FloatingPointError as error:
                raise InputError(f"{error}: resume with a lower PRETRAIN_LEARNING_RATE") from None
            if time.monotonic() - saved >= settings.SAVE_GAP:
                run.save()
                saved = time.monotonic()
            bar.set_postfix_str(f"{progress.decisions:,} decisions", refresh=False)
            bar.update(share_done(args, progress.decisions) - bar.n)
        run.save()
    print(f"{progress.decisions:,} decisions, {progress.episodes:,} episodes")
    print(f"weights: {weights_of(run.folder)}")


if __name__ == "__main__":
    run_command(main)
