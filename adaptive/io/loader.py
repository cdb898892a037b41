"""From all that a buyer has, in files or in memory, to one `Table`.

Every command loads its data here, so one set of rules lines the tables up. Ids and labels are
matched by their text, and go back out as the caller gave them.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data import limits
from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.table import GOLD, KNOWN, PRELABELS, Form, Table
from adaptive.data.terms import RESERVED
from adaptive.data.votes import NO_LABEL
from adaptive.io.layouts.records import in_words
from adaptive.io.options import ReadOptions, checked_options, with_classes
from adaptive.io.skills import add_history
from adaptive.io.tables.frames import Data, Frame, Source, as_source, optional_source
from adaptive.io.tables.spelling import as_written, composed, natural_key
from adaptive.io.tasks.classes import Classes, named_classes
from adaptive.io.tasks.features import features_source, read_features
from adaptive.io.tasks.matching import (
    joined_tasks,
    matched_labels,
    refuse_strangers,
    unlisted_votes,
)
from adaptive.io.tasks.model_answers import ModelAnswers, read_model
from adaptive.io.tasks.task_list import TaskColumns, read_open_tasks
from adaptive.io.tasks.task_values import Kind, ids_as_given, labels_as_given, read_column
from adaptive.io.votes.in_memory import Columns, by_text, read_columns
from adaptive.io.votes.reading import read_votes
from adaptive.io.votes.vote_file import NO_VOTES, VoteFile


@dataclass(frozen=True, eq=False)
class Dataset:
    """A job's `table`, and beside it what a table must not hold."""

    table: Table
    truth: Ints | None = None  # a class for each task, or NO_LABEL
    warnings: list[str] = field(default_factory=list)
    file: VoteFile = NO_VOTES  # as it was read: what was dropped, and a platform's times and prices
    # The table's tasks and classes as the caller gave them, such as numbers.
    task_ids: list[Any] = field(default_factory=list)
    class_ids: list[Any] = field(default_factory=list)
    listed: Ints | None = None  # the tasks in the list of open ones, if one was given
    columns: TaskColumns = field(default_factory=TaskColumns)  # what the tasks show to workers

    def gold(self) -> Ints:
        """The export's gold answer to each task that has votes, or NO_LABEL."""
        labels, table, gold = np.full(len(self.table.tasks), NO_LABEL), self.table, self.file.gold
        if gold:
            number = {composed(name): at for at, name in enumerate(table.classes)}
            for at in np.flatnonzero(table.question.counts.values).tolist():
                labels[at] = number.get(gold.get(composed(table.tasks[at]), ""), NO_LABEL)
        return labels

    def part(self, tasks: Ints, forms: Sequence[Form] = tuple(Form)) -> "Dataset":
        """Some tasks with their truth, and their answers of the given forms."""
        truth = None if self.truth is None else self.truth[tasks]
        return Dataset(self.table.part(tasks, forms), truth)


