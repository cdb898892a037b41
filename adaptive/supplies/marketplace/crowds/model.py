"""What every crowd model provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Probability
from adaptive.supplies.draws import keys, pair_uniforms, stream
from adaptive.supplies.marketplace.spread import Spread

TRAIT_DRAWS = 4  # uniforms that each task and each worker is born with
_REFERENCE_WORKERS = 128
_LATTICE = (1, 433, 229, 317)  # odd, so that each draw takes every value once

Table = tuple[tuple[Probability, ...], ...]


class CrowdModel(ABC):
    """Turns those uniforms into traits, and traits into the chance of each answer."""

    # When probabilities are linear in a worker's traits, the mean worker stands for the crowd.
    linear_in_worker = False
    # Spreads workers' first draw evenly, so that even a small pool has each kind in its share.
    evenly_hired = False

    def check(self, n_classes: int) -> None:  # noqa: B027
        """Raise ValueError if the model cannot serve this many classes."""

    @abstractmethod
    def task_traits(self, u: Floats) -> Floats:
        """One row for each row of `u`."""

    @abstractmethod
    def worker_traits(self, u: Floats) -> Floats:
        """One row for each row of `u`."""

    @abstractmethod
    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        """Tasks × classes: the chance of each answer.

        `tasks` has a row of traits for each. `worker` is one row of traits, or a row for each task.
        """

    def population(self, truth: Ints, tasks: Floats, workers: Floats, n_classes: int) -> Floats:
        """The mean of `probabilities` over these workers."""
        if self.linear_in_worker:
            return self.probabilities(truth, tasks, workers.mean(axis=0), n_classes)
        distinct, counts = np.unique(workers, axis=0, return_counts=True)
        total = np.zeros((len(truth), n_classes))
        for worker, count in zip(distinct, counts, strict=True):
            total += count * self.probabilities(truth, tasks, worker, n_classes)
        return total / len(workers)

    def reference_workers(self) -> Floats:
        """What stands for a pool without a size in `population`, and only there: the rows may
        be weighted, or be one mean worker."""
        return self.typical_workers(_REFERENCE_WORKERS * (8 if self.linear_in_worker else 1))

    def typical_workers(self, count: int) -> Floats:
        """Evenly spread workers of equal weight, for any other mean. `count` is a power of 2."""
        # A lattice in bit-reversed order, so that any first part of it is evenly spread too.
        order = [int(f"{n:b}".zfill(count.bit_length() - 1)[::-1], 2) for n in range(count)]
        return self.worker_traits((np.outer(order, _LATTICE) % count + 0.5) / count)


class EvenErrors(CrowdModel):
    """A crowd whose wrong votes fall evenly on the wrong classes."""

    @abstractmethod
    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        """For each task."""

    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        return wrong_evenly(self.chance_right(truth, tasks, worker, n_classes), truth, n_classes)


def wrong_evenly(accuracy: Floats, truth: Ints, n_classes: int) -> Floats:
    """Probabilities for a vote that is right with `accuracy`, and otherwise any wrong class."""
    rows = np.empty((len(truth), n_classes))
    rows[:] = ((1 - accuracy) / (n_classes - 1))[:, None]
    rows[np.arange(len(truth)), truth] = accuracy
    return rows


def alike(values: Floats, count: int) -> Iterator[tuple[float, Ints]]:
    """Each distinct value of a trait, which is one number or one for each task, and its tasks."""
    distinct, which = np.unique(np.broadcast_to(values, count), return_inverse=True)
    places = np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
    return zip(distinct.tolist(), places, strict=False)


def more_draws(u: Floats, count: int, purpose: str) -> Floats:
    """Further uniforms for each row of `u`. They are a hash of the row, and independent of it."""
    born = np.ascontiguousarray(u[:, 0], np.float64).view(np.uint64)
    salts = keys(stream(0, purpose), count)
    return np.column_stack([pair_uniforms(born, salt)[:, 0] for salt in salts])


def table_shape(rows: Sequence[Sequence[float]], name: str) -> tuple[int, int]:
    if not rows or not rows[0] or any(len(row) != len(rows[0]) for row in rows):
        raise ValueError(f"{name} needs one or more rows, all of one length and none empty.")
    return len(rows), len(rows[0])


def check_not_negative(spread: Spread, name: str) -> None:
    for value in (*(spread.values or ()), spread.mean, spread.low):
        if value is not None and value < 0:
            raise ValueError(f"{name} cannot be negative, but is {value:g}.")
