"""Numbers and names as a reader expects to see them."""

from collections.abc import Sequence
from typing import Any

import orjson

_ENDINGS = {
    "finished": "the policy wanted no more votes",
    "budget": "the budget was spent",
    "deadline": "the deadline came",
    "no_eligible_workers": "no worker came who could do what was left",
    "stopped": "the buyer ended the job",
}


def ending(stop_reason: str) -> str:
    """Why a run stopped, as a clause."""
    return _ENDINGS.get(stop_reason, stop_reason)


def optional(number: float | None, form: str) -> str:
    """A number in a table, which has a dash where there is none."""
    return "-" if number is None else form.format(number)


def percent(share: float) -> str:
    """A share such as an accuracy, to a tenth of a point."""
    # Near 100% the second decimal is most of the error, and rounding it away claims perfection.
    return f"{share:.2%}" if 0.99 <= share < 1 else f"{share:.1%}"


def share(part: float) -> str:
    """A rough share, in whole percent."""
    return f"{round(part * 100)}%"


def money(amount: float) -> str:
    """An amount in no named currency. One below a cent keeps two digits."""
    return f"{amount:.2g}" if 0 < amount < 0.01 else f"{amount:,.2f}"


def whole(number: float) -> str:
    """A number without decimals, with commas between thousands."""
    return f"{number:,.0f}"


def hours(number: float) -> str:
    """A number of hours, without the unit."""
    return f"{number:,.2f}" if number < 10 else f"{number:,.1f}"


def count(number: float, noun: str) -> str:
    """A number with its noun, such as "1 vote" or "2,000 votes"."""
    return f"{whole(number)} {noun}{'' if round(number) == 1 else 's'}"


def time_unit(seconds: float) -> tuple[str, int]:
    """The unit that suits a span of time, and its length in seconds."""
    for name, length, least in (("days", 86400, 4), ("hours", 3600, 2), ("minutes", 60, 2)):
        if seconds >= least * length:
            return name, length
    return "seconds", 1


def duration(seconds: float) -> str:
    """A span of time in the unit that suits it."""
    name, length = time_unit(seconds)
    return f"{seconds / length:,.1f} {name}"


def budget(votes_per_task: float | None) -> str:
    """A budget in votes for each task."""
    if votes_per_task is None:
        return "no limit"
    number = f"{round(votes_per_task, 2):g}"
    return f"{number} vote{'' if number == '1' else 's'} per task"


def value(setting: Any) -> str:
    """A scenario key's value, as JSON unless it is text."""
    return setting if isinstance(setting, str) else orjson.dumps(setting).decode()


def toml(setting: Any) -> str:
    """A scenario key's value, as `--set` takes it."""
    if isinstance(setting, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(v)}" for key, v in setting.items()) + "}"
    if isinstance(setting, list):
        return f"[{', '.join(map(toml, setting))}]"
    return orjson.dumps(setting).decode()


def sweep(values: dict[str, Any]) -> str:
    """Scenario keys with their values."""
    return ", ".join(f"{key} = {value(values[key])}" for key in sorted(values))


def listing(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
