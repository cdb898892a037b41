"""When each vote was given, how long it took and what it cost."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.io.layouts.records import Detail, Records
from adaptive.io.tables.dates import DateReader, UnreadableError
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.numbers import amount, duration, with_thousands_point
from adaptive.io.tables.spelling import shown

_DATE_FIX = "Write dates as 2024-03-04 09:05:50, or head a column of working times 'seconds'."
_NUMBER_FIX = "Write plain numbers, such as 1250 or 0.05."


class Measures(NamedTuple):
    seconds: Floats | None
    finished_at: Floats | None
    price: Floats | None


class MeasureReader:
    """A column with one cell that cannot be read is left out whole, with a warning."""

    def __init__(
        self, records: Records, cells: Mapping[Detail, list[str]], rows: Sequence[int]
    ) -> None:
        self._records, self._cells, self._rows = records, cells, rows
        self.warnings: list[str] = []

    def read(self, page_sizes: Floats | float) -> Measures:
        started, finished = self._dates()
        seconds = self._numbers("seconds", duration)
        if seconds is None:
            milliseconds = self._numbers("milliseconds", amount)
            seconds = None if milliseconds is None else milliseconds / 1000
        if seconds is not None and "page" in self._cells:
            seconds = seconds / page_sizes
        if seconds is None and started is not None and finished is not None:
            seconds = self._elapsed(started, finished)
            seconds = None if seconds is None else seconds / page_sizes
        price = self._numbers("price", amount)
        if price is not None and "page" in self._cells:
            price = price / page_sizes
        if finished is None and started is not None and "finished" not in self._cells:
            finished = started if seconds is None else started + np.nan_to_num(seconds)
        return Measures(seconds, finished, price)

    def _dates(self) -> tuple[Floats | None, Floats | None]:
        texts = [*self._cells.get("started", ()), *self._cells.get("finished", ())]
        how = DateReader(texts, self._records.month_first), _check_dates, _DATE_FIX
        return self._column("started", *how), self._column("finished", *how)

    def _numbers(self, detail: Detail, read: Callable[[str], float]) -> Floats | None:
        return self._column(detail, _not_negative(read), _check_numbers, _NUMBER_FIX)

    def _column(
        self,
        detail: Detail,
        read: Callable[[str], float],
        check: Callable[[list[str]], None],
        fix: str,
    ) -> Floats | None:
        """`read` takes one text, and `check` all the different ones together."""
        texts = self._cells.get(detail, [])
        values = dict.fromkeys(texts, math.nan)
        known = [text for text in values if text and text.casefold() not in MARKERS]
        if not known:
            return None
        try:
            values.update(zip(known, map(read, known), strict=True))
            check(known)
        except UnreadableError as error:
            self.warnings.append(
                f"{self._records.where(self._rows[texts.index(error.text)])}: "
                f"{shown(self._records.columns[detail])} was left out, as {shown(error.text)} "
                f"{error.problem}. {fix}"
            )
            return None
        return np.fromiter(map(values.__getitem__, texts), float, len(texts))

    def _elapsed(self, started: Floats, finished: Floats) -> Floats | None:
        if all(text.count(":") == 1 for text in self._cells["finished"] if text):
            self.warnings.append(
                f"{self._records.place}: working times were left out, as the times have no "
                "seconds. A spreadsheet may have cut them off: use the file as it was exported."
            )
            return None
        seconds = finished - started
        if len(backwards := np.flatnonzero(seconds < 0)):
            self.warnings.append(
                f"{self._records.where(self._rows[backwards[0]])}: the work ends before it "
                f"starts, so its working time was left out ({len(backwards):,} such in all)."
            )
            seconds[backwards] = np.nan
        return seconds


def _check_dates(texts: list[str]) -> None:
    if all(map(_only_a_day, texts)):
        raise UnreadableError(texts[0], "has no time of day")


def _check_numbers(texts: list[str]) -> None:
    if doubtful := with_thousands_point(texts):
        raise UnreadableError(doubtful, "may have a point between thousands")


def _only_a_day(text: str) -> bool:
    return ":" not in text and not (len(text) >= 10 and text.replace(".", "", 1).isdigit())


def _not_negative(read: Callable[[str], float]) -> Callable[[str], float]:
    def checked(text: str) -> float:
        if not 0 <= (value := read(text)) < 1e9:
            raise UnreadableError(text, "is not plainly a number of zero or more")
        return value

    return checked
