"""Embeddings as they are saved: a NumPy array, or a list of numbers in each cell."""

import re
from array import array
from tokenize import TokenError

import numpy as np

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Frame
from adaptive.io.tables.naming import files_in, split_path
from adaptive.io.tables.numbers import Matrix, plain_numbers
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tasks.side_table import SideTable
from adaptive.io.tasks.task_list import listed_in_order

# As JSON, Python, NumPy, PyTorch and PostgreSQL print one.
_LIST = re.compile(r"(?:array\(|tensor\()?[\[({]\s*([-+.\d][^\])}]*)[\])}](?:, dtype=.*)?\)?")
_TYPED = re.compile(r"np\.float\d+\(([^()]*)\)")
_SPREAD = re.compile(r"(.+)\.\d+")  # the column that a JSON list gave each of its numbers


def is_npy(text: str) -> bool:
    return split_path(text)[0].lower().endswith((".npy", ".npz"))


def from_npy(text: str, options: ReadOptions) -> Frame:
    """An array has no ids, and a wrong order would not show, so the path must name their list."""
    (path, *lists), own = files_in(text), split_path(text)[1]
    try:
        # Mapped, it is never unpickled, and a header cannot claim more than the file holds.
        rows = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except (ValueError, OverflowError, SyntaxError, TokenError):
        rows = None
    if rows is None or rows.ndim != 2 or rows.dtype.kind not in "biuf" or not rows.size:
        raise InputError(
            f"{path}: is not one array of numbers with a row for each task. Save it with "
            "np.save(path, np.stack(rows)). Python objects are never loaded, as they can run code."
        )
    if rows.size > limits.MAX_FEATURE_CELLS:
        raise too_many(path, limits.MAX_FEATURE_CELLS, "feature values")
    if not lists:
        raise InputError(
            f"{path}: does not say which task each row is. Give it as '{path}#ids=FILE', where "
            "FILE lists the tasks in the order of the rows."
        )
    ids = listed_in_order(lists[0] + f"#task={own.get('task')}" * ("task" in own), options)
    if len(ids) != len(rows):
        raise InputError(
            f"{path}: has {len(rows):,} rows, but {lists[0]} lists {len(ids):,} tasks. Give the "
            "list from which the rows were made."
        )
    return Frame(path, ["task", *map(str, range(rows.shape[1]))], [ids, *np.array(rows.T, "f")])


def vector_columns(table: SideTable, columns: list[int]) -> list[int]:
    """The column of lists, or those over which JSON's were spread. Else none."""
    header, found = table.header, dict[str, list[int]]()
    top = [cells for cells in table.first_rows() if len(cells) >= len(header)]
    for at in columns:
        filled = [cells[at] for cells in top if cells[at]]
        if filled and all(_LIST.fullmatch(_TYPED.sub(r"\1", cell)) for cell in filled[:2]):
            found[header[at]] = [at]
        elif not table.header_row and (spread := _SPREAD.fullmatch(header[at])):
            found.setdefault(spread[1], []).append(at)
    if "features" in table.own and "features" in found:
        return found["features"]
    if len(found) > 1:
        raise InputError(
            f"{table.place}: has lists of numbers in {listed([*found], 30)}. To choose one, "
            f"{table.advice('features')}."
        )
    return next(iter(found.values()), [])


def from_lists(table: SideTable, key: int, column: int, options: ReadOptions) -> Matrix:
    rows, keys, values, width = array("q"), [], array("f"), 0
    for row, (task, cell) in table.rows([key, column]):
        if cell in ("", "[]") or cell in options.markers:
            continue
        match = _LIST.fullmatch(_TYPED.sub(r"\1", cell))
        numbers = plain_numbers(match[1].replace(",", " ").split()) if match else None
        if not numbers or len(numbers) != (width := width or len(numbers)):
            cause = "was shortened when it was printed" if "..." in cell else "is not like the rest"
            raise InputError(
                f"{table.where(row)}: the list {shown(cell)} {cause}. Write each in full, as "
                "row.tolist() does, with finite numbers and one length."
            )
        values.fromlist(numbers)
        rows.append(row)
        keys.append(task)
        if len(values) > limits.MAX_FEATURE_CELLS:
            raise too_many(table.place, limits.MAX_FEATURE_CELLS, "feature values")
    return Matrix(rows, keys, np.frombuffer(values, "f").reshape(len(keys), width))
