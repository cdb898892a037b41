"""The engine as a live service drives it: by name, with every call in a log that can be resumed."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, wraps
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError, alert
from adaptive.data.ledger import UNITS
from adaptive.data.limits import MAX_HOURS, MAX_MONEY
from adaptive.data.question import Rubric
from adaptive.data.settings import values_of
from adaptive.data.state import ANYONE
from adaptive.data.terms import Terms
from adaptive.engine import arguments
from adaptive.engine.engine import Engine
from adaptive.engine.inputs import hand_over, pool_number, record, task_number, told_answers
from adaptive.engine.labels import Labels
from adaptive.engine.log_file import LogFile
from adaptive.engine.payroll import Payroll
from adaptive.engine.planner import make_parts
from adaptive.engine.questionnaire import Answer, Questionnaire, rubric_of
from adaptive.engine.records import Assignment, OpenAssignment, Vote, assignments_in, votes_in
from adaptive.engine.resume import resume
from adaptive.estimators.estimator import Estimator
from adaptive.io.loader import load_inputs
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data
from adaptive.log.writing import EventLog
from adaptive.policies import DEFAULT_POLICY
from adaptive.policies.policy import Policy

Method = TypeVar("Method", bound=Callable[..., Any])


def _whole(method: Method) -> Method:
    @wraps(method)
    def call(self: "Campaign", *given: Any, **named: Any) -> Any:
        with self.one_call():
            return method(self, *given, **named)

    return cast(Method, call)


class Campaign:
    """A live labelling job, which you ask for work and tell the answers. It is not thread-safe.

    With `log`, it can be resumed after a crash. It has no clock: every `time` is in seconds since
    the job began, and defaults to the last one.

    >>> campaign = Campaign(["cat", "dog"], Terms(budget=3))
    >>> campaign.add_tasks(["a.jpg"])
    >>> campaign.tell([(task, "ann", "cat") for task, kind in campaign.ask("ann")])
    >>> campaign.finish().labels
    ['cat']

    For several questions, `classes` maps each to its classes, and so does an answer to its label.
    Those that `ordered` names are scales, and those that `tags` names take a list.

    >>> rubric = {"fluency": ["1", "2", "3"], "faults": ["false", "rude"]}
    >>> campaign = Campaign(rubric, Terms(budget=3), ordered=["fluency"], tags=["faults"])
    >>> campaign.add_tasks(["a.txt"])
    >>> campaign.record([("a.txt", "ann", {"fluency": "3", "faults": ["rude"]})])
    >>> labels = campaign.finish()
    >>> labels.questions, labels.labels[1:]
    (['fluency', 'false', 'rude'], ['no', 'yes'])
    """

    def __init__(
        self,
        classes: Sequence[str] | Mapping[str, Sequence[str]] | Rubric,
        terms: Terms,
        *,
        ordered: bool | Sequence[str] = False,
        tags: Sequence[str] = (),
        policy: Policy | str = DEFAULT_POLICY,
        estimator: Estimator | str | None = None,
        seed: int = 0,
        log: str | Path | None = None,
    ) -> None:
        self._open(None if log is None else LogFile(Path(log)))
        try:
            if self._file and self._file.path.exists() and self._file.path.stat().st_size:
                raise InputError(f"{log} exists. Use Campaign.resume(), or name another log.")
            rubric = rubric_of(classes, ordered, tags)
            if not isinstance(terms, Terms):
                raise InputError(
                    f"terms must be a Terms, such as Terms(budget=100), not {terms!r}."
                )
            seed = arguments.whole_number(seed, "seed", 0)
            words = ((spec.name, spec.tag_of or "", *spec.classes) for spec in rubric)
            self._loggable(chain(*words, (pool.name for pool in terms.pools)))
            parts = make_parts(policy, estimator)
            # Answers name even a lone question, if it has a name.
            header = {"questions": values_of(rubric)} if rubric[0].name else {}
            events = EventLog(self._file, header=header)
            self.engine = Engine(rubric, terms, *parts, seed=seed, log=events)
        except BaseException:
            self.close()
            raise

    def _open(self, file: LogFile | None) -> None:
        self._file = file
        self._final: Labels | None = None
        self._payroll: Payroll | None = None
        self._calling = self._changing = self._ended = False

    @classmethod
    def resume(
        cls,
        log: str | Path,
        *,
        policy: Policy | str | None = None,
        estimator: Estimator | str | None = None,
    ) -> Self:
        """Rebuild a campaign from its log, and go on writing to it.

        The logged policy goes through its decisions again, and so ends in the same state. A
        `policy` or `estimator` that is given takes over from the votes as they stand instead. So
        does the logged one, if another version of it decides otherwise.
        """
        if not (path := Path(log)).is_file():
            raise InputError(f"{path}: there is no such log.")
        campaign = cls.__new__(cls)
        campaign._open(file := LogFile(path))
        try:
            campaign.engine, campaign._final = resume(file, policy, estimator)
        except BaseException:
            file.close()
            raise
        if campaign._final is not None:
            campaign.close()
        return campaign

    @property
    def spent(self) -> float:
        """The money that has been paid for answers, and in wages up to the last `time`."""
        return self.engine.spent

    @property
    def budget(self) -> float:
        """The budget, with every top-up."""
        return self.engine.ledger.budget / UNITS

    @property
    def overrun(self) -> float:
        """Money spent or reserved past the budget. Only votes that were not asked for cause it."""
        return self.engine.ledger.overrun / UNITS

    @property
    def in_flight(self) -> int:
        """How many assignments are out."""
        return self.engine.ledger.in_flight

    @property
    @_whole
    def satisfied(self) -> bool:
        """Nothing is in flight, and the policy has heard all the news and wants no more."""
        return self.engine.planner.satisfied

    @_whole
    def add_tasks(
        self,
        tasks: Sequence[str],
        *,
        prelabels: Mapping[str, Answer] | None = None,
        features: Floats | None = None,
        due: float | Sequence[float | None] | None = None,
        priority: int | Sequence[int] | None = None,
        time: float | None = None,
    ) -> None:
        """Add tasks by id. Those that the job has are skipped, so repeating a call is safe.

        `due` is the time by which a label is needed, and a higher `priority` goes first. Each is
        one value for all of these tasks, or a list.
        """
        table, tasks = self.engine.table, arguments.names(tasks, "task")
        self._loggable(tasks)
        if clash := next((task for task in tasks if table.task_index.get(task, 0) < 0), None):
            raise InputError(f"{clash!r} is a gold question already. Give tasks ids of their own.")
        fresh = [place for place, task in enumerate(tasks) if task not in table.task_index]
        ids = [tasks[place] for place in fresh]
        self.engine.check_room(len(ids))
        given = {} if prelabels is None else arguments.labels_by_task(prelabels, "prelabels")
        guesses = [self._asked.label(given[task]) if task in given else None for task in ids]
        if features is not None:
            features = arguments.features(features, len(tasks), table.features)[fresh]
        dues = None if due is None else arguments.due_times(due, len(tasks))[fresh]
        ranks = None if priority is None else arguments.priorities(priority, len(tasks))[fresh]
        self._at(time).add_tasks(
            ids, prelabels=self._asked.array(guesses), features=features, due=dues, priority=ranks
        )

    @_whole
    def add_gold(self, answers: Mapping[str, Answer]) -> None:
        """Add questions with known answers, which `terms.gold` mixes into named workers' pages."""
        index, answers = self.engine.table.task_index, arguments.labels_by_task(answers, "answers")
        self._loggable(answers)
        if clash := next((task for task in answers if index.get(task, -1) >= 0), None):
            raise InputError(f"{clash!r} is a task already. Give gold questions ids of their own.")
        labels = {task: self._asked.label(label) for task, label in answers.items()}
        self._at(None).add_gold(labels)

    @_whole
    def add_inputs(self, *, model: Data = None, features: Data = None, known: Data = None) -> None:
        """Take in what is already paid for, for tasks that have arrived. On an error, none of it.

        Answers under a model's name join its earlier ones, and replace those for the same tasks.
        """
        table, inputs = self.engine.table, {"model": model, "features": features, "known": known}
        given = load_inputs(table.tasks, table.rubric, ReadOptions(), in_parts=True, **inputs)
        if features := given.table.features_for(table):
            arguments.features(features[1][:1], 1, table.features)
        self._loggable(given.table.models)
        alert(given.warnings)
        hand_over(self._at(None), given.table)

    @_whole
    def ask(
        self,
        worker: str | None = None,
        limit: int = 1,
        *,
        pool: str | None = None,
        time: float | None = None,
    ) -> list[Assignment]:
        """Get up to `limit` tasks for a worker, with their price reserved.

        Without a worker, anybody may answer them, and a task may be listed more than once.
        """
        limit, number = (
            arguments.whole_number(limit, "limit", 1),
            pool_number(self.engine.table, pool) or 0,
        )
        if worker is not None:
            self._loggable([arguments.text(worker, "A worker's id")])
        elif number in self.engine.state.modelled:
            worker = pool
        table = self._at(time).table
        own = (
            table.source_pool[table.source_index[worker]]
            if worker in table.source_index
            else number
        )
        if own in self.engine.state.shifts and not self.engine.can_hire(own):
            return []
        source = ANYONE if worker is None else table.worker(worker, number)
        tasks, kinds, _ = self.engine.deal(source, limit, number)
        return [*map(Assignment, table.ids(tasks), kinds)]

    @_whole
    def tell(
        self,
        votes: Iterable[tuple[str, str, Answer]],
        *,
        time: float | None = None,
        seconds: Sequence[float | None] | None = None,
        unasked: bool = False,
        pool: str | None = None,
    ) -> None:
        """Pay for votes, each a task, a worker and a label. One told before is ignored.

        A vote with no assignment is an error, unless `unasked` is set. It is then paid for at the
        price of `pool`, or else of the worker's, even past the budget and the caps.
        A model pool may give a probability for each class in place of a label, or on a scale any
        number.
        """
        told, state = arguments.votes(votes), self.engine.state
        number = pool_number(state.table, pool)
        took, before = arguments.seconds(seconds, len(told)), state.time
        self._loggable(name for _, name, _ in told)
        with told_answers(self.engine, told, took, number) as answers:
            try:
                engine = self._at(time, pay_wages=False)
                engine.receive(answers, "owed" if unasked else "reserved", number)
            except InputError:  # the door changes nothing unless it takes the whole batch
                state.time, self._changing = before, False
                raise
        self._at(time)

    @_whole
    def record(self, votes: Iterable[tuple[str, str, Answer]], *, pool: str | None = None) -> None:
        """Take in votes that were bought elsewhere, such as a pilot's. They cost nothing here.

        If the worker holds the task, the money that is reserved for them is released.
        """
        number, table = pool_number(self.engine.table, pool), self.engine.table
        told = arguments.votes(votes)
        self._loggable(name for _, name, _ in told)
        tasks = [task_number(table, task, gold=True) for task, _, _ in told]
        labels = self._asked.array([self._asked.label(label) for _, _, label in told])
        record(self._at(None), tasks, [name for _, name, _ in told], labels, number)

    @_whole
    def amend(
        self, task: str, worker: str, label: Answer | None, *, time: float | None = None
    ) -> None:
        """A vote was edited, or with None deleted. Its money stays spent. A repeat does nothing.

        With several questions, `label` replaces the whole answer.
        """
        engine, new = self.engine, None if label is None else self._asked.label(label)
        index, who = (
            task_number(self.engine.table, task, gold=True),
            engine.table.voter_named(worker),
        )
        if who is None or (
            engine.table.label_of(index, who) is None
            and (
                (index, who) not in engine.amended
                or (new is not None and engine.state.holds(index, who))
            )
        ):
            raise InputError(f"{worker!r} has no vote on {task!r} to amend. Use tell() for one.")
        self._at(time).amend(index, who, new)

    @_whole
    def expire(
        self,
        task: str,
        worker: str | None = None,
        *,
        time: float | None = None,
        pool: str | None = None,
    ) -> None:
        """Release the money of an assignment that will not be answered.

        Without a worker, it is the task's oldest that anybody, or anybody in `pool`, may answer.
        """
        among, index = (
            pool_number(self.engine.table, pool),
            task_number(self.engine.table, task, gold=True),
        )
        engine = self._at(time)
        who = ANYONE if worker is None else engine.table.source_index.get(worker)
        if who is not None:
            engine.expire([index], who, among)

    @_whole
    def expire_older_than(
        self, seconds: float, *, time: float | None = None
    ) -> list[OpenAssignment]:
        """Expire the assignments that have been out for `seconds` or more, and return them."""
        age = arguments.number(seconds, "seconds", 0, math.inf)
        now = self._at(time).state.time
        old = [held for held in self.open_assignments() if now - held.time >= age]
        for held in old:
            self.expire(held.task, held.worker, pool=held.pool)
        return old

    @_whole
    def exhaust(self, task: str, *, time: float | None = None) -> None:
        """Nobody else can answer this task, so it is assigned no more."""
        index = task_number(self.engine.table, task)
        self._at(time).exhaust(index)

    @_whole
    def leave(self, worker: str, *, time: float | None = None) -> None:
        """A worker has gone for now, so work that was kept for them can go to others."""
        engine = self._at(time)
        if (who := engine.table.source_index.get(worker)) is not None:
            engine.leave(who)

    @_whole
    def top_up(self, amount: float, *, time: float | None = None) -> None:
        """Add to the budget. The policy plans again, from the votes as they stand."""
        amount = arguments.number(amount, "amount", 1 / UNITS, MAX_MONEY - self.budget)
        self._at(time).top_up(round(amount * UNITS))

    @_whole
    def add_class(
        self, name: str, *, question: str | None = None, time: float | None = None
    ) -> None:
        """Allow another label. The policy plans again. A class that the job has is skipped."""
        self._loggable([arguments.text(name, "A class")])
        number = self._asked.question(question)
        if is_new := name not in self.engine.table.questions[number].classes:
            self.engine.check_class(name, number)
        engine = self._at(time)
        if is_new:
            engine.add_class(name, number)

    @_whole
    def votes(self) -> list[Vote]:
        """The votes that now count, told or recorded, and then the replies to gold questions."""
        return votes_in(self.engine.table)

    @_whole
    def open_assignments(self) -> list[OpenAssignment]:
        """One for each vote in flight, oldest first."""
        return assignments_in(self.engine.state)

    def labels(self) -> Labels:
        """The labels as they stand. Looking changes no later decision."""
        return self.engine.labels() if self._final is None else self._final

    def finish(self, *, time: float | None = None) -> Labels:
        """End the job for good: release what is still assigned, and log the final labels."""
        with self.one_call():
            engine = self._at(time)
            labels, satisfied = engine.end()
            engine.journal.checkpoint({})
            reason = "finished" if satisfied else "budget" if engine.out_of_money else "stopped"
            engine.summarise(labels, reason, {"mode": "live", "overrun": self.overrun})
        self._final = labels
        self.close()
        return labels

    def close(self) -> None:
        """Let go of the log, which can be resumed later."""
        self._ended = True
        if self._file:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()

    @contextmanager
    def one_call(self, *, changing: bool = False) -> Iterator[None]:
        """All of a call reaches the log, or none. If it fails half way, only the log counts."""
        file = self._file
        if file is None or self._calling:
            yield
            return
        if file.failed:
            raise InputError(
                f"A call failed before {file.path} had it. Mend the cause, such as a full "
                "disk, and use Campaign.resume()."
            )
        self._calling, self._changing = True, changing
        try:
            file.hold()
            yield
            self.engine.journal.log.flush()
            file.commit(self.engine.state.time)
        except BaseException:
            file.drop()
            if self._changing:
                file.failed = True
                file.close()
            raise
        finally:
            self._calling = False

    def _at(self, time: float | None, *, pay_wages: bool = True) -> Engine:
        """A call checks its arguments, then calls this, and only then changes anything."""
        if self._ended:
            raise InputError("This campaign has finished, or was closed.")
        state = self.engine.state
        self._payroll = self._payroll or Payroll(self.engine)
        if time is not None:
            state.time = max(state.time, arguments.time(time))
        self._changing = True
        if pay_wages and state.shifts:
            self._payroll.pay(round(1000 * min(state.time, MAX_HOURS * 3600)))
        return self.engine

    @cached_property
    def _asked(self) -> Questionnaire:
        return Questionnaire(self.engine.table)

    def _loggable(self, ids: Iterable[str]) -> None:
        if self._file:
            arguments.encodable(ids)
