"""Bad input, and how a command reports it."""

import os
import signal
import sys
import threading
from collections.abc import Callable


class InputError(ValueError):
    """A file or a setting cannot be used. The message names it and the cause, in one line."""


def run_command(main: Callable[[], object]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that files are cleaned up
    sys.unraisablehook = _repeat_lost_interrupt
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that meets a finaliser, of which Matplotlib runs many."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
    else:
        sys.__unraisablehook__(lost)
