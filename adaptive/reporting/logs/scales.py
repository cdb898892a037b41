"""How harsh or lenient the workers were, on the ordered questions."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from adaptive.reporting.logs.records import Column, Records

FEWEST_RATINGS = 10
BAND = 0.2  # of a step


@dataclass(frozen=True)
class Lean:
    """A worker's lean is how many steps they rate above the others."""

    workers: Counter[int]  # by lean, to the nearest band
    harshest: tuple[str, float]
    most_lenient: tuple[str, float]


def lean(records: Records) -> Lean | None:
    """As the job estimated it, or else from the votes. None if no worker can be judged."""
    scales = [question.values for question in records.rubric if question.values]
    if not (steps := {(values[-1] - values[0]) / max(len(values) - 1, 1) for values in scales}):
        return None
    # The job's figure is a mean in the scales' units, which is no number of steps if they differ.
    if records.leans and len(steps) == 1:
        leans = (
            np.array([records.leans.get(name, np.nan) for name in records.workers]) / steps.pop()
        )
        ratings = np.bincount(records.votes["worker"], minlength=len(leans)) * len(scales)
    else:
        leans, ratings = _against_others(records)
    judged = np.flatnonzero((ratings >= FEWEST_RATINGS) & ~np.isnan(leans))
    if not len(judged):
        return None
    leans = leans[judged]
    ends = ((records.workers[judged[n]], float(leans[n])) for n in (leans.argmin(), leans.argmax()))
    return Lean(Counter(np.rint(leans / BAND).astype(int).tolist()), *ends)


def _against_others(records: Records) -> tuple[Column, Column]:
    """Each worker's mean gap from the other votes on a task, and the ratings behind it."""
    above, ratings = np.zeros((2, len(records.workers)))
    for own in (own for own in records.each() if own.rubric[0].values):
        votes = own.votes[~own.of_kind("gold") & (own.votes["label"] >= 0)]
        votes = votes[np.bincount(votes["task"])[votes["task"]] > 1]
        task, step = votes["task"], votes["label"]
        others = (np.bincount(task, step)[task] - step) / (np.bincount(task)[task] - 1)
        above += np.bincount(votes["worker"], step - others, len(above))
        ratings += np.bincount(votes["worker"], minlength=len(above))
    return above / np.maximum(ratings, 1), ratings
