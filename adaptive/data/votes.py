"""Votes as arrays, and the store that collects them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Growing, Ints, read_only
from adaptive.data.assistance import guesses

NO_LABEL = -1
_MOST_WAITING = 16_384

Answer = tuple[int, int, int]  # task, worker, label


@dataclass(frozen=True, kw_only=True)
class Votes:
    """All that an estimator may know. Tasks, workers and classes are numbered from 0."""

    task: Ints
    worker: Ints
    label: Ints
    support: Floats  # tasks × classes: vote counts, denoised where a block was estimated
    prelabel: Ints  # for each task, a model's guess or NO_LABEL
    known: Ints  # for each task, a label that the buyer vouches for or NO_LABEL
    pool: Ints  # for each worker
    pool_price: tuple[float, ...] = (1.0,)  # as multiples of the first pool's
    # Rows of worker, right answer and answer given.
    gold: Ints = field(default_factory=lambda: np.empty((0, 3), np.int32))
    # By name: tasks × classes of probabilities. A task that the model has not answered has NaN.
    models: Mapping[str, Floats] = field(default_factory=dict)
    features: Floats | None = None  # a row for each task, of NaN if it has none
    expert_pools: tuple[int, ...] = ()  # their votes are among the `known` labels too

    @property
    def n_tasks(self) -> int:
        return len(self.support)

    @property
    def n_classes(self) -> int:
        return int(self.support.shape[1])

    @property
    def n_workers(self) -> int:
        return len(self.pool)

    @property
    def n_pools(self) -> int:
        return len(self.pool_price)

    def presumed_accuracy(self, advantage: float) -> Floats:
        """A prior for each pool, and last for the pre-labels.

        `advantage` runs from chance at 0 to perfect at 1. A pool at five times the price is
        presumed to err a fifth as often, until its votes say otherwise.
        """
        error = (1 - advantage) * (1 - 1 / self.n_classes)
        accuracy: Floats = 1 - error / np.clip([*self.pool_price, 1], 1, 20)
        return accuracy


def count_pairs(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Floats:
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


class VoteStore:
    """Takes votes a few at a time, and moves them into arrays only when somebody looks."""

    def __init__(
        self,
        n_classes: int,
        pool_price: tuple[float, ...] = (1.0,),
        expert_pools: tuple[int, ...] = (),
    ) -> None:
        self.expert_pools = expert_pools
        self.models: dict[str, Growing] = {}
        self.features: Growing | None = None
        self.revised = Growing(np.int32)  # a task for each model's answer, known label or features
        self.n_classes = n_classes
        self.pool_price = pool_price
        self.count = 0
        self.answered: list[int] = []  # for each task, its number of votes
        self.prelabel = Growing(np.int16)
        self.guess = Growing(np.int16)  # the pre-label, or else the models' label
        self.known = Growing(np.int16, fill=NO_LABEL)
        self.gold = Growing(np.int32, (3,))
        self.worker_pool: list[int] = []
        self._pool = Growing(np.int8)
        self._rows = Growing(np.int32, (3,))
        self._support = Growing(float, (n_classes,))
        self._waiting: list[int] = []
        self.add_tasks(())

    def add_tasks(self, prelabels: Sequence[int] | Ints) -> None:
        self.prelabel.extend(prelabels)
        self.guess.extend(prelabels)
        self.answered += [0] * len(prelabels)
        for table in filter(None, (self.known, self.features, *self.models.values())):
            table.grow_to(len(self.answered))
        self.support: Floats = self._support.grow_to(len(self.answered))
        self._cells: Any = self.support.reshape(-1).data  # quicker than NumPy, one cell at a time

    def add(self, answers: Sequence[Answer]) -> None:
        answered, cells, width, waiting = self.answered, self._cells, self.n_classes, self._waiting
        for answer in answers:
            task, _, label = answer
            answered[task] += 1
            cells[task * width + label] += 1.0
            waiting += answer
        self.count += len(answers)
        if len(waiting) > _MOST_WAITING:
            self._flush()

    def label_of(self, task: int, worker: int) -> int | None:
        return int(self.rows[places[0], 2]) if len(places := self._places(task, worker)) else None

    def _places(self, task: int, worker: int) -> Ints:
        places = np.flatnonzero(self.rows[:, 0] == task)
        return np.compress(self.rows[places, 1] == worker, places)

    def amend(self, task: int, worker: int, label: int | None) -> None:
        """Set or remove one vote. Its task's denoising rested on the old one, and is undone."""
        places, rows = self._places(task, worker), self.rows.copy()
        if label is None:
            rows = np.delete(rows, places, axis=0)
        elif len(places):
            rows[places, 2] = label
        else:
            rows = np.vstack([rows, (task, worker, label)])
        self._rows, own = self._rows.remade(rows), rows[rows[:, 0] == task, 2]
        self.count, self.answered[task] = len(rows), len(own)
        self.support[task] = np.bincount(own, minlength=self.n_classes)

    def add_class(self) -> None:
        """A model could not name it, so it counts as that model's least likely class did."""
        self.n_classes += 1
        self._support = self._support.remade(np.pad(self.support, ((0, 0), (0, 1))))
        for name, model in self.models.items():
            rows = np.column_stack([model.values, model.values.min(axis=1)])
            self.models[name] = model.remade(rows / rows.sum(axis=1, keepdims=True))
        self.add_tasks(())

    @property
    def sources(self) -> int:
        """How many models there are, with the features counted as one."""
        return len(self.models) + (self.features is not None)

    def add_model(self, name: str, tasks: Sequence[int], probabilities: Floats) -> None:
        if name not in self.models:
            self.models[name] = Growing(np.float32, (self.n_classes,), np.nan)
        self.models[name].grow_to(len(self.answered))[tasks] = probabilities
        answers = [model.values[tasks] for model in self.models.values()]
        self.guess.values[tasks] = guesses(self.prelabel.values[tasks], answers)
        self.revised.extend(tasks)

    def add_features(self, tasks: Sequence[int], rows: Floats) -> None:
        self.features = self.features or Growing(rows.dtype, rows.shape[1:], np.nan)
        self.features.grow_to(len(self.answered))[tasks] = rows
        self.revised.extend(tasks)

    def add_known(self, tasks: Sequence[int], labels: Sequence[int]) -> None:
        self.known.values[tasks] = labels
        self.revised.extend(tasks)

    def _flush(self) -> None:
        if self._waiting:
            self._rows.extend(np.array(self._waiting, np.int32).reshape(-1, 3))
            self._waiting.clear()

    @property
    def rows(self) -> Ints:
        """Task, worker and label of each vote, in order of arrival."""
        self._flush()
        return self._rows.values

    @property
    def pool(self) -> Ints:
        self._pool.extend(self.worker_pool[len(self._pool.values) :])
        return self._pool.values

    def snapshot(self) -> Votes:
        rows = read_only(self.rows)
        return Votes(
            task=rows[:, 0],
            worker=rows[:, 1],
            label=rows[:, 2],
            support=read_only(self.support),
            prelabel=read_only(self.prelabel.values),
            known=read_only(self.known.values),
            pool=read_only(self.pool),
            pool_price=self.pool_price,
            gold=read_only(self.gold.values),
            models={name: read_only(model.values) for name, model in self.models.items()},
            features=read_only(self.features.values) if self.features else None,
            expert_pools=self.expert_pools,
        )
