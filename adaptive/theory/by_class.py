"""Recall and precision for each class, against the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive.data.arrays import Ints

ByClass = dict[Any, dict[str, Any]]


def scored_by_class(classes: Sequence[Any], labels: Ints, truth: Ints) -> ByClass:
    """A negative `truth` is a class outside `classes`: it has no row, but counts as a mistake."""
    belong = np.bincount(truth[truth >= 0], minlength=len(classes)).tolist()
    labelled = np.bincount(labels, minlength=len(classes)).tolist()
    found = np.bincount(labels, labels == truth, len(classes)).tolist()
    return {
        name: {
            "tasks": tasks,
            "labelled": given,
            "recall": hits / tasks if tasks else None,
            "precision": hits / given if given else None,
            "estimated": False,
        }
        for name, tasks, given, hits in zip(classes, belong, labelled, found, strict=True)
    }
