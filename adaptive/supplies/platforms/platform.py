"""All that a live job needs of a platform."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from adaptive.data.errors import AdaptiveCrowdError

CROWD, EXPERT = "crowd", "expert"

Settings = dict[str, Any]


class PlatformError(AdaptiveCrowdError):
    """The server refused, or answered what we cannot read."""


class UnavailableError(PlatformError):
    """The server is busy or out of reach, so a later try may succeed."""


class Answer(NamedTuple):
    """Nobody has the same `worker` id in two pools."""

    id: str
    worker: str
    pool: str
    label: str | None  # None if it has no one label
    seconds: float | None = None
    skipped: bool = False


class Prediction(NamedTuple):
    label: str
    confidence: float | None


class Task(NamedTuple):
    answers: Sequence[Answer]  # oldest first
    predictions: Mapping[str, Prediction]  # by model
    known: str | None = None  # the label that the platform holds to be right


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

    def classes(self) -> list[str]:
        """The labels that people can choose from."""

    def read(self, *, afresh: bool) -> Mapping[str, Task]:
        """Every task as it stands. Unless `afresh`, deletions may go unnoticed."""

    def changes(self, wanted: Mapping[tuple[str, str], int]) -> list[Change]:
        """What leaves just these votes open, by task and pool, beyond the answers last read."""

    def undoing(self, saved: Mapping[str, Settings]) -> list[Change]:
        """What puts back each target's first `before`."""

    def apply(self, change: Change) -> None:
        """Make a change. If this fails, the next `read` shows whether it was made."""
