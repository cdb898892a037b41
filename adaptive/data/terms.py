"""What the buyer knows and agrees to before a job starts."""

from dataclasses import field
from typing import Annotated, Literal

from pydantic import Field

from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_POOLS, MAX_TASKS, MAX_VOTES, MAX_WORKERS
from adaptive.data.settings import (
    Count,
    Flag,
    Money,
    Positive,
    Price,
    Probability,
    VoteCount,
    checked,
    public_settings,
)
from adaptive.data.shifts import ShiftTexts

Kind = Literal["vote", "batch", "filter", "correct_label", "gold", "model"]
PoolRole = Literal["crowd", "expert", "model"]
KINDS: tuple[Kind, ...] = ("vote", "batch", "filter", "correct_label", "gold", "model")
# No model may have these names.
RESERVED = ("crowd", "features", "expert", "known", "models", "none", "prelabels")
Fee = Annotated[float, Field(strict=True, ge=0, le=100)]
PoolSize = Annotated[int, Field(strict=True, ge=1, le=MAX_WORKERS)]
_Amount = Annotated[float, Field(strict=True, gt=0)]
_MOST_VOTES = 1_000_000  # that an expert's label may cost


@public_settings
class Pool:
    """Workers who are hired on the same terms. `prices` overrides `price` for a kind of query.

    An `expert`'s answer is final. A `model` answers a task once, and that is not counted as a vote.
    `size` is how many workers there are, if that is known. With `shifts` or a `wage` they are a
    staff, who are there throughout. A `wage` is money for an hour on shift, in place of any price.

    >>> pools = (Pool(price=0.05), Pool(name="doctors", price=2, size=3, role="expert"))
    >>> [pool.name for pool in Terms(budget=100, pools=pools).pools]
    ['crowd', 'doctors']
    """

    name: str = "crowd"
    price: Price = 1.0
    prices: dict[Literal["batch", "filter", "correct_label", "gold"], Price] = field(
        default_factory=dict
    )
    size: PoolSize | None = None
    role: PoolRole = "crowd"
    wage: Annotated[float, Field(strict=True, ge=0, le=1e6)] | None = None
    shifts: ShiftTexts | None = None

    def __post_init__(self) -> None:
        if self.is_staff and self.role == "model":
            raise ValueError("a model has no wage or shifts. Give it a price.")
        if self.is_staff and self.size is None:
            raise ValueError(
                "a pool with a wage or shifts needs a size: how many people work them."
            )

    @property
    def is_team(self) -> bool:
        """Whether it is paid by the hour."""
        return self.wage is not None

    @property
    def is_staff(self) -> bool:
        return self.is_team or self.shifts is not None


@public_settings
class Gold:
    """How workers are tested with gold questions, whose answers are known.

    A worker gets `first` of them, and then `share` of one for each task. Once the first are marked,
    a worker with less than `ban_below` of them right gets no more work.

    >>> Terms(budget=100, gold=Gold(first=5, ban_below=0.8)).gold
    Gold(first=5, share=0.05, ban_below=0.8)
    """

    first: VoteCount = 4
    share: Probability = 0.05
    ban_below: Probability = 0.6


@public_settings
class Terms:
    """The budget and the rules for spending it. The first pool sells the ordinary vote.

    `budget` is money, in the pools' currency, and `fee` is the platform's share on top of each
    price. `expected_tasks` keeps money back for tasks that are yet to arrive. `miss_cost` says, by
    class, what it costs to miss a task of that class, where missing any other costs 1. With
    several questions it may also name a tag, or hold such costs under a question's name. Teams'
    wages come out of the budget unless `wages_on_top`, and `team_votes` caps their answers.

    >>> terms = Terms(budget=60, pools=(Pool(price=0.05),), fee=0.2, max_votes_per_task=7)
    >>> round(terms.budget / (terms.pools[0].price * (1 + terms.fee)))  # votes
    1000
    """

    budget: Money
    expected_tasks: Annotated[int, Field(strict=True, ge=0, le=MAX_TASKS)] = 0
    pools: Annotated[tuple[Pool, ...], Field(min_length=1, max_length=MAX_POOLS)] = (Pool(),)
    fee: Fee = 0.0
    max_votes_per_task: Count | None = None
    max_tasks_per_worker: Count | None = None
    gold: Gold = field(default_factory=Gold)
    miss_cost: dict[str, Positive | dict[str, Positive]] = field(default_factory=dict)
    wages_on_top: Flag = False
    team_votes: Annotated[int, Field(strict=True, ge=0, le=MAX_VOTES)] | None = None

    def __post_init__(self) -> None:
        if len({pool.name for pool in self.pools}) < len(self.pools):
            raise ValueError("two pools have the same name.")
        if self.pools[0].role == "model":
            raise ValueError("the first pool sells the ordinary vote, so it cannot be a model.")


def checked_price(given: object, flag: str) -> float:
    return float(checked(_Amount, given, flag, "an amount of money above 0"))


def expert_price_in_votes(expert_price: object, price: float) -> float:
    """How many votes an expert's label costs. Fewer than one is a slip of units, and refused."""
    money = checked_price(expert_price, "--expert-price")
    votes = round(money / price, 6)
    if not 1 <= votes <= _MOST_VOTES:
        fault = "less than a vote" if votes < 1 else f"more than {_MOST_VOTES:,} votes"
        raise InputError(
            f"--expert-price {money:g} is {fault}, at --price {price:g}. Give both in the same "
            "money: --price for one vote, and --expert-price for one label from an expert."
        )
    return votes
