"""Printing: results on standard output, and all else on standard error. Users' text stays text."""

import functools
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from adaptive.core.errors import AdaptiveCrowdError, what_happened


def plain(text: object) -> str:
    """Control characters in a user's file must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def say(text: str = "") -> None:
    _print(plain(text))


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        # Python would try the same bytes again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        error.filename = "standard output"
        raise


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print(f"Warning: {plain(warning)}", file=sys.stderr)


def print_json(value: Any) -> None:
    _print(json.dumps(value, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """The first `left` columns and those without a title are aligned left, the rest right."""
    table = Table(box=None, pad_edge=False, show_header=any(header))
    for place, title in enumerate(header):
        number = place >= left and title
        table.add_column(plain(title), justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    width = None if sys.stdout.isatty() else 240
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as capture:
        console.print(table)
    _print("\n".join(line.rstrip() for line in capture.get().splitlines()))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None] | None]:
    """Yields a function to tell the share that is done, or None away from a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda share: bar.update(task, completed=share)


@contextmanager
def status_line(title: str) -> Iterator[Callable[[str], None]]:
    """For work of unknown length. Yields a function that replaces the title."""
    console = Console(stderr=True, quiet=not sys.stderr.isatty())
    with console.status(title) as status:
        yield status.update


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            return command(*args, **kwargs)
        except AdaptiveCrowdError as error:
            message, code = str(error), 2
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, code = f"{place}{error.strerror or error}.", 2
        except MemoryError:
            message, code = "There is not enough memory. Try fewer tasks or votes.", 1
        except SystemExit as error:  # we never call sys.exit, so a plug-in has, as it was made
            message, code = f"A plug-in {what_happened(error)}.", 2
        except KeyboardInterrupt:
            message, code = "Interrupted.", 130
        print(f"Error: {plain(message)}", file=sys.stderr)
        raise typer.Exit(code)

    return guarded
