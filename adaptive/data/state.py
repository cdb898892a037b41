"""Who and what is in a job: its tasks, its workers, and who was asked what."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError, suggestion
from adaptive.data.ledger import Ledger
from adaptive.data.limits import MAX_VOTES
from adaptive.data.terms import Terms
from adaptive.data.votes import VoteStore

ANYONE = -1  # stands for the worker of an assignment that anybody may answer
STRANGER = -2  # stands for a worker who has no number yet


class Backlog(NamedTuple):
    """Where a campaign is one round of a longer job: its open tasks, and their votes so far."""

    tasks: int
    votes: int


def miss_costs(
    given: Mapping[Any, float], classes: Sequence[Any], where: str = "miss_cost"
) -> Floats | None:
    """For each class, or None if every mistake costs the same."""
    # An accent may be stored in two ways.
    spelt = {normalize("NFC", name): name for name in classes if isinstance(name, str)}
    given = {
        spelt.get(normalize("NFC", name), name) if isinstance(name, str) else name: cost
        for name, cost in given.items()
    }
    if strange := [name for name in given if name not in classes]:
        hint = suggestion(str(strange[0]), map(str, classes))
        raise InputError(f"{where}: {strange[0]!r} is no class of this job. {hint}")
    costs = [given.get(name, 1.0) for name in classes]
    return np.array(costs, float) if len(set(costs)) > 1 else None


class CampaignState:
    """Plain lists, because assignment touches one element at a time."""

    def __init__(
        self, classes: Sequence[str], terms: Terms, backlog: Backlog | None = None
    ) -> None:
        self.classes = list(classes)
        self.terms = terms
        self.backlog = backlog
        self.ledger = Ledger(terms)
        roles = [pool.role for pool in terms.pools]
        self.store = VoteStore(
            len(classes),
            tuple(pool.price / terms.pools[0].price for pool in terms.pools),
            tuple(pool for pool, role in enumerate(roles) if role == "expert"),
        )
        # For each pool that is a model, the tasks that it has answered or holds.
        self.modelled = {pool: set[int]() for pool, role in enumerate(roles) if role == "model"}
        self.miss_cost = miss_costs(terms.miss_cost, classes)
        self.known_as_gold: set[int] = set()
        self.time = 0.0
        self.task_ids: list[str] = []
        self.task_index: dict[str, int] = {}
        self.worker_ids: list[str] = []
        self.worker_index: dict[str, int] = {}
        self.asked: list[tuple[int, ...]] = []  # for each task, who has answered it or holds it
        self.cap: list[int] = []
        self.load: list[int] = []  # for each worker, tasks answered or held

    def add_tasks(self, ids: Sequence[str], prelabels: Sequence[int]) -> range:
        new = range(len(self.task_ids), len(self.task_ids) + len(ids))
        self.task_ids += ids
        self.task_index.update(zip(ids, new, strict=True))
        self.asked += [()] * len(ids)
        self.cap += [self.terms.max_votes_per_task or MAX_VOTES] * len(ids)
        self.store.add_tasks(prelabels)
        return new

    def add_class(self, name: str) -> None:
        self.classes.append(name)
        self.miss_cost = miss_costs(self.terms.miss_cost, self.classes)
        self.store.add_class()

    def worker(self, name: str, pool: int) -> int:
        index = self.worker_index.setdefault(name, len(self.worker_ids))
        if index == len(self.worker_ids):
            self.worker_ids.append(name)
            self.store.worker_pool.append(pool)
            self.load.append(0)
        return index

    def unask(self, task: int, worker: int) -> None:
        asked = self.asked[task]
        place = asked.index(worker)
        self.asked[task] = asked[:place] + asked[place + 1 :]
