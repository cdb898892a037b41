"""Shares, mean ratings and win rates over a whole job, from a fair sample of people's answers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, pairwise
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError, alert
from adaptive.data.question import Question
from adaptive.data.settings import plain
from adaptive.data.votes import NO_LABEL
from adaptive.engine.arguments import whole_number
from adaptive.engine.labels import frame
from adaptive.estimators.totals import Mask, Sample, Sampler, Total, draw_order
from adaptive.io.files import refuse_within, replacing
from adaptive.io.loader import Dataset
from adaptive.io.options import ReadOptions
from adaptive.io.round_file import Line, write_round
from adaptive.io.tables.frames import Data
from adaptive.io.tables.spelling import as_written, listed, natural_key
from adaptive.io.tasks.shown_rubric import for_raters
from adaptive.reporting.jobs.estimates import Difference, EstimateFigures, Evidence, Figure, Kind
from adaptive.reporting.jobs.result import HIDDEN
from adaptive.theory.estimates import Number, Weights, more_needed
from adaptive.theory.random_sample import FEWEST_SAMPLED
from adaptive.workflows.estimate_inputs import (
    groups_of,
    has_columns,
    load_job,
    orders_of,
    texts_of,
    wins_of,
)
from adaptive.workflows.reading import with_rubric

_MOST_GROUPS = 1_000
_ALL_PAIRS = 20  # groups. Among more, only neighbours in rank are compared
_DRAW = "Draw random tasks with --draw 100 --out round.csv, get a vote on each, and estimate again."
_REFUSALS = {
    "no_answers": "No task has an answer from a person, and models alone give no honest number.",
    "chosen": "The answered tasks are no fair sample: they were chosen, as by a model's doubt or "
    "class, so the others may differ.",
}


@dataclass(frozen=True, kw_only=True)
class Estimates(EstimateFigures):
    """The `estimates`, the `differences` between groups, and any tasks that were `drawn`."""

    _write_round: Callable[[Path], list[str]] | None = field(metadata=HIDDEN, repr=False)

    def to_frame(self) -> Any:
        """The estimates as a pandas DataFrame."""
        names = Figure.__dataclass_fields__
        return frame({name: [getattr(e, name) for e in self.estimates] for name in names})

    def write(self, path: str | Path) -> None:
        """Save a page with a chart if the name ends in .html, and else the drawn tasks."""
        if is_page(path):
            from adaptive.reporting.render.page import render
            from adaptive.reporting.report.estimates import estimates_document

            with replacing(Path(path)) as draft:
                draft.write_text(render(estimates_document(self, charts=True)), "utf-8", "replace")
        elif self._write_round:
            alert(notes := self._write_round(Path(path)))
            self.warnings.extend(notes)
        else:
            raise InputError(f"{path}: end a page's name in .html. For a round, add --draw N.")


def is_page(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".html", ".htm")


def estimate(
    votes: Data = None,
    *,
    model: Data = None,
    known: Data = None,
    tasks: Data = None,
    by: str | None = None,
    cluster: str | None = None,
    level: float = 0.95,
    precision: float | None = None,
    draw: int | None = None,
    seed: int = 0,
    classes: Data = (),
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
) -> Estimates:
    """Estimate each class's share, or an ordered question's mean, over all of a job's tasks.

    Models narrow the intervals, and cannot make them wrong. `votes` may be a run's folder. `by` and
    `cluster` are columns of `tasks`, and its columns `left` and `right` give win rates. `draw`
    picks so many more random tasks, and `precision` as many as bring each number to that half
    width. With neither, it is an `InputError` if the answers hold no fair sample.

    >>> votes = {"task": range(0, 80, 2), "worker": ["ann"] * 40, "label": [*"aaab"] * 10}
    >>> [(e.label, round(e.value, 2)) for e in estimate(votes).estimates]
    [('a', 0.75), ('b', 0.25)]
    >>> len(estimate(votes, tasks={"task": range(1000)}, draw=30).drawn)
    30
    """
    level = _between(level, 1, "--level", "a share between 0 and 1, such as 0.9")
    if precision is not None:
        precision = _between(precision, math.inf, "--precision", "a half width, such as 0.03")
    draw = None if draw is None else whole_number(draw, "--draw", 1)
    seed = whole_number(seed, "--seed", 0)
    if votes is None and model is None and tasks is None:
        raise InputError("Missing VOTES. If there are none yet, give --model or --tasks.")
    reading = with_rubric(reading, question, ordered, scale)
    data = load_job(votes, reading, model=model, known=known, tasks=tasks, classes=classes)
    table, job = data.table, _Job(data, by, cluster, level)
    if not table.tasks:
        raise InputError("There are no tasks. List them with --tasks FILE.")
    if any(own.values is not None and len(own.values) == 1 for own in table.questions):
        raise InputError("A scale needs two points or more. List them, as in --scale 1,2,3,4,5.")
    # Win rates run across the groups, which must then all be sampled alike.
    sampler = Sampler(table, None if job.systems or not by else job.group + 1, seed)
    samples = [sampler.sample(*numbered) for numbered in enumerate(orders_of(data))]
    fair = [sample for sample in samples if isinstance(sample, Sample)]
    if not fair and draw is None and precision is None:
        why = _REFUSALS["chosen" if "chosen" in samples else "no_answers"]
        raise InputError(
            f"{why} {_DRAW}" + " If you have done so, give its --seed." * ("chosen" in samples)
        )
    evidence = [job.add(*numbered, precision) for numbered in enumerate(samples)]

    for_expert = bool(fair) and all(sample.target == "known" for sample in fair)
    answered = table.question.known.values != NO_LABEL if for_expert else sampler.answered
    needed = drawn = None
    if precision is not None or draw is not None:
        order = draw_order(table.tasks, seed)
        order = order[~np.any([sample.tasks[order] for sample in fair], axis=0)] if fair else order
        fresh = ~answered[order]  # a chosen task that the draw reaches is in the sample for free
        if precision is not None and job.lacking <= len(order):
            needed = int(fresh[: job.lacking].sum())
        drawn = order[fresh][: draw or needed]
    alert(warnings := [*data.warnings, *_cautions(data, samples)])
    return Estimates(
        estimates=job.figures,
        differences=job.differences,
        samples=evidence,
        level=level,
        tasks=len(table.tasks),
        by=by,
        cluster=cluster,
        models=table.models,
        precision=precision,
        more_needed=needed,
        drawn=None if drawn is None else [data.task_ids[task] for task in drawn.tolist()],
        warnings=warnings,
        for_expert=for_expert,
        _write_round=None if drawn is None else partial(_write, data, reading, drawn, for_expert),
    )


def _between(given: Any, most: float, flag: str, wanted: str) -> float:
    if type(number := plain(given)) not in (int, float) or not 0 < number < most:
        raise InputError(f"{flag} {repr(number)[:80]}: give {wanted}.")
    return float(number)


class _Job:
    """Gathers each question's figures, and how many tasks the sample is `lacking`."""

    def __init__(self, data: Dataset, by: str | None, cluster: str | None, level: float) -> None:
        self._data, self._level, size = data, level, len(data.table.tasks)
        self.figures: list[Figure] = []
        self.differences: list[Difference] = []
        self.lacking = 0
        self.names: list[str | None] = [None]
        self.group, self.systems, self._clusters = np.zeros(size, int), list[str](), None
        if by is not None:
            self.names[:], (self.group,) = groups_of(data, "--by", str(by))
            if not 0 < len(self.names) <= _MOST_GROUPS:
                raise InputError(
                    f"--by {by}: has {len(self.names):,} values. Choose a column with 1 to "
                    f"{_MOST_GROUPS:,}."
                )
        if cluster is not None:
            _, (own,) = groups_of(data, "--cluster", str(cluster))
            self._clusters = np.where(own < 0, size + np.arange(size), own)
        if has_columns(data, "left", "right"):
            self.systems, self._sides = groups_of(data, "Win rates", "left", "right")
            if len(self.systems) > min(_MOST_GROUPS, max(size, _ALL_PAIRS)):
                data.warnings.append("No win rates, as 'left' and 'right' hold no systems' names.")
                self.systems = []
            elif all(wins_of(question) is None for question in data.table.questions):
                data.warnings.append("No win rates, as the labels are not left, right and tie.")
                self.systems = []

    def add(self, number: int, sample: Sample | str, precision: float | None) -> Evidence:
        question = self._data.table.questions[number]
        self._name, self._precision = question.name or None, precision
        if not isinstance(sample, Sample):
            self._plan_blind(question)
            return Evidence(
                question=self._name, basis="chosen" if sample == "chosen" else "no_answers"
            )
        self._is_final = sample.target == "known"
        if question.values is None:
            labels = self._data.class_ids_by_question[number]
            labels = [*labels, *question.classes[len(labels) :]]
            total = sample.of_shares(self._clusters)
        else:
            labels, total = [None], sample.of_mean(question.values, self._clusters)
        kind: Kind = "share" if question.values is None else "mean"
        found = self._compare(total, kind, labels, self.names, lambda at: self.group == at)
        if self.systems and (wins := wins_of(question)) is not None:
            total = sample.of_mean(wins, self._clusters, (0.0, 1.0))
            found = self._compare(total, "win_rate", [None], [*self.systems], self._side_of)
        worth, sampled = _pooled_worth(found), int(sample.tasks.sum())
        helped = worth is not None and bool(sample.predictions)
        return Evidence(
            question=self._name,
            target=sample.target,
            basis=sample.basis,
            votes_used=sample.votes_used,
            sampled=sampled,
            worth=worth if helped else None,
            models_worth=round(((worth or 1) - 1) * sampled)
            if helped and sample.basis != "all"
            else None,
            is_tag=question.spec.tag_of is not None,
        )

    def _side_of(self, system: int) -> Ints:
        """1 where it is on the left and -1 on the right. A match with itself counts for nothing."""
        left, right = self._sides
        return np.asarray((left == system).astype(int) - (right == system))

    def _compare(
        self,
        total: Total,
        kind: Kind,
        labels: list[Any],
        names: list[str | None],
        tasks_of: Callable[[int], Weights],
    ) -> list[Number]:
        """Adds each group's figures, and their differences, with each pair in order of name."""
        found = [total.numbers(self._level, tasks_of(at)) for at in range(len(names))]
        for at, numbers in enumerate(found):
            for label, number in zip(labels, numbers, strict=True):
                self.figures.append(Figure(**self._fields(names[at], label, kind, number)))
            self._plan(numbers, total.fits[0].bounds, int(np.count_nonzero(tasks_of(at))))
        seen = [at for at, numbers in enumerate(found) if numbers[0].sampled]
        for column, label in enumerate(labels):
            ranked = sorted(seen, key=lambda at: -found[at][column].value)
            pairs = combinations(seen, 2) if len(seen) <= _ALL_PAIRS else pairwise(ranked)
            for a, b in map(sorted, pairs):
                gap = total.difference(column, self._level, tasks_of(a), tasks_of(b))
                fields = self._fields(names[a], label, kind, gap)
                self.differences.append(Difference(**fields, other=as_written(str(names[b]))))
        return [number for numbers in found for number in numbers]

    def _fields(self, group: str | None, label: Any, kind: Kind, number: Number) -> dict[str, Any]:
        return {
            "question": self._name,
            "group": as_written(group),
            "label": label,
            "kind": kind,
            "value": float(number.value) if number.sampled else None,
            "low": number.low,
            "high": number.high,
            "sampled": number.sampled,
            "worth": number.worth,
        }

    def _plan(self, numbers: list[Number], bounds: tuple[float, float], size: int) -> None:
        if self._precision is None or not size:
            return
        if numbers and numbers[0].sampled:
            tasks = size if self._is_final else None
            more = float(max(more_needed(number, self._precision, tasks) for number in numbers))
        else:  # the answers may be spread as widely as they can be
            z = NormalDist().inv_cdf((1 + self._level) / 2)
            more = min(z * (bounds[1] - bounds[0]) / 2 / self._precision, 1e9) ** 2
        self.lacking = max(self.lacking, math.ceil(more * len(self.group) / size))

    def _plan_blind(self, question: Question) -> None:
        values = np.array([0, 1]) if question.values is None else question.values
        sizes = np.bincount(self.group[self.group >= 0]).tolist()
        for size in sizes + [np.count_nonzero(self._side_of(n)) for n in range(len(self.systems))]:
            self._plan([], (values.min(initial=1), values.max(initial=1)), size)


