"""Train a policy: imitation of a teacher, then SAC. Ctrl-C saves and stops."""

from collections.abc import Sequence

from core_sim.errors import run_command
from learner.training.command import parse, train


def main(argv: Sequence[str] | None = None) -> None:
    train(parse("train", __doc__, argv), pretraining=False)


if __name__ == "__main__":
    run_command(main)
