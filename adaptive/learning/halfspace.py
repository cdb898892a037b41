"""Halfspaces, which need not pass through the origin."""

import numpy as np
import scipy

from adaptive.data.arrays import Floats, Ints


def _widest(rows: Floats) -> Floats | None:
    """The direction of the shortest w with `rows @ w >= 1`, or None if none is found.

    This is Lawson and Hanson's reduction of least distance to non-negative least squares.
    """
    system = np.vstack([rows.T, np.ones(len(rows))])
    try:
        support, _ = scipy.optimize.nnls(system, np.eye(len(system))[-1])
    except (RuntimeError, np.linalg.LinAlgError):
        return None
    weights: Floats = rows.T @ support
    return weights if (rows @ weights > 1e-13).all() else None


def _least_hinge(rows: Floats) -> Floats:
    """Solved as the dual, which has a constraint for each feature and not for each example."""
    zeros = np.zeros(rows.shape[1])
    result = scipy.optimize.linprog(-np.ones(len(rows)), A_eq=rows.T, b_eq=zeros, bounds=(0, 1))
    weights: Floats = -result.eqlin.marginals if result.success else rows.mean(axis=0)
    return weights


class Halfspace:
    """The consistent halfspace with the widest margin, on standardised features.

    Without one, the halfspace of least hinge loss says which examples to give up.
    """

    def fit(self, features: Floats, labels: Ints) -> None:
        self._centre, spread = features.mean(axis=0), features.std(axis=0)
        self._scale = np.where(spread > 0, spread, 1)
        rows = self._lifted(features) * (2 * labels - 1)[:, None]
        weights = _widest(rows)
        if weights is None:
            weights = _least_hinge(rows)
            right = rows[rows @ weights > 1e-9]
            if len(right) and (wider := _widest(right)) is not None:
                weights = wider
        self._weights = weights

    def predict(self, features: Floats) -> Ints:
        return (self._lifted(features) @ self._weights > 0).astype(int)

    def _lifted(self, features: Floats) -> Floats:
        return np.column_stack([(features - self._centre) / self._scale, np.ones(len(features))])
