"""Whether a job's known labels pass as a random sample, and so may speak for its other tasks.

People also give the labels that they had to correct, or the tasks that we doubted. Both leave a
trace in a fit that is shown no known label.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, Ints, across, chunks
from adaptive.data.votes import NO_LABEL, Votes, count_pairs
from adaptive.estimators.beliefs import checked_fit, without_known
from adaptive.estimators.estimator import Estimate, Estimator
from adaptive.theory.random_sample import FEWEST_SAMPLED, imbalance, look_like_corrections, ranks

Refusal = Literal["no_known_labels", "picked", "too_few", "corrections", "unlike_the_rest"]

# In standard deviations. The correction depends on confidence, so a small gap does it no harm.
_TOLERATED = 0.4
_NEARLY_ALL = 0.9
_PART = 1 << 20  # cells at a time, which bounds the memory
_CLASSES_COMPARED = 10  # the commonest


class Sample(NamedTuple):
    """The known `tasks` that pass as random, or none and the reason.

    Tasks that were chosen by their votes can still teach a fit. `corrections` were chosen by their
    truth, and would teach it that whoever was outvoted is right.
    """

    tasks: Ints
    refusal: Refusal | None
    corrections: Ints


def known_sample(estimator: Estimator, votes: Votes, picked: Collection[int] = ()) -> Sample:
    """`picked` has the known tasks that are gold, or that went to an expert for their doubt."""
    known, none = votes.known != NO_LABEL, np.empty(0, int)
    offered = known.copy()
    if votes.expert_pools:
        offered[votes.task[np.isin(votes.pool[votes.worker], votes.expert_pools)]] = False
    offered[list(picked)] = False
    if not offered.any():
        return Sample(none, "picked" if known.any() else "no_known_labels", none)
    seen = informed(votes)
    tasks = np.flatnonzero(chosen := offered & seen)
    if not len(tasks) or votes.n_classes < 2:
        return Sample(none, "too_few", none)
    blind = checked_fit(estimator, hidden := without_known(votes, known), None)
    rows = blind.probabilities(blind.log_weights[tasks])
    right, claimed = credit(rows, votes.known[tasks]), rows.max(axis=1).mean()
    # An expert who settles clashes may overrule us on most of them, but unlike one who gives only
    # corrections, confirms some too.
    if blind.clashes(blind.log_weights[tasks]).mean() >= _NEARLY_ALL and right.any():
        return Sample(none, "too_few" if len(tasks) < FEWEST_SAMPLED else "unlike_the_rest", none)
    if (early := _first_votes(hidden, chosen)) is not hidden:
        blind = checked_fit(estimator, early, None)
    traits = {name: values[seen] for name, values in _traits(votes, blind, chosen).items()}
    if look_like_corrections(right, claimed, traits["confidence"], chosen[seen]):
        # If most of the job is wrong, no way of picking explains it, and the fit should learn why.
        return Sample(none, "corrections", tasks if 2 * (1 - right).sum() <= seen.sum() else none)
    if len(tasks) < FEWEST_SAMPLED:
        return Sample(none, "too_few", none)
    if imbalance(traits, chosen[seen], negligible=_TOLERATED):
        return Sample(none, "unlike_the_rest", none)
    return Sample(tasks, None, none)


def informed(votes: Votes) -> NDArray[np.bool_]:
    """Whether anything but a known label speaks of each task."""
    seen = votes.prelabel != NO_LABEL
    seen[votes.task] = True
    for rows in (*votes.models.values(), votes.features):
        if rows is not None:
            seen[covered(rows)] = True
    return np.asarray(seen)


def credit(probabilities: Floats, truth: Ints) -> Floats:
    """1 where the likeliest class is right, and a share of that for a tie."""
    tied = np.isclose(probabilities, probabilities.max(axis=1, keepdims=True))
    return np.asarray(tied[np.arange(len(truth)), truth] / tied.sum(axis=1))


def _first_votes(votes: Votes, chosen: NDArray[np.bool_]) -> Votes:
    """As many as most tasks have, chosen or not, since a policy treats known tasks differently."""
    counts = np.bincount(votes.task, minlength=votes.n_tasks)
    sides = [counts[side & (counts > 0)] for side in (chosen, ~chosen)]
    most = max(min((int(np.quantile(side, 0.25)) for side in sides if len(side)), default=0), 2)
    if counts.max() <= most:
        return votes
    order = np.argsort(votes.task, stable=True)
    place = np.arange(len(order)) - (counts.cumsum() - counts)[votes.task[order]]
    kept = np.sort(order[place < most])
    task, label = votes.task[kept], votes.label[kept]
    support = count_pairs(task, label, (votes.n_tasks, votes.n_classes))
    return replace(votes, task=task, worker=votes.worker[kept], label=label, support=support)


def _traits(votes: Votes, blind: Estimate, chosen: NDArray[np.bool_]) -> dict[str, Floats]:
    """What somebody might pick tasks by: how sure we were, how sure the models were, and class."""
    confidence, label = np.empty(votes.n_tasks), np.empty(votes.n_tasks, int)
    of_models = np.full(votes.n_tasks, np.nan)
    for part in chunks(votes.n_tasks, _PART // votes.n_classes):
        rows = blind.probabilities(blind.log_weights[part])
        confidence[part], label[part] = across(np.maximum, rows), rows.argmax(axis=1)
        if votes.models:
            total = np.nansum([model[part] for model in votes.models.values()], axis=0)
            answers = across(np.add, total)
            of_models[part] = across(np.maximum, total) / np.where(answers, answers, np.nan)
    # A policy may buy no votes on a known task, so only like is compared with like.
    voted = np.bincount(votes.task, minlength=votes.n_tasks) > 0
    labelled = voted | (votes.prelabel != NO_LABEL)
    traits = {"confidence": ranks(np.where(voted, confidence, np.nan)), "models": ranks(of_models)}
    # Where votes went only to doubtful tasks, a random sample is surer than those.
    surer = (traits["confidence"][voted & chosen] - voted.sum() / 2).sum() > 0
    if surer and voted.sum() < _NEARLY_ALL * labelled.sum():
        traits["confidence"][:] = np.nan
    for common in np.argsort(-np.bincount(label[labelled]))[:_CLASSES_COMPARED]:
        traits[f"class {common}"] = np.where(labelled, label == common, np.nan)
    return traits
