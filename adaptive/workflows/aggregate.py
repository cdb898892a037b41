"""Labels from votes that are already bought."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints, chunks
from adaptive.data.errors import InputError, alert
from adaptive.data.state import miss_costs_by_question
from adaptive.data.table import GOLD, Table
from adaptive.data.votes import NO_LABEL
from adaptive.engine.appraisal import appraise
from adaptive.engine.labels import Labels, cells, final_labels, frame
from adaptive.estimators import as_estimator
from adaptive.estimators.beliefs import Beliefs
from adaptive.estimators.blocks.regroup import denoised_support
from adaptive.estimators.estimator import Estimator
from adaptive.io.files import Drafts, refuse_within
from adaptive.io.loader import Dataset, load
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data, as_source, as_text
from adaptive.io.tables.joined_ids import id_part_columns
from adaptive.io.tables.spelling import as_written
from adaptive.io.votes.in_memory import Columns, frame_columns
from adaptive.io.writing import draft_table
from adaptive.reporting.jobs.aggregation import AggregationFigures
from adaptive.workflows.label_figures import figures_of, models_of
from adaptive.workflows.miss_cost import checked_miss_cost
from adaptive.workflows.reading import with_rubric
from adaptive.workflows.tag_lists import as_cell, with_tag_lists

WORKER_COLUMNS = ("worker", "votes", "skill", "likely_spammer")


@dataclass(frozen=True, eq=False, repr=False)
class Aggregation:
    """One entry for each task. Iterating gives rows of task, label, confidence and votes.

    With several questions there is an entry for each task and question, and a row has the question
    after the task. If any question is ordered, a row ends with score, low and high.

    >>> result = aggregate([7, 7], ["ann", "bo"], ["cat", "cat"])
    >>> list(result), result.workers["votes"]
    ([(7, 'cat', 1.0, 2)], [1, 1])
    """

    tasks: list[Any]
    labels: list[Any]
    confidence: Floats
    votes: Ints
    classes: list[Any]
    probabilities: Floats  # tasks × classes
    dropped: dict[str, int]
    warnings: list[str]
    models: list[dict[str, Any]] = field(default_factory=list)  # measured accuracy and weight
    sources: list[str] | None = None  # what decided each label, if there was more than votes
    confidence_checked_on: int = 0  # known labels
    _data: Dataset = field(kw_only=True)
    _beliefs: Beliefs = field(kw_only=True)
    _labels: Labels = field(kw_only=True)
    _id_columns: tuple[str, ...] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        table = self._data.table
        return f"<Aggregation of {len(table.purchases):,} votes on {len(table.tasks):,} tasks>"

    def __len__(self) -> int:
        return len(self.tasks)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return _rows(self._columns())

    @property
    def questions(self) -> list[str] | None:
        """That of each entry, if there are several."""
        return self._labels.questions

    @property
    def score(self) -> Floats | None:
        """The rating on an ordered question's scale. It is NaN for other questions."""
        return self._labels.score

    @property
    def low(self) -> Floats | None:
        """The lower end of the score's 90% interval."""
        return self._labels.low

    @property
    def high(self) -> Floats | None:
        """Its upper end."""
        return self._labels.high

    @cached_property
    def workers(self) -> dict[str, list[Any]]:
        """Columns of worker, votes, skill and likely_spammer, and on a scale, lean.

        Skill always comes from `auto`, so that it means one thing whatever made the labels.
        """
        file, worker = self._data.file, self._data.table.purchases[:, 1]
        ids = file.given.get("worker") or [*map(as_written, file.workers)]
        found = appraise(self._beliefs, self._labels, at_any_size=True)
        counts = np.bincount(worker, minlength=len(ids)).tolist()
        unknown: tuple[list[Any], ...] = (ids, counts, [None] * len(ids), [False] * len(ids))
        shown = {name: column.tolist() for name, column in found.items() if name != "worker"}
        return dict(zip(WORKER_COLUMNS, unknown, strict=True)) | shown

    @property
    def summary(self) -> dict[str, Any]:
        """The counts that `aggregate --json` prints."""
        return self.figures.summary

    @cached_property
    def figures(self) -> AggregationFigures:
        """The counts and the scores."""
        names = dict(zip(self._labels.classes, self.classes, strict=True))
        return figures_of(self._data, self._labels, names)

    def _columns(self, probabilities: bool = False, tag_lists: bool = False) -> dict[str, Any]:
        if tag_lists and probabilities:
            raise InputError("A list of tags has no --probabilities. Remove one of the two flags.")
        if tag_lists:
            return with_tag_lists(self._labels, self.tasks[:: len(self._labels.each)])
        own = self._labels.columns() | {"task": self.tasks, "label": self.labels}
        return own | (self._chances() if probabilities else {})

    def _table(self, probabilities: bool, tag_lists: bool) -> dict[str, Any]:
        columns = self._columns(probabilities, tag_lists)
        return columns | id_part_columns(columns["task"], self._id_columns, columns)

    def _chances(self) -> dict[str, Floats]:
        """Six places, so that a row of a thousand classes still adds up.

        A class of another question has no chance at all, so that the file reads as a model's.
        """
        chances, labels = self.probabilities.round(6), self._labels
        for number, part in enumerate(labels.parts):
            chances[number :: len(labels.parts), ~np.isin(labels.classes, part.classes)] = np.nan
        columns = zip(self.classes, chances.T, strict=True)
        return {f"p_{as_written(as_text(name))}": column for name, column in columns}

    def write(
        self,
        path: str | Path,
        *,
        workers: str | Path | None = None,
        probabilities: bool = False,
        tag_lists: bool = False,
    ) -> None:
        """Save the labels, and the workers if a file is named for them, as CSV or .xlsx."""
        for output in filter(None, (path, workers)):
            refuse_within(Path(output), self._data.paths)
        columns = self._table(probabilities, tag_lists)
        if tag_lists:
            columns["label"] = [*map(as_cell, columns["label"])]
        with Drafts() as drafts:
            alert(draft_table(drafts, Path(path), [*columns], _rows(columns)))
            if workers:
                rows = zip(*self.workers.values(), strict=True)
                alert(draft_table(drafts, Path(workers), [*self.workers], rows))
            drafts.publish()

    def to_frame(self, *, probabilities: bool = False, tag_lists: bool = False) -> Any:
        """The rows as a pandas DataFrame, if asked with each `p_CLASS` or with tags in lists."""
        return frame(self._table(probabilities, tag_lists))

    def workers_frame(self) -> Any:
        """`workers` as a pandas DataFrame."""
        return frame(self.workers)


