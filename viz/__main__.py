"""Draw saved traces as GIFs: the whole team, and what each drone knew."""

from collections.abc import Sequence
from pathlib import Path

from core_sim.errors import InputError, run_command
from core_sim.options import Parser, add_set_option, parse_changes
from core_sim.settings import PictureSettings, load_settings
from viz.gifs import draw_gifs
from viz.traces import read_trace


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("python -m viz", description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path, metavar="TRACE.json")
    parser.add_argument("--out", type=Path, default=Path("gifs"), help="default: gifs")
    parser.add_argument("--quiet", action="store_true", help="do not list the files written")
    add_set_option(parser)
    args = parser.parse_args(argv)
    changes = parse_changes(args.set)
    for name in changes.keys() - PictureSettings.model_fields.keys():
        raise InputError(f"setting {name} cannot change an episode that is over")
    settings = load_settings(**changes)
    for path in args.traces:
        for gif in draw_gifs(read_trace(path), settings, args.out, path.stem):
            if not args.quiet:
                print(gif)


if __name__ == "__main__":
    run_command(main)
