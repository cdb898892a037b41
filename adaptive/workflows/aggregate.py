"""Labels from votes that are already bought."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError, alert
from adaptive.data.state import miss_costs
from adaptive.data.table import GOLD, Table
from adaptive.data.votes import NO_LABEL
from adaptive.engine.appraisal import appraise
from adaptive.engine.labels import LABEL_COLUMNS, Labels, final_labels, frame
from adaptive.estimators import as_estimator
from adaptive.estimators.beliefs import Beliefs
from adaptive.estimators.blocks.regroup import denoised_support
from adaptive.estimators.estimator import Estimator
from adaptive.estimators.sources import with_true_accuracy
from adaptive.io.files import Drafts
from adaptive.io.loader import Dataset, load
from adaptive.io.options import ReadOptions, checked_options
from adaptive.io.tables.frames import Data, as_text
from adaptive.io.tables.spelling import as_written
from adaptive.io.votes.in_memory import Columns, frame_columns
from adaptive.io.writing import draft_table
from adaptive.reporting.jobs.aggregation import AggregationFigures
from adaptive.reporting.jobs.labels import ClassScore, ModelScore
from adaptive.theory.agreement import krippendorff_alpha
from adaptive.theory.by_class import expected_by_class, scored_by_class
from adaptive.workflows.miss_cost import checked_miss_cost

WORKER_COLUMNS = ("worker", "votes", "skill", "likely_spammer")


@dataclass(frozen=True, eq=False, repr=False)
class Aggregation:
    """One entry for each task. Iterating gives rows of task, label, confidence and votes.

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

    def __repr__(self) -> str:
        return f"<Aggregation of {self.votes.sum():,} votes on {len(self):,} tasks>"

    def __len__(self) -> int:
        return len(self.tasks)

    def __iter__(self) -> Iterator[tuple[Any, Any, float, int]]:
        confidence = self.confidence.round(4).tolist()
        return zip(self.tasks, self.labels, confidence, self.votes.tolist(), strict=True)

    @cached_property
    def workers(self) -> dict[str, list[Any]]:
        """Columns of worker, votes, skill and likely_spammer.

        Skill always comes from `auto`, so that it means one thing whatever made the labels.
        """
        file, worker = self._data.file, self._data.table.question.votes.values[:, 1]
        ids = file.given.get("worker") or [*map(as_written, file.workers)]
        found = appraise(self._beliefs, self._labels, at_any_size=True)
        skill = found["skill"].tolist() if found else [None] * len(ids)
        spammers = found["likely_spammer"].tolist() if found else [False] * len(ids)
        counts = np.bincount(worker, minlength=len(ids)).tolist()
        return dict(zip(WORKER_COLUMNS, (ids, counts, skill, spammers), strict=True))

    @property
    def summary(self) -> dict[str, Any]:
        """The counts that `aggregate --json` prints."""
        return self.figures.summary

    @property
    def figures(self) -> AggregationFigures:
        """The counts and the scores."""
        votes, labels, truth = self._data.table.votes(), self._labels.label_index, self._data.truth
        # A known label is right by decree, so it would flatter the score.
        unknown = votes.known == NO_LABEL
        scored = np.flatnonzero(unknown & (truth is not None and truth != NO_LABEL))
        if truth is not None and len(scored):
            accuracy = float((labels == truth)[scored].mean())
            by_class = scored_by_class(self.classes, labels[scored], truth[scored])
        else:
            accuracy = None
            by_class = expected_by_class(self.classes, labels[unknown], self.probabilities[unknown])
        return AggregationFigures(
            tasks=len(self),
            votes=int(self.votes.sum()),
            workers=len(self._data.file.workers),
            mean_confidence=float(self.confidence.mean()),
            confidence_checked_on=self.confidence_checked_on,
            why_unchecked=self._labels.why_unchecked,
            accuracy=accuracy,
            known_tasks=int((~unknown).sum()),
            scored_tasks=len(scored),
            by_class={name: ClassScore(**score) for name, score in by_class.items()},
            krippendorff_alpha=krippendorff_alpha(votes.task, votes.label),
            models=[ModelScore(**model) for model in self.models],
            labels_by_source=dict(Counter(self.sources or ()).most_common()),
            dropped=self.dropped,
            warnings=self.warnings,
        )

    def _chances(self) -> dict[str, Floats]:
        """Six places, so that a row of a thousand classes still adds up."""
        columns = zip(self.classes, self.probabilities.round(6).T, strict=True)
        return {f"p_{as_written(as_text(name))}": column for name, column in columns}

    def write(
        self, path: str | Path, *, workers: str | Path | None = None, probabilities: bool = False
    ) -> None:
        """Save the labels, and the workers if a file is named for them, as CSV or .xlsx."""
        chances = self._chances() if probabilities else {}
        labelled = ((*row, *map(float, p)) for row, *p in zip(self, *chances.values(), strict=True))
        with Drafts() as drafts:
            alert(draft_table(drafts, Path(path), (*LABEL_COLUMNS, *chances), labelled))
            if workers:
                rows = zip(*self.workers.values(), strict=True)
                alert(draft_table(drafts, Path(workers), WORKER_COLUMNS, rows))
            drafts.publish()

    def to_frame(self, *, probabilities: bool = False) -> Any:
        """A pandas DataFrame of task, label, confidence, votes and, if asked, each `p_CLASS`."""
        values = (self.tasks, self.labels, self.confidence, self.votes)
        columns = dict(zip(LABEL_COLUMNS, values, strict=True))
        return frame({**columns, **(self._chances() if probabilities else {})})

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
    miss_cost: Mapping[Any, float] | None = None,
    skills: Data = None,
    truth: Data = None,
    missing: Collection[Any] = (),
    task_column: Any = None,
    worker_column: Any = None,
    label_column: Any = None,
    reading: ReadOptions | None = None,
) -> Aggregation:
    """Labels from a vote file, a DataFrame, or three arrays of tasks, workers and labels.

    With `model` or `features`, tasks that have no vote are labelled too. `known`, `prelabels` and
    `truth` map tasks to labels. `missing` lists labels that mean no answer. `miss_cost` maps a
    class to the cost of missing it, and `skills` is the `workers` of an earlier job.
    Whatever is left out is counted in the result's `dropped`, and raised as a warning.

    >>> result = aggregate(["a", "a", "a", "b"], ["ann", "bo", "cy", "ann"], [1, 1, 0, 0])
    >>> dict(zip(result.tasks, result.labels))
    {'a': 1, 'b': 0}
    """
    estimator, costs = as_estimator(estimator), checked_miss_cost(miss_cost)
    if isinstance(missing, str) or not isinstance(missing, Collection):
        missing = [missing]
    named = zip(Columns._fields, (task_column, worker_column, label_column), strict=True)
    reading = checked_options(reading)
    columns = {role: getattr(reading, f"{role}_column") if n is None else n for role, n in named}
    flags = {f"{role}_column": name for role, name in columns.items()}
    reading = replace(reading, **flags, missing=[*missing, *reading.missing])
    votes: str | Columns = Columns(task, worker, label)
    if worker is None and label is None:
        headers = {role: role if name is None else name for role, name in columns.items()}
        votes = str(task) if isinstance(task, str | os.PathLike) else frame_columns(task, headers)
    beside = {"model": model, "features": features, "known": known, "prelabels": prelabels}
    data = load(votes, reading, classes=classes, skills=skills, truth=truth, **beside)
    table, warnings = data.table, data.warnings
    if not table.classes:
        raise InputError("Features alone give no labels. Add votes, --model or --known.")
    if gold := np.count_nonzero(table.given_labels(GOLD) != NO_LABEL):
        warnings.append(
            f"{votes}: its gold answers were taken as known labels, for {gold:,} of "
            f"{len(data.file.tasks):,} tasks."
        )
    if estimator.denoises_blocks:
        warnings += _denoise(table, estimator)
    beliefs = Beliefs(estimator, table)
    labels = final_labels(beliefs, miss_costs(costs, [*map(as_text, table.classes)]))
    # A file's ids and labels are text, whatever the tables beside it have.
    tasks, names = data.task_ids, data.class_ids
    if isinstance(votes, str):
        tasks, names = labels.tasks, labels.classes
    models = list(labels.models)
    if data.truth is not None:
        models = with_true_accuracy(models, table.votes(), data.truth)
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
        models,
        labels.sources,
        labels.confidence_checked_on,
        _data=data,
        _beliefs=beliefs,
        _labels=labels,
    )


def _denoise(table: Table, estimator: Estimator) -> list[str]:
    """Bought votes come in no blocks, so they are regrouped into some. Returns warnings."""
    support, denoised = denoised_support(estimator, table.votes())
    table.question.support = table.question.support.remade(support)
    if denoised == len(table.tasks):
        return []
    rest = f"{len(table.tasks) - denoised:,} of the {len(table.tasks):,} tasks"
    return [f"{rest} kept their raw votes, as denoising would not help there."]