def _pooled_worth(numbers: list[Number]) -> float | None:
    """The numbers' variance without models, over that with them."""
    known = [(number.variance, number.worth) for number in numbers if number.worth is not None]
    return sum(v * worth for v, worth in known) / sum(v for v, _ in known) if known else None


def _cautions(data: Dataset, samples: list[Any]) -> Iterator[str]:
    table = data.table
    fair = {n: sample for n, sample in enumerate(samples) if isinstance(sample, Sample)}
    if fair and (names := [q.name for n, q in enumerate(table.questions) if n not in fair]):
        yield f"There is no estimate for {listed(names)}, for want of a fair sample."
    given = [np.sum(table.given_labels(question=n) != NO_LABEL) for n in fair]
    passed = [count for count, s in zip(given, fair.values(), strict=True) if s.target == "votes"]
    if most := max(passed, default=0):
        why = f"under {FEWEST_SAMPLED}" if most < FEWEST_SAMPLED else "no random sample"
        yield f"The known labels are {why}, so this estimates what the annotators would say."
    if any(sample.basis == "random" and _is_run(sample.tasks) for sample in fair.values()):
        yield "The answered tasks are neighbours by id. Unless the ids are shuffled, use --draw."
    if not table.models and any(
        s.basis == "random" and s.votes_used in ("first", "reweighted") for s in fair.values()
    ):
        yield (
            "Some tasks got more votes than others, and some none. If a model or features chose "
            "them, they are no random sample: give that --model, or use --draw."
        )


