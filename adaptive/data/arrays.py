"""Array types, and a table that grows by rows."""

from collections.abc import Iterator, Sized
from copy import copy
from functools import reduce
from math import prod
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]

_SHORT_TABLE = 32  # columns
_SCRATCH_BYTES = 6 << 20


class Growing:
    """Rows appended in amortised constant time. `values` shows the rows in use."""

    def __init__(self, dtype: DTypeLike, shape: tuple[int, ...] = (), fill: float = 0) -> None:
        self._fill = fill
        self._buffer: NDArray[Any] = np.full((16, *shape), fill, dtype)
        self.values: NDArray[Any] = self._buffer[:0]

    def grow_to(self, size: int) -> NDArray[Any]:
        if size > len(self._buffer):
            shape = (max(size, len(self._buffer) * 3 // 2), *self._buffer.shape[1:])
            old, self._buffer = self._buffer, np.full(shape, self._fill, self._buffer.dtype)
            self._buffer[: len(old)] = old
        if size > len(self.values):
            self.values = self._buffer[:size]
        return self.values

    def extend(self, rows: Any) -> None:
        start = len(self.values)
        if len(rows):
            self.grow_to(start + len(rows))[start:] = rows

    def remade(self, rows: NDArray[Any]) -> "Growing":
        """A table like this one, with other rows. Whoever holds `values` sees no change."""
        table = Growing(self._buffer.dtype, rows.shape[1:], self._fill)
        table.extend(rows)
        return table


class Column:
    """A row for each of `items`, a list that only grows.

    It catches up when it is read, so that a task which arrives alone costs no work on arrays.
    """

    def __init__(
        self, items: Sized, dtype: DTypeLike, shape: tuple[int, ...] = (), fill: float = 0
    ) -> None:
        self._items, self._rows = items, Growing(dtype, shape, fill)

    @property
    def values(self) -> NDArray[Any]:
        values, size = self._rows.values, len(self._items)
        return values if len(values) == size else self._rows.grow_to(size)

    def put(self, row: int, value: float) -> None:
        """`values[row] = value`, without catching up while there is room."""
        room = self._rows._buffer
        (room if row < len(room) else self.values)[row] = value

    def remade(self, rows: NDArray[Any]) -> "Column":
        column = copy(self)
        column._rows = self._rows.remade(rows)
        return column


def chunks(count: int, size: int = 4096) -> Iterator[slice]:
    """Large jobs are gone through in pieces, which bounds the memory and suits the cache."""
    return (slice(start, start + size) for start in range(0, count, size))


def keep_scratch_memory() -> None:
    """Spare a loop over arrays the page faults that would otherwise take half of its time.

    glibc hands free memory back to the system once there is twice as much as the largest block
    that it has freed. This block is never touched, so it costs nothing.
    """
    np.empty(_SCRATCH_BYTES, np.uint8)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def across(operation: np.ufunc, values: NDArray[Any], axis: int = -1) -> NDArray[Any]:
    """Reduce an inner axis. If it is short, NumPy is ten times as fast slice by slice."""
    if values.size < 256 or not 1 < values.shape[axis] < 8:
        return np.asarray(operation.reduce(values, axis))
    axes = list(range(values.ndim))
    return np.asarray(reduce(operation, values.transpose(axes.pop(axis), *axes)))


def add_rows(table: Floats, places: Ints, rows: Floats) -> None:
    """`np.add.at` for a contiguous table. NumPy is far quicker at it cell by cell."""
    width = prod(table.shape[1:])
    cells = places.astype(np.intp) * width + np.arange(width)[:, None]
    values = np.broadcast_to(rows, (len(places), *table.shape[1:])).reshape(len(places), width)
    np.add.at(table.reshape(-1), cells.ravel(), values.T.ravel())


def softmax(log_weights: Floats, dtype: DTypeLike | None = None) -> Floats:
    """Few classes are laid out column by column, as NumPy is slow along short rows."""
    order: Literal["F", "K"] = "F" if log_weights.shape[-1] < _SHORT_TABLE else "K"
    weights: Floats = np.array(log_weights, dtype or np.result_type(log_weights, 0.0), order=order)
    weights -= weights.max(axis=-1, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def top_gap(scores: Floats | Ints) -> Floats:
    """How far each row's largest entry is ahead of the next."""
    if scores.shape[1] == 1:
        return scores[:, 0].astype(float)
    top = scores if scores.shape[1] == 2 else np.partition(scores, -2, axis=1)
    gap: Floats = np.abs(top[:, -1] - top[:, -2], dtype=float)
    return gap


def smallest(values: Floats, count: int) -> Ints:
    """The places of the `count` smallest, in rising order. Ties go to the earlier place."""
    last = min(count, len(values)) - 1
    within = np.flatnonzero(values <= np.partition(values, last)[last])
    return within[np.argsort(values[within], kind="stable")[:count]]
