"""Train a policy with SAC. Ctrl-C saves and stops."""

import argparse
import math
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core_sim.errors import InputError, run_command
from core_sim.files import sole_user
from core_sim.maps import Map
from core_sim.maps.sources import MAPS_HELP, training_maps
from core_sim.options import Parser, add_set_option, count, duration, natural, parse_changes
from core_sim.settings import load_settings
from learner.players import weights_path
from learner.session import interruption, new_folder

if TYPE_CHECKING:
    from learner.run import Run


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser("python -m learner.train", description=__doc__)
    parser.add_argument("--profile", help="default, or compact for a CPU")
    parser.add_argument("--maps", nargs="+", default=[], help=f"{MAPS_HELP}; default: all/train")
    parser.add_argument("--minutes", type=duration, default=math.inf, help="stop after this long")
    parser.add_argument("--decisions", type=count, default=math.inf, help="stop at this total")
    parser.add_argument("--seed", type=natural, help="default: 0")
    parser.add_argument("--out", type=Path, help="for checkpoint/, train/ and gifs/; default: here")
    parser.add_argument("--resume", type=Path, metavar="RUN", help="go on with train/<timestamp>")
    parser.add_argument("--init-from", metavar="WEIGHTS", help="a weights file, or pretrained")
    add_set_option(parser)
    args = parser.parse_args(argv)
    for option in ("profile", "seed", "out", "init_from"):
        if args.resume and getattr(args, option) is not None:
            raise InputError(f"--{option.replace('_', '-')} is for a new run, not for --resume")
    # Paths are made absolute, so that the run resumes from any folder.
    args.maps = [str(Path(m).absolute()) if Path(m).exists() else m for m in args.maps]
    return args


def main(argv: Sequence[str] | None = None) -> None:
    began = time.monotonic()
    args = parse(argv)
    changes = parse_changes(args.set)
    if args.resume:
        with sole_user(args.resume):
            _resume(args, changes, began)
    else:
        _begin(args, changes, began)


# These import torch only once the input is known to be good, since that takes seconds.


def _begin(args: argparse.Namespace, changes: dict[str, Any], began: float) -> None:
    settings = load_settings(args.profile or "default", **changes)
    settings = settings.replace(MAP_FOLDER=str(Path(settings.MAP_FOLDER).absolute()))
    maps = training_maps(args.maps, settings)

    import numpy as np
    import torch

    from learner.policy import choose_device
    from learner.run import Run, plan_memory
    from learner.weights import new_sac, read_weights, restored_sac

    torch.manual_seed(args.seed or 0)
    device = choose_device(settings)
    if args.init_from:
        sac = restored_sac(read_weights(weights_path(args.init_from)), settings, device)
    else:
        sac = new_sac(settings, device)
    print(plan_memory(sac))
    run = Run(new_folder(args.out or Path()), sac, args.maps, np.random.default_rng(args.seed or 0))
    run.save()
    with sole_user(run.folder):
        _train(run, maps, args, began)


def _resume(args: argparse.Namespace, changes: dict[str, Any], began: float) -> None:
    from learner.policy import choose_device
    from learner.run import read_state, resume

    stored = read_state(args.resume)
    settings = load_settings(**stored.content["settings"] | changes)
    maps = training_maps(args.maps or stored.content["sources"], settings)
    run = resume(stored, settings, choose_device(settings))
    run.sources = args.maps or run.sources
    del stored
    _train(run, maps, args, began)


def _train(
    run: "Run", maps: tuple[list[Map], list[Map]], args: argparse.Namespace, began: float
) -> None:
    from tqdm import tqdm

    from learner.crews import crew_for
    from learner.curriculum import Curriculum
    from learner.logs import Logs
    from learner.networks.swin import SCRATCH
    from learner.trainer import Trainer

    def share_done() -> float:
        by_time = (time.monotonic() - began) / (60 * args.minutes)
        return min(max(by_time, run.progress.decisions / args.decisions), 1)

    settings = run.settings
    curriculum = Curriculum(*maps, settings, run.progress.stage)
    print(f"run {run.folder}, on {run.device}, {len(maps[0]):,} maps", flush=True)
    if run.device.type == "cpu" and settings.SWIN_BACKBONE != SCRATCH:
        print("a pretrained Swin is slow on a CPU: --profile compact is made for one")
    bounded = math.isfinite(min(args.minutes, args.decisions))
    form = (
        "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        if bounded
        else "{elapsed}{postfix}"
    )
    with (
        crew_for(settings) as crew,
        closing(Logs(run.folder, settings, run.progress.decisions)) as logs,
        interruption() as interrupted,
        tqdm(total=1, bar_format=form, disable=None, miniters=0, smoothing=0) as bar,
    ):
        trainer = Trainer(
            run, curriculum, crew, logs, lambda: interrupted.is_set() or share_done() == 1
        )
        try:
            trainer.train(bar, share_done)
        except FloatingPointError as error:
            raise InputError(
                f"training diverged at update {run.progress.updates}: {error}. The saved weights "
                "are untouched; resume with a lower LEARNING_RATE"
            ) from None
        if trainer.painter and not interrupted.is_set():
            trainer.painter.wait()
    done = run.progress
    print(f"{done.decisions:,} decisions, {done.updates:,} updates, {done.episodes:,} episodes")
    print(f"weights: {run.output('checkpoint') / 'policy.safetensors'}")


if __name__ == "__main__":
    run_command(main)
