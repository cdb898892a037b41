"""What a vote file holds, and what was dropped from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from adaptive.io.layouts.records import REASONS
from adaptive.reporting.document import Document, Facts, ResultTable
from adaptive.reporting.jobs.agreement import Agreement, agreement_fact, alpha_cell, scale_notes
from adaptive.reporting.jobs.result import IF_GIVEN, Result

_LAYOUTS = {
    "long": "Long table: one row per vote",
    "wide": "Wide table: one column per rater",
    "lists": "One row per task, with its votes in a list",
    "by_worker": "One row per worker, and one column per task",
    "counts": "Counts of votes by class, each vote its own worker",
    "anonymous": "Votes with no worker ids, each its own worker",
    "one_hot": "One column per class",
    "sagemaker": "SageMaker Ground Truth",
    "mturk": "Mechanical Turk",
}
_MOST_NAMED = 5
_PARTS = {"drop": "status", "milliseconds": "working time", "seconds": "working time"}


@dataclass(frozen=True)
class Range:
    """The least, the middle and the greatest of some values."""

    min: float
    median: float
    max: float


@dataclass(frozen=True, kw_only=True)
class QuestionCounts(Agreement):
    """The answers to one of several questions."""

    votes: int
    tasks: int
    workers: int
    label_counts: dict[str, int]
    tag_of: str | None = field(metadata=IF_GIVEN)


@dataclass(frozen=True, kw_only=True)
class Inspection(Agreement, Result):
    """What a vote file holds. `dropped` counts the records that are no votes, by reason.

    With several questions, a record is an answer to one of them, and a vote is a task answered.

    >>> from adaptive import inspect
    >>> inspect({"task": ["a", "b"], "worker": ["ann", "bo"], "label": ["cat", ""]}).dropped
    {'no_label': 1}
    """

    layout: str
    columns: dict[str, str]  # from which each part of a vote was read
    records: int
    votes: int
    tasks: int
    workers: int
    label_counts: dict[str, int]
    dropped: dict[str, int]
    tasks_without_votes: int
    votes_per_task: Range | None
    votes_per_worker: Range | None
    gold_tasks: int
    gold_votes: int
    gold_accuracy: float | None
    first_utc: str | None
    last_utc: str | None
    seconds: Range | None
    price: Range | None
    by_question: dict[str, QuestionCounts] | None = field(default=None, metadata=IF_GIVEN)
    warnings: list[str]


def inspection_document(found: Inspection) -> Document:
    """The counts, the fate of each record, the labels, and the columns that were read."""
    each = found.by_question or {}
    answers = found.records - sum(found.dropped.values())
    fates = {"Kept as answers": answers} if each else {"Kept as votes": found.votes}
    fates |= {f"Dropped: {REASONS[reason]}": n for reason, n in found.dropped.items()}
    fates["All"] = found.records
    counts = found.label_counts.items() if found.votes else ()
    labels = [(name, f"{n:,}", f"{n / found.votes:.1%}") for name, n in counts]
    questions = [(name, _labels(q), f"{q.votes:,}", alpha_cell(q)) for name, q in each.items()]
    parts = [(_PARTS.get(part, part).capitalize(), at) for part, at in found.columns.items()]
    return Document(
        [
            Facts([*_facts(found)]),
            ResultTable(("Records", "Count"), [(fate, f"{n:,}") for fate, n in fates.items()]),
            ResultTable(("Label", "Votes", "Share of votes"), labels),
            ResultTable(("Question", "Labels", "Answers", "Alpha"), questions, left=2),
            ResultTable(("Part", "Read from"), parts, left=2),
            *scale_notes(each or {"": found}),
        ]
    )


def _labels(question: QuestionCounts) -> str:
    counts, names = question.label_counts, [*question.label_counts]
    if question.tag_of is not None:
        return f"a tag, ticked in {counts[names[-1]] / max(question.votes, 1):.1%} of votes"
    if question.alpha_kind and names:
        return f"a scale from {names[0]} to {names[-1]}"
    return ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} classes"


def _facts(found: Inspection) -> Iterator[tuple[str, str]]:
    def with_votes(count: int, each: Range | None) -> str:
        return f"{count:,}" + (f", with {_range(each, ',.10g')} votes each" if each else "")

    yield "Layout", _LAYOUTS.get(found.layout, found.layout.replace("_", " ").title())
    yield "Votes", f"{found.votes:,}"
    if found.by_question:
        yield "Questions", f"{len(found.by_question):,}, which one vote answers together"
    yield "Tasks", with_votes(found.tasks, found.votes_per_task)
    yield "Workers", with_votes(found.workers, found.votes_per_worker)
    if found.tasks_without_votes:
        yield "Tasks with no vote", f"{found.tasks_without_votes:,} more"
    yield agreement_fact(found)
    gold = f"{found.gold_tasks:,}"
    if found.gold_votes:
        gold += f", with {found.gold_accuracy:.1%} of {found.gold_votes:,} votes right"
    yield "Gold tasks", gold if found.gold_tasks else "none found"
    yield "Times", f"{found.first_utc} to {found.last_utc}" if found.first_utc else "none found"
    yield "Seconds per vote", _range(found.seconds, ",.1f")
    yield "Price per vote", _range(found.price, ",.4g")


def _range(values: Range | None, form: str) -> str:
    if values is None:
        return "none found"
    low, median, high = (format(value, form) for value in (values.min, values.median, values.max))
    return low if low == high else f"{low} to {high} (median {median})"
