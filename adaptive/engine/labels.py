"""The labels that come out of a job."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints, across, chunks
from adaptive.data.question import SCORE_COLUMNS, QuestionSpec
from adaptive.data.votes import NO_LABEL
from adaptive.estimators.beliefs import Beliefs, best_labels, closeness, gap_per_vote
from adaptive.estimators.confidence import Unchecked, held_out, stated_probabilities, why_unchecked
from adaptive.estimators.estimator import Estimate
from adaptive.estimators.known_sample import Sample, known_sample
from adaptive.estimators.sources import deciders, worth_of_models

LABEL_COLUMNS = ("task", "label", "confidence", "votes")

_ARRAYS = ("label_index", "confidence", "votes", "delta", "probabilities")
_ALL = slice(None)


@dataclass(frozen=True)
class Labels:
    """One entry for each task, or each task and question. Iterating gives rows of `columns`."""

    tasks: list[str]
    classes: list[str]
    label_index: Ints  # into `classes`
    confidence: Floats
    votes: Ints
    delta: Floats
    probabilities: Floats = field(repr=False)  # tasks × classes
    estimate: Estimate = field(repr=False)  # that gave them, with its rows in order of arrival
    # What decided each label, if there was more than votes: a model's name, `crowd`, `expert`...
    sources: list[str] | None = None
    models: Sequence[dict[str, Any]] = ()  # each one's measured accuracy and weight
    confidence_checked_on: int = 0  # known labels
    why_unchecked: Unchecked | None = "no_known_labels"
    spec: QuestionSpec | None = field(default=None, repr=False)  # None with several questions
    # On an ordered question's scale, with a 90% interval. NaN for the entries of other questions.
    score: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    # For a random sample of known tasks, the label that each would have had if it were not known.
    held_out: Ints | None = field(default=None, repr=False)  # NO_LABEL for the other tasks
    parts: tuple["Labels", ...] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.tasks)

    @property
    def each(self) -> tuple["Labels", ...]:
        """Each question's own labels."""
        return self.parts or (self,)

    @property
    def questions(self) -> list[str] | None:
        """For each entry, if there are several."""
        names = [part.spec.name for part in self.parts if part.spec]
        return names * len(self.parts[0]) if names else None

    @property
    def labels(self) -> list[str]:
        return [self.classes[index] for index in self.label_index.tolist()]

    def columns(self) -> dict[str, Any]:
        """Task, question if there are several, label, confidence, votes, and any scores."""
        values = (self.tasks, self.questions, self.labels, self.confidence, self.votes)
        names = ("task", "question", *LABEL_COLUMNS[1:], *SCORE_COLUMNS)
        pairs = zip(names, (*values, self.score, self.low, self.high), strict=True)
        return {name: column for name, column in pairs if column is not None}

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        columns = self.columns().values()
        for part in chunks(len(self.tasks)):
            yield from zip(*(cells(column[part]) for column in columns), strict=True)

    def to_frame(self) -> Any:
        """`columns` as a pandas DataFrame."""
        return frame(self.columns())

    def reordered(self, order: Ints) -> "Labels":
        """`order` lists tasks."""
        if self.parts:
            return _joined([part.reordered(order) for part in self.parts])
        places = order.tolist()
        arrays = {name: getattr(self, name) for name in (*_ARRAYS, *SCORE_COLUMNS, "held_out")}
        return replace(
            self,
            tasks=[self.tasks[place] for place in places],
            sources=self.sources and [self.sources[place] for place in places],
            **{name: own[order] for name, own in arrays.items() if own is not None},
        )


def cells(column: Any) -> Any:
    """A column as it is written: to four places, and with None for NaN."""
    if not isinstance(column, np.ndarray):
        return column
    return np.ma.masked_invalid(column.round(4)).tolist()


def frame(columns: Mapping[str, Any]) -> Any:
    import pandas as pd  # slow to import, and a simulation has no need of it

    return pd.DataFrame(columns)


def stakes(probabilities: Floats, miss_cost: Floats) -> Floats:
    """The expected cost of passing over each class. The label with the most at stake is best."""
    at_stake = probabilities * miss_cost
    shares: Floats = at_stake / across(np.add, at_stake)[:, None]  # so that ties have one scale
    return shares


