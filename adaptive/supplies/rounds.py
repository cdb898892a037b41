"""A job bought in rounds, as `next` buys it, on arrays and with no clock.

Each round is chosen by a new engine that knows the votes so far and nothing of later rounds.
So one pass gives the accuracy at every budget on the way.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Ints
from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.ledger import UNITS, price_in_units
from adaptive.data.limits import MAX_VOTES
from adaptive.data.state import Backlog
from adaptive.data.terms import Terms
from adaptive.engine.engine import Engine
from adaptive.engine.inputs import give
from adaptive.engine.labels import choose_labels
from adaptive.estimators.estimator import Estimator
from adaptive.policies.policy import Policy
from adaptive.supplies.asking import ask_anyone
from adaptive.supplies.draws import policy_seed, stream
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.marketplace.visits import visits
from adaptive.supplies.replay import Recording

_MOST_OFFERS = 200  # of one vote, to workers who turn out to have had the task
_MOST_PARTS = 8  # of a round, for a policy that wants to see some answers before it spends the rest
_SPENT = 0.99


class Bought(NamedTuple):
    """Where a job stands between rounds."""

    votes: Ints = np.empty((0, 3), np.int64)  # rows of task, worker and label
    visits: int = 0  # by workers
    rounds: tuple[int, ...] = ()  # their sizes


class SimulatedSupply:
    """The marketplace's tasks and first pool. A worker gives the answer that they would there."""

    def __init__(self, market: Marketplace, most_votes: Ints | None = None) -> None:
        self._crowd, tasks = market.crowds[0], market.tasks
        self.tasks, self.classes, self.truth = tasks.ids, tasks.classes, tasks.truth
        self.most_votes = np.minimum(
            np.full(market.n_tasks, MAX_VOTES) if most_votes is None else most_votes,
            self._crowd.settings.size or MAX_VOTES,
        )
        every = np.arange(market.n_tasks)
        answers = {m.settings.name: TaskRows(tasks.ids, m.answer(every)) for m in market.models()}
        self.assistance = Assistance(answers)
        self.prelabels = None
        if tasks.prelabel is not None:
            names = [self.classes[label] for label in tasks.prelabel.tolist()]
            self.prelabels = dict(zip(tasks.ids, names, strict=True))

    def answer(self, tasks: Ints, so_far: Bought) -> Bought:
        crowd, votes, count = self._crowd, so_far.votes, so_far.visits
        coming = islice(visits(crowd.settings, crowd.seed), count, None)
        tasks = stream(crowd.seed, "order of a round", count).permutation(tasks)
        pairs = votes[:, 1] * len(self.tasks) + votes[:, 0]
        for offer in range(_MOST_OFFERS):
            workers: list[int] = []
            while len(workers) < len(tasks) and (visit := next(coming, None)):
                stamina = 1 if offer else max(round(crowd.worker(visit.worker).stamina), 1)
                workers += [visit.worker] * min(stamina, len(tasks) - len(workers))
                count += 1
            if not workers:
                break
            offered = np.array(workers) * len(self.tasks) + tasks[: len(workers)]
            first = np.unique(offered, return_index=True)[1]
            taken = first[~np.isin(offered[first], pairs)]
            pairs, tasks = np.append(pairs, offered[taken]), np.delete(tasks, taken)
        worker, task = np.divmod(pairs[len(votes) :], len(self.tasks))
        numbers, who = np.unique(worker, return_inverse=True)
        people = [*map(crowd.worker, numbers.tolist())]
        new = np.column_stack([task, worker, crowd.labels(people, who, task)])
        return Bought(np.concatenate([votes, new]), count)


class RecordedSupply:
    """A task's next vote is one of its recorded ones, drawn without replacement."""

    def __init__(self, recording: Recording, seed: int) -> None:
        self.tasks, self.classes = recording.tasks, recording.classes
        self.assistance, self.prelabels = recording.assistance, recording.prelabels
        number, truth = {name: n for n, name in enumerate(self.classes)}, recording.truth or {}
        self.truth = np.array([number.get(truth.get(task, ""), -1) for task in self.tasks])
        self.most_votes = np.bincount(recording.task, minlength=len(self.tasks))
        rows = np.column_stack([recording.task, recording.worker, recording.label])
        self._rows = rows[np.lexsort((stream(seed, "replay").random(len(rows)), recording.task))]

    def answer(self, tasks: Ints, so_far: Bought) -> Bought:
        counts = np.bincount(np.append(so_far.votes[:, 0], tasks), minlength=len(self.tasks))
        task = self._rows[:, 0]
        return Bought(self._rows[np.arange(len(task)) - np.searchsorted(task, task) < counts[task]])


class Stage(NamedTuple):
    right: Ints  # for each task, whether its label is right
    rounds: tuple[int, ...]

    @property
    def votes(self) -> int:
        return sum(self.rounds)


def buy_in_rounds(
    supply: SimulatedSupply | RecordedSupply,
    terms: Terms,
    make_parts: Callable[[], tuple[Policy, Estimator]],
    totals: Sequence[int],
    seed: int,
    bought: Bought,
) -> tuple[list[Stage], Bought]:
    """Each round tops the job's votes up to the next total. A stage is the state before it."""
    stages, price = [], price_in_units(terms.pools[0], "vote", terms.fee) / UNITS

    def engine_for(count: int) -> Engine:
        engine = Engine(
            supply.classes,
            replace(terms, budget=round(count * price, 6)),
            *make_parts(),
            seed=policy_seed(seed),
            backlog=Backlog(len(supply.tasks), len(bought.votes)),
        )
        engine.add_tasks(supply.tasks)
        for task in np.flatnonzero(supply.most_votes < engine.state.cap).tolist():
            engine.state.set_cap(task, supply.most_votes.item(task))
        task, worker, label = bought.votes.T
        names, worker = np.unique(worker, return_inverse=True)
        for name in names.tolist():
            engine.table.worker(str(name))
        engine.receive(Answers(task, worker, label), "free")
        give(engine, supply.assistance, supply.prelabels)
        return engine

    for total in totals:
        for part in range(_MOST_PARTS):
            before = bought
            engine = engine_for(count := max(total - len(before.votes), 0))
            if not part:
                engine.planner.beliefs.refit()  # which the policy then need not repeat
                labels = choose_labels(engine.planner.beliefs, engine.state.miss_cost, {})
                stages.append(Stage(labels == supply.truth, before.rounds))
            tasks: list[int] = []
            while len(tasks) < count and (more := ask_anyone(engine, count - len(tasks)).tasks):
                tasks += more
            if tasks:
                bought = supply.answer(np.array(tasks), before)
                size = len(bought.votes) - len(before.votes)
                bought = bought._replace(rounds=(*before.rounds, size))
            if not tasks or len(bought.votes) >= _SPENT * total:
                break
    return stages, bought
