"""Money in whole units: reserved on assignment, then settled or released."""

from collections import Counter

from adaptive.data.terms import KINDS, Pool, Terms

UNITS = 1_000_000  # in one unit of currency


def price_in_units(pool: Pool, kind: str, fee: float) -> int:
    prices: dict[str, float] = {str(name): price for name, price in pool.prices.items()}
    return round(prices.get(kind, pool.price) * (1 + fee) * UNITS)


class Ledger:
    def __init__(self, terms: Terms) -> None:
        self.budget = round(terms.budget * UNITS)
        self.prices: list[dict[str, int]] = [
            {kind: price_in_units(pool, kind, terms.fee) for kind in KINDS} for pool in terms.pools
        ]
        self.cheapest = min(min(prices.values()) for prices in self.prices)
        self.left = self.budget  # neither spent nor reserved; below 0 in an overrun
        self.spent = 0
        self.in_flight = 0
        self.bought: Counter[tuple[int, str]] = Counter()

    def reserve(self, pool: int, kind: str, count: int = 1) -> bool:
        price = self.prices[pool][kind] * count
        if price > self.left:
            return False
        self.left -= price
        self.in_flight += count
        return True

    def owe(self, pool: int, kind: str) -> None:
        """Reserve for work that is done already, whether or not the money is there."""
        self.left -= self.prices[pool][kind]
        self.in_flight += 1

    def top_up(self, amount: int) -> None:
        self.budget += amount
        self.left += amount

    @property
    def overrun(self) -> int:
        return max(-self.left, 0)

    def release(self, pool: int, kind: str) -> None:
        self.left += self.prices[pool][kind]
        self.in_flight -= 1

    def settle(self, pool: int, kind: str, count: int = 1) -> None:
        self.spent += self.prices[pool][kind] * count
        self.in_flight -= count
        self.bought[pool, kind] += count
