"""All that a policy may know about its job."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from operator import index
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints, read_only, top_gap
from adaptive.data.errors import InputError, PluginError, suggestion
from adaptive.data.limits import MAX_VOTES
from adaptive.data.state import JobState
from adaptive.data.terms import Kind
from adaptive.data.votes import NO_LABEL, Answer, Votes
from adaptive.estimators.beliefs import Beliefs, Rows, best_labels, closeness
from adaptive.estimators.estimator import Estimate
from adaptive.policies.outbox import Action, Adjustment, Decision, Outbox
from adaptive.policies.staff import Staff, backlog

Tasks = Sequence[int] | Ints

_SKIPS = 2  # people, after whom a question that none of them answered is taken not to apply


class News:
    """What has happened since the policy last filled a page."""

    view: "View"  # of the policy that hears it

    def __init__(self) -> None:
        self.arrived: list[int] = []
        self.batches: list[Answers] = []  # `answered`, in columns
        self.released: list[int] = []  # their assignments came to nothing
        self.left: list[int] = []  # workers
        self.changed: list[int] = []  # by answers that this policy did not buy
        self.modelled: list[int] = []  # back from a model pool, or expired
        self.amended: list[int] = []  # those of `changed` with a vote edited or gone

    @cached_property
    def answered(self) -> list[Answer]:
        """The task, the worker and the label of each vote that the policy bought.

        Of several questions, the label is for the weakest that the worker answered.
        """
        columns = (
            (b.task.tolist(), b.source.tolist(), self._labels(b).tolist()) for b in self.batches
        )
        return [answer for batch in columns for answer in zip(*batch, strict=True)]

    def _labels(self, batch: Answers) -> Ints:
        if batch.label.ndim == 1:
            return batch.label
        leads = np.nan_to_num(self.view._leads_by_question(batch.task)).T
        weakest = np.where(batch.label == NO_LABEL, np.inf, leads).argmin(axis=1)
        return np.asarray(batch.label[np.arange(len(batch)), weakest])

    def answered_tasks(self) -> Ints:
        """The task of each of `answered`, which is quicker to get."""
        return np.concatenate([np.empty(0, np.int64), *(batch.task for batch in self.batches)])

    def __bool__(self) -> bool:
        return bool(
            self.batches
            or self.left
            or self.arrived
            or self.released
            or self.changed
            or self.modelled
        )


def _rows(tasks: Tasks | None) -> Rows:
    return slice(None) if tasks is None else np.asarray(tasks, np.intp)


class View:
    """Tasks, workers, pools and classes are numbers. Money is in the ledger's whole units.

    Methods that take `tasks` answer for all arrived tasks when given none. Times are in seconds.

    A team is paid by the hour, but looks like any other pool: its votes have a nominal price, and
    the time that it has for them counts as money. All teams of one role are the first of them.

    With several questions, votes are tasks answered, and all that is said of a task's classes is
    said of its `weakest` question. `questions` has a view of each.
    """

    questions: tuple["View", ...]
    n_classes: int
    values: Floats | None  # each class's place, on a scale
    miss_cost: Floats | None

    def __init__(self, state: JobState, beliefs: Beliefs, outbox: Outbox, seed: int) -> None:
        self._state = state
        self._outbox = outbox
        self.rng = np.random.default_rng(seed)
        self.n_pools = len(state.terms.pools)
        self.roles = tuple(pool.role for pool in state.terms.pools)
        self.pool_names = tuple(pool.name for pool in state.terms.pools)
        self._supply = state.supply
        self.pools = sorted({*self._supply})  # those that a page can be for
        self._staff = {
            pool: Staff(state, [n for n, own in enumerate(self._supply) if own == pool])
            for pool in self.pools
            if pool in state.shifts
        }
        self._teams = {n: staff for n, staff in self._staff.items() if state.terms.pools[n].is_team}
        self.teams = tuple(self._teams)
        self._prices = [
            dict.fromkeys(prices, self._teams[pool].nominal_price)
            if pool in self._teams
            else prices
            for pool, prices in zip(self._supply, state.ledger.prices, strict=True)
        ]
        wages = sum(state.ledger.wages) * state.terms.wages_on_top
        self._money = state.ledger.budget - wages
        self.denoises_blocks = beliefs.estimator.denoises_blocks
        self.labels_by_support = beliefs.estimator.labels_by_support
        self._look_at(beliefs)
        if len(beliefs.each) > 1:
            self.questions = tuple(copy(self)._look_at(own) for own in beliefs.each)
            self._several, self.name, self.values, self.miss_cost = True, "", None, None
            self.n_classes, self.is_scale = max(own.n_classes for own in self.questions), False

    def _look_at(self, beliefs: Beliefs) -> "View":
        self._beliefs, self._several = beliefs, False
        self._question = question = self._state.table.questions[beliefs.number]
        self._shown: tuple[Estimate, Estimate] | None = None  # an estimate and its read-only twin
        self.questions = (self,)
        self.name, self.n_classes = question.name, len(question.classes)
        self.values = None if question.values is None else read_only(question.values)
        self.is_scale = question.values is not None and self.n_classes > 1
        costs = self._state.miss_costs[beliefs.number]
        self.miss_cost = None if costs is None else read_only(costs)
        return self

    @property
    def time(self) -> float:
        return self._state.time

    @property
    def n_tasks(self) -> int:
        return len(self._state.cap)

    @property
    def expected_tasks(self) -> int:
        return max(self._state.terms.expected_tasks, len(self._state.cap), 1)

    @property
    def all_arrived(self) -> bool:
        return len(self._state.cap) >= self._state.terms.expected_tasks

    @property
    def is_round(self) -> bool:
        """Whether the budget is one round's, of a longer job, and is spent before any answer."""
        return self._state.backlog is not None

    @property
    def in_flight(self) -> int:
        """How many assignments workers have yet to finish."""
        return self._state.ledger.in_flight - self._state.due

    @property
    def due(self) -> int:
        """How many are finished, and not yet in the news. An empty page brings them."""
        return self._state.due

    @property
    def budget(self) -> int:
        if not self._teams:
            return self._money
        return max(sum(map(self.budget_for, self._purses())), self.money_left)

    @property
    def money_left(self) -> int:
        """Neither spent nor reserved."""
        if not self._teams:
            return max(self._state.ledger.left, 0)
        return sum(map(self.money_left_for, self._purses()))

    @property
    def allowance(self) -> int:
        """The money left, less the share of the tasks that are still to come."""
        if not self._teams:
            return self.allowance_for(0)
        return sum(max(self.allowance_for(pool), 0) for pool in self._purses())

    @property
    def spent_out(self) -> bool:
        """Whether no pool's money or time is enough for one more answer."""
        return all(self.money_left_for(n) < min(self._prices[n].values()) for n in self.pools)

    @property
    def allowance_after_wages(self) -> int:
        """For pools that are paid by the piece, once all the job's likely wages are set aside."""
        ledger, to_come = self._state.ledger, sum(t.wages_to_come() for t in self._teams.values())
        for_pieces = max(ledger.budget - sum(ledger.wages) - to_come, 0)
        expected = self.expected_tasks
        return ledger.left - to_come - for_pieces * (expected - self.n_tasks) // expected

    def _purses(self) -> list[int]:
        """Each team has its own time, and all other pools share the money."""
        return [*self.teams, *[pool for pool in self.pools if pool not in self._teams][:1]]

    def budget_for(self, pool: int) -> int:
        """The part of `budget` that can go to this pool."""
        team = self._teams.get(self._supply[pool])
        return int(team.votes_in_all() * team.nominal_price) if team else self._money

    def money_left_for(self, pool: int) -> int:
        team = self._teams.get(self._supply[pool])
        return max(team.votes_left() * team.nominal_price if team else self._state.ledger.left, 0)

    def allowance_for(self, pool: int) -> int:
        if self._teams and (team := self._teams.get(self._supply[pool])):
            return team.votes_left(for_now=True) * team.nominal_price
        state = self._state
        expected, arrived = state.terms.expected_tasks, len(state.cap)
        if arrived >= expected:
            return state.ledger.left
        return state.ledger.left - self._money * (expected - arrived) // expected

    def price(self, pool: int = 0, kind: Kind = "vote") -> int:
        return self._prices[pool][kind]

    def votes_per_task(self, pool: int = 0, kind: Kind = "vote") -> float:
        """What the whole budget buys for each task.

        In a round of a longer job, it is over the open tasks, and counts their votes so far.
        """
        tasks, votes = self._state.backlog or (self.expected_tasks, 0)
        return (self.budget_for(pool) + votes * self.price()) / (self.price(pool, kind) * tasks)

    def pool_named(self, name: str | None) -> int:
        names = self.pool_names
        if name is not None and name not in names:
            raise InputError(f"The policy names no known pool: {name!r}. {suggestion(name, names)}")
        return 0 if name is None else self._supply[names.index(name)]

    @property
    def timed(self) -> bool:
        """Whether any task so far has a due time or a priority."""
        return self._state.table.timed

    def arrivals(self, tasks: Tasks | None = None) -> Floats:
        return read_only(self._state.table.arrival.values)[_rows(tasks)]

    def due_times(self, tasks: Tasks | None = None) -> Floats:
        """Infinite for a task that has none."""
        return read_only(self._state.table.due.values)[_rows(tasks)]

    def priorities(self, tasks: Tasks | None = None) -> Ints:
        return read_only(self._state.table.priority.values)[_rows(tasks)]

    def last_answers(self, tasks: Tasks | None = None) -> Floats:
        """When each task was last answered, by a person or a model, or else NaN."""
        return read_only(self._state.last_answer.values)[_rows(tasks)]

    @property
    def backlog(self) -> int:
        """How many tasks have no answer, and are in nobody's hands."""
        return backlog(self._state)

    def capacity(self, until: float, pool: int = 0) -> float:
        """The answers that a staff can give from now on, by its shifts and its pace so far.

        Infinite for any other pool, as only money limits that.
        """
        staff = self._staff.get(self._supply[pool])
        return staff.capacity(self.time, until) if staff else np.inf

    def has_shifts(self, pool: int = 0) -> bool:
        """Whether the pool is a staff, whose people are sure to come."""
        return pool in self._state.shifts

    def time_is_budget(self, pool: int = 0) -> bool:
        """Whether the pool is a team, and no number of votes was set for it."""
        return self._supply[pool] in self._teams and self._state.terms.team_votes is None

    def answered(self, task: int) -> int:
        counts = self._state.table.counts if self._several else self._question.counts.values
        return counts.item(task)

    def has_label(self, task: int) -> bool:
        """Whether a model or the buyer has answered each of the task's questions."""
        if self._several:
            return all(own.has_label(task) for own in self.questions)
        return bool(
            self._question.known.values[task] >= 0 or self._question.guess.values[task] >= 0
        )

    def asked(self, task: int) -> int:
        """Votes received or in flight."""
        return self._state.asked()[task]

    def room(self, task: int, pool: int = 0) -> int:
        """How many more votes the cap and the pool's size leave for a task."""
        state = self._state
        if pool in state.modelled:
            return int(task not in state.modelled[pool])
        if not pool and task in state.shelved:
            return 0
        room, size = state.cap[task] - state.asked()[task], state.terms.pools[pool].size
        if self._staff and (staff := self._staff.get(self._supply[pool])):
            return min(room, staff.size - sum(state.asked(own)[task] for own in staff.pools))
        return room if size is None else min(room, size - state.asked(pool)[task])

    def asked_counts(self, tasks: Tasks | None = None) -> Ints:
        """`asked` for many tasks."""
        return np.frombuffer(self._state.asked(), np.intc)[_rows(tasks)].astype(int)

    def rooms(self, tasks: Tasks, pool: int = 0) -> Ints:
        """`room` for many tasks."""
        state, rows = self._state, np.asarray(tasks, np.intp)
        if pool in state.modelled:
            return np.array([task not in state.modelled[pool] for task in rows.tolist()], int)
        rooms = np.full(len(rows), MAX_VOTES)
        if state.capped:
            rooms = np.array([state.cap[task] for task in rows.tolist()], int)
            rooms -= self.asked_counts(rows)
            if not pool and state.shelved:
                rooms[[task in state.shelved for task in rows.tolist()]] = 0
        staff = self._staff.get(self._supply[pool])
        if size := staff.size if staff else state.terms.pools[pool].size:
            pools = staff.pools if staff else [pool]
            asked = sum(np.frombuffer(state.asked(own), np.intc)[rows] for own in pools)
            rooms = np.minimum(rooms, size - asked)
        return rooms

    def vote_counts(self, tasks: Tasks | None = None) -> Ints:
        counts = self._state.table.counts if self._several else self._question.counts.values
        return counts[_rows(tasks)].astype(int)

    def in_doubt(self, tasks: Tasks | None = None) -> Ints:
        """Questions × tasks: those that are neither known, nor skipped by everybody."""
        few = self.vote_counts(tasks) < _SKIPS
        return np.array(
            [
                (own.known(tasks) < 0) & (few | (own.vote_counts(tasks) > 0))
                for own in self.questions
            ]
        )

    def least(self, strengths: Sequence[Floats], tasks: Tasks | None = None) -> Floats:
        """From each question's strengths on these tasks, each task's least that is in doubt."""
        if not self._several:
            return strengths[0]
        return np.asarray(self._counted(strengths, tasks).min(axis=0))

    def _counted(self, strengths: Sequence[Floats], tasks: Tasks | None) -> Floats:
        doubted = self.in_doubt(tasks)
        return np.where(doubted | ~doubted.any(axis=0), strengths, np.inf)

    def _leads_by_question(self, tasks: Tasks | None) -> Floats:
        leads = [own.leads(tasks, may_refit=False) for own in self.questions]
        return self._counted(leads, tasks)

    def weakest(self, tasks: Tasks | None = None) -> Ints:
        """For each task, the question in doubt that has the smallest lead."""
        return np.asarray(self._leads_by_question(tasks).argmin(axis=0))

    def _of_weakest(self, read: Callable[["View", Ints], Any], tasks: Tasks | None) -> Any:
        """Rows by class are filled up with zeros, to the most classes that a question has."""
        rows = np.arange(self.n_tasks) if tasks is None else np.asarray(tasks, np.intp)
        weakest, found = self.weakest(rows), None
        for number, own in enumerate(self.questions):
            part = read(own, rows[mine := weakest == number])
            if part.ndim > 1:
                part = np.pad(part, ((0, 0), (0, self.n_classes - own.n_classes)))
            if found is None:
                found = np.empty((len(rows), *part.shape[1:]), part.dtype)
            found[mine] = part
        return found

    def support(self, tasks: Tasks | None = None) -> Floats:
        """Votes for each class, denoised where a block was estimated."""
        if self._several:
            return np.asarray(self._of_weakest(View.support, tasks))
        return read_only(self._question.support.values)[_rows(tasks)]

    def prelabels(self, tasks: Tasks | None = None) -> Ints:
        """The label that a task's models favour, or else -1. A pre-label is a model's answer."""
        if self._several and self.has_models:
            return np.asarray(self._of_weakest(View.prelabels, tasks))
        return read_only(self._question.guess.values)[_rows(tasks)]

    def known(self, tasks: Tasks | None = None) -> Ints:
        """A label that the buyer or an expert vouches for, or -1 while a question has none."""
        if self._several:
            known = np.array([own.known(tasks) for own in self.questions])
            if len(whole := np.flatnonzero(known.min(axis=0) >= 0)):
                rows = whole if tasks is None else np.asarray(tasks)[whole]
                known[:, whole] = self._of_weakest(View.known, rows)
            return np.asarray(known.min(axis=0))
        return read_only(self._question.known.values)[_rows(tasks)]

    def features(self, tasks: Tasks | None = None) -> Floats | None:
        features = self._state.table.features
        return None if features is None else read_only(features.values)[_rows(tasks)]

    @property
    def has_models(self) -> bool:
        """Whether any model has answered."""
        if self._several:
            return any(own.has_models for own in self.questions)
        return bool(self._question.models)

    def votes(self) -> Votes:
        votes = self._beliefs.votes()
        if not self._several:
            return votes
        table = self._state.table
        rows = table.purchases
        label = rows[np.arange(len(rows)), 2 + self.weakest()[rows[:, 0]]]
        given = label != NO_LABEL

        def said_by(name: str) -> Any:
            return self._of_weakest(lambda own, t: own._question.probabilities_of(name)[t], None)

        return replace(
            votes,
            task=rows[given, 0],
            worker=rows[given, 1],
            label=label[given],
            support=self.support(),
            prelabel=self.prelabels(),
            known=self.known(),
            gold=np.vstack([question.gold.values for question in table.questions]),
            models={name: said_by(name) for name in table.models},
            values=None,
        )

    def refresh(self) -> None:
        """Refit, if that is due."""
        for own in self.questions:
            own._beliefs.current()

    def estimate(self, *, may_refit: bool = True) -> Estimate:
        """Its arrays are read-only, and setting an attribute of it changes no label."""
        if self._several:
            raise PluginError("This job has several questions. Take an estimate of view.questions.")
        estimate = self._beliefs.current(may_refit=may_refit)
        if self._shown is None or self._shown[0] is not estimate:
            self._shown = estimate, copy(estimate)
            for name, value in vars(estimate).items():
                if isinstance(value, np.ndarray):
                    vars(self._shown[1])[name] = read_only(value)
        self._shown[1].log_weights = read_only(estimate.log_weights)  # it grows with the tasks
        return self._shown[1]

    @property
    def due_for_refit(self) -> bool:
        if self._several:
            return any(own.due_for_refit for own in self.questions)
        return self._beliefs.due_for_refit

    @property
    def fits(self) -> int:
        """Rises with each refit, after which every task's probabilities may have moved."""
        return self._beliefs.fits

    def probabilities(self, tasks: Tasks | None = None) -> Floats:
        if self._several:
            self.refresh()
            return np.asarray(self._of_weakest(View.probabilities, tasks))
        return self._beliefs.probabilities(_rows(tasks))

    def log_odds(self, tasks: Tasks | None = None) -> Floats:
        """Of the likeliest label against the next."""
        if self._several:
            self.refresh()
            return np.asarray(self._of_weakest(View.log_odds, tasks))
        estimate = self._beliefs.current()
        weights = estimate.log_weights[_rows(tasks)]
        if type(estimate).probabilities is not Estimate.probabilities:
            weights = np.log(np.maximum(estimate.probabilities(weights), 1e-300))
        return top_gap(weights)

    def leads(self, tasks: Tasks | None = None, *, may_refit: bool = True) -> Floats:
        """How far the top label is ahead of the next, counted in ordinary votes."""
        if self._several:
            if may_refit and not self.labels_by_support:
                self.refresh()
            return np.asarray(self._leads_by_question(tasks).min(axis=0))
        if self.is_scale:
            return self._leads_on_scale(tasks, may_refit)
        return top_gap(self._beliefs.scores(_rows(tasks), may_refit=may_refit))

    def _leads_on_scale(self, tasks: Tasks | None, may_refit: bool) -> Floats:
        """δ̂ by distance, times the votes, or the ordinary votes that make a score this precise."""
        assert self.values is not None
        votes = self.vote_counts(tasks)
        close = closeness(self.support(tasks), self.values)
        if self.labels_by_support:
            return np.asarray(close * votes)
        estimate = self._beliefs.current(may_refit=may_refit)
        variance = estimate.score(estimate.log_weights[_rows(tasks)])[1]
        noise = estimate.noise(np.array([len(self._state.table.sources)]), np.array([0]))
        precision = noise / np.maximum(variance, noise / MAX_VOTES)
        return np.asarray(np.where(votes > 0, close, 1) * precision)

    def labels(self, tasks: Tasks | None = None) -> Ints:
        if self._several:
            if not self.labels_by_support:
                self.refresh()
            return np.asarray(self._of_weakest(View.labels, tasks))
        scores = self._beliefs.scores(rows := _rows(tasks))
        return best_labels(scores, self._question.guess.values[rows])

    def decided(self, tasks: Tasks, action: Action, reason: str) -> None:
        """Log a decision about some tasks, which `explain` shows."""
        if len(tasks):
            numbers = tasks.tolist() if isinstance(tasks, np.ndarray) else [*map(index, tasks)]
            if min(numbers) < 0 or max(numbers) >= self.n_tasks:
                raise IndexError("decided() takes the numbers of tasks that have arrived")
            self._outbox.append(Decision(action, reason, numbers))

    def adjusted(self, reason: str, **values: float) -> None:
        """Log settings that the policy has worked out for itself."""
        self._outbox.append(Adjustment(reason, values))
