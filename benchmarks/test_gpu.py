"""The default profile's update on a GPU, by the clock, with drawing its batch."""

import time

import numpy as np
import pytest
import torch

from benchmarks.test_learning import CPU, collect
from core_sim.settings import load_settings
from learner.run import Run
from learner.weights import new_sac

UPDATES = 50


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("captured", [False, True])
def test_default_update(maps, settings, tmp_path, results, captured):
    default = load_settings()
    small = settings.replace(MAP_IMAGE_SIZES=default.MAP_IMAGE_SIZES)
    run = Run(tmp_path, new_sac(default, torch.device("cuda")), [], np.random.default_rng(0))
    for table in collect(new_sac(small, CPU).actor, maps, small, 4):
        run.store(table)
    if not captured:
        run.sac.captured = run.sac.gradients
    spent = []
    for _ in range(UPDATES):
        began = time.perf_counter()
        run.sac.update(run.replay.sample(default.BATCH_SIZE, run.rng, run.device, run.cache))
        torch.cuda.synchronize()
        spent.append(time.perf_counter() - began)
    manner = "as a CUDA graph" if captured else "kernel by kernel"
    results.waits[f"an update on an {torch.cuda.get_device_name()}, {manner}"] = np.median(spent)
