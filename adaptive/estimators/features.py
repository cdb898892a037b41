"""What a task's features predict, by kernel ridge regression on the other tasks' votes."""

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, chunks
from adaptive.data.votes import NO_LABEL, Votes

_LANDMARKS = 256
_RIDGE = 2.0
_SHARPNESS = 2.0  # the kernel is exp(−this × d² / median d²)
_SAMPLE = 5_000
_UNLIKE = 4.0  # a column this many times as wide or narrow as most is in other units


class Neighbours:
    """Each task's place in the kernel's space, by Nyström's method, so the cost is linear."""

    def __init__(self, features: Floats) -> None:
        self._stamp = _stamp(features)
        self._tasks = tasks = covered(features)
        sample = features[np.random.default_rng(0).permutation(tasks)[:_SAMPLE]].astype(float)
        centre, widths = sample.mean(axis=0), sample.std(axis=0)
        usual = np.median(widths[widths > 0]) if widths.any() else 1.0
        # An embedding's own proportions mean something, so only outlying columns are rescaled.
        unlike = (widths > _UNLIKE * usual) | (widths < usual / _UNLIKE)
        few = len(widths) <= 32  # a table's columns, each in its own unit
        units = np.where((unlike | few) & (widths > 0), widths, usual)
        landmarks = (sample[:_LANDMARKS] - centre) / units
        among = _distances(landmarks, landmarks)
        rate = _SHARPNESS / np.median(among[among > 1e-9]) if (among > 1e-9).any() else 0.0
        energies, directions = np.linalg.eigh(np.exp(-rate * among))
        whitening = directions[:, energies > 1e-4] / np.sqrt(energies[energies > 1e-4])
        self._places = np.empty((len(tasks), whitening.shape[1]), np.float32)
        for part in chunks(len(tasks)):
            rows = (features[tasks[part]] - centre) / units
            self._places[part] = np.exp(-rate * _distances(rows, landmarks)) @ whitening

    def describe(self, features: Floats) -> bool:
        return self._stamp == _stamp(features)

    def scores(self, votes: Votes) -> Floats:
        """Tasks × classes, centred. No task learns from its own votes, which would confirm them."""
        shares = np.array(votes.support[self._tasks], np.float32)
        known = votes.known[self._tasks]
        shares[known != NO_LABEL] = np.eye(votes.n_classes)[known[known != NO_LABEL]]
        scores = np.zeros(votes.support.shape, np.float32)
        if len(taught := np.flatnonzero(shares.any(axis=1))) < 2:
            return scores
        targets = shares[taught] / shares[taught].sum(axis=1, keepdims=True)
        targets -= targets.mean(axis=0)
        places = self._places[taught]
        inverse = np.linalg.inv(places.T @ places + _RIDGE * np.eye(places.shape[1]))
        inverse = inverse.astype(np.float32)
        predicted = self._places @ (inverse @ (places.T @ targets))
        own = np.einsum("ij,ij->i", places @ inverse, places)[:, None]
        predicted[taught] = (predicted[taught] - own * targets) / (1 - own)
        scores[self._tasks] = predicted * votes.n_classes
        return scores


def neighbours_of(features: Floats | None, kept: Neighbours | None) -> Neighbours | None:
    """None if no task has features. Those `kept` from the last fit serve while they are current."""
    if features is None or not len(covered(features)):
        return None
    return kept if kept and kept.describe(features) else Neighbours(features)


def _stamp(features: Floats) -> tuple[int, float]:
    return len(covered(features)), float(np.nansum(features[:, [0, -1]], dtype=float))


def _distances(rows: Floats, others: Floats) -> Floats:
    squares = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.asarray(np.maximum(squares - 2 * rows @ others.T, 0))
