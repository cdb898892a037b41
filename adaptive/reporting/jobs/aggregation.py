"""What came of turning bought votes into labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adaptive.reporting.document import Document, Facts
from adaptive.reporting.jobs import labels
from adaptive.reporting.jobs.labels import ClassScore, ModelScore
from adaptive.reporting.jobs.result import Result


@dataclass(frozen=True)
class AggregationFigures(Result):
    """Counts and scores of a set of labels. Known labels are never scored."""

    tasks: int
    votes: int
    workers: int
    mean_confidence: float
    confidence_checked_on: int
    why_unchecked: str | None
    accuracy: float | None  # None without truth
    known_tasks: int
    scored_tasks: int
    by_class: dict[Any, ClassScore]
    krippendorff_alpha: float | None
    models: list[ModelScore]
    labels_by_source: dict[str, int]
    dropped: dict[str, int]
    warnings: list[str]


def aggregation_document(
    figures: AggregationFigures, estimator: str, spammers: int | None, files: list[Path]
) -> Document:
    """`spammers` is None unless the workers were appraised, and `files` are those written."""
    presumed = figures.why_unchecked == "presumed"
    return Document(
        [
            Facts([("Estimator", estimator), *_facts(figures, spammers)]),
            *labels.class_blocks({} if presumed and figures.accuracy is None else figures.by_class),
            *labels.source_blocks(figures.models, figures.labels_by_source),
            labels.confidence_note(figures.confidence_checked_on, figures.why_unchecked),
            f"Wrote {' and '.join(map(str, files))}",
        ]
    )


def _facts(figures: AggregationFigures, spammers: int | None) -> Iterator[tuple[str, str]]:
    yield "Votes", f"{figures.votes:,} on {figures.tasks:,} tasks"
    yield "Workers", f"{figures.workers:,}"
    if spammers is not None:
        yield "Likely spammers", f"{spammers:,}"
    yield labels.agreement_fact(figures.krippendorff_alpha)
    if figures.why_unchecked != "presumed":
        yield "Mean confidence", f"{figures.mean_confidence:.2%}"
    if figures.accuracy is not None:
        yield labels.accuracy_fact(figures.accuracy, figures.scored_tasks)
