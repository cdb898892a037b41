"""A table with a row for each task's arrival, and perhaps its due time and priority."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from adaptive.data import limits
from adaptive.data.arrays import Floats, Ints, read_only
from adaptive.data.demand import Demand
from adaptive.data.errors import InputError
from adaptive.data.shifts import DAY, WEEK
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.dates import UnreadableError, has_day_first, read_dates, zone_seconds
from adaptive.io.tables.frames import Source
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.numbers import has_decimal_comma, number, with_thousands_point
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import shown
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import read_table

_UNITS = {"hours": 3600, "minutes": 60, "seconds": 1}
_GAPS = {"", *MARKERS}
_FIRST_MONDAY = 4 * DAY  # of 1970
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_DAY_COUNT = re.compile(r"[345]\d{4}([.,]\d+)?")
_RANKS = {"low": -1, "normal": 0, "medium": 0, "high": 1, "urgent": 2, "critical": 3}
_DATE_FIX = "Write dates as 2024-03-04 09:05:50, or head a column of hours {!r}."


def _moments(*events: str) -> tuple[str, ...]:
    ends = ("", "_at", "_on", "_by", "_time", "_timestamp", "_datetime", "_utc", "_at_utc")
    return tuple(event + end for event in events for end in ends)


def _spans(*events: str) -> tuple[str, ...]:
    return tuple(f"{event}_{unit}" for event in events for unit in _UNITS)


def _days(*events: str) -> tuple[str, ...]:
    return tuple(name for event in events for name in (f"{event}_date", f"date_{event}"))


_ARRIVED, _MADE = ("arrival", "arrived"), ("created", "creation", "received", "opened", "submitted")
_ARRIVAL_DAY = Role("date of arrival", (_days(*_ARRIVED), _days(*_MADE), ("date",)))
_ARRIVAL = Role(
    "arrival",
    (
        (*_moments(*_ARRIVED), *_spans(*_ARRIVED)),
        _moments(*_MADE),
        ("timestamp", "datetime", "time"),
        *_ARRIVAL_DAY.names,
    ),
)
_DUE_DAY = Role("due date", (_days("due", "deadline"),))
_DUE = Role("due time", ((*_moments("due", "deadline"), *_spans("due", "sla")), *_DUE_DAY.names))
_PRIORITY = Role("priority", (("priority",),))


@dataclass
class _Column:
    """The cells that are filled, and their rows."""

    table: TextTable
    name: str
    filled: NDArray[np.bool_]
    rows: Ints
    texts: list[str]

    @property
    def unit(self) -> int | None:
        return next((n for unit, n in _UNITS.items() if header_key(self.name).endswith(unit)), None)

    def error(self, place: int, fault: str) -> InputError:
        where, text = self.table.where(int(self.rows[place])), shown(self.texts[place])
        return InputError(f"{where}: {text} under {shown(self.name)} {fault}")

    def require(self, holds: NDArray[np.bool_], fault: str) -> None:
        if not holds.all():
            raise self.error(int(holds.argmin()), fault)

    def seconds(self, unit: int) -> Floats:
        comma = any(map(has_decimal_comma, self.texts))
        values: Floats = unit * np.array([number(text, comma) for text in self.texts])
        self.require(values >= 0, "is not plainly a number of zero or more. Write it as 1250.5.")
        if doubtful := with_thousands_point(self.texts):
            fault = "may have a point between thousands. Remove it if so, else add a last zero."
            raise self.error(self.texts.index(doubtful), fault)
        return values

    def dates(self, day_first: bool | None, zoned: bool, in_hours: str) -> Floats:
        try:
            values = read_dates(self.texts, day_first)
        except UnreadableError as error:
            text, problem = error.args
            if _DAY_COUNT.fullmatch(text):
                problem = "may be a spreadsheet's count of days. If so, format the column as dates"
            fault = f"{problem}. {_DATE_FIX.format(in_hours)}"
            raise self.error(self.texts.index(text), fault) from None
        self.require(
            np.array([(zone_seconds(text) is not None) == zoned for text in self.texts]),
            f"has {'no' if zoned else 'a'} time zone, unlike the first arrival. Give all or none.",
        )
        return values


def read_arrivals(source: Source) -> tuple[Demand, list[str]]:
    """Dates keep their weekday and hour: the clock starts on the Monday of the first one's week."""
    table = read_table(source, [_ARRIVAL])
    arrivals, dues, priorities = _columns(table)
    texts = [*arrivals.texts, *dues.texts]
    day_first, zoned = has_day_first(texts, False), zone_seconds(texts[0]) is not None
    start = 0.0
    if arrivals.unit:
        arrival = arrivals.seconds(arrivals.unit)
    else:
        arrival = arrivals.dates(day_first, zoned, "arrival_hours")
        first = int(arrival.argmin())
        local = arrival[first] + (zone_seconds(texts[first]) or 0)
        start = round(arrival[first] - (local - _FIRST_MONDAY) % WEEK)
    arrivals.require(
        arrival - start <= limits.MAX_HOURS * 3600,
        f"is over {limits.MAX_HOURS:,.0f} hours from the start. Correct it.",
    )
    due, priority, order = None, None, np.argsort(arrival, kind="stable")
    if dues.texts:
        due = np.full(len(arrival), np.inf)
        if dues.unit:
            due[dues.filled] = arrival[dues.filled] + dues.seconds(dues.unit)
        elif arrivals.unit:
            raise dues.error(0, "needs dates of arrival. Give 'due_hours', counted from arrival.")
        else:
            due[dues.filled] = dues.dates(day_first, zoned, "due_hours")
        dues.require((due >= arrival)[dues.filled], "is before the task arrives. Correct either.")
        due = read_only((1000 * (due[order] - start)).round())
    if priorities.texts:
        priority = np.zeros(len(arrival), np.int64)
        priority[priorities.filled] = _priorities(priorities)
        priority = read_only(priority[order])
    clock = read_only((1000 * (arrival[order] - start)).round().astype(np.int64))
    return Demand(clock, due, priority), table.warnings


