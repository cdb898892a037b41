"""One Ctrl-C ends a command, and a second does not cut its cleaning up short."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_REMINDERS = 0.5


@contextmanager
def heeding_ctrl_c() -> Iterator[None]:
    """For the whole of a process's work: afterwards, Ctrl-C is ignored."""
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        if not pressed:
            pressed = True
            _keep_reminding()
        if not _interrupted(sys.exception()):
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is for a background job
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except (KeyboardInterrupt, Exception):
        if not pressed:
            raise
        # An extension module that is interrupted as it loads raises ImportError instead.
        print("Error: Interrupted.", file=sys.stderr)
        sys.exit(130)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)


def _keep_reminding() -> None:
    """A KeyboardInterrupt is lost if it lands in a finaliser, or in a library's bare `except`."""
    sys.unraisablehook = lambda _: None
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
        signal.setitimer(signal.ITIMER_REAL, _SECONDS_BETWEEN_REMINDERS, _SECONDS_BETWEEN_REMINDERS)


def _interrupted(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
