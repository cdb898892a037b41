"""What a layout hands to the tally, and why a record may be no vote."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from adaptive.io.tables.table import TextTable

# In order: a record is dropped for the first reason that applies.
REASONS = {
    "blank_row": "empty",
    "repeated_header": "repeating the header",
    "other_workflow": "from another workflow",
    "other_version": "from a version of the workflow with other answers",
    "duplicate_record": "exported twice",
    "cancelled": "cancelled by the worker",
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


def in_words(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {REASONS[reason]}" for reason, count in dropped.items() if count)


Record = tuple[int, list[str]]
"""A row number, and the task, worker, label and details. Plain, as there may be millions."""

Detail = Literal["drop", "gold", "started", "finished", "seconds", "milliseconds", "price", "page"]
"""`drop` is a key of `REASONS`, or empty. The records of one `page` share its time and price."""


class Mention(str):
    """A task that the file names without a record for it."""

    def __init__(self, task: str) -> None:
        self.task = task  # which may remember how it was written


@dataclass(frozen=True)
class Records:
    """A file's votes as written. An item that names no task of this job is just its reason.

    `columns` says where the task, worker, label and details came from. The layout may add to
    `warnings` and `contents` until `items` is exhausted.
    """

    layout: str
    place: str
    columns: dict[str, str]
    items: Iterable[Record | str]
    details: tuple[Detail, ...] = ()
    warnings: list[str] = field(default_factory=list)
    month_first: bool = False  # the platform is known to write 4 March as 3/4
    row_noun: str = "row"
    contents: dict[str, dict[str, Any]] = field(default_factory=dict)  # what each task showed
    table: TextTable | None = (
        None  # if each row is a vote, so that its other columns can be compared
    )

    @property
    def how_to_choose_labels(self) -> str:
        if self.layout == "wide":
            return "Name only the raters' columns with --worker-column."
        if "question" in self.columns:
            return "Choose the question that has classes with --question NAME."
        return "Choose the column of class labels with --label-column NAME."

    def where(self, row: int) -> str:
        return f"{self.place}, {self.row_noun} {row}"