def aggregate(
    task: Any,
    worker: Any = None,
    label: Any = None,
    *,
    estimator: Estimator | str = "auto",
    model: Data = None,
    features: Data = None,
    known: Data = None,
    classes: Data = (),
    prelabels: Data = None,
    miss_cost: Mapping[Any, Any] | None = None,
    skills: Data = None,
    truth: Data = None,
    missing: Collection[Any] = (),
    task_column: Any = None,
    worker_column: Any = None,
    label_column: Any = None,
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
) -> Aggregation:
    """Labels from a vote file, a DataFrame, or three arrays of tasks, workers and labels.

    With `model` or `features`, tasks that have no vote are labelled too. `known`, `prelabels` and
    `truth` map tasks to labels. `missing` lists labels that mean no answer. `miss_cost` maps a
    class to the cost of missing it, and `skills` is the `workers` of an earlier job.
    `question` names those to use. Labels are on a scale if they are `ordered` numbers, or if
    `scale` lists them in order, for all questions or by question.
    Whatever is left out is counted in the result's `dropped`, and raised as a warning.

    >>> result = aggregate(["a", "a", "a", "b"], ["ann", "bo", "cy", "ann"], [1, 1, 0, 0])
    >>> dict(zip(result.tasks, result.labels))
    {'a': 1, 'b': 0}
    """
    estimator, costs = as_estimator(estimator), checked_miss_cost(miss_cost)
    if isinstance(missing, str) or not isinstance(missing, Collection):
        missing = [missing]
    named = zip(Columns._fields, (task_column, worker_column, label_column), strict=True)
    reading = with_rubric(reading, question, ordered, scale)
    columns = {role: getattr(reading, f"{role}_column") if n is None else n for role, n in named}
    flags = {f"{role}_column": name for role, name in columns.items()}
    reading = replace(reading, **flags, missing=[*missing, *reading.missing])
    votes: Data = Columns(task, worker, label)
    if worker is None and label is None:
        headers = {role: role if name is None else name for role, name in columns.items()}
        if isinstance(task, str | os.PathLike):
            votes = str(task)
        elif reading.id_columns or reading.layout or reading.latest:  # read as a file is
            votes = as_source(task, "votes")
        else:
            votes = frame_columns(task, headers)
    beside = {"model": model, "features": features, "known": known, "prelabels": prelabels}
    data = load(votes, reading, classes=classes, skills=skills, truth=truth, **beside)
    table, warnings = data.table, data.warnings
    if not table.classes:
        raise InputError("Features alone give no labels. Add votes, --model or --known.")
    given = [table.given_labels(GOLD, number) for number in range(len(table.questions))]
    if gold := np.count_nonzero(np.max(given, axis=0) != NO_LABEL):
        warnings.append(
            f"{votes}: its gold answers were taken as known labels, for {gold:,} of "
            f"{len(data.file.tasks):,} tasks."
        )
    if estimator.denoises_blocks:
        warnings += _denoise(table, estimator)
    beliefs = Beliefs(estimator, table)
    rubric = [replace(spec, classes=(*map(as_text, spec.classes),)) for spec in table.rubric]
    labels = final_labels(beliefs, miss_costs_by_question(costs, rubric))
    # A file's ids and labels are text, whatever the tables beside it have.
    tasks, names = labels.tasks, labels.classes
    if not isinstance(votes, str):
        tasks = [task for task in data.task_ids for _ in labels.each]
        given_as = chain(*data.class_ids_by_question)
        own = dict(zip(chain(*(part.classes for part in labels.each)), given_as, strict=True))
        names = [own[name] for name in names]
    alert(warnings)
    return Aggregation(
        tasks,
        [names[index] for index in labels.label_index.tolist()],
        labels.confidence,
        labels.votes,
        names,
        labels.probabilities,
        data.file.dropped,
        warnings,
        models_of(data, labels),
        labels.sources,
        labels.confidence_checked_on,
        _data=data,
        _beliefs=beliefs,
        _labels=labels,
        _id_columns=reading.id_columns,
    )


def _denoise(table: Table, estimator: Estimator) -> list[str]:
    """Bought votes come in no blocks, so they are regrouped into some. Returns warnings."""
    denoised = len(table.tasks)
    for number, question in enumerate(table.questions):
        support, count = denoised_support(estimator, table.votes(number))
        question.support, denoised = question.support.remade(support), min(denoised, count)
    if denoised == len(table.tasks):
        return []
    rest = f"{len(table.tasks) - denoised:,} of the {len(table.tasks):,} tasks"
    return [f"{rest} kept their raw votes, as denoising would not help there."]


def _rows(columns: Mapping[str, Any]) -> Iterator[tuple[Any, ...]]:
    for part in chunks(len(columns["task"])):
        own = (
            np.ma.masked_invalid(column[part]).tolist()
            if name.startswith("p_")
            else cells(column[part])
            for name, column in columns.items()
        )
        yield from zip(*own, strict=True)
