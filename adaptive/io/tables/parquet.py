"""A Parquet file, as rows of strings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import orjson

from adaptive.data.errors import InputError
from adaptive.io.tables.frames import as_text
from adaptive.io.tables.grids import Row
from adaptive.io.tables.opening import Room

_SIGNATURE = b"PAR1"
_UNNAMED_INDEX = "__index_level_0__"  # pandas writes it last here, but first and unnamed in CSV
_BATCH_ROWS = 1024
_VALUE_BYTES = 4  # what a value takes in memory, though a run of them takes nothing on disk


def is_parquet(data: bytes) -> bool:
    """A header may start with the same letters, but text has no NUL."""
    return data.startswith(_SIGNATURE) and b"\0" in data


@dataclass(frozen=True, eq=False)
class Parquet:
    place: str
    names: list[str]
    groups: list[Any] = field(repr=False)  # of rows, each an Arrow table
    delimiter: None = None

    def rows(self, strict: bool = True) -> Iterator[Row]:
        order = sorted(range(len(self.names)), key=lambda at: self.names[at] != _UNNAMED_INDEX)
        yield 1, [as_text(self.names[at].replace(_UNNAMED_INDEX, "")) for at in order]
        number = 1
        for group in self.groups:
            for batch in group.to_batches(_BATCH_ROWS):
                with _blaming_damage(self.place):
                    columns = [_texts(batch.column(at)) for at in order]
                for cells in zip(*columns, strict=True):
                    yield (number := number + 1), list(cells)


def parquet_grid(data: bytes, room: Room) -> Parquet:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{room.place}: is Parquet, which needs pyarrow: pip install 'adaptive-crowd[parquet]'"
        ) from None
    with _blaming_damage(room.place):
        about = pyarrow.parquet.read_metadata(pyarrow.BufferReader(data))
        places = range(about.num_row_groups)
        chunks = [about.row_group(g).column(c) for g in places for c in range(about.num_columns)]
        room.check(sum(chunk.total_uncompressed_size for chunk in chunks))
        room.check(sum(chunk.num_values for chunk in chunks) * _VALUE_BYTES)
        # A text that many rows share stays one text until its copies have been counted.
        shared = {c.path_in_schema for c in chunks if c.has_dictionary_page}
        shared -= {c.path_in_schema for c in chunks if "DELTA" in "".join(c.encodings)}
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data), read_dictionary=[*shared])
        _check_prefixed(file, room)
        groups, size = [], 0
        for place in places:
            groups.append(group := file.read_row_group(place, use_threads=False))
            size += sum(_bytes(chunk) for column in group.columns for chunk in column.chunks)
            room.check(size)
        return Parquet(room.place, file.schema_arrow.names, groups)


def _check_prefixed(file: Any, room: Room) -> None:
    """A text stored as a change to the one before may be as long as its whole column is on disk."""
    size = 0
    for place in range(file.num_row_groups):
        group = file.metadata.row_group(place)
        for chunk in map(group.column, range(group.num_columns)):
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                rows = min(_BATCH_ROWS, room.most // max(1, chunk.total_uncompressed_size))
                for batch in file.iter_batches(rows, [place], [chunk.path_in_schema], False):
                    room.check(size := size + batch.nbytes)


def _bytes(array: Any) -> int:
    """With every shared text written out."""
    from pyarrow import compute, types

    kind = array.type
    if types.is_dictionary(kind) and not types.is_primitive(kind.value_type):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths, min_count=0).as_py())
    if types.is_struct(kind):
        return sum(map(_bytes, array.flatten()))
    return _bytes(array.values) if types.is_nested(kind) else int(array.nbytes)


def _texts(array: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pyarrow.types.is_float32(array.type):  # or 0.1 would become 0.10000000149
        array = array.cast("string").cast("float64")
    elif pyarrow.types.is_timestamp(array.type):  # Python's times have no nanoseconds
        array = array.cast(pyarrow.timestamp("us", array.type.tz and "UTC"), safe=False)
    return [*map(_text, array.to_pylist())]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    elif isinstance(value, list | dict):
        value = orjson.dumps(value, default=_text).decode()
    return as_text(value)


@contextmanager
def _blaming_damage(place: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except InputError:
        raise
    except (ArrowException, OSError, OverflowError, ValueError) as error:
        raise InputError(
            f"{place}: is Parquet, but is damaged or cut short. Download or save it again."
        ) from error
