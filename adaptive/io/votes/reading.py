"""From a path to its votes. This is where a file's layout is chosen."""

from collections.abc import Collection

from adaptive.data.errors import InputError
from adaptive.data.garbage import seldom_collecting
from adaptive.io.layouts import (
    appen,
    argilla,
    label_studio,
    labelbox,
    mturk,
    prodigy,
    sagemaker,
    survey,
    toloka,
    zooniverse,
)
from adaptive.io.layouts.plain import read_plain
from adaptive.io.layouts.records import Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Source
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
        records = survey.read_survey(file, options) or read_plain(file, options)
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
