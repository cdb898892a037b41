"""The errors that users are meant to read."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from types import TracebackType


class AdaptiveCrowdError(Exception):
    """A failure whose message is complete without a traceback."""


class InputError(AdaptiveCrowdError, ValueError):
    """A file, setting or argument is wrong. The message names it and says how to fix it."""


class BusyError(InputError):
    """Another command is writing the same file or folder."""


class PluginError(AdaptiveCrowdError):
    """A user's policy, estimator, learner or crowd function broke its contract."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The nearest valid spelling of `word`, or all the choices when none is near."""
    choices = list(choices)
    nearest = get_close_matches(word.lower(), choices, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    if not choices:
        return "Nothing can be set here."
    return f"Choose from: {', '.join(choices[:40])}."


class blame:
    """A context in which whatever a user's part raises becomes an error that names the part."""

    def __init__(self, part: object) -> None:
        self._part = part if hasattr(part, "__qualname__") else type(part)

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not isinstance(error, Exception | SystemExit):
            return
        if self._part.__module__.startswith("adaptive."):
            return
        name = self._part.__qualname__
        if isinstance(error, PluginError) and str(error).startswith("The policy "):
            error.args = (str(error).replace("The policy", name, 1),)
        if isinstance(error, AdaptiveCrowdError):
            return
        # The disk may fill up while a part's decision is being logged.
        modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(trace))
        if isinstance(error, OSError) and "adaptive.core.log" in modules:
            return
        raise PluginError(f"{name} {what_happened(error)}") from error


def what_happened(error: BaseException) -> str:
    """What a user's code did, and where."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    act = f"raised {type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        act = f"called sys.exit({error.code!r})"
    return f"{act} ({place.filename}, line {place.lineno})"
