"""From a path to its bytes or its text: the limits on size, archives, and decoding."""

import codecs
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from charset_normalizer import from_bytes

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.files import LITTER, is_table_name
from adaptive.io.tables.spelling import listed

# Real tables shrink some tenfold. Only a small file may unpack further than this.
_MAX_RATIO = 100
_SMALL_BYTES = 16 * 1024**2
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")  # the second has no files
_GZIP_SIGNATURE = b"\x1f\x8b"
_TAR = re.compile(rb".{257}ustar(\x0000|  \x00)", re.S)
_MAX_LAYERS = 3
_CHUNK_BYTES = 1024**2
_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype"}
_NOTES = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$|\.(md|pdf|html?|docx?|png|jpe?g)$", re.I)
_UNPACK_IT = "Unpack it, and give the table itself."
_FENCE = re.compile(r"\s*```\w*(?=[\r\n])")
_ARCHIVE_ERRORS = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error)
SAVE_AS = "Save it as CSV (UTF-8) or as an .xlsx workbook without a password."
_NAME_IT = f"{SAVE_AS} Or name its encoding with --encoding, such as cp1250, cp1251 or cp1252."
_UTF8_AS_CP1252 = re.compile("Ã[\xa0-\xbf]|â€")
# Read as cp1252, other alphabets give words that no Western language could spell.
_ACCENTED_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]*+(?:[À-ÖØ-öø-ÿŒœŠšŽžŸ][A-Za-z]*+)++")
_WESTERN = re.compile(
    r"(?=.*[a-z]|.$)(?:[a-zàâçéèêëîïôöùûüÿœ]+|[a-záéíóúüñ]+|[a-zàáâãçéêíóôú]+(?:õe[a-z]*)?"
    r"|[a-zäöüßéšž]+|[a-zåäöé]+|[a-zæøåé]+|[a-zàçéèíïóòúü]+|[a-z]+ì)"
)
_SIGN_IN_WORD = re.compile(r"[A-Za-z][³¹¿±£¥¼¾][a-z]")
_WIDE_LINE = re.compile(rb"(?<![^\r\n])[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*+")


def too_many(place: str, limit: int, what: str) -> InputError:
    return InputError(f"{place}: has more than the limit of {limit:,} {what}. Split the file.")


@dataclass(frozen=True)
class Room:
    """What a file may unpack to. Its size on disk decides, however many layers it has."""

    place: str
    packed_bytes: int
    taken: list[int] = field(default_factory=lambda: [0], compare=False)  # shared by its parts

    @property
    def most(self) -> int:
        return min(limits.MAX_FILE_BYTES, max(_SMALL_BYTES, _MAX_RATIO * self.packed_bytes))

    def take(self, size: int) -> None:
        self.taken[0] += size
        self.check(self.taken[0])

    def check(self, size: int) -> None:
        if size > self.most:
            fix = (
                "Split it" if self.most == limits.MAX_FILE_BYTES else "Give it as plain CSV or JSON"
            )
            raise InputError(
                f"{self.place}: unpacks to more than the limit of {self.most:,} bytes for a file "
                f"of its size. {fix}."
            )


def unpacked(data: bytes, room: Room) -> bytes:
    """Anything but an archive comes back as it is. So does a workbook, once its size is checked."""
    for _ in range(_MAX_LAYERS + 1):
        with blaming_damage(room.place, "an archive or a workbook", _ARCHIVE_ERRORS):
            if data.startswith(_GZIP_SIGNATURE):
                data = b"".join(_within(_chunks(gzip.GzipFile(fileobj=io.BytesIO(data))), room))
            elif data.startswith(ZIP_SIGNATURES):
                archive = ZipFile(io.BytesIO(data))
                if _OF_A_DOCUMENT.intersection(archive.namelist()):
                    for _ in _within(_contents(archive, archive.infolist(), room.place), room):
                        pass
                    return data
                table = _only_table(archive, room.place)
                data = b"".join(_within(_contents(archive, [table], room.place), room))
            elif _TAR.match(data):
                raise InputError(f"{room.place}: is a tar archive. {_UNPACK_IT}")
            else:
                return data
    raise InputError(f"{room.place}: has archives more than {_MAX_LAYERS} deep. {_UNPACK_IT}")


def members(data: bytes, room: Room) -> list[tuple[str, bytes]]:
    """The name and the bytes of each table, if this is a zip of several."""
    if not data.startswith(ZIP_SIGNATURES):
        return []
    with blaming_damage(room.place, "an archive or a workbook", _ARCHIVE_ERRORS):
        archive = ZipFile(io.BytesIO(data))
        parts = [part for part in archive.infolist() if is_table_name(part.filename)]
        if len(parts) < 2 or _OF_A_DOCUMENT.intersection(archive.namelist()):
            return []
        return sorted(
            (part.filename, b"".join(_within(_contents(archive, [part], room.place), room)))
            for part in parts
        )


