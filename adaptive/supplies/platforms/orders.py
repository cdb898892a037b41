"""What the buyer asks of a live job."""

import math
from dataclasses import dataclass, field

from adaptive.data.errors import InputError
from adaptive.data.settings import build
from adaptive.data.terms import Terms, expert_price_in_votes
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Settings

_LONGEST_PAUSE = 600  # seconds


@dataclass(frozen=True, kw_only=True)
class Orders:
    """These are the flags of the same names."""

    votes_per_task: float | None = None
    budget: float | None = None
    price: float = 1.0
    expert_price: float | None = None  # in the same money
    policy: str = "auto"
    estimator: str | None = None
    max_votes_per_task: int | None = None
    annotators: int | None = None
    team: Data = None
    model: Data = None
    features: Data = None
    known: Data = None
    predictions: bool = False
    open_votes: int | None = None
    expire_after: float = 24.0  # hours
    poll: float = 5.0  # seconds
    seed: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if self.votes_per_task is not None and self.budget is not None:
            raise InputError("Give --votes-per-task or --budget, not both.")
        if self.annotators is not None and self.team is not None:
            raise InputError("Give --team or --annotators, not both.")
        for name in ("votes_per_task", "budget", "price", "expert_price", "expire_after", "poll"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be above 0, not {value:g}.")

    @property
    def fixed(self) -> Settings:
        """What the log's first line settles for good."""
        return {
            "--price": self.price,
            "--expert-price": self.expert_price,
            "--max-votes-per-task": self.max_votes_per_task,
            "--missing": ", ".join(sorted(self.reading.markers)) or None,
            "--seed": self.seed,
        }

    @property
    def patience(self) -> float:
        """Seconds after which somebody who leaves work waiting is absent."""
        return self.expire_after * 3600

    @property
    def short_wait(self) -> float:
        """Seconds after which their work goes to those who are there."""
        return min(self.patience / 2, _LONGEST_PAUSE)

    @property
    def parts(self) -> Settings:
        return {"policy": self.policy, "estimator": self.estimator}

    def money(self, tasks: int) -> float | None:
        if self.votes_per_task is None:
            return self.budget
        return round(self.votes_per_task * tasks * self.price, 6)

    def terms(self, tasks: int) -> Terms:
        if (budget := self.money(tasks)) is None:
            raise InputError("Say what the job may spend, with --votes-per-task or --budget.")
        pools = [{"name": CROWD, "price": self.price}]
        if self.expert_price is not None:
            expert_price_in_votes(self.expert_price, self.price)  # which refuses a cheap expert
            pools.append({"name": EXPERT, "price": self.expert_price, "role": "expert"})
        caps = {"expected_tasks": tasks, "max_votes_per_task": self.max_votes_per_task}
        return build(Terms, {"budget": budget, "pools": pools, **caps}, "")
