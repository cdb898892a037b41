"""One run in a few kilobytes: how it was set up, its checkpoints and its outcome."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.data.service import Service
from adaptive.log.budgets import stated_votes
from adaptive.log.reading import scan
from adaptive.log.writing import Event
from adaptive.reporting import words
from adaptive.reporting.logs import criteria
from adaptive.reporting.logs.criteria import Criterion
from adaptive.reporting.logs.detail import Detail, detail_of, read_detail
from adaptive.reporting.logs.records import Recorder, rubric_of
from adaptive.theory.intervals import critical

_SERVICE = TypeAdapter(Service)


@dataclass(frozen=True)
class ComparisonDesign:
    """What a log says about the comparison that it belongs to."""

    paired_seed: int  # a reseeded copy has a seed of its own, and pairs by its original's
    runs: int  # 0 outside a comparison
    level: float
    target: float | None
    precision: float | None
    fingerprint: dict[str, str]
    criterion: Criterion | None = None  # if one was named
    warnings: tuple[str, ...] = ()  # about its settings

    def standard_errors(self, replications: int, family: int) -> float:
        """How far to each side `family` intervals must reach to hold together at the level."""
        if not self.precision:
            return critical(replications - 1, self.level, family)
        # Stopping once intervals are narrow favours samples whose spread is low by luck, which
        # nearly doubles the errors at 95%. These allowances, found by simulation, undo that.
        return critical((replications - 1) / 3, 1 - 0.9 * (1 - self.level), family)

    @classmethod
    def from_event(cls, event: Event) -> "ComparisonDesign":
        given = event.get("comparison") or {}
        level = float(given.get("level", 0.95))
        if not 0 < level < 1:
            raise ValueError(level)
        names, criterion = [question.name for question in rubric_of(event)], None
        try:
            if "measure" in given:
                criterion = criteria.criterion_named(given["measure"], names)
        except InputError:
            raise ValueError(given["measure"]) from None
        return cls(
            paired_seed=int(given["paired_seed"] if "paired_seed" in given else event["seed"]),
            runs=int(given.get("settings", 0)) * int(given.get("replications", 0)),
            level=level,
            target=float(given.get("target") or 0) or None,
            precision=float(given.get("precision") or 0) or None,
            fingerprint=dict(given.get("fingerprint") or {}),
            criterion=criterion,
            warnings=tuple(map(str, given.get("warnings", ()))),
        )


class Limit(NamedTuple):
    """A budget as it was stated. A team's money is no number of votes, and it may have neither."""

    votes_per_task: float | None
    money: float | None = None

    @property
    def order(self) -> float:
        return next((amount for amount in self if amount is not None), inf)

    def __str__(self) -> str:
        if self.money is None:
            return words.budget(self.votes_per_task)
        return f"{words.money(self.money)} with wages"


@dataclass(frozen=True)
class Setup:
    """What `run_started` says."""

    label: str
    votes_per_task: float | None
    budget: float | None
    sweep: dict[str, Any]
    replication: int
    seed: int
    source: str
    source_kind: str
    choose_workers: bool
    measure: str
    estimator: str
    command: str
    scenario: Any
    versions: dict[str, str]
    design: ComparisonDesign
    policy: str = ""  # what the label stands for: a built-in name, or a plug-in's import path
    policy_settings: dict[str, Any] = field(default_factory=dict)
    priced: bool = True
    has_team: bool = False
    rubric: tuple[QuestionSpec, ...] = ()

    @property
    def limit(self) -> Limit:
        return Limit(self.votes_per_task, self.budget if self.has_team else None)

    @property
    def timed(self) -> bool:
        """A replay's clock only puts its events in order, and says nothing of how long it takes."""
        return self.source_kind != "replay"

    @classmethod
    def from_event(cls, event: Event) -> "Setup":
        source, comparison = event["source"], event.get("comparison") or {}
        without_truth = source["kind"] == "replay" and not source.get("truth")
        terms = event.get("terms") or {}
        has_team = any(pool.get("wage") is not None for pool in terms.get("pools", ()))
        return cls(
            label=str(comparison.get("label") or event["label"]),
            votes_per_task=stated_votes(event),
            budget=None if terms.get("wages_on_top") else _optional(terms.get("budget")),
            sweep=dict(comparison.get("sweep") or {}),
            replication=int(comparison.get("replication", 0)),
            seed=int(event["seed"]),
            source=str(source["name"]),
            source_kind=str(source["kind"]),
            choose_workers=bool(source.get("choose_workers")),
            measure="agreement" if without_truth else "accuracy",
            estimator=str(event["estimator"]["name"]),
            command=str(comparison.get("command") or event.get("command") or ""),
            scenario=event.get("scenario"),
            versions=dict(event.get("versions") or {}),
            design=ComparisonDesign.from_event(event),
            policy=str((event.get("policy") or {}).get("name") or ""),
            policy_settings=dict((event.get("policy") or {}).get("settings") or {}),
            priced=has_team or _priced(terms),
            has_team=has_team,
            rubric=tuple(rubric_of(event)),
        )


