"""What `judge` found: whether each model can stand in for the people, and where it differs."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from adaptive.reporting.jobs.result import IF_GIVEN

Verdict = Literal["can_replace", "cannot", "too_few"]


class Figure(NamedTuple):
    """A mean with its 95% interval, which takes the task as the unit."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """A habit of the model's that chance does not explain, as the model's figure less the people's.

    It is the share of the class `label`, the mean rating, or the share of `label`, which is the
    left side, less that of the right.
    """

    kind: Literal["class", "lean", "side"]
    question: str | None
    label: str | None
    model: float
    people: float
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Collect:
    """So many `people`, among them `workers`, should each answer the same random `tasks`."""

    reason: Literal["little_overlap", "chosen_overlap", "close"]
    people: int
    workers: list[str]
    tasks: int
    votes: int
    afresh: bool  # whether to judge on the new votes alone
    model_lacks: int  # tasks that two people have answered, and the model has not


@dataclass(frozen=True, kw_only=True)
class Judge:
    """One model, on one question or on all. A figure is None where nothing measures it."""

    name: str
    verdict: Verdict
    winning_rate: float | None
    advantage: float | None
    people_tested: int
    people_beaten: int
    tasks: int  # on which `agreement` was measured
    agreement: float | None  # the chance that it gives the same answer as one person
    agreement_low: float | None
    agreement_high: float | None
    people_agreement: float | None  # the same for two people
    people_agreement_low: float | None
    people_agreement_high: float | None
    distance: Figure | None  # on a scale, from one person's rating
    people_distance: Figure | None
    lean: Figure | None  # its rating less the people's
    differences: list[Difference]
    collect: Collect | None
    by_question: "dict[str, Judge] | None" = field(default=None, metadata=IF_GIVEN)