def _columns(table: TextTable) -> tuple[_Column, _Column, _Column]:
    """The arrivals, due times and priorities. A date may have a column apart from its time."""
    roles = (_DUE, _PRIORITY, _ARRIVAL_DAY, _DUE_DAY)
    places: list[int | None] = [*table.find(_ARRIVAL)]
    places += [table.find(role)[0] if role.candidates(table.header) else None for role in roles]
    rows = list(islice(table.rows(places), limits.MAX_TASKS + 1))
    if len(rows) > limits.MAX_TASKS:
        raise too_many(table.place, limits.MAX_TASKS, "tasks")
    if not rows:
        raise InputError(f"{table.place}: has no arrivals. Give a row for each task.")
    numbers = np.array([row for row, _ in rows])

    def column(at: int, day: int | None = None) -> _Column:
        filled = np.array([cells[at].casefold() not in _GAPS for _, cells in rows])
        texts = [
            f"{cells[day]} {cells[at]}".strip()
            if day and _TIME_OF_DAY.match(cells[at])
            else cells[at]
            for (_, cells), has_value in zip(rows, filled, strict=True)
            if has_value
        ]
        return _Column(table, table.header[places[at] or 0], filled, numbers[filled], texts)

    arrivals = column(0, 3)
    if not arrivals.filled.all():
        where = table.where(int(numbers[arrivals.filled.argmin()]))
        raise InputError(f"{where}: {shown(arrivals.name)} has no time. Give one, or drop the row.")
    return arrivals, column(1, 4), column(2)


def _priorities(column: _Column) -> Floats:
    values = np.array([_RANKS.get(text.casefold(), number(text)) for text in column.texts], float)
    column.require(
        (np.abs(values) <= 1e6) & (values == values.round()),
        "is no priority. Write whole numbers, of which the highest goes first, or these words: "
        f"{', '.join(_RANKS)}.",
    )
    return values
