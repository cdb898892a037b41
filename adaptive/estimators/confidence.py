"""The confidence that we state: an estimator's own, corrected by a random sample of known labels.

This is the one step of calibration. It comes after the labels are chosen, and no policy sees it.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Ints, across
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.beliefs import Beliefs, best_labels, checked_fit, without_known
from adaptive.estimators.estimator import Estimate
from adaptive.estimators.known_sample import Refusal, Sample, credit, informed
from adaptive.theory.random_sample import FEWEST_SAMPLED

Unchecked = Refusal | Literal["presumed", "unlike_in_votes"]

_FOLDS = 3
# How far the shift and the log of the slope are expected to be from no change.
_SPREAD = np.array([0.8, 0.6])
_TINY = 1e-13


def stated_probabilities(
    estimate: Estimate, votes: Votes, labels: Ints, sample: Ints, blind: Floats
) -> Floats:
    """Tasks × classes. `sample` has the known tasks that pass as random, if any do.

    `blind` has their `held_out` probabilities.
    """
    probabilities = np.require(estimate.probabilities(estimate.log_weights), float, ["W", "O"])
    if len(sample):
        right = credit(blind, votes.known[sample])
        shift, slope = fit_map(_lead(blind, blind.argmax(axis=1)), right, votes.n_classes)
        rows = probabilities[seen := _represented(votes, sample)]
        top = best_labels(rows, labels[seen])
        odds = np.exp(np.minimum(shift + slope * _lead(rows, top), 50))
        probabilities[seen] = with_top(rows, top, odds / (odds + votes.n_classes - 1))
    known = np.flatnonzero(votes.known != NO_LABEL)
    probabilities[known] = 0
    probabilities[known, votes.known[known]] = 1
    return probabilities


def why_unchecked(votes: Votes, sample: Sample) -> Unchecked | None:
    """None if the sample speaks for most tasks. With untested models, confidence is `presumed`."""
    unknown = votes.known == NO_LABEL
    if not sample.refusal:
        spoken_for = _represented(votes, sample.tasks)[unknown & informed(votes)]
        return None if 2 * spoken_for.sum() >= len(spoken_for) else "unlike_in_votes"
    voted = np.count_nonzero(np.bincount(votes.task))
    untested = votes.models and voted < min(FEWEST_SAMPLED, unknown.sum() / 2)
    return "presumed" if untested else sample.refusal


def _represented(votes: Votes, sample: Ints) -> NDArray[np.bool_]:
    """Confidence errs in one way on tasks with votes, and in another on those without.

    The sample speaks for each kind of which it has at least half the job's share.
    """
    seen, voted = informed(votes), np.bincount(votes.task, minlength=votes.n_tasks) > 0
    kinds = (seen & voted, seen & ~voted)
    with_votes, without = (kind & (2 * kind[sample].mean() >= kind[seen].mean()) for kind in kinds)
    return np.asarray(with_votes | without)


def fit_map(lead: Floats, right: Floats, n_classes: int) -> tuple[float, float]:
    """The shift and the positive slope that best turn `lead` into log odds over chance."""
    from scipy.optimize import minimize

    def loss(change: Floats) -> float:
        odds = change[0] + np.exp(change[1]) * lead - np.log(n_classes - 1)
        misfit = np.logaddexp(0, odds) - right * odds
        return float(misfit.sum() + np.square(change / _SPREAD).sum() / 2)

    shift, log_slope = minimize(loss, np.zeros(2), bounds=[(-10, 10), (-6, 3)]).x
    return float(shift), float(np.exp(log_slope))


def with_top(probabilities: Floats, top: Ints, chance: Floats) -> Floats:
    """Give each task's `top` class this chance, or that of a blind guess if that is more.

    The others keep their proportions, evened out as far as it takes for none to pass it.
    """
    tasks, others = np.arange(len(top)), probabilities.shape[1] - 1
    chance = np.maximum(chance, 1 / (others + 1))
    rest = probabilities + 1e-300
    rest[tasks, top] = 0
    rest *= ((1 - chance) / across(np.add, rest))[:, None]
    second, even = across(np.maximum, rest), (1 - chance) / others
    evening = np.clip((second - chance) / np.maximum(second - even, _TINY), 0, 1)
    rest += evening[:, None] * (even[:, None] - rest)
    rest[tasks, top] = chance
    return rest


def _lead(probabilities: Floats, top: Ints) -> Floats:
    """The top class's log odds, less those of a blind guess."""
    chance = probabilities[np.arange(len(top)), top].clip(_TINY, 1 - _TINY)
    return np.asarray(np.log(chance * (probabilities.shape[1] - 1) / (1 - chance)))


def held_out(beliefs: Beliefs, sample: Ints) -> tuple[Floats, Floats]:
    """The probabilities and scores of each task in `sample`, from a fit that lacks its label."""
    votes = beliefs.votes()
    rows, scores = np.empty((2, len(sample), votes.n_classes))
    for start in range(_FOLDS if len(sample) else 0):
        fold = sample[start::_FOLDS]
        estimate = checked_fit(beliefs.estimator, without_known(votes, fold), None)
        rows[start::_FOLDS] = estimate.probabilities(estimate.log_weights[fold])
        scores[start::_FOLDS] = beliefs.scores(fold, under=estimate)
    return rows, scores
