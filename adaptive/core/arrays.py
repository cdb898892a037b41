"""Array types, and a table that grows by rows."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


class Growing:
    """Rows appended in amortised constant time. `values` shows the rows in use."""

    def __init__(self, dtype: DTypeLike, shape: tuple[int, ...] = (), fill: float = 0) -> None:
        self._fill = fill
        self._buffer: NDArray[Any] = np.full((16, *shape), fill, dtype)
        self.values: NDArray[Any] = self._buffer[:0]

    def grow_to(self, size: int) -> NDArray[Any]:
        if size > len(self._buffer):
            shape = (max(size, len(self._buffer) * 3 // 2), *self._buffer.shape[1:])
            self._buffer = np.full(shape, self._fill, self._buffer.dtype)
            self._buffer[: len(self.values)] = self.values
        if size > len(self.values):
            self.values = self._buffer[:size]
        return self.values

    def extend(self, rows: Any) -> None:
        start = len(self.values)
        if len(rows):
            self.grow_to(start + len(rows))[start:] = rows


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def softmax(log_weights: Floats) -> Floats:
    weights: Floats = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def top_gap(scores: Floats | Ints) -> Floats:
    """How far each row's largest entry is ahead of the next."""
    if scores.shape[1] == 1:
        return scores[:, 0].astype(float)
    top = scores if scores.shape[1] == 2 else np.partition(scores, -2, axis=1)
    gap: Floats = np.abs(top[:, -1] - top[:, -2], dtype=float)
    return gap
