"""What a finished job says about each of the crowd's workers."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Ints, add_rows, chunks
from adaptive.data.votes import NO_LABEL, Votes, count_pairs
from adaptive.engine.labels import Labels
from adaptive.estimators.auto import Auto
from adaptive.estimators.beliefs import Beliefs, checked_fits
from adaptive.estimators.estimator import Estimate
from adaptive.theory.spammers import likely_spammers, may_be_spammers, unresponsive

_MOST_CELLS = 1_000_000  # votes × classes, for a fit that the job itself does not need
_IMAGINED = 4.0  # votes at the fitted skill, shared between the classes
_MOST_COUNTS = 10_000_000  # workers × classes
_PART = 1 << 17  # cells at a time, which bounds the memory


def appraise(beliefs: Beliefs, labels: Labels, *, at_any_size: bool = False) -> dict[str, Any]:
    """Columns of worker, skill, likely_spammer and, with a scale, lean. None if they mean nothing.

    Skill comes from `auto` and the raw votes, so that it means one thing whatever made the labels.
    Skill and lean are means over a worker's answers to all questions.
    """
    questions = [own.votes() for own in beliefs.each]
    crowds = {n: _of_crowd(votes) for n, votes in enumerate(questions) if votes.n_classes > 1}
    if not (crowds := {n: crowd for n, crowd in crowds.items() if len(crowd[0])}):
        return {}
    if isinstance(beliefs.estimator, Auto):
        estimates = [part.estimate for part in labels.each]
    elif at_any_size or sum(len(own.task) * own.n_classes for own in questions) <= _MOST_CELLS:
        raw = [replace(v, support=count_pairs(v.task, v.label, v.support.shape)) for v in questions]
        estimates = checked_fits(Auto(), raw, [None] * len(raw))
    else:
        return {}
    size = questions[0].n_workers
    loads = {n: np.bincount(crowd[1], minlength=size) for n, crowd in crowds.items()}
    leans = {n: lean for n in crowds if (lean := estimates[n].lean) is not None}
    skills = {
        n: estimates[n].skill if n in leans else _counted_skill(estimates[n], *crowd)
        for n, crowd in crowds.items()
    }
    if len(questions) == 1 and not leans:
        spammer = _spammers(questions[0], estimates[0], labels, skills[0], *crowds[0])
    else:
        sums = [_covariances(questions[n], estimates[n], *crowd) for n, crowd in crowds.items()]
        spammer = unresponsive(np.array(sums), np.array([*loads.values()]))
    voters = np.flatnonzero(np.sum([*loads.values()], axis=0))

    def mean(figures: dict[int, Floats]) -> Floats:
        weights = [loads[n][voters] + 1e-9 for n in figures]
        rows = np.array([own[voters] for own in figures.values()], float)
        return np.asarray(np.average(rows, axis=0, weights=weights).round(4) + 0.0)

    return {
        "worker": [beliefs.table.sources[who] for who in voters.tolist()],
        "skill": mean(skills),
        "likely_spammer": spammer[voters],
        **({"lean": mean(leans)} if leans else {}),
    }


def _of_crowd(votes: Votes) -> tuple[Ints, Ints, Ints]:
    if not votes.expert_pools:  # no copy, as a large job's memory is at its peak here
        return votes.task, votes.worker, votes.label
    crowd = ~np.isin(votes.pool, votes.expert_pools)[votes.worker]
    return votes.task[crowd], votes.worker[crowd], votes.label[crowd]


def _without(votes: Votes, estimate: Estimate, task: Ints, worker: Ints, label: Ints) -> Floats:
    """Each vote's row of `log_weights` with that vote taken out, so it cannot vouch for itself."""
    return estimate.log_weights[task] - estimate.evidence(worker, votes.pool[worker], label)


def _spammers(
    votes: Votes, estimate: Estimate, labels: Labels, skill: Floats, *crowd: Ints
) -> NDArray[np.bool_]:
    task, worker, label = crowd
    others = labels.label_index.astype(np.int16)[task]
    suspect = may_be_spammers(skill, votes.n_classes)[worker] & (votes.known[task] == NO_LABEL)
    suspected = np.flatnonzero(suspect)
    for some in (suspected[part] for part in chunks(len(suspected), _PART // votes.n_classes)):
        rows = _without(votes, estimate, task[some], worker[some], label[some])
        others[some] = estimate.probabilities(rows).argmax(axis=1)
    return likely_spammers(worker, label, others, skill, votes.n_classes)


def _covariances(votes: Votes, estimate: Estimate, *crowd: Ints) -> Floats:
    """For each worker, the sums of squares and products of what others say and what they say.

    On a scale those are numbers, and otherwise vectors of the classes' chances.
    """
    size, on_scale = votes.n_workers, votes.values is not None
    products, totals = np.zeros((size, 3)), np.zeros((size, 2, 1 if on_scale else votes.n_classes))
    for part in chunks(len(crowd[0]), _PART // totals.shape[2]):
        task, worker, label = (column[part] for column in crowd)
        rows = _without(votes, estimate, task, worker, label)
        if votes.values is None:
            pair = estimate.probabilities(rows), label[:, None] == np.arange(votes.n_classes)
        else:
            pair = estimate.score(rows)[0][:, None], votes.values[label, None]
        both = np.stack(pair, axis=1)
        add_rows(totals, worker, both)
        add_rows(products, worker, (both[:, [0, 0, 1]] * both[:, [0, 1, 1]]).sum(axis=2))
    load = np.maximum(np.bincount(crowd[1], minlength=size), 1)
    return np.asarray(
        products.T - (totals[:, [0, 0, 1]] * totals[:, [0, 1, 1]]).sum(axis=2).T / load
    )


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
