"""What reading a vote file gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats
from adaptive.data.question import QuestionSpec
from adaptive.data.votes import NO_LABEL

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class VoteFile:
    """The kept votes in file order, as indices into `tasks`, `workers` and the classes.

    A vote is one person's work on one task. With several questions, `label` is votes × questions,
    with NO_LABEL where one was skipped. `records` and `dropped` count answers to single questions.
    `seconds`, `finished_at` and `price` have an entry for each vote, NaN where unknown, or are None
    if the file has none.
    """

    layout: str
    tasks: list[str]
    workers: list[str]
    rubric: list[QuestionSpec]  # a scale has its classes even where nobody chose them
    task: Codes
    worker: Codes
    label: Codes
    records: int
    dropped: dict[str, int]
    warnings: list[str]
    # By question and then by task, which may be in `unvoted`.
    golds: dict[str, dict[str, str]] = field(default_factory=dict)
    seconds: Floats | None = None  # a page's time is shared out over the page
    finished_at: Floats | None = None  # UTC epoch seconds; the start, if the file has no end
    price: Floats | None = None  # in the file's currency, shared out as `seconds` is
    unvoted: list[str] = field(default_factory=list)  # named, but with no kept vote
    columns: dict[str, str] = field(default_factory=dict)  # where each part was read from
    contents: dict[str, dict[str, Any]] = field(default_factory=dict)  # what each task showed
    paid_in_vain: int = 0  # the dropped records that cost money all the same
    tried: list[tuple[str, str]] = field(default_factory=list)  # task and worker, with no vote
    blank: list[tuple[str, str]] = field(default_factory=list)  # those with only empty labels
    # Of votes in memory: `tasks`, `workers` and `classes` as they were given, by role.
    given: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def classes(self) -> list[str]:
        """The first question's, as is `gold`."""
        return [*self.rubric[0].classes]

    @property
    def gold(self) -> dict[str, str]:
        return self.golds.get(self.rubric[0].name, {})

    @property
    def labels(self) -> Codes:
        """Votes × questions, even for one question."""
        return self.label.reshape(len(self.task), len(self.rubric))

    def of(self, question: int) -> "VoteFile":
        """One question's votes. Its `tasks`, `workers` and counts of records are the file's."""
        rows = self.labels[:, question] != NO_LABEL
        columns = ("task", "worker", "seconds", "finished_at", "price")
        own = {name: part[rows] for name in columns if (part := getattr(self, name)) is not None}
        label = self.labels[rows, question]
        return replace(self, rubric=[self.rubric[question]], label=label, **own)

    def workers_of(self, tasks: list[str]) -> dict[str, set[str]]:
        """Who has had each of these tasks, whether or not that gave a vote."""
        found: dict[str, set[str]] = {task: set() for task in tasks}
        wanted = np.array([task in found for task in self.tasks], bool)[self.task]
        for task, worker in np.c_[self.task[wanted], self.worker[wanted]].tolist():
            found[self.tasks[task]].add(self.workers[worker])
        for name, who in self.tried:
            if name in found:
                found[name].add(who)
        return found


def squeezed(labels: NDArray[Any]) -> NDArray[Any]:
    """Rows × questions, or a plain column for one question."""
    return labels[:, 0] if labels.shape[1] == 1 else labels


def renumbered(file: VoteFile, numbers: Sequence[Mapping[str, int]]) -> Codes:
    """Its labels, given the new number of each question's classes."""
    columns = [
        np.array([*(own[name] for name in spec.classes), NO_LABEL], np.int32)[label]
        for spec, own, label in zip(file.rubric, numbers, file.labels.T, strict=True)
    ]
    return squeezed(np.column_stack(columns))


_NONE = np.empty(0, np.int32)
NO_VOTES = VoteFile("long", [], [], [QuestionSpec(())], _NONE, _NONE, _NONE, 0, {}, [])