def _only_table(archive: ZipFile, place: str) -> ZipInfo:
    files = [part for part in archive.infolist() if not LITTER.search(part.filename)]
    tables = [part for part in files if not _NOTES.search(part.filename)]
    if not tables:
        raise InputError(f"{place}: is an archive with no table in it. Export it again.")
    if len(tables) > 1:
        raise InputError(
            f"{place}: holds several files ({listed([part.filename for part in tables])}). "
            "Unpack it, and give the one that you want."
        )
    return tables[0]


def _contents(archive: ZipFile, parts: list[ZipInfo], place: str) -> Iterator[bytes]:
    for part in map(copy, parts):
        if part.flag_bits & 1:
            raise InputError(f"{place}: has a password. {_UNPACK_IT}")
        # zipfile unpacks the other methods with no bound on a chunk's size.
        if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InputError(f"{place}: is not compressed by zip's usual method. {_UNPACK_IT}")
        part.file_size = 2**63  # or zipfile would stop at the stated size, and hide the rest
        yield from _chunks(archive.open(part))


def _chunks(file: gzip.GzipFile | IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def _within(chunks: Iterator[bytes], room: Room) -> Iterator[bytes]:
    for chunk in chunks:
        room.take(len(chunk))
        yield chunk


@contextmanager
def blaming_damage(place: str, kind: str, errors: tuple[type[Exception], ...]) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(
            f"{place}: is {kind}, but is damaged or cut short. Download or save it again."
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
    # One command's files differ: those that we or a script wrote are Unicode whatever the flag.
    allowed = ["utf_8", "utf_16", encoding or "cp1252"]
    if encoding and (b"\0" in data or b"\x1b" in data):  # wide or escaped text passes for UTF-8
        del allowed[0]
    # The library judges by likeness to prose. On tables it then takes the UTF-8 label ✗ for cp1252,
    # passes Russian labels beside English text, and refuses French beside URLs. With a sample of
    # one byte it judges nothing, and the first encoding that decodes the whole file wins.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=allowed,
        preemptive_behaviour=False,
    ).best()
    if match is None and encoding:
        row = data.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(
            f"{path}, row {row}: is not text in {encoding}. Give --encoding the right name."
        )
    if match is None:
        raise InputError(f"{path}: is not text in UTF-8, UTF-16 or cp1252. {advice}")
    text, found = str(match).removeprefix("\ufeff"), codecs.lookup(match.encoding).name

    def where(position: int) -> str:
        row = text.count("\n", 0, position) + 1
        return f"{path}, row {row}"

    if "\0" in text:
        raise InputError(
            f"{where(text.index(chr(0)))}: has a NUL character, so it is damaged, is not text, or "
            f"is UTF-16 without a byte-order mark. {advice}"
        )
    if len(text) == len(data) and not text.isascii() and (at := _utf8_within(data, text)) >= 0:
        raise InputError(
            f"{where(at)}: looks like UTF-8, but the file is not, so one word may "
            "have two spellings. No --encoding fits a file that mixes two: save each part as UTF-8."
        )
    if found == "cp1252" and not encoding and (garbled := _not_western(text)):
        raise InputError(
            f"{where(garbled.start())}: is not UTF-8, and would read {garbled[0][:20]!r} in "
            f"cp1252, so it seems to be in another encoding. {advice}"
        )
    if not encoding and found != "utf-8":
        return text, [
            f"{path}: is not UTF-8, and was read as {found}. If its letters look wrong, name the "
            "right encoding with --encoding."
        ]
    if encoding and not encoding.startswith(found) and not text.isascii():
        return text, [
            f"{path}: is valid {found.upper()}, so --encoding {encoding} was not applied to it."
        ]
    return text, []


def _utf8_within(data: bytes, text: str) -> int:
    """Where text with a byte for each letter has a stretch of UTF-8, or -1."""
    for line in _WIDE_LINE.finditer(data):
        read = line[0].decode(errors="replace")
        # One pair of bytes may be valid by chance, as is the Ukrainian for no.
        if "\ufffd" not in read and (len(line[0]) > len(read) + 1 or max(read) < "\u0180"):
            return line.start()
    return garbled.start() if (garbled := _UTF8_AS_CP1252.search(text)) else -1


def _not_western(text: str) -> re.Match[str] | None:
    words = _ACCENTED_WORD.finditer(text)
    odd = (word for word in words if not _WESTERN.fullmatch(word[0].lower()))
    return next(odd, None) or _SIGN_IN_WORD.search(text)


def unfenced(text: str) -> str:
    """Without the code fence of a table copied from Markdown. Rows keep their numbers."""
    if _FENCE.match(text) and text.rstrip().endswith("```"):
        return re.sub(r"```\w*", "", text.rstrip().removesuffix("```"), count=1)
    return text
