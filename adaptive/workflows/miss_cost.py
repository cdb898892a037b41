"""What it costs to miss a task of a class, as the caller gives it."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.tables.frames import as_text
from adaptive.io.tables.numbers import number

_LEAST, _MOST = 1e-9, 1e9


def parse_miss_cost(texts: Iterable[str]) -> dict[str, float]:
    costs: dict[str, float] = {}
    for text in texts:
        name, _, written = (part.strip() for part in text.rpartition("="))
        cost = number(written)
        if not name or cost != cost:
            raise InputError(f"--miss-cost {text}: write CLASS=N, such as fraud=5.")
        if costs.setdefault(name, cost) != cost:
            raise InputError(f"--miss-cost: {name!r} comes twice. Give it one cost.")
    return costs


def checked_miss_cost(given: Any, *, nested: bool = False) -> dict[str, Any]:
    """By the text of each class, so that 1 and "1" name the same one.

    A question's name may stand for a mapping of its own.
    """
    if given is None:
        return {}
    if not hasattr(given, "items"):
        raise InputError(f"miss_cost must map classes to costs, as {{'fraud': 5}}, not {given!r}.")
    costs: dict[str, Any] = {}
    for name, cost in given.items():
        if hasattr(cost, "items") and not nested:
            costs[as_text(name)] = checked_miss_cost(cost, nested=True)
        elif (
            isinstance(cost, bool)
            or not isinstance(cost, Real)
            or not _LEAST <= float(cost) <= _MOST
        ):
            raise InputError(
                f"miss_cost: the cost for {name!r} is {cost!r}. Give a number above 0 and at most "
                f"{_MOST:,.0f}, where a miss of any other class costs 1."
            )
        else:
            costs[as_text(name)] = float(cost)
    return costs