def load(
    votes: Data,
    reading: ReadOptions | None = None,
    *,
    model: Data = None,
    features: Data = None,
    known: Data = None,
    prelabels: Data = None,
    classes: Data = (),
    skills: Data = None,
    truth: Data = None,
    tasks: Data = None,
    name: str = "votes",
    under_way: bool = False,
    use_gold: bool = True,
) -> Dataset:
    """Read `votes`, which are a path, a DataFrame or `Columns`, and the tables that go with them.

    Models and features may bring tasks that have no vote. So may the export of a job that is
    `under_way`, and the list of its open `tasks`. With `use_gold`, the export's gold answers are
    known labels, unless that file is also the `truth`. Messages call a DataFrame by `name`.

    >>> votes = Columns([7, 7, 8], ["ann", "bo", "ann"], ["cat", "cat", "dog"])
    >>> data = load(votes, model={7: "cat", 8: "dog", 9: "dog"}, truth={9: "cat"})
    >>> data.table.tasks, data.task_ids, data.truth.tolist()
    (['7', '8', '9'], [7, 8, 9], [-1, -1, 0])
    """
    reading = checked_options(reading)
    declared = by_text(named_classes(classes, reading.encoding), "classes")
    options = with_classes(reading, declared)
    allow_empty = under_way or features is not None or bool(_named_models(model))
    if isinstance(votes, Columns):
        file, prefix = read_columns(votes, options, allow_empty), ""
    else:
        votes = as_source(votes, name)
        file, name = read_votes(votes, options, allow_empty), str(votes)
        prefix = f"{name}: "
    job = _Loader(file, Classes(file.classes, [*declared], name), options)
    if reasons := in_words({**file.dropped, "blank_row": 0}):
        job.warnings.append(f"{prefix}records left out: {reasons}.")
    if under_way:
        job.list_tasks(optional_source(tasks, "tasks"))
    job.read(model, features, known, prelabels)
    if use_gold and not _same_file(votes, truth):
        job.take_gold()
    right = job.labels(truth, "truth")
    table = job.table()
    if skills is not None:
        job.warnings += add_history(table, skills, options.encoding)
    answers = np.full(len(table.tasks), NO_LABEL)
    answers[job.numbers(right)] = [job.classes.index[label] for label in right.values()]
    frames = [*job.sources, votes, job.task_list]
    own_tasks = ids_as_given(frames, options)
    own_classes = labels_as_given(job.sources, options) | declared
    return Dataset(
        table,
        None if _is_nothing(truth) else answers,
        job.warnings,
        file,
        _as_given(job.tasks, file.tasks, file.given.get("task"), own_tasks),
        _as_given(job.classes.names, file.classes, file.given.get("label"), own_classes),
        None if job.listed is None else job.numbers(job.listed),
        job.columns,
    )


def load_inputs(
    tasks: Sequence[str],
    classes: Sequence[str],
    reading: ReadOptions,
    *,
    model: Data,
    features: Data,
    known: Data,
    in_parts: bool = False,
) -> Dataset:
    """`load` for a live job, which has its tasks and classes already and takes no others.

    Inputs that come `in_parts` need not cover the job, and may hold no known label for a task
    that has yet to arrive.
    """
    ids, names = by_text(tasks, "task ids"), by_text(classes, "classes")
    given = {"task": [*ids.values()], "label": [*names.values()]}
    file = replace(NO_VOTES, tasks=[*ids], classes=[*names], given=given)
    job = _Loader(file, Classes([*names], [*names]), with_classes(reading, names))
    job.read(model, features, known, None, closed=True, in_parts=in_parts)
    return Dataset(job.table(), warnings=job.warnings)


