"""Rebuilding a live job's engine, by making again the calls that its log records."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.errors import InputError
from adaptive.data.ledger import UNITS, item_of
from adaptive.data.question import Label, QuestionSpec
from adaptive.data.settings import build, values_of
from adaptive.data.state import ANYONE
from adaptive.data.terms import Terms
from adaptive.data.votes import NO_LABEL
from adaptive.engine.engine import Engine
from adaptive.engine.labels import Labels
from adaptive.engine.log_file import LogFile
from adaptive.engine.logged_labels import as_logged
from adaptive.engine.planner import make_parts
from adaptive.estimators import make_estimator
from adaptive.estimators.estimator import Estimator
from adaptive.log.reading import scan, scan_to_cut
from adaptive.log.writing import Event
from adaptive.policies import make_policy
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.view import News


class _DivergedError(Exception):
    """A page or a payment comes out otherwise than the log says that it did."""


class _Absent(Policy):
    """Stands in for a policy whose decisions cannot be made again. Its pages are copied."""

    def fill(self, page: Page) -> None:
        pass


def resume(
    file: LogFile, policy: Policy | str | None, estimator: Estimator | str | None
) -> tuple[Engine, Labels | None]:
    """The engine, writing on to the log; or if the job has ended, with its final labels."""
    path, starts, ends = file.path, list[Event](), list[Event]()
    marks = dict.fromkeys(("run_started", "policy_replaced"), starts.append)
    labelled: list[Event] = []
    cut = scan_to_cut(path, marks | {"task_labelled": labelled.append, "run_finished": ends.append})
    if not starts and not cut:
        raise InputError(
            f"{path}: has no whole line, so no job began. Delete it, and make a new Campaign."
        )
    if not starts or starts[0]["source"]["kind"] != "live":
        raise InputError(f"{path}: is not the log of a live campaign.")
    same = None if policy or estimator else _Rerun(path, starts[0], len(starts)).engine()
    engine = same or _Rerun(path, starts[0], 0).engine()
    if engine is None:
        raise InputError(f"{path}: its pages break its own terms. Restore it from a copy.")
    if not same:
        engine.adopt(*_parts(starts[-1], policy, estimator))
    if ends:
        engine.state.time = max(engine.state.time, ends[0]["time"])
        return engine, as_logged(engine.end()[0], labelled, ends[0], path)
    file.mend(cut)
    parts = engine.planner.policy, engine.planner.beliefs.estimator
    if same:  # named before there is a log to write to
        engine.journal.replaced(*parts, engine.seed)
    engine.journal.log.send_to(file)
    if not same:
        engine.journal.replaced(*parts, engine.seed)
    if policy or estimator:  # or else the line waits for a call, as opening must change nothing
        engine.journal.log.flush()
    return engine, None


class _Rerun:
    """Pages are copied from the log until its `exact_from`th policy starts, counting from 1."""

    def __init__(self, path: Path, first: Event, exact_from: int) -> None:
        terms = build(Terms, first["terms"], f"{path}: terms")
        parts = make_parts(_Absent(), None)
        self._engine = Engine(_rubric(first), terms, *parts, seed=first["policy_seed"])
        self._table, self._state = self._engine.table, self._engine.state
        self._pools = {pool.name: number for number, pool in enumerate(terms.pools)}
        self._path, self._to_start = path, exact_from
        # Votes in a row are received together: their pool and terms, and their rows.
        self._terms: tuple[Any, ...] = ()
        self._votes: list[tuple[int, int, Label]] = []

    def engine(self) -> Engine | None:
        """None if the job comes out otherwise than it was logged."""
        engine, task = self._engine, self._task
        names = [question.name for question in self._table.questions]
        calls: dict[str, Callable[[Event], Any]] = {
            "run_started": self._start,
            "policy_replaced": self._start,
            "task_arrived": self._arrived,
            "features_added": lambda e: engine.add_features([task(e)], _row(e["features"])),
            "gold_added": lambda e: engine.add_gold(
                {name: self._label(label) for name, label in e["answers"].items()}
            ),
            "label_known": lambda e: engine.receive(
                Answers.of([task(e)], self._table.buyer(), np.array([self._label(e["label"])])),
                "free",
            ),
            "model_answer": self._modelled,
            "page_assigned": self._asked,
            "worker_turned_away": self._asked,
            "vote_amended": lambda e: engine.amend(
                task(e), self._voter(e), None if e["label"] is None else self._label(e["label"])
            ),
            "budget_topped_up": lambda e: engine.top_up(round(e["amount"] * UNITS)),
            "wages_paid": lambda e: engine.pay_wages(
                self._pools[e["pool"]], round(e["hours"] * 3600, 3)
            ),
            "class_added": lambda e: engine.add_class(
                e["label"], names.index(e["question"]) if "question" in e else 0
            ),
            "assignment_expired": lambda e: engine.expire(
                [task(e)], self._worker(e), self._pool(e)
            ),
            "task_exhausted": lambda e: engine.exhaust(task(e)),
            "tasks_shelved": lambda e: engine.shelve(
                [self._table.task_index[name] for name in e["tasks"]], e["shelved"]
            ),
            "label_withdrawn": lambda e: engine.withdraw_label(task(e)),
            "worker_left": lambda e: engine.leave(self._worker(e)),
        }

        def in_turn(event: Event) -> None:
            self._receive_votes()
            self._state.time = max(self._state.time, event["time"])
            calls[event["event"]](event)

        votes = dict.fromkeys(("vote", "vote_recorded"), self._voted)
        try:
            scan(self._path, dict.fromkeys(calls, in_turn) | votes)
            self._receive_votes()
        except _DivergedError:
            return None
        return engine

    def _task(self, event: Event) -> int:
        return self._table.task_index[event["task"]]

    def _label(self, said: Any) -> Label:
        if len(questions := self._table.questions) == 1:
            return self._table.classes.index(said)
        pairs = zip(questions, said, strict=True)
        return tuple(NO_LABEL if name is None else each.classes.index(name) for each, name in pairs)

    def _pool(self, event: Event) -> int | None:
        name = event.get("pool", event.get("model"))
        return None if name is None else self._pools[name]

    def _worker(self, event: Event) -> int:
        name = event["worker"]
        return ANYONE if name is None else self._table.worker(name, self._pool(event) or 0)

    def _voter(self, event: Event) -> int:
        return self._table.voter(self._worker(event))

    def _start(self, event: Event) -> None:
        self._to_start -= 1
        if not self._to_start:
            self._engine.adopt(*_parts(event, None, None))

    def _arrived(self, event: Event) -> None:
        guess = np.array([self._label(event["prelabel"])]) if "prelabel" in event else None
        features = np.array([event["features"]], float) if "features" in event else None
        timing: dict[str, Any] = {
            key: np.array([np.inf if event[key] is None else event[key]])  # JSON has no infinity
            for key in ("due", "priority")
            if key in event
        }
        self._engine.add_tasks([event["task"]], prelabels=guess, features=features, **timing)

    def _asked(self, event: Event) -> None:
        engine, state, worker = self._engine, self._state, self._worker(event)
        tasks = [self._table.task_index[task] for task in event.get("tasks", ())]
        kinds, pool = list(event.get("kinds", ())), self._pools[event["pool"]]
        if not isinstance(engine.planner.policy, _Absent):
            if engine.deal(worker, event["limit"], pool)[:2] != (tasks, kinds):
                raise _DivergedError
            return
        engine.planner.news = News()  # nobody will hear it, and each amendment would search it
        for task, kind in zip(tasks, kinds, strict=True):
            if worker != ANYONE and task in state.had(worker, pool):
                raise _DivergedError
            state.assign(task, worker, item_of(pool, kind))
            if engine.ledger.left < 0:
                raise _DivergedError

    def _modelled(self, event: Event) -> None:
        source = self._worker(event) if "cost" in event else self._table.model(event["model"])
        said, questions = event["probabilities"], self._table.questions
        pairs = zip(questions, said if len(questions) > 1 else [said], strict=True)
        rows = [_row(own or [np.nan] * len(question.classes)) for question, own in pairs]
        answers = self._table.of_model([self._task(event)], source, rows)
        if "cost" in event:
            self._pay(answers, self._pool(event), "unasked" in event)
        else:
            self._engine.receive(answers, "free")

    def _voted(self, event: Event) -> None:
        terms = event["event"], self._pool(event), "unasked" in event, event["time"]
        if terms != self._terms:
            self._receive_votes()
        self._terms, self._state.time = terms, max(self._state.time, event["time"])
        self._votes.append((self._task(event), self._voter(event), self._label(event["label"])))

    def _receive_votes(self) -> None:
        if not self._votes:
            return
        name, pool, unasked, _ = self._terms
        answers, self._votes = Answers.of(*map(np.array, zip(*self._votes, strict=True))), []
        if name == "vote":
            self._pay(answers, pool, unasked)
        else:
            self._engine.receive(answers, "free", pool)

    def _pay(self, answers: Answers, pool: int | None, unasked: bool) -> None:
        """A vote that was paid for stands, even if today's rules would have refused it."""
        ledger = self._engine.ledger
        before = ledger.in_flight
        self._engine.receive(answers, "owed", pool)
        if ledger.in_flight != before - len(answers) * (not unasked):
            raise _DivergedError


def _rubric(first: Event) -> list[QuestionSpec]:
    return [
        QuestionSpec(
            tuple(each["classes"]),
            each.get("name", ""),
            tuple(each["values"]) if each.get("values") else None,
            each.get("tag_of"),
        )
        for each in first.get("questions", [first])
    ]


def _row(values: list[float]) -> Any:
    return np.array([values], np.float32)


def _parts(
    logged: Event, policy: Policy | str | None, estimator: Estimator | str | None
) -> tuple[Policy, Estimator]:
    """The logged parts, but for those that are given. A new policy brings its own estimator."""
    was = logged["policy"]
    made_again = was["settings"] is None and values_of(type(policy)) == was["name"]
    if policy is None or made_again:
        policy = policy or make_policy(*_recipe(logged, "policy"))
        estimator = estimator or make_estimator(*_recipe(logged, "estimator"))
    return make_parts(policy, estimator)


def _recipe(logged: Event, role: str) -> tuple[str, dict[str, Any]]:
    part = logged[role]
    if part["settings"] is None:
        raise InputError(
            f"The log does not know the settings of {part['name']}, which was given as an "
            f"object. Make it again, and pass it to resume() as {role}=."
        )
    return part["name"], part["settings"]
