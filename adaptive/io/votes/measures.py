"""When each vote was given, how long it took and what it cost."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats
from adaptive.io.layouts.records import Records
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.numbers import amount, duration, with_thousands_point
from adaptive.io.tables.spelling import shown
from adaptive.io.votes.vote_file import Codes

_DATE_FIX = "Write dates as 2024-03-04 09:05:50, or head a column of working times 'seconds'."
_NUMBER_FIX = "Write plain numbers, such as 1250 or 0.05."
_LIKELY = (315_532_800, 7_289_654_400)  # the years 1980 to 2200
_EPOCH = re.compile(r"1\d{9}(\d{3})?(\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")
# Only names with one meaning: CST and IST, for example, have several.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "PST": -8, "PDT": -7, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
_ZONE = re.compile(rf" (?:(?:GMT|UTC)([-+]\d\d?):?(\d\d)?|({'|'.join(_ZONE_HOURS)}))\b(?![-+])")
# pandas would take what a date lacks from today, and guess at any other order or zone.
_CLOCK = r"[ T]\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?[-+]\d\d(:?\d\d)?|Z)?"
_WHOLE_DATE = re.compile(
    r"(\d{4}([-/]?)(0?\d|1[012])\2\d\d?|([a-z]+ )?(\d\d?[ -][a-z]+[ -]|[a-z]+ \d\d? )\d{4})"
    rf"({_CLOCK})?|[a-z]+ [a-z]+ \d\d?{_CLOCK} \d{{4}}",
    re.I,
)
_FORMATS = ("ISO8601", "%a %b %d %H:%M:%S %z %Y", "%Y-%m-%d %I:%M:%S %p", "mixed")  # quickest first


class _UnreadableError(ValueError):
    """Its arguments are a cell's text, and what is wrong with it."""


def read_measures(
    records: Records,
    cells: Mapping[str, tuple[list[str], Codes]],
    rows: Sequence[int],
    page_sizes: Floats | float,
) -> tuple[Floats | None, Floats | None, Floats | None]:
    """Each vote's seconds, end and price. `cells` has each measure's texts, and each vote's code.

    A column with one cell that cannot be read is left out whole, with a warning.
    """

    def column(
        name: str, read: Callable[[list[str]], Floats], fix: str = _NUMBER_FIX
    ) -> Floats | None:
        texts, codes = cells.get(name, ([], None))
        filled = np.array([bool(text) and text.casefold() not in MARKERS for text in texts])
        if codes is None or not filled.any():
            return None
        values = np.full(len(texts), np.nan)
        try:
            values[filled] = read([*compress(texts, filled)])
        except _UnreadableError as error:
            text, problem = error.args
            records.warn(
                f"{shown(records.columns[name])} was left out, as {shown(text)} {problem}. {fix}",
                rows[int(np.argmax(codes == texts.index(text)))],
            )
            return None
        return values[codes]

    starts, ends = (cells[name][0] if name in cells else [] for name in ("started", "finished"))
    dates = partial(_dates, day_first=_day_first(chain(starts, ends), records.month_first))
    started, finished = column("started", dates, _DATE_FIX), column("finished", dates, _DATE_FIX)
    shared = page_sizes if records.has_pages else 1.0
    seconds = column("seconds", partial(_numbers, duration))
    if seconds is None:
        seconds = column("milliseconds", lambda texts: _numbers(amount, texts) / 1000)
    if seconds is not None:
        seconds = seconds / shared
    elif started is not None and finished is not None:
        if all(text.count(":") == 1 for text in ends if text):
            records.warn(
                "working times were left out, as the times have no seconds. A spreadsheet may "
                "have cut them off: use the file as it was exported."
            )
        else:
            seconds = (finished - started) / page_sizes
            if len(backwards := np.flatnonzero(seconds < 0)):
                seconds[backwards] = np.nan
                records.warn(
                    "the work ends before it starts, so its working time was left out "
                    f"({len(backwards):,} such in all).",
                    rows[backwards[0]],
                )
    price = column("price", partial(_numbers, amount))
    if started is not None and "finished" not in cells:
        finished = started if seconds is None else started + np.nan_to_num(seconds)
    return seconds, finished, None if price is None else price / shared


def _numbers(read: Callable[[str], float], texts: list[str]) -> Floats:
    values = np.fromiter(map(read, texts), float, len(texts))
    _require((values >= 0) & (values < 1e9), texts, "is not plainly a number of zero or more")
    if doubtful := with_thousands_point(texts):
        raise _UnreadableError(doubtful, "may have a point between thousands")
    return values


def _dates(texts: list[str], day_first: bool | None) -> Floats:
    """As UTC epoch seconds. Dates with no zone are taken as UTC."""
    # Shorter texts, such as `2024` and `now`, are dates only to pandas.
    values = _parsed([text if len(text) > 7 else "" for text in texts], _FORMATS[:1])
    rest = np.flatnonzero(~(values >= _LIKELY[0]))
    others = [texts[at] for at in rest]
    values[rest] = _parsed([_year_first(text, day_first) for text in others], _FORMATS)
    for at, text in zip(rest, others, strict=True):
        if epoch := _EPOCH.fullmatch(text):
            values[at] = float(text) / (1000 if epoch[1] else 1)
    _require(~np.isnan(values), texts, "is not a date and time in a known form")
    _require(
        (values >= _LIKELY[0]) & (values < _LIKELY[1]), texts, "is not a likely date for a vote"
    )
    if not any(":" in text or _EPOCH.fullmatch(text) for text in texts):
        raise _UnreadableError(texts[0], "has no time of day")
    return values


def _parsed(texts: list[str], formats: Sequence[str]) -> Floats:
    """By the first of the formats that fits, or NaN."""
    import pandas as pd

    cells, values = np.array(texts, object), np.full(len(texts), np.nan)
    for form in formats:
        if len(left := np.flatnonzero(np.isnan(values) & (cells != ""))):
            moments = pd.to_datetime(
                cells[left], format=form, utc=True, errors="coerce", cache=False
            )
            values[left] = (moments - pd.Timestamp("1970-01-01", tz="UTC")).total_seconds()
    return values


def _year_first(text: str, day_first: bool | None) -> str:
    """The date with nothing left to guess, or empty if it is none."""

    def offset(zone: re.Match[str]) -> str:
        return f" {int(zone[1] or _ZONE_HOURS[zone[3]]):+03}{zone[2] or '00'}"

    plain = _ZONE.sub(offset, " ".join(text.replace(", ", " ").split()))
    if match := _DAY_AND_MONTH.match(plain):
        first, _, second, year = match.groups()
        if day_first is None and int(first) != int(second):
            raise _UnreadableError(text, "could have the day or the month first")
        day, month = (first, second) if day_first else (second, first)
        plain = f"{year if len(year) == 4 else '20' + year}-{month}-{day}{plain[match.end() :]}"
    return plain if _WHOLE_DATE.fullmatch(plain) else ""


def _day_first(texts: Iterable[str], month_first: bool) -> bool | None:
    """What the file itself shows, then what the platform is known to write, else None."""
    dates = {match.groups() for match in map(_DAY_AND_MONTH.match, texts) if match}
    day_first = any(int(first) > 12 or mark == "." for first, mark, _, _ in dates)
    day_second = any(int(second) > 12 for _, _, second, _ in dates)
    if day_first != day_second:
        return day_first
    return False if month_first and not day_first else None


def _require(holds: NDArray[np.bool_], texts: list[str], problem: str) -> None:
    if not holds.all():
        raise _UnreadableError(texts[int(holds.argmin())], problem)
