"""What came of turning bought votes into labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adaptive.reporting import words
from adaptive.reporting.document import Blocks, Document, Facts, ResultTable
from adaptive.reporting.jobs import labels
from adaptive.reporting.jobs.agreement import Agreement, agreement_fact, alpha_cell, scale_notes
from adaptive.reporting.jobs.labels import ClassScore, ModelScore
from adaptive.reporting.jobs.result import IF_GIVEN, Result

_MOST_POINTS = 11  # of a scale that is shown class by class
_FINE_NOTE = (
    "On a scale of many points, few labels can be exactly right, so confidence and accuracy are "
    "low. Go by each score, with its low and high."
)


@dataclass(frozen=True, kw_only=True)
class QuestionFigures(Agreement, Result):
    """Counts and scores of one question's labels. Known labels are never scored."""

    tasks: int
    votes: int
    workers: int
    mean_confidence: float
    confidence_checked_on: int
    why_unchecked: str | None
    accuracy: float | None  # None without truth
    # On a scale, with truth: the labels at most one class away, and the scores' error.
    within_one: float | None = field(default=None, metadata=IF_GIVEN)
    rmse: float | None = field(default=None, metadata=IF_GIVEN)
    known_tasks: int
    scored_tasks: int
    by_class: dict[Any, ClassScore]
    models: list[ModelScore]
    labels_by_source: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class AggregationFigures(QuestionFigures):
    """Those of the whole job. With several questions, `votes` counts tasks answered."""

    by_question: dict[str, QuestionFigures] | None = field(default=None, metadata=IF_GIVEN)
    dropped: dict[str, int]
    warnings: list[str]


def aggregation_document(
    figures: AggregationFigures, estimator: str, spammers: int | None, files: list[Path]
) -> Document:
    """`spammers` is None unless the workers were appraised, and `files` are those written."""
    unknown = figures.why_unchecked == "presumed" and figures.accuracy is None
    each = figures.by_question or {"": figures}
    too_fine = any(q.alpha_kind and len(q.by_class) > _MOST_POINTS for q in each.values())
    return Document(
        [
            Facts([("Estimator", estimator), *_facts(figures, spammers)]),
            *_question_blocks(figures.by_question or {}),
            *labels.class_blocks({} if unknown or too_fine else figures.by_class),
            *[_FINE_NOTE] * too_fine,
            *labels.source_blocks(figures.models, figures.labels_by_source),
            labels.confidence_note(figures.confidence_checked_on, figures.why_unchecked),
            *scale_notes(each),
            f"Wrote {' and '.join(map(str, files))}",
        ]
    )


def _facts(figures: AggregationFigures, spammers: int | None) -> Iterator[tuple[str, str]]:
    yield "Votes", f"{figures.votes:,} on {figures.tasks:,} tasks"
    if each := figures.by_question:
        yield "Questions", f"{len(each):,}, with {sum(q.votes for q in each.values()):,} answers"
    yield "Workers", f"{figures.workers:,}"
    if spammers is not None:
        yield "Likely spammers", f"{spammers:,}"
    yield agreement_fact(figures)
    if figures.why_unchecked != "presumed":
        yield "Mean confidence", f"{figures.mean_confidence:.2%}"
    if figures.accuracy is not None:
        yield labels.accuracy_fact(figures.accuracy, figures.scored_tasks)
    if figures.within_one is not None:
        yield "Within one step", f"{figures.within_one:.2%}"
        yield "Error of the scores", f"{figures.rmse:.3f} (root mean square)"


def _question_blocks(each: Mapping[str, QuestionFigures]) -> Blocks:
    own = each.values()
    confidence = [None if q.why_unchecked == "presumed" else q.mean_confidence for q in own]
    measures = {
        "Confidence": (confidence, "{:.1%}"),
        "Accuracy": ([q.accuracy for q in own], "{:.1%}"),
        "Within one": ([q.within_one for q in own], "{:.1%}"),
        "RMSE": ([q.rmse for q in own], "{:.3f}"),
    }
    columns = {
        "Question": [*each],
        "Answers": [f"{q.votes:,}" for q in own],
        "Alpha": [*map(alpha_cell, own)],
    } | {
        title: [words.optional(value, form) for value in values]
        for title, (values, form) in measures.items()
        if any(value is not None for value in values)
    }
    if each:
        yield ResultTable([*columns], [*zip(*columns.values(), strict=True)])
