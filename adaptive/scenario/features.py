"""The `[learning]` table: its features file, and its fit with the rest of a scenario."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from adaptive.data.arrays import Floats, read_only
from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_FEATURE_CELLS
from adaptive.data.settings import build
from adaptive.io.options import checked_encoding
from adaptive.io.tasks.features import read_examples
from adaptive.scenario.recordings import file_stamp
from adaptive.supplies.marketplace.concepts import LearningSettings
from adaptive.supplies.marketplace.settings import TaskSettings


def read_learning(
    table: Mapping[str, Any], tasks: TaskSettings
) -> tuple[LearningSettings, TaskSettings]:
    """Both tables, with the sizes that a features file decides filled in."""
    learning = build(LearningSettings, table["learning"], "learning")
    if "replay" in table:
        raise InputError("learning: recorded votes have no features. Remove it or [replay].")
    if len(tasks.classes) != 2:
        raise InputError(f"tasks.classes: learning needs 2 classes, not {len(tasks.classes)}.")
    if tasks.shares is not None:
        raise InputError("tasks.shares: the target concept decides the classes. Remove this key.")
    rows = feature_rows(learning)
    if rows is None:
        cells = (tasks.count + (learning.test_examples or 0)) * (learning.dimensions or 0)
        if cells > MAX_FEATURE_CELLS:
            raise InputError(
                f"learning.dimensions: this makes {cells:,} feature values, and the most is "
                f"{MAX_FEATURE_CELLS:,}. Lower it, tasks.count or learning.test_examples."
            )
        return learning, tasks
    if learning.dimensions not in (None, rows.shape[1]):
        raise InputError(
            f"learning.dimensions: is {learning.dimensions}, but {learning.features} gives "
            f"{rows.shape[1]} features. Remove this key, or pick some with learning.columns."
        )
    learning.dimensions = rows.shape[1]
    learning.test_examples = learning.test_examples or max(1, len(rows) // 5)
    left = len(rows) - learning.test_examples
    if left < 1:
        raise InputError(
            f"learning.test_examples: holding out {learning.test_examples:,} of the "
            f"{len(rows):,} rows in {learning.features} leaves no tasks. Lower it, or add rows."
        )
    given = "count" in table.get("tasks", {})
    return learning, replace(tasks, count=min(left, tasks.count) if given else left)


def feature_rows(learning: LearningSettings) -> Floats | None:
    """Replications share one reading, until the file changes."""
    if learning.features is None:
        return None
    try:
        encoding, stamp = checked_encoding(learning.encoding), file_stamp(learning.features)
        return _read(Path(learning.features), learning.columns, encoding, stamp)
    except InputError as error:
        raise InputError(f"learning.features: {error}") from None


@lru_cache(maxsize=2)
def _read(
    path: Path, wanted: tuple[str, ...] | None, encoding: str | None, stamp: object
) -> Floats:
    return read_only(read_examples(path, wanted, encoding))
