"""The confidence that we state: an estimator's own, corrected by the known labels.

It is worked out after the labels are chosen, and no policy sees it.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, Ints, across, read_only
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.beliefs import best_labels, checked_fit
from adaptive.estimators.estimator import Estimate, Estimator

_FOLDS = 3
# How far the shift and the log of the slope are expected to be from no change.
_SPREAD = np.array([0.8, 0.6])
_TINY = 1e-13


class Stated(NamedTuple):
    probabilities: Floats  # tasks × classes
    checked_on: int  # known labels


def stated_probabilities(
    estimator: Estimator, estimate: Estimate, votes: Votes, labels: Ints, gold: Collection[int] = ()
) -> Stated:
    """`gold` has the known tasks that were picked to test workers."""
    probabilities = np.require(estimate.probabilities(estimate.log_weights), float, ["W", "O"])
    informed, checked_on = _informed(votes), 0
    sample = informed & (votes.known != NO_LABEL)
    # Experts get the doubtful tasks and gold questions are easy, so neither is a fair sample.
    sample[votes.task[np.isin(votes.pool[votes.worker], votes.expert_pools)]] = False
    sample[list(gold)] = False
    if votes.n_classes > 1 and (checked_on := int(sample.sum())):
        shift, slope = fit_map(*_scored_blind(estimator, votes, np.flatnonzero(sample)))
        rows = probabilities[informed]
        top = best_labels(rows, labels[informed])
        odds = np.exp(np.minimum(shift + slope * _lead(rows, top), 50))
        probabilities[informed] = with_top(rows, top, odds / (odds + votes.n_classes - 1))
    known = np.flatnonzero(votes.known != NO_LABEL)
    probabilities[known] = 0
    probabilities[known, votes.known[known]] = 1
    return Stated(probabilities, checked_on)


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


def _informed(votes: Votes) -> Ints:
    """Whether anything speaks of each task."""
    informed = votes.prelabel != NO_LABEL
    informed[votes.task] = True
    for rows in (*votes.models.values(), votes.features):
        if rows is not None:
            informed[covered(rows)] = True
    return np.asarray(informed)


def _lead(probabilities: Floats, top: Ints) -> Floats:
    """The top class's log odds, less those of a blind guess."""
    chance = probabilities[np.arange(len(top)), top].clip(_TINY, 1 - _TINY)
    return np.asarray(np.log(chance * (probabilities.shape[1] - 1) / (1 - chance)))


def _scored_blind(estimator: Estimator, votes: Votes, sample: Ints) -> tuple[Floats, Floats, int]:
    """Each task's lead, and whether its top class is right, from a fit that lacks its label."""
    leads, rights = [], []
    for fold in (sample[start::_FOLDS] for start in range(min(_FOLDS, len(sample)))):
        known = votes.known.copy()
        known[fold] = NO_LABEL
        estimate = checked_fit(estimator, replace(votes, known=read_only(known)), None)
        rows = estimate.probabilities(estimate.log_weights[fold])
        tied = np.isclose(rows, rows.max(axis=1, keepdims=True))
        leads.append(_lead(rows, rows.argmax(axis=1)))
        rights.append(tied[np.arange(len(fold)), votes.known[fold]] / tied.sum(axis=1))
    return np.concatenate(leads), np.concatenate(rights), votes.n_classes
