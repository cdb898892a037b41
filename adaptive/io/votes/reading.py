"""From a path to its votes. This is where a file's layout is chosen."""

from collections.abc import Collection

from adaptive.data.errors import InputError
from adaptive.data.garbage import seldom_collecting
from adaptive.io.layouts import (
    appen,
    argilla,
    label_studio,
    labelbox,
    list_cells,
    mturk,
    prodigy,
    sagemaker,
    survey,
    toloka,
    wide_table,
    zooniverse,
)
from adaptive.io.layouts.common import names_several, task_role
from adaptive.io.layouts.long_table import long_roles, read_long
from adaptive.io.layouts.question_columns import read_question_columns
from adaptive.io.layouts.records import Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Source
from adaptive.io.tables.spelling import listed
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import TableFile
from adaptive.io.votes.scales import with_scales
from adaptive.io.votes.several import read_several
from adaptive.io.votes.tally import tally
from adaptive.io.votes.vote_file import VoteFile

_JSON_PLATFORMS = (
    (sagemaker.fits, sagemaker.read),
    (toloka.fits_api, toloka.read_api),
    (prodigy.fits, prodigy.read),
    (argilla.fits, argilla.read),
    (labelbox.fits, labelbox.read),
    (label_studio.fits_json, label_studio.read_json),
)
_TABULAR_PLATFORMS = (
    (argilla.SIGNATURE, argilla.read_flat),
    (label_studio.SIGNATURE, label_studio.read_flat),
    (toloka.SIGNATURE, toloka.read),
    (mturk.SIGNATURE, mturk.read),
    (appen.SIGNATURE, appen.read),
    (zooniverse.SIGNATURE, zooniverse.read),
)


@seldom_collecting()
def read_votes(
    path: Source,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    allow_empty: bool = False,
    beside: Collection[object] = (),
) -> VoteFile:
    """Read a vote file, accounting for every record. Raises `InputError` rather than guess.

    `beside` has the command's other inputs, which are no votes even if they lie in their folder.
    """
    records = read_several(path, options, _read_file, read_export, beside)
    if options.workflow and records.layout != "zooniverse":
        raise InputError(f"{path}: is not a Zooniverse export. Remove --workflow.")
    return with_scales(tally(records, options, allow_empty), options, records.place)


def _read_file(file: TableFile, options: ReadOptions) -> Records:
    records = read_export(file, options)
    if records is None:
        if file.json:
            sagemaker.refuse_manifest(file.json)
        records = _read_plain(file, options)
        if options.questions and not ("question" in records.columns or records.questions):
            raise InputError(
                f"{file.place}: is a plain table, which has no questions. Remove --question, and "
                "choose the column of answers with --label-column NAME."
            )
    records.warnings[:0] = file.warnings
    return records


def read_export(file: TableFile, options: ReadOptions) -> Records | None:
    """The records of a platform's export, or None for any other file."""
    for fits, read_json in _JSON_PLATFORMS:
        if file.json and fits(file.json):
            return read_json(file.json, options)
    for signature, read in _TABULAR_PLATFORMS:
        if file.has(signature):
            return read(file.table(signature), options)
    return None


def _read_plain(file: TableFile, options: ReadOptions) -> Records:
    """A table with a worker column is long. Only one with none can be wide."""
    _, worker, _ = roles = long_roles(options)
    wide_roles = (task_role(options), wide_table.RATERS)
    table = file.table(roles)
    if not file.has(roles):
        # A wide table's labels may be words such as `answer`, which are no header.
        table = min(table, file.table(wide_roles), key=lambda found: found.header_row)
    if records := survey.read_survey(file, options):
        return records
    if records := list_cells.read_lists(file, options):
        return records
    if worker.candidates(table.header):
        _refuse_both(table, options)
        return read_question_columns(table, options) or read_long(table, options)
    is_open = not (options.worker_column or options.label_column)
    if is_open and not any(role.candidates(table.header) for role in (*roles, *wide_roles)):
        wide_table.refuse_headless(table)
    if is_open or names_several(options.worker_column):
        for candidate in (file.table(wide_roles), table):
            if records := wide_table.read_wide(candidate, options):
                return records
    try:
        return read_long(file.table(roles), options)
    except InputError as error:
        raise InputError(f"{error} {wide_table.HOW_TO_NAME_RATERS}") from None


def _refuse_both(table: TextTable, options: ReadOptions) -> None:
    raters = [table.header[column] for column in wide_table.RATERS.candidates(table.header)]
    if len(raters) > 1 and not options.worker_column:
        (column, *_) = long_roles(options)[1].candidates(table.header)
        raise InputError(
            f"{table.place}: has both a worker column and the raters {listed(raters)}. If each row "
            f"is one vote, add --worker-column {table.header[column]!r}. "
            + wide_table.HOW_TO_NAME_RATERS
        )
