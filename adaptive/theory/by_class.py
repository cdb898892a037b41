"""Recall and precision for each class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints

ByClass = dict[Any, dict[str, Any]]


def scored_by_class(classes: Sequence[Any], labels: Ints, truth: Ints) -> ByClass:
    """A negative `truth` is a class outside `classes`: it has no row, but counts as a mistake."""
    belong = np.bincount(truth[truth >= 0], minlength=len(classes))
    return _table(classes, labels, labels == truth, belong, estimated=False)


def expected_by_class(classes: Sequence[Any], labels: Ints, probabilities: Floats) -> ByClass:
    """Ratios of the counts to expect if each task's class is drawn from its probabilities."""
    right = probabilities[np.arange(len(labels)), labels]
    return _table(classes, labels, right, probabilities.sum(axis=0), estimated=True)


def _table(
    classes: Sequence[Any], labels: Ints, right: Floats, belong: Floats | Ints, *, estimated: bool
) -> ByClass:
    labelled = np.bincount(labels, minlength=len(classes)).tolist()
    found = np.bincount(labels, right, len(classes)).tolist()
    return {
        name: {
            "tasks": tasks,
            "labelled": given,
            "recall": min(hits / tasks, 1.0) if tasks else None,
            "precision": hits / given if given else None,
            "estimated": estimated,
        }
        for name, tasks, given, hits in zip(classes, belong.tolist(), labelled, found, strict=True)
    }
