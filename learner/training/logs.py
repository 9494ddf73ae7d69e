"""A run's curves, written alike to TensorBoard and SwanLab. Their x axis is decisions."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Protocol

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

from core_sim.errors import InputError
from core_sim.metrics import Metrics


class Settings(Protocol):
    """Those of any task."""

    @property
    def SWANLAB_MODE(self) -> Literal["offline", "online", "disabled"]: ...

    def __iter__(self) -> Iterator[tuple[str, Any]]: ...


class Logs:
    """Each point is the mean of the values noted since the last."""

    def __init__(self, folder: Path, settings: Settings, decisions: int) -> None:
        self.values: dict[str, list[float]] = defaultdict(list)
        self.swanlab = None if settings.SWANLAB_MODE == "disabled" else _swanlab(folder, settings)
        if self.swanlab and settings.SWANLAB_MODE == "offline" and decisions:
            # Offline, SwanLab starts a new file, and a kill loses the end of the old one.
            for step, means in _points(folder / "tensorboard", decisions):
                self.swanlab.log(means, step=step)
        # Points after the last save belong to a run that died; readers then drop them.
        self.tensorboard = SummaryWriter(str(folder / "tensorboard"), purge_step=decisions + 1)

    def note(self, series: Mapping[str, float], prefix: str = "") -> None:
        for name, value in series.items():
            self.values[prefix + name].append(value)

    def set(self, series: Mapping[str, float], prefix: str = "") -> None:
        """For figures whose latest value counts, and not their mean."""
        self.values.update({prefix + name: [value] for name, value in series.items()})

    def note_episode(self, kind: str, tier: str, metrics: Metrics) -> None:
        self.note(asdict(metrics), f"{kind}_{tier}/")

    def write(self, decisions: int) -> None:
        means = {name: fmean(values) for name, values in self.values.items()}
        self.values.clear()
        for name, value in means.items():
            self.tensorboard.add_scalar(name, value, decisions)
        self.tensorboard.flush()
        if self.swanlab and means:
            self.swanlab.log(means, step=decisions)

    def close(self) -> None:
        if self.swanlab:
            self.swanlab.finish()
        self.tensorboard.close()


def _points(folder: Path, until: int) -> list[tuple[int, dict[str, float]]]:
    """What TensorBoard's files hold, step by step."""
    logging.getLogger("tensorboard").setLevel(logging.ERROR)  # it reports each restart
    points: dict[int, dict[str, float]] = defaultdict(dict)
    if folder.exists():
        events = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()
        for name in events.Tags()["scalars"]:
            for event in events.Scalars(name):
                points[event.step][name] = event.value
    return [(step, points[step]) for step in sorted(points) if step <= until]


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