def _is_run(tasks: Mask) -> bool:
    return bool(np.count_nonzero(np.diff(tasks)) <= 2)


def _write(data: Dataset, reading: ReadOptions, drawn: Ints, expert: bool, path: Path) -> list[str]:
    """In the order of the draw, so that a round which is cut short is still a sample."""
    refuse_within(path, data.paths)
    table, texts = data.table, texts_of(data.table)
    ids = [texts[task] for task in drawn.tolist()]
    had, pool = data.file.workers_of(ids), "expert" if expert else "crowd"
    lines = [
        Line(
            task, 1, "drawn at random", pool, [*map(as_written, sorted(had[task], key=natural_key))]
        )
        for task in ids
    ]
    standing = [_standing(question, texts) for question in table.questions]
    shown = for_raters(data.columns, table.rubric, standing, reading)
    return write_round(
        path, lines, shown, table.rubric, pools=expert, id_columns=reading.id_columns
    )


def _standing(question: Question, texts: list[str]) -> dict[str, str]:
    """The labels so far, by which a column that gives them away is recognised."""
    support: Floats = question.support.values
    voted = np.flatnonzero(question.counts.values).tolist()
    labels = {task: int(support[task].argmax()) for task in voted}
    labels |= {t: n for t, n in enumerate(question.known.values.tolist()) if n != NO_LABEL}
    return {texts[task]: question.classes[label] for task, label in labels.items()}
