"""Training runs of the Q-table and of the DQN."""

import argparse
from functools import partial
from pathlib import Path

from core_sim.errors import InputError
from core_sim.files import sole_user
from core_sim.patrol.log import open_log, record
from core_sim.patrol.rules import Patrol, Policy, play
from core_sim.patrol.site import Site
from learner.dqn.training import run_loop, training_seeds, validation_seeds
from learner.patrol.evaluation import mean_metrics
from learner.patrol.q_learning import QLearning
from learner.patrol.settings import Settings
from learner.patrol.table import Table
from learner.patrol.task import PatrolTask, as_policy


def train(args: argparse.Namespace, site: Site, settings: Settings) -> None:
    (_train_dqn if args.dqn else _train_table)(args, site, settings)


def _train_dqn(args: argparse.Namespace, site: Site, settings: Settings) -> None:
    from learner.dqn.agent import DQN

    task = PatrolTask(site, settings, training_seeds(args.seed, settings.DQN_EPISODES))
    dqn = DQN(task, settings, args.seed, args.init_from)
    validate = partial(_validate, as_policy(dqn.network.act), site, settings)
    run_loop(dqn, validate, settings, args, settings.PATROL_DQN_STEPS)


def _train_table(args: argparse.Namespace, site: Site, settings: Settings) -> None:
    table = Table(site, settings)
    path = args.out / "checkpoint" / "patrol" / table.name
    path.parent.mkdir(parents=True, exist_ok=True)
    with sole_user(path.parent):
        if args.init_from and path.exists():
            raise InputError(f"--init-from would replace {path}: choose another --out")
        if args.init_from or path.exists():
            table.load(args.init_from or path)
            print(f"going on from {args.init_from or path}, with {len(table.rows):,} states")
        learner = QLearning(table, path, settings, args.seed)
        validate = partial(_validate, table.act, site, settings)
        run_loop(learner, validate, settings, args, settings.PATROL_TABLE_STEPS)


def _validate(
    policy: Policy, site: Site, settings: Settings, folder: Path, steps: int
) -> dict[str, float]:
    seeds = validation_seeds(settings.PATROL_VALIDATION_EPISODES)
    patrols = [Patrol(site, settings, seed) for seed in seeds]
    with open_log(folder / "logs" / f"{steps}.jsonl", site, settings) as write:
        for patrol in play(patrols, policy):
            if patrol is patrols[0]:
                write(record(patrol))
    means = mean_metrics(patrols)
    # Each lost drone counts in full, not averaged away, so that the safe policy is the one kept.
    losses = means["exhausted"] * len(patrols)
    return means | {"score": means["return"] + settings.PATROL_REWARD_EXHAUSTED * losses}
