"""Boxes with sides parallel to the axes, positive inside."""

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.learning.threshold import best_cut

_MOST_SWEEPS = 20


def _faces(features: Floats) -> Floats:
    """With each feature mirrored, every face of a box is a lower bound."""
    return np.hstack([features, -features])


class Rectangle:
    """The tightest box around the positives is consistent whenever any box is.

    Each face then moves in turn to where it makes fewest mistakes. That never adds a mistake,
    but on an inconsistent set it may stop short of the best box.
    """

    def fit(self, features: Floats, labels: Ints) -> None:
        faces = _faces(features)
        self._cuts = np.nextafter(faces[labels == 1].min(axis=0, initial=np.inf), -np.inf)
        outside = faces <= self._cuts
        fewest = len(labels) + 1
        for _ in range(_MOST_SWEEPS):
            for face in range(faces.shape[1]):
                decides = outside.sum(axis=1) == outside[:, face]
                cut, _mistakes = best_cut(faces[decides, face], labels[decides])
                # With no negative beyond a face, nothing says that the box goes on for ever.
                if cut > -np.inf:
                    self._cuts[face] = cut
                elif decides.any():
                    self._cuts[face] = np.nextafter(faces[decides, face].min(), -np.inf)
                outside[:, face] = faces[:, face] <= self._cuts[face]
            mistakes = int((outside.any(axis=1) == labels).sum())
            if mistakes in (0, fewest):
                break
            fewest = mistakes

    def predict(self, features: Floats) -> Ints:
        inside: Ints = np.all(_faces(features) > self._cuts, axis=1).astype(int)
        return inside