def choose_labels(
    beliefs: Beliefs, miss_cost: Floats | None, verdicts: Mapping[int, int], every: int = 1
) -> Ints:
    """The class of each task, or of one in `every` so many."""
    question, rows = beliefs.table.questions[beliefs.number], slice(None, None, every)
    if miss_cost is None:
        scores = beliefs.scores(rows, may_refit=False)
    else:
        scores = stakes(beliefs.probabilities(rows, may_refit=False), miss_cost)
    labels = best_labels(scores, question.guess.values[rows], question.popularity)
    ruled = {task // every: label for task, label in verdicts.items() if not task % every}
    labels[list(ruled)] = list(ruled.values())
    known = question.known.values[rows]
    return np.where(known == NO_LABEL, labels, known)


def final_labels(
    beliefs: Beliefs,
    miss_cost: Floats | list[Floats | None] | None = None,
    verdicts: Mapping[int, int] | Sequence[Mapping[int, int]] | None = None,
) -> Labels:
    """The one way from a table to labels, whether its answers were bought here or elsewhere.

    Costs and verdicts come as a list with an entry for each question, or bare for the first.
    """
    costs = miss_cost if isinstance(miss_cost, list) else [miss_cost]
    ruled = verdicts if isinstance(verdicts, Sequence) else [verdicts or {}]
    samples = [
        known_sample(own.estimator, own.votes(), own.table.picked(own.number))
        for own in beliefs.each
    ]
    beliefs.refit([sample.corrections for sample in samples])
    parts = [
        _labels_of(own, sample, cost, verdict or {})
        for own, sample, cost, verdict in zip_longest(beliefs.each, samples, costs, ruled)
    ]
    return _joined(parts) if len(parts) > 1 else parts[0]


def _labels_of(
    beliefs: Beliefs, sample: Sample, miss_cost: Floats | None, verdicts: Mapping[int, int]
) -> Labels:
    votes, estimate = beliefs.votes(), beliefs.current(may_refit=False)
    question = beliefs.table.questions[beliefs.number]
    labels = choose_labels(beliefs, miss_cost, verdicts)
    (blind, scores), unaided = held_out(beliefs, sample.tasks), None
    stated = stated_probabilities(estimate, votes, labels, sample.tasks, blind)
    if len(blind):
        unaided = np.full(len(labels), NO_LABEL)
        scores = scores if miss_cost is None else stakes(blind, miss_cost)
        guess = question.guess.values[sample.tasks]
        unaided[sample.tasks] = best_labels(scores, guess, question.popularity)
    unchecked = why_unchecked(votes, sample)
    counts = question.counts.values.astype(int)
    score = low = high = None
    if (values := question.values) is not None:
        rows, known = estimate.log_weights, votes.known
        found = (estimate.score(rows)[0], *estimate.interval(rows))
        score, low, high = (np.where(known == NO_LABEL, own, values[known]) for own in found)
        # Where votes stand because their noise is unmeasured, the score may well be theirs.
        stands = np.abs(values[labels] - score) > np.diff(values).max(initial=0) / 2 + 1e-6
        ends = np.where(stands & (miss_cost is None), values[labels], score)
        low, high = np.minimum(low, ends), np.maximum(high, ends)
        delta = closeness(votes.support, values)
    else:
        delta = gap_per_vote(beliefs.scores(_ALL, may_refit=False), counts)
    return Labels(
        list(beliefs.table.tasks),
        list(question.classes),
        labels,
        stated[np.arange(len(labels)), labels],
        counts,
        delta,
        stated,
        estimate,
        deciders(votes, estimate, labels),
        worth_of_models(votes, estimate, sample.tasks),
        0 if unchecked else len(sample.tasks),
        unchecked,
        question.spec,
        score,
        low,
        high,
        unaided,
    )


def _joined(parts: Sequence[Labels]) -> Labels:
    """An entry for each task and question, task by task. The classes are those of all."""
    first, classes = parts[0], [*dict.fromkeys(name for part in parts for name in part.classes)]
    places = [np.array([classes.index(name) for name in part.classes]) for part in parts]
    probabilities = np.zeros((len(first), len(parts), len(classes)))
    for number, (part, place) in enumerate(zip(parts, places, strict=True)):
        probabilities[:, number, place] = part.probabilities

    def woven(name: str) -> Any:
        columns = [getattr(part, name) for part in parts]
        if all(column is None for column in columns):
            return None
        blank = np.full(len(first), np.nan)
        return np.column_stack([blank if own is None else own for own in columns]).ravel()

    index = [place[part.label_index] for part, place in zip(parts, places, strict=True)]
    sources = None
    if any(part.sources for part in parts):
        named = [p.sources or np.where(p.votes, "crowd", "none").tolist() for p in parts]
        sources = [source for row in zip(*named, strict=True) for source in row]
    least_checked = min(parts, key=lambda part: part.confidence_checked_on)
    return Labels(
        tasks=[task for task in first.tasks for _ in parts],
        classes=classes,
        label_index=np.column_stack(index).ravel(),
        probabilities=probabilities.reshape(-1, len(classes)),
        estimate=first.estimate,
        sources=sources,
        confidence_checked_on=least_checked.confidence_checked_on,
        why_unchecked=least_checked.why_unchecked,
        parts=tuple(parts),
        **{name: woven(name) for name in ("confidence", "votes", "delta", *SCORE_COLUMNS)},
    )
