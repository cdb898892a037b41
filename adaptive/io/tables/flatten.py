"""JSON in its usual shapes as an ordinary grid: a row for each record, a column for each field."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.tables import columns
from adaptive.io.tables.cells import Row
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.header import find_header, top_rows
from adaptive.io.tables.json_text import Entry, Number, Numbered, is_entries
from adaptive.io.tables.manifest import with_usual_names
from adaptive.io.tables.spelling import composed
from adaptive.io.tables.table import Table

_ID = Role("id", (*columns.TASK_NAMES[:2], ("id",)))
_TASK = Role("task", (*columns.TASK_NAMES, ("id",)))
_WORKER = Role("worker", columns.WORKER_NAMES)
_ANSWERS = (*columns.LABEL_NAMES, columns.TRUTH_NAMES, columns.PRELABEL_NAMES)
_COLUMN = Role(
    "column",
    (*_TASK.names, *_WORKER.names, *_ANSWERS),
    pattern=re.compile(rf"p_.+|({'|'.join(_WORKER.names[0])})[\W_]*(\d+|[a-z])", re.I),
)
_ANSWER_KEYS = {header_key(name) + end for rank in _ANSWERS for name in rank for end in ("", "s")}
_VECTORS = {"embedding", "embeddings", "features", "vector"}
_SHARES = {"p", "probs", "proba", "probabilities"}
_WRAPPERS = {"data", "items", "records", "results", "rows"}
_DEEPEST = 8  # below this, an object stays JSON in one cell


class JsonGrid:
    """The header is row 0, so that a row's number is its line, or its place in the list."""

    delimiter = None

    def __init__(self, place: str, documents: Numbered) -> None:
        self.place = place
        self.documents = documents

    @cached_property
    def records(self) -> list[tuple[int, Entry]]:
        """Still nested."""
        if len(self.documents) == 1:
            return [*enumerate(_records(self.documents[0][1], self.place), 1)]
        values = [value for _, value in self.documents]
        if all(map(is_entries, values)) or all(map(_is_page, values)):  # files joined end to end
            return [*enumerate((r for value in values for r in _records(value, self.place)), 1)]
        lines = [line for line, _ in self.documents]
        records = _of_list(values, self.place)
        return [*zip(lines[len(lines) - len(records) :], records, strict=True)]

    @cached_property
    def _flat(self) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
        rows = [
            (row, _flat(part, f"{self.place}, row {row}"))
            for row, record in self.records
            for part in _each_vote(with_usual_names(record))
        ]
        return [*{name: None for _, cells in rows for name in cells}], rows

    def rows(self, strict: bool = True) -> Iterator[Row]:
        header, rows = self._flat
        yield 0, [*map(composed, header)]
        for row, cells in rows:
            yield row, [cells.get(name, "") for name in header]


def table_of(place: str, records: list[tuple[int, Entry]]) -> Table:
    """For a layout that has put a platform's JSON in rows."""
    grid = JsonGrid(place, [])
    grid.records = records
    return Table(find_header(grid, top_rows(grid)[:1], ()))


