"""Toloka's rule: one more vote until the posterior is high enough."""

import math
from collections import defaultdict

import numpy as np

from adaptive.data.arrays import Floats, Growing, Ints
from adaptive.data.settings import OpenProbability, settings
from adaptive.data.votes import Votes
from adaptive.estimators.estimator import vote_weight
from adaptive.policies.rivals.stopping_rule import ROUNDING, StoppingRule
from adaptive.policies.view import View

_GOLD_PRIOR = 0.5  # Toloka's K
_STEP = 0.25  # between levels, in log odds: well under the weight of one vote


@settings
class DynamicOverlap(StoppingRule):
    """Classes are equally likely, and a worker's wrong votes fall evenly.

    Skill comes from a worker's gold answers, or from the estimator if they have given none.
    Standings are log odds, which still tell tasks apart when probabilities round to 1.
    """

    default_estimator = "one-coin"

    confidence: OpenProbability | None = None

    @property
    def given_level(self) -> float | None:
        if self.confidence is None:
            return None
        return math.log(self.confidence / (1 - self.confidence))

    def setting(self, level: float) -> tuple[str, float]:
        return "confidence", round(1 / (1 + math.exp(-level)), 6)

    def lowest_level(self) -> float:
        return -math.log(max(self.view.n_classes - 1, 1))

    def level_above(self, standing: float) -> float:
        return (math.floor((standing + 2 * ROUNDING) / _STEP) + 1) * _STEP

    def votes_needed(self, tasks: list[int], standings: Floats, goals: Floats) -> Ints:
        return (standings < goals - ROUNDING).astype(int)

    def start(self) -> None:
        super().start()
        self._odds = [_Odds(own) for own in self.view.questions]

    def standings(self, tasks: list[int]) -> Floats:
        return self.view.least([own.of(tasks) for own in self._odds], tasks)


class _Odds:
    """Of one question's likeliest labels."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._rows: dict[int, list[int]] = defaultdict(list)  # each task's places in the votes
        self._marks = Growing(float, (2,))  # each worker's wrong and right gold answers
        self._votes_read = self._gold_read = 0

    def _read_votes(self) -> Votes:
        """From the store and not the news, which leaves out recorded votes and gold answers."""
        votes = self.view.votes()
        for row, task in enumerate(votes.task[self._votes_read :].tolist(), self._votes_read):
            self._rows[task].append(row)
        marks = self._marks.grow_to(votes.n_workers)
        for worker, truth, label in votes.gold[self._gold_read :].tolist():
            marks[worker, int(truth == label)] += 1
        self._votes_read, self._gold_read = len(votes.task), len(votes.gold)
        return votes

    def _skills(self, worker: Ints, pool: Ints) -> Floats:
        wrong, right = self._marks.values[worker].T
        skill: Floats = (_GOLD_PRIOR + right) / (2 * _GOLD_PRIOR + wrong + right)
        untested = wrong + right == 0
        if untested.any():
            skill[untested] = self.view.estimate().accuracy_of(worker[untested], pool[untested])
        return skill

    def of(self, tasks: list[int]) -> Floats:
        n_classes = self.view.n_classes
        if n_classes == 1:
            return np.full(len(tasks), np.inf)
        votes = self._read_votes()
        by_task = [self._rows.get(task, ()) for task in tasks]
        rows = np.array([row for own in by_task for row in own], np.intp)
        place = np.repeat(np.arange(len(tasks)), [len(own) for own in by_task])
        worker = votes.worker[rows]
        weight = vote_weight(self._skills(worker, votes.pool[worker]), n_classes)
        scores = np.zeros((len(tasks), n_classes))
        np.add.at(scores, (place, votes.label[rows]), weight)
        scores.sort(axis=1)
        log_odds: Floats = scores[:, -1] - np.logaddexp.reduce(scores[:, :-1], axis=1)
        return log_odds
