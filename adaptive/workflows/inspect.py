"""What a vote file holds, and what was dropped from it."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Ints
from adaptive.data.errors import alert
from adaptive.io.options import ReadOptions, with_classes
from adaptive.io.tables.frames import Data, as_source
from adaptive.io.tables.spelling import as_written
from adaptive.io.tasks.classes import named_classes
from adaptive.io.votes.reading import read_votes
from adaptive.io.votes.vote_file import VoteFile
from adaptive.reporting.jobs.inspection import Inspection, QuestionCounts, Range
from adaptive.workflows.agreement import agreement_on, overall
from adaptive.workflows.reading import with_rubric


def inspect(
    votes: Data,
    *,
    classes: Data = (),
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
) -> Inspection:
    """Read votes from a path or a DataFrame, and count what is there.

    `classes` are labels to take as written, though they look like a gap or like each other.
    `question`, `ordered` and `scale` are as for `aggregate`.

    >>> found = inspect({"task": ["a", "a"], "worker": ["ann", "bo"], "label": ["cat", "dog"]})
    >>> found.tasks, found.workers, found.label_counts
    (1, 2, {'cat': 1, 'dog': 1})
    """
    reading = with_rubric(reading, question, ordered, scale)
    options = with_classes(reading, named_classes(classes, reading.encoding))
    export = read_votes(as_source(votes, "votes"), options, allow_empty=True)
    alert(export.warnings)
    return inspection_of(export)


def inspection_of(votes: VoteFile) -> Inspection:
    """Count what a file that has been read holds."""
    each, agreeing = {}, []
    for number, spec in enumerate(votes.rubric):
        each[as_written(spec.name)] = _counts(own := votes.of(number))
        agreeing.append(_agrees_with_gold(own))
    agrees, several = np.concatenate(agreeing), len(each) > 1
    first = next(iter(each.values()))
    agreement = overall([*each.values()]) if several else first
    times = _range(votes.finished_at)
    return Inspection(
        layout=votes.layout,
        columns=votes.columns,
        records=votes.records,
        votes=len(votes.task),
        tasks=len(votes.tasks),
        workers=len(votes.workers),
        label_counts={} if several else first.label_counts,
        dropped=votes.dropped,
        tasks_without_votes=len(votes.unvoted),
        votes_per_task=_range(np.bincount(votes.task)),
        votes_per_worker=_range(np.bincount(votes.worker)),
        krippendorff_alpha=agreement.krippendorff_alpha,
        alpha_kind=agreement.alpha_kind,
        if_ordered=agreement.if_ordered,
        by_question=each if several else None,
        gold_tasks=len(set().union(*votes.golds.values())),
        gold_votes=len(agrees),
        gold_accuracy=float(agrees.mean()) if len(agrees) else None,
        first_utc=_utc(times.min) if times else None,
        last_utc=_utc(times.max) if times else None,
        seconds=_range(votes.seconds),
        price=_range(votes.price),
        warnings=votes.warnings,
    )


def _counts(votes: VoteFile) -> QuestionCounts:
    [spec] = votes.rubric
    counts = np.bincount(votes.label, minlength=len(spec.classes)).tolist()
    return QuestionCounts(
        **vars(agreement_on(spec, votes.task, votes.label)),
        votes=len(votes.task),
        tasks=len(np.unique(votes.task)),
        workers=len(np.unique(votes.worker)),
        label_counts=dict(zip(map(as_written, spec.classes), counts, strict=True)),
        tag_of=spec.tag_of,
    )


def _agrees_with_gold(votes: VoteFile) -> Ints:
    number, gold = {label: index for index, label in enumerate(votes.classes)}, votes.gold
    right = np.array([number.get(gold.get(task, ""), -1) for task in votes.tasks], int)
    on_gold = np.array([task in gold for task in votes.tasks], bool)[votes.task]
    return np.asarray((right[votes.task] == votes.label)[on_gold])


def _range(values: NDArray[Any] | None) -> Range | None:
    if values is None or not len(known := values[~np.isnan(values)]):
        return None
    return Range(known.min().item(), float(np.median(known)), known.max().item())


def _utc(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
