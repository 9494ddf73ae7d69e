"""A signal must end a command even if it arrives in a finaliser, where exceptions are dropped."""

import subprocess
import sys

import pytest

from tests.helpers import ENVIRONMENT

COMMAND = """
import os, signal, sys, time
from pathlib import Path
from core_sim.errors import run_command
from core_sim.files import replacing
from core_sim.parallel import spread

PARENT = os.getpid()

class Finaliser:
    def __del__(self):
        os.kill(PARENT, signal.SIGTERM)
        time.sleep(30)

def work(job):
    with replacing(Path(f"{job}.txt")) as scratch:
        scratch.write_text("half")
        if job == 0:
            Finaliser()
        time.sleep(30)

run_command(lambda: list(spread(work, [0, 1], "working", workers=int(sys.argv[1]))))
"""


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_signal_in_a_finaliser_ends_the_command_and_leaves_no_file(workers, tmp_path):
    (script := tmp_path / "command.py").write_text(COMMAND)
    result = subprocess.run([sys.executable, script, workers], cwd=tmp_path, env=ENVIRONMENT)
    assert result.returncode == 130
    assert list(tmp_path.iterdir()) == [script]
