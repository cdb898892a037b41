"""Bought votes and all that goes with them, in the caller's own ids and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.errors import InputError
from adaptive.io import ReadOptions, VoteFile, natural_key
from adaptive.io.assistance import Aids, Assisted, read_assistance
from adaptive.io.job_files import left_out, read_vote_files
from adaptive.io.tables.frames import Data, as_text, is_missing, optional_source
from adaptive.io.tables.lookalikes import respellings
from adaptive.io.tables.spelling import as_written, composed
from adaptive.io.tasks.classes import Classes
from adaptive.io.tasks.task_values import ids_as_given, labels_as_given
from adaptive.io.votes.in_memory import CodedVotes


@dataclass(frozen=True, eq=False)
class Job:
    """The tasks and classes of `votes` include those that nobody voted on or for."""

    votes: CodedVotes | VoteFile
    assistance: Assistance = field(default_factory=Assistance)
    prelabels: Mapping[Any, Any] = field(default_factory=dict)
    truth: Mapping[Any, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def job_from_file(
    path: str, reading: ReadOptions, aids: Aids, classes: Sequence[Any], truth: Data, guesses: Data
) -> Job:
    truth = optional_source(truth, "truth")
    files = read_vote_files(
        path,
        reading,
        truth=truth,
        prelabels=optional_source(guesses, "prelabels"),
        aids=aids,
        classes=[*map(as_text, classes)],
        allow_empty=True,
    )
    votes, known, warnings = files.votes, dict(files.assistance.known), files.warnings
    only_gold = frozenset[str]()
    # A vote file that is also given as the truth has its answers there for scoring.
    if (gold := votes.voted_gold) and not (isinstance(truth, str) and Path(truth).samefile(path)):
        known, only_gold = gold | known, frozenset(gold.keys() - known.keys())
        warnings.append(
            f"{path}: its gold answers were taken as known labels, for {len(gold):,} of "
            f"{len(votes.tasks):,} tasks."
        )
    return Job(
        _widened(votes, files.tasks, files.classes),
        replace(files.assistance, known=known, gold=only_gold),
        files.prelabels or {},
        files.truth or {},
        warnings,
    )


def job_in_memory(
    votes: CodedVotes,
    reading: ReadOptions,
    aids: Aids,
    classes: Sequence[Any],
    labels: Mapping[str, Data],
) -> Job:
    """`labels` has the caller's `truth`, `prelabels` and `known`."""
    warnings, known = votes.warnings + left_out(votes.dropped), labels["known"]
    assistance = Assistance()
    is_mapping = known is None or (hasattr(known, "items") and not hasattr(known, "columns"))
    if aids.label_tasks or classes or not is_mapping:
        read = read_as_given(aids, reading, votes.tasks, votes.classes, classes)
        votes, assistance = _widened(votes, read.tasks, read.classes), read.assistance
        warnings += read.warnings
    else:
        assistance = Assistance(known=_by_task(known, "known", votes, reading, warnings))
    truth, guesses = (
        _by_task(labels[n], n, votes, reading, warnings) for n in ("truth", "prelabels")
    )
    return Job(votes, assistance, guesses, truth, warnings)


def read_as_given(
    aids: Aids,
    reading: ReadOptions,
    tasks: Sequence[Any],
    voted: Sequence[Any],
    given: Sequence[Any],
    *,
    closed: bool = False,
) -> Assisted:
    """`read_assistance` for ids and labels of any type, which are matched by their text."""
    ids, names = _by_text(tasks, "task ids"), _by_text(voted, "labels")
    declared = _by_text(given, "classes")
    read = read_assistance(aids, reading, [*ids], Classes([*names], [*declared]), closed=closed)
    ids = _restored(read.tasks, ids, ids_as_given(aids.sources, reading))
    names = _restored(read.classes, names, labels_as_given(aids.sources, reading) | declared)

    def own(rows: TaskRows) -> TaskRows:
        return TaskRows([ids[task] for task in rows.tasks], rows.values)

    found = read.assistance
    assistance = Assistance(
        {name: own(rows) for name, rows in found.models.items()},
        found.features and own(found.features),
        {ids[task]: names[label] for task, label in found.known.items()},
    )
    return Assisted(assistance, [*ids.values()], [*names.values()], read.warnings)


def _by_text(values: Sequence[Any], what: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for value in values:
        if (twin := found.setdefault(as_text(value).strip(), value)) != value:
            raise InputError(f"The {what} {twin!r} and {value!r} read the same. Keep one form.")
    return found


def _restored(
    texts: Sequence[str], voted: Mapping[str, Any], others: Mapping[str, Any]
) -> dict[str, Any]:
    """A file's `7` joins the votes' whole numbers as a number."""
    numbers = {type(value) for value in voted.values()} == {int}
    own = {**others, **voted}

    def value(text: str) -> Any:
        is_whole = numbers and text.removeprefix("-").isdecimal() and len(text) < 20
        return int(text) if is_whole and str(int(text)) == text else own.get(text, as_written(text))

    return {text: value(text) for text in texts}


def _widened(votes: Any, tasks: list[Any], classes: list[Any]) -> Any:
    """Both lists start with the votes' own. Tasks with no vote are sorted in among the others."""
    if len(tasks) == len(votes.tasks):
        return replace(votes, classes=classes)
    order = sorted(range(len(tasks)), key=lambda at: natural_key(str(tasks[at])))
    task = np.argsort(order)[votes.task]
    return replace(votes, tasks=[tasks[at] for at in order], task=task, classes=classes)


def _by_task(
    values: Any, name: str, votes: CodedVotes, reading: ReadOptions, notes: list[str]
) -> dict[Any, Any]:
    if values is None:
        return {}
    if not hasattr(values, "items") or hasattr(values, "columns"):
        raise InputError(f"{name} must map tasks to labels: a dict, or a Series indexed by task.")
    given: dict[Any, Any] = {}
    # An accent may be stored in two ways.
    exact, markers = set(votes.tasks), reading.markers
    forms = {composed(task): task for task in votes.tasks if isinstance(task, str)}
    for task, label in values.items():
        if is_missing(label) or as_text(label).strip() in markers:
            continue
        if isinstance(task, str) and task not in exact:
            task = forms.get(composed(task), task)
        if given.setdefault(task, label) != label:
            raise InputError(f"{name} has two labels for the task {task!r}. Keep one.")
    matched = {task: given[task] for task in votes.tasks if task in given}
    if given and not matched:
        raise InputError(
            f"{name}: no task matches the votes. It has {next(iter(given))!r}; the votes have "
            f"{votes.tasks[0]!r}. Write the ids the same way in both."
        )
    if len(matched) < len(given):
        notes.append(f"{name}: {len(given) - len(matched):,} tasks have no votes and were ignored.")
    if not (strange := set(matched.values()) - set(votes.classes)):
        return matched
    classes = _by_text(votes.classes, "labels")
    texts = {label: as_text(label).strip() for label in strange}
    spelt = Classes([*classes]).spelt(texts.values(), name)
    notes += respellings(spelt, name)
    return {t: classes[spelt[texts[v]]] if v in texts else v for t, v in matched.items()}
