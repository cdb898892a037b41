"""What a finished job says about each of the crowd's workers."""

from dataclasses import replace
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints, add_rows, chunks
from adaptive.data.votes import NO_LABEL, count_pairs
from adaptive.engine.labels import Labels
from adaptive.estimators.auto import Auto
from adaptive.estimators.beliefs import Beliefs, checked_fit
from adaptive.estimators.estimator import Estimate
from adaptive.theory.spammers import likely_spammers, may_be_spammers

_MOST_CELLS = 1_000_000  # votes × classes, for a fit that the job itself does not need
_IMAGINED = 4.0  # votes at the fitted skill, shared between the classes
_MOST_COUNTS = 10_000_000  # workers × classes
_PART = 1 << 17  # cells at a time, which bounds the memory


def appraise(beliefs: Beliefs, labels: Labels, *, at_any_size: bool = False) -> dict[str, Any]:
    """Columns of worker, skill and likely_spammer, or none if skill has no meaning here.

    Skill comes from `auto` and the raw votes, so that it means one thing whatever made the labels.
    """
    votes, names = beliefs.table.votes(), beliefs.table.sources
    task, worker, label = votes.task, votes.worker, votes.label
    if votes.expert_pools:  # else no copy, as a large job's memory is at its peak here
        crowd = ~np.isin(votes.pool, votes.expert_pools)[worker]
        task, worker, label = task[crowd], worker[crowd], label[crowd]
    if votes.n_classes < 2 or not len(task):
        return {}
    if isinstance(beliefs.estimator, Auto):
        estimate = labels.estimate
    elif at_any_size or len(votes.task) * votes.n_classes <= _MOST_CELLS:
        raw = count_pairs(votes.task, votes.label, (votes.n_tasks, votes.n_classes))
        estimate = checked_fit(Auto(), replace(votes, support=raw), None)
    else:
        return {}
    skill = _counted_skill(estimate, task, worker, label)
    others = labels.label_index.astype(np.int16)[task]
    # A suspect's vote is taken out of its task's label, so that it cannot vouch for itself.
    suspect = may_be_spammers(skill, votes.n_classes)[worker] & (votes.known[task] == NO_LABEL)
    suspected = np.flatnonzero(suspect)
    for some in (suspected[part] for part in chunks(len(suspected), _PART // votes.n_classes)):
        own = estimate.evidence(worker[some], votes.pool[worker[some]], label[some])
        others[some] = estimate.probabilities(estimate.log_weights[task[some]] - own).argmax(axis=1)
    spammer = likely_spammers(worker, label, others, skill, votes.n_classes)
    voters = np.flatnonzero(np.bincount(worker))
    return {
        "worker": [names[who] for who in voters.tolist()],
        "skill": skill[voters].astype(float).round(4),
        "likely_spammer": spammer[voters],
    }


def _counted_skill(estimate: Estimate, task: Ints, worker: Ints, label: Ints) -> Floats:
    """Each worker's expected share of right votes, with every class weighing the same.

    The fitted skill presumes that some tasks are hopeless, and so is too low on an easy job.
    """
    size, n_classes = len(estimate.skill), estimate.n_classes
    if size * n_classes > _MOST_COUNTS:
        return estimate.skill
    right, met = np.zeros((2, size, n_classes))
    for part in chunks(len(task), _PART // n_classes):
        chances = estimate.probabilities(estimate.log_weights[task[part]])
        add_rows(met, worker[part], chances)
        np.add.at(right, (worker[part], label[part]), chances[np.arange(len(chances)), label[part]])
    imagined = _IMAGINED / n_classes
    recall = (right + imagined * estimate.skill[:, None]) / (met + imagined)
    return np.asarray(recall.mean(axis=1))
