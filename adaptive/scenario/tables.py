"""The tables of a scenario that say what to buy and compare."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from adaptive.data.limits import MAX_RUNS, MAX_VOTES_PER_TASK
from adaptive.data.settings import (
    Count,
    FileName,
    Flag,
    Hours,
    Money,
    Positive,
    Price,
    settings,
)
from adaptive.data.terms import Gold
from adaptive.io.tables.naming import files_in
from adaptive.supplies.marketplace.rubric import as_names

FORMAT = 1
USUAL_VOTES_PER_TASK = 5.0

VotesPerTask = Annotated[float, Field(strict=True, ge=0, le=MAX_VOTES_PER_TASK)]
Replications = Annotated[int, Field(strict=True, ge=1, le=MAX_RUNS)]
ClassNames = Annotated[tuple[str, ...], BeforeValidator(as_names)]

_NOT_SWEPT = {
    "policy": "List policies with --policy.",
    "seed": "Replications vary the seed.",
    "budget.votes_per_task": "List budgets with --votes-per-task.",
    "budget.money": "List budgets with --budget.",
    **dict.fromkeys(("name", "description", "format", "compare"), "It does not change a run."),
}


@settings
class Heading:
    """The keys above the first table."""

    format: Annotated[int, Field(strict=True, ge=1)] = FORMAT
    name: str
    description: str = ""
    seed: Annotated[int, Field(strict=True, ge=0, le=2**53)] = 0
    policy: str
    estimator: str | None = None


@settings
class BudgetSettings:
    votes_per_task: VotesPerTask | None = None
    money: Money | None = None
    deadline_hours: Hours | None = None
    max_votes_per_task: Count | None = None
    max_tasks_per_worker: Count | None = None
    miss_cost: dict[str, Positive | dict[str, Positive]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.votes_per_task is not None and self.money is not None:
            raise ValueError("give votes_per_task or money, not both.")


@settings
class GoldSettings(Gold):
    questions: Annotated[int, Field(strict=True, ge=1, le=10_000)] = 50

    def rules(self) -> Gold:
        return Gold(first=self.first, share=self.share, ban_below=self.ban_below)


@settings
class ReplaySettings:
    votes: FileName
    truth: FileName | None = None
    prelabels: FileName | None = None
    models: tuple[FileName, ...] = ()
    features: FileName | None = None
    known: FileName | None = None
    classes: tuple[str, ...] = ()
    price: Price = 1.0
    choose_workers: Flag = False
    task_column: str | None = None
    worker_column: str | None = None
    label_column: str | None = None
    layout: str | None = None
    missing: tuple[str, ...] = ()
    question: str | tuple[str, ...] | None = None
    ordered: Flag = False
    scale: ClassNames | dict[str, ClassNames] | None = None
    tags: Flag = False
    latest: Flag = False
    workflow: str | None = None
    encoding: str | None = None

    @property
    def files(self) -> list[str]:
        names = (self.votes, self.truth, self.prelabels, *self.models, self.features, self.known)
        return [file for name in names if name for file in files_in(name)]


@settings
class CompareSettings:
    policies: tuple[str, ...] = ("fixed", "delta", "interleave", "auto")
    votes_per_task: tuple[VotesPerTask, ...] = ()
    money: tuple[Money, ...] = ()
    sweep: dict[str, Any] = field(default_factory=dict)
    replications: Replications = 5
    measure: str | None = None
    accuracy: Annotated[float, Field(strict=True, gt=0, le=1)] | None = None
    level: Annotated[float, Field(strict=True, ge=0.5, le=0.9999)] = 0.95
    precision: Annotated[float, Field(strict=True, ge=1e-6, le=1e12)] | None = None
    max_replications: Replications = 100
    copies: Annotated[int, Field(strict=True, ge=0, le=100)] = 0

    def __post_init__(self) -> None:
        if not self.policies:
            raise ValueError("policies is empty.")
        if self.votes_per_task and self.money:
            raise ValueError("give votes_per_task or money, not both.")
        if self.precision and self.max_replications < self.first_replications:
            raise ValueError(
                f"max_replications is {self.max_replications}, but this starts with "
                f"{self.first_replications} replications. Raise it."
            )
        self.sweep = dict(_swept(self.sweep))

    @property
    def first_replications(self) -> int:
        """The spread of two values is too unreliable to stop on."""
        return max(self.replications, 3) if self.precision else self.replications


def _swept(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """TOML reads an unquoted `tasks.count` as a table within a table."""
    for name, values in table.items():
        key = prefix + name
        if isinstance(values, Mapping):
            yield from _swept(values, f"{key}.")
        elif why := _NOT_SWEPT.get(key) or _NOT_SWEPT.get(key.partition(".")[0]):
            raise ValueError(f"{key} cannot be swept. {why}")
        elif not isinstance(values, list | tuple) or not values:
            raise ValueError(f"sweep.{key} needs a list of values, such as [1, 2].")
        else:
            yield key, list(values)