def cell(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    if isinstance(value, str):
        return composed(str(value))
    return "" if value is None else composed(_dumped(value))


def _dumped(value: Any) -> str:
    if isinstance(value, Number) or type(value) is int:
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_dumped, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_dumped(k)}: {_dumped(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _flat(record: Entry, where: str) -> dict[str, str]:
    if all(type(value) is str and value.isascii() for value in record.values()):
        return record  # the usual case, which needs no copy
    cells: dict[str, str] = {}
    try:
        for name, text in _fields(record, "", 0):
            if cells.setdefault(name, text) != text:
                raise InputError(f"{where}: has two fields that read as {name!r}. Rename one.")
    except RecursionError:
        raise InputError(f"{where}: is nested too deeply to be a table.") from None
    return cells


def _fields(record: Entry, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        name = prefix + key
        if isinstance(value, dict) and depth < _DEEPEST and header_key(name) not in _ANSWER_KEYS:
            yield from _fields(value, "p_" if name in _SHARES else f"{name}.", depth + 1)
        elif isinstance(value, list) and name in _VECTORS:
            yield from ((f"{name}.{at}", cell(number)) for at, number in enumerate(value))
        elif value is not None or name not in _VECTORS | _SHARES:
            yield name, cell(value)


def _each_vote(record: Entry) -> list[Entry]:
    """A task that lists its workers' answers gives a row for each. Its own label is no vote."""
    lists = [
        key
        for key, value in record.items()
        if isinstance(value, list) and value and is_entries(value) and _names(_WORKER, value[0])
    ]
    if len(lists) != 1:
        return [record]
    (key,) = lists
    own = {
        f"task.{name}" if header_key(name) in _ANSWER_KEYS and not _is_truth(name) else name: value
        for name, value in record.items()
        if name != key
    }
    return [
        own | {f"{key}.{name}" if name in own else name: value for name, value in vote.items()}
        for vote in record[key]
    ]


def _is_truth(name: str) -> bool:
    return _names(Role("truth", (columns.TRUTH_NAMES,)), [name])


def _names(role: Role, keys: Iterable[str]) -> bool:
    return bool(role.candidates([*keys]))


def _is_page(value: Any) -> bool:
    return isinstance(value, dict) and _wrapping_key(value) in _WRAPPERS


def _wrapping_key(document: Entry) -> str | None:
    lists = [key for key, value in document.items() if is_entries(value)]
    is_record = _names(_TASK, document) or isinstance(document.get("data"), dict)
    lists = [key for key in lists if key in _WRAPPERS] or ([] if is_record else lists)
    return lists[0] if len(lists) == 1 else None


def _records(document: Any, place: str) -> list[Entry]:
    if isinstance(document, list):
        return _of_list(document, place)
    header, data = document.get("columns"), document.get("data")
    if isinstance(header, list) and isinstance(data, list) and not (data and is_entries(data)):
        records = _of_list([header, *data], place)
        index = document.get("index")
        is_indexed = isinstance(index, list) and len(index) == len(records)
        return _keyed([*zip(index, records, strict=True)]) if is_indexed else records
    if key := _wrapping_key(document):
        return _of_list(document[key], place)
    if len(document) == 1 and {*document} <= {*_WRAPPERS, "tasks"}:
        (inner,) = document.values()
        if isinstance(inner, list | dict):
            return _records(inner, place)
    return _of_mapping(document, place)


def _of_list(values: list[Any], place: str) -> list[Entry]:
    if is_entries(values):
        return values
    if not any(isinstance(value, list | dict) for value in values):
        return [{"task": value} for value in values]
    kind = type(values[0])
    for number, value in enumerate(values, 1):
        if type(value) is not kind or (kind is list and len(value) != len(values[0])):
            raise InputError(
                f"{place}, entry {number}: is not shaped like the first. Write each record as an "
                'object, such as {"task": "t1", "label": "cat"}.'
            )
    header = [*map(cell, values[0])]
    if len({*header}) < len(header):
        raise InputError(f"{place}: its first list must give each column a name of its own.")
    return [dict(zip(header, row, strict=True)) for row in values[1:]]


def _of_mapping(document: Entry, place: str) -> list[Entry]:
    """By column where the keys name columns, and otherwise by task."""
    values, by_column = [*document.values()], _names(_COLUMN, document)
    if all(isinstance(value, dict) for value in values):
        if not by_column and not (values and all(map(_counts_rows, values)) and _has_text(values)):
            return _keyed([*document.items()])
        rows: dict[str, Entry] = {}
        for name, column in document.items():
            for key, value in column.items():
                rows.setdefault(key, {})[name] = value
        return _keyed([*rows.items()])
    if all(map(is_entries, values)):
        return _keyed([(key, entry) for key, entries in document.items() for entry in entries])
    if all(isinstance(value, list) for value in values):
        if not by_column and not _has_text(values):
            return [{"task": key, "features": vector} for key, vector in document.items()]
        if len({*map(len, values)}) > 1:
            raise InputError(f"{place}: its lists are read as columns, but differ in length.")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if by_column or any(isinstance(value, list | dict) for value in values):
        return [document]
    return [{"task": key, "label": value} for key, value in document.items()]


def _counts_rows(keys: Iterable[Any]) -> bool:
    return all(str(key) == str(row) for row, key in enumerate(keys))


def _has_text(groups: list[Any]) -> bool:
    inner = (group.values() if isinstance(group, dict) else group for group in groups)
    return any(type(value) is str for values in inner for value in values)


def _keyed(pairs: list[tuple[Any, Entry]]) -> list[Entry]:
    """The keys are the tasks, unless they are a data frame's index, which has no name."""
    names = {name: None for _, record in pairs for name in record}
    is_index = _names(_WORKER, names) or _counts_rows(key for key, _ in pairs)
    name = "" if _names(_TASK if is_index else _ID, names) else "task"
    return [{name: key} | record for key, record in pairs]
