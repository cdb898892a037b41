"""What is asked of each task, with its answers laid out in the form in which they are read."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace

import numpy as np

from adaptive.data.answers import BARE_LABEL, Answers, spread_evenly
from adaptive.data.arrays import Column, Floats, Growing, Ints, across, chunks
from adaptive.data.votes import NO_LABEL

TAG_CLASSES = ("no", "yes")
SCORE_COLUMNS = ("score", "low", "high")  # that stand beside an ordered question's label


@dataclass(frozen=True)
class QuestionSpec:
    """What is asked. An ordered question has `values`: a rising number for each class."""

    classes: tuple[str, ...]
    name: str = ""
    values: tuple[float, ...] | None = None
    tag_of: str | None = None  # the group of tags that this is one of


Rubric = Sequence[QuestionSpec]
Label = int | tuple[int, ...]  # one answer: with several questions, a class or NO_LABEL for each


def as_rubric(given: Sequence[str] | Rubric) -> list[QuestionSpec]:
    """Bare classes stand for one unordered question."""
    specs = [spec for spec in given if isinstance(spec, QuestionSpec)]
    return specs or [QuestionSpec(tuple(map(str, given)))]


class Question:
    """Only a `Table` adds to it. A task with a negative number is a gold question."""

    def __init__(self, spec: QuestionSpec, tasks: Sized) -> None:
        self._tasks = tasks
        self.spec, self.name = spec, spec.name
        self.classes = classes = list(spec.classes)
        self.values: Floats | None = None if spec.values is None else np.array(spec.values, float)
        self.votes = Growing(np.int32, (3,))  # task, source and label, in order of arrival
        self.counts = Column(tasks, np.int32)  # votes, for each task
        self.support = Column(tasks, float, (len(classes),))
        self.popularity = np.zeros(len(classes))  # votes, for each class
        self.models: dict[str, Column] = {}
        self.guess = Column(tasks, np.int16, fill=NO_LABEL)  # the label that the models favour
        # By task and source: final answers, oldest first. A deleted one is None.
        self.vouched: dict[int, dict[int, int | None]] = {}
        self.known = Column(tasks, np.int16, fill=NO_LABEL)
        self.replies: dict[int, dict[int, int]] = {}  # to gold questions, by source and task
        self.history = np.empty((0, 3), np.int32)  # as rows of `gold`, from an earlier job
        self.gold = Growing(np.int32, (3,))  # source, right answer and answer given
        self.revised = Growing(np.int32)  # a task for each change that is not a new vote

    def add_class(self, name: str) -> None:
        """A model could not name it, so it counts as that model's least likely class did."""
        self.classes.append(name)
        self.spec = replace(self.spec, classes=tuple(self.classes))
        self.popularity = np.append(self.popularity, 0)
        self.support = self.support.remade(np.pad(self.support.values, ((0, 0), (0, 1))))
        for model, table in self.models.items():
            rows = np.column_stack([table.values, table.values.min(axis=1)])
            self.models[model] = table.remade(rows / rows.sum(axis=1, keepdims=True))

    def add_votes(self, answers: Answers) -> None:
        start, task = len(self.votes.values), answers.task
        rows = self.votes.grow_to(start + len(task))[start:]
        rows[:, 0], rows[:, 1], rows[:, 2] = task, answers.source, answers.label
        self.popularity += np.bincount(answers.label, minlength=len(self.classes))
        np.add.at(self.counts.values, task, np.int32(1))
        np.add.at(self.support.values.reshape(-1), task * len(self.classes) + answers.label, 1.0)

    def add_model(self, name: str, answers: Answers) -> None:
        """They replace its earlier answers to the same tasks."""
        tasks, rows = answers.task, answers.probabilities
        if name not in self.models:
            self.models[name] = Column(self._tasks, np.float32, (len(self.classes),), np.nan)
        table = self.models[name].values
        if rows is None:  # on a scale, doubt that is spread evenly would pull to the middle
            sure = BARE_LABEL if self.values is None else 1.0
            rows = spread_evenly(answers.label, len(self.classes), sure)
        table[tasks] = rows
        for some in (tasks[part] for part in chunks(len(tasks))):  # as there may be many classes
            total: Floats = np.nansum([model.values[some] for model in self.models.values()], 0)
            self.guess.values[some] = np.where(across(np.add, total), total.argmax(1), NO_LABEL)
        self.revised.extend(tasks)

    def probabilities_of(self, model: str) -> Floats:
        """Tasks × classes, with NaN where the model has not answered."""
        if model in self.models:
            return self.models[model].values
        return np.broadcast_to(np.float32(np.nan), (len(self._tasks), len(self.classes)))

    def add_final(self, answers: Answers) -> None:
        """The latest of a task's final answers is its known label."""
        columns = (answers.task.tolist(), answers.source.tolist(), answers.label.tolist())
        for task, source, label in zip(*columns, strict=True):
            vouched = self.vouched.setdefault(task, {})
            vouched.pop(source, None)
            vouched[source] = label
        ordinary = answers[answers.task >= 0]
        self.known.values[ordinary.task] = ordinary.label
        self.revised.extend(ordinary.task)

    def final_label(self, task: int) -> int:
        said = self.vouched.get(task, {}).values()
        standing = (label for label in reversed(said) if label is not None)
        return next(standing, NO_LABEL)

    def add_replies(self, answers: Answers) -> None:
        columns = (answers.task.tolist(), answers.source.tolist(), answers.label.tolist())
        for task, source, label in zip(*columns, strict=True):
            self.replies.setdefault(source, {})[task] = label
            if (right := self.final_label(task)) != NO_LABEL:
                self.gold.extend([(source, right, label)])

    def add_history(self, rows: Ints) -> None:
        self.history = np.vstack([self.history, rows.astype(np.int32)])
        self.gold.extend(rows)

    def label_of(self, task: int, source: int) -> int | None:
        if task < 0:
            return self.replies.get(source, {}).get(task)
        places = self._places(task, source)
        return int(self.votes.values[places[0], 2]) if len(places) else None

    def _places(self, task: int, source: int) -> Ints:
        places = np.flatnonzero(self.votes.values[:, 0] == task)
        return np.compress(self.votes.values[places, 1] == source, places)

    def amend(self, task: int, source: int, label: int | None) -> None:
        """Set or remove one person's answer. Arrays that were handed out stay as they were."""
        if task < 0:
            self._amend_reply(task, source, label)
            return
        places, rows = self._places(task, source), self.votes.values.copy()
        if label is None:
            rows = np.delete(rows, places, axis=0)
        elif len(places):
            rows[places, 2] = label
        else:
            rows = np.vstack([rows, (task, source, label)])
        self.votes, own = self.votes.remade(rows), rows[rows[:, 0] == task, 2]
        self.counts.values[task] = len(own)
        self.popularity = np.bincount(rows[:, 2], minlength=len(self.classes)).astype(float)
        # The task's denoising rested on the old answer, and is undone.
        self.support.values[task] = np.bincount(own, minlength=len(self.classes))
        if source in self.vouched.get(task, ()):
            self.vouched[task][source] = label
            self.known.values[task] = self.final_label(task)
            self.revised.extend([task])

    def _amend_reply(self, task: int, source: int, label: int | None) -> None:
        self.replies.setdefault(source, {}).pop(task, None)
        if label is not None:
            self.replies[source][task] = label
        rows = [
            (who, self.final_label(asked), said)
            for who, replies in self.replies.items()
            for asked, said in replies.items()
            if self.final_label(asked) != NO_LABEL
        ]
        self.gold = self.gold.remade(np.vstack([self.history, np.reshape(rows, (-1, 3))]))
