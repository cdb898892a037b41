"""Logs as pandas tables: one for each kind of event, with only that event's columns."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import repeat
from pathlib import Path
from sys import intern
from typing import Any

import orjson
import pandas as pd

from adaptive.data.errors import InputError, alert
from adaptive.log.budgets import stated_votes
from adaptive.log.reading import LOG_NAME, find_logs, scan
from adaptive.log.upgrades import OLD_EVENTS
from adaptive.log.writing import CALL, Event

_CHUNK = 20_000  # rows that wait as Python objects
# JSON does not tell 1 from 1.0, and a column's type must not depend on the values in it.
_FLOATS = {"time", "cost", "seconds", "spent", "budget", "votes_per_task", "confidence", "value"}
_FLOATS |= {"hours", "due", "score", "low", "high", "lean"}
# With several questions, these list a value for each.
_BY_QUESTION = ["label", "was", "prelabel", "truth", "true_delta", "probabilities"]
_BY_QUESTION += ["confidence", "answers", "delta", "score", "low", "high", "source"]
_SHARED = ("cost", "seconds")
_NESTED = ("policy", "estimator", "turnaround_hours", "backlog", "utilisation_by_pool")
_TOTALS = ("votes_by_kind", "spent_by_kind", "spent_by_pool")


def read_log(
    path: str | Path, *, events: str | Collection[str] | None = None
) -> dict[str, pd.DataFrame]:
    """Read a log, a run's folder or a comparison's, as a DataFrame for each kind of event.

    Ids and labels are text. An event about several tasks or questions has a row for each, and a
    vote's rows share its cost. A comparison's rows begin with their `setting`, `policy`,
    `votes_per_task`, any `sweep.KEY` and `replication`. To save memory, name the `events` that
    you need.

    >>> from tempfile import TemporaryDirectory
    >>> import adaptive
    >>> job = adaptive.load_scenario("mixed-difficulty", {"tasks.count": 20, "policy": "fixed"})
    >>> with TemporaryDirectory() as folder:
    ...     outcome = adaptive.run(job, folder)
    ...     log = read_log(folder)
    >>> float(log["vote"].groupby("task")["cost"].sum()["7"])
    6.0
    """
    if not isinstance(path, str | Path):
        raise InputError(f"path must be that of a log or its folder, not {repr(path)[:80]}.")
    path = Path(path)
    logs = find_logs(path) if path.is_dir() else [path]
    if not logs:
        raise InputError(f"{path} holds no {LOG_NAME}. Give the folder that `run` wrote.")
    reader = _Reader([events] if isinstance(events, str) else events)
    for log in logs:
        if reader.read(log, log.parent.relative_to(path) if logs[1:] else None):
            alert([f"{log} ends within a line or a call, which is left out."])
    return {name: _joined(name, chunks) for name, chunks in reader.chunks.items()}


class _Reader(dict[str, Callable[[Event], None]]):
    """The handlers of every event, even of one that a later release adds."""

    def __init__(self, wanted: Collection[str] | None) -> None:
        self.chunks: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._wanted = wanted
        self._rows: dict[str, list[Event]] = defaultdict(list)
        self._run: Event = {}
        self._classes: dict[str | None, list[str]] = {}  # by question, or None for the only one
        self._pages = 0

    def get(self, name: str, default: Any = None) -> Any:
        return None if name == CALL or name in OLD_EVENTS else self._add

    def read(self, log: Path, folder: Path | None) -> bool:
        """Whether the log's end was cut off. `folder` tells its run from others."""
        self._run, self._pages = {"run": folder.as_posix()} if folder else {}, 0
        cut = scan(log, self)
        for name in [*self._rows]:
            self._pack(name)
        return cut

    def _add(self, event: Event) -> None:
        name = event.pop("event")
        if name == "run_started":
            self._classes = {None: [*event.get("classes", ())]}
            if len(questions := event.get("questions", ())) > 1:
                self._classes = {each["name"]: [*each["classes"]] for each in questions}
            self._run = _setting(event) if event.get("comparison") else self._run
        elif name == "class_added":
            self._classes[event.get("question")].append(event["label"])
        if self._wanted is None or name in self._wanted:
            rows = self._rows[name]
            if None not in self._classes:
                rows += (r for own in self._split(name, event) for r in self._flat(name, own))
            else:
                rows += (event,) if name == "vote" else self._flat(name, event)
            if len(rows) >= _CHUNK:
                self._pack(name)

    def _split(self, name: str, event: Event) -> Iterator[Event]:
        """A row for each question that a line speaks of. They share its cost and its seconds."""
        if name == "gold_added":
            for task, label in event.pop("answers").items():
                yield from self._split("", event | {"task": task, "label": label})
            return
        lists = {key: event[key] for key in _BY_QUESTION if type(event.get(key)) is list}
        own = [
            {"question": question} | dict(zip(lists, values, strict=True))
            for question, *values in zip(self._classes, *lists.values(), strict=True)
            if any(value is not None for value in values)
        ]
        shares = {key: event[key] / len(own) for key in _SHARED if own and event.get(key)}
        for fields in own or [dict.fromkeys(lists)]:
            yield event | fields | shares

    def _flat(self, name: str, event: Event) -> Iterator[Event]:
        """Lists become rows, and vectors columns, so that each cell holds one value."""
        if name == "page_assigned":
            self._pages += 1
            for task, kind in zip(event.pop("tasks"), event.pop("kinds"), strict=True):
                yield event | {"page": self._pages, "task": task, "kind": kind}
        elif name == "decided":
            event |= event.pop("estimate", {})
            labels = event.pop("labels", repeat(None))
            for task, label in zip(event.pop("tasks"), labels, strict=False):
                yield event | {"task": task, "label": label}
        elif name == "gold_added" and "answers" in event:
            for task, label in event.pop("answers").items():
                yield event | {"task": task, "label": label}
        elif name == "policy_adjusted":
            for key, value in (event.pop("values") or {None: None}).items():
                yield event | {"name": key, "value": value}
        else:
            classes = self._classes.get(event.get("question"), ())
            parts = {
                "probabilities": zip(classes, event.pop("probabilities", None) or (), strict=False),
                "features": enumerate(event.pop("features", None) or ()),
            }
            if name == "pool_changed":
                terms = event.pop("terms")
                parts["terms.prices"] = terms.pop("prices").items()
                parts["terms"] = (
                    terms | {"shifts": "; ".join(terms["shifts"] or ()) or None}
                ).items()
            for key in (*_TOTALS, *_NESTED):
                if isinstance(event.get(key), dict):
                    parts[key] = event.pop(key).items()
            yield event | {f"{key}.{n}": v for key, items in parts.items() for n, v in items}

    def _pack(self, name: str) -> None:
        rows = self._rows.pop(name)
        chunk = {key: _column(key, [value]).repeat(len(rows)) for key, value in self._run.items()}
        for key in {key: None for keys in dict.fromkeys(map(tuple, rows)) for key in keys}:
            values = [row.get(key) for row in rows]
            if key not in chunk and values.count(None) < len(values):
                chunk[key] = _column(key, values)
        self.chunks[name].append(chunk)


