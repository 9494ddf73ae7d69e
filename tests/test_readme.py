"""The README's commands, in an empty folder whose parameter.py makes them quick."""

import re
import subprocess
import sys

import pytest

from tests.helpers import ENVIRONMENT, ROOT

LINES = [
    line.partition("#")[0].strip()
    for block in re.findall(r"(?s)```\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))
    for line in block.splitlines()
]
QUICK = "NUM_META_AGENT = 0\nPRETRAIN_EPISODES = 2\nGENERATED_MAPS = (1, 1, 1)\nPLOT_DPI = 30\n"


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "parameter.py").write_text(QUICK)

    def run(line):
        result = subprocess.run(
            line, shell=True, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_make_demo_compares_the_shipped_policy_and_draws_it(shell, tmp_path):
    assert LINES[:2] == ["make demo", "make test"]
    printed = shell(
        f"make -f {ROOT}/Makefile -o setup demo PYTHON={sys.executable} MINUTES=0.01 DEMO="
    )
    assert all(re.search(f"(?m)^{name} +4 ", printed) for name in ("pretrained", "tour", "nearest"))
    assert (tmp_path / re.search(r"(?m)^GIF: (.*)", printed)[1]).is_file()


def test_the_other_commands(shell, tmp_path):
    for line in LINES[2:]:
        # Generated maps stand in for the datasets, and seconds for minutes.
        line = line.replace("maps download", "maps generate --count 4 --out map/own")
        line = re.sub(r"--minutes \d+", "--minutes 0.01", line)
        line = re.sub(r"--limit \d+", "--limit 1", line)
        printed = shell(line.replace("python ", f"{sys.executable} "))
    assert re.search(r"(?m)^pretrained +4 ", printed)
    assert list(tmp_path.glob("checkpoint/*/policy.safetensors"))
