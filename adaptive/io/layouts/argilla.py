"""Argilla's records: nested as in `records.json`, or flat as on the Hub and in a data frame."""

import re
from collections.abc import Iterator
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts.common import as_text, labels_in, parsed
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.layouts.responses import Response, read_responses, task_ids
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role
from adaptive.io.tables.json_rows import Entry, JsonGrid, is_entries
from adaptive.io.tables.table import TextTable

_USERS = re.compile(r"(.+)\.responses\.users")
SIGNATURE = (Role("worker", (), pattern=_USERS),)
_DROPS = {"draft": "draft", "discarded": "skipped"}
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|(None|[-\d.]+)""")


def fits(grid: JsonGrid) -> bool:
    """Whether any record has fields beside responses, or lists a question's users."""
    return any(
        record.keys() >= {"fields", "responses"} or any(map(_USERS.fullmatch, record))
        for _, record in grid.records
    )


def read(grid: JsonGrid, options: ReadOptions) -> Records:
    """The submitted responses. Suggestions are a model's, and are not read."""
    return _read(Records("argilla", grid.place), grid.records, options)


def read_flat(table: TextTable, options: ReadOptions) -> Records:
    """In Parquet or CSV, each list is one cell."""
    rows = [
        (
            row,
            {
                n: _list(c) if ".responses" in n else c
                for n, c in zip(table.header, cells, strict=True)
            },
        )
        for row, cells in table.rows()
    ]
    records = _read(Records("argilla", table.place), rows, options)
    records.row_noun = "row"
    return records


def _list(cell: str) -> Any:
    """As JSON, or as Python or NumPy prints a plain one."""
    if not isinstance(value := parsed(cell), str) or cell.count("[") > 1 + cell.count("'"):
        return value
    if re.match(r"\[\s*(\[|\{|array|list)", cell):
        return parsed(cell.replace("'", '"'))
    return [None if bare == "None" else a + b + bare for a, b, bare in _QUOTED.findall(cell)]


def _read(records: Records, rows: list[tuple[int, Entry]], options: ReadOptions) -> Records:
    flat = [_entry(r.get("metadata")) | _entry(r.get("fields")) | r for _, r in rows]
    key, tasks = task_ids(flat, ("id", "external_id", "_server_id"), options, records.place)
    records.mentioned = tasks
    records.columns = {"task": key, "worker": "user_id"}
    responses: list[Response] = []
    has_status = False
    for (row, record), task in zip(rows, tasks, strict=True):
        by_user: dict[tuple[str, str], Response] = {}
        for question, user, status, value in _given(record, f"{records.place}, entry {row}"):
            has_status |= bool(status)
            answer = Answer(row, task, as_text(user), "", drop=_DROPS.get(as_text(status), ""))
            own = by_user.setdefault((answer.worker, answer.drop), Response(answer, {}))
            if value is not None:
                # Spans and rankings are lists of objects.
                own.labels[question] = None if value and is_entries(value) else labels_in(value)
        responses += by_user.values()
    if responses and not has_status:
        records.warn(
            "this form of Argilla's export does not mark drafts or discarded responses, so any "
            "are counted. To leave them out, export with records.to_datasets() or to_hub()."
        )
    return read_responses(records, responses, options)


def _entry(value: Any) -> Entry:
    return value if isinstance(value, dict) else {}


def _given(record: Entry, where: str) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each answer's question, user, status and value."""
    nested = record.get("responses")
    for question, answers in _entry(nested).items():
        for one in answers if is_entries(answers) else ():
            yield question, one.get("user_id"), one.get("status"), one.get("value")
    for one in nested if nested and is_entries(nested) else ():  # as the server gives them
        for question, answer in _entry(one.get("values")).items():
            yield question, one.get("user_id"), one.get("status"), _entry(answer).get("value")
    for match in filter(None, map(_USERS.fullmatch, record)):
        users, name = record[match[0]] or [], f"{match[1]}.responses"
        lists = [users, record.get(f"{name}.status") or [None] * len(users), record.get(name) or []]
        if not all(isinstance(part, list) and len(part) == len(users) for part in lists):
            raise InputError(
                f"{where}: {name!r} does not pair up with its users. Export it as JSON or Parquet."
            )
        yield from zip([match[1]] * len(users), *lists, strict=True)
