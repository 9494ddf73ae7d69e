"""What `make setup` does before it installs anything."""

import subprocess
import sys

import pytest

from tests.helpers import ENVIRONMENT, ROOT, assert_one_line


def make(*arguments):
    inherited = ("MAKE", "MFLAGS", "VIRTUAL_ENV", "CONDA_PREFIX")
    bare = {name: value for name, value in ENVIRONMENT.items() if not name.startswith(inherited)}
    line = ["make", "--dry-run", "setup", *arguments]
    return subprocess.run(line, cwd=ROOT, env=bare, capture_output=True, text=True)


def test_an_environment_too_new_for_ray_gets_one_line():
    if sys.version_info[:2] == (3, 10):
        pytest.skip("no older Python is supported")
    result = make(f"VIRTUAL_ENV={sys.prefix}", "NEWEST=3.10")
    assert_one_line(result, f"has Python 3.{sys.version_info[1]}", "Ray needs", "deactivate it")
    assert make(f"VIRTUAL_ENV={sys.prefix}").returncode == 0


def test_a_new_environment_gets_the_python_of_the_version_file(tmp_path):
    version = (ROOT / ".python-version").read_text().strip()
    assert f'new_venv.sh "{tmp_path}" {version}\n' in make(f"PREFIX={tmp_path}").stdout


@pytest.mark.parametrize(
    ("torch", "expected"),
    [
        (None, []),
        ("2.5.1+cu121", ["torch==2.5.1+cu121", "transformers<5.19"]),
        ("2.16.0", ["torch==2.16.0"]),
    ],
)
def test_torch_is_kept_and_only_an_old_one_caps_transformers(tmp_path, torch, expected):
    if torch:
        (folder := tmp_path / f"torch-{torch}.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: torch\nVersion: {torch}\n")
    line = [sys.executable, "-S", ROOT / "scripts/constraints.py"]
    printed = subprocess.check_output(line, env={"PYTHONPATH": str(tmp_path)}, text=True)
    assert printed.split() == expected
