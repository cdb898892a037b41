"""What a run reads from files: a replay's votes, a learning job's features, or arrivals."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adaptive.data.arrays import Floats, read_only
from adaptive.data.demand import Demand
from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_FEATURE_CELLS
from adaptive.data.question import QuestionSpec
from adaptive.data.settings import build
from adaptive.io.files import files_of
from adaptive.io.options import ReadOptions, checked_encoding
from adaptive.scenario.tables import ReplaySettings
from adaptive.supplies.marketplace.concepts import LearningSettings
from adaptive.supplies.marketplace.settings import TaskSettings
from adaptive.supplies.replay import with_truth

if TYPE_CHECKING:  # a simulation starts sooner without the readers
    from adaptive.io.loader import Dataset
    from adaptive.scenario.scenario import Scenario

_BESIDE_VOTES = ("truth", "prelabels", "features", "known", "classes")


@dataclass(frozen=True, eq=False)
class Inputs:
    """They can travel to a worker that has no copy of the files."""

    recording: "Dataset | None" = None
    features: Floats | None = None


def read_inputs(scenario: "Scenario") -> Inputs:
    return Inputs(
        read_recording(scenario.replay) if scenario.replay else None,
        feature_rows(scenario.learning) if scenario.learning else None,
    )


def rubric_of(scenario: "Scenario") -> list[QuestionSpec]:
    if scenario.replay:
        return read_recording(scenario.replay).table.rubric
    return scenario.tasks.rubric


def read_recording(replay: ReplaySettings) -> "Dataset":
    """Replications share one reading, until a file changes."""
    options = ReadOptions(**{key.name: getattr(replay, key.name) for key in fields(ReadOptions)})
    others = {"model": replay.models} | {key: getattr(replay, key) for key in _BESIDE_VOTES}
    return _read_votes(replay.votes, options, (*others.items(),), (*map(_stamp, replay.files),))


@lru_cache(maxsize=2)
def _read_votes(
    path: str, options: ReadOptions, others: tuple[tuple[str, Any], ...], stamps: object
) -> "Dataset":
    from adaptive.io.loader import Dataset, load

    data = load(path, options, use_gold=False, **dict(others))
    table, truth, gold = data.table, data.truth, data.gold()
    if truth is None and (count := len(with_truth(gold))):
        truth, voted = gold, len(data.file.tasks)
        unfair = " Gold is rarely a fair sample: give --truth FILE for a better score."
        data.warnings.append(
            f"{path}: accuracy is scored on the file's own gold answers, for {count:,} of "
            f"{voted:,} tasks.{unfair * (count < voted)}"
        )
    return Dataset(table, truth, data.warnings, true_scores=data.true_scores)


def _stamp(name: str) -> object:
    """Changes when the file does. Why a file cannot be read is for its reader to say."""
    if os.path.isdir(name):
        return (*(_stamp(str(file)) for file in files_of(name)),)
    if not os.path.isfile(name):  # unlike Path.is_file, it takes a name that is too long
        return None
    path = Path(name).resolve()
    return path, path.stat().st_mtime_ns, path.stat().st_size


def read_arrival_file(name: str) -> tuple[Demand, list[str]]:
    """The arrivals and any warnings. Variants share one reading, until the file changes."""
    try:
        return _read_arrivals(name, _stamp(name))
    except InputError as error:
        raise InputError(f"tasks.arrival_file: {error}") from None


@lru_cache(maxsize=2)
def _read_arrivals(name: str, stamp: object) -> tuple[Demand, list[str]]:
    from adaptive.io.tasks.arrivals import read_arrivals

    return read_arrivals(Path(name))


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
        encoding, stamp = checked_encoding(learning.encoding), _stamp(learning.features)
        return _read_features(Path(learning.features), learning.columns, encoding, stamp)
    except InputError as error:
        raise InputError(f"learning.features: {error}") from None


@lru_cache(maxsize=2)
def _read_features(
    path: Path, wanted: tuple[str, ...] | None, encoding: str | None, stamp: object
) -> Floats:
    from adaptive.io.tasks.features import read_examples

    return read_only(read_examples(path, wanted, encoding))
