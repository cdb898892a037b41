"""The event log: structlog, wrapped for one run, writing one JSON object per line."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, groupby, pairwise, repeat
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

import numpy as np
import orjson
import structlog

from adaptive.data.arrays import Floats, Ints, chunks

FORMAT = 3
CALL = "call"  # the event that says how many of the next lines stand or fall together

Event = dict[str, Any]

_LINE = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
_BATCH = 2048  # lines that wait before they are written
_PART = 8192  # the most that are rendered at once


class Sink(Protocol):
    def write(self, lines: bytes, /) -> object: ...


class Coded(NamedTuple):
    """A column with few distinct values. A line whose index is −1 lacks the field."""

    values: Sequence[Any] | Floats
    index: Ints  # type: ignore[assignment]


class Rows(NamedTuple):
    """Lines of one event. A field is a list of text or tuples, an array, `Coded`, or one value."""

    size: int
    fields: dict[str, Any]


def render(event: Event) -> bytes:
    return orjson.dumps(event, option=_LINE)


def _cells(values: Any) -> list[bytes]:
    """The JSON of each value, from one call. Text cannot fake a seam, as it has no raw newline."""
    if not isinstance(values, np.ndarray):
        if values and type(values[0]) is tuple:
            return [orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY) for row in values]
        return orjson.dumps(values, option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ")
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    return text.split(b",") if values.ndim == 1 else text.replace(b"],[", b"]\n[").split(b"\n")


def _pieces(rows: Rows) -> list[Any]:
    """Columns of bytes which, read across, make the lines. A piece that never varies is not one."""
    columns: list[Any] = []
    shared = b"{"  # the text since the last column
    for index, group in groupby(rows.fields.items(), lambda field: id(_index(field[1]))):
        fields = [(b'%b"%b":' % (b"," * (n != "event"), n.encode()), value) for n, value in group]
        if index != id(None):  # neighbours with one index are rendered together, once
            cells = [(repeat(key), _cells(coded.values)) for key, coded in fields]
            joined = map(b"".join, zip(repeat(shared), *chain(*cells), strict=False))
            columns.append(np.array([*joined, shared], object)[fields[0][1].index])
            shared = b""
            continue
        for key, value in fields:
            if isinstance(value, list | np.ndarray):
                columns += shared + key, _cells(value)
                shared = b""
            else:
                shared += key + orjson.dumps(value)
    return [*columns, shared + b"}\n"]


def _index(value: Any) -> Ints | None:
    return value.index if type(value) is Coded else None


def _in_order(logger: object, method: str, batch: Mapping[str, Any]) -> bytes:
    """The structlog processor: a batch of events and columns as lines, merged by time."""
    texts: list[bytes] = []
    times: list[float] = []
    for entry in batch["entries"]:
        if type(entry) is not Rows:
            texts.append(orjson.dumps(entry, option=_LINE))
            times.append(entry["time"])
            continue
        columns, time = _pieces(entry), entry.fields["time"]
        width, pieces = len(columns), [b""] * (len(columns) * entry.size)
        for place, column in enumerate(columns):
            column = column.tolist() if isinstance(column, np.ndarray) else column
            pieces[place::width] = [column] * entry.size if type(column) is bytes else column
        # Lines of one moment stay together, as one text.
        cuts = [0, entry.size]
        if type(time) is Coded:
            cuts[1:1] = (np.flatnonzero(np.diff(time.index)) + 1).tolist()
        times += (
            np.take(time.values, time.index[cuts[:-1]]).tolist() if type(time) is Coded else [time]
        )
        texts += [b"".join(pieces[start * width : end * width]) for start, end in pairwise(cuts)]
    if batch["merge"]:
        texts = np.array(texts, object)[np.argsort(times, kind="stable")].tolist()
    return b"".join(texts)


def _part(fields: dict[str, Any], rows: slice) -> dict[str, Any]:
    cut: dict[int, tuple[slice, Ints]] = {}  # by index: the values that these rows use, and theirs

    def part(value: Any) -> Any:
        if type(value) is not Coded:
            return value[rows] if isinstance(value, list | np.ndarray) else value
        if id(value.index) not in cut:
            index = value.index[rows]
            first = max(int(index.min()), 0)
            cut[id(value.index)] = slice(first, max(int(index.max()), 0) + 1), index - first
        used, index = cut[id(value.index)]
        return Coded(value.values[used], index)

    return {name: part(value) for name, value in fields.items()}


def _only_line(fields: dict[str, Any]) -> Event:
    """Columns of one row, as an event, which is many times as quick to render."""
    event = {}
    for name, value in fields.items():
        if type(value) is Coded:
            if (index := value.index.item(0)) >= 0:
                event[name] = value.values[index]
        elif type(value) is np.ndarray:
            event[name] = value[0] if value.ndim == 1 else np.ascontiguousarray(value[0])
        else:
            event[name] = value[0] if type(value) is list else value
    return event


class EventLog:
    """Events wait, and go through structlog together, as a call costs more than a line does.

    `header` has a supply's fields for the first line. Callers skip the lines about single votes
    and tasks unless `detailed` is set.
    """

    def __init__(
        self, file: Sink | None, *, detailed: bool = True, header: dict[str, Any] | None = None
    ) -> None:
        self.detailed = self.enabled = False
        self.header = header or {}
        self.before_writing: Callable[[], None] = lambda: None  # to complete waiting events
        self._waiting: list[Event | Rows] = []
        self._lines = 0
        self._backdated = False
        if file is not None:
            self.send_to(file, detailed=detailed)

    def send_to(self, file: Sink, *, detailed: bool = True) -> None:
        self.detailed, self.enabled = detailed, True
        sink = SimpleNamespace(msg=file.write)
        self._logger = structlog.wrap_logger(sink, [_in_order], structlog.BoundLogger, dict).bind()

    def write(self, event: Event) -> None:
        """One line. It starts with `event` and `time`."""
        if self.enabled:
            self._waiting.append(event)
            self._lines += 1

    def write_rows(self, event: str, time: float | Coded, size: int, **fields: Any) -> None:
        """`size` lines. Coded times may lie before those of lines that are waiting."""
        if not (self.enabled and size):
            return
        fields = {"event": event, "time": time, **fields}
        self._backdated |= type(time) is Coded
        self._lines += size
        if size == 1:
            self._waiting.append(_only_line(fields))
            return
        for rows in chunks(size, _PART):
            part = fields if size <= _PART else _part(fields, rows)
            self._waiting.append(Rows(min(rows.stop, size) - rows.start, part))

    def catch_up(self) -> None:
        """Nothing earlier than now is still to come, so what is waiting may be written."""
        if self._lines >= _BATCH:
            self.flush()

    def flush(self) -> None:
        self.before_writing()
        waiting, merge = self._waiting, self._backdated
        self._waiting, self._lines, self._backdated = [], 0, False
        start = size = 0
        for end, entry in enumerate(waiting, 1):
            size += entry.size if type(entry) is Rows else 1
            if end == len(waiting) or (size >= _BATCH and not merge):
                self._logger.msg(entries=waiting[start:end], merge=merge)
                start, size = end, 0
