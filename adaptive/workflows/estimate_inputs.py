"""What `estimate` needs beside the table: the order of the votes, groups, and a run's own log."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.question import Question
from adaptive.data.table import GOLD, KNOWN, PRELABELS, Table
from adaptive.estimators.fair_votes import Order
from adaptive.io.loader import Dataset, load
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import header_key
from adaptive.io.tables.frames import Data, as_text
from adaptive.io.tables.spelling import composed, listed, lookalikes, loose, natural_key, shown
from adaptive.io.votes.in_memory import Columns
from adaptive.log.reading import LOG_NAME, scan
from adaptive.log.writing import Event

_TIED = 0.05  # of the votes may share a time with another on their task, and the times still serve
_WINS = {
    **dict.fromkeys(("left", "a", "modela", "responsea", "first"), 1.0),
    **dict.fromkeys(("right", "b", "modelb", "responseb", "second"), 0.0),
    **dict.fromkeys(("tie", "draw", "equal", "same", "both", "neither"), 0.5),
    **dict.fromkeys(("bothgood", "bothbad", "tiebothbad"), 0.5),
}


def load_job(votes: Data, reading: ReadOptions, **beside: Data) -> Dataset:
    """As `load`, but `votes` may be nothing yet, or a run's folder or log."""
    if isinstance(votes, str | Path):
        log = path if (path := Path(votes)).name == LOG_NAME else path / LOG_NAME
        if log.is_file():
            return _Run(log).load(reading, beside)
    return load(Columns([], [], []) if votes is None else votes, reading, under_way=True, **beside)


def texts_of(table: Table) -> list[str]:
    """The ids by which files know the tasks."""
    return [composed(as_text(task).strip()) for task in table.tasks]


def orders_of(data: Dataset) -> list[Order]:
    """Each question's votes by their times, and else as the file has them."""
    file, number = data.file, {text: at for at, text in enumerate(texts_of(data.table))}
    task = np.array([number[text] for text in file.tasks], np.int64)[file.task]
    times: Floats = np.zeros(len(task))
    timed = False
    if file.finished_at is not None and np.isfinite(file.finished_at).all():
        times = file.finished_at
        timed = len(np.unique(task + 1j * times)) >= len(task) - _TIED * (
            len(task) - len(file.tasks)
        )
    keys = task * len(file.workers) + file.worker
    by_key, orders = np.argsort(keys), []
    for question in data.table.questions:
        rows = question.votes.values
        own = rows[:, 0].astype(np.int64) * len(file.workers) + rows[:, 1]
        place = by_key[np.searchsorted(keys, own, sorter=by_key)]
        orders.append(Order(rows[np.lexsort((place, times[place]))], timed))
    return orders


def has_columns(data: Dataset, *names: str) -> bool:
    return {*map(header_key, names)} <= {*map(header_key, data.columns.names)}


def groups_of(data: Dataset, flag: str, *columns: str) -> tuple[list[str], list[Ints]]:
    """The values in these columns, and for each column the tasks' places among them, or -1."""
    names, texts, cells = data.columns.names, texts_of(data.table), []
    for column in columns:
        found = [at for at, name in enumerate(names) if name == column]
        found = found or [at for at, n in enumerate(names) if header_key(n) == header_key(column)]
        if len(found) != 1:
            has = f"They have {listed(names, 20)}." if names else "Give them with --tasks FILE."
            raise InputError(
                f"{flag}: the tasks need one column {shown(column)}, with one value for each task. "
                f"{has}"
            )
        cells.append([composed(as_text(data.columns.of(t)[found[0]]).strip()) for t in texts])
        if blank := cells[-1].count(""):
            data.warnings.append(f"{shown(column)} is empty for {blank:,} of the tasks.")
    values = sorted({value for own in cells for value in own} - {""}, key=natural_key)
    for alike in lookalikes(values, loose)[:3]:
        data.warnings.append(f"{flag}: {listed(alike)} look alike, but are counted apart.")
    place = {value: at for at, value in enumerate(values)}
    return values, [np.array([place.get(value, -1) for value in own], int) for own in cells]


def wins_of(question: Question) -> Floats | None:
    """What each class scores for the system on the left, if they all name a side or a tie."""
    scores = [_WINS.get(header_key(name)) for name in question.classes]
    return None if None in scores else np.array(scores, float)


