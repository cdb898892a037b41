"""Taking in votes. A whole batch is checked before any of it is paid for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.assistance import spread_evenly
from adaptive.data.errors import InputError, alert
from adaptive.data.state import ANYONE, STRANGER
from adaptive.engine import arguments, journal
from adaptive.engine.base import BaseCampaign

_REMEDY = (
    "Nothing in this call was taken. Pass unasked=True to pay for such votes all the same, or use "
    "record() for votes that were paid for elsewhere."
)
_IGNORED = "so the answer was ignored. Pass unasked=True to pay for it."

# Task, worker, the pool that is paid, the label or a model's probabilities, and the seconds taken.
_Due = tuple[str, str, int, Any, float | None]


class _Batch:
    """What the votes that are checked so far would change."""

    def __init__(self, unasked: bool, pool: int | None) -> None:
        self.unasked, self.pool = unasked, pool
        self.due: dict[tuple[str, str | int], _Due] = {}  # by task, and worker or model pool
        self.joined: dict[str, int] = {}  # the pools of new workers
        self.offers: dict[int, list[int]] = {}  # by task: the pools of unclaimed assignments
        self.load: dict[str, int] = {}  # by worker: tasks beyond those that they hold


class Intake(BaseCampaign):
    def tell(
        self,
        votes: Iterable[tuple[str, str, str | Mapping[str, float]]],
        *,
        time: float | None = None,
        seconds: Sequence[float | None] | None = None,
        unasked: bool = False,
        pool: str | None = None,
    ) -> None:
        """Pay for votes, each a task, a worker and a label. One told before is ignored.

        A vote with no assignment is an error, unless `unasked` is set. It is then paid for at the
        price of `pool`, or else of the worker's, even past the budget and the caps.
        A model pool may give a probability for each class in place of a label.
        """
        told = arguments.votes(votes)
        self._loggable(worker for _, worker, _ in told)
        batch = _Batch(unasked, None if pool is None else self._pool(pool))
        for vote, took in zip(told, arguments.seconds(seconds, len(told)), strict=True):
            self._check(batch, *vote, took)
        self._at(time)
        for due in batch.due.values():
            self._take(*due)

    def _check(
        self, batch: _Batch, task_id: str, name: str, answer: Any, took: float | None
    ) -> None:
        state = self._state
        worker = state.worker_index.get(name, STRANGER)
        own = batch.joined.get(name) if worker == STRANGER else state.store.worker_pool[worker]
        if own is None and self._pool_index.get(name) in state.modelled:
            own = self._pool_index[name]
        pool = own if batch.pool is None or own in state.modelled else batch.pool
        key: tuple[str, str | int] = task_id, name
        if pool is not None and pool in state.modelled:
            if own not in (None, pool):
                raise InputError(f"{name!r} is a worker, and cannot answer for a model's pool.")
            answer, task, key = self._model_answer(answer), self._task(task_id), (task_id, pool)
            held = self._held.holds(task, worker)
            if key in batch.due or (task in state.modelled[pool] and not held):
                return
        elif task_id in self._gold.answers:
            answer, held = self._label(answer), self._gold.holds(task_id, worker)
            if key in batch.due or (task_id, worker) in self._gold.replies:
                return
            if not (held or batch.unasked):  # programs count on this being no error
                alert([f"{name!r} does not hold the gold question {task_id!r}, {_IGNORED}"])
                return
            pool = 0 if held else pool
        else:
            answer, task = self._label(answer), self._task(task_id)
            held = self._held.holds(task, worker)
            if key in batch.due or (worker in state.asked[task] and not held):
                return
            if held:
                pool = own
            elif (claimed := self._claim(batch, task, pool)) is not None:
                self._check_load(batch, name, worker)
                pool, held = claimed, True
        if not (held or batch.unasked):
            raise InputError(
                f"Task {task_id!r} is not assigned to {name!r}, or the assignment has expired, so "
                f"no money is reserved for this vote. {_REMEDY}"
            )
        batch.joined.setdefault(name, pool or 0)
        batch.due[key] = task_id, name, pool or 0, answer, took

    def _claim(self, batch: _Batch, task: int, pool: int | None) -> int | None:
        """The pool of the assignment for anybody that a vote from `pool` answers, if any does."""
        if task not in batch.offers:
            batch.offers[task] = self._held.open_pools(task)
        offers = fitting = batch.offers[task]
        if pool in offers:
            fitting = [pool]
        elif pool is not None:
            # Left to guess, we let another pool stand in, but never a crowd for an expert.
            pools, guess = self._state.terms.pools, batch.pool is None and not batch.unasked
            fitting = [other for other in offers if guess and pools[other].role == pools[pool].role]
        return offers.pop(offers.index(fitting[0])) if fitting else None

    def _check_load(self, batch: _Batch, name: str, worker: int) -> None:
        if batch.unasked or not (most := self._state.terms.max_tasks_per_worker):
            return
        batch.load[name] = batch.load.get(name, 0) + 1
        if batch.load[name] + (0 if worker == STRANGER else self._state.load[worker]) > most:
            raise InputError(
                f"{name!r} would pass max_tasks_per_worker, which is {most:,}, so the assignments "
                f"for anybody are not open to them. {_REMEDY}"
            )

    def _take(self, task_id: str, name: str, pool: int, answer: Any, took: float | None) -> None:
        state = self._state
        worker = state.worker(name, pool)
        if task_id in self._gold.answers:
            if not (asked := self._gold.holds(task_id, worker)):
                state.ledger.owe(pool, "gold")
            self._gold.mark(task_id, worker, answer)
            self._pay(worker, pool, [task_id], ["gold"], [answer], [took], asked)
            return
        task = state.task_index[task_id]
        terms = self._held.take(task, worker)
        if pool in state.modelled:
            if not terms:
                state.modelled[pool].add(task)
                state.ledger.owe(pool, "model")
            self._accept_model(worker, [task], answer, bool(terms))
            return
        if not terms:
            if terms := self._held.take(task, ANYONE, pool):
                state.unask(task, ANYONE)
            else:
                state.ledger.owe(pool, "vote")
            state.asked[task] += (worker,)
            state.load[worker] += 1
        kind = terms[1] if terms else "vote"
        self._accept(worker, pool, [task], [kind], [answer], [took], bool(terms))

    def _model_answer(self, answer: str | Mapping[str, float]) -> Floats:
        if isinstance(answer, str):
            return spread_evenly(np.array([self._label(answer)]), len(self._class_index))
        return arguments.probabilities(answer, self._class_index)

    def record(self, votes: Iterable[tuple[str, str, str]], *, pool: str | None = None) -> None:
        """Take in votes that were bought elsewhere, such as a pilot's. They cost nothing here.

        If the worker holds the task, the money that is reserved for them is released.
        """
        number, told = self._pool(pool), arguments.votes(votes)
        self._loggable(worker for _, worker, _ in told)
        answers = [(self._task(task), name, self._label(label)) for task, name, label in told]
        state = self._at(None)
        for task, name, label in answers:
            worker, task_id = state.worker(name, number), state.task_ids[task]
            if self._held.holds(task, worker):
                self.expire(task_id, name)
            if worker not in state.asked[task]:
                state.asked[task] += (worker,)
                state.load[worker] += 1
                state.store.add([(task, worker, label)])
                self._news.changed.append(task)
                fields = {"task": task_id, "worker": name, "label": state.classes[label]}
                journal.note(self._log, state, "vote_recorded", **fields, pool=pool)
