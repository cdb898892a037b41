"""How harsh or lenient the workers were, on the ordered questions."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from adaptive.reporting.logs.records import Records

FEWEST_RATINGS = 10
BAND = 0.2  # of a step


@dataclass(frozen=True)
class Lean:
    """A worker's lean is how many steps they rate above the others on the same tasks."""

    workers: Counter[int]  # by lean, to the nearest band
    harshest: tuple[str, float]
    most_lenient: tuple[str, float]


def lean(records: Records) -> Lean | None:
    """From the votes alone, so it means one thing whatever made the labels. None if too few."""
    if not any(question.values for question in records.rubric):
        return None
    above, ratings = np.zeros((2, len(records.workers)))
    for own in records.each():
        if not own.rubric[0].values:
            continue
        votes = own.votes[["task", "worker", "label"]]
        votes = votes[~own.of_kind("gold") & (votes["label"] >= 0)]
        votes = votes[np.bincount(votes["task"])[votes["task"]] > 1]
        task, step = votes["task"], votes["label"]
        others = (np.bincount(task, step)[task] - step) / (np.bincount(task)[task] - 1)
        above += np.bincount(votes["worker"], step - others, len(above))
        ratings += np.bincount(votes["worker"], minlength=len(above))
    judged = np.flatnonzero(ratings >= FEWEST_RATINGS)
    if not len(judged):
        return None
    leans = above[judged] / ratings[judged]
    ends = ((records.workers[judged[n]], float(leans[n])) for n in (leans.argmin(), leans.argmax()))
    return Lean(Counter(np.rint(leans / BAND).astype(int).tolist()), *ends)
