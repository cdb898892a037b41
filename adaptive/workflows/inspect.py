"""What a vote file holds, and what was dropped from it."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.errors import alert
from adaptive.io.options import ReadOptions, checked_options, with_classes
from adaptive.io.tables.frames import Data, as_source
from adaptive.io.tables.spelling import as_written
from adaptive.io.tasks.classes import named_classes
from adaptive.io.votes.reading import read_votes
from adaptive.io.votes.vote_file import VoteFile
from adaptive.reporting.jobs.inspection import Inspection, Range
from adaptive.theory.agreement import krippendorff_alpha


def inspect(votes: Data, *, classes: Data = (), reading: ReadOptions | None = None) -> Inspection:
    """Read votes from a path or a DataFrame, and count what is there.

    `classes` are labels to take as written, though they look like a gap or like each other.

    >>> found = inspect({"task": ["a", "a"], "worker": ["ann", "bo"], "label": ["cat", "dog"]})
    >>> found.tasks, found.workers, found.label_counts
    (1, 2, {'cat': 1, 'dog': 1})
    """
    classes = named_classes(classes, checked_options(reading).encoding)
    options = with_classes(checked_options(reading), classes)
    export = read_votes(as_source(votes, "votes"), options, allow_empty=True)
    alert(export.warnings)
    return inspection_of(export)


def inspection_of(votes: VoteFile) -> Inspection:
    """Count what a file that has been read holds."""
    number = {label: index for index, label in enumerate(votes.classes)}
    right = np.array([number.get(votes.gold.get(task, ""), -1) for task in votes.tasks], int)
    on_gold = np.array([task in votes.gold for task in votes.tasks], bool)[votes.task]
    agrees = (right[votes.task] == votes.label)[on_gold]
    times = _range(votes.finished_at)
    return Inspection(
        layout=votes.layout,
        columns=votes.columns,
        records=votes.records,
        votes=len(votes.task),
        tasks=len(votes.tasks),
        workers=len(votes.workers),
        label_counts=dict(
            zip(map(as_written, votes.classes), np.bincount(votes.label).tolist(), strict=True)
        ),
        dropped=votes.dropped,
        tasks_without_votes=len(votes.unvoted),
        votes_per_task=_range(np.bincount(votes.task)),
        votes_per_worker=_range(np.bincount(votes.worker)),
        krippendorff_alpha=krippendorff_alpha(votes.task, votes.label),
        gold_tasks=len(votes.gold),
        gold_votes=len(agrees),
        gold_accuracy=float(agrees.mean()) if len(agrees) else None,
        first_utc=_utc(times.min) if times else None,
        last_utc=_utc(times.max) if times else None,
        seconds=_range(votes.seconds),
        price=_range(votes.price),
        warnings=votes.warnings,
    )


def _range(values: NDArray[Any] | None) -> Range | None:
    if values is None or not len(known := values[~np.isnan(values)]):
        return None
    return Range(known.min().item(), float(np.median(known)), known.max().item())


def _utc(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
