"""Learning a rule from features: the hypothesis classes, training one, and boosting."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import scipy

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError, PluginError, blame, suggestion
from adaptive.data.parts import import_object

Classifier = Callable[[Floats], Ints]  # rows of features to labels, each 0 or 1
_MOST_SWEEPS = 20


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
    """A cut on the first feature, facing either way, that makes the fewest mistakes possible."""

    def fit(self, features: Floats, labels: Ints) -> None:
        cuts = {sign: best_cut(sign * features[:, 0], labels) for sign in (1, -1)}
        self._sign = min(cuts, key=lambda sign: cuts[sign][1])
        self._cut = cuts[self._sign][0]

    def predict(self, features: Floats) -> Ints:
        return (self._sign * features[:, 0] > self._cut).astype(int)


def _faces(features: Floats) -> Floats:
    """With each feature mirrored, every face of a box is a lower bound."""
    return np.hstack([features, -features])


class Rectangle:
    """A box with sides parallel to the axes, positive inside.

    The tightest box around the positives is consistent whenever any box is. Each face then moves
    in turn to where it makes fewest mistakes. That never adds a mistake, but on an inconsistent
    set it may stop short of the best box.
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

    It need not pass through the origin. Where none is consistent, the halfspace of least hinge
    loss says which examples to give up.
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


HYPOTHESES: dict[str, Callable[[], Learner]] = {
    "threshold": Threshold,
    "rectangle": Rectangle,
    "halfspace": Halfspace,
}


def make_learner(name: str) -> Learner:
    """An unfitted learner, from a built-in name or `module:Class`."""
    if name in HYPOTHESES:
        return HYPOTHESES[name]()
    if ":" not in name:
        raise InputError(
            f"unknown hypothesis class {name!r}. {suggestion(name, HYPOTHESES)} "
            "Write your own as module:Class."
        )
    factory = import_object(name)
    if not callable(factory):
        raise PluginError(f"{name} must be a class, or a function that returns a learner.")
    with blame(factory):
        learner: Learner = factory()
    for method in ("fit", "predict"):
        if not callable(getattr(learner, method, None)):
            raise PluginError(f"{name} has no {method}(). Give it fit(X, y) and predict(X).")
    return learner


def vc_dimension(name: str, features: int) -> int:
    """A user's class is taken to be as rich as halfspaces."""
    return {"threshold": 2, "rectangle": 2 * features}.get(name, features + 1)


def majority_of_three(first: Classifier, second: Classifier, third: Classifier) -> Classifier:
    """Schapire (1990): if each errs with chance p on its own distribution, this with 3p² − 2p³."""
    return lambda features: (first(features) + second(features) + third(features)) // 2


def balanced(wrong: Ints, right: Ints) -> Ints:
    """Every example of both sets, with the smaller set repeated until they weigh the same."""
    size = max(len(wrong), len(right))
    return np.concatenate([np.resize(side, size) for side in (wrong, right) if len(side)])


def resampled(wrong: Ints, right: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Draws with replacement, half from each set."""
    half = (size + 1) // 2
    return np.concatenate([rng.choice(side, half) for side in (wrong, right) if len(side)])
