"""From a file's bytes to rows of strings."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from charset_normalizer import from_bytes

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.tables.formulas import may_have_escapes, unescaped
from adaptive.io.tables.spelling import composed

Row = tuple[int, list[str]]
"""A row's number, counted from 1, and its cells."""

DELIMITERS = ",;\t|"
_FENCE = re.compile(r"\s*```\w*(?=[\r\n])")
SAVE_AS = "Save it as CSV (UTF-8) or as an .xlsx workbook without a password."
_NAME_IT = f"{SAVE_AS} Or name its encoding with --encoding, such as cp1251."
_NOT_IN_TEXT = re.compile("[\0\x1b]")  # so wide or escaped text only passes for UTF-8
_UTF8_AS_CP1252 = re.compile("Ã[\xa0-\xbf]|â€")
# Western words keep some plain letters. Read as cp1252, those of other scripts have none.
_ANOTHER_SCRIPT = re.compile(r"(?<![A-Za-z])[À-ÿ]{2,}(?![A-Za-zÀ-ÿ])|[A-Za-z][³¹¿±£¥¼¾][a-z]")


class Grid(Protocol):
    """One way to see a file as rows: a sheet, or the text split at one delimiter."""

    @property
    def place(self) -> str:
        """The file, and the sheet if there is one, for messages."""

    @property
    def delimiter(self) -> str | None:
        """None in a workbook, where a cell cannot spill into the next."""

    def rows(self, strict: bool = True) -> Iterator[Row]:
        """Every row from the top. Only a strict pass checks the quoting."""


@dataclass(frozen=True)
class DelimitedText:
    place: str
    utf8: bytes = field(repr=False)
    delimiter: str
    is_composed: bool
    has_escapes: bool
    padded: bool = True  # spaces after a delimiter are no part of the cell

    def rows(self, strict: bool = True) -> Iterator[Row]:
        # The default of 128 KiB would refuse a table that carries the labelled documents.
        csv.field_size_limit(2**31 - 1)
        # A StringIO would copy the whole text for each pass, at four bytes a character.
        lines = io.TextIOWrapper(io.BytesIO(self.utf8), encoding="utf-8", newline="")
        reader = csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=strict
        )
        number = 1
        try:
            for raw in reader:
                cells = list(map(unescaped, raw)) if self.has_escapes else raw
                # Cell by cell, as composing turns a Greek question mark into a semicolon.
                yield number, cells if self.is_composed else list(map(composed, cells))
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.place}, row {number}: a quote opens a cell and is not closed at the "
                "cell's end. Close it, or put the whole cell in quotes and double each quote "
                'inside it ("").'
            ) from error


def read_bytes(path: Path) -> bytes:
    most = limits.MAX_FILE_BYTES
    try:
        if path.stat().st_size <= most:
            with path.open("rb") as file:
                # A pipe reports no size, so its limit is applied while reading.
                data = file.read() if path.is_file() else file.read(most + 1)
            if len(data) <= most:
                return data
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    raise InputError(
        f"{path}: is larger than the limit of {most:,} bytes. Remove unused columns or split it."
    )


def decode(
    data: bytes, path: Path, advice: str = _NAME_IT, encoding: str | None = None
) -> tuple[str, list[str]]:
    """The text, and a warning unless it was in the encoding expected."""
    # Judged by how much it resembles prose, a UTF-8 table of ids and symbols can lose to cp1252.
    # With a one-byte sample, the first encoding that decodes the whole file wins.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16"] if encoding else ["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    text, found = ("", None) if match is None else (str(match), codecs.lookup(match.encoding).name)
    # One command's files differ: those that we or a script wrote are Unicode whatever the flag.
    if encoding and (found is None or _NOT_IN_TEXT.search(text)):
        text, found = _in_named(data, path, encoding), encoding
    if found is None:
        raise InputError(f"{path}: is not text in UTF-8, UTF-16 or cp1252. {advice}")
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path}, row {row}: has a NUL character, so it is damaged, is not text, or is UTF-16 "
            f"without a byte-order mark. {advice}"
        )
    if not encoding and found == "cp1252" and (garbled := _UTF8_AS_CP1252.search(text)):
        row = text.count("\n", 0, garbled.start()) + 1
        raise InputError(
            f"{path}: is not UTF-8, but row {row} looks like UTF-8, so one word may have two "
            "spellings. If the file mixes two encodings, save each part as UTF-8. Otherwise name "
            "its encoding with --encoding, such as cp1252."
        )
    if not encoding and found == "cp1252" and (garbled := _ANOTHER_SCRIPT.search(text)):
        row = text.count("\n", 0, garbled.start()) + 1
        raise InputError(
            f"{path}, row {row}: is not UTF-8, and would read {garbled[0][:20]!r} in cp1252, so "
            f"it seems to be in another encoding. {advice}"
        )
    return text, [f"{path}: {doubt}" for doubt in _doubts(text, found, encoding)]


def _in_named(data: bytes, path: Path, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{path}, row {row}: is not text in {encoding}. Give --encoding the right name."
        ) from None


def _doubts(text: str, found: str, named: str | None) -> Iterator[str]:
    if found == "cp1252" and (garbled := _UTF8_AS_CP1252.search(text)):
        row = text.count("\n", 0, garbled.start()) + 1
        yield (
            f"was read as cp1252, but row {row} looks like UTF-8, so one word may have two "
            "spellings. No --encoding fits a file that mixes two: save each part as UTF-8."
        )
    elif named is None and found != "utf-8":
        yield (
            f"is not UTF-8, and was read as {found}. If its letters look wrong, name the right "
            "encoding with --encoding."
        )
    elif named and not named.startswith(found) and not text.isascii():
        yield f"is valid {found.upper()}, so --encoding {named} was not applied to it."


def unfenced(text: str) -> str:
    """Without the code fence of a table copied from Markdown. Rows keep their numbers."""
    if _FENCE.match(text) and text.rstrip().endswith("```"):
        return re.sub(r"```\w*", "", text.rstrip().removesuffix("```"), count=1)
    return text


def text_grids(utf8: bytes, path: Path) -> list[Grid]:
    """The text split at each usual delimiter. The header decides which is right."""
    is_composed = utf8.isascii() or composed(text := utf8.decode()) == text
    has_escapes = may_have_escapes(utf8)
    return [DelimitedText(str(path), utf8, mark, is_composed, has_escapes) for mark in DELIMITERS]
