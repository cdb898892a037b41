"""When each vote was given, how long it took and what it cost."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, compress

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.io.layouts.records import Records
from adaptive.io.tables.dates import UnreadableError, has_day_first, read_dates, require
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.numbers import amount, duration, with_thousands_point
from adaptive.io.tables.spelling import shown
from adaptive.io.votes.vote_file import Codes

_DATE_FIX = "Write dates as 2024-03-04 09:05:50, or head a column of working times 'seconds'."
_NUMBER_FIX = "Write plain numbers, such as 1250 or 0.05."


def read_measures(
    records: Records,
    cells: Mapping[str, tuple[list[str], Codes]],
    rows: Sequence[int],
    page_sizes: Floats | float,
    by_day: bool = False,
) -> tuple[Floats | None, Floats | None, Floats | None]:
    """Each vote's seconds, end and price. `cells` has each measure's texts, and each vote's code.

    A column with one cell that cannot be read is left out whole, with a warning. With `by_day`,
    a date needs no time.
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
        except UnreadableError as error:
            text, problem = error.args
            records.warn(
                f"{shown(records.columns[name])} was left out, as {shown(text)} {problem}. {fix}",
                rows[int(np.argmax(codes == texts.index(text)))],
            )
            return None
        return values[codes]

    starts, ends = (cells[name][0] if name in cells else [] for name in ("started", "finished"))
    day_first = has_day_first(chain(starts, ends), records.month_first)

    def dates(texts: list[str]) -> Floats:
        return read_dates(texts, day_first, needs_time=not by_day)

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
    require((values >= 0) & (values < 1e9), texts, "is not plainly a number of zero or more")
    if doubtful := with_thousands_point(texts):
        raise UnreadableError(doubtful, "may have a point between thousands")
    return values
