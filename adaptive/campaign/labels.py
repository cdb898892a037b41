"""The labels that come out of a job."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from adaptive.core.arrays import Floats, Ints, chunks
from adaptive.core.beliefs import Beliefs, best_labels, gap_per_vote
from adaptive.core.errors import InputError
from adaptive.core.votes import NO_LABEL, VoteStore

LABEL_COLUMNS = ("task", "label", "confidence", "votes")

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
        return label_frame(self.tasks, self.labels, self.confidence, self.votes)

    def reordered(self, order: Ints) -> "Labels":
        columns = (self.label_index, self.confidence, self.votes, self.delta)
        tasks = [self.tasks[place] for place in order.tolist()]
        return Labels(tasks, self.classes, *(column[order] for column in columns))  # type: ignore[arg-type]


def label_frame(tasks: list[Any], labels: list[Any], confidence: Floats, votes: Ints) -> Any:
    return frame(dict(zip(LABEL_COLUMNS, (tasks, labels, confidence, votes), strict=True)))


def frame(columns: Mapping[str, Any]) -> Any:
    try:
        return import_module("pandas").DataFrame(columns)
    except ImportError:
        raise InputError("A DataFrame needs pandas. Install it: pip install pandas") from None


def choose_labels(beliefs: Beliefs, store: VoteStore, verdicts: Mapping[int, int]) -> Ints:
    scores = beliefs.scores(_ALL, may_refit=False)
    popularity = np.bincount(store.rows[:, 2], minlength=store.n_classes).astype(float)
    labels = best_labels(scores, store.prelabel.values, popularity)
    labels[list(verdicts)] = list(verdicts.values())
    known = np.flatnonzero(store.known.values != NO_LABEL)
    labels[known] = store.known.values[known]
    return labels


def final_labels(
    beliefs: Beliefs,
    store: VoteStore,
    tasks: list[str],
    classes: list[str],
    verdicts: Mapping[int, int],
) -> Labels:
    beliefs.refit()
    labels = choose_labels(beliefs, store, verdicts)
    confidence = beliefs.probabilities(_ALL)[np.arange(len(labels)), labels]
    confidence[np.flatnonzero(store.known.values != NO_LABEL)] = 1.0
    votes = np.bincount(store.rows[:, 0], minlength=len(labels))
    delta = gap_per_vote(beliefs.scores(_ALL), votes)
    return Labels(list(tasks), list(classes), labels, confidence, votes, delta)
