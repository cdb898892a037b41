"""Buying votes a round at a time, with no clock: for a real job in `next`, and in `plan`.

Each round is chosen by a new engine that knows the answers so far and nothing of later rounds.
So a plan's one pass gives the accuracy at every budget on the way.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Ints
from adaptive.data.ledger import UNITS, price_in_units
from adaptive.data.limits import MAX_VOTES
from adaptive.data.state import ANYONE, Backlog
from adaptive.data.table import PRELABELS, Form, Table
from adaptive.data.terms import Terms
from adaptive.data.votes import NO_LABEL
from adaptive.engine.engine import Dealt, Engine
from adaptive.engine.inputs import hand_over
from adaptive.engine.labels import choose_labels
from adaptive.estimators.estimator import Estimator
from adaptive.policies.outbox import Decision, Note
from adaptive.policies.policy import Policy
from adaptive.supplies.draws import policy_seed, stream
from adaptive.supplies.marketplace.visits import visits
from adaptive.supplies.roster import Roster

if TYPE_CHECKING:
    from adaptive.supplies.marketplace.market import Marketplace

_MOST_WAKINGS = 1000  # in a row, with nothing bought
_TURNS = 50  # into which a round is cut, so that neither pool takes all the money by going first
_PASSED_OVER = 500  # full tasks, after which a policy may leave a page empty and still want more
_MOST_OFFERS = 200  # of one vote, to workers who turn out to have had the task
_MOST_PARTS = 8  # of a round, for a policy that wants to see some answers before it spends the rest
_SPENT = 0.99


def ask_anyone(engine: Engine, limit: int, pool: int = 0) -> Dealt:
    """Move the clock on while the policy waits. The page is empty if waiting will not help."""
    page = engine.deal(ANYONE, limit, pool)
    for waking in range(_MOST_WAKINGS):
        if page.tasks or engine.planner.satisfied:
            break
        time = engine.planner.wake_at()
        # One more try is always due, as filling a page may itself have freed some tasks.
        if waking and time == engine.state.time:
            break
        engine.state.time = time
        page = engine.deal(ANYONE, limit, pool)
    return page


def known_labels(table: Table) -> Ints:
    """Tasks × questions: whether the label is known."""
    return np.column_stack([question.known.values != NO_LABEL for question in table.questions])


class Purchase(NamedTuple):
    """What a policy orders, by the numbers of the tasks in the round's engine."""

    votes: list[int]  # a task for each vote from the crowd
    referred: list[int]  # to the expert
    reasons: dict[int, str]


class RoundBuyer:
    """A job as it stands, in an `engine` of its own whose budget is that of one round.

    Tasks that are not among the `open_tasks` get no votes, but theirs still show who the good
    workers are. `rooms` has how many of the crowd are left for each task. `order` has the table's
    number of each of the engine's tasks.
    """

    def __init__(
        self,
        table: Table,
        terms: Terms,
        parts: tuple[Policy, Estimator],
        seed: int,
        open_tasks: Ints | None = None,
        most_votes: Ints | None = None,
        rooms: Ints | None = None,
    ) -> None:
        counts, known = table.counts, known_labels(table).any(axis=1)
        wanted = np.arange(len(counts)) if open_tasks is None else open_tasks
        closed = (counts > 0) | known
        closed[wanted] = False
        # Ids often follow the class, and earlier tasks win ties.
        shuffled = np.random.default_rng(seed).permutation(wanted)
        self.open_tasks: Ints = wanted
        self.order: Ints = np.append(shuffled, np.flatnonzero(closed))
        terms = replace(terms, expected_tasks=len(self.order))
        backlog = Backlog(len(wanted), int(counts[wanted].sum()))
        self.engine = engine = Engine(table.rubric, terms, *parts, seed=seed, backlog=backlog)
        engine.add_tasks(table.ids(self.order.tolist()))
        if most_votes is not None:
            caps = most_votes[self.order]
            for task in np.flatnonzero(caps < engine.state.cap).tolist():
                engine.state.set_cap(task, caps.item(task))
        hand_over(engine, table)
        for task in range(len(wanted), len(self.order)):
            engine.exhaust(task)
        self._crowd_caps, self._patience = engine.state.cap, 0
        if rooms is not None:
            self._crowd_caps = np.minimum((counts + rooms)[self.order], engine.state.cap).tolist()
            engine.state.capped = True
            self._patience = math.ceil((rooms[wanted] <= 0).sum() / _PASSED_OVER)

    def _ask_crowd(self, limit: int) -> Dealt:
        """Its caps hold for its own pages only, so that the expert can still have a full task."""
        state = self.engine.state
        caps, state.cap = state.cap, self._crowd_caps
        page = ask_anyone(self.engine, limit)
        state.cap = caps
        return page

    def choose(self, count: int, expert_votes: float | None = None) -> Purchase:
        """Up to `count` votes. With `expert_votes`, a label from the second pool costs so many."""
        engine, table, bought = self.engine, self.engine.table, Purchase([], [], {})

        def note_reason(note: Note) -> None:
            if isinstance(note, Decision) and note.action != "stop":
                bought.reasons.update(dict.fromkeys(map(int, note.tasks), note.reason))

        def tasks_of(page: Dealt) -> list[int]:
            if page.reason:
                bought.reasons.update(dict.fromkeys(page.tasks, page.reason))
            return page.tasks

        engine.journal.watcher = note_reason
        # One named expert, who like any worker gets a task only once.
        expert = "?" * (1 + max(map(len, table.sources), default=0))
        turn = count if expert_votes is None else math.ceil(count / _TURNS)
        idle = 0
        while idle <= self._patience:
            before = engine.ledger.in_flight
            if expert_votes is not None:
                limit = math.ceil(turn / expert_votes)
                page = engine.deal(table.worker(expert, 1), limit)
                if not page.tasks and bought.referred:
                    # A policy gives one person little at a time, but a round is bought at once.
                    page = engine.deal(ANYONE, limit, 1)
                bought.referred.extend(dict.fromkeys(tasks_of(page)))
                for task in page.tasks:
                    engine.exhaust(task)
                    self._crowd_caps[task] = 0
            if room := min(turn, count - len(bought.votes)):
                bought.votes.extend(tasks_of(self._ask_crowd(room)))
            idle = idle + 1 if engine.ledger.in_flight == before else 0
        return bought


