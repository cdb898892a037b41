"""One labelling job: a table, a ledger, a policy and an estimator."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from adaptive.data.answers import Answers, Numbers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.ledger import UNITS, item_of, pool_of
from adaptive.data.limits import MAX_CLASSES, MAX_TASKS
from adaptive.data.question import Label, Rubric, as_rubric
from adaptive.data.settings import values_of
from adaptive.data.state import ANYONE, Backlog, JobState
from adaptive.data.table import GOLD, PRELABELS, Form
from adaptive.data.terms import Kind, Pool, Terms
from adaptive.data.votes import NO_LABEL
from adaptive.engine import door
from adaptive.engine.gold import failure, gold_due
from adaptive.engine.journal import Journal
from adaptive.engine.labels import Labels, choose_labels, final_labels
from adaptive.engine.planner import Planner
from adaptive.estimators.beliefs import Beliefs
from adaptive.estimators.estimator import Estimator
from adaptive.log.writing import EventLog
from adaptive.policies.policy import Policy


class Dealt(NamedTuple):
    """The tasks that are handed out, with their price reserved. Gold questions come last."""

    tasks: list[int]
    kinds: list[Kind]
    reason: str | None = None


class Engine:
    """It has no clock and knows no truth. A supply sets `state.time`, deals, and brings answers.

    Everything is a number of `table`. Each call checks what it must before it changes anything.
    """

    def __init__(
        self,
        rubric: Sequence[str] | Rubric,
        terms: Terms,
        policy: Policy,
        estimator: Estimator,
        *,
        seed: int = 0,
        log: EventLog | None = None,
        backlog: Backlog | None = None,
    ) -> None:
        for spec in as_rubric(rubric):
            if not 1 <= (size := len(spec.classes)) <= MAX_CLASSES:
                raise InputError(f"Give between 1 and {MAX_CLASSES} classes, not {size}.")
        self.state = state = JobState(rubric, terms, backlog)
        self.table, self.ledger = state.table, state.ledger
        self.journal = Journal(log or EventLog(None), state)
        self.banned: set[int] = set()
        self.amended: set[tuple[int, int]] = set()  # task and worker
        self.last_answer_time = 0.0
        self.seed = seed
        self.adopt(policy, estimator)
        self.journal.started(policy, estimator, seed)

    def adopt(self, policy: Policy, estimator: Estimator) -> None:
        """Put a policy in charge of the job as it stands."""
        self.planner = Planner(self.state, policy, estimator, self.seed, self.journal)
        self._onlooker = Beliefs(estimator, self.table)  # so that looking changes no decision

    @property
    def spent(self) -> float:
        return self.ledger.spent / UNITS

    @property
    def out_of_money(self) -> bool:
        ledger = self.ledger
        if ledger.cheapest:
            return ledger.left < ledger.cheapest
        return not any(map(self.can_hire, range(len(ledger.prices))))

    def can_hire(self, pool: int) -> bool:
        """Whether the budget covers one more vote. A team's wages must be covered too."""
        terms = self.state.terms
        unpaid = terms.pools[pool].wage and not terms.wages_on_top and self.ledger.left <= 0
        return not unpaid and self.ledger.affordable(pool) > 0

    @property
    def short_of_money(self) -> bool:
        """Some kind of query can no longer be paid for."""
        return self.ledger.left < self.ledger.dearest

    def add_tasks(
        self,
        ids: Sequence[str],
        *,
        prelabels: Ints | None = None,
        features: Floats | None = None,
        times: Floats | None = None,
        due: Floats | None = None,
        priority: Ints | None = None,
        logged: Mapping[str, Any] | None = None,
    ) -> range:
        """New tasks, which came at `times` or else now. `logged` columns go to the log alone.

        With several questions, `prelabels` is tasks × questions.
        """
        table = self.table
        columns: dict[str, Any] = {}
        self.check_room(len(ids))
        new = self.state.add_tasks(ids)
        self.planner.news.arrived += new
        if len(ids) == 1 and times is None:
            table.arrival.put(new.start, self.state.time)
        else:
            table.arrival.values[new.start :] = self.state.time if times is None else times
        if due is not None and len(ids):
            table.due.values[new.start :], table.timed, columns["due"] = due, True, due
        if priority is not None and len(ids):
            table.priority.values[new.start :], table.timed = priority, True
            columns["priority"] = priority
        if prelabels is not None and len(given := _answered(prelabels)):
            table.add(Answers.of(given + new.start, table.model(PRELABELS), prelabels[given]))
            labelled = given + new.start
            self.state.last_answer.values[labelled] = table.arrival.values[labelled]
            if self.journal.log.detailed:
                columns["prelabel"] = self.journal.named(prelabels)
        if features is not None and len(ids):
            table.add_features(new, features)
            columns["features"] = features
        if self.journal.log.detailed:
            self.journal.arrived(ids, times, columns | dict(logged or {}))
        return new

    def check_room(self, more_tasks: int) -> None:
        if len(self.table.tasks) + more_tasks > MAX_TASKS:
            raise InputError(f"A campaign takes at most {MAX_TASKS:,} tasks.")

    def add_features(self, tasks: Numbers, rows: Floats) -> None:
        self.table.add_features(tasks, rows)
        self.planner.news.changed += np.asarray(tasks).tolist()
        self.journal.described(tasks, rows)

    def add_gold(self, labels: Mapping[str, Label]) -> None:
        """Known tasks, which `terms.gold` mixes into named workers' pages."""
        table = self.table
        # A source that no line of the log names would renumber the workers of a resumed job.
        if tasks := [*map(table.gold_task, labels)]:
            self.receive(Answers.of(tasks, table.buyer(GOLD), np.array([*labels.values()])), "free")

    def deal(
        self, worker: int, limit: int, pool: int = 0, refresh: Callable[[], bool] | None = None
    ) -> Dealt:
        """Up to `limit` tasks for a worker, or for ANYONE in `pool`.

        A supply that brings answers in batches gives `refresh`, which brings those that are due
        and says whether there were any. It is called before anybody is turned away.
        """
        state, planner, gold = self.state, self.planner, []
        if worker != ANYONE:
            pool = self.table.source_pool[worker]
        room = self._room(worker, limit, pool) if state.terms.max_tasks_per_worker else limit
        if self.table.gold_tasks and worker != ANYONE:
            room = 0 if worker in self.banned else room
            gold = gold_due(state, worker)[:room]
            room -= len(gold)
        page = planner.fill(worker, pool, room)
        if not page._tasks and page._free and refresh and refresh():
            page = planner.fill(worker, pool, room)
        tasks, kinds, reason = page._tasks, page._kinds, page.reason
        # A worker is tested only if there is work to follow.
        if gold and (tasks or (not room and not planner.finished())):
            gold = self.assign_gold(worker, gold)
            tasks, kinds = tasks + gold, kinds + ["gold"] * len(gold)
        if self.journal.log.detailed:
            self.journal.dealt(worker, pool, limit, tasks, kinds, reason)
        return tuple.__new__(Dealt, (tasks, kinds, reason))  # in half the time of Dealt()

    def may_work(self, worker: int) -> bool:
        """Whether a person is neither banned nor at the limit for one worker."""
        most = self.state.terms.max_tasks_per_worker
        return worker not in self.banned and not (most and self.state.load.get(worker, 0) >= most)

    def _room(self, worker: int, limit: int, pool: int) -> int:
        """No more than the worker, or the pool's workers between them, may still answer."""
        state = self.state
        most, size = state.terms.max_tasks_per_worker or 0, state.terms.pools[pool].size
        if pool in state.modelled or (worker == ANYONE and not size):
            return limit
        if worker != ANYONE:
            return max(min(limit, most - state.load.get(worker, 0)), 0)
        pools = self.table.source_pool
        used = sum(min(load, most) for who, load in state.load.items() if pools[who] == pool)
        used += sum(pool_of(item) == pool for held in state.offered.values() for item, _ in held)
        return max(min(limit, most * (size or 0) - used), 0)

    def assign_gold(self, worker: int, questions: list[int]) -> list[int]:
        """Those of the questions that the budget covers."""
        item = item_of(0, "gold")
        questions = questions[: self.ledger.affordable(0, "gold")]
        for task in questions:
            self.state.assign(task, worker, item)
        return questions

    def receive(
        self, answers: Answers, payment: door.Payment = "reserved", pool: int | None = None
    ) -> None:
        """The one way in for answers: votes, models' answers, known labels and gold replies."""
        state, table = self.state, self.table
        if not len(answers):
            return
        if payment == "free":
            pairs = zip(answers.task.tolist(), answers.source.tolist(), strict=True)
            for task, source in pairs if self.ledger.in_flight else ():
                if state.holds(task, source):
                    self.expire([task], source)
            admitted = door.admit_free(state, answers, pool)
        else:
            admitted = door.admit_paid(state, answers, payment == "owed", pool)
        if not len(answers := admitted.answers):
            return
        if admitted.item is not None:
            self.ledger.settle(admitted.item)
            latest = state.time if answers.time is None else float(answers.time.max())
            self.last_answer_time = max(latest, self.last_answer_time)
        self._clock(admitted)
        table.add(answers, admitted.pool)
        for form, rows in table.runs(answers):
            run = admitted if rows.stop - rows.start == len(answers) else _part(admitted, rows)
            self._report(form, run)
            self.journal.received(form, run)
            if table.gold_tasks and form is Form.PERSON:
                self._test(run.answers.source[run.answers.task < 0].tolist())
        if admitted.item is not None:
            self.journal.log.catch_up()

    def _clock(self, admitted: door.Admitted) -> None:
        """Note when tasks were last answered, and how long the staff took."""
        state, answers = self.state, admitted.answers
        timed = answers[answers.task >= 0] if self.table.gold_tasks else answers
        state.last_answer.values[timed.task] = state.time if timed.time is None else timed.time
        if answers.seconds is not None:
            for pool, worked in state.worked.items():
                seconds = answers.seconds[(admitted.pool == pool) & (answers.seconds >= 0)]
                worked[0] += len(seconds)
                worked[1] += float(seconds.sum())

    def _report(self, form: Form, run: door.Admitted) -> None:
        """The policy hears the answers that it asked for, and of the tasks that others changed."""
        news, answers = self.planner.news, run.answers
        if run.item is None or run.overrun is not None or self.table.gold_tasks:
            asked = run.item is not None and (run.overrun is None or run.overrun < 0)
            ordinary = answers.task >= 0
            news.changed += answers.task[ordinary & np.logical_not(asked)].tolist()
            answers = answers[ordinary & asked]
        if form is Form.PERSON:
            news.batches += [answers] * bool(len(answers))
        else:
            news.modelled += answers.task.tolist()

    def _test(self, workers: Iterable[int]) -> None:
        """A ban stays, and so do the worker's earlier votes."""
        for worker, new in Counter(workers).items():
            if worker not in self.banned and (reason := failure(self.state, worker, new)):
                self.banned.add(worker)
                self.journal.note("worker_banned", worker=self.table.sources[worker], reason=reason)

    def expire(self, tasks: Sequence[int], worker: int, pool: int | None = None) -> None:
        """These assignments will not be answered. For ANYONE, each is the task's oldest."""
        state, news, gone = self.state, self.planner.news, []
        for task in tasks:
            if (item := state.release(task, worker, pool)) is not None:
                gone.append(task)
                told = news.modelled if pool_of(item) in state.modelled else news.released
                told += [task] * (task >= 0)
        self.journal.expired(gone, worker, pool)

    def amend(self, task: int, worker: int, label: Label | None) -> None:
        """A vote was edited, restored, or with None deleted. Its money stays spent."""
        state, table = self.state, self.table
        if (old := table.label_of(task, worker)) == label:
            return
        self.journal.amended(task, worker, label, old)
        self.amended.add((task, worker))
        table.amend(task, worker, label)
        if None in (old, label):
            state.mark(task, worker, 0, 1 if old is None else -1)
        if task >= 0:
            self.planner.amend(task, worker, label)
        elif label is not None:
            self._test([worker])
        self.planner.beliefs.forget()
        self._onlooker.forget()

    def exhaust(self, task: int) -> None:
        """Nobody else can answer this task, so it is assigned no more."""
        if self.state.cap[task]:
            self.state.set_cap(task, 0)
            self.journal.note("task_exhausted", task=self.table.tasks[task])

    def shelve(self, tasks: Sequence[int], shelved: bool) -> None:
        """Nobody in the first pool can take these for now. On undoing it, the policy replans."""
        state = self.state
        self.journal.note("tasks_shelved", tasks=self.table.ids(tasks), shelved=shelved)
        if shelved:
            state.shelved.update(tasks)
            state.capped = True
        else:
            state.shelved.difference_update(tasks)
            self.adopt(self.planner.policy, self.planner.beliefs.estimator)

    def withdraw_label(self, task: int) -> None:
        """The buyer no longer vouches for this task's known label."""
        buyer = self.table.buyer()
        self.journal.note("label_withdrawn", task=self.table.tasks[task])
        for question in self.table.questions:
            question.amend(task, buyer, None)
        self.planner.amend(task, buyer, None)
        self.planner.beliefs.forget()
        self._onlooker.forget()

    def leave(self, worker: int) -> None:
        """A worker has gone for now, so work that was kept for them can go to others."""
        if self.planner.policy.hears_departures:
            self.planner.news.left.append(worker)
        self.state.rest(worker)
        if self.journal.log.detailed:
            self.journal.note("worker_left", worker=self.table.sources[worker])

    def top_up(self, units: int) -> None:
        ledger = self.ledger
        ledger.top_up(units)
        money = {"amount": units, "budget": ledger.budget, "overrun": ledger.overrun}
        self.journal.note("budget_topped_up", **{name: n / UNITS for name, n in money.items()})
        self.adopt(self.planner.policy, self.planner.beliefs.estimator)

    def pay_wages(self, pool: int, seconds: float) -> None:
        """For a team's time on shift, added up over its people."""
        terms = self.state.terms.pools[pool]
        cost = self.ledger.pay_wages(pool, terms.wage or 0, seconds)
        if terms.is_team:
            self.journal.note(
                "wages_paid", pool=terms.name, hours=seconds / 3600, cost=cost / UNITS
            )

    def change_pool(self, number: int, pool: Pool) -> None:
        """Another price, wage, size or shifts. The policy makes its plans anew."""
        self.state.change_pool(number, pool)
        self.journal.note("pool_changed", pool=pool.name, terms=values_of(pool))
        self.adopt(self.planner.policy, self.planner.beliefs.estimator)

    def check_class(self, name: str, question: int = 0) -> None:
        """Start an empty job, so that a policy refuses another class before anything changes."""
        spec = (rubric := self.table.rubric)[question]
        if spec.values is not None or spec.tag_of is not None:
            raise InputError(f"A scale or a tag has fixed classes, so {name!r} cannot be added.")
        rubric[question] = replace(spec, classes=(*spec.classes, name))
        Engine(rubric, self.state.terms, copy(self.planner.policy), self.planner.beliefs.estimator)

    def add_class(self, name: str, question: int = 0) -> None:
        self.state.add_class(name, question)
        which = {"question": self.table.questions[question].name} if self.journal.several else {}
        self.journal.note("class_added", label=name, **which)
        self.adopt(self.planner.policy, self.planner.beliefs.estimator)

    def _verdicts(self) -> list[Mapping[int, int]]:
        """For each question. A verdict may rest on a vote that has changed since."""
        doubted = {task for task, _ in self.amended}
        return [
            {task: label for task, label in own.items() if task not in doubted}
            for own in self.planner.verdicts()
        ]

    def _final_labels(self, beliefs: Beliefs) -> Labels:
        return final_labels(beliefs, self.state.miss_costs, self._verdicts())

    def labels(self) -> Labels:
        """The labels as they stand. Looking changes no later decision."""
        return self._final_labels(self._onlooker)

    def _quick_beliefs(self) -> list[Beliefs]:
        """Each question's, with no fit that would change a decision."""
        beliefs = self.planner.beliefs if self.planner.beliefs.fits else self._onlooker
        ordered = any(question.values is not None for question in self.table.questions)
        if ordered or not beliefs.estimator.labels_by_support:
            beliefs.current(may_refit=beliefs is self._onlooker)
        return beliefs.each

    def quick_labels(self, every: int = 1) -> Ints:
        """`choose_labels`, without waiting for a full fit. Tasks × questions, if several."""
        each = zip(self._quick_beliefs(), self.state.miss_costs, self._verdicts(), strict=True)
        labels = [choose_labels(*own, every) for own in each]
        return np.column_stack(labels) if len(labels) > 1 else labels[0]

    def quick_scores(self, every: int = 1) -> Floats:
        """The scores that go with them, as tasks × questions, or NaN where there is no scale."""
        rows, questions = slice(None, None, every), self.table.questions
        scores = np.full((len(self.state.cap[rows]), len(questions)), np.nan)
        for question, beliefs, own in zip(questions, self._quick_beliefs(), scores.T, strict=True):
            if (values := question.values) is not None:
                known = question.known.values[rows]
                estimate = beliefs.current(may_refit=False)
                expected = estimate.score(estimate.log_weights[rows])[0]
                own[:] = np.where(known == NO_LABEL, expected, values[known])
        return scores

    def end(self) -> tuple[Labels, bool]:
        """Release what is still out. The final labels, and whether the policy wanted no more."""
        for task, worker, _ in list(self.state.assignments()):
            self.expire([task], worker)
        satisfied = self.planner.stop()
        return self._final_labels(self.planner.beliefs), satisfied

    def summarise(self, labels: Labels, reason: str, scores: Mapping[str, Any]) -> dict[str, Any]:
        """Write the log's last lines. Returns what `run --json` prints."""
        facts = {
            "workers_banned": len(self.banned),
            "duration": self.last_answer_time,
            "accuracy": None,
            **scores,
            "stop_reason": reason,
        }
        return self.journal.finished(labels, self.planner.beliefs, facts)

    def answers_by_pool(self) -> dict[str, int]:
        """Those that were paid for, of every kind."""
        answers = Counter({pool.name: 0 for pool in self.table.pools})
        for pool, _, count, _ in self.ledger.bought():
            answers[self.table.pools[pool].name] += count
        return dict(answers)


def _answered(labels: Ints) -> Ints:
    """The rows with a label for any question."""
    return np.flatnonzero((labels.max(axis=1) if labels.ndim > 1 else labels) != NO_LABEL)


def _part(admitted: door.Admitted, rows: slice) -> door.Admitted:
    return door.Admitted(*(None if column is None else column[rows] for column in admitted))  # type: ignore[arg-type]
