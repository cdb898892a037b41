"""The tables of a scenario that say what to buy and compare."""

from typing import Annotated

from pydantic import Field

from adaptive.core.limits import MAX_RUNS
from adaptive.core.settings import Count, Flag, Hours, Money, Price, settings
from adaptive.core.terms import Gold

FORMAT = 1
USUAL_VOTES_PER_TASK = 5.0

VotesPerTask = Annotated[float, Field(strict=True, ge=0, le=100_000)]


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

    def __post_init__(self) -> None:
        if self.votes_per_task is not None and self.money is not None:
            raise ValueError("give votes_per_task or money, not both.")
        if self.money is None and self.votes_per_task is None:
            self.votes_per_task = USUAL_VOTES_PER_TASK


@settings
class GoldSettings(Gold):
    questions: Annotated[int, Field(strict=True, ge=1, le=10_000)] = 50

    def rules(self) -> Gold:
        return Gold(first=self.first, share=self.share, ban_below=self.ban_below)


@settings
class ReplaySettings:
    votes: str
    truth: str | None = None
    prelabels: str | None = None
    price: Price = 1.0
    choose_workers: Flag = False
    task_column: str | None = None
    worker_column: str | None = None
    label_column: str | None = None
    missing: tuple[str, ...] = ()


@settings
class CompareSettings:
    policies: tuple[str, ...] = ("fixed", "delta", "interleave", "auto")
    votes_per_task: tuple[VotesPerTask, ...] = ()
    money: tuple[Money, ...] = ()
    replications: Annotated[int, Field(strict=True, ge=1, le=MAX_RUNS)] = 5

    def __post_init__(self) -> None:
        if not self.policies:
            raise ValueError("policies is empty.")
        if self.votes_per_task and self.money:
            raise ValueError("give votes_per_task or money, not both.")
