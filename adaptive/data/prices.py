"""The prices that a buyer gives, which are all in the same money."""

from typing import Annotated

from pydantic import Field

from adaptive.data.errors import InputError
from adaptive.data.settings import checked

_Amount = Annotated[float, Field(strict=True, gt=0)]
_MOST_VOTES = 1_000_000  # that an expert's label may cost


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
