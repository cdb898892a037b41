"""Models' answers as scores on one scale, whatever confidence each of them claims."""

from collections.abc import Mapping

import numpy as np

from adaptive.data.answers import covered, spread_evenly
from adaptive.data.arrays import Floats, Ints, across
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import vote_weight

_PRESUMED_ACCURACY = 0.94  # of the models together, on a typical task, at weights that add up to 1
_LEAST_PROBABILITY = 1e-6
_SAMPLE = 5_000  # tasks enough to compare models
_SAME = 0.98  # the similarity from which two models count as one
_RELATED = 0.2  # and from which they evidently describe the same thing


def answers_of(votes: Votes, tasks: Ints | slice) -> dict[str, Floats]:
    """The models' probabilities. Pre-labels count as one more model."""
    answers = {name: rows[tasks] for name, rows in votes.models.items()}
    if (given := (prelabel := votes.prelabel[tasks]) != NO_LABEL).any():
        answers["prelabels"] = np.where(
            given[:, None], spread_evenly(prelabel, votes.n_classes), np.nan
        )
    return answers


class Models:
    """Copies of one model form one `group`, and each group gets one weight."""

    def __init__(self, answers: Mapping[str, Floats], n_classes: int) -> None:
        typical = float(vote_weight(_PRESUMED_ACCURACY, n_classes)) * (1 - 1 / n_classes)
        self._n_classes = n_classes
        self._scale: dict[str, float] = {}
        for name, rows in answers.items():
            tops = _centred(rows[_thinned(covered(rows))]).max(axis=1)
            if (tops := tops[tops > 1e-3]).size:
                self._scale[name] = typical / float(np.median(tops))
        names = list(self._scale)
        alike = np.array([[_similarity(answers[a], answers[b]) for b in names] for a in names])
        alike = alike.reshape(len(names), len(names))
        first = [
            int(np.argmax((row >= _SAME) | (np.arange(len(row)) == n)))
            for n, row in enumerate(alike)
        ]
        heads = sorted(set(first))
        self.groups = [[n for n, at in zip(names, first, strict=True) if at == h] for h in heads]
        self.start = _starting_weights(alike[np.ix_(heads, heads)])

    def scores(self, answers: Mapping[str, Floats], n_tasks: int) -> Floats:
        """Tasks × classes × groups, with 0 where a group has no answer."""
        scores = np.zeros((n_tasks, self._n_classes, len(self.groups)), np.float32)
        copies = np.zeros((n_tasks, len(self.groups)), np.float32)
        for place, group in enumerate(self.groups):
            for name in filter(answers.__contains__, group):
                scores[:, :, place] += np.nan_to_num(_centred(answers[name])) * self._scale[name]
                copies[:, place] += ~np.isnan(answers[name][:, 0])
        # Models share their errors, so one that answers alone says more than its share of them.
        present = np.maximum((copies > 0) @ self.start, self.start.max(initial=1e-9))
        scores /= (np.maximum(copies, 1) * np.sqrt(present)[:, None])[:, None, :]
        return scores


def _centred(probabilities: Floats) -> Floats:
    logs: Floats = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    return np.asarray(logs - across(np.add, logs)[:, None] / logs.shape[1])


def _thinned(tasks: Ints) -> Ints:
    return tasks[:: len(tasks) // _SAMPLE + 1]


def _similarity(one: Floats, other: Floats) -> float:
    """The cosine of two models' scores on the tasks that both answered. NaN if those are few."""
    both = _thinned(np.flatnonzero(~np.isnan(one[:, 0] + other[:, 0])))
    a, b = _centred(one[both]).ravel(), _centred(other[both]).ravel()
    if len(both) < min(30, len(one)) or not (size := np.linalg.norm(a) * np.linalg.norm(b)):
        return np.nan
    return float(a @ b / size)


def _starting_weights(alike: Floats) -> Floats:
    """Even, but for a model that is unrelated to the others where those agree among themselves."""
    others = np.where(np.eye(len(alike), dtype=bool), np.nan, alike)
    backing = np.fmax.reduce(others, axis=1, initial=np.nan)
    most = np.fmax.reduce(backing, initial=0)
    weights = np.ones(len(alike))
    if most > _RELATED:
        weights = np.nan_to_num(np.clip(2 * backing / most - 0.2, 0, 1), nan=1)
    return np.asarray(weights / weights.sum())
