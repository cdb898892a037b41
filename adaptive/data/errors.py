"""The errors that users are meant to read."""

import traceback
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from types import TracebackType


class AdaptiveCrowdError(Exception):
    """The base of our errors. Its message is complete without a traceback.

    >>> import adaptive
    >>> try:
    ...     adaptive.Pool(price="free")
    ... except adaptive.AdaptiveCrowdError as error:
    ...     print(error)
    Pool.price: should be a number, without quotes or unit, but is 'free'.
    """


class InputError(AdaptiveCrowdError, ValueError):
    """A file, setting or argument is wrong. The message names it and says how to fix it.

    >>> import adaptive
    >>> adaptive.load_scenario("marketplace", {"tasks.cuont": 500})
    Traceback (most recent call last):
    adaptive.data.errors.InputError: marketplace: tasks.cuont: unknown key. Did you mean 'count'?
    """


class TakenError(InputError):
    """Another command is writing the same file or folder, or has left its results there."""


class PluginError(AdaptiveCrowdError):
    """A user's policy, estimator, learner or crowd raised an error or broke its contract.

    >>> import adaptive
    >>> adaptive.Campaign(["cat", "dog"], adaptive.Terms(budget=9), policy="json:JSONDecoder")
    Traceback (most recent call last):
    adaptive.data.errors.PluginError: json:JSONDecoder must be a subclass of adaptive.Policy.
    """

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))  # it may quote the plug-in's own error


class InputWarning(UserWarning):
    """The input was read, but may not mean what it was taken for."""


def alert(notes: Iterable[str]) -> None:
    """Warn the caller of the public function that calls this."""
    for note in dict.fromkeys(notes):
        warnings.warn(note, InputWarning, stacklevel=3)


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
        raise PluginError(f"{name} {what_happened(error, self._part.__module__)}") from error


def what_happened(error: BaseException, module: str | None = None) -> str:
    """In one line, what a user's code did and where: in `module`, not in a library it called."""
    places = list(traceback.walk_tb(error.__traceback__))
    own = [place for place in places if place[0].f_globals.get("__name__") == module]
    frame, line = (own or places)[-1]
    act = " ".join(f"raised {type(error).__name__}: {error}".split()).removesuffix(":")
    if isinstance(error, SystemExit):
        act = f"called sys.exit({error.code!r})"
    return f"{act} ({frame.f_code.co_filename}, line {line})"
