"""Appen's full report: one row per judgment."""

import re
from collections.abc import Iterator

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.records import Answer, Headers, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.spelling import listed
from adaptive.io.tables.table import TextTable

SIGNATURE = (
    Role("task", (("_unit_id",),)),
    Role("worker", (("_worker_id",),)),
    # Without its underscore, `unit_id` is a header that any long table may have.
    Role("mark", (("_tainted",),), pattern=re.compile("_unit_id", re.I)),
)
_NO_ANSWER = re.compile(r"_.*|orig__.*|.*[_ ]gold([_ ]reason)?|", re.I)


def _questions(table: TextTable, options: ReadOptions, task: int) -> list[str]:
    """Answers and inputs look alike, but only an answer has gold, or differs within a task."""
    header = table.header
    free = [at for at, name in enumerate(header) if not _NO_ANSWER.fullmatch(name)]
    if len(free) > 1 and not common.named_questions(options):
        # Once the underscores are lost, the report's own columns differ within a task too.
        differ = common.varying(table, task, free) if "_unit_id" in header else []
        keys = {*map(header_key, header)}
        asked = [at for at in free if at in differ or header_key(f"{header[at]}_gold") in keys]
        if not asked:
            raise InputError(
                f"{table.place}: several columns could hold the label: "
                f"{listed([header[at] for at in free], 40)}. Choose one with --label-column NAME, "
                "or several with --question NAME."
            )
        free = asked
    return common.answer_headers(table, options, {header[at]: header[at] for at in free})


def _own(header: list[str], name: str) -> Headers:
    """An input column `id` is not the report's `_id`."""
    return ((name,),) if name in header or "_unit_id" not in header else ()


def read(table: TextTable, options: ReadOptions) -> Records:
    """The judgments on each question. Those of untrusted workers are dropped."""
    header = table.header
    ids = table.find(*common.id_roles(options, "_unit_id", "_worker_id"))
    names = _questions(table, options, ids[0])
    columns = common.columns_headed(table, names)
    twins = [table.column(f"{name}_gold") for name in names]
    records = Records.of(
        "appen",
        table,
        [*ids, columns[0]],
        gold=(tuple(header[at] for at in twins if at is not None)[:1],),
        started=_own(header, "_started_at"),
        finished=_own(header, "_created_at"),
    ).asking({name: name for name in names})
    records.month_first = True
    marks = [table.optional(_own(header, name)) for name in ("_golden", "_tainted", "_id")]

    def answers() -> Iterator[Answer]:
        for answer, row in records.with_cells(*marks, *columns, *twins):
            golden, tainted, answer.id, *cells = row
            # A checkbox question has a line for each tick, and gold one for each accepted answer.
            labels = [common.packed(cell.splitlines()) for cell in cells[: len(names)]]
            golds = [cell and common.packed(cell.splitlines()) for cell in cells[len(names) :]]
            in_use = any(golds) and (marks[0] is None or common.is_set(golden, table, answer.row))
            answer.drop = "tainted" * common.is_set(tainted, table, answer.row)
            yield from records.spread(answer, labels, golds if in_use else ())

    return records.giving(answers())