class _Run:
    """The answers in a run's log. Its truth is not read."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._start: Event = {}
        self._tasks: list[str] = []
        self._votes: dict[tuple[str, str], Any] = {}
        self._labels: dict[str, dict[str, Any]] = defaultdict(dict)
        self._models: dict[str, dict[str, Any]] = defaultdict(dict)
        self._has_features = False
        events = ["task_arrived", "vote", "vote_recorded", "vote_amended", "model_answer"]
        events += ["label_known", "label_withdrawn", "features_added", "class_added"]
        scan(log, {"run_started": self._begin, **dict.fromkeys(events, self._take)})

    def _begin(self, event: Event) -> None:
        if event.get("detail") == "checkpoints":
            raise InputError(f"{self._log}: holds no votes. Give the folder that `run` wrote.")
        self._questions = event.get("questions") or [{"name": "", "classes": event["classes"]}]
        pools = (event.get("terms") or {}).get("pools", ())
        self._experts = {pool["name"] for pool in pools if pool.get("role") == "expert"}
        self._start = event

    def _take(self, event: Event) -> None:
        name, task = event["event"], str(event.get("task"))
        self._has_features |= event.get("features") is not None
        if name == "task_arrived":
            self._tasks.append(task)
            if event.get("prelabel") is not None:
                self._labels[PRELABELS][task] = event["prelabel"]
        elif name == "class_added":
            asked = [own for own in self._questions if own["name"] == event.get("question")]
            (asked or self._questions)[0]["classes"].append(event["label"])
        elif name == "model_answer":
            self._models[event["model"]][task] = event["probabilities"]
        elif name == "label_withdrawn":
            self._labels[KNOWN].pop(task, None)
        elif name == "label_known" or event.get("pool") in self._experts:
            self._labels[KNOWN if name == "label_known" else GOLD][task] = event["label"]
        elif name != "features_added":
            self._votes[task, event["worker"]] = event["label"]

    def _each(self, answer: Any) -> list[Any]:
        """An entry for each question."""
        return [answer] if len(self._questions) == 1 else answer or [None] * len(self._questions)

    def load(self, reading: ReadOptions, beside: dict[str, Data]) -> Dataset:
        if not self._start:
            raise InputError(f"{self._log}: is empty. Repeat the run.")
        tasks, questions = {*self._tasks}, self._questions  # gold questions are not among them
        rows = [
            (task, worker, question["name"], label)
            for (task, worker), answer in self._votes.items()
            for question, label in zip(questions, self._each(answer), strict=True)
            if task in tasks and label is not None
        ]
        names = ("task", "worker", "question", "label")
        votes = {name: [row[at] for row in rows] for at, name in enumerate(names)}
        if len(questions) == 1:
            del votes["question"]
            beside["classes"] = beside["classes"] or questions[0]["classes"]
        scales = {
            q["name"] * (len(questions) > 1): q["classes"] for q in questions if q.get("values")
        }
        if reading.questions:
            scales = {name: scales[name] for name in reading.questions if name in scales}
        reading = replace(reading, scale=reading.scale or scales)
        beside["tasks"] = {"task": self._tasks} if beside["tasks"] is None else beside["tasks"]
        data = load(votes, reading, name=str(self._log), under_way=True, **beside)
        table = data.table
        table.add_tasks(unlisted := [task for task in self._tasks if task not in table.task_index])
        data.task_ids.extend(unlisted)
        for question in table.questions:
            at = [own["name"] for own in questions].index(question.name) if questions[1:] else 0
            self._add(table, question, at)
        if self._has_features and self._start["policy"]["name"] != "fixed":
            table.add_features([], np.empty((0, 1)))  # only that the policy had them matters
        in_order = np.arange(len(data.file.task), dtype=float)
        return replace(data, file=replace(data.file, finished_at=in_order))

    def _add(self, table: Table, question: Question, at: int) -> None:
        classes, index = self._questions[at]["classes"], table.task_index
        for name in classes if question.values is None else ():
            if name not in question.classes:
                question.add_class(name)
        if self._questions[at].get("tag_of") is not None:
            question.spec = replace(question.spec, tag_of=self._questions[at]["tag_of"])
        number = {name: n for n, name in enumerate(question.classes)}
        if not number.keys() >= {*classes}:
            raise InputError(f"{self._log}: the scale must have the run's {listed(classes)}.")
        for name, answers in (*self._models.items(), *self._labels.items()):
            said = {t: own for t, each in answers.items() if (own := self._each(each)[at])}
            if not (tasks := [index[task] for task in said]):
                continue
            if answers is self._models.get(name):
                rows = np.zeros((len(tasks), len(number)))
                for row, chances in zip(rows, said.values(), strict=True):
                    row[[number[n] for n in classes[: len(chances)]]] = chances
                question.add_model(name, Answers.of_model(tasks, table.model(name), rows))
            elif name == PRELABELS:
                labels = [*map(number.__getitem__, said.values())]
                question.add_model(name, Answers.of(tasks, table.model(name), labels))
            else:
                labels = [*map(number.__getitem__, said.values())]
                question.add_final(Answers.of(tasks, table.buyer(name), labels))
