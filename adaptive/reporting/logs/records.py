"""A log's votes and tasks as packed arrays: 36 bytes a vote, 12 a decision and 52 a task.

Each of several questions adds 4 bytes to a vote, and 32 to a task.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count, repeat
from math import nan
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.question import QuestionSpec
from adaptive.log.writing import Event

Column = NDArray[Any]
_ACTIONS = {"batch", "filter", "correct_label", "stop"}
_MOST_REASONS = 200  # a plug-in may give each task its own


def _layout(**fields: str) -> tuple[Callable[..., bytes], np.dtype[Any]]:
    dtype = np.dtype([(name, f"={code}") for name, code in fields.items()])
    return Struct("=" + "".join(fields.values())).pack, dtype


_pack_vote, _VOTE = _layout(
    time="d", cost="d", seconds="f", task="i", worker="i", line="i", label="i"
)
_pack_answer, _ANSWER = _layout(time="d", cost="d", votes_before="i", line="i")
_pack_arrival, _ARRIVAL = _layout(time="d", delta="d", task="i", truth="i")
_pack_other, _OTHER = _layout(time="d", task="i")
_pack_mark, _MARK = _layout(task="i", label="i", votes_before="i")
_pack_label, _LABEL = _layout(confidence="d", delta="d", task="i", label="i", votes="i")


def rubric_of(start: Event) -> list[QuestionSpec]:
    """The questions of a `run_started`. It lists none for a job with one that has no order."""
    return [
        QuestionSpec(
            tuple(map(str, question["classes"])),
            str(question["name"]),
            tuple(map(float, question.get("values") or ())) or None,
            question.get("tag_of"),
        )
        for question in start.get("questions") or ()
    ]


@dataclass(frozen=True)
class Records:
    """Ids are numbered as they first appear. An unknown class is -1, an unknown number NaN.

    With several questions, every class here is unknown and a task's δ is its smallest. `each`
    gives them for one question at a time.
    """

    votes: Column
    model_answers: Column  # those that were bought
    wages: Column  # shaped like those. A team's votes share its wages, by the time that they took
    other_answers: Column  # all but bought votes: models', pre-labels and those that were given
    arrivals: Column
    labels: Column
    marks: Column  # a task's label at each change of stage
    reasons: Counter[tuple[str, str]]  # for those changes, by action
    blocks: Counter[str | None]  # by fallback
    task_ids: list[str]
    workers: list[str]
    classes: list[str]
    lines: list[tuple[str, str]]  # the kind and the pool behind each vote's `line`
    roles: dict[str, str]  # by pool
    appraisals: dict[str, tuple[float, bool]]  # by worker: skill, and whether a likely spammer
    leans: dict[str, float]  # by worker, in the scales' own units
    hourly_wages: dict[str, float]  # by team
    too_late: list[int]  # tasks that an older log lists though they came after its end
    fee: float
    start: float | None  # None when the log has no real clock
    rubric: list[QuestionSpec]
    # With several questions, a column for each beside `votes`, `arrivals` and `labels`.
    parts: tuple[Column, Column, Column] | None = None

    def each(self) -> Iterator["Records"]:
        """The records as if the job had asked only one of its questions."""
        if self.parts is None:
            yield self
            return
        said, truth, labels = self.parts
        for place, question in enumerate(self.rubric):
            votes, arrivals = self.votes.copy(), self.arrivals.copy()
            votes["label"], arrivals["truth"] = said[:, place], truth[:, place]
            yield replace(
                self,
                votes=votes,
                arrivals=arrivals,
                labels=labels[:, place],
                classes=[*question.classes],
                rubric=[question],
                parts=None,
            )

    @property
    def tasks(self) -> int:
        return len(self.task_ids)

    def of_kind(self, kind: str) -> Column:
        """A mask over the votes."""
        mask: Column = np.array([k == kind for k, _ in self.lines], dtype=bool)[self.votes["line"]]
        return mask

    def of_pools(self, pools: Collection[str]) -> Column:
        """A mask over the votes."""
        mask: Column = np.array([p in pools for _, p in self.lines], bool)[self.votes["line"]]
        return mask

    def by_task(self, field: str, unknown: float) -> Column:
        """A field of the arrivals, indexed by task."""
        values = np.full(self.tasks, unknown, dtype=self.arrivals.dtype[field])
        values[self.arrivals["task"]] = self.arrivals[field]
        return values


class Recorder:
    """Packing checks each value's type as it passes, so a wrong one is blamed on its own line."""

    def __init__(self) -> None:
        self._votes, self._arrivals, self._labels = bytearray(), bytearray(), bytearray()
        self._answers, self._marks = bytearray(), bytearray()
        self._wages, self._others = bytearray(), bytearray()
        self._paid: dict[str, Column] = defaultdict(lambda: np.zeros(2))  # money and hours
        self._too_late: list[int] = []
        self._reasons, self._blocks = Counter[tuple[str, str]](), Counter[str | None]()
        self._tasks: dict[str, int] = defaultdict(count().__next__)
        self._workers: dict[str, int] = defaultdict(count().__next__)
        self._lines: dict[tuple[str, str], int] = defaultdict(count().__next__)
        self._classes: dict[str | None, int] = defaultdict(count().__next__, {None: -1})
        self._roles: dict[str, str] = {}
        self._appraisals: dict[str, tuple[float, bool]] = {}
        self._leans: dict[str, float] = {}
        self._amended: dict[tuple[int, int], Any] = {}
        self._rubric: list[QuestionSpec] = []
        # Only with several questions: each one's classes, and what is in `Records.parts`.
        self._own: list[dict[str | None, int]] = []
        self._said, self._truths, self._own_labels = array("i"), array("i"), bytearray()
        self._fee, self._source = 0.0, ""

    def handlers(self) -> dict[str, Callable[[Event], None]]:
        return {
            "run_started": self.start,
            "vote": self.vote,
            "model_answer": self.model_answer,
            "wages_paid": self.wages_paid,
            "vote_recorded": self._answered,
            "label_known": self._answered,
            "vote_amended": self.amended,
            "worker_appraised": self._appraised,
            "decided": self._decided,
            "block_closed": self._block_closed,
            "task_arrived": self._arrived,
            "task_labelled": self._labelled,
        }

    def start(self, event: Event) -> None:
        terms = event.get("terms") or {}
        self._fee = float(terms.get("fee") or 0)
        self._roles = {pool["name"]: pool.get("role", "crowd") for pool in terms.get("pools", ())}
        self._source = event["source"]["kind"]
        for name in event.get("classes") or ():
            self.add_class(name)
        self._rubric = rubric_of(event)
        for question in self._rubric * (len(self._rubric) > 1):
            self._own.append({None: -1} | {name: n for n, name in enumerate(question.classes)})

    def add_class(self, name: str, question: str | None = None) -> None:
        self._classes[name]  # numbers the classes in the user's order
        for place, own in enumerate(self._own):
            if (spec := self._rubric[place]).name == question:
                own[name] = len(spec.classes)
                self._rubric[place] = replace(spec, classes=(*spec.classes, name))

    def _numbers(self, labels: list[str | None] | None) -> list[int]:
        """Each question's class."""
        if labels is None:
            return [-1] * len(self._own)
        if not isinstance(labels, list):
            raise TypeError(labels)
        return [own[label] for own, label in zip(self._own, labels, strict=True)]

    def _set_apart(self, labels: list[str | None] | None, rows: "array[int]") -> int:
        rows.extend(self._numbers(labels))
        return -1

    def vote(self, event: Event) -> None:
        label = event.get("label")
        self._votes += _pack_vote(
            event["time"],
            event["cost"],
            event.get("seconds") or 0,
            self._tasks[event["task"]],
            self._workers[event["worker"]],
            self._lines[event["kind"], event["pool"]],
            self._set_apart(label, self._said) if self._own else self._classes[label],
        )

    def amended(self, event: Event) -> None:
        if event["worker"] in self._workers:  # a vote bought elsewhere is not among the records
            vote = self._tasks[event["task"]], self._workers[event["worker"]]
            label = event["label"]
            self._amended[vote] = self._numbers(label) if self._own else self._classes[label]

    def _appraised(self, event: Event) -> None:
        self._appraisals[event["worker"]] = float(event["skill"]), bool(event["likely_spammer"])
        if event.get("lean") is not None:
            self._leans[event["worker"]] = float(event["lean"])

    def wages_paid(self, event: Event) -> None:
        line = self._lines["wages", event["pool"]]
        self._wages += _pack_answer(event["time"], event["cost"], 0, line)
        self._paid[event["pool"]] += event["cost"], event["hours"]

    def _answered(self, event: Event) -> None:
        self._others += _pack_other(event["time"], self._tasks[event["task"]])

    def model_answer(self, event: Event) -> None:
        self._answered(event)
        if "cost" in event:
            line, votes = self._lines["model", event["model"]], len(self._votes) // _VOTE.itemsize
            self._answers += _pack_answer(event["time"], event["cost"], votes, line)

    def _decided(self, event: Event) -> None:
        if event["action"] not in _ACTIONS:
            return
        tasks, why = event["tasks"], (event["action"], str(event["reason"]))
        labels = event.get("labels") or repeat(None)
        self._marks += b"".join(
            map(
                _pack_mark,
                map(self._tasks.__getitem__, tasks),
                map(self._classes.__getitem__, labels),
                repeat(len(self._votes) // _VOTE.itemsize),
            )
        )
        if why in self._reasons or len(self._reasons) < _MOST_REASONS:
            self._reasons[why] += len(tasks)

    def _block_closed(self, event: Event) -> None:
        self._blocks[None if event.get("delta") is not None else str(event.get("fallback"))] += 1

    def _arrived(self, event: Event) -> None:
        delta, truth = event.get("true_delta"), event.get("truth")
        if "prelabel" in event:
            self._answered(event)
        if "after_end" in event:
            self._too_late.append(self._tasks[event["task"]])
        self._arrivals += _pack_arrival(
            event["time"],
            nan if delta is None or self._own else delta,
            self._tasks[event["task"]],
            self._set_apart(truth, self._truths) if self._own else self._classes[truth],
        )

    def _labelled(self, event: Event) -> None:
        confidence, delta = event.get("confidence"), event["delta"]
        if self._own:
            task, numbers = self._tasks[event["task"]], self._numbers(event["label"])
            for row in zip(event["confidence"], delta, numbers, event["answers"], strict=True):
                self._own_labels += _pack_label(*row[:2], task, *row[2:])
            self._labels += _pack_label(nan, min(delta), task, -1, event["votes"])
            return
        self._labels += _pack_label(
            nan if confidence is None else confidence,
            nan if delta is None else delta,
            self._tasks[event["task"]],
            self._classes[event.get("label")],
            event["votes"],
        )

    def records(self) -> Records:
        votes, arrivals = np.frombuffer(self._votes, _VOTE), np.frombuffer(self._arrivals, _ARRIVAL)
        answers = np.frombuffer(self._answers, _ANSWER)
        parts, said = None, votes["label"]
        if width := len(self._own):
            said, truth = (
                np.asarray(rows).reshape(-1, width) for rows in (self._said, self._truths)
            )
            parts = said, truth, np.frombuffer(self._own_labels, _LABEL).reshape(-1, width)
        for at in np.flatnonzero(np.isin(votes["task"], [task for task, _ in self._amended])):
            said[at] = self._amended.get((votes["task"][at], votes["worker"][at]), said[at])
        for team, (money, _) in self._paid.items():
            own = np.isin(
                votes["line"], [n for (_, pool), n in self._lines.items() if pool == team]
            )
            seconds = votes["seconds"][own].astype(float)
            votes["cost"][own] = money * seconds / (seconds.sum() or 1)
        paid_at, start = np.append(votes["time"], answers["time"]), 0.0
        if self._source == "live" and len(paid_at):  # its clock may be the calendar's
            start = float(arrivals["time"].min(initial=paid_at.min()))
        timed = self._source != "replay" and paid_at.max(initial=start) > start
        return Records(
            votes=votes,
            model_answers=answers,
            wages=np.frombuffer(self._wages, _ANSWER),
            other_answers=np.frombuffer(self._others, _OTHER),
            arrivals=arrivals,
            labels=np.frombuffer(self._labels, _LABEL),
            marks=np.frombuffer(self._marks, _MARK),
            reasons=self._reasons,
            blocks=self._blocks,
            task_ids=list(self._tasks),
            workers=[str(worker) for worker in self._workers],
            classes=[str(name) for name in self._classes if name is not None],
            lines=[(str(kind), str(pool)) for kind, pool in self._lines],
            roles=self._roles,
            appraisals=self._appraisals,
            leans=self._leans,
            hourly_wages={team: paid[0] / (paid[1] or 1) for team, paid in self._paid.items()},
            too_late=self._too_late,
            fee=self._fee,
            start=start if timed else None,
            rubric=self._rubric,
            parts=parts,
        )