def _setting(start: Event) -> Event:
    """The columns that say which of a comparison's runs a row is from."""
    comparison, budget = start["comparison"], stated_votes(start)
    policy = comparison.get("label") or start["label"]
    sweep = {
        key: value if isinstance(value, str | int | float) else orjson.dumps(value).decode()
        for key, value in sorted((comparison.get("sweep") or {}).items())
    }
    terms = start.get("terms") or {}
    if budget is not None:
        limit = f"{budget:g} votes per task"
    else:
        limit = "no budget" if terms.get("wages_on_top") else f"money {terms.get('budget')}"
    parts = [policy, limit, *(f"{k} = {v}" for k, v in sweep.items())]
    return {
        "setting": ", ".join(parts),
        "policy": policy,
        "votes_per_task": budget,
        **{f"sweep.{key}": value for key, value in sweep.items()},
        "replication": comparison.get("replication", 0),
    }


def _column(key: str, values: list[Any]) -> "pd.Series[Any]":
    types = set(map(type, values)) - {type(None)}
    if types == {str}:  # one copy of each id serves all its rows
        return pd.Series([value and intern(value) for value in values], dtype="string")
    if types == {bool}:
        return pd.Series(values, dtype="boolean")
    if types == {int} and key not in _FLOATS and max(filter(None, values), default=0) < 2**63:
        return pd.Series(values, dtype="Int64")
    numbers = types <= {int, float} and (float in types or key in _FLOATS)
    return pd.Series(values, dtype=float if numbers else object)


def _joined(name: str, chunks: list[dict[str, Any]]) -> pd.DataFrame:
    """Column by column, so that the table is never in memory twice."""
    sizes = [len(next(iter(chunk.values()), ())) for chunk in chunks]
    columns = {}
    for key in {key: None for chunk in chunks for key in chunk}:
        empty = next(chunk[key] for chunk in chunks if key in chunk).iloc[:0]
        parts = [
            chunk.pop(key) if key in chunk else empty.reset_index(drop=True).reindex(range(size))
            for chunk, size in zip(chunks, sizes, strict=True)
        ]
        column = pd.concat(parts, ignore_index=True)
        del parts
        if key == "unasked":
            column = column.fillna(False)
        elif key.startswith(_TOTALS) or (name, key) == ("model_answer", "cost"):
            column = column.fillna(0)  # nothing was bought
        plain = {"Int64": "int64", "Float64": "float64", "boolean": "bool"}.get(str(column.dtype))
        columns[key] = column.astype(plain) if plain and not column.hasnans else column
    return pd.DataFrame(columns, copy=False)
