"""Dates and times as people and programs write them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats

_LIKELY = (315_532_800, 7_289_654_400)  # the years 1980 to 2200
_EPOCH = re.compile(r"1\d{9}(\d{3})?(\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")
# Only names with one meaning: CST and IST, for example, have several.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "PST": -8, "PDT": -7, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
_ZONE = re.compile(rf" (?:(?:GMT|UTC)([-+]\d\d?):?(\d\d)?|({'|'.join(_ZONE_HOURS)}))\b(?![-+])")
_OFFSET = re.compile(r":\d\d(?:[.,]\d+)?(?: ?[ap]m)? ?(?:Z|([-+])(\d\d):?(\d\d)?)", re.I)
# pandas would take what a date lacks from today, and guess at any other order or zone.
_CLOCK = r"[ T]\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?[-+]\d\d(:?\d\d)?|Z)?"
_WHOLE_DATE = re.compile(
    r"(\d{4}([-/]?)(0?\d|1[012])\2\d\d?|([a-z]+ )?(\d\d?[ -][a-z]+[ -]|[a-z]+ \d\d? )\d{4})"
    rf"({_CLOCK})?|[a-z]+ [a-z]+ \d\d?{_CLOCK} \d{{4}}",
    re.I,
)
_FORMATS = ("ISO8601", "%a %b %d %H:%M:%S %z %Y", "%Y-%m-%d %I:%M:%S %p", "mixed")  # quickest first


class UnreadableError(ValueError):
    """Its arguments are a cell's text, and what is wrong with it."""


def read_dates(texts: list[str], day_first: bool | None, *, needs_time: bool = True) -> Floats:
    """As UTC epoch seconds. Dates with no zone are taken as UTC."""
    # Shorter texts, such as `2024` and `now`, are dates only to pandas.
    values = _parsed([text if len(text) > 7 else "" for text in texts], _FORMATS[:1])
    rest = np.flatnonzero(~(values >= _LIKELY[0]))
    others = [texts[at] for at in rest]
    values[rest] = _parsed([_year_first(text, day_first) for text in others], _FORMATS)
    for at, text in zip(rest, others, strict=True):
        if epoch := _EPOCH.fullmatch(text):
            values[at] = float(text) / (1000 if epoch[1] else 1)
    require(~np.isnan(values), texts, "is not a date and time in a known form")
    require((values >= _LIKELY[0]) & (values < _LIKELY[1]), texts, "is not a likely date")
    if needs_time and not any(":" in text or _EPOCH.fullmatch(text) for text in texts):
        raise UnreadableError(texts[0], "has no time of day")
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


def zone_seconds(text: str) -> int | None:
    """How far ahead of UTC a date says that its clock is."""
    if zone := _OFFSET.search(_numeric_zone(text)):
        return int(f"{zone[1] or '+'}1") * (3600 * int(zone[2] or 0) + 60 * int(zone[3] or 0))
    return 0 if _EPOCH.fullmatch(text) else None


def _numeric_zone(text: str) -> str:
    def offset(zone: re.Match[str]) -> str:
        return f" {int(zone[1] or _ZONE_HOURS[zone[3]]):+03}{zone[2] or '00'}"

    return _ZONE.sub(offset, " ".join(text.replace(", ", " ").split()))


def _year_first(text: str, day_first: bool | None) -> str:
    """The date with nothing left to guess, or empty if it is none."""
    plain = _numeric_zone(text)
    if match := _DAY_AND_MONTH.match(plain):
        first, _, second, year = match.groups()
        if day_first is None and int(first) != int(second):
            raise UnreadableError(text, "could have the day or the month first")
        day, month = (first, second) if day_first else (second, first)
        plain = f"{year if len(year) == 4 else '20' + year}-{month}-{day}{plain[match.end() :]}"
    return plain if _WHOLE_DATE.fullmatch(plain) else ""


def has_day_first(texts: Iterable[str], month_first: bool) -> bool | None:
    """What the file itself shows, then what the platform is known to write, else None."""
    dates = {match.groups() for match in map(_DAY_AND_MONTH.match, texts) if match}
    day_first = any(int(first) > 12 or mark == "." for first, mark, _, _ in dates)
    day_second = any(int(second) > 12 for _, _, second, _ in dates)
    if day_first != day_second:
        return day_first
    return False if month_first and not day_first else None


def require(holds: NDArray[np.bool_], texts: list[str], problem: str) -> None:
    if not holds.all():
        raise UnreadableError(texts[int(holds.argmin())], problem)