def buy_for_team(
    buyer_with: Callable[[int, Ints], RoundBuyer],
    roster: Roster,
    pending: Ints,
    count: int,
    expert_votes: float | None,
) -> tuple[RoundBuyer, Purchase]:
    """Fill the roster with the votes that the policy wants most, among those that it can take.

    `buyer_with(budget, rooms)` starts the round afresh. The policy chooses the `pending` votes
    again with the new ones, and so counts them. When some people turn out to be full, it chooses
    once more without the votes that only they could give.
    """
    bought, out, referred = Purchase([], [], {}), pending.copy(), None
    hands = sum(roster.capacity)
    if expert_votes is None:
        count = min(count, hands)
    total = budget = count + int(pending.sum())
    while True:
        people = len(roster.open)
        buyer = buyer_with(total, out + roster.rooms(len(out)))
        chosen, number = buyer.choose(total, expert_votes), buyer.order.tolist()
        if referred is None:
            free = [task for task in chosen.referred if not pending[number[task]]]
            bought.referred.extend(free[: int(count / (expert_votes or 1))])
            referred = set(bought.referred)
        most = min(math.floor(count - len(referred) * (expert_votes or 0) + 1e-6), hands)
        bought.reasons.update(chosen.reasons | bought.reasons)
        wanted = Counter[int]()
        for task in chosen.votes:
            wanted[task] += 1
            is_new = wanted[task] > out[number[task]] and task not in referred
            if is_new and len(bought.votes) < most and roster.add(number[task]):
                bought.votes.append(task)
                out[number[task]] += 1
        short, has_room = most - len(bought.votes), roster.rooms(len(out))[buyer.open_tasks] > 0
        if not short or not has_room.any():
            break
        if len(roster.open) == people:
            if has_room.all() or total > budget or total >= MAX_VOTES:
                break
            # A policy that spreads its money evenly has left the full tasks' share unspent.
            level = max(buyer.engine.state.asked()) + min(short, people)
            total = min(total + len(has_room) * level, MAX_VOTES)
    return buyer, bought


class Bought(NamedTuple):
    """Where a job stands between rounds."""

    votes: Ints = np.empty((0, 3), np.int64)  # rows of task, worker and each question's label
    visits: int = 0  # by workers
    rounds: tuple[int, ...] = ()  # their sizes

    def plus(self, rows: Ints, visits: int = 0) -> "Bought":
        return Bought(np.concatenate([self.votes.reshape(-1, rows.shape[1]), rows]), visits)


class RoundSupply(Protocol):
    """Whoever answers a plan's rounds. The votes in its `table`, if any, are kept from the job."""

    table: Table
    truth: Ints  # tasks × questions, if there are several
    most_votes: Ints  # for each task

    def answer(self, tasks: Ints, so_far: Bought) -> Bought: ...


