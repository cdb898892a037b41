"""What a live job shows of its books, by name."""

from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from adaptive.data.ledger import kind_of, pool_of
from adaptive.data.state import ANYONE, JobState
from adaptive.data.table import Table
from adaptive.data.terms import Kind
from adaptive.engine.questionnaire import Questionnaire


class Assignment(NamedTuple):
    """A task that `Campaign.ask` hands out, and the kind of answer that it wants."""

    task: str
    kind: Kind


class OpenAssignment(NamedTuple):
    """A task that was handed out, and whose price is reserved until it is answered or expires."""

    task: str
    worker: str | None  # None if anybody may answer
    pool: str
    kind: Kind
    time: float  # when it was assigned


class Vote(NamedTuple):
    """One worker's label for one task, or their answer to each of its questions."""

    task: str
    worker: str
    label: Any


def votes_in(table: Table) -> list[Vote]:
    rows, answer = table.purchases.tolist(), Questionnaire(table).answer
    for who, tasks in table.replied.items():
        rows += [(task, who, *np.ravel(table.label_of(task, who) or 0).tolist()) for task in tasks]
    pairs = zip(table.ids([row[0] for row in rows]), rows, strict=True)
    return [Vote(task, table.sources[row[1]], answer(row[2:])) for task, row in pairs]


def assignments_in(state: JobState) -> list[OpenAssignment]:
    table, found = state.table, []
    for task, worker, (item, time) in state.assignments():
        name, pool = None if worker == ANYONE else table.sources[worker], table.pools[pool_of(item)]
        found.append(OpenAssignment(table.ids([task])[0], name, pool.name, kind_of(item), time))
    return sorted(found, key=attrgetter("time"))
