"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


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
