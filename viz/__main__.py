"""Draw saved traces: GIFs of the team and of what each drone knew, or figures to print."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from core_sim.errors import InputError, run_command
from core_sim.options import Parser, add_set_option, parse_changes
from core_sim.results import add_overwrite_option, refuse_existing
from core_sim.settings import PictureSettings, load_settings
from viz.figures import figure_paths
from viz.gifs import draw_gifs, gif_paths
from viz.stills import draw_stills, draw_trails
from viz.traces import Trace, read_trace

MOST_PANELS = 24


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("python -m viz", description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, metavar="TRACE.json")
    parser.add_argument("--out", type=Path, default=Path("gifs"), help="default: gifs")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--mp4", action="store_true", help="write a video beside each GIF")
    form.add_argument(
        "--stills", nargs="+", type=seconds, metavar="T", help="a figure of these seconds, or end"
    )
    form.add_argument("--trails", action="store_true", help="one figure of all the traces' ends")
    parser.add_argument("--quiet", action="store_true", help="do not list the files written")
    add_overwrite_option(parser)
    add_set_option(parser)
    args = parser.parse_args(argv)
    changes = parse_changes(args.set)
    for name in changes.keys() - PictureSettings.model_fields.keys():
        raise InputError(f"setting {name} cannot change an episode that is over")
    settings = load_settings(**changes)
    if len(args.traces if args.trails else args.stills or ()) > MOST_PANELS:
        raise InputError(f"a figure holds at most {MOST_PANELS} panels")

    def claim(paths: list[Path]) -> list[Path]:
        refuse_existing([] if args.overwrite else paths)
        return paths

    namesakes = Counter(path.stem for path in args.traces)
    for k, path in enumerate(args.traces[: 1 if args.trails else None]):
        stem = path.stem if namesakes[path.stem] == 1 else f"{path.stem}~{k}"
        if args.trails:
            written = claim(figure_paths(args.out / "trails"))
            draw_trails([read_trace(each) for each in args.traces], args.out / "trails")
        elif args.stills:
            written = claim(figure_paths(args.out / "stills" / stem))
            draw_stills(read_trace(path), args.stills, args.out / "stills" / stem)
        else:
            claim(_animations(trace := read_trace(path), args, stem))
            written = draw_gifs(trace, settings, args.out, stem, args.mp4)
        if not args.quiet:
            print(*written, sep="\n")


def seconds(text: str) -> float:
    if not (time := float("inf" if text == "end" else text)) >= 0:
        raise argparse.ArgumentTypeError(f"must be 0 or more, or end, not {text}")
    return time


def _animations(trace: Trace, args: argparse.Namespace, stem: str) -> list[Path]:
    gifs = list(gif_paths(trace, args.out, stem).values())
    return gifs + [path.with_suffix(".mp4") for path in gifs if args.mp4]


if __name__ == "__main__":
    run_command(main)
