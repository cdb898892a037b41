"""Votes from a DataFrame or three arrays, numbered in a way that the order of rows cannot move."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import InputError, suggestion
from adaptive.data.limits import MAX_CLASSES
from adaptive.io.tables.frames import as_text, is_missing
from adaptive.io.tables.lookalikes import one_spelling
from adaptive.io.tables.spelling import natural_key
from adaptive.io.votes.guards import doubts_about_classes, most_dropped, refuse_lost_votes

_CHOOSE_LABELS = "If another column holds the classes, give that one."


@dataclass(frozen=True, eq=False)
class CodedVotes:
    """Votes as indices into the user's own values, with at most one for a task and a worker."""

    tasks: list[Any]
    workers: list[Any]
    classes: list[Any]
    task: Ints
    worker: Ints
    label: Ints
    dropped: dict[str, int]
    warnings: list[str]


def frame_columns(frame: Any, names: dict[str, Any]) -> list[Any]:
    """The columns that `names` gives for each role."""
    if not hasattr(frame, "columns") and not hasattr(frame, "keys"):
        raise InputError(
            f"Give a DataFrame, or three arrays of tasks, workers and labels, not one "
            f"{type(frame).__name__}."
        )
    present = list(frame.columns if hasattr(frame, "columns") else frame.keys())
    for role, name in names.items():
        if name not in present:
            hint = suggestion(str(name), map(str, present))
            raise InputError(f"There is no column {name!r}. {hint} Name it with {role}_column=.")
    if len(set(names.values())) < len(names):
        raise InputError("Tasks, workers and labels each need a column of their own.")
    return [frame[name] for name in names.values()]


def code_votes(
    task: Any,
    worker: Any,
    label: Any,
    missing: Collection[Any] = (),
    declared: Collection[Any] = (),
    *,
    allow_empty: bool = False,
) -> CodedVotes:
    columns = [
        _factorise(task, "task", ()),
        _factorise(worker, "worker", ()),
        _factorise(label, "label", missing),
    ]
    lengths = [len(codes) for _, codes in columns]
    if len(set(lengths)) > 1:
        raise InputError(
            "There are {:,} tasks, {:,} workers and {:,} labels. ".format(*lengths)
            + "Give one of each for every vote."
        )
    usable, dropped = np.ones(lengths[0], bool), {}
    for reason, (_, codes) in zip(("no_task", "no_worker", "no_label"), columns, strict=True):
        if count := int((usable & (codes < 0)).sum()):
            dropped[reason] = count
            usable &= codes >= 0
    if allow_empty and not usable.any():
        none = np.empty(0, np.int64)
        return CodedVotes([], [], [], none, none, none, dropped, [])
    if not usable.any():
        raise InputError("There are no votes. A vote needs a task, a worker and a label.")
    (tasks, task), (workers, worker), (classes, label) = (
        _in_order(values, codes[usable], as_text=place == 2)
        for place, (values, codes) in enumerate(columns)
    )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The labels have {len(classes):,} different values, and the limit is {MAX_CLASSES}. "
            "That looks like free text or measurements. Give the column of class labels."
        )
    names = [*map(as_text, declared)]
    classes, label, warnings = _in_one_spelling(classes, label, names)
    pairs = task * len(workers) + worker
    pair, kept = _one_for_each_pair(pairs, label, len(classes))
    changed = 0
    if len(pair) < len(task):
        dropped["repeat_pair"] = len(task) - len(pair)
        changed = int((kept[np.searchsorted(pair, pairs)] != label).sum())
    refuse_lost_votes(dropped, len(pair), changed, "votes")
    (task, worker), label = np.divmod(pair, len(workers)), kept
    texts = [*map(as_text, classes)]
    warnings += doubts_about_classes("votes", _CHOOSE_LABELS, texts, names, task, label)
    warnings += most_dropped(dropped, len(pair), _CHOOSE_LABELS)
    return CodedVotes(tasks, workers, classes, task, worker, label, dropped, warnings)


def _in_one_spelling(
    classes: list[Any], label: Ints, declared: list[str]
) -> tuple[list[Any], Ints, list[str]]:
    counts = zip(classes, np.bincount(label).tolist(), strict=True)
    words = {name: count for name, count in counts if isinstance(name, str)}
    spelt, warnings = one_spelling(words, declared, "votes")
    if warnings:
        values, codes = _factorise([spelt.get(name, name) for name in classes], "label", ())
        classes, label = _in_order(values, codes[label], as_text=True)
    return classes, label, warnings


def _factorise(column: Any, role: str, missing: Collection[Any]) -> tuple[list[Any], Ints]:
    """The distinct values, and for each row an index into them, or -1 for a gap."""
    shape = getattr(column, "shape", (0,))
    if isinstance(column, str | bytes) or not hasattr(column, "__len__") or len(shape) != 1:
        raise InputError(f"The {role}s must be one column or list, with an entry for each vote.")
    try:
        if hasattr(column, "factorize"):
            codes, distinct = column.factorize()
            values = distinct.tolist()
        elif isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
            distinct, codes = np.unique(column, return_inverse=True)
            values = distinct.tolist()
        else:
            # Not through an array, which would turn [1, "a"] into text and [1, nan] into floats.
            rows = column.tolist() if hasattr(column, "tolist") else list(column)
            values = list(dict.fromkeys(rows))
            places = dict(zip(values, range(len(values)), strict=True))
            codes = np.fromiter(map(places.__getitem__, rows), np.int64, len(rows))
    except TypeError as error:
        raise InputError(f"Each {role} must be one number or text, but: {error}.") from None
    if not missing and set(map(type, values)) == {int}:  # none of these can be a gap
        return values, codes
    gaps = np.array([*(is_missing(value) or value in missing for value in values), True])
    return values, np.where(gaps[codes], -1, codes)


def _in_order(values: Sequence[Any], codes: Ints, *, as_text: bool) -> tuple[list[Any], Ints]:
    """The values in use, sorted. Classes sort as a file's do, so that ties fall the same way."""
    used = np.flatnonzero(np.bincount(codes)).tolist()

    def text(place: int) -> Any:
        return natural_key(str(values[place])), type(values[place]).__name__

    try:
        used.sort(key=text if as_text else values.__getitem__)
    except TypeError:  # ids of several types
        used.sort(key=text)
    position = np.zeros(len(values), np.int64)
    position[used] = np.arange(len(used))
    return [values[place] for place in used], position[codes]


def _one_for_each_pair(pair: Ints, label: Ints, n_classes: int) -> tuple[Ints, Ints]:
    """A worker's commonest answer to a task stands, as the first would depend on row order."""
    votes, times = np.unique(pair * n_classes + label, return_counts=True)
    pair, label = np.divmod(votes, n_classes)
    first = np.append(True, pair[1:] != pair[:-1])
    if not first.all():
        label = label[np.lexsort((label, -np.bincount(label)[label], -times, pair))]
    return pair[first], label[first]
