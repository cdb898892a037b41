"""Labels from votes that are already bought."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError, alert
from adaptive.data.limits import MAX_CELLS
from adaptive.data.state import miss_costs
from adaptive.data.table import Table
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.engine.labels import LABEL_COLUMNS, final_labels, frame
from adaptive.estimators import as_estimator
from adaptive.estimators.auto import Auto, AutoEstimate
from adaptive.estimators.beliefs import Beliefs, checked_fit
from adaptive.estimators.blocks.regroup import denoised_support
from adaptive.estimators.estimator import Estimate, Estimator
from adaptive.io import ReadOptions
from adaptive.io.assistance import Aids
from adaptive.io.bought import Job, job_from_file, job_in_memory
from adaptive.io.files import Drafts
from adaptive.io.options import checked_options
from adaptive.io.skills import Skills, read_skills
from adaptive.io.tables.frames import Data, as_text
from adaptive.io.tables.spelling import as_written
from adaptive.io.tasks.classes import named_classes
from adaptive.io.votes.in_memory import code_votes, frame_columns
from adaptive.io.writing import draft_table
from adaptive.theory.agreement import krippendorff_alpha
from adaptive.theory.by_class import ByClass, expected_by_class, scored_by_class
from adaptive.theory.spammers import likely_spammers
from adaptive.workflows.miss_cost import checked_miss_cost
from adaptive.workflows.skills import imagined_gold

_ROLES = ("task", "worker", "label")
WORKER_COLUMNS = ("worker", "votes", "skill", "likely_spammer")


@dataclass(frozen=True, eq=False, repr=False)
class Aggregation:
    """One entry for each task. Iterating gives rows of task, label, confidence and votes."""

    tasks: list[Any]
    labels: list[Any]
    confidence: Floats
    votes: Ints
    classes: list[Any]
    probabilities: Floats  # tasks × classes
    dropped: dict[str, int]
    warnings: list[str]
    models: list[dict[str, Any]] = field(default_factory=list)  # estimated accuracy and weight
    sources: list[str] | None = None  # what decided each label, if there was more than votes
    confidence_checked_on: int = 0  # known labels
    _fit: tuple[list[Any], Votes, Estimate, Ints] = field(kw_only=True)
    _truth: Mapping[Any, Any] = field(default_factory=dict, kw_only=True)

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
        ids, votes, estimate, labels = self._fit
        skill: list[Any] = [None] * len(ids)
        spammers = [False] * len(ids)
        if votes.n_classes > 1 and ids:
            if not isinstance(estimate, AutoEstimate):
                estimate = checked_fit(Auto(), votes, None)
            skill = estimate.skill[: len(ids)].round(4).tolist()
            truth = labels[votes.task]
            spammers = likely_spammers(
                votes.worker, truth, estimate.skill[: len(ids)], votes.n_classes
            ).tolist()
        counts = np.bincount(votes.worker, minlength=len(ids)).tolist()
        return dict(zip(WORKER_COLUMNS, (ids, counts, skill, spammers), strict=True))

    @property
    def summary(self) -> dict[str, Any]:
        """The counts that `aggregate --json` prints."""
        workers, votes, *_ = self._fit
        # A known label is right by decree, so it would flatter the score.
        unknown = np.flatnonzero(votes.known == NO_LABEL)
        truth = {n: self._truth[t] for n in unknown.tolist() if (t := self.tasks[n]) in self._truth}
        right = [self.labels[n] == answer for n, answer in truth.items()]
        return {
            "tasks": len(self),
            "votes": int(self.votes.sum()),
            "workers": len(workers),
            "mean_confidence": float(self.confidence.mean()),
            "confidence_checked_on": self.confidence_checked_on,
            "accuracy": sum(right) / len(right) if right else None,
            "known_tasks": int((votes.known != NO_LABEL).sum()),
            "scored_tasks": len(right),
            "by_class": self._by_class(unknown, truth),
            "krippendorff_alpha": krippendorff_alpha(votes.task, votes.label),
            "models": self.models,
            "labels_by_source": dict(Counter(self.sources or ()).most_common()),
            "dropped": self.dropped,
            "warnings": self.warnings,
        }

    def _by_class(self, unknown: Ints, truth: Mapping[int, Any]) -> ByClass:
        *_, labels = self._fit
        if not truth:
            return expected_by_class(self.classes, labels[unknown], self.probabilities[unknown])
        classes = list(dict.fromkeys([*self.classes, *truth.values()]))
        number = {name: index for index, name in enumerate(classes)}
        answers = np.array([number[answer] for answer in truth.values()])
        return scored_by_class(classes, labels[[*truth]], answers)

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
    """
    estimator = as_estimator(estimator)
    if isinstance(missing, str) or not isinstance(missing, Collection):
        missing = [missing]
    columns = {
        "task_column": task_column,
        "worker_column": worker_column,
        "label_column": label_column,
    }
    columns = {key: name for key, name in columns.items() if name is not None}
    reading = checked_options(reading)
    classes = named_classes(classes, reading.encoding)
    costs, earlier = (
        checked_miss_cost(miss_cost),
        None if skills is None else read_skills(skills, reading.encoding),
    )
    is_file = worker is None and label is None and isinstance(task, str | os.PathLike)
    markers = [*missing, *reading.missing]
    reading = replace(reading, **columns, missing=markers)
    aids = Aids.of(model, features, known, reading)
    if is_file:
        job = job_from_file(str(task), reading, aids, [*classes], truth, prelabels)
    else:
        if worker is None and label is None:
            names = {
                r: columns.get(f"{r}_column", getattr(reading, f"{r}_column") or r) for r in _ROLES
            }
            task, worker, label = frame_columns(task, names)
        coded = code_votes(task, worker, label, markers, classes, allow_empty=aids.label_tasks)
        given = {"truth": truth, "prelabels": prelabels, "known": known}
        job = job_in_memory(coded, reading, aids, [*classes], given)
    if not job.votes.classes:
        raise InputError("Features alone give no labels. Add votes, --model or --known.")
    result = aggregate_job(job, estimator, costs, earlier)
    alert(result.warnings)
    return result


