import csv
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from learner.arena.__main__ import main
from tests.helpers import ENVIRONMENT, assert_one_line, command, run, sets, wait_for
from viz import style

SMALL = sets(ARENA_VALIDATION_GAMES=2, ARENA_MAX_STEPS=20)


def games(folder):
    return list(csv.DictReader((folder / "games.csv").read_text().splitlines()))


def test_a_stopped_run_leaves_curves_and_weights_that_play_and_train_on(tmp_path):
    arguments = command("learner.arena", "train", "--minutes=600", *SMALL)
    with subprocess.Popen(arguments, cwd=tmp_path, env=ENVIRONMENT) as process:
        try:
            wait_for(lambda: any(tmp_path.glob("checkpoint/*/best.safetensors")), process)
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    (weights,) = map(str, tmp_path.glob("checkpoint/*/policy.safetensors"))
    out = f"--out={tmp_path / 'on'}"
    main(
        [
            "train",
            "--init-from",
            weights,
            "--steps=1280",
            out,
            *SMALL,
            "--set=SWANLAB_MODE=disabled",
        ]
    )
    curves = EventAccumulator(str(*tmp_path.glob("on/train/*/tensorboard"))).Reload()
    assert curves.Scalars("validation/wins_against_script")[-1].step == 1280
    main(
        ["evaluate", "--policy", weights, "--against", "script", weights, "--games=3", out, *SMALL]
    )
    assert [row["against"] for row in games(tmp_path / "on")] == ["script"] * 3 + [weights] * 3


def test_the_gif_has_a_frame_for_each_step_and_the_health_bars_fall(tmp_path):
    match = ["--policy=script", "--against=random", "--games=2"]
    main(["evaluate", *match, "--gifs", f"--out={tmp_path}"])
    first, health = games(tmp_path)[0], []
    with Image.open(tmp_path / "gifs/arena_0.gif") as gif:
        assert (first["outcome"], int(first["steps"])) == ("blue_wins", gif.n_frames)
        for k in (0, gif.n_frames - 1):
            gif.seek(k)
            green = (np.array(gif.convert("RGB")) == ImageColor.getrgb(style.GREEN)).all(2)
            health.append([half.sum() > 500 for half in np.array_split(green, 2, 1)])
    assert health == [[True, True], [True, False]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["train", "--set=ARENA_OPPONENTS=me"], "'random' or 'script'"),
        (["train", "--set=DQN_REPLAY_SIZE=10"], "DQN_REPLAY_SIZE must"),
        (["evaluate", "--policy=scripted"], "scripted: neither"),
        (["evaluate", "--policy=script", "--games=1000000"], "limit"),
    ],
)
def test_bad_input_ends_with_one_line(tmp_path, arguments, words):
    assert_one_line(run("learner.arena", *arguments, cwd=tmp_path), words)


def test_the_simulators_need_no_torch_and_no_matplotlib():
    code = (
        "import sys, core_sim.arena.env, core_sim.patrol.env, core_sim.patrol.px4; "
        "print(*{'torch', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT).strip() == b""
