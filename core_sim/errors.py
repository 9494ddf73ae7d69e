"""Bad input, and how a command reports it."""

import signal
import sys
from collections.abc import Callable


class InputError(ValueError):
    """A file or a setting cannot be used. The message names it and the cause, in one line."""


def run_command(main: Callable[[], object]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that files are cleaned up
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
