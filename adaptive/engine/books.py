"""What only a live job needs: a look at its books, and changes to what was agreed or answered."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from operator import attrgetter
from typing import Any, NamedTuple

from adaptive.data.assistance import Assistance
from adaptive.data.errors import InputError
from adaptive.data.ledger import UNITS
from adaptive.data.limits import MAX_MONEY
from adaptive.data.state import ANYONE, STRANGER
from adaptive.data.terms import Kind
from adaptive.data.votes import NO_LABEL
from adaptive.engine import arguments, journal
from adaptive.engine.base import BaseCampaign, Dealt
from adaptive.engine.intake import Intake
from adaptive.estimators.estimator import Estimator
from adaptive.policies.policy import Policy


class OpenAssignment(NamedTuple):
    task: str
    worker: str | None  # None if anybody may answer
    pool: str
    kind: Kind
    time: float  # when it was assigned


class Vote(NamedTuple):
    task: str
    worker: str
    label: str


class Books(Intake):
    def __init__(self, *given: Any, **named: Any) -> None:
        self._assigned_at: dict[tuple[str, str], float] = {}  # by task and named worker
        self._amended: set[tuple[str, int]] = set()  # task and worker
        # By task, and then by expert or ANYONE for the buyer. The last that stands is known.
        self._vouched: dict[int, dict[int, int | None]] = {}
        super().__init__(*given, **named)

    @property
    def budget(self) -> float:
        """With every top-up."""
        return self._state.ledger.budget / UNITS

    @property
    def overrun(self) -> float:
        """Money spent or reserved past the budget. Only votes that were not asked for cause it."""
        return self._state.ledger.overrun / UNITS

    def votes(self) -> list[Vote]:
        """Those that now count, told or recorded, and then the replies to gold questions."""
        state = self._state
        ids, names, classes = state.task_ids, state.worker_ids, state.classes
        rows = [(ids[task], worker, label) for task, worker, label in state.store.rows.tolist()]
        rows += [(*key, label) for key, label in self._gold.replies.items()]
        return [Vote(task, names[worker], classes[label]) for task, worker, label in rows]

    def open_assignments(self) -> list[OpenAssignment]:
        """One for each vote in flight, oldest first."""
        state = self._state
        ids, pools = state.task_ids, [pool.name for pool in state.terms.pools]
        named = [(ids[task], worker, kind) for task, worker, kind in self._held.named()]
        named += [(question, worker, "gold") for question, worker in self._gold.held]
        found = [
            OpenAssignment(ids[task], None, pools[pool], kind, time)
            for task, pool, kind, time in self._held.for_anyone()
        ]
        for task, worker, kind in named:
            name, pool = state.worker_ids[worker], pools[state.store.worker_pool[worker]]
            found.append(OpenAssignment(task, name, pool, kind, self._assigned_at[task, name]))
        return sorted(found, key=attrgetter("time"))

    def expire_older_than(
        self, seconds: float, *, time: float | None = None
    ) -> list[OpenAssignment]:
        """Expire the assignments that have been out for `seconds` or more, and return them."""
        age = arguments.number(seconds, "seconds", 0, math.inf)
        now = self._at(time).time
        old = [held for held in self.open_assignments() if now - held.time >= age]
        for held in old:
            self.expire(held.task, held.worker, pool=held.pool)
        return old

    def top_up(self, amount: float, *, time: float | None = None) -> None:
        """Add to the budget. The policy plans again, from the votes as they stand."""
        amount = arguments.number(amount, "amount", 1 / UNITS, MAX_MONEY - self.budget)
        state = self._at(time)
        state.ledger.top_up(units := round(amount * UNITS))
        money = {"amount": units / UNITS, "budget": self.budget, "overrun": self.overrun}
        journal.note(self._log, state, "budget_topped_up", **money)
        self._plan_again()

    def add_class(self, name: str, *, time: float | None = None) -> None:
        """Allow another label. The policy plans again. A class that the job has is skipped."""
        self._loggable([arguments.text(name, "A class")])
        if is_new := name not in self._class_index:
            self._rehearse([*self._class_index, name])
        state = self._at(time)
        if is_new:
            self._class_index[name] = len(state.classes)
            state.add_class(name)
            journal.note(self._log, state, "class_added", label=name)
            self._plan_again()

    def amend(
        self, task: str, worker: str, label: str | None, *, time: float | None = None
    ) -> None:
        """A vote was edited, or with None deleted. Its money stays spent. A repeat does nothing."""
        state, gold = self._state, self._gold
        who = state.worker_index.get(worker, STRANGER)
        new = None if label is None else self._label(label)
        index = None if task in gold.answers else self._task(task)
        if index is None:
            old, held = gold.replies.get((task, who)), gold.holds(task, who)
        else:
            old, held = state.store.label_of(index, who), self._held.holds(index, who)
        if old is None and ((task, who) not in self._amended or (held and new is not None)):
            raise InputError(f"{worker!r} has no vote on {task!r} to amend. Use tell() for one.")
        self._at(time)
        if new == old:
            return
        was = None if old is None else state.classes[old]
        fields = {"task": task, "worker": worker, "label": label, "was": was}
        journal.note(self._log, state, "vote_amended", **fields)
        self._amended.add((task, who))
        if index is not None:
            self._amend_vote(index, who, old, new)
        else:
            if old is not None:
                gold.unmark(task, who)
            if new is not None:
                gold.mark(task, who, new)
        self._beliefs.forget()
        self._onlooker.forget()

    def _amend_vote(self, task: int, worker: int, old: int | None, new: int | None) -> None:
        state, news = self._state, self._news
        state.store.amend(task, worker, new)
        if new is None:
            state.unask(task, worker)
            state.load[worker] -= 1
        elif old is None:
            state.asked[task] += (worker,)
            state.load[worker] += 1
        if worker in (vouched := self._vouched.get(task, {})):
            vouched[worker] = new
            standing = [NO_LABEL, *(label for label in vouched.values() if label is not None)]
            state.store.add_known([task], standing[-1:])
        if old is not None and (task, worker, old) in news.answered:  # the policy has yet to hear
            news.answered.remove((task, worker, old))
            if new is None:
                news.released.append(task)
            else:
                news.answered.append((task, worker, new))
        news.changed.append(task)
        news.amended.append(task)

    def _vouch(self, task: int, who: int, label: int) -> None:
        vouched = self._vouched.setdefault(task, {})
        vouched.pop(who, None)
        vouched[who] = label

    def _accept(
        self,
        worker: int,
        pool: int,
        tasks: list[int],
        kinds: list[Kind],
        labels: list[int],
        seconds: Sequence[float | None],
        asked: bool = True,
    ) -> None:
        super()._accept(worker, pool, tasks, kinds, labels, seconds, asked)
        for task, label in zip(tasks, labels, strict=True):
            if pool in self._state.store.expert_pools:
                self._vouch(task, worker, label)
            else:  # they may have had a vote as an expert, since deleted
                self._vouched.get(task, {}).pop(worker, None)

    def _assist(self, given: Assistance) -> None:
        super()._assist(given)
        for task, label in given.known.items():
            self._vouch(self._task(task), ANYONE, self._label(label))

    def _verdicts(self) -> Mapping[int, int]:
        """A verdict may rest on a vote that has changed since."""
        doubted = {self._state.task_index.get(task) for task, _ in self._amended}
        return {task: label for task, label in super()._verdicts().items() if task not in doubted}

    def _deal(self, worker: str | None, limit: int, pool: int) -> Dealt:
        state = self._state
        tasks, _, gold = dealt = super()._deal(worker, limit, pool)
        if worker is not None or pool in state.modelled:
            name = state.terms.pools[pool].name if worker is None else worker
            for task in (*(state.task_ids[task] for task in tasks), *gold):
                self._assigned_at[task, name] = state.time
        return dealt

    def _room_for_anyone(self, pool: int, limit: int) -> int:
        """No more than the pool's workers may still answer between them."""
        state = self._state
        most, size = state.terms.max_tasks_per_worker, state.terms.pools[pool].size
        if not (most and size):
            return limit
        loads = zip(state.load, state.store.worker_pool, strict=True)
        used = sum(min(load, most) for load, own in loads if own == pool)
        used += sum(own == pool for _, own, _, _ in self._held.for_anyone())
        return max(min(limit, most * size - used), 0)

    def _rehearse(self, classes: list[str]) -> None:
        """Start an empty job, so that a policy refuses these classes before anything changes."""
        stand_in = copy(self._policy)
        del stand_in.view
        BaseCampaign(classes, self._state.terms, policy=stand_in, estimator=self._beliefs.estimator)

    def _plan_again(self) -> None:
        self._adopt(self._policy, self._beliefs.estimator, self._names["seed"])

    def _adopt(self, policy: Policy, estimator: Estimator, seed: int) -> None:
        super()._adopt(policy, estimator, seed)
        self._inherited = Counter(task for task, _ in self._held)  # an earlier plan's assignments
        parts = journal.parts(policy, estimator)
        self._names = {**{role: part["name"] for role, part in parts.items()}, "seed": seed}

    def _deliver_news(self) -> None:
        """A policy hears of an earlier policy's assignments only as changes to their tasks."""
        news, inherited = self._news, self._inherited

        def is_own(task: int) -> bool:
            if inherited[task]:
                inherited[task] -= 1
                news.changed.append(task)
                return False
            return True

        if inherited:
            news.answered = [answer for answer in news.answered if is_own(answer[0])]
            news.released = list(filter(is_own, news.released))
            news.modelled = list(filter(is_own, news.modelled))
        super()._deliver_news()
