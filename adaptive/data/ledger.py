"""Money in whole units: reserved on assignment, then settled or released."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.limits import MAX_POOLS, MAX_VOTES
from adaptive.data.terms import KINDS, Kind, Pool, Terms

UNITS = 1_000_000  # in one unit of currency
_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}
_PRICE_LIST = MAX_POOLS * len(KINDS)  # items; those after the first list are at earlier prices


def price_in_units(pool: Pool, kind: str, fee: float) -> int:
    if pool.is_team:
        return 0
    prices: dict[str, float] = {str(name): price for name, price in pool.prices.items()}
    return round(prices.get(kind, pool.price) * (1 + fee) * UNITS)


def wages_in_units(wage: float, seconds: float) -> int:
    return round(wage * UNITS * seconds / 3600)


def item_of(pool: int, kind: Kind) -> int:
    """One number for what is bought: a kind of query from a pool."""
    return pool * len(KINDS) + _KIND_NUMBERS[kind]


def pool_of(item: int) -> int:
    return item % _PRICE_LIST // len(KINDS)


def pools_of(items: Ints) -> Ints:
    return items % _PRICE_LIST // len(KINDS)


def kind_of(item: int) -> Kind:
    return KINDS[item % len(KINDS)]


class Ledger:
    """A team's answers cost nothing. Its wages are paid by the hour, and its votes are counted."""

    def __init__(self, terms: Terms) -> None:
        self.budget = round(terms.budget * UNITS)
        self.left = self.budget  # neither spent nor reserved; below 0 in an overrun
        self.team_votes_left = MAX_VOTES if terms.team_votes is None else terms.team_votes
        self.spent = 0
        self.in_flight = 0
        self.wages = [0] * len(terms.pools)
        self.paid_seconds = [0.0] * len(terms.pools)  # of one person's time
        self.prices: list[dict[str, int]] = [{} for _ in terms.pools]
        self.item_prices = [0] * (len(terms.pools) * len(KINDS))
        self._fee, self._wages_on_top = terms.fee, terms.wages_on_top
        self._counts, self._costs = Counter[int](), Counter[int]()  # by item
        for number, pool in enumerate(terms.pools):
            self.set_prices(number, pool)

    def set_prices(self, number: int, pool: Pool) -> None:
        self.prices[number] = {kind: price_in_units(pool, kind, self._fee) for kind in KINDS}
        self.item_prices[number * len(KINDS) : (number + 1) * len(KINDS)] = self.prices[
            number
        ].values()
        listed = [price for prices in self.prices for price in prices.values()]
        self.cheapest, self.dearest = min(listed), max(listed)

    def freeze_prices(self) -> int:
        """What to add to an item that is reserved, so that it keeps its price through a change."""
        listed = self.item_prices[: len(self.prices) * len(KINDS)]
        self.item_prices += [0] * (-len(self.item_prices) % _PRICE_LIST) + listed
        return len(self.item_prices) - len(listed)

    def affordable(self, pool: int, kind: Kind = "vote") -> int:
        """How many more can be bought."""
        price = self.prices[pool][kind]
        return max(self.left // price if price else self.team_votes_left, 0)

    def reserve(self, item: int, count: int = 1) -> None:
        """The caller checks that the money is there, unless the work is done already."""
        if price := self.item_prices[item]:
            self.left -= price * count
        else:
            self.team_votes_left -= count
        self.in_flight += count

    def release(self, item: int) -> None:
        self.reserve(item, -1)

    def settle(self, items: Ints) -> None:
        for item, count in enumerate(np.bincount(items).tolist()):
            if count:
                cost = self.item_prices[item] * count
                self._counts[item % _PRICE_LIST] += count
                self._costs[item % _PRICE_LIST] += cost
                self.spent += cost
        self.in_flight -= len(items)

    def pay_wages(self, pool: int, wage: float, seconds: float) -> int:
        """The cost of so many seconds of one person's time, on which no platform takes a fee."""
        cost = wages_in_units(wage, seconds)
        if self._wages_on_top:
            self.top_up(cost)
        else:
            cost = min(cost, max(self.left, 0))  # rounding must not pass the budget
        self.left -= cost
        self.spent += cost
        self.wages[pool] += cost
        self.paid_seconds[pool] += seconds
        return cost

    def top_up(self, amount: int) -> None:
        self.budget += amount
        self.left += amount

    @property
    def overrun(self) -> int:
        return max(-self.left, 0)

    def bought(self) -> Iterator[tuple[int, Kind, int, int]]:
        """The pool, the kind, the count and the cost of all the answers that are paid for."""
        for item, count in sorted(self._counts.items()):
            yield pool_of(item), kind_of(item), count, self._costs[item]
