"""JSON in its usual shapes as a grid: a row for each record, and a column for each field."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.tables import columns
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.grids import Row
from adaptive.io.tables.spelling import composed, shown
from adaptive.io.tables.table import TextTable, find_header, top_rows

# Comments are no JSON, but such a file is no table either. `[2024] pilot` is a table's title.
JSON_START = re.compile(rb'\s*(//.*+\s*+)*(\[\s*([]{"]|\[\s*["\d-]|-?\d+\s*,)|\{\s*["}])')
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

Entry = dict[str, Any]
Numbered = list[tuple[int, Any]]
SOURCES = ("source-ref", "source")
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


class Number(str):
    """A number with a point or an exponent, as it was written: `1.10` may be an id."""

    __slots__ = ()


def _object(pairs: list[tuple[str, Any]]) -> Entry:
    entry = dict(pairs)
    if len(entry) < len(pairs):
        for key, value in pairs:
            if value is not entry[key] and value != entry[key]:
                raise ValueError(f"one object gives {shown(key)} two values")
    return entry


DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=Number,
    parse_constant=lambda name: None if name == "NaN" else Number(name),
)


def documents(text: str, place: str) -> Numbered:
    """Each value that the text holds, with the line on which it starts."""
    found: Numbered = []
    line, counted, end = 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = DECODER.raw_decode(text, start)
            if _SURROGATE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise _invalid(place, error.lineno, error.msg) from None
        except UnicodeEncodeError:
            raise _invalid(place, line, "a \\u escape is half of a character") from None
        except (ValueError, RecursionError) as error:
            raise _invalid(place, line, str(error)) from None
        found.append((line, value))
    return found


def _invalid(place: str, line: int, cause: str) -> InputError:
    return InputError(
        f"{place}, row {line}: is not valid JSON ({cause}). Use the file as it was exported."
    )


def plain(value: Any) -> Any:
    """With numbers as numbers, to be written out again."""
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [*map(plain, value)]
    return float(value) if isinstance(value, Number) else value


def is_entries(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)


def label_metadata(record: Entry) -> list[Entry]:
    """One for each job that labelled the task."""
    return [
        value
        for key, value in record.items()
        if key.endswith("-metadata") and isinstance(value, dict)
        if str(value.get("type")).startswith("groundtruth/")
    ]


def with_usual_names(record: Entry) -> Entry:
    """The label's own field holds only the class's number."""
    if "source-ref" not in record and not ("source" in record and label_metadata(record)):
        return record
    usual = {"task": record.get("source-ref", record.get("source"))} | record
    if len(jobs := label_metadata(record)) == 1 and "class-name" in jobs[0]:
        usual |= {"label": jobs[0]["class-name"], "confidence": jobs[0].get("confidence")}
    return usual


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


def table_of(place: str, records: list[tuple[int, Entry]]) -> TextTable:
    """For a layout that has put a platform's JSON in rows."""
    grid = JsonGrid(place, [])
    grid.records = records
    return TextTable(find_header(grid, top_rows(grid)[:1], ()))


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
    """Not `json_normalize`, which rounds long ids beside a gap and lets two fields collide."""
    for key, value in record.items():
        name = prefix + key
        if isinstance(value, dict) and depth < _DEEPEST and not _is_one_answer(name, value):
            yield from _fields(value, "p_" if name in _SHARES else f"{name}.", depth + 1)
        elif isinstance(value, list) and name in _VECTORS:
            yield from ((f"{name}.{at}", cell(number)) for at, number in enumerate(value))
        elif value is not None or name not in _VECTORS | _SHARES:
            yield name, cell(value)


def _is_one_answer(name: str, value: Entry) -> bool:
    """Unlike `"labels": {"ann": "cat", "bo": "dog"}`."""
    are_several = name.endswith("s") and len(value) > 1 and {*map(type, value.values())} == {str}
    return header_key(name) in _ANSWER_KEYS and not are_several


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
        if not by_column and len(values) > max(map(len, values)):  # too many to be workers
            return [{"task": key, "labels": labels} for key, labels in document.items()]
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
