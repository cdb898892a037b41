"""Fitting the `fitted` crowd model to votes on tasks whose class is given."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import brentq
from scipy.sparse import csr_array

from adaptive.data.arrays import Floats, Ints, softmax
from adaptive.supplies.marketplace.crowds.fitted import MOST_CORRELATION, chance_right, mistakes

_MOST_KINDS = 8
_MOST_NUMBERS = 3_000  # in all the matrices, unless that leaves fewer than two
_ROW_PRIOR = 1.0  # votes
_ITERATIONS = 100
_NODES, _WEIGHTS = hermegauss(80)


@dataclass(frozen=True)
class Skill:
    class_shares: Floats
    shares: Floats  # of the votes, for each kind of worker
    matrices: Floats  # kinds × truth × answer
    task_correlation: Floats
    decoy: float

    @property
    def accuracies(self) -> Floats:
        return np.asarray(self.matrices.diagonal(axis1=1, axis2=2) @ self.class_shares)


def fit_skill(
    task: Ints,
    worker: Ints,
    label: Ints,
    truth: Ints,
    weight: Floats,
    n_classes: int,
) -> Skill:
    """`truth` and `weight` have an entry for each task. One with no weight is left out.

    A task counts the same however many votes it has, as it will in a job with fixed overlap.
    Otherwise the tasks that the pilot's buyer found hard would count for more.
    """
    kept = weight[task] > 0
    task, worker, label = task[kept], worker[kept], label[kept]
    votes = np.bincount(task, minlength=len(truth))
    weight = np.where(votes > 0, weight, 0.0)
    truth = np.where(weight > 0, truth, 0)
    class_shares = np.bincount(truth, weight, n_classes) / weight.sum()
    even = weight[task] / votes[task]
    even *= weight[task].sum() / even.sum()
    cell = truth[task].astype(np.int64) * n_classes + label
    worker = np.unique(worker, return_inverse=True)[1]
    shape = (worker.max() + 1, n_classes**2)
    seen, evened = (csr_array((w, (worker, cell)), shape=shape) for w in (weight[task], even))
    shares, matrices = _kinds_of_worker(seen, evened, n_classes)

    pairs = _Pairs(task, label, truth, weight, n_classes)
    recall = matrices.diagonal(axis1=1, axis2=2)
    correlation = [
        _task_correlation(shares, recall[:, c], pairs.both_right(c)) for c in range(n_classes)
    ]
    decoy = pairs.decoy(mistakes(np.tensordot(shares, matrices, 1))) if n_classes > 2 else 0.0
    return Skill(class_shares, shares, matrices, np.array(correlation), decoy)


def _kinds_of_worker(seen: csr_array, evened: csr_array, n_classes: int) -> tuple[Floats, Floats]:
    """A mixture by expectation maximisation. Unlike a matrix for each worker, it does not take
    the luck of a worker with few votes for skill."""
    n_workers, square = seen.shape[0], (-1, n_classes, n_classes)
    n_kinds = min(max(_MOST_NUMBERS // n_classes**2, 2), _MOST_KINDS, n_workers)
    totals = evened.sum(axis=0).reshape(n_classes, n_classes)
    mean_accuracy = (totals.trace() + 0.5) / (totals.sum() + 1)
    usual = np.where(np.eye(n_classes), mean_accuracy, (1 - mean_accuracy) / (n_classes - 1))
    overall = _rows(totals + _ROW_PRIOR * usual)
    load = evened.sum(axis=1)
    accuracy = (seen @ np.eye(n_classes).ravel() + 2 * mean_accuracy) / (seen.sum(axis=1) + 2)
    rank = np.argsort(np.argsort(accuracy, stable=True), stable=True)
    member = np.eye(n_kinds)[rank * n_kinds // n_workers]
    for _ in range(_ITERATIONS):
        matrices = _rows((seen.T @ member).T.reshape(square) + _ROW_PRIOR * overall)
        prior = np.log(member.mean(axis=0) + 1e-12)
        member = softmax(seen @ np.log(matrices).reshape(n_kinds, -1).T + prior)
    shares = load @ member / load.sum()
    used = np.flatnonzero(shares >= 0.002)
    used = used[np.argsort(-matrices[used].trace(axis1=1, axis2=2), stable=True)]
    shares, matrices = shares[used] / shares[used].sum(), matrices[used]
    # Kinds meet the classes unevenly, so scale them until together they answer as the crowd did.
    for _ in range(30):
        matrices = _rows(matrices * overall / np.tensordot(shares, matrices, 1))
    return shares, matrices


def _rows(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


class _Pairs:
    """How often two votes on one task agree."""

    def __init__(
        self, task: Ints, label: Ints, truth: Ints, weight: Floats, n_classes: int
    ) -> None:
        counts = csr_array((np.ones(len(task)), (task, label)), shape=(len(truth), n_classes))
        votes = counts.sum(axis=1)
        right = np.bincount(task, label == truth[task], len(truth))
        wrong = votes - right
        each = weight / np.maximum(votes * (votes - 1), 1)
        self._truth = truth
        self._all = each * votes * (votes - 1)
        self._one_right = each * right * (votes - 1)
        self._both_right = each * right * (right - 1)
        self._both_wrong = each * wrong * (wrong - 1)
        self._same_wrong = each * (counts.power(2).sum(axis=1) - right**2 - wrong)

    def both_right(self, true_class: int) -> float:
        """The covariance of two votes' being right."""
        rows = self._truth == true_class
        if not (total := self._all[rows].sum()):
            return 0.0
        one, both = self._one_right[rows].sum() / total, self._both_right[rows].sum() / total
        return float(both - one**2)

    def decoy(self, usual_mistakes: Floats) -> float:
        """Two mistakes match if both are the decoy, and otherwise by chance."""
        by_chance = self._both_wrong @ np.square(usual_mistakes).sum(axis=1)[self._truth]
        room = self._both_wrong.sum() - by_chance
        excess = (self._same_wrong.sum() - by_chance) / room if room > 1e-9 else 0.0
        return float(np.clip(excess, 0, 1) ** 0.5)


def _task_correlation(shares: Floats, recall: Floats, covariance: float) -> float:
    def excess(correlation: float) -> float:
        right = shares @ chance_right(recall[:, None], correlation, _NODES)
        mean = np.average(right, weights=_WEIGHTS)
        return float(np.average((right - mean) ** 2, weights=_WEIGHTS)) - covariance

    if excess(0) >= 0:
        return 0.0
    if excess(MOST_CORRELATION) <= 0:
        return MOST_CORRELATION
    return float(brentq(excess, 0, MOST_CORRELATION, xtol=1e-4))