def _priced(terms: Event) -> bool:
    """With no price given, an ordinary vote costs exactly 1, so money is counted in votes."""
    ordinary = (terms.get("pools") or [{}])[0]
    return bool(terms.get("fee")) or ordinary.get("price", 1) != 1


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Where a run stood at one moment. `score` is its accuracy or its agreement."""

    seconds: float
    spent: float
    votes: int
    tasks: int
    score: float | None
    rmse: float | None = None
    within_one: float | None = None

    def figure(self, criterion: Criterion) -> float | None:
        """Of the labels, over all questions."""
        if criterion in (criteria.ACCURACY, criteria.AGREEMENT):
            return self.score
        return {criteria.RMSE: self.rmse, criteria.WITHIN_ONE: self.within_one}.get(criterion)


@dataclass
class Changes:
    """What happened in a live job outside its plan."""

    topped_up: float = 0.0
    classes: list[str] = field(default_factory=list)
    unasked: int = 0
    unasked_cost: float = 0.0
    edited: int = 0
    deleted: int = 0


@dataclass(frozen=True)
class LoggedRun:
    """One log. The outcome of a partial one is its last checkpoint."""

    path: Path
    setup: Setup
    checkpoints: list[Checkpoint]
    outcome: Checkpoint
    stop_reason: str
    partial: bool
    tasks_without_votes: int
    tasks_exhausted: int
    logged_answers: int  # from workers and from models
    summary: Event  # all of `run_finished`; empty if the log ends before it
    read_ahead: Detail | None = None
    changes: Changes = field(default_factory=Changes)
    service: Service | None = None  # as its summary has it
    by_question: dict[str, dict[str, float | None]] = field(default_factory=dict)

    def figure(self, criterion: Criterion) -> float | None:
        if criterion.question is not None:
            return self.by_question.get(criterion.question, {}).get(criterion.overall.name)
        if criterion.of_labels:
            return self.outcome.figure(criterion)
        match criterion:
            case criteria.SPENT:
                return self.outcome.spent
            case criteria.VOTES:
                return self.outcome.votes
            case criteria.HOURS:
                return self.outcome.seconds / 3600 if self.setup.timed else None
        return criterion.within(self.service)

    @property
    def overrun(self) -> float:
        """Money spent past the budget."""
        budget = self.setup.budget
        return 0.0 if budget is None else max(round(self.outcome.spent - budget, 6), 0.0)

    @cached_property
    def detail(self) -> Detail:
        """Vote-level aggregates. In a comparison they cost a second pass, made on first use."""
        return self.read_ahead or read_detail(self.path)


def read_run(path: Path) -> LoggedRun | None:
    """Check every line of a log and summarise it. None if it ends within its first line."""
    reader = _Reader()
    cut = scan(path, reader.handlers)
    if reader.setup is None:
        return None
    partial = cut or reader.outcome is None
    counted = Checkpoint(reader.seconds, reader.spent, reader.votes, 0, None)
    return LoggedRun(
        path=path,
        setup=reader.setup,
        checkpoints=reader.checkpoints,
        outcome=reader.outcome or (reader.checkpoints[-1] if reader.checkpoints else counted),
        stop_reason="partial" if partial else reader.stop_reason,
        partial=partial,
        tasks_without_votes=reader.without_votes,
        tasks_exhausted=reader.exhausted,
        logged_answers=reader.votes + reader.model_answers,
        summary=reader.summary,
        read_ahead=detail_of(reader.recorder) if reader.recorder else None,
        changes=reader.changes,
        service=reader.service,
        by_question=reader.by_question,
    )


class _Reader:
    """Converts values as they pass, so that a wrong one is blamed on its own line."""

    def __init__(self) -> None:
        self.setup: Setup | None = None
        self.outcome: Checkpoint | None = None
        self.checkpoints: list[Checkpoint] = []
        self.measure = self.stop_reason = ""
        self.votes = self.model_answers = self.without_votes = self.exhausted = 0
        self.spent = self.seconds = 0.0
        self.summary: Event = {}
        self.recorder: Recorder | None = None
        self.changes = Changes()
        self.service: Service | None = None
        self.by_question: dict[str, dict[str, float | None]] = {}
        self.handlers = {
            "run_started": self.start,
            "vote": self.vote,
            "model_answer": self.model_answer,
            "wages_paid": self.wages_paid,
            "vote_amended": self.amended,
            "budget_topped_up": self.topped_up,
            "class_added": self.class_added,
            "checkpoint": self.checkpoint,
            "run_finished": self.finish,
        }

    def start(self, event: Event) -> None:
        self.setup = Setup.from_event(event)
        self.measure = self.setup.measure
        # A lone run is sure to be shown, so its detail is gathered in this same pass.
        if not event.get("comparison"):
            self.recorder = Recorder()
            self.recorder.start(event)
            self.handlers.update(self.recorder.handlers() | self.handlers)

    def vote(self, event: Event) -> None:
        self.votes += 1
        self.spent += event["cost"]
        if event["time"] > self.seconds:
            self.seconds = event["time"]
        if "unasked" in event:
            self._unasked(event)
        if self.recorder:
            self.recorder.vote(event)

    def model_answer(self, event: Event) -> None:
        self.model_answers += 1
        if "cost" in event:  # one that was given has none
            self.spent += event["cost"]
            self.seconds = max(self.seconds, event["time"])
        if "unasked" in event:
            self._unasked(event)
        if self.recorder:
            self.recorder.model_answer(event)

    def wages_paid(self, event: Event) -> None:
        self.spent += event["cost"]
        if self.recorder:
            self.recorder.wages_paid(event)

    def _unasked(self, event: Event) -> None:
        self.changes.unasked += 1
        self.changes.unasked_cost += event["cost"]

    def amended(self, event: Event) -> None:
        if event["label"] is None:
            self.changes.deleted += 1
        elif event["was"] is None:  # restored
            self.changes.deleted -= 1
        else:
            self.changes.edited += 1
        if self.recorder:
            self.recorder.amended(event)

    def topped_up(self, event: Event) -> None:
        self.changes.topped_up += event["amount"]
        if setup := self.setup:
            budget, each = float(event["budget"]), setup.votes_per_task
            each = round(each * budget / setup.budget, 6) if each and setup.budget else None
            self.setup = replace(setup, budget=budget, votes_per_task=each)

    def class_added(self, event: Event) -> None:
        self.changes.classes.append(str(event["label"]))
        if self.recorder:
            self.recorder.add_class(event["label"], event.get("question"))

    def checkpoint(self, event: Event) -> None:
        self.checkpoints.append(self._checkpoint(event, event["time"]))

    def finish(self, event: Event) -> None:
        self.outcome = self._checkpoint(event, event["duration"] or 0)
        self.stop_reason = str(event["stop_reason"])
        self.summary = event
        self.service = _SERVICE.validate_python(event) if "tasks_unserved" in event else None
        keys = (self.measure, *(criterion.name for criterion in criteria.DISTANCES))
        for name, own in (event.get("by_question") or {}).items():
            self.by_question[name] = {key: _optional(own.get(key)) for key in keys}
        self.without_votes = int(event.get("tasks_without_votes") or 0)
        self.exhausted = int(event.get("tasks_exhausted") or 0)

    def _checkpoint(self, event: Event, seconds: float) -> Checkpoint:
        return Checkpoint(
            seconds=float(seconds),
            spent=float(event["spent"]),
            votes=int(event["votes"]),
            tasks=int(event["tasks"]),
            score=_optional(event.get(self.measure)),
            rmse=_optional(event.get("rmse")),
            within_one=_optional(event.get("within_one")),
        )


def _optional(value: Any) -> float | None:
    return None if value is None else float(value)
