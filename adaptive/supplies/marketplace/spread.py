"""How a quantity varies over tasks or workers."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator
from scipy.special import betaincinv, ndtri

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.settings import NonNegative, Number, build, settings

_FORMS = "a number, {mean, sd}, {low, high}, or {values} with optional {shares}"
_GRID = np.linspace(0, 1, 4097)


def check_shares(shares: Sequence[float] | None, count: int, of: str) -> None:
    if shares is None:
        return
    if len(shares) != count:
        raise ValueError(f"there are {len(shares)} shares for {count} {of}.")
    if abs(sum(shares) - 1) > 0.011:
        raise ValueError(f"the shares of the {of} add up to {sum(shares):g}, not 1.")


def pick(u: Floats, shares: Sequence[float] | None, count: int) -> Ints:
    """For each uniform, an index drawn with these shares, or evenly without them."""
    edges = np.cumsum(np.ones(count) if shares is None else shares)
    return np.searchsorted(edges[:-1] / edges[-1], u, side="right")


@settings
class Spread:
    values: tuple[Number, ...] | None = None
    shares: tuple[NonNegative, ...] | None = None
    mean: Number | None = None
    sd: NonNegative | None = None
    low: Number | None = None
    high: Number | None = None

    def __post_init__(self) -> None:
        given = {name for name, value in vars(self).items() if value is not None}
        if given not in ({"values"}, {"values", "shares"}, {"mean", "sd"}, {"low", "high"}):
            raise ValueError(f"write {_FORMS}.")
        if self.values is not None:
            if not self.values:
                raise ValueError("values is empty.")
            check_shares(self.shares, len(self.values), "values")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("low is above high.")

    def quantile(self, u: Floats) -> Floats:
        """`mean` and `sd` give a normal distribution."""
        if self.values is not None:
            drawn = np.array(self.values)[pick(u, self.shares, len(self.values))]
        elif self.low is not None and self.high is not None:
            drawn = self.low + (self.high - self.low) * u
        else:
            drawn = self.mean + self.sd * ndtri(u)
        return np.asarray(drawn, float)


@settings
class ProbabilitySpread(Spread):
    """A spread within 0 to 1. `mean` and `sd` give a beta distribution."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for value in (*(self.values or ()), self.mean, self.low, self.high):
            if value is not None and not 0 <= value <= 1:
                raise ValueError(f"a probability lies between 0 and 1, but this is {value:g}.")
        if self.mean is not None and self.sd and self.sd**2 >= self.mean * (1 - self.mean):
            most = (self.mean * (1 - self.mean)) ** 0.5
            raise ValueError(f"with mean {self.mean:g}, sd must be below {most:.3g}.")

    def quantile(self, u: Floats) -> Floats:
        if self.mean is None or self.sd is None or self.sd < 1e-6:
            return np.clip(super().quantile(u), 0, 1)
        strength = self.mean * (1 - self.mean) / self.sd**2 - 1
        a, b = self.mean * strength, (1 - self.mean) * strength
        if u.size > 4 * len(_GRID):  # the exact inverse is slow
            return np.asarray(np.interp(u, _GRID, betaincinv(a, b, _GRID)))
        return np.asarray(betaincinv(a, b, u))


def _reader(cls: type[Spread]) -> BeforeValidator:
    def read(value: Any) -> Spread:
        if isinstance(value, cls):
            return value
        if isinstance(value, bool) or not isinstance(value, int | float | Mapping):
            raise ValueError(f"write {_FORMS}, not {value!r}.")
        try:
            return build(cls, value if isinstance(value, Mapping) else {"values": [value]}, "")
        except InputError as error:
            raise ValueError(str(error).removeprefix("values.0").removeprefix(": ")) from None

    return BeforeValidator(read)


AnySpread = Annotated[Spread, _reader(Spread)]
Chance = Annotated[ProbabilitySpread, _reader(ProbabilitySpread)]
