"""Thresholds on the first feature, facing either way."""

import numpy as np

from adaptive.data.arrays import Floats, Ints


def best_cut(values: Floats, labels: Ints) -> tuple[float, int]:
    """The cut for which `values > cut` makes fewest mistakes, and their number."""
    distinct, place = np.unique(values, return_inverse=True)
    surplus = np.bincount(place, 2 * labels - 1, len(distinct))
    mistakes = (labels == 0).sum() + np.concatenate([[0], surplus.cumsum()])
    best = int(mistakes.argmin())
    if best in (0, len(distinct)):
        return (np.inf if best else -np.inf), int(mistakes[best])
    below, above = distinct[best - 1 : best + 1]
    middle = below / 2 + above / 2
    # Between neighbouring floats, the middle can round up to the value that must stay above it.
    return float(middle if middle < above else below), int(mistakes[best])


class Threshold:
    """Makes the fewest mistakes possible, so none on a consistent set."""

    def fit(self, features: Floats, labels: Ints) -> None:
        cuts = {sign: best_cut(sign * features[:, 0], labels) for sign in (1, -1)}
        self._sign = min(cuts, key=lambda sign: cuts[sign][1])
        self._cut = cuts[self._sign][0]

    def predict(self, features: Floats) -> Ints:
        return (self._sign * features[:, 0] > self._cut).astype(int)
