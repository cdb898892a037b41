"""What a learner must provide, and the checked classifier that training one gives."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import PluginError, blame

Classifier = Callable[[Floats], Ints]  # rows of features to labels, each 0 or 1


class Learner(Protocol):
    def fit(self, features: Floats, labels: Ints, /) -> Any: ...

    def predict(self, features: Floats, /) -> Any: ...


def constant(label: int) -> Classifier:
    return lambda features: np.full(len(features), label)


def train(learner: Learner, features: Floats, labels: Ints) -> Classifier:
    """Many learners refuse a set with fewer than two classes, so that gives a constant."""
    if len(np.unique(labels)) < 2:
        return constant(int(labels.max(initial=0)))
    with blame(learner):
        learner.fit(features.copy(), labels.copy())

    def classify(rows: Floats) -> Ints:
        if not len(rows):
            return np.zeros(0, int)
        with blame(learner):
            answers = np.asarray(learner.predict(rows.copy()))
        if (
            answers.shape != (len(rows),)
            or answers.dtype.kind not in "biuf"
            or not np.isin(answers, (0, 1)).all()
        ):
            raise PluginError(
                f"{type(learner).__qualname__}.predict must return 0 or 1 for each of the "
                f"{len(rows):,} rows, but returned {answers.ravel()[:5].tolist()} "
                f"in shape {answers.shape}."
            )
        return answers.astype(int)

    return classify
