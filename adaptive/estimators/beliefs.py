"""Keeps an estimate current while votes arrive, at a total cost near linear in the votes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptive.data.arrays import Floats, Growing, Ints, across, add_rows, chunks, read_only, top_gap
from adaptive.data.errors import PluginError, blame
from adaptive.data.table import Table
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import Estimate, Estimator, vote_weight

_GROWTH = 1.3  # refit when the votes have grown by this factor
_SMALL_JOB = 20_000  # beyond this many votes, worker estimates move slowly
_LARGE_JOB_GROWTH = 1.5
_FIRST_LOOKS = 100  # votes, within which a useless model shows, and should stop steering them
_PART = 1 << 22  # cells at a time, which bounds the memory of a job with many classes
_TIE_BREAK = 1e-7
_ENOUGH_CHECKS = 30  # tasks with two votes

Rows = Ints | slice


def checked_fit(estimator: Estimator, votes: Votes, previous: Estimate | None) -> Estimate:
    return checked_fits(estimator, [votes], [previous])[0]


def checked_fits(
    estimator: Estimator, questions: Sequence[Votes], previous: Sequence[Estimate | None]
) -> list[Estimate]:
    given = [
        replace(votes, prelabel=read_only(np.full_like(votes.prelabel, NO_LABEL)))
        if votes.models and estimator.weighs_models  # or it would count the models twice
        else votes
        for votes in questions
    ]
    with blame(estimator):
        fitted = estimator.fit_together(given, previous)
    return [_checked(estimator, *pair) for pair in zip(given, fitted, strict=True)]


def _checked(estimator: Estimator, votes: Votes, estimate: Estimate) -> Estimate:
    name = type(estimator).__name__
    if not isinstance(estimate, Estimate):
        raise PluginError(f"{name}.fit must return an Estimate, not {type(estimate).__name__}.")
    weights = estimate.log_weights
    if weights.ndim < 2 or (len(weights), estimate.n_classes) != votes.support.shape:
        raise PluginError(f"{name}.fit gave shape {weights.shape}, not {votes.support.shape}.")
    if (
        weights.size
        and not np.isfinite(across(np.maximum, weights.reshape(len(weights), -1))).all()
    ):
        raise PluginError(f"{name}.fit gave a task NaN, or no finite weight.")
    skills = (estimate.skill, estimate.pool_skill, estimate.prelabel_skill)
    if not all(np.isfinite(skill).all() for skill in skills if skill is not None):
        raise PluginError(f"{name}.fit gave a skill that is NaN or infinite.")
    if votes.values is not None:
        heard = np.bincount(votes.task, minlength=votes.n_tasks) + (votes.known != NO_LABEL)
        estimate.values, estimate.checks = votes.values, int(np.count_nonzero(heard > 1))
    return estimate


def without_known(votes: Votes, tasks: Ints) -> Votes:
    known = votes.known.copy()
    known[tasks] = NO_LABEL
    return replace(votes, known=read_only(known))


def best_labels(scores: Floats, prelabel: Ints, popularity: Floats | None = None) -> Ints:
    """Ties go to the pre-label, then to the class with most votes overall, then to the first."""
    tied = scores >= across(np.maximum, scores)[:, None] - _TIE_BREAK
    labels: Ints = tied.argmax(axis=1)
    if popularity is not None and len(
        ties := np.flatnonzero(across(np.add, tied.view(np.uint8)) > 1)
    ):
        for part in chunks(len(ties), _PART // scores.shape[1]):
            labels[ties[part]] = np.where(tied[ties[part]], popularity, -1).argmax(axis=1)
    if len(given := (prelabel != NO_LABEL).nonzero()[0]):
        given = given[tied[given, prelabel[given]]]
        labels[given] = prelabel[given]
    return labels


class Beliefs:
    """Fits are warm-started and spaced geometrically. Between them, new votes are added in.

    These are about one question, and `each` has those of all, which are refitted together.
    """

    def __init__(self, estimator: Estimator, table: Table, first: "Beliefs | None" = None) -> None:
        self._first = first
        self._others: list[Beliefs] = []
        self.number: int = len(first.each) if first else 0
        self.estimator = estimator
        self.table = table
        self.fits = 0
        self._question = table.questions[self.number]
        self._estimate: Estimate | None = None
        self._weights = Growing(float)
        self._absorbed = 0
        self._next_fit = self._next_fit_by_revisions = 0.0
        self._revised = self._sources = 0
        for _ in () if first else table.questions[1:]:
            self._others.append(Beliefs(estimator, table, self))

    @property
    def each(self) -> list["Beliefs"]:
        return self._first.each if self._first else [self, *self._others]

    def votes(self) -> Votes:
        return self.table.votes(self.number)

    @property
    def fitted(self) -> bool:
        return self._estimate is not None

    def forget(self) -> None:
        """A vote that was absorbed has changed, so the next fit starts afresh."""
        for beliefs in self.each:
            beliefs._estimate, beliefs._next_fit = None, 0.0

    def refit(self, corrections: Sequence[Ints] = ()) -> Estimate:
        """Of every question. `corrections` has, for each, the tasks whose known labels fix those
        tasks and teach the fit nothing."""
        for beliefs in self.each:
            if beliefs.fitted:
                beliefs.current(may_refit=False)  # so that the warm start has every vote in it
        votes = [beliefs.votes() for beliefs in self.each]
        if any(map(len, corrections)):
            hidden = [*map(without_known, votes, corrections)]
            estimates = checked_fits(self.estimator, hidden, [None] * len(votes))
            for estimate, own, tasks in zip(estimates, votes, corrections, strict=True):
                estimate.log_weights = np.require(estimate.log_weights, requirements="W")
                estimate.revise(own, tasks)
        else:
            estimates = checked_fits(self.estimator, votes, [b._estimate for b in self.each])
        for beliefs, estimate, own in zip(self.each, estimates, votes, strict=True):
            beliefs._adopt(estimate, own)
        return estimates[self.number]

    def _adopt(self, estimate: Estimate, votes: Votes) -> None:
        self._estimate = estimate
        self._weights = Growing(estimate.log_weights.dtype, estimate.log_weights.shape[1:])
        self._weights.extend(estimate.log_weights)
        estimate.log_weights = self._weights.values  # one copy is enough
        self._absorbed = count = len(votes.task)
        growth = _GROWTH if count < _SMALL_JOB else _LARGE_JOB_GROWTH
        wait = max(20, votes.n_tasks / 8)
        if votes.models and count < _FIRST_LOOKS:
            wait = min(wait, 20 + count)
        self._next_fit = max(count * growth, count + wait)
        self._revised, self._sources = len(self._question.revised.values), self._n_sources()
        self._next_fit_by_revisions = self._revised * _LARGE_JOB_GROWTH + 20
        self.fits += 1

    def _n_sources(self) -> int:
        """How many models there are, with the features counted as one."""
        return len(self._question.models) + (self.table.features is not None)

    @property
    def due_for_refit(self) -> bool:
        question = self._question
        return (
            len(question.votes.values) >= self._next_fit
            or len(question.revised.values) >= self._next_fit_by_revisions
            or self._n_sources() > self._sources
        )

    def current(self, *, may_refit: bool = True) -> Estimate:
        """The estimate, with every vote so far in its `log_weights`."""
        question, estimate = self._question, self._estimate
        if estimate is None or (may_refit and self.due_for_refit):
            return self.refit()
        if (seen := len(self._weights.values)) < len(question.guess.values):
            guess = question.guess.values[seen:]
            weighed = self.estimator.weighs_models  # `revise` brings the models in
            self._weights.extend(
                estimate.prior(np.full_like(guess, NO_LABEL) if weighed else guess)
            )
            estimate.log_weights = self._weights.values
        if self._absorbed < len(rows := question.votes.values):
            task, worker, label = rows[self._absorbed :].T
            pool = np.array(self.table.source_pool)[worker]
            add_rows(self._weights.values, task, estimate.evidence(worker, pool, label))
            self._absorbed = len(rows)
        if self._revised < len(revised := question.revised.values):
            estimate.revise(self.votes(), np.unique(revised[self._revised :]))
            self._revised = len(revised)
        return estimate

    def probabilities(self, tasks: Rows, *, may_refit: bool = True) -> Floats:
        estimate = self.current(may_refit=may_refit)
        return estimate.probabilities(estimate.log_weights[tasks])

    def scores(
        self, tasks: Rows, *, may_refit: bool = True, under: Estimate | None = None
    ) -> Floats:
        """The evidence for each class, counted in ordinary votes, by our fit or `under` another.

        On a scale it falls with the square of the distance from the task's score.
        """
        if (values := self._question.values) is not None and len(values) > 1:
            return self._nearness(tasks, values, under or self.current(may_refit=may_refit))
        if self.estimator.labels_by_support:
            return self._question.support.values[tasks]
        estimate = under or self.current(may_refit=may_refit)
        rows = estimate.log_weights[tasks]
        if rows.size <= _PART:
            return in_votes(estimate.probabilities(rows), estimate)
        scores = np.empty((len(rows), estimate.n_classes))
        for part in chunks(len(rows), _PART // rows[0].size):
            scores[part] = in_votes(estimate.probabilities(rows[part]), estimate)
        return scores

    def _nearness(self, tasks: Rows, values: Floats, estimate: Estimate) -> Floats:
        rows, counts = estimate.log_weights[tasks], self._question.counts.values[tasks]
        score, _ = estimate.score(rows)
        # A label stays among its votes, unless the evidence rules those out. Only a lone vote
        # whose noise is measured yields to the score.
        measured = estimate.checks >= _ENOUGH_CHECKS
        given = self._question.support.values[tasks] > 0
        within = score.clip(values[given.argmax(1)], values[::-1][given[:, ::-1].argmax(1)])
        if measured or self._question.models or self._question.vouched:
            within = within.clip(*estimate.interval(rows))
        score = np.where((counts < 2) & measured, score, within)
        steps = (values - score[:, None]) * ((len(values) - 1) / np.ptp(values))
        return np.asarray(-np.maximum(counts, 1)[:, None] * steps**2)


def in_votes(probabilities: Floats, estimate: Estimate) -> Floats:
    weight = max(float(vote_weight(estimate.accuracy_of_pool(0), estimate.n_classes)), 0.1)
    scores: Floats = np.maximum(probabilities, 1e-300)
    np.log(scores, out=scores)
    scores /= weight
    return scores


def gap_per_vote(scores: Floats, votes: Ints) -> Floats:
    """δ̂: the top label's lead, as a share of the task's votes."""
    lead = np.empty(len(scores))
    for part in chunks(len(scores), _PART // scores.shape[1]):
        lead[part] = top_gap(scores[part])
    gap: Floats = np.minimum(lead / np.maximum(votes, 1), np.minimum(votes, 1))
    return gap


def closeness(support: Floats, values: Floats) -> Floats:
    """δ̂ on a scale: 1 less twice the votes' mean distance from their median, as a share of the
    scale. It is 1 if they agree, 0 if they split between the ends, and with two classes the lead.
    """
    votes = support.sum(axis=1)
    if len(values) == 1:
        return np.asarray(np.minimum(votes, 1))
    lead = np.abs(2 * support.cumsum(axis=1)[:, :-1] - votes[:, None])  # at each cut of the scale
    return np.asarray(lead @ np.diff(values) / np.ptp(values) / np.maximum(votes, 1))
