"""What every crowd model provides, and the workers who do not try, who can join any of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Probability, settings
from adaptive.supplies.draws import keys, pair_uniforms, stream
from adaptive.supplies.marketplace.spread import Spread, pick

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


def grouped(values: Floats, count: int) -> Iterator[tuple[float, Ints]]:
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


_SPAMMER, _ONE_ANSWER, _ADVERSARY, _HONEST = range(4)


@settings
class MixIns:
    """Shares of the pool. `one_answer_class` counts the classes from 0."""

    spammers: Probability = 0.0
    one_answer: Probability = 0.0
    adversaries: Probability = 0.0
    one_answer_class: Annotated[int, Field(strict=True, ge=0)] = 0

    def __post_init__(self) -> None:
        total = self.spammers + self.one_answer + self.adversaries
        if total > 1 + 1e-9:
            raise ValueError(f"spammers, one_answer and adversaries add up to {total:g}, above 1.")


class MixedCrowd(CrowdModel):
    """A worker's traits are a role, a weight in `population`, and then the honest model's.
    A task's are a draw that picks the adversaries' answer, and then the honest model's.

    Roles come from further draws, so the workers who stay honest are unchanged by the mix.
    """

    def __init__(self, honest: CrowdModel, mix: MixIns) -> None:
        self.honest = honest
        self.mix = mix
        shares = [mix.spammers, mix.one_answer, mix.adversaries]
        self._shares = [*shares, max(1 - sum(shares), 0.0)]

    def check(self, n_classes: int) -> None:
        if self.mix.one_answer_class >= n_classes:
            raise ValueError(f"one_answer_class counts from 0, so it must be below {n_classes}.")
        self.honest.check(n_classes)

    def task_traits(self, u: Floats) -> Floats:
        return np.hstack([more_draws(u, 1, "decoy"), self.honest.task_traits(u)])

    def worker_traits(self, u: Floats) -> Floats:
        role = pick(more_draws(u, 1, "role"), self._shares, len(self._shares))
        return np.hstack([role, np.ones_like(role), self.honest.worker_traits(u)])

    def reference_workers(self) -> Floats:
        honest = self.honest.reference_workers()
        role = np.r_[_SPAMMER, _ONE_ANSWER, _ADVERSARY, np.full(len(honest), _HONEST)]
        weight = (self._shares / np.bincount(role))[role]
        return np.column_stack([role, weight, np.vstack([honest[[0, 0, 0]], honest])])

    def typical_workers(self, count: int) -> Floats:
        # The honest come first, because any first part of the lattice is evenly spread.
        role = pick((np.arange(count)[::-1] + 0.5) / count, self._shares, len(self._shares))
        return np.column_stack([role, np.ones(count), self.honest.typical_workers(count)])

    def probabilities(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        role = np.broadcast_to(worker[..., 0], len(truth))
        rows = np.full((len(truth), n_classes), 1 / n_classes)
        if (honest := role == _HONEST).any():
            traits = worker[2:] if worker.ndim == 1 else worker[honest, 2:]
            asked = truth[honest], tasks[honest, 1:], traits, n_classes
            rows[honest] = self.honest.probabilities(*asked)
        decoy = (truth + 1 + (tasks[:, 0] * (n_classes - 1)).astype(int)) % n_classes
        said = np.where(role == _ONE_ANSWER, self.mix.one_answer_class, decoy)
        set_on = ~honest & (role != _SPAMMER)
        rows[set_on] = said[set_on, None] == np.arange(n_classes)
        return rows

    def population(self, truth: Ints, tasks: Floats, workers: Floats, n_classes: int) -> Floats:
        total = np.zeros((len(truth), n_classes))
        for role in np.unique(workers[:, 0]):
            part = workers[workers[:, 0] == role]
            if role == _HONEST:
                mean = self.honest.population(truth, tasks[:, 1:], part[:, 2:], n_classes)
            else:
                mean = self.probabilities(truth, tasks, part[0], n_classes)
            total += mean * (part[:, 1].sum() / workers[:, 1].sum())
        return total