class SimulatedSupply:
    """The marketplace's tasks and first pool. A worker gives the answer that they would there."""

    def __init__(self, market: "Marketplace", most_votes: Ints | None = None) -> None:
        self._crowd, tasks, every = market.crowds[0], market.tasks, np.arange(market.n_tasks)
        self.truth: Ints = tasks.truth
        self.most_votes: Ints = np.minimum(
            np.full(market.n_tasks, MAX_VOTES) if most_votes is None else most_votes,
            self._crowd.settings.size or MAX_VOTES,
        )
        self.table = table = Table(tasks.rubric)
        table.add_tasks(tasks.ids)
        for model in market.models():
            source = table.model(model.settings.name)
            table.add(table.of_model(every, source, model.answers(every)))
        if tasks.prelabel is not None:
            table.add(Answers.of(every, table.model(PRELABELS), tasks.prelabel))

    def answer(self, tasks: Ints, so_far: Bought) -> Bought:
        crowd, votes, count = self._crowd, so_far.votes, so_far.visits
        n_tasks = len(self.truth)
        coming = islice(visits(crowd.settings, crowd.seed), count, None)
        tasks = stream(crowd.seed, "order of a round", count).permutation(tasks)
        had, new = set((votes[:, 1] * n_tasks + votes[:, 0]).tolist()), list[int]()
        for offer in range(_MOST_OFFERS):
            workers: list[int] = []
            while len(workers) < len(tasks) and (visit := next(coming, None)):
                stamina = 1 if offer else max(round(crowd.worker(visit.worker).stamina), 1)
                workers += [visit.worker] * min(stamina, len(tasks) - len(workers))
                count += 1
            if not workers:
                break
            offered = (np.array(workers) * n_tasks + tasks[: len(workers)]).tolist()
            taken = {pair: place for place, pair in enumerate(offered) if pair not in had}
            had.update(taken)
            new += taken
            tasks = np.delete(tasks, np.array([*taken.values()], int))
        worker, task = np.divmod(np.array(new, np.int64), n_tasks)
        numbers, who = np.unique(worker, return_inverse=True)
        people = [*map(crowd.worker, numbers.tolist())]
        rows = np.column_stack([task, worker, crowd.labels(people, who, task)])
        return so_far.plus(rows, count)


class Stage(NamedTuple):
    right: Ints  # whether each label is right, in the shape of the truth
    rounds: tuple[int, ...]
    labels: Ints  # in that shape too

    @property
    def votes(self) -> int:
        return sum(self.rounds)


def buy_in_rounds(
    supply: RoundSupply,
    terms: Terms,
    make_parts: Callable[[], tuple[Policy, Estimator]],
    totals: Sequence[int],
    seed: int,
    bought: Bought,
) -> tuple[list[Stage], Bought]:
    """Each round tops the job's votes up to the next total. A stage is the state before it."""
    stages, price = [], price_in_units(terms.pools[0], "vote", terms.fee) / UNITS
    table, seed = supply.table.part(forms=(Form.MODEL, Form.BUYER)), policy_seed(seed)
    shape = supply.truth.shape
    for total in totals:
        for part in range(_MOST_PARTS):
            before, count = bought, max(total - len(bought.votes), 0)
            new = before.votes[len(table.purchases) :]
            task, worker, label = new[:, 0], new[:, 1], new[:, 2:].reshape(-1, *shape[1:])
            sources = {n: table.worker(str(n)) for n in dict.fromkeys(worker.tolist())}
            table.add(Answers.of(task, [*map(sources.__getitem__, worker.tolist())], label))
            money = replace(terms, budget=round(count * price, 6))
            buyer = RoundBuyer(table, money, make_parts(), seed, most_votes=supply.most_votes)
            if not part:
                beliefs = buyer.engine.planner.beliefs
                beliefs.refit()  # which the policy then need not repeat
                pairs = zip(beliefs.each, buyer.engine.state.miss_costs, strict=True)
                each = [choose_labels(*pair, {}).astype(np.int16) for pair in pairs]
                labels = np.column_stack(each)[np.argsort(buyer.order)].reshape(shape)
                stages.append(Stage(labels == supply.truth, before.rounds, labels))
            if tasks := buyer.choose(count).votes if count else []:
                bought = supply.answer(buyer.order[tasks], before)
                size = len(bought.votes) - len(before.votes)
                bought = bought._replace(rounds=(*before.rounds, size))
            if not tasks or len(bought.votes) >= _SPENT * total:
                break
    return stages, bought
