"""Train a Dueling DQN in the 2v2 arena, or play matches. Ctrl-C saves and stops."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from tabulate import tabulate

from core_sim.arena.games import Games, Outcome
from core_sim.arena.opponents import OPPONENTS
from core_sim.arena.settings import ArenaSettings
from core_sim.errors import InputError, run_command
from core_sim.files import write_csv
from core_sim.options import Parser, add_set_option, count, parse_changes
from core_sim.results import add_overwrite_option, policy_record, results_folder
from core_sim.settings import Count, Listed, load_section
from learner.arena.task import IDENTITY, ArenaTask, Player, as_player, play
from learner.dqn.settings import DQNSettings
from learner.dqn.training import (
    LoopSettings,
    add_training_options,
    run_loop,
    training_seeds,
    validation_seeds,
)

MOST_GAMES = 100_000
OUTPUTS = ("games.csv", "gifs/arena_[0-9]*.gif")


class Settings(ArenaSettings, DQNSettings, LoopSettings):
    ARENA_OPPONENTS: Annotated[tuple[Literal["random", "script"], ...], Field(min_length=1), Listed]
    ARENA_STEPS: Count
    ARENA_VALIDATION_GAMES: Annotated[int, Field(ge=1, le=MOST_GAMES)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("python -m learner.arena", description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")
    training = commands.add_parser("train", help="learn to play blue")
    add_training_options(training)
    add_set_option(training)
    matches = commands.add_parser("evaluate", help="play each policy, as blue, against the others")
    matches.add_argument("--policy", nargs="+", required=True, help="random, script or weights")
    matches.add_argument("--against", nargs="+", default=OPPONENTS, help="default: random script")
    matches.add_argument("--games", type=count, default=500, help="seeds from 0; default: 500")
    matches.add_argument("--out", type=Path, default=Path("results"), help="default: results")
    matches.add_argument("--gifs", action="store_true", help="draw each match's first game")
    add_overwrite_option(matches)
    add_set_option(matches)
    args = parser.parse_args(argv)
    settings = load_section(Settings, **parse_changes(args.set, Settings))
    (train if args.command == "train" else evaluate)(args, settings)


def train(args: argparse.Namespace, settings: Settings) -> None:
    from learner.dqn.agent import DQN

    seeds = training_seeds(args.seed, settings.DQN_EPISODES)
    task = ArenaTask(seeds, settings.ARENA_OPPONENTS, settings)
    dqn = DQN(task, settings, args.seed, args.init_from)

    def validate(folder: Path, steps: int) -> dict[str, float]:
        wins = {}
        for name, opponent in OPPONENTS.items():
            games = Games(validation_seeds(settings.ARENA_VALIDATION_GAMES), settings)
            sum(play(games, as_player(dqn.network.act), opponent))
            wins[f"wins_against_{name}"] = np.mean(games.state["outcome"] == Outcome.BLUE_WINS)
        return wins | {"score": sum(wins.values())}

    run_loop(dqn, validate, settings, args, settings.ARENA_STEPS)


def evaluate(args: argparse.Namespace, settings: Settings) -> None:
    if args.games > MOST_GAMES:
        raise InputError(f"--games {args.games}: the limit is {MOST_GAMES:,}")
    players = {name: player_named(name) for name in (*args.policy, *args.against)}
    policies = [policy_record(name, OPPONENTS) for name in players]
    made_by = {"settings": settings.model_dump(), "policies": policies, "games": args.games}
    with results_folder(args.out / "arena_run.json", OUTPUTS, args.overwrite, made_by):
        _compare(players, args, settings)


def _compare(players: dict[str, Player], args: argparse.Namespace, settings: Settings) -> None:
    matches = [(blue, red) for blue in args.policy for red in args.against]
    rows: list[dict[str, Any]] = []
    table = []
    for number, (blue, red) in enumerate(matches):
        games = Games(range(args.games), settings)
        returns = sum(play(games, players[blue], players[red]), np.zeros(args.games))
        outcomes, steps = games.state["outcome"], games.state["steps"]
        match = {"policy": blue, "against": red}
        rows += [
            match | {"seed": k, "outcome": Outcome(o).name.lower(), "steps": n, "return": r}
            for k, (o, n, r) in enumerate(zip(outcomes, steps, returns.tolist(), strict=True))
        ]
        shares = {o.name.lower(): f"{np.mean(outcomes == o):.1%}" for o in Outcome if o}
        table.append(match | shares | {"steps": steps.mean(), "return": returns.mean()})
        if args.gifs:
            from viz.arena import draw_game

            game = Games([0], settings)
            states = (game.state[0] for _ in play(game, players[blue], players[red]))
            draw_game(states, blue, red, args.out / "gifs" / f"arena_{number}.gif")
    write_csv(args.out / "games.csv", list(rows[0]), rows)
    print(tabulate(table, "keys", floatfmt=".0f"))


def player_named(name: str) -> Player:
    if name in OPPONENTS:
        return OPPONENTS[name]
    if not Path(name).is_file():
        raise InputError(f"{name}: neither a weights file nor one of {', '.join(OPPONENTS)}")
    from learner.dqn.network import load_network

    return as_player(load_network(Path(name), IDENTITY).act)


if __name__ == "__main__":
    run_command(main)
