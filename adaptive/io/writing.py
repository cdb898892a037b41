"""Writing tables for users."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from adaptive.data.errors import InputError
from adaptive.io.files import Drafts, locked, refuse_within
from adaptive.io.tables.naming import files_in
from adaptive.io.tables.spelling import as_written, escaped, escaped_in_workbook

_OTHER_FORMATS = (".json", ".jsonl", ".tsv", ".tab", ".xls", ".ods", ".parquet", ".gz", ".zip")
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """A workbook, TSV or else CSV, as the name ends. No cell is a formula. Returns warnings."""
    with Drafts() as drafts:
        warnings = draft_table(drafts, path, header, rows)
        drafts.publish()
    return warnings


def draft_table(
    drafts: Drafts, path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> list[str]:
    """As `write_table`, but the table appears only when `drafts` are published."""
    ending = path.suffix.lower()
    escape = escaped_in_workbook if ending == ".xlsx" else escaped
    table = (
        [
            cell
            if not isinstance(cell, str) or (type(cell) is str and cell.isalnum())  # most are plain
            else escape(as_written(cell))
            for cell in row
        ]
        for row in chain([header], rows)
    )
    with drafts.of(path) as draft:
        if ending == ".xlsx":
            _write_workbook(draft, path, table)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter="\t" if ending == ".tsv" else ",").writerows(table)
    return []


def _write_workbook(draft: Path, path: Path, rows: Iterable[Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    table = list(islice(rows, _SHEET_ROWS + 1))
    if len(table) > _SHEET_ROWS:
        raise InputError(f"{path}: a sheet holds at most {_SHEET_ROWS:,} rows. Write CSV instead.")
    for text in (value for row in table for value in row if isinstance(value, str)):
        if len(text) > _CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError(f"{path}: a cell cannot hold {text[:40]!r}. Write CSV instead.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type, text.number_format = "s", "@"
        return text

    # When a write fails, openpyxl leaves files open, and their finalisers print tracebacks.
    archive = io.BytesIO()
    try:
        for row in table:
            sheet.append([cell(value) for value in row])
        book.save(archive)
    finally:
        with suppress(Exception):
            sheet.close()
    if any("\r" in text for row in table for text in row if isinstance(text, str)):
        archive = _with_carriage_returns(archive)
    draft.write_bytes(archive.getbuffer())


def _with_carriage_returns(archive: io.BytesIO) -> io.BytesIO:
    """openpyxl leaves them bare, and XML reads a bare one as a line feed."""
    with ZipFile(archive) as old, ZipFile(mended := io.BytesIO(), "w") as new:
        for part in old.infolist():
            has_cells = part.filename.startswith(("xl/worksheets/", "xl/sharedStrings"))
            xml = old.read(part)
            new.writestr(part, xml.replace(b"\r", b"&#13;") if has_cells else xml)
    return mended


@contextmanager
def claimed_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[str | None],
    *,
    overwrite: bool,
    also: Sequence[str] = (),
) -> Iterator[None]:
    """Lock the outputs. Refuse, before any work is done, one that must not or cannot be written.

    `also` has the endings that the command can write beside .csv and .xlsx.
    """
    paths = list(filter(None, outputs))
    _check_outputs(paths, inputs, also)
    with ExitStack() as locks:
        for path in paths:
            locks.enter_context(locked(path))
            if path.exists() and not overwrite:
                raise InputError(f"{path} exists. Choose another name, or add --overwrite.")
        yield


def _check_outputs(
    outputs: Iterable[Path], inputs: Iterable[str | None], also: Sequence[str]
) -> None:
    taken = [(Path(name), "an input") for text in inputs if text for name in files_in(str(text))]
    for path in outputs:
        refuse_within(path, [other for other, use in taken if use == "an input"])
        for other, use in taken:
            linked = path.exists() and other.exists() and path.samefile(other)
            if linked or path.resolve() == other.resolve():
                raise InputError(f"{path} is also {use} of this command. Choose another name.")
        if path.suffix.lower() in {*_OTHER_FORMATS}.difference(also):
            endings = ", ".join([".csv", *also]) + " or .xlsx"
            raise InputError(f"{path}: cannot write {path.suffix}. End the name in {endings}.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")
        taken.append((path, "another output"))
