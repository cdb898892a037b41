"""Printing: results on standard output, and all else on standard error. Users' text stays text."""

import functools
import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

import typer
from rich.console import Console
from rich.progress import Progress

from adaptive.data.errors import AdaptiveCrowdError, InputWarning, what_happened
from adaptive.reporting.document import Document
from adaptive.reporting.render.terminal import printable, render

_FIRST_NEWS, _LONGEST_SILENCE = 3.0, 60.0  # seconds


def show(result: Document | Mapping[str, Any]) -> None:
    """Print a document, or a summary as JSON."""
    if not isinstance(result, Document):
        _print(json.dumps(result, allow_nan=False))
    elif result.blocks:
        _print(render(result, Console().width if sys.stdout.isatty() else None))


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        _give_up(sys.stdout)
        error.filename = "standard output"
        raise


def remark(text: str) -> None:
    """Print on standard error. Work goes on even if nobody can be told."""
    try:
        print(printable(text), file=sys.stderr, flush=True)
    except OSError:
        _give_up(sys.stderr)


def _give_up(stream: TextIO) -> None:
    """Python would try the same bytes again as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(notes: Iterable[str]) -> None:
    """Print each warning once, on standard error."""
    for note in dict.fromkeys(notes):
        remark(f"Warning: {note}")


def news_only() -> Callable[[str], None]:
    """A function that remarks on what it is told, unless that has not changed."""
    last = None

    def tell(text: str) -> None:
        nonlocal last
        if text != last:
            remark(last := text)

    return tell


def _seldom() -> Callable[[str], None]:
    """Away from a terminal, progress is a plain line now and then, and none for quick work."""
    due, wait = time.monotonic() + _FIRST_NEWS, _FIRST_NEWS

    def tell(text: str) -> None:
        nonlocal due, wait
        if time.monotonic() >= due:
            wait = min(2 * wait, _LONGEST_SILENCE)
            due = time.monotonic() + wait
            remark(text)

    return tell


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to tell the share that is done."""
    if not sys.stderr.isatty():
        tell = _seldom()
        yield lambda share: tell(f"{title}: {share:.0%}")
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda share: bar.update(task, completed=share)


@contextmanager
def status_line(title: str) -> Iterator[Callable[[str], None]]:
    """For work of unknown length. Yields a function that replaces the title."""
    if not sys.stderr.isatty():
        yield _seldom()
        return
    with Console(stderr=True).status(title) as status:
        yield status.update


@contextmanager
def _showing_warnings() -> Iterator[None]:
    """Print the library's warnings as they are raised, which may be long before its result."""
    with warnings.catch_warnings(action="always", category=InputWarning):
        usual = warnings.showwarning

        def show(message: Any, category: type[Warning], *rest: Any, **named: Any) -> None:
            warn([message]) if category is InputWarning else usual(
                message, category, *rest, **named
            )

        warnings.showwarning = show
        yield


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command, so that it prints its warnings and ends an error with a message."""

    @functools.wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            with _showing_warnings():
                command(*args, **kwargs)
        except BrokenPipeError:
            raise  # Typer ends quietly, as the reader has seen enough
        except (AdaptiveCrowdError, OSError, MemoryError, SystemExit, KeyboardInterrupt) as error:
            message, code = _explain(error)
            remark(" ".join([f"Error: {message}", *getattr(error, "__notes__", ())]))
            raise typer.Exit(code) from None

    return guarded


def _explain(error: BaseException) -> tuple[str, int]:
    """The message and the exit code."""
    match error:
        case KeyboardInterrupt():
            return "Interrupted.", 130
        case MemoryError():
            return "There is not enough memory. Try fewer tasks or votes.", 1
        case SystemExit():  # no command calls sys.exit, so a plug-in has, as it was loaded
            return f"A plug-in {what_happened(error)}.", 2
        case OSError():
            place = f"{error.filename}: " if error.filename else ""
            return f"{place}{error.strerror or error}.", 2
    return str(error), 2