class _Loader:
    """Gathers the tables by the text of their ids and labels, and then numbers them."""

    def __init__(self, file: VoteFile, classes: Classes, options: ReadOptions) -> None:
        self.classes, self.tasks = classes, file.tasks
        self.warnings = [*file.warnings]
        self.sources: list[Source] = []
        self.task_list: Source | None = None
        self.listed: list[str] | None = None
        self.columns = TaskColumns()
        self._file, self._options = file, options
        self._models: dict[str, ModelAnswers] = {}
        self._features: tuple[Sequence[str], Floats] | None = None
        self._labels: dict[str, dict[str, str]] = {}  # by who gave them, and then by task
        self._index: dict[str, int] = {}
        classes.add(sorted({*file.gold.values()} - {*classes.names}, key=natural_key), "gold")

    def list_tasks(self, source: Source | None) -> None:
        file, self.task_list = self._file, source
        exported = [*file.tasks, *file.unvoted]
        if source is not None:
            found = read_open_tasks(source, self._options, self.warnings, {*exported})
            self.listed, self.columns = found
            self.warnings += unlisted_votes(file.tasks, self.listed)
        shown = self.columns
        if file.contents and len(shown.names) <= 1 and shown.cells.keys() <= file.contents.keys():
            self.columns = TaskColumns.of_export(file)  # which knows more than a bare list of ids
        # The list goes first, so that a round spells each id as the list does.
        self.tasks = sorted(dict.fromkeys([*(self.listed or ()), *exported]), key=natural_key)

    def read(
        self,
        model: Data,
        features: Data,
        known: Data,
        prelabels: Data,
        *,
        closed: bool = False,
        in_parts: bool = False,
    ) -> None:
        covers = self._read_models(model, features)
        vouched, place = self._column(known, "known label", "known")
        if closed:
            refuse_strangers([*covers, *[(place, [*vouched])] * in_parts], self.tasks)
        if covers or vouched:
            everywhere = joined_tasks(self.tasks, self._file.unvoted, covers)
            vouched = matched_labels(vouched, everywhere, place, self.warnings)
            if new := {*vouched}.union(*(ids for _, ids in covers)).difference(self.tasks):
                self.tasks = sorted([*self.tasks, *new], key=natural_key)
        self.warnings += [
            f"{where}: covers {len(ids):,} of the {len(self.tasks):,} tasks."
            for where, ids in covers
            if len(ids) < len(self.tasks) and not in_parts
        ]
        self.classes.learn(self._models.values(), self.warnings)
        self._labels[PRELABELS] = self.labels(prelabels, "prelabel")
        self._labels[KNOWN] = self.classes.spell(vouched, place, self.warnings, "expert")

    def _read_models(self, model: Data, features: Data) -> list[tuple[str, Sequence[str]]]:
        """The name and the tasks of each table."""
        covers = []
        for name, source in _named_models(model).items():
            self._models[name] = answers = read_model(source, self._options)
            self.sources.append(source)
            self.warnings += answers.warnings
            covers.append((answers.place, answers.tasks))
        if features is not None:
            self.sources.append(source := features_source(features, self._options))
            self._features, doubts = read_features(source, self._options)
            self.warnings += doubts
            covers.append((str(source), self._features[0]))
        return covers

    def _column(self, given: Data, kind: Kind, name: str) -> tuple[dict[str, str], str]:
        """A label for each task as it was written, and what to call their table."""
        if _is_nothing(given):
            return {}, name
        source = as_source(given, name)
        if isinstance(source, Frame) and len(source.header) < 2:
            raise InputError(f"{name} must map tasks to labels: a dict, a Series or a table.")
        if isinstance(source, Frame) and source.header == ["task", "label"]:
            voted = {label: label for label in self._file.given.get("label", ())}
            tasks, labels = source.columns  # to Python, True and 1 are one label
            same = [voted.get(n, n) if isinstance(n, int | float) else n for n in labels]
            source = replace(source, columns=[tasks, same])
        self.sources += [source] * (kind == "known label")
        labels, doubts = read_column(source, kind, self._options)
        self.warnings += doubts
        return labels, str(source)

    def labels(self, given: Data, kind: Kind) -> dict[str, str]:
        """Pre-labels or truth. They bring no task, and the truth brings no class."""
        labels, place = self._column(given, kind, PRELABELS if kind == "prelabel" else kind)
        if not labels:
            return {}
        labels, voted = matched_labels(labels, self.tasks, place, self.warnings), self._file.tasks
        if (covered := sum(task in labels for task in voted)) < len(voted):
            note = f"covers {covered:,} of the {len(voted):,} tasks with votes"
            self.warnings.append(f"{place}: {note}.")
        return self.classes.spell(
            labels, place, self.warnings, None if kind == "truth" else "model"
        )

    def take_gold(self) -> None:
        gold, known = self._file.gold, self._labels[KNOWN]
        self._labels[GOLD] = {t: gold[t] for t in self.tasks if t in gold and t not in known}

    def numbers(self, tasks: Sequence[str] | Mapping[str, str]) -> Ints:
        if len(tasks) and not self._index:
            self._index = dict(zip(self.tasks, count()))
        return np.fromiter(map(self._index.__getitem__, tasks), np.int64, len(tasks))

    def table(self) -> Table:
        file, classes = self._file, self.classes
        if len(self.tasks) > limits.MAX_TASKS or len(self.tasks) * len(classes) > limits.MAX_CELLS:
            raise InputError(
                f"{len(self.tasks):,} tasks of {len(classes):,} classes are too many: tasks × "
                f"classes may be at most {limits.MAX_CELLS:,}. Split the job."
            )
        table = Table(_written(classes.names, file.classes, file.given.get("label")))
        table.add_tasks(_written(self.tasks, file.tasks, file.given.get("task")))
        for worker in file.workers:
            table.worker(as_written(worker))
        task = file.task if self.tasks is file.tasks else self.numbers(file.tasks)[file.task]
        # One order for any order of rows, so that even the rounding of sums is the same.
        order = np.argsort(task.astype(np.int64) * len(file.workers) + file.worker, stable=True)
        table.add(Answers.of(task, file.worker, file.label)[order])
        for name, model in self._models.items():
            rows = classes.probabilities(model)
            table.add(Answers.of_model(self.numbers(model.tasks), table.model(name), rows))
        for name, labels in self._labels.items():
            if labels:
                source = table.model(name) if name == PRELABELS else table.buyer(name)
                given = [classes.index[label] for label in labels.values()]
                table.add(Answers.of(self.numbers(labels), source, given))
        if self._features:
            table.add_features(self.numbers(self._features[0]), self._features[1])
        return table


