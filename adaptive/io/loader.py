"""From all that a buyer has, in files or in memory, to one `Table`.

Every command loads its data here, so one set of rules lines the tables up. Ids and labels are
matched by their text, and go back out as the caller gave them.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data import limits
from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec, Rubric, as_rubric
from adaptive.data.table import GOLD, KNOWN, PRELABELS, Form, Table
from adaptive.data.terms import RESERVED
from adaptive.data.votes import NO_LABEL
from adaptive.io.layouts.records import in_words
from adaptive.io.options import ReadOptions, checked_options, with_classes
from adaptive.io.skills import add_history
from adaptive.io.tables.frames import Data, Frame, Source, as_source, optional_source
from adaptive.io.tables.naming import files_in, split_path
from adaptive.io.tables.spelling import about, as_written, composed, natural_key
from adaptive.io.tasks.classes import Classes, Giver, named_classes
from adaptive.io.tasks.features import features_source, read_features
from adaptive.io.tasks.matching import (
    Covers,
    joined_tasks,
    matched_labels,
    refuse_strangers,
    unlisted_votes,
)
from adaptive.io.tasks.model_answers import (
    OF_A_CLASS,
    ModelAnswers,
    labels_of,
    model_answers,
    model_table,
)
from adaptive.io.tasks.questions import questions_in, split_by_question
from adaptive.io.tasks.ratings import Ratings, classes_of
from adaptive.io.tasks.side_table import Job, SideTable, as_in_job, own_columns, side_table
from adaptive.io.tasks.task_list import TaskColumns, read_open_tasks
from adaptive.io.tasks.task_values import (
    Kind,
    cells_as_given,
    ids_as_given,
    labels_as_given,
    labels_in_table,
    value_role,
)
from adaptive.io.votes.in_memory import Columns, as_rubric_frame, by_text, read_columns
from adaptive.io.votes.reading import read_votes
from adaptive.io.votes.scales import with_scales
from adaptive.io.votes.vote_file import NO_VOTES, VoteFile, renumbered, squeezed

ByQuestion = list[dict[str, str]]  # for each question, the labels by task


@dataclass(frozen=True, eq=False)
class Dataset:
    """A job's `table`, and beside it what a table must not hold."""

    table: Table
    truth: Ints | None = None  # a class or NO_LABEL for each task, or each task and question
    warnings: list[str] = field(default_factory=list)
    file: VoteFile = NO_VOTES  # as it was read: what was dropped, and a platform's times and prices
    # The table's tasks and classes as the caller gave them, such as numbers.
    task_ids: list[Any] = field(default_factory=list)
    class_ids: list[Any] = field(default_factory=list)
    listed: Ints | None = None  # the tasks in the list of open ones, if one was given
    columns: TaskColumns = field(default_factory=TaskColumns)  # what the tasks show to workers

    class_ids_by_question: list[list[Any]] = field(default_factory=list)
    # If `truth` had to round a rating: the ratings as written, and NaN where there are none.
    true_scores: Floats | None = None
    paths: tuple[str, ...] = ()  # of the votes, in full, so that no table is written among them

    def gold(self) -> Ints:
        """The export's gold answer to each task that has votes, or NO_LABEL. Shaped as `truth`."""
        table = self.table
        labels = np.full((len(table.tasks), len(table.questions)), NO_LABEL)
        for own, spec, question in zip(labels.T, self.file.rubric, table.questions, strict=False):
            if gold := self.file.golds.get(spec.name):
                number = {composed(name): at for at, name in enumerate(question.classes)}
                for at in np.flatnonzero(table.counts).tolist():
                    own[at] = number.get(gold.get(composed(table.tasks[at]), ""), NO_LABEL)
        return squeezed(labels)

    def part(self, tasks: Ints, forms: Sequence[Form] = tuple(Form)) -> "Dataset":
        """Some tasks with their truth, and their answers of the given forms."""
        truth = None if self.truth is None else self.truth[tasks]
        scores = None if self.true_scores is None else self.true_scores[tasks]
        return Dataset(self.table.part(tasks, forms), truth, true_scores=scores)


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
        votes = as_rubric_frame(votes) or votes
    if isinstance(votes, Columns):
        file, prefix = with_scales(read_columns(votes, options, allow_empty), options, name), ""
    else:
        votes = as_source(votes, name)
        given = [*_named_models(model).values(), features, known, prelabels, skills, truth, tasks]
        beside = [n for x in given if isinstance(x, str | os.PathLike) for n in files_in(str(x))]
        file, name = read_votes(votes, options, allow_empty, [*beside, classes]), str(votes)
        prefix = f"{name}: "
    job = _Loader(file, options, [*declared], name)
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
    frames = [*job.sources, votes, job.task_list]
    own_tasks = ids_as_given(frames, options)
    own_classes = labels_as_given(job.sources, options) | declared
    if isinstance(votes, Frame):
        own_classes |= cells_as_given(
            votes, [file.columns["label"], *(s.name for s in file.rubric)]
        )
        people = cells_as_given(votes, [file.columns["worker"]])
        file = replace(file, given={"worker": [people.get(name, name) for name in file.workers]})
    class_ids = [
        _as_given(classes.names, file.classes, file.given.get("label"), own_classes)
        for classes in job.classes
    ]
    return Dataset(
        table,
        None if _is_nothing(truth) else job.coded(right),
        job.warnings,
        file,
        _as_given(job.tasks, file.tasks, file.given.get("task"), own_tasks),
        class_ids[0],
        None if job.listed is None else job.numbers(job.listed),
        job.columns,
        class_ids,
        job.scores,
        () if isinstance(votes, Columns | Frame) else (os.path.abspath(votes),),
    )


