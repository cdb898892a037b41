"""What the layouts share: choosing columns and questions, and reading flags and labels."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import orjson

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import ANY_ID, COMMENT_NAMES, TASK_NAMES, Role, header_key
from adaptive.io.tables.json_rows import DECODER, Number
from adaptive.io.tables.spelling import as_written, chained, composed, folded, listed, shown, whole
from adaptive.io.tables.table import TextTable

_KEPT = {"", "approved", "accepted", "submitted", "active"}
_DROPPED = {"rejected", "expired", "skipped"}
_TICKS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "x", "on"), True),
    **dict.fromkeys(("", "0", "false", "f", "no", "n", "off", "na", "nan", "null"), False),
}
PATH = " > "  # between the steps of a choice in a tree
NO_TICKS = "\ue01f"  # an empty set, and what stands between the labels of a set
_PYTHON_LIST = re.compile(r"""[\[{](?:(?:'[^']*'|"[^"]*")[,\s]*)+[\]}]""")
_HOLDERS = ("choices", "rating", "number", "taxonomy", "label", "labels", "choice", "answer")
_PLACES = {"x", "left", "points", "start", "startOffset", "ranges", "rle", "sequence"}


def task_role(options: ReadOptions) -> Role:
    """The tasks' column in a table with a row for each task."""
    return Role("task", (*TASK_NAMES, ("id",)), "--task-column", options.task_column, ANY_ID)


def id_roles(options: ReadOptions, task: str, worker: str) -> tuple[Role, Role]:
    """The task and the worker under a platform's headers, unless the user names others."""
    return (
        Role("task", ((task,),), "--task-column", options.task_column),
        Role("worker", ((worker,),), "--worker-column", options.worker_column),
    )


def named_questions(options: ReadOptions) -> tuple[str, ...]:
    """In an export, a question may be named by its column too."""
    return options.questions or (*filter(None, [options.label_column]),)


def answer_headers(
    table: TextTable, options: ReadOptions, questions: Mapping[str, str]
) -> list[str]:
    """The headers to read. `questions` maps each that may hold answers to its question's name."""
    headers = []
    for wanted in [options.label_column] if options.label_column else options.questions:
        names = [name for name in questions if _is_named(wanted, name, questions[name])]
        if not names and options.label_column:
            (at,) = table.find(Role("label", (), "--label-column", wanted))
            names = [table.header[at]]
        if len(names) != 1:
            problem = "several questions fit" if names else "there is no question"
            raise InputError(
                f"{table.place}: {problem} {shown(wanted)}. The answer columns are "
                f"{listed(names or [*questions], 40)}. Choose one with --label-column NAME."
            )
        headers += names
    if not (headers := [*dict.fromkeys(headers)] or without_comments(questions)):
        raise InputError(
            f"{table.place}: found no answers among {listed(table.header, 40)}. Choose one with "
            "--label-column NAME."
        )
    return headers


def columns_headed(table: TextTable, headers: Iterable[str]) -> list[int]:
    return [table.find(Role("label", (), "--label-column", name))[0] for name in headers]


def varying(table: TextTable, task: int, columns: Sequence[int]) -> list[int]:
    """The columns that differ within a task, as answers do and the tasks' own data does not."""
    first: dict[str, list[int]] = {}
    found: set[int] = set()
    for _, (name, *cells) in table.rows([task, *columns]) if columns else ():
        marks = [*map(hash, cells)]
        if name and (earlier := first.setdefault(name, marks)) != marks:
            found.update(at for at, a, b in zip(columns, earlier, marks, strict=True) if a != b)
            if len(found) == len(columns):
                break
    return sorted(found)


def without_comments(questions: Mapping[str, str]) -> list[str]:
    """The keys of the questions that are not named as comments, unless all are."""
    keys = [key for key, name in questions.items() if header_key(name) not in COMMENT_NAMES]
    return keys or list(questions)


def _is_named(wanted: str, header: str, question: str) -> bool:
    names = (header, question, question.removesuffix(".label"))
    return header_key(wanted) in map(header_key, names)


def choose(noun: str, offered: Mapping[str, str], wanted: str | None, place: str) -> str:
    """The key of the question or workflow to read. `offered` gives each key's title, if any."""
    matches = list(offered)
    if wanted is not None:
        titled = [
            key for key in offered if header_key(wanted) in map(header_key, (key, offered[key]))
        ]
        matches = [
            key for key in offered if whole(key).casefold() == whole(wanted).casefold()
        ] or titled
    if len(matches) == 1:
        return matches[0]
    if not offered:  # nobody has answered yet
        return wanted or ""
    names = ", ".join(
        f"{shown(key)} ({title[:60]})" if title else shown(key)
        for key, title in list(offered.items())[:30]
    )
    problem = f"several {noun}s:" if matches else f"no {noun} {wanted!r}. It has"
    raise InputError(f"{place}: has {problem} {names}. Choose one with --{noun} NAME.")


def chosen(offered: Mapping[str, str], wanted: Sequence[str], place: str) -> list[str]:
    """The questions to read: those that were named, else all but the comments."""
    if not wanted:
        return without_comments({name: name for name in offered})
    return [*dict.fromkeys(choose("question", offered, name, place) for name in wanted)]


def drop_for_status(status: str, table: TextTable, row: int) -> str:
    """The reason to drop work with this status, or empty. An unknown status is refused."""
    key = header_key(status)
    if key in _KEPT or key in _DROPPED:
        return key if key in _DROPPED else ""
    raise InputError(
        f"{table.where(row)}: the status {shown(status)} is not known. Change it to Approved, "
        "Submitted, Rejected, Expired or Skipped."
    )


def is_set(text: str, table: TextTable, row: int) -> bool:
    """A flag that is misread would let bad votes in, so a spreadsheet's translation is refused."""
    key = text.casefold()
    if key in ("true", "t", "yes", "y", "1", "1.0"):
        return True
    if key in ("", "false", "f", "no", "n", "0", "0.0", "na", "n/a", "nan", "null", "none"):
        return False
    raise InputError(f"{table.where(row)}: {shown(text)} stands for a flag. Write true or false.")


def is_ticked(cell: str) -> bool | None:
    """None for a cell that is no tick box."""
    return _TICKS.get(whole(cell).casefold())


def json_cell(text: str, column: str, where: str) -> Any:
    """The value in a cell that must hold JSON, or None if it is empty."""
    try:
        return orjson.loads(text) if text else None
    except orjson.JSONDecodeError:
        raise InputError(
            f"{where}: {column!r} is not valid JSON: {shown(text)}. A spreadsheet may have cut it "
            "short. Use the file as it was exported."
        ) from None


def as_text(value: Any) -> str:
    """A JSON value as an id or a label."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Number):
        return whole(str(value))
    if isinstance(value, float) and value.is_integer():  # to JSON, 7.0 is 7
        return str(int(value))
    return "" if value is None else composed(str(value).strip())


def packed(labels: Iterable[str]) -> str:
    """All that was ticked, as one label. The tally decides whether it is a set of tags.

    >>> packed(["cat", ""]), unpacked(packed(["dog", "cat"])), unpacked(packed([]))
    ('cat', ['cat', 'dog'], [])
    """
    return chained(NO_TICKS, sorted({label.strip() for label in labels} - {""})) or NO_TICKS


def unpacked(label: str) -> list[str]:
    return [*filter(None, map(composed, as_written(label).split(NO_TICKS)))]


def names_several(flag: str | None) -> bool:
    """Whether a flag's value is a list or a pattern of columns."""
    return flag is not None and ("," in flag or "*" in flag)


def named_columns(header: Sequence[str], given: str, flag: str, place: str) -> list[int]:
    """The columns that fit a list of names, in which `*` stands for anything."""
    columns: set[int] = set()
    for pattern in filter(None, map(folded, [given] if given in header else given.split(","))):
        found = [
            column
            for column, name in enumerate(header)
            if name and (folded(name) == pattern or fnmatchcase(folded(name), pattern))
        ]
        if not found:
            raise InputError(
                f"{place}: no column fits {shown(pattern)}. Give {flag} some of "
                f"{listed([name for name in header if name], 30)}."
            )
        columns.update(found)
    return sorted(columns)


def parsed(text: str) -> Any:
    """The list or object that a cell holds, or else its text."""
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return DECODER.decode(text)
    return text


def is_region(value: Any) -> bool:
    """Whether a value marks a part of the task, as a box or a span does."""
    return isinstance(value, dict) and not _PLACES.isdisjoint(value)


def labels_in(value: Any, depth: int = 0) -> list[str] | None:
    """None if the value is no choice among classes, as with a box or a whole form."""
    if depth > 8 or is_region(value):
        return None
    if isinstance(value, list):
        parts = [labels_in(part, depth + 1) for part in value]
        return None if None in parts else [label for part in parts for label in part or ()]
    if not isinstance(value, dict):
        return [as_text(value)]
    if len(value) > 1 and all(isinstance(ticked, bool) for ticked in value.values()):
        return [as_text(option) for option, ticked in value.items() if ticked]
    keys = [key for key in _HOLDERS if key in value] or [*value]
    if len(keys) != 1:
        return None if keys else []
    inner = value[keys[0]]
    if keys == ["taxonomy"] and isinstance(inner, list):
        return [*map(as_path, inner)]
    if inner is True and keys[0] not in _HOLDERS:
        return None  # a ticked option's name, or a question's yes
    return labels_in(inner, depth + 1)


def as_path(choice: Any) -> str:
    """A choice in a tree as one label, such as `Animal > Cat`."""
    return chained(PATH, map(as_text, choice if isinstance(choice, list) else [choice]))


@lru_cache(maxsize=2**12)
def unwrapped(text: str) -> str:
    """The label in a cell that may hold JSON or a list of Python's, `packed` if it has several."""
    value = parsed(text)
    if value is text and _PYTHON_LIST.fullmatch(text):
        value = re.findall(r"""'([^']*)'|"([^"]*)\"""", text)
        value = ["".join(item) for item in value]
    # `[0, 10]` may well be a class of its own.
    is_range = isinstance(value, list) and [type(v) in (int, Number) for v in value] == [True] * 2
    labels = None if is_range else labels_in(value)
    return text if labels is None else packed(labels)
