"""A table that is no platform's. Each shape says whether it fits, and one sure fit is read."""

from collections.abc import Iterator
from dataclasses import replace

from adaptive.data.errors import InputError
from adaptive.io.layouts import anonymous, by_worker, list_cells, wide_table
from adaptive.io.layouts.common import task_role, varying
from adaptive.io.layouts.long_table import long_roles, read_long
from adaptive.io.layouts.question_columns import is_about_the_work, read_question_columns
from adaptive.io.layouts.records import Fit, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import TEXT, Role
from adaptive.io.tables.spelling import listed, loose, named
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import TableFile

_ID = Role("task", (("id", "uid", "uuid"),))
_FEW = 7  # values, which are likelier to be answers than tasks


def _long(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    task, worker, _ = (role.candidates(table.header) for role in long_roles(options))
    if worker and not (task or options.task_column):
        unusual = (*_ID.candidates(table.header), *TEXT.candidates(table.header))
        if task := [at for at in unusual if _names_tasks(table, at, worker[0], options)]:
            options = replace(options, task_column=table.header[task[0]])
    if task and worker and not any(list_cells.fits(table, options)):
        yield Fit(
            "each row is one worker's vote",
            f"--worker-column {named(table.header[worker[0]])}",
            lambda: read_question_columns(table, options) or read_long(table, options),
        )


def _names_tasks(table: TextTable, column: int, worker: int, options: ReadOptions) -> bool:
    """Not if it is each vote's own, or numbers each person's rows while another column recurs."""
    header = table.header
    differing = varying(table, column, [at for at in range(len(header)) if at != column])
    if worker not in differing:
        return False
    others = [at for at in differing if at != worker and not is_about_the_work(header[at])]
    ids, *rivals = wide_table.profile(table, [column, *others], options).values()
    return not any(max(len(ids) / 2, _FEW) < len(own) <= 0.75 * own.total() for own in rivals)


_SHAPES = {
    "long": (_long, by_worker.fits_keyed),
    "wide": (wide_table.fits,),
    "by_worker": (by_worker.fits,),
    "lists": (list_cells.fits,),
    "counts": (anonymous.fits_counts,),
    "anonymous": (anonymous.fits_rows, anonymous.fits_places, list_cells.fits_anonymous),
}


def read_plain(file: TableFile, options: ReadOptions) -> Records:
    table = _table(file, options)
    shapes = _SHAPES[options.layout] if options.layout else sum(_SHAPES.values(), ())
    fits = [fit for shape in shapes for fit in shape(table, options)]
    fits = [fit for fit in fits if fit.is_sure] or fits
    if len(fits) == 1 and (fits[0].is_sure or options.layout):
        return fits[0].read()
    if fits:
        ways = " ".join(f"If {fit.meaning}, add {fit.flags}." for fit in fits)
        raise InputError(f"{table.place}: can be read in several ways. {ways}")
    if options.layout not in (None, "long"):
        raise InputError(
            f"{table.place}: does not fit --layout {options.layout}. Its columns are "
            f"{listed(table.header, 30)}. Remove the flag, or name the columns with --task-column, "
            "--worker-column or --label-column."
        )
    try:
        table.find(*long_roles(options))
    except InputError as error:
        raise InputError(f"{error} {wide_table.HOW_TO_NAME_RATERS}") from None
    raise InputError(f"{table.place}: its cells list several workers. Remove --layout.")


def _table(file: TableFile, options: ReadOptions) -> TextTable:
    """Under the first header that names a role, as a wide table's labels may be such words too."""
    task, worker, label = long = long_roles(options)
    if file.has(long):
        return file.table(long)
    lists = task_role(options), list_cells.or_plural(worker), list_cells.or_plural(label)
    wide = task_role(options), wide_table.RATERS

    def is_headed(table: TextTable) -> bool:
        has_raters = len(wide_table.RATERS.candidates(table.header)) > 1  # one may head a row
        return has_raters or any(role.candidates(table.header) for role in (task, *lists))

    tables = [file.table(roles) for roles in (lists, wide)]
    if headed := [*filter(is_headed, tables)]:
        return min(headed, key=lambda table: table.header_row)
    table = min(tables, key=lambda table: table.header_row)
    if not (options.worker_column or options.label_column or options.layout):
        _refuse_headless(table)
    return table


def _refuse_headless(table: TextTable) -> None:
    """Without a header, a matrix of votes cannot be told from a long table of small numbers."""
    rows = table.first_rows()
    first = [cells[0] for cells in rows]
    if not table.header[0] and all(first) and len(set(first)) == len(first):
        return  # a data frame's index
    below = {loose(cell) for cells in rows for cell in cells}
    top = [loose(name) for name in table.header if name]
    if len(table.header) > 1 and 2 * sum(name in below for name in top) > len(top):
        raise InputError(
            f"{table.place}: seems to have no header, as {listed(table.header)} look like the "
            "cells below. If each row is a task and each column a worker, as for MACE, add a first "
            "column of task ids and the header task,rater_1,rater_2 and so on. If each row is one "
            "vote, add a header such as task,worker,label."
        )
