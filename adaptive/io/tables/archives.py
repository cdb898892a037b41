"""The one table inside gzip or zip. No stated size is believed: bytes are counted as they come."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from adaptive.data.errors import InputError
from adaptive.io.tables.sizes import Room
from adaptive.io.tables.spelling import listed

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")  # the second has no files
_GZIP_SIGNATURE = b"\x1f\x8b"
_TAR = re.compile(rb".{257}ustar(\x0000|  \x00)", re.S)
_MAX_LAYERS = 3
_CHUNK_BYTES = 1024**2
_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype"}
_LITTER = re.compile(r"(^|[/\\])(__MACOSX[/\\]|\.[^/\\]*$|Thumbs\.db$|desktop\.ini$|~\$|$)")
_NOTES = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$|\.(md|pdf|html?|docx?|png|jpe?g)$", re.I)
_UNPACK_IT = "Unpack it, and give the table itself."


def unpacked(data: bytes, room: Room) -> bytes:
    """Anything but an archive comes back as it is. So does a workbook, once its size is checked."""
    for _ in range(_MAX_LAYERS + 1):
        with _blaming_damage(room.place):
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


def _only_table(archive: ZipFile, place: str) -> ZipInfo:
    files = [part for part in archive.infolist() if not _LITTER.search(part.filename)]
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
    size = 0
    for chunk in chunks:
        room.check(size := size + len(chunk))
        yield chunk


@contextmanager
def _blaming_damage(place: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error) as error:
        raise InputError(
            f"{place}: is an archive or a workbook, but is damaged or cut short. "
            "Download or save it again."
        ) from error
