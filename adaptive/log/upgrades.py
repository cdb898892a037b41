"""What earlier releases stored, as today's formats have it. Nothing else knows of old formats."""

import re
from collections.abc import Callable
from typing import Any, BinaryIO

from adaptive.log.writing import FORMAT, Event

# Scenarios and logs name our own parts by import path, in the defaults that they fill in.
_MOVED = {
    "adaptive.simulation.crowds.function:ridge": (
        "adaptive.supplies.marketplace.crowds.function:ridge"
    )
}


def _decided(event: Event) -> Event:
    """Formats 1 and 2 have a line for each task, with the estimate at that moment."""
    estimate = {key: event.pop(key, None) for key in ("label", "delta", "confidence")}
    lists = {"tasks": [event.pop("task")], "labels": [estimate["label"]]}
    return event | {"event": "decided", **lists, "estimate": estimate}


# By an event's old name: its name today, and how it is converted. A live log may mix formats.
OLD_EVENTS: dict[str, tuple[str, Callable[[Event], Event]]] = {"decision": ("decided", _decided)}


def upgrade_scenario(table: dict[str, Any]) -> dict[str, Any]:
    """A stored scenario, with today's import paths."""

    def upgraded(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: upgraded(item) for key, item in value.items()}
        return _MOVED.get(value, value) if type(value) is str else value

    return dict(upgraded(table))


def upgrade_job_memo(stored: dict[str, Any]) -> dict[str, Any]:
    """A live job's job.json. Format 1 has no number, and its --expert-price is in votes."""
    flags = stored["flags"]
    if "format" in stored or (votes := flags.get("--expert-price")) is None:
        return stored
    money = {"--expert-price": round(votes * flags["--price"], 6)}
    return stored | {"flags": flags | money, "expert_votes": votes}


def stamp_format(file: BinaryIO) -> None:
    """Before an older live log is added to, so that no older release misreads it."""
    file.seek(0)
    if older := re.search(rb'"format": *([12])\b', file.readline().partition(b'"detail"')[0]):
        file.seek(older.start(1))
        file.write(b"%d" % FORMAT)
