"""Votes from a DataFrame or three arrays, numbered in a way that the order of rows cannot move."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import InputError, suggestion
from adaptive.data.limits import MAX_CLASSES
from adaptive.data.question import QuestionSpec
from adaptive.io.layouts.common import packed
from adaptive.io.layouts.long_table import names_questions
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import QUESTION_NAMES, Role
from adaptive.io.tables.frames import Source, as_source, as_text
from adaptive.io.tables.lookalikes import is_apology, one_spelling
from adaptive.io.tables.spelling import natural_key
from adaptive.io.votes.guards import doubts_about_classes, most_dropped, refuse_lost_votes
from adaptive.io.votes.scales import declared_for
from adaptive.io.votes.vote_file import NO_VOTES, VoteFile

_CHOOSE_LABELS = "If another column holds the classes, give that one."


class Columns(NamedTuple):
    """Lists or arrays with an entry for each vote, whose values may be of any type."""

    task: Any
    worker: Any
    label: Any


def frame_columns(frame: Any, names: dict[str, Any]) -> Columns | Source:
    """The columns that `names` gives for each role. Several questions are read as a file is."""
    if not hasattr(frame, "columns") and not hasattr(frame, "keys"):
        raise InputError(
            f"Give a DataFrame, or three arrays of tasks, workers and labels, not one "
            f"{type(frame).__name__}."
        )
    present = list(frame.columns if hasattr(frame, "columns") else frame.keys())
    header = [*map(str, present)]
    if all(names[role] in present for role in ("task", "worker")):
        asked = (present[at] for at in Role("", QUESTION_NAMES).candidates(header))
        ids = frame[names["task"]], frame[names["worker"]]
        has_column_each = names["label"] == "label" not in present and len(present) > 3
        if has_column_each or any(
            names_questions(zip(*(map(as_text, c) for c in (*ids, frame[name])), strict=False))
            for name in asked
            if name not in names.values()
        ):
            return as_source(frame, "votes")
    for role, name in names.items():
        if name not in present:
            hint = suggestion(str(name), map(str, present))
            raise InputError(f"There is no column {name!r}. {hint} Name it with {role}_column=.")
    if len(set(names.values())) < len(names):
        raise InputError("Tasks, workers and labels each need a column of their own.")
    return Columns(*(frame[name] for name in names.values()))


def as_rubric_frame(given: Columns) -> Source | None:
    """None unless the labels are votes × questions, or each is a list of tags."""
    labels = given.label
    if hasattr(labels, "columns") or isinstance(labels, Mapping):
        asked = {str(name): labels[name] for name in getattr(labels, "columns", labels)}
    elif getattr(labels, "ndim", 1) == 2 and labels.shape[1] > 1:
        asked = {f"q{number}": column for number, column in enumerate(labels.T, 1)}
    elif isinstance(labels, Iterable) and any(
        isinstance(x, list | set) for x in islice(labels, 99)
    ):
        sets = (list, set, tuple, np.ndarray)
        asked = {"label": [packed(map(as_text, x)) if isinstance(x, sets) else x for x in labels]}
    else:
        return None
    return as_source({"task": given.task, "worker": given.worker} | asked, "votes")


def by_text(values: Sequence[Any], what: str) -> dict[str, Any]:
    """Each value under the text by which it is matched, which no other may share."""
    if {*map(type, values)} == {int}:
        return dict(zip(map(str, values), values, strict=True))
    found: dict[str, Any] = {}
    for value in values:
        if (twin := found.setdefault(as_text(value).strip(), value)) != value:
            raise InputError(f"The {what} {twin!r} and {value!r} read the same. Keep one form.")
    return found


def read_columns(given: Columns, options: ReadOptions, allow_empty: bool = False) -> VoteFile:
    """As `read_votes`, but with no layout to find, and with the caller's own values kept."""
    columns = [
        _factorise(given.task, "task", ()),
        _factorise(given.worker, "worker", ()),
        _factorise(given.label, "label", options.markers),
    ]
    lengths = [len(codes) for _, codes in columns]
    if len(set(lengths)) > 1:
        raise InputError(
            "There are {:,} tasks, {:,} workers and {:,} labels. ".format(*lengths)
            + "Give one of each for every vote."
        )
    usable, dropped = np.ones(lengths[0], bool), {}
    declared = declared_for("", options, ())
    said, codes = columns[2]
    if refusals := [at for at, x in enumerate(said) if is_apology(as_text(x), declared)]:
        usable = ~np.isin(codes, refusals)
        dropped["missing_marker"] = int((~usable).sum())
    for reason, (_, codes) in zip(("no_task", "no_worker", "no_label"), columns, strict=True):
        if count := int((usable & (codes < 0)).sum()):
            dropped[reason] = count
            usable &= codes >= 0
    if allow_empty and not usable.any():
        return replace(NO_VOTES, records=lengths[0], dropped=dropped)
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
    names = sorted(declared_for("", options, map(as_text, classes)))
    classes, label, warnings = _in_one_spelling(classes, label, names)
    pairs = task * len(workers) + worker
    if options.latest:
        pair, last = np.unique(pairs[::-1], return_index=True)
        kept = label[::-1][last]
    else:
        pair, kept = _one_for_each_pair(pairs, label, len(classes))
    changed = 0
    if len(pair) < len(task):
        dropped["repeat_pair"] = len(task) - len(pair)
        changed = int((kept[np.searchsorted(pair, pairs)] != label).sum())
    refuse_lost_votes(dropped, len(pair), changed * (not options.latest), "votes")
    (task, worker), label = np.divmod(pair, len(workers)), kept
    texts = [*map(as_text, classes)]
    warnings += doubts_about_classes("votes", _CHOOSE_LABELS, texts, names, task, label)
    warnings += most_dropped(dropped, len(pair), _CHOOSE_LABELS)
    own = {"task": tasks, "worker": workers, "label": classes}
    return VoteFile(
        "long",
        [*by_text(tasks, "task ids")],
        [*by_text(workers, "worker ids")],
        [QuestionSpec((*by_text(classes, "labels"),))],
        task.astype(np.int32),
        worker.astype(np.int32),
        label.astype(np.int32),
        lengths[0],
        dropped,
        warnings,
        given=own,
    )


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


def _factorise(column: Any, role: str, missing: Collection[str]) -> tuple[list[Any], Ints]:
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
    empty = {"", *missing}
    gaps = np.array([*(as_text(value).strip() in empty for value in values), True])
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
