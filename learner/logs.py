"""A run's curves, written alike to TensorBoard and SwanLab. Their x axis is decisions."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from core_sim.errors import InputError
from core_sim.metrics import Metrics
from core_sim.settings import Settings


class Logs:
    """Each point is the mean of the values noted since the last."""

    def __init__(self, folder: Path, settings: Settings, decisions: int) -> None:
        self.values: dict[str, list[float]] = defaultdict(list)
        self.swanlab = None if settings.SWANLAB_MODE == "disabled" else _swanlab(folder, settings)
        # Points after the last save belong to a run that died; readers then drop them.
        self.tensorboard = SummaryWriter(str(folder / "tensorboard"), purge_step=decisions + 1)

    def note(self, series: Mapping[str, float], prefix: str = "") -> None:
        for name, value in series.items():
            self.values[prefix + name].append(value)

    def note_episode(self, kind: str, tier: str, metrics: Metrics) -> None:
        self.note(asdict(metrics), f"{kind}_{tier}/")

    def write(self, decisions: int) -> dict[str, float]:
        means = {name: fmean(values) for name, values in self.values.items()}
        self.values.clear()
        for name, value in means.items():
            self.tensorboard.add_scalar(name, value, decisions)
        self.tensorboard.flush()
        if self.swanlab and means:
            self.swanlab.log(means, step=decisions)
        return means

    def close(self) -> None:
        if self.swanlab:
            self.swanlab.finish()
        self.tensorboard.close()


def _swanlab(folder: Path, settings: Settings) -> Any:
    import swanlab

    probes = ("hardware", "runtime", "requirements", "conda", "git", "monitor")
    quiet = swanlab.Settings(
        interactive=False,
        terminal=swanlab.Settings.Terminal(proxy_type="none"),
        probe=swanlab.Settings.Probe(**dict.fromkeys(probes, False)),
    )
    try:
        return swanlab.init(
            mode=settings.SWANLAB_MODE,
            project="zlr-explore",
            name=folder.name,
            id=f"zlr-{folder.name}",
            resume="allow",
            log_dir=str(folder / "swanlab"),
            config={name: str(value) for name, value in settings},
            settings=quiet,
        )
    except Exception as error:  # its errors share no base class
        cause = " ".join(str(error).split())
        raise InputError(f"SWANLAB_MODE={settings.SWANLAB_MODE}: {cause}") from None
