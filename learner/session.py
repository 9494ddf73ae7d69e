"""What every training command needs: a folder of its own, and a clean way to be stopped."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event


def new_folder(out: Path) -> Path:
    """A run folder that no other run has, not even one that starts in the same second."""
    (parent := out.absolute() / "train").mkdir(parents=True, exist_ok=True)
    while True:
        folder = parent / time.strftime("%Y%m%d-%H%M%S")
        try:
            if not folder.exists():
                folder.with_name(f".{folder.name}").mkdir()
                return folder
        except FileExistsError:
            pass
        time.sleep(0.2)


@contextmanager
def interruption() -> Iterator[Event]:
    """Set by Ctrl-C or SIGTERM, so that the run can stop where its state is whole."""
    event, kinds = Event(), (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(kind, lambda *_: event.set()) for kind in kinds]
    try:
        yield event
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)