def _written(texts: list[str], voted: list[str], given: list[Any] | None) -> list[str]:
    """Text that was given in memory keeps even the spaces around it."""
    exact = {text: own for text, own in zip(voted, given or (), strict=False) if type(own) is str}
    return [exact.get(text) or as_written(text) for text in texts]


def _as_given(
    texts: list[str], voted: list[str], given: list[Any] | None, others: Mapping[str, Any]
) -> list[Any]:
    """The caller's own value of each text. A file's `7` joins the votes' whole numbers as one."""
    if given is not None and len(texts) == len(voted):
        return given
    own = {**others, **dict(zip(voted, given or (), strict=False))}
    numbers = {*map(type, given or ())} == {int}

    def value(text: str) -> Any:
        is_whole = numbers and text.removeprefix("-").isdecimal() and len(text) < 20
        return int(text) if is_whole and str(int(text)) == text else own.get(text, as_written(text))

    return [*map(value, texts)]


def _is_nothing(labels: Data) -> bool:
    is_mapping = hasattr(labels, "items") and not hasattr(labels, "columns")
    return labels is None or (is_mapping and not len(labels))


def _same_file(one: Data, other: Data) -> bool:
    paths = all(isinstance(x, str | os.PathLike) and os.path.isfile(x) for x in (one, other))
    return paths and os.path.samefile(one, other)


def _named_models(given: Data) -> dict[str, Source]:
    if given is None:
        return {}
    pairs: list[tuple[str | None, Data]] = [(None, given)]
    if isinstance(given, list | tuple):
        pairs = [(None, model) for model in given]
    elif isinstance(given, Mapping) and all(map(_is_table, given.values())):
        pairs = [(str(name), model) for name, model in given.items()]
    named: dict[str, Source] = {}
    for name, model in pairs:
        wanted = name or (Path(model).stem if isinstance(model, str | os.PathLike) else "model")
        wanted = f"{wanted}-model" if wanted in RESERVED else wanted
        names = (f"{wanted}-{n}" if n > 1 else wanted for n in count(1))
        free = next(name for name in names if name not in named)
        named[free] = as_source(model, free if free == "model" else f"model {free!r}")
    return named


def _is_table(value: Data) -> bool:
    """False for a label or a column, which would make the mapping that holds it one model."""
    if isinstance(value, str):
        return os.path.isfile(value) or value.lower().endswith(
            (".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zip")
        )
    return isinstance(value, os.PathLike) or hasattr(value, "columns") or hasattr(value, "items")
