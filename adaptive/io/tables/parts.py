"""The files of a folder or a zip, and the sheets of a workbook, each as a file of its own."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_PARTS
from adaptive.io.files import TABLE_ENDING, files_of
from adaptive.io.tables.frames import Frame, Source
from adaptive.io.tables.opening import Room, members, read_bytes, too_many
from adaptive.io.tables.table_file import TableFile

_MAX_DEPTH = 2  # a zip of everybody's zips
_NOTES = re.compile(
    r"[\W\d_]*((annotat|label|cod|rat)[a-z]*[\W_]+)?(read[\W_]?me|licen[cs]e|notes?|instructions?"
    r"|guide(lines?)?|code[\W_]?book|legend|examples?)[\W\d_]*",
    re.I,
)


@dataclass(frozen=True)
class Part:
    file: TableFile
    folder: str = ""  # within the whole
    stem: str = ""
    sheet: str = ""  # only where its workbook has several

    @property
    def name(self) -> str:
        return self.sheet or self.stem


def parts_of(source: Source, encoding: str | None, beside: Collection[object] = ()) -> list[Part]:
    """At least one. Files that are given `beside` a folder in another role are no part of it."""
    if isinstance(source, Frame):
        return [Part(TableFile(source))]
    place = str(source)
    if os.path.isdir(source):
        others = {os.path.realpath(x) for x in beside if isinstance(x, str | os.PathLike)}
        paths = [path for path in files_of(source) if os.path.realpath(path) not in others]
        size = sum(path.stat().st_size for path in paths if path.exists())
        if size > limits.MAX_FILE_BYTES:
            raise too_many(place, limits.MAX_FILE_BYTES, "bytes")
        files = ((path.relative_to(source).as_posix(), read_bytes(path)) for path in paths)
        found = _within(files, Room(place, size), encoding, "", 0)
    else:
        room = Room(place, len(data := read_bytes(Path(source))))
        if inner := members(data, room):
            found = _within(iter(inner), room, encoding, "", 1)
        else:
            file = TableFile(source, encoding, (data, room))
            found = _sheets(Part(file, stem=TABLE_ENDING.sub("", Path(source).name)))
    parts: list[Part] = []
    for part in found:
        parts.append(part)
        if len(parts) > MAX_PARTS:
            raise too_many(place, MAX_PARTS, "files and sheets")
    if not parts:
        raise InputError(f"{place}: cannot be read, as it holds no table, such as a .csv file.")
    return parts


def _within(
    files: Iterator[tuple[str, bytes]], room: Room, encoding: str | None, above: str, depth: int
) -> Iterator[Part]:
    for name, data in files:
        own = replace(room, place=f"{room.place.rstrip('/')}/{name}")
        path = above + TABLE_ENDING.sub("", name.replace("\\", "/"))
        folder, _, stem = path.rpartition("/")
        if _NOTES.fullmatch(stem) and name.lower().endswith(".txt"):
            continue
        if depth < _MAX_DEPTH and (inner := members(data, own)):
            yield from _within(iter(inner), own, encoding, f"{path}/", depth + 1)
        else:
            yield from _sheets(Part(TableFile(own.place, encoding, (data, own)), folder, stem))


def _sheets(whole: Part) -> Iterator[Part]:
    sheets = whole.file.sheets()
    for title, file in sheets.items():
        yield replace(whole, file=file, sheet=title if len(sheets) > 1 else "")
    if not sheets:
        yield whole


def is_notes(part: Part) -> bool:
    """By its name, as instructions may well have a table of examples."""
    return bool(_NOTES.fullmatch(part.name))
