"""The rules by which answers enter a job, whoever gives them.

A source answers a task once. An answer is paid from the money that its assignment reserved. One
with no assignment is refused, unless the caller says that it is owed or was paid for elsewhere.
A whole batch is checked before any of it is taken.
"""

from itertools import repeat
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Ints
from adaptive.data.errors import InputError
from adaptive.data.ledger import item_of, pool_of, pools_of
from adaptive.data.state import ANYONE, Hold, JobState
from adaptive.data.table import NO_POOL, Form
from adaptive.data.terms import Kind

# Where an answer has no assignment, it is refused; paid for past the budget; or free.
Payment = Literal["reserved", "owed", "free"]

_REMEDY = (
    "Nothing in this call was taken. Pass unasked=True to pay for such votes all the same, or use "
    "record() for votes that were paid for elsewhere."
)


class Admitted(NamedTuple):
    """The answers that count, without repeats."""

    answers: Answers
    pool: Ints  # that each came from
    item: Ints | None = None  # that each is paid as; None if they are free
    overrun: Ints | None = None  # after each one that had no assignment, and -1 for the others


def admit_paid(state: JobState, answers: Answers, owed: bool, pool: int | None) -> Admitted:
    """Close the assignments that these answer. `pool` is where they are from, if that is known."""
    tasks, sources = answers.task.tolist(), answers.source.tolist()
    held = list(map(state.held.get, sources, repeat(dict[int, Hold]())))
    holds: list[Any] = list(map(dict.pop, held, tasks, repeat(None)))
    if all(holds):
        item = np.fromiter(map(itemgetter(0), holds), np.intp, len(holds))
        return Admitted(answers, pools_of(item), item)
    for own, task, hold in zip(held, tasks, holds, strict=True):
        if hold:
            own[task] = hold
    check, rows = _Check(state, owed, pool), zip(tasks, sources, strict=True)
    due = {row: sale for row, pair in enumerate(rows) if (sale := check.sale(*pair))}
    closed = [_close(state, *sale) for sale in due.values()]
    item, overrun = np.array(closed, np.int64).reshape(-1, 2).T
    kept = answers if len(due) == len(answers) else answers[list(due)]
    return Admitted(kept, pools_of(item), item, overrun if (overrun >= 0).any() else None)


class _Check:
    """Follows what the answers that are checked so far would change."""

    def __init__(self, state: JobState, owed: bool, pool: int | None) -> None:
        self._state, self._owed, self._pool = state, owed, pool
        self._seen: set[tuple[int, int]] = set()  # task, and source or else ~ a model's pool
        self._joined: dict[int, int] = {}  # the pools of newcomers
        self._offers: dict[int, list[int]] = {}  # by task: the pools of unclaimed assignments
        self._load: dict[int, int] = {}  # by worker: tasks beyond those that they hold

    def sale(self, task: int, source: int) -> tuple[int, int, int] | None:
        """The task, the source and the pool that is paid. None for a repeat."""
        state = self._state
        own: int | None = self._joined.get(source, state.table.source_pool[source])
        own = None if own == NO_POOL else own
        pool = own if self._pool is None or own in state.modelled else self._pool
        of_model = pool is not None and pool in state.modelled
        if of_model and (own not in (None, pool) or task < 0):
            name = state.table.sources[source]
            raise InputError(f"{name!r} is a worker, and cannot answer for a model's pool.")
        pair, held = (task, ~(pool or 0) if of_model else source), state.holds(task, source)
        if pair in self._seen or (not held and task in state.had(source, pool or 0)):
            return None
        if held:
            pool = own
        elif not of_model and (claimed := self._claim(task, pool)) is not None:
            self._check_load(source)
            pool = claimed
        elif not self._owed:
            raise InputError(
                f"Task {state.table.ids([task])[0]!r} is not assigned to "
                f"{state.table.sources[source]!r}, or the assignment has expired, so no money is "
                f"reserved for this vote. {_REMEDY}"
            )
        self._seen.add(pair)
        if own is None:
            self._joined[source] = pool or 0
        return task, source, pool or 0

    def _claim(self, task: int, pool: int | None) -> int | None:
        """The pool of the assignment for anybody that a vote from `pool` answers, if any does."""
        if task not in self._offers:
            self._offers[task] = [pool_of(item) for item, _ in self._state.offered.get(task, ())]
        offers = fitting = self._offers[task]
        if pool in offers:
            fitting = [pool]
        elif pool is not None:
            # Left to guess, we let another pool stand in, but never a crowd for an expert.
            pools, guess = self._state.terms.pools, self._pool is None and not self._owed
            fitting = [other for other in offers if guess and pools[other].role == pools[pool].role]
        return offers.pop(offers.index(fitting[0])) if fitting else None

    def _check_load(self, source: int) -> None:
        state = self._state
        if self._owed or not (most := state.terms.max_tasks_per_worker):
            return
        self._load[source] = self._load.get(source, 0) + 1
        if self._load[source] + state.load.get(source, 0) > most:
            raise InputError(
                f"{state.table.sources[source]!r} would pass max_tasks_per_worker, which is "
                f"{most:,}, so the assignments for anybody are not open to them. {_REMEDY}"
            )


def _close(state: JobState, task: int, source: int, pool: int) -> tuple[int, int]:
    """The item that an answer is paid as, and the overrun after it if it had no assignment."""
    if state.table.source_pool[source] == NO_POOL:
        state.table.place(source, pool)
    if (item := state.take(task, source)) is not None:
        return item, -1
    state.mark(task, source, pool)
    if (item := state.take(task, ANYONE, pool)) is not None:
        state.mark(task, ANYONE, pool, -1)
        return item, -1
    kind: Kind = "gold" if task < 0 else "model" if pool in state.modelled else "vote"
    state.ledger.reserve(item := item_of(pool, kind))
    return item, state.ledger.overrun


def admit_free(state: JobState, answers: Answers, pool: int | None) -> Admitted:
    """A person's second answer is a repeat. A model's or the buyer's replaces their first."""
    table, kept = state.table, np.ones(len(answers), bool)
    hired = {table.pools[number].name: had for number, had in state.modelled.items()}
    for form, rows in table.runs(answers):
        tasks, sources = answers.task[rows], answers.source[rows]
        if form is Form.MODEL:
            hired.get(table.model_name(sources.item(0)), set()).update(tasks.tolist())
        elif form is Form.PERSON and not state.mark_newcomers(tasks, sources):
            pairs = zip(tasks.tolist(), sources.tolist(), strict=True)
            for row, (task, source) in enumerate(pairs, rows.start):
                if task in state.had(source):
                    kept[row] = False
                else:
                    state.mark(task, source, 0)
    answers = answers if kept.all() else answers[kept]
    own = np.array(table.source_pool)[answers.source]
    return Admitted(answers, own if pool is None else np.full_like(own, pool))
