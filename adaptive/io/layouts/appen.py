"""Appen's full report: one row per judgment."""

import re
from collections.abc import Iterator

from adaptive.io.layouts import common
from adaptive.io.layouts.records import Answer, Headers, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.table import TextTable

SIGNATURE = (
    Role("task", (("_unit_id",),)),
    Role("worker", (("_worker_id",),)),
    # Without its underscore, `unit_id` is a header that any long table may have.
    Role("mark", (("_tainted",),), pattern=re.compile("_unit_id", re.I)),
)
_NO_ANSWER = re.compile(r"_.*|orig__.*|.*[_ ]gold([_ ]reason)?|", re.I)


def _questions(header: list[str], options: ReadOptions) -> dict[str, str]:
    """Answers and inputs look alike, but only an answer has a column of gold."""
    names = [name for name in header if not _NO_ANSWER.fullmatch(name)]
    keys = set(map(header_key, header))
    with_gold = [name for name in names if header_key(f"{name}_gold") in keys]
    return {name: name for name in (names if options.question else with_gold or names)}


def _own(header: list[str], name: str) -> Headers:
    """An input column `id` is not the report's `_id`."""
    return ((name,),) if name in header or "_unit_id" not in header else ()


def read(table: TextTable, options: ReadOptions) -> Records:
    """The judgments on one question. Those of untrusted workers are dropped."""
    header = table.header
    label = common.answer_role(table, options, _questions(header, options))
    columns = table.find(*common.id_roles(options, "_unit_id", "_worker_id"), label)
    records = Records.of(
        "appen",
        table,
        columns,
        gold=((f"{header[columns[2]]}_gold",),),
        started=_own(header, "_started_at"),
        finished=_own(header, "_created_at"),
    )
    records.month_first = True
    marks = [table.optional(_own(header, name)) for name in ("_golden", "_tainted", "_id")]

    def answers() -> Iterator[Answer]:
        for answer, (golden, tainted, judgment) in records.with_cells(*marks):
            answer.id = judgment
            # A checkbox question has a line for each tick, and gold one for each accepted answer.
            answer.label, answer.drop = common.one_label(answer.label.splitlines())
            if answer.gold:
                in_use = marks[0] is None or common.is_set(golden, table, answer.row)
                answer.gold = common.one_label(answer.gold.splitlines())[0] if in_use else ""
            if common.is_set(tainted, table, answer.row):
                answer.drop = "tainted"
            yield answer

    return records.giving(answers())
