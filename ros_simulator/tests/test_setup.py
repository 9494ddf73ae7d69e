"""setup.sh, where there is a Noetic."""

import subprocess
from pathlib import Path

import pytest

SETUP = Path(__file__).parents[1] / "setup.sh"
WITH_NOETIC = 'mount -t tmpfs none /opt && mkdir -p /opt/ros/noetic && VIRTUAL_ENV="$1" bash -s'


def test_a_python_on_which_noetics_rospy_hangs_is_refused_before_anything_is_installed(tmp_path):
    if subprocess.call(["/usr/bin/python3", "-c", "import tomllib"]):
        pytest.skip("the system's Python is older than 3.11")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to("/usr/bin/python3")
    line = [
        "unshare",
        "--map-root-user",
        "--mount",
        "--net",
        "sh",
        "-c",
        WITH_NOETIC,
        "-",
        tmp_path,
    ]
    script = SETUP.read_text()
    done = subprocess.run(line, input=script, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1
    assert "hangs on Python 3.11 and later" in done.stderr
