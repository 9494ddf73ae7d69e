"""The options of `learner.train` and `learner.pretrain`, and the budget that they set."""

import argparse
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from core_sim.errors import InputError
from core_sim.files import sole_user
from core_sim.maps.sources import MAPS_HELP
from core_sim.options import Parser, add_set_option, count, duration, natural, parse_changes
from core_sim.settings import Settings, load_settings

Start = Callable[[argparse.Namespace], None]


def parse(command: str, description: str, argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(f"python -m learner.{command}", description=description)
    parser.add_argument("--profile", help="default, compact for a CPU, or pretrained")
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
    args.began, args.changes = time.monotonic(), parse_changes(args.set)
    return args


def start(args: argparse.Namespace, begin: Start, resume: Start) -> None:
    if args.resume:
        with sole_user(args.resume):
            resume(args)
    else:
        begin(args)


def new_settings(args: argparse.Namespace) -> Settings:
    settings = load_settings(args.profile or "default", **args.changes)
    return settings.replace(MAP_FOLDER=str(Path(settings.MAP_FOLDER).absolute()))


def share_done(args: argparse.Namespace, decisions: int) -> float:
    by_time = (time.monotonic() - args.began) / (60 * args.minutes)
    return min(max(by_time, decisions / args.decisions), 1)


def progress_bar(args: argparse.Namespace) -> "tqdm[Any]":
    """It runs from 0 to 1."""
    form = "{elapsed}{postfix}"
    if math.isfinite(min(args.minutes, args.decisions)):
        form = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    return tqdm(total=1, bar_format=form, disable=None, miniters=0, smoothing=0)
