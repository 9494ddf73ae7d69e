"""Learn a wildfire patrol, compare policies, or fly one on PX4. Ctrl-C saves, or lands."""

from collections.abc import Sequence
from pathlib import Path

from core_sim.errors import run_command
from core_sim.maps.sources import find_maps
from core_sim.options import Parser, add_set_option, count, natural, parse_changes
from core_sim.patrol.site import Site, map_site, raster_site
from core_sim.results import add_overwrite_option
from core_sim.settings import MapSettings, load_section, load_settings
from learner.dqn.training import add_training_options
from learner.patrol.evaluation import evaluate, fly
from learner.patrol.settings import Settings
from learner.patrol.training import train

POLICY_HELP = "round_robin, a Q-table (.json) or DQN weights"


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("python -m learner.patrol", description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")
    training = commands.add_parser("train", help="learn a Q-table, or go on with the one in --out")
    training.add_argument("--dqn", action="store_true", help="train the Dueling DQN instead")
    add_training_options(training)
    trials = commands.add_parser("evaluate", help="run policies on the same episodes")
    trials.add_argument("--policy", nargs="+", required=True, help=POLICY_HELP)
    trials.add_argument("--episodes", type=count, default=100, help="seeds from 0; default: 100")
    trials.add_argument("--out", type=Path, default=Path("results"), help="default: results")
    trials.add_argument("--logs", action="store_true", help="log every step")
    trials.add_argument("--gifs", action="store_true", help="draw each policy's first episode")
    add_overwrite_option(trials)
    flight = commands.add_parser("fly", help="arm the vehicles of PATROL_LINKS and fly an episode")
    flight.add_argument("--policy", required=True, help=POLICY_HELP)
    flight.add_argument("--seed", type=natural, default=0, help="of the fire; default: 0")
    flight.add_argument("--out", type=Path, default=Path("results"), help="default: results")
    for command, work in ((training, train), (trials, evaluate), (flight, fly)):
        command.add_argument("--map", help="a file, or a split's first map; default: the raster")
        command.set_defaults(work=work)
        add_set_option(command)
    args = parser.parse_args(argv)
    settings = load_section(Settings, **parse_changes(args.set, Settings))
    args.work(args, site_named(args.map, settings), settings)


def site_named(source: str | None, settings: Settings) -> Site:
    if source is None:
        return raster_site(settings.PATROL_POINTS)
    reading = load_settings(**settings.model_dump(include={"CELL_SIZE", *MapSettings.model_fields}))
    return map_site(find_maps([source], reading)[0], settings.CELL_SIZE, settings)


if __name__ == "__main__":
    run_command(main)
