"""Money in whole units: reserved on assignment, then settled or released."""

from collections.abc import Iterator

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.terms import KINDS, Kind, Pool, Terms

UNITS = 1_000_000  # in one unit of currency
_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}


def price_in_units(pool: Pool, kind: str, fee: float) -> int:
    prices: dict[str, float] = {str(name): price for name, price in pool.prices.items()}
    return round(prices.get(kind, pool.price) * (1 + fee) * UNITS)


def item_of(pool: int, kind: Kind) -> int:
    """One number for what is bought: a kind of query from a pool."""
    return pool * len(KINDS) + _KIND_NUMBERS[kind]


def pool_of(item: int) -> int:
    return item // len(KINDS)


def kind_of(item: int) -> Kind:
    return KINDS[item % len(KINDS)]


class Ledger:
    def __init__(self, terms: Terms) -> None:
        self.budget = round(terms.budget * UNITS)
        self.prices: list[dict[str, int]] = [
            {kind: price_in_units(pool, kind, terms.fee) for kind in KINDS} for pool in terms.pools
        ]
        self.item_prices = [price for prices in self.prices for price in prices.values()]
        self.cheapest = min(self.item_prices)
        self.left = self.budget  # neither spent nor reserved; below 0 in an overrun
        self.spent = 0
        self.in_flight = 0
        self._bought = [0] * len(self.item_prices)

    def reserve(self, item: int, count: int = 1) -> None:
        """The caller checks that the money is there, unless the work is done already."""
        self.left -= self.item_prices[item] * count
        self.in_flight += count

    def release(self, item: int) -> None:
        self.reserve(item, -1)

    def settle(self, items: Ints) -> None:
        for item, count in enumerate(np.bincount(items).tolist()):
            self._bought[item] += count
            self.spent += self.item_prices[item] * count
        self.in_flight -= len(items)

    def top_up(self, amount: int) -> None:
        self.budget += amount
        self.left += amount

    @property
    def overrun(self) -> int:
        return max(-self.left, 0)

    def bought(self) -> Iterator[tuple[int, Kind, int, int]]:
        """The pool, the kind, the count and the cost of all that is paid for."""
        for item, count in enumerate(self._bought):
            if count:
                yield pool_of(item), kind_of(item), count, count * self.item_prices[item]
