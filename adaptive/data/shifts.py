"""Weekly shifts, such as "Mon-Fri 09:00-17:00". The clock starts on Monday at 00:00."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

DAY = 24 * 3600
WEEK = 7 * DAY

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SHIFT = re.compile(r"([a-z,\s-]*)([0-9]{1,2}):([0-5][0-9])\s*-\s*([0-9]{1,2}):([0-5][0-9])")
_FORM = 'Write a shift as "Mon-Fri 09:00-17:00", or as "22:00-06:00" for every day.'


class Shifts:
    """Times are in seconds. A shift that ends before it starts runs into the next day.

    >>> office = Shifts(["Mon-Fri 09:00-17:00"])
    >>> office.start(0) / 3600, office.seconds(0, WEEK) / 3600
    (9.0, 40.0)
    """

    def __init__(self, texts: Sequence[str] = ("00:00-24:00",)) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end, text in sorted(span for shift in texts for span in _spans(shift)):
            if self._ends and start < self._ends[-1]:
                raise ValueError(
                    f"{text!r} overlaps another shift. The same people work every shift of a "
                    "pool, so give a second group of people a pool of its own."
                )
            if self._ends and start == self._ends[-1]:
                self._ends[-1] = end
            else:
                self._starts.append(start)
                self._ends.append(end)
        lengths = (end - start for start, end in zip(self._starts, self._ends, strict=True))
        self._before = [*accumulate(lengths, initial=0)]
        self.weekly_seconds = self._before[-1]

    def _next(self, time: float) -> tuple[float, int]:
        """The start of a week, and its stretch that holds `time` or is the first after it."""
        weeks, place = divmod(bisect_right(self._ends, time % WEEK), len(self._ends))
        return (time // WEEK + weeks) * WEEK, place

    def start(self, time: float) -> float:
        """The first moment on shift from `time` on."""
        week, place = self._next(time)
        return max(time, float(week + self._starts[place]))

    def end(self, time: float) -> float:
        """When the stretch of work that holds `start(time)` ends."""
        if self.weekly_seconds == WEEK:
            return math.inf
        week, place = self._next(time)
        runs_on = self._ends[place] == WEEK and self._starts[0] == 0
        return float(week + self._ends[place] + runs_on * self._ends[0])

    def seconds(self, since: float, until: float) -> float:
        """The time on shift between two moments."""
        return max(self._since_zero(until) - self._since_zero(since), 0.0)

    def after(self, since: float, seconds: float) -> float:
        """The latest moment at which no more than `seconds` have passed on shift."""
        weeks, rest = divmod(self._since_zero(since) + seconds, self.weekly_seconds)
        place = bisect_right(self._before, rest) - 1
        return weeks * WEEK + self._starts[place] + rest - self._before[place]

    def _since_zero(self, time: float) -> float:
        week, place = self._next(time)
        begun = max(time - week - self._starts[place], 0)
        return week // WEEK * self.weekly_seconds + self._before[place] + begun


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    match = _SHIFT.fullmatch(text.strip().lower().replace("\N{EN DASH}", "-"))
    if not match:
        raise ValueError(f"cannot read the shift {text!r}. {_FORM}")
    start, end = (3600 * int(match[n]) + 60 * int(match[n + 1]) for n in (2, 4))
    if start >= DAY or end > DAY:
        raise ValueError(f"{text!r} has a time past 24:00. {_FORM}")
    if start == end:
        raise ValueError(f"{text!r} starts when it ends. Write 00:00-24:00 for a whole day.")
    for day in _days(match[1], text):
        first, last = day * DAY + start, day * DAY + end + DAY * (end < start)
        yield first, min(last, WEEK), text
        if last > WEEK:
            yield 0, last - WEEK, text


def _days(words: str, text: str) -> set[int]:
    days: set[int] = set()
    for part in words.split(",") if words.strip() else ["mon-sun"]:
        ends = [name.strip() for name in part.split("-", 1)]
        found = [
            n for end in ends for n, day in enumerate(_DAYS) if end[2:] and day.startswith(end)
        ]
        if len(found) < len(ends):
            raise ValueError(f"{part.strip()!r} in {text!r} names no day. {_FORM}")
        days |= {(found[0] + step) % 7 for step in range((found[-1] - found[0]) % 7 + 1)}
    return days


def _checked(texts: tuple[str, ...]) -> tuple[str, ...]:
    Shifts(texts)
    return texts


ShiftTexts = Annotated[
    tuple[Annotated[str, Field(max_length=200)], ...],
    Field(min_length=1, max_length=200),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    AfterValidator(_checked),
]