def load_inputs(
    tasks: Sequence[str],
    classes: Sequence[str] | Rubric,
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
    ids, rubric = by_text(tasks, "task ids"), as_rubric(classes)
    given = {"task": [*ids.values()]} | ({} if rubric[1:] else {"label": [*rubric[0].classes]})
    rubric = [replace(spec, classes=(*by_text(spec.classes, "classes"),)) for spec in rubric]
    label = squeezed(np.empty((0, len(rubric)), np.int32))
    file = replace(NO_VOTES, tasks=[*ids], rubric=rubric, label=label, given=given)
    job = _Loader(file, with_classes(reading, [n for spec in rubric for n in spec.classes]), None)
    job.read(model, features, known, None, closed=True, in_parts=in_parts)
    return Dataset(job.table(), warnings=job.warnings)


class _Loader:
    """Gathers the tables by the text of their ids and labels, and then numbers them.

    Whatever holds labels is a list with an entry for each question. With `declared` None, the
    file's questions and classes are all there are.
    """

    def __init__(
        self, file: VoteFile, options: ReadOptions, declared: list[str] | None, place: str = "votes"
    ) -> None:
        self.tasks, self.warnings = file.tasks, [*file.warnings]
        self.sources: list[Source] = []
        self.task_list: Source | None = None
        self.listed: list[str] | None = None
        self.columns = TaskColumns()
        self._options, self._declared, self._place = options, declared, place
        self._models: dict[str, list[ModelAnswers | None]] = {}
        self._features: tuple[Sequence[str], Floats] | None = None
        self._labels: dict[str, ByQuestion] = {}  # by who gave them
        self._index: dict[str, int] = {}
        self._in_parts = False
        self.scores: Floats | None = None  # of the truth, if some lie between the classes
        self._ask(file)

    def _ask(self, file: VoteFile) -> None:
        self._file = file
        self.classes = classes_of(file, self._options, self._declared, self._place)

    def _name_questions(self, table: SideTable | None, kind: Kind = "known label") -> None:
        """The first table of a job with no votes names its questions, or else the scales do."""
        file, options = self._file, self._options
        if file.rubric[0].name or file.tasks or self._models:
            return
        named = questions_in(table, options) if table else []
        if names := named or [*filter(None, options.scales)]:
            label = squeezed(np.empty((0, len(names)), np.int32))
            file = replace(file, rubric=[QuestionSpec((), name) for name in names], label=label)
            is_scaled = named and (options.ordered or options.scale)
            parts = (
                split_by_question(table, file.rubric, kind, options, [])
                if table and is_scaled
                else []
            )
            said = {n: labels_of(p, kind, options) for n, p in zip(named, parts, strict=False) if p}
            self._ask(with_scales(file, options, table.place if table else self._place, said))

    def _parts(self, table: SideTable, kind: Kind) -> list[SideTable | None]:
        self._name_questions(table, kind)
        lacking = [] if self._in_parts else self.warnings
        return split_by_question(table, self._file.rubric, kind, self._options, lacking)

    def _job(self, covers: Covers = ()) -> Job:
        tasks = _tasks_of([self.tasks, self._file.unvoted, *(ids for _, ids in covers)])
        classes = _tasks_of(each.names for each in self.classes)
        rubric = self._file.rubric
        groups = {spec.tag_of for spec in rubric if spec.tag_of}
        return Job(tasks, classes, [*(spec.name for spec in rubric), *sorted(groups)])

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
        self._in_parts = in_parts
        covers = self._read_models(model, features)
        vouched, place = self._column(known, "known label", "known", covers)
        self._name_questions(None)
        on_tasks = _tasks_of(vouched)
        if closed:
            refuse_strangers([*covers, *[(place, [*on_tasks])] * in_parts], self.tasks)
        if covers or on_tasks:
            everywhere = joined_tasks(self.tasks, self._file.unvoted, covers)
            on_tasks = matched_labels(on_tasks, everywhere, place, self.warnings)
            if new := {*on_tasks}.union(*(ids for _, ids in covers)).difference(self.tasks):
                self.tasks = sorted([*self.tasks, *new], key=natural_key)
        self.warnings += [
            f"{where}: covers {len(ids):,} of the {len(self.tasks):,} tasks."
            for where, ids in covers
            if len(ids) < len(self.tasks) and not in_parts
        ]
        for at, classes in enumerate(self.classes):
            models = [answers for each in self._models.values() if (answers := each[at])]
            classes.learn(models, self.warnings)
        self._labels[PRELABELS] = self.labels(prelabels, "prelabel")
        self._labels[KNOWN] = self._spelt(vouched, on_tasks, place, "expert")

    def _read_models(self, model: Data, features: Data) -> list[tuple[str, Sequence[str]]]:
        """The name and the tasks of each table."""
        covers: list[tuple[str, Sequence[str]]] = []
        for name, source in _named_models(model).items():
            table = model_table(source, self._options, job := self._job(covers))
            self._refuse_own_labels(table)
            parts = self._parts(table, "model's label")
            each = [
                self._answers(part, classes, job) if part else None
                for part, classes in zip(parts, self.classes, strict=True)
            ]
            self._models[name] = each
            self.sources.append(source)
            self.warnings += [doubt for answers in each if answers for doubt in answers.warnings]
            covers.append((table.place, [*_tasks_of(a.tasks for a in each if a)]))
        if features is not None:
            self.sources.append(source := features_source(features, self._options))
            (ids, rows), doubts = read_features(source, self._options, job := self._job(covers))
            self._features = _in_job(ids, job), rows
            self.warnings += doubts
            covers.append((str(own_columns(source)[0]), self._features[0]))
        return covers

    def _refuse_own_labels(self, table: SideTable) -> None:
        """Labels that were made from the votes would pass for a model that confirms them all.

        A file with each class's probability is written to be a later job's model, and is let in.
        """
        header = {name.casefold() for name in table.header}
        if any(map(OF_A_CLASS.fullmatch, table.header)):
            return
        if len(self._file.task) and header >= {"label", "confidence", "votes"}:
            raise InputError(
                f"{table.place}: has the columns of the labels that we write. As a model, labels "
                "that were made from these votes would count them twice. If the file owes nothing "
                "to them, remove its column 'votes'."
            )

    def _answers(self, table: SideTable, classes: Classes, job: Job) -> ModelAnswers:
        voted = None if isinstance(classes, Ratings) else classes.names  # no confidence is used
        answers = model_answers(table, self._options, voted)
        return replace(answers, tasks=_in_job(answers.tasks, job))

    def _column(
        self, given: Data, kind: Kind, name: str, covers: Covers = ()
    ) -> tuple[ByQuestion, str]:
        """A label for each task as it was written, and what to call their table."""
        if _is_nothing(given):
            return [], name
        source, options = as_source(given, name), self._options
        if isinstance(source, Frame) and len(source.header) < 2 and source.index is None:
            raise InputError(f"{name} must map tasks to labels: a dict, a Series or a table.")
        if isinstance(source, Frame) and source.header == ["task", "label"]:
            voted = {label: label for label in self._file.given.get("label", ())}
            tasks, labels = source.columns  # to Python, True and 1 are one label
            same = [voted.get(n, n) if isinstance(n, int | float) else n for n in labels]
            source = replace(source, columns=[tasks, same])
        self.sources += [source] * (kind == "known label")
        table = side_table(source, options, value_role(kind, options), job := self._job(covers))
        if kind == "prelabel":
            self._refuse_own_labels(table)
        found = []
        for part in self._parts(table, kind):
            own, doubts = labels_in_table(part, kind, options) if part else ({}, [])
            found.append(dict(zip(_in_job([*own], job), own.values(), strict=True)))
            self.warnings += doubts
        return found, str(table.path)

    def labels(self, given: Data, kind: Kind) -> ByQuestion:
        """Pre-labels or truth. They bring no task, and the truth brings no class."""
        labels, place = self._column(given, kind, PRELABELS if kind == "prelabel" else kind)
        if not (tasks := _tasks_of(labels)):
            return []
        tasks, voted = matched_labels(tasks, self.tasks, place, self.warnings), self._file.tasks
        if (covered := sum(task in tasks for task in voted)) < len(voted):
            note = f"covers {covered:,} of the {len(voted):,} tasks with votes"
            self.warnings.append(f"{place}: {note}.")
        spelt = self._spelt(labels, tasks, place, None if kind == "truth" else "model")
        if kind == "truth":
            self._keep_scores(labels, spelt)
        return spelt

    def _keep_scores(self, written: ByQuestion, spelt: ByQuestion) -> None:
        scores, is_rounded = np.full((len(self.tasks), len(written)), np.nan), False
        for column, classes, given, own in zip(scores.T, self.classes, written, spelt, strict=True):
            if isinstance(classes, Ratings):
                value = {text: classes.value(text) for text in {given[task] for task in own}}
                column[self.numbers(own)] = [value[given[task]] for task in own]
                is_rounded |= not {*value.values()}.issubset(classes.spec.values or ())
        self.scores = squeezed(scores) if is_rounded else None

    def _spelt(
        self, labels: ByQuestion, tasks: Collection[str], place: str, giver: Giver
    ) -> ByQuestion:
        return [
            classes.spell(
                {task: own[task] for task in tasks if task in own},
                about(place, classes.spec.name, len(labels)),
                self.warnings,
                giver,
            )
            for classes, own in zip(self.classes, labels, strict=False)
        ]

    def take_gold(self) -> None:
        golds = [self._file.golds.get(spec.name, {}) for spec in self._file.rubric]
        self._labels[GOLD] = [
            {task: gold[task] for task in self.tasks if task in gold and task not in known}
            for gold, known in zip_longest(golds, self._labels[KNOWN], fillvalue=dict[str, str]())
        ]

    def numbers(self, tasks: Sequence[str] | Mapping[str, str]) -> Ints:
        if len(tasks) and not self._index:
            self._index = dict(zip(self.tasks, count()))
        return np.fromiter(map(self._index.__getitem__, tasks), np.int64, len(tasks))

    def coded(self, labels: ByQuestion) -> Ints:
        """A class for each task, or for each task and question."""
        codes = np.full((len(self.tasks), len(self.classes)), NO_LABEL)
        for column, classes, own in zip(codes.T, self.classes, labels, strict=False):
            column[self.numbers(own)] = [classes.index[label] for label in own.values()]
        return squeezed(codes)

    def table(self) -> Table:
        file, n_classes = self._file, sum(map(len, self.classes))
        if len(self.tasks) > limits.MAX_TASKS or len(self.tasks) * n_classes > limits.MAX_CELLS:
            raise InputError(
                f"{len(self.tasks):,} tasks of {n_classes:,} classes are too many: tasks × "
                f"classes may be at most {limits.MAX_CELLS:,}. Split the job."
            )
        self.warnings[:] = dict.fromkeys(self.warnings)  # each question may have raised the same
        table = Table(self._rubric())
        table.add_tasks(_written(self.tasks, file.tasks, file.given.get("task")))
        for worker in file.workers:
            table.worker(as_written(worker))
        task = file.task if self.tasks is file.tasks else self.numbers(file.tasks)[file.task]
        # One order for any order of rows, so that even the rounding of sums is the same.
        order = np.argsort(task.astype(np.int64) * len(file.workers) + file.worker, stable=True)
        label = renumbered(file, [classes.index for classes in self.classes])
        table.add(Answers.of(task, file.worker, label)[order])
        for name, each in self._models.items():
            self._add_model(table, table.model(name), each)
        for name, labels in self._labels.items():
            if tasks := _tasks_of(labels):
                source = table.model(name) if name == PRELABELS else table.buyer(name)
                numbers = self.numbers(tasks)
                table.add(Answers.of(numbers, source, self.coded(labels)[numbers]))
        if self._features:
            table.add_features(self.numbers(self._features[0]), self._features[1])
        return table

    def _rubric(self) -> Rubric:
        file, rubric = self._file, []
        for classes in self.classes:
            names = _written(classes.names, file.classes, file.given.get("label"))
            rubric.append(
                replace(classes.spec, classes=(*names,), name=as_written(classes.spec.name))
            )
        is_plain = len(rubric) == 1 and not (rubric[0].values or rubric[0].tag_of)
        return as_rubric(rubric[0].classes) if is_plain else rubric

    def _add_model(self, table: Table, source: int, each: list[ModelAnswers | None]) -> None:
        numbers = [self.numbers(model.tasks if model else ()) for model in each]
        tasks = np.unique(np.concatenate(numbers))
        rows = [np.full((len(tasks), len(c)), np.nan, np.float32) for c in self.classes]
        for own, at, classes, model in zip(rows, numbers, self.classes, each, strict=True):
            if model:
                own[np.searchsorted(tasks, at)] = classes.probabilities(model)
        table.add(table.of_model(tasks, source, rows))


def _tasks_of(each: Iterable[Iterable[str]]) -> dict[str, str]:
    return dict.fromkeys(chain.from_iterable(each), "")


def _in_job(ids: Sequence[str], job: Job) -> Sequence[str]:
    spelt = as_in_job(ids, job.tasks)
    return [spelt.get(task, task) for task in ids] if spelt else ids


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
    numbers = {*map(type, given or others.values())} == {int} and bool(
        given or (voted[:1] and voted[0] in others)
    )

    def value(text: str) -> Any:
        is_whole = numbers and text.removeprefix("-").isdecimal() and len(text) < 20
        return int(text) if is_whole and str(int(text)) == text else own.get(text, as_written(text))

    return [*map(value, texts)]


def _is_nothing(labels: Data) -> bool:
    is_mapping = hasattr(labels, "items") and not hasattr(labels, "columns")
    return labels is None or (is_mapping and not len(labels))


def _same_file(one: Data, other: Data) -> bool:
    paths = [split_path(str(x))[0] for x in (one, other) if isinstance(x, str | os.PathLike)]
    return len(paths) == 2 and all(map(os.path.isfile, paths)) and os.path.samefile(*paths)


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
        is_path = isinstance(model, str | os.PathLike)
        wanted = name or (Path(split_path(str(model))[0]).stem if is_path else "model")
        wanted = f"{wanted}-model" if wanted in RESERVED else wanted
        names = (f"{wanted}-{n}" if n > 1 else wanted for n in count(1))
        free = next(name for name in names if name not in named)
        named[free] = as_source(model, free if free == "model" else f"model {free!r}")
    return named


def _is_table(value: Data) -> bool:
    """False for a label or a column, which would make the mapping that holds it one model."""
    if isinstance(value, str):
        path, _ = split_path(value)
        return os.path.isfile(path) or path.lower().endswith(
            (".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zip", ".json", ".jsonl")
        )
    return isinstance(value, os.PathLike) or hasattr(value, "columns") or hasattr(value, "items")
