"""What a plan counts as a right label."""

from dataclasses import dataclass

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.question import Rubric
from adaptive.data.votes import NO_LABEL
from adaptive.reporting.jobs.plan import Recall


@dataclass(frozen=True)
class Measure:
    """On a scale, a label is right if it is `within` so many steps of the truth."""

    rubric: Rubric
    within: int = 0

    def __post_init__(self) -> None:
        if self.within and not self.steps.any():
            raise InputError(
                f"--within {self.within} needs a scale with at least {self.within + 2} steps. "
                "Add --ordered or --scale for a pilot, or give a scenario's question a scale."
            )

    @property
    def steps(self) -> Ints:
        """For each question. On too short a scale, every label would be right."""
        long = [len(spec.values or ()) > self.within + 1 for spec in self.rubric]
        return np.where(long, self.within, 0)

    @property
    def is_plain(self) -> bool:
        """Whether there is one question, with no order."""
        return len(self.rubric) == 1 and not self.rubric[0].values

    def right(self, labels: Ints, truth: Ints) -> Floats:
        """Tasks × questions of 1 or 0, with NaN where there is no truth."""
        labels, truth = (own.reshape(-1, len(self.rubric)) for own in (labels, truth))
        near = (np.abs(labels - truth) <= self.steps) & (labels != NO_LABEL)
        return np.where(truth == NO_LABEL, np.nan, near)

    def accuracy(self, labels: Ints, truth: Ints) -> float:
        return float(np.nanmean(self.right(labels, truth)))

    def recall(self, right: Floats, truth: Ints) -> Recall:
        """By class, or with several questions the accuracy of each."""
        tasks, group = np.nonzero(~np.isnan(right))
        names, hits = [spec.name for spec in self.rubric], right[tasks, group]
        if len(names) == 1:
            names, group = [*self.rubric[0].classes], truth[tasks]
        found, counts = (np.bincount(group, weights, len(names)) for weights in (hits, None))
        rows = zip(names, found.tolist(), counts.tolist(), strict=True)
        return {name: hits / count if count else None for name, hits, count in rows}

    def safest(self, truth: Ints) -> Ints:
        """The same labels for every task: for each question, the one that is most often right."""
        best = []
        for own, steps in zip(truth.reshape(len(truth), -1).T, self.steps, strict=True):
            counts = np.bincount(own[own != NO_LABEL], minlength=1)
            places = np.arange(len(counts))
            best.append(((np.abs(places[:, None] - places) <= steps) @ counts).argmax())
        return np.tile(best, (len(truth), 1))

    def of_model(self, answers: list[Floats]) -> Ints:
        """From its probabilities for each question. A rating goes to the nearest class."""
        labels = []
        for spec, rows in zip(self.rubric, answers, strict=True):
            values = np.array(spec.values or ())
            fit = -np.abs((rows @ values)[:, None] - values) if spec.values else rows
            labels.append(np.where(np.isnan(rows[:, 0]), NO_LABEL, fit.argmax(axis=1)))
        return np.column_stack(labels)