def aggregate_job(
    job: Job,
    estimator: Estimator | str,
    miss_cost: Mapping[str, float] | None = None,
    skills: Skills | None = None,
) -> Aggregation:
    estimator, coded, notes = as_estimator(estimator), job.votes, job.warnings
    classes = coded.classes
    costs = miss_costs(miss_cost or {}, list(map(as_text, classes)))
    table = _table(job, classes)
    if skills:
        gold, doubts = imagined_gold(skills, coded, classes)
        table.question.add_history(gold)
        notes = [*notes, *doubts]
    raw = table.votes()
    if estimator.denoises_blocks:
        support, denoised = denoised_support(estimator, raw)
        table.question.support = table.question.support.remade(support)
        if denoised < raw.n_tasks:
            rest = f"{raw.n_tasks - denoised:,} of the {raw.n_tasks:,} tasks"
            notes = [*notes, f"{rest} kept their raw votes, as denoising would not help there."]
    result = final_labels(Beliefs(estimator, table), costs)
    labels = result.label_index
    spelt = {name: as_written(name) for name in classes}
    truth = {
        as_written(t): spelt.get(job.truth[t], job.truth[t]) for t in coded.tasks if t in job.truth
    }
    classes = [*map(as_written, classes)]
    return Aggregation(
        [*map(as_written, coded.tasks)],
        [classes[index] for index in labels.tolist()],
        result.confidence,
        result.votes,
        classes,
        result.probabilities,
        coded.dropped,
        notes,
        list(result.models),
        result.sources,
        result.confidence_checked_on,
        _fit=([*map(as_written, coded.workers)], raw, result.estimate, labels),
        _truth=truth,
    )


def _table(job: Job, classes: list[Any]) -> Table:
    coded, given, table = job.votes, job.assistance, Table(classes)
    if len(coded.tasks) * len(classes) > MAX_CELLS:
        raise InputError(f"Tasks × classes may be at most {MAX_CELLS:,}. Split the votes.")
    table.add_tasks(coded.tasks)
    for worker in coded.workers:
        table.worker(worker)
    # One order for any order of rows, so that even the rounding of sums is the same.
    order = np.argsort(coded.task.astype(np.int64) * len(coded.workers) + coded.worker, stable=True)
    table.add(Answers.of(coded.task, coded.worker, coded.label)[order])
    for answers in given.answers(table, job.prelabels):
        table.add(answers)
    if given.features:
        tasks = [table.task_index[task] for task in given.features.tasks]
        table.add_features(tasks, given.features.values)
    return table
