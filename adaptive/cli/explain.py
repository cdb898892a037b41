"""adaptive-crowd explain"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from adaptive.cli import options
from adaptive.cli.terminal import show


def explain(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run's folder, or its log.")],
    task: Annotated[str, Argument(help="A task's id.")],
    as_json: options.AsJson = False,
) -> None:
    """Tell the story of one task: each vote, the estimate after it, and why spending stopped."""
    from adaptive.reporting.jobs.story import read_story, story_document

    story = read_story(folder, task)
    show(story.summary if as_json else story_document(story))
