"""What a layout makes of a file: its answers as they were written, and notes on the reading."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, NamedTuple

from adaptive.io.tables.columns import Role
from adaptive.io.tables.grids import Row
from adaptive.io.tables.spelling import listed
from adaptive.io.tables.table import TextTable

# In order: a record is dropped for the first reason that applies.
REASONS = {
    "blank_row": "empty",
    "repeated_header": "repeating the header",
    "other_workflow": "from another workflow",
    "other_version": "from a version of the workflow with other answers",
    "duplicate_record": "exported twice",
    "cancelled": "cancelled by the worker",
    "draft": "never submitted",
    "rejected": "rejected in review",
    "expired": "expired",
    "skipped": "skipped by the worker",
    "preview": "from a preview or test of the survey",
    "spam": "marked as spam",
    "tainted": "from an untrusted worker",
    "reference_answer": "giving a reference answer",
    "multi_label": "with several labels",
    "missing_marker": "marked as missing",
    "no_task": "with no task id",
    "no_worker": "with no worker id",
    "no_label": "with no label",
    "repeat_pair": "repeating a worker's vote on a task",
}
# Work that was handed in and not refused, and so is owed for although it gives no vote.
PAID = frozenset(
    {"tainted", "multi_label", "missing_marker", "no_task", "no_worker", "no_label", "repeat_pair"}
)

MEASURES = ("started", "finished", "seconds", "milliseconds", "price")
_PARTS = ("task", "worker", "label", "gold", *MEASURES, "page", "drop")  # in `Answer`'s order

Headers = tuple[tuple[str, ...], ...]  # in ranks, as a `Role` has them
Contents = dict[str, dict[str, Any]]  # by task, and then by the field's name as it was uploaded


@dataclass(slots=True)
class Answer:
    """One record of a file, as text. A part that the file lacks is empty."""

    row: int
    task: str
    worker: str
    label: str
    gold: str = ""
    started: str = ""
    finished: str = ""
    seconds: str = ""
    milliseconds: str = ""
    price: str = ""
    page: str = ""  # the answers of one page share its time and price
    drop: str = ""  # a key of `REASONS`
    id: str = ""  # the platform's own, by which a second copy is known
    question: str = ""


@dataclass
class Records:
    """A file's answers, which can be gone through once. The notes are complete only after that."""

    layout: str
    place: str
    columns: dict[str, str] = field(default_factory=dict)  # where each part was read from
    table: TextTable | None = None
    answers: Iterable[Answer] = ()
    warnings: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)  # the records that name no task here
    mentioned: list[str] = field(default_factory=list)  # tasks that may have no record
    contents: Contents = field(default_factory=dict)  # what each task showed
    questions: dict[str, str] = field(default_factory=dict)  # in order, each with its header
    tag_of: dict[str, str] = field(default_factory=dict)  # the group of each yes-or-no tick box
    has_pages: bool = False
    month_first: bool = False  # the platform is known to write 4 March as 3/4
    row_noun: str = "row"
    selected: dict[str, int] = field(default_factory=dict)  # each part's column in `table`

    @classmethod
    def of(
        cls, layout: str, table: TextTable, columns: Sequence[int], **details: Headers
    ) -> "Records":
        """A row for each answer. `columns` hold its task, worker and label.

        `details` gives the usual headers of any other parts of an `Answer`.
        """
        records = cls(layout, table.place, table=table)
        selected = records.selected = dict(zip(_PARTS, columns, strict=False))
        for part, names in details.items():
            free = ["" if at in selected.values() else name for at, name in enumerate(table.header)]
            found = Role(part, names).candidates(free)
            if len(found) == 1:
                selected[part] = found[0]
            elif found:
                records.warn(
                    f"{listed([free[at] for at in found])} seem to hold the same thing, so none "
                    "was read. Rename or remove all but one."
                )
        records.columns = {part: table.header[at] for part, at in selected.items()}
        records.has_pages = "page" in selected
        records.answers = (Answer(row, *cells) for row, cells in records.rows(records._parts()))
        return records

    def with_cells(self, *columns: int | None) -> Iterator[tuple[Answer, list[str]]]:
        """Each row's answer, for a layout to finish, and its cells in some other columns."""
        end = len(parts := self._parts())
        for row, cells in self.rows([*parts, *columns]):
            yield Answer(row, *cells[:end]), cells[end:]

    def rows(self, columns: Sequence[int | None]) -> Iterator[Row]:
        """The pass that counts: it notes the table's warnings and the rows that it passes over."""
        assert self.table
        yield from self.table.rows(columns)
        self.dropped["blank_row"] += self.table.blank_rows
        self.dropped["repeated_header"] += self.table.repeated_headers
        self.warnings += self.table.warnings

    def _parts(self) -> list[int | None]:
        last = max(map(_PARTS.index, self.selected))
        return [self.selected.get(part) for part in _PARTS[: last + 1]]

    def asking(self, questions: Mapping[str, str]) -> "Records":
        """Name the questions, each with its header or none. The tally notes those that it reads."""
        self.questions = dict(questions)
        self.columns["label" if any(questions.values()) else "question"] = ""
        return self

    def spread(
        self, answer: Answer, labels: Iterable[str], golds: Iterable[str] = ()
    ) -> Iterator[Answer]:
        """One person's work on a task as an answer to each question. Each replaces the last."""
        for answer.question, answer.label, answer.gold in zip(
            self.questions, labels, chain(golds, repeat("")), strict=False
        ):
            yield answer

    def giving(self, answers: Iterable[Answer]) -> "Records":
        self.answers = answers
        return self

    def warn(self, doubt: str, row: int | None = None) -> None:
        self.warnings.append(f"{self.place if row is None else self.where(row)}: {doubt}")

    @property
    def how_to_choose_labels(self) -> str:
        if self.layout == "wide":
            return "Name only the raters' columns with --worker-column."
        if "question" in self.columns or len(self.questions) > 1:
            return "Choose the question that has classes with --question NAME."
        return "Choose the column of class labels with --label-column NAME."

    def where(self, row: int) -> str:
        return f"{self.place}, {self.row_noun} {row}"


class Fit(NamedTuple):
    """One way to read a plain table. It is sure if headers, flags or sums leave no doubt."""

    meaning: str
    flags: str  # which choose it
    read: Callable[[], Records]
    is_sure: bool = True


def in_words(dropped: Mapping[str, int]) -> str:
    """Counts by reason, as in `2 expired, 1 with no label`."""
    return ", ".join(f"{count:,} {REASONS[reason]}" for reason, count in dropped.items() if count)
