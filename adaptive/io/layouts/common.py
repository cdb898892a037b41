"""What the platforms' exports have in common."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson

from adaptive.data.errors import InputError
from adaptive.io.layouts.records import Record
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import COMMENT_NAMES, Role, header_key
from adaptive.io.tables.json_rows import Number
from adaptive.io.tables.spelling import composed, listed, shown, whole
from adaptive.io.tables.table import TextTable

_KEPT = {"", "approved", "accepted", "submitted", "active"}
_DROPPED = {"rejected", "expired", "skipped"}


def id_roles(options: ReadOptions, task: str, worker: str) -> tuple[Role, Role]:
    return (
        Role("task", ((task,),), "--task-column", options.task_column),
        Role("worker", ((worker,),), "--worker-column", options.worker_column),
    )


def answer_role(table: TextTable, options: ReadOptions, questions: Mapping[str, str]) -> Role:
    """`questions` maps each header that may hold the answers to the question's own name."""
    wanted = options.label_column or options.question
    if wanted is None:
        names = without_comments(questions)
    else:
        names = [name for name in questions if _is_named(wanted, name, questions[name])]
    if len(names) == 1 or (wanted and not names and options.label_column):
        return Role("label", (), "--label-column", names[0] if names else wanted)
    if wanted and not names:
        problem = f"there is no question {shown(wanted)}. The answer columns are"
    else:
        problem = "several columns could hold the label:" if names else "found no answers among"
    raise InputError(
        f"{table.place}: {problem} {listed(names or list(questions) or table.header, 40)}. "
        "Choose one with --label-column NAME."
    )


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
        titled = [key for key in offered if header_key(offered[key]) == header_key(wanted)]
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


def drop_for_status(status: str, table: TextTable, row: int) -> str:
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


def json_cell(text: str, column: str, where: str) -> Any:
    try:
        return orjson.loads(text) if text else None
    except orjson.JSONDecodeError:
        raise InputError(
            f"{where}: {column!r} is not valid JSON: {shown(text)}. A spreadsheet may have cut it "
            "short. Use the file as it was exported."
        ) from None


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Number):
        return whole(str(value))
    if isinstance(value, float) and value.is_integer():  # to JSON, 7.0 is 7
        return str(int(value))
    return "" if value is None else composed(str(value).strip())


def one_label(labels: Sequence[str]) -> tuple[str, str]:
    """The label, and the reason to drop the record if it has more than one."""
    distinct = {label.strip() for label in labels} - {""}
    return ("", "multi_label") if len(distinct) > 1 else (next(iter(distinct), ""), "")


def converted(
    items: Iterable[Record | str], convert: Callable[[int, list[str]], Record | str]
) -> Iterator[Record | str]:
    """Each row's record, once. `convert` ends the cells with the platform's id of the record."""
    return without_duplicates(item if isinstance(item, str) else convert(*item) for item in items)


def without_duplicates(items: Iterable[Record | str]) -> Iterator[Record | str]:
    """Takes the platform's id of the record off the end of the cells, and drops second copies."""
    seen = set()
    for item in items:
        if not isinstance(item, str) and (record_id := item[1].pop()):
            # With the task and worker, as a spreadsheet rounds long ids until they collide.
            key = (record_id, item[1][0], item[1][1])
            if key in seen:
                item = "duplicate_record"
            seen.add(key)
        yield item
