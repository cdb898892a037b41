"""The counts and scores of a set of labels, for each question and overall."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.engine.labels import Labels
from adaptive.estimators.sources import with_true_accuracy
from adaptive.io.loader import Dataset
from adaptive.reporting.jobs.aggregation import AggregationFigures, QuestionFigures
from adaptive.reporting.jobs.labels import ClassScore, ModelScore
from adaptive.theory.by_class import expected_by_class, scored_by_class
from adaptive.workflows.agreement import agreement_on, overall


def figures_of(data: Dataset, labels: Labels, names: Mapping[str, Any]) -> AggregationFigures:
    """`names` has each class as the caller gave it."""
    table, parts = data.table, labels.each
    shape = (len(table.tasks), len(parts))
    truth = np.full(shape, NO_LABEL) if data.truth is None else data.truth.reshape(shape)
    known = np.column_stack([question.known.values != NO_LABEL for question in table.questions])
    each = {
        table.questions[n].name: _of_question(
            table.votes(n), part, None if data.truth is None else truth[:, n], names
        )
        for n, part in enumerate(parts)
    }
    rest: dict[str, Any] = {"dropped": data.file.dropped, "warnings": data.warnings}
    own = [*each.values()]
    if len(own) == 1:
        return AggregationFigures(**vars(own[0]) | {"workers": len(data.file.workers)}, **rest)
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
    votes: Votes, part: Labels, truth: Ints | None, names: Mapping[str, Any]
) -> QuestionFigures:
    assert part.spec
    labels, classes = part.label_index, [names.get(name, name) for name in part.classes]
    # A known label is right by decree, so it would flatter the score.
    unknown = votes.known == NO_LABEL
    scored = np.flatnonzero(unknown & (truth is not None and truth != NO_LABEL))
    accuracy = within_one = rmse = None
    if truth is not None and len(scored):
        accuracy = float((labels == truth)[scored].mean())
        by_class = scored_by_class(classes, labels[scored], truth[scored])
        if votes.values is not None and part.score is not None:
            within_one = float((np.abs(labels - truth)[scored] <= 1).mean())
            rmse = float(np.sqrt(np.mean((part.score[scored] - votes.values[truth[scored]]) ** 2)))
    else:
        by_class = expected_by_class(classes, labels[unknown], part.probabilities[unknown])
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
        by_class={name: ClassScore(**score) for name, score in by_class.items()},
        models=[ModelScore(**model) for model in models],
        labels_by_source=dict(Counter(part.sources or ()).most_common()),
    )


def models_of(data: Dataset, labels: Labels) -> list[dict[str, Any]]:
    """Each model's figures over all the questions, with its score against any truth."""
    table, models = data.table, [*labels.models]
    if data.truth is None:
        return models
    truth, scores = data.truth.reshape(len(table.tasks), -1).T, defaultdict(list)
    for number, (part, right) in enumerate(zip(labels.each, truth, strict=True)):
        for own in with_true_accuracy(part.models, table.votes(number), right):
            scores[own["name"]].append((own["true_accuracy"], int((right != NO_LABEL).sum())))
    means = {name: _pooled(own) for name, own in scores.items()}
    return [m | {"true_accuracy": (mean := means[m["name"]]) and round(mean, 4)} for m in models]


def _pooled(pairs: Sequence[tuple[float | None, int]]) -> float | None:
    """The mean of the figures that there are, each weighed by its count."""
    given = [(figure, count) for figure, count in pairs if figure is not None and count]
    return sum(f * n for f, n in given) / sum(n for _, n in given) if given else None
