"""All that a live job needs of a platform."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from adaptive.data.errors import AdaptiveCrowdError
from adaptive.data.question import QuestionSpec

CROWD, EXPERT = "crowd", "expert"

Settings = dict[str, Any]
Said = Mapping[str, str]  # a class for each question that has one answer, by its name in the rubric


class PlatformError(AdaptiveCrowdError):
    """The server refused, or answered what we cannot read."""


class UnavailableError(PlatformError):
    """The server is busy or out of reach, so a later try may succeed."""


class Answer(NamedTuple):
    """Nobody has the same `worker` id in two pools."""

    id: str
    worker: str
    pool: str
    labels: Said
    seconds: float | None = None
    skipped: bool = False
    imported: bool = False  # it came with its task, so it was not given here
    marked: bool = False  # a person has marked it as right
    time: float = 0.0  # when it was given, in seconds since 1970


class Prediction(NamedTuple):
    labels: Said
    confidence: float | None


class Task(NamedTuple):
    answers: Sequence[Answer]  # oldest first
    predictions: Mapping[str, Prediction]  # by model


class Account(NamedTuple):
    """Somebody who may open the crowd's project."""

    worker: str  # as in their answers
    names: Sequence[str]  # all that a team file may call them; the first is shown
    last_active: float | None = None  # anywhere on the server, in seconds since 1970


class Change(NamedTuple):
    """One write to the server. `before` is what it replaces, and empty if it makes something."""

    purpose: str  # what is done, in words that follow "would": "park a task"
    target: str
    before: Settings
    after: Settings


class Platform(Protocol):
    """Only `apply` writes. A job reads, decides, saves what it will replace, and then applies."""

    def identity(self) -> Settings:
        """What must be the same for a job to be resumed, by the flag that sets it."""

    def rubric(self) -> list[QuestionSpec]:
        """What people are asked, as last read. A lone question has no name, unless it is a tag."""

    def accounts(self) -> list[Account]:
        """As they stand. The job's own has no `last_active`, as the job itself keeps that fresh."""

    def check_free(self) -> None:
        """Refuse a new job on a project that another has changed and not restored."""

    def recall(self, notes: Settings) -> None:
        """Before the first `read`, which may add to `notes`. The job keeps them."""

    def read(self, *, afresh: bool) -> Mapping[str, Task]:
        """Every task as it stands. Unless `afresh`, deletions may go unnoticed."""

    def parking(self, tasks: Collection[str]) -> list[Change]:
        """What closes these tasks to the crowd."""

    def adding(self, tasks: Sequence[Settings]) -> list[Change]:
        """What adds tasks with these fields, parked from the first moment."""

    def changes(self, wanted: Mapping[tuple[str, str], int]) -> list[Change]:
        """What leaves just these votes open, by task and pool, beyond the answers last read."""

    def undoing(self, saved: Mapping[str, Settings]) -> list[Change]:
        """What puts back each target's first `before`."""

    def apply(self, changes: Sequence[Change]) -> None:
        """Make changes of one purpose, in bulk. If this fails, `read` shows which were made."""
