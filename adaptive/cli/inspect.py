"""adaptive-crowd inspect"""

from typing import Annotated

from typer import Argument

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show


def inspect(
    votes: Annotated[str, Argument(help="A vote file.")],
    as_json: options.AsJson = False,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Show what a vote file holds, and what was dropped and why."""
    from adaptive.reporting.jobs.inspection import inspection_document

    found = adaptive.inspect(votes, classes=classes, reading=reading)
    show(found.summary if as_json else inspection_document(found))
