"""The labels that come out of a job."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints, across, chunks
from adaptive.data.votes import NO_LABEL
from adaptive.estimators.beliefs import Beliefs, best_labels, gap_per_vote
from adaptive.estimators.confidence import Unchecked, stated_probabilities, why_unchecked
from adaptive.estimators.estimator import Estimate
from adaptive.estimators.known_sample import known_sample
from adaptive.estimators.sources import deciders, worth_of_models

LABEL_COLUMNS = ("task", "label", "confidence", "votes")

_ARRAYS = ("label_index", "confidence", "votes", "delta", "probabilities")
_ALL = slice(None)


@dataclass(frozen=True)
class Labels:
    """One entry for each task. Iterating gives rows of task, label, confidence and votes."""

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

    def __len__(self) -> int:
        return len(self.tasks)

    def __iter__(self) -> Iterator[tuple[str, str, float, int]]:
        for part in chunks(len(self.tasks)):
            yield from zip(
                self.tasks[part],
                [self.classes[index] for index in self.label_index[part].tolist()],
                self.confidence[part].round(4).tolist(),
                self.votes[part].tolist(),
                strict=True,
            )

    @property
    def labels(self) -> list[str]:
        return [self.classes[index] for index in self.label_index.tolist()]

    def to_frame(self) -> Any:
        """A pandas DataFrame of task, label, confidence and votes."""
        values = (self.tasks, self.labels, self.confidence, self.votes)
        return frame(dict(zip(LABEL_COLUMNS, values, strict=True)))

    def reordered(self, order: Ints) -> "Labels":
        places = order.tolist()
        return replace(
            self,
            tasks=[self.tasks[place] for place in places],
            sources=self.sources and [self.sources[place] for place in places],
            **{name: getattr(self, name)[order] for name in _ARRAYS},
        )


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
    question, rows = beliefs.table.question, slice(None, None, every)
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
    beliefs: Beliefs, miss_cost: Floats | None = None, verdicts: Mapping[int, int] | None = None
) -> Labels:
    """The one way from a table to labels, whether its answers were bought here or elsewhere."""
    table, votes = beliefs.table, beliefs.votes()
    sample = known_sample(beliefs.estimator, votes, table.picked())
    estimate = beliefs.refit(sample.corrections)
    labels = choose_labels(beliefs, miss_cost, verdicts or {})
    stated = stated_probabilities(beliefs.estimator, estimate, votes, labels, sample.tasks)
    unchecked = why_unchecked(votes, sample)
    counts = table.question.counts.values.astype(int)
    return Labels(
        list(table.tasks),
        list(table.classes),
        labels,
        stated[np.arange(len(labels)), labels],
        counts,
        gap_per_vote(beliefs.scores(_ALL), counts),
        stated,
        estimate,
        deciders(votes, estimate, labels),
        worth_of_models(votes, estimate, sample.tasks),
        0 if unchecked else len(sample.tasks),
        unchecked,
    )
