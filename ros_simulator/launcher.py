"""Headless missions under roslaunch, each with a master of its own."""

import csv
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core_sim.errors import InputError

LOG = "roslaunch.log"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def launched(out: Path, **arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    """Starts explore.launch, and leaves nothing of it running. Its output goes to `out / LOG`."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "episodes.csv").unlink(missing_ok=True)
    arguments = {"rviz": "false", "out": out} | arguments
    line = ["roslaunch", f"--port={free_port()}", "--skip-log-check", "zlr_sim", "explore.launch"]
    line += [f"{name}:={value}" for name, value in arguments.items() if value != ""]
    with (
        (out / LOG).open("w") as log,
        subprocess.Popen(line, stdout=log, stderr=subprocess.STDOUT) as process,
    ):
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def result_in(out: Path) -> dict[str, str]:
    """roslaunch exits with 0 whatever happens, so a mission has ended well if it wrote its row."""
    if not (out / "episodes.csv").is_file():
        raise InputError(f"the mission did not end: see {out / LOG}")
    with (out / "episodes.csv").open(encoding="utf-8", newline="") as file:
        return next(csv.DictReader(file))
