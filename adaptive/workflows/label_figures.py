"""The counts and scores of a set of labels, for each question and overall."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.engine.labels import Labels
from adaptive.estimators.sources import with_true_accuracy
from adaptive.estimators.totals import Sample
from adaptive.io.loader import Dataset
from adaptive.reporting.jobs.aggregation import AggregationFigures, QuestionFigures
from adaptive.reporting.jobs.labels import ClassScore, ModelScore
from adaptive.theory.by_class import scored_by_class
from adaptive.workflows.agreement import agreement_on, overall
from adaptive.workflows.class_figures import estimated_by_class, known_samples


def figures_of(data: Dataset, labels: Labels, names: Mapping[str, Any]) -> AggregationFigures:
    """`names` has each class as the caller gave it."""
    table, parts = data.table, labels.each
    shape = (len(table.tasks), len(parts))
    truth = np.full(shape, NO_LABEL) if data.truth is None else data.truth.reshape(shape)
    known = np.column_stack([question.known.values != NO_LABEL for question in table.questions])
    unscored = (known | (truth == NO_LABEL)).all(axis=0)
    samples = known_samples(table) if unscored.any() else [None] * len(parts)
    each = {
        table.questions[n].name: _of_question(
            table.votes(n), part, None if data.truth is None else truth[:, n], samples[n], names
        )
        for n, part in enumerate(parts)
    }
    rest: dict[str, Any] = {"dropped": data.file.dropped, "warnings": data.warnings}
    own = [*each.values()]
    if len(own) == 1:
        return AggregationFigures(**vars(own[0]), **rest)
    squared = _pooled([(q.rmse and q.rmse**2, q.scored_tasks) for q in own])
    return AggregationFigures(
        **vars(overall(own)),
        tasks=len(table.tasks),
        votes=len(table.purchases),
        workers=len(data.file.workers),
        mean_confidence=float(labels.confidence.mean()),
        confidence_checked_on=labels.confidence_checked_on,
        why_unchecked=labels.why_unchecked,
        accuracy=_pooled([(q.accuracy, q.scored_tasks) for q in own]),
        within_one=_pooled([(q.within_one, q.scored_tasks) for q in own]),
        rmse=squared and squared**0.5,
        known_tasks=int(known.any(axis=1).sum()),
        scored_tasks=int((~known & (truth != NO_LABEL)).any(axis=1).sum()),
        by_class={},
        models=[ModelScore(**model) for model in models_of(data, labels)],
        labels_by_source=dict(Counter(labels.sources or ()).most_common()),
        by_question=each,
        **rest,
    )


def _of_question(
    votes: Votes, part: Labels, truth: Ints | None, sample: Sample | None, names: Mapping[str, Any]
) -> QuestionFigures:
    assert part.spec
    labels, classes = part.label_index, [names.get(name, name) for name in part.classes]
    # A known label is right by decree, so it would flatter the score.
    unknown = votes.known == NO_LABEL
    scored = np.flatnonzero(unknown & (truth is not None and truth != NO_LABEL))
    accuracy = within_one = rmse = None
    if truth is not None and len(scored):
        accuracy = float((labels == truth)[scored].mean())
        rows = scored_by_class(classes, labels[scored], truth[scored]).values()
        by_class = [ClassScore(**row) for row in rows]
        if votes.values is not None and part.score is not None:
            within_one = float((np.abs(labels - truth)[scored] <= 1).mean())
            rmse = float(np.sqrt(np.mean((part.score[scored] - votes.values[truth[scored]]) ** 2)))
    else:
        by_class = estimated_by_class(part, votes.known, sample)
    models = part.models if truth is None else with_true_accuracy(part.models, votes, truth)
    return QuestionFigures(
        **vars(agreement_on(part.spec, votes.task, votes.label)),
        tasks=len(part),
        votes=len(votes.task),
        workers=int(np.count_nonzero(np.bincount(votes.worker))),
        mean_confidence=float(part.confidence.mean()),
        confidence_checked_on=part.confidence_checked_on,
        why_unchecked=part.why_unchecked,
        accuracy=accuracy,
        within_one=within_one,
        rmse=rmse,
        known_tasks=int((~unknown).sum()),
        scored_tasks=len(scored),
        by_class=dict(zip(classes, by_class, strict=True)),
        models=[ModelScore(**model) for model in models],
        labels_by_source=dict(Counter(part.sources or ()).most_common()),
    )


def models_of(data: Dataset, labels: Labels) -> list[dict[str, Any]]:
    """Each model's figures, with its score against any truth."""
    each = [[*part.models] for part in labels.each]
    if data.truth is not None:
        truth = data.truth.reshape(-1, len(each)).T
        each = [with_true_accuracy(m, data.table.votes(n), truth[n]) for n, m in enumerate(each)]
    return over_questions(each)


def over_questions(each: Sequence[Sequence[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Each model's mean figures. The interval is no narrower, as a task's answers err together."""
    by_name = defaultdict[str, list[dict[str, Any]]](list)
    for model in chain(*each):
        by_name[model["name"]].append(model)
    return [own[0] if len(own) == 1 else _mean_model(own) for own in by_name.values()]


def _mean_model(own: Sequence[dict[str, Any]]) -> dict[str, Any]:
    def mean(figures: Iterable[float | None]) -> float | None:
        given = [figure for figure in figures if figure is not None]
        return round(fmean(given), 4) if given else None

    best = max(own, key=lambda model: model["measured_on"])
    alike = [model for model in own if model["measured_against"] == best["measured_against"]]
    figures = {"weight", "correlation", "lean", "true_accuracy"}.intersection(chain(*own))
    return (
        best
        | {key: mean(model.get(key) for model in own) for key in sorted(figures)}
        | {key: round(fmean(m[key] for m in own)) for key in ("clashes", "tasks_with_majority")}
        | {
            "tasks": max(model["tasks"] for model in own),
            "accuracy": mean(model["accuracy"] for model in alike),
            "interval": best["interval"]
            and [mean(m["interval"][n] for m in alike) for n in (0, 1)],
        }
    )


def _pooled(pairs: Sequence[tuple[float | None, int]]) -> float | None:
    """The mean of the figures that there are, each weighed by its count."""
    given = [(figure, count) for figure, count in pairs if figure is not None and count]
    return sum(f * n for f, n in given) / sum(n for _, n in given) if given else None
