"""The errors that users are meant to read."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from types import TracebackType


class AdaptiveCrowdError(Exception):
    """A failure whose message is complete without a traceback."""


class InputError(AdaptiveCrowdError, ValueError):
    """A file, setting or argument is wrong. The message names it and says how to fix it."""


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
        if not isinstance(error, Exception) or isinstance(error, AdaptiveCrowdError):
            return
        if self._part.__module__.startswith("adaptive."):
            return
        place = traceback.extract_tb(trace)[-1]
        raise PluginError(
            f"{self._part.__qualname__} raised {type(error).__name__}: {error} "
            f"({place.filename}, line {place.lineno})"
        ) from error
