"""`auto` on ordered scales. A task has a hidden score where it would have a class.

Models and features forecast the score (`forecast.py`), votes measure it (`raters.py`), and a known
label or an expert's fixes it. With several scales, each also tells of the others.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from adaptive.data.arrays import Floats, Ints, chunks
from adaptive.data.votes import Votes
from adaptive.estimators.estimator import FEATURES, Worth
from adaptive.estimators.features import Neighbours
from adaptive.estimators.raters import Raters, fit_raters
from adaptive.estimators.scores import PRECISION, PRIOR_MEAN, PRIOR_VARIANCE, PULL, ScoreEstimate
from adaptive.estimators.sources import CROWD

_FEW_TASKS = 20.0  # imagined with no correlation between questions
_FEW_PAIRS = 100.0  # imagined, in which errors go together just as one worker's answers do
_LEAST_EIGENVALUE = 0.05
_PART = 1 << 19  # cells at a time, which bounds the memory


class RatingsEstimate(ScoreEstimate):
    def __init__(self, votes: Votes, raters: Raters, neighbours: Neighbours | None) -> None:
        self._raters, self.neighbours, forecast = raters, neighbours, raters.forecast
        rows = np.zeros((votes.n_tasks, 4))
        rows[:, PRECISION], rows[:, PULL] = raters.precision, raters.pull
        for part in chunks(votes.n_tasks, 1 << 15):
            tasks = np.arange(*part.indices(votes.n_tasks))
            rows[part, PRIOR_MEAN], rows[part, PRIOR_VARIANCE] = self._priors(votes, tasks)
        rows[raters.known, PRIOR_MEAN], rows[raters.known, PRIOR_VARIANCE] = raters.truth, 0
        variance = raters.own + raters.explained + forecast.doubt[0, 0]
        super().__init__(
            votes, rows, (float(forecast.weights[0].clip(0, 1)), variance), raters.noise
        )
        self.lean = raters.lean[: votes.n_workers] * self._span
        names = [*votes.models, *[FEATURES] * bool(neighbours)]
        self.worth = {name: Worth(None, forecast.weight_of(name)) for name in names}

    def _unbiased(self, column: Ints, label: Ints) -> Floats:
        return self._raters.unbiased(column, self._places[label])

    def _priors(self, votes: Votes, tasks: Ints) -> tuple[Floats, Floats]:
        raters, forecast = self._raters, self._raters.forecast
        terms, silent = forecast.terms(votes, tasks)
        unsure = ((terms @ forecast.doubt) * terms).sum(axis=1)
        return (terms @ forecast.weights).clip(
            0, 1
        ), raters.own + raters.explained * silent + unsure

    def by_source(self, votes: Votes) -> Mapping[str, Floats]:
        if not self.worth:
            return {}
        precision, pull, mean, variance = self.log_weights[:, 0].T[:, :, None]
        places, forecast = self._places.astype(np.float32), self._raters.forecast
        parts = {CROWD: places * (pull - precision * places / 2)}
        terms, _ = forecast.terms(votes, np.arange(votes.n_tasks))
        prior = -np.square(places - mean) / (2 * np.maximum(variance, 1e-6))
        # The forecast's say goes to its sources by how far each moved it.
        moved = np.zeros((len(self.worth), votes.n_tasks, 1), np.float32)
        for share, (name, worth) in zip(moved, self.worth.items(), strict=True):
            if ("own", name) in forecast.keys:
                said = np.abs(terms[:, forecast.keys.index(("own", name))]) + 1e-6
                spoke = ~np.isnan(votes.models.get(name, votes.features)[:, 0])  # type: ignore[index]
                share[:, 0] = said * abs(worth.weight) * spoke
        moved /= moved.sum(axis=0) + 1e-20
        return dict(zip(self.worth, moved * prior, strict=True)) | parts


def fit_ratings(questions: Sequence[Votes], neighbours: Neighbours | None) -> list[RatingsEstimate]:
    each = fit_raters(questions, neighbours)
    estimates = [RatingsEstimate(raters.votes, raters, neighbours) for raters in each]
    if len(each) > 1:
        _inform_each_other(each, [estimate.log_weights[:, 0] for estimate in estimates])
    for raters in each:
        raters.drop_votes()
    return estimates


def _inform_each_other(each: Sequence[Raters], rows: Sequence[Floats]) -> None:
    """Add to each question's rows what the votes on a task's other questions say.

    Scores go together, but so do one person's errors. Only the difference between the two helps.
    """
    of_scores, of_noise = _correlations(each)
    observed = [raters.observed(slice(None)) for raters in each]
    heard = np.flatnonzero(np.any([variance < 1e6 for _, variance in observed], axis=0))
    for tasks in (heard[part] for part in chunks(len(heard), _PART // len(each) ** 2 + 1)):
        said = np.transpose([mean[tasks] for mean, _ in observed])
        noise = np.transpose([variance[tasks] for _, variance in observed])
        mean = np.transpose([raters.expected[tasks] for raters in each])
        variance = np.transpose([own[tasks, PRIOR_VARIANCE] for own in rows]).astype(float)
        known = variance == 0
        variance = np.where(known, [raters.own for raters in each], variance)
        # A question that was skipped, or is known, shares no error with the others.
        voted = (noise < 1e6) & ~known
        spread = np.sqrt(noise / variance * voted)
        total = of_scores + of_noise * spread[:, :, None] * spread[:, None, :]
        np.einsum("tqq->tq", total)[:] += noise / variance * ~voted
        gain = of_scores @ np.linalg.inv(total)
        shift = np.einsum("tqr,tr->tq", gain, (said - mean) / np.sqrt(variance))
        after = variance * np.maximum(1 - np.einsum("tqr,qr->tq", gain, of_scores), 1e-6)
        precision = 1 / after - 1 / variance
        pull = precision * mean + shift * np.sqrt(variance) / after
        for number, own in enumerate(rows):
            own[tasks, PRECISION], own[tasks, PULL] = precision[:, number], pull[:, number]


def _correlations(each: Sequence[Raters]) -> tuple[Floats, Floats]:
    """Between questions: of what the forecast leaves of scores, and of one person's errors."""
    n_workers = len(each[0].pool)
    step = len(each[0].counts) * len(each) // _PART + 1
    kept = [np.flatnonzero(raters.task % step == 0) for raters in each]
    keys = [
        r.task[k].astype(np.int64) * n_workers + r.worker[k]
        for r, k in zip(each, kept, strict=True)
    ]
    purchases = np.unique(np.concatenate(keys))
    off, given = np.zeros((2, len(purchases), len(each)))
    for number, (raters, some, key) in enumerate(zip(each, kept, keys, strict=True)):
        rows, slope = np.searchsorted(purchases, key), raters.slope[raters.worker[some]]
        left = (raters.reading[some] - raters.expected[raters.task[some]]) * slope
        off[rows, number] = left / np.sqrt(left @ left / max(len(left), 1) + 1e-12)
        given[rows, number] = 1
    starts = np.flatnonzero(np.diff(purchases // n_workers, prepend=-1))
    sums, counts = (np.add.reduceat(table, starts) for table in (off, given))
    same, times = off.T @ off, given.T @ given
    together = same / (times + _FEW_TASKS)
    np.fill_diagonal(together, 1)
    own = np.sqrt([raters.own / (raters.own + raters.usual_noise) for raters in each])
    scores, errors = np.outer(own, own), np.sqrt(np.outer(1 - own**2, 1 - own**2))
    # Differences within a task depend little on which tasks a policy asked again.
    apart = off - given * np.repeat(sums / counts.clip(1), np.diff([*starts, len(off)]), axis=0)
    within, pairs = apart.T @ apart, (counts - 1).clip(0).sum(axis=0)
    within /= np.sqrt(np.outer(within.diagonal(), within.diagonal())) + 1e-12
    pairs = np.minimum.outer(pairs, pairs)
    of_noise = (pairs * within + _FEW_PAIRS * together) / (pairs + _FEW_PAIRS)
    return _proper((together - of_noise * errors) / scores), _proper(of_noise)


def _proper(correlations: Floats) -> Floats:
    """The nearest thing that is a matrix of correlations, and is safely invertible."""
    np.fill_diagonal(correlations, 1)
    energies, directions = np.linalg.eigh(correlations.clip(-1, 1))
    matrix = (directions * np.maximum(energies, _LEAST_EIGENVALUE)) @ directions.T
    return np.asarray(matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal())))
