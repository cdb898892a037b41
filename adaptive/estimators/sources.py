"""Which source decided each label, and what each model is worth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats, Ints, chunks
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import FEATURES, Estimate
from adaptive.theory.intervals import share_interval
from adaptive.theory.random_sample import FEWEST_SAMPLED

CROWD = "crowd"
_PART = 1 << 17  # cells at a time, which bounds the memory


def deciders(votes: Votes, estimate: Estimate, labels: Ints) -> list[str] | None:
    """For each task, the source that puts its label furthest ahead. None with only votes."""
    if not votes.models and votes.features is None and (votes.known == NO_LABEL).all():
        return None
    rows = np.arange(votes.n_tasks)
    if sources := estimate.by_source(votes):
        leads = np.empty((len(sources), votes.n_tasks))
        for some in (rows[part] for part in chunks(len(rows), _PART // votes.n_classes)):
            parts, own = np.array([part[some] for part in sources.values()]), np.arange(len(some))
            rivals = parts.sum(axis=0, dtype=float)
            rivals[own, labels[some]] = -np.inf
            leads[:, some] = parts[:, own, labels[some]] - parts[:, own, rivals.argmax(axis=1)]
        names = np.array([*sources], object)[leads.argmax(axis=0)]
        # Where the class shares tip the balance, they and any votes are the crowd's evidence.
        tipped = leads.max(axis=0) <= 0
        names[tipped] = np.where(np.isin(rows[tipped], votes.task), CROWD, "none").astype(object)
    else:
        names = np.full(votes.n_tasks, "none", object)
        for model in votes.models.values():
            names[covered(model)] = "models"
        names[votes.task] = CROWD
    if votes.values is not None:  # a model that only moves the score has not decided the label
        counts = votes.support.sum(axis=1, keepdims=True)
        alone = answers_of(votes.support / np.where(counts, counts, np.nan), votes.values)
        names[alone == labels] = CROWD
    names[votes.known != NO_LABEL] = "known"
    names[votes.task[np.isin(votes.pool[votes.worker], votes.expert_pools)]] = "expert"
    return list(names)


def worth_of_models(votes: Votes, estimate: Estimate, sample: Ints) -> list[dict[str, Any]]:
    """A row for each model, and for the features. What the job has not shown is None.

    Accuracy is counted, and not fitted, so no prior is in it. `sample` has the known tasks that
    pass as random.
    """
    if not votes.models and votes.features is None:
        return []
    found, (task, label) = [], _crowds_votes(votes)
    tested = votes.known != NO_LABEL
    tested[task] = True
    majority = np.where(votes.known == NO_LABEL, _majority(task, label, votes), NO_LABEL)
    sources = {**votes.models, **({} if votes.features is None else {FEATURES: votes.features})}
    for name, rows in sources.items():
        tasks, worth = covered(rows), estimate.worth.get(name)
        shown = tested[tasks].sum() >= min(FEWEST_SAMPLED, len(tasks))
        # Features give no answer of their own.
        said = (
            answers_of(rows, votes.values)
            if name in votes.models
            else np.full(votes.n_tasks, NO_LABEL)
        )
        compared = (said != NO_LABEL) & (majority != NO_LABEL)
        if votes.values is not None and name in votes.models:  # a near miss is no clash
            clashes = np.abs(votes.values[said] - votes.values[majority]) > _near(votes.values)
            fit = measured_ratings(votes, rows @ votes.values, sample)
        else:
            clashes, fit = said != majority, {}
        found.append(
            {
                "name": name,
                "tasks": len(tasks),
                **measured_accuracy(votes, said, sample, votes.known[sample]),
                **fit,
                "weight": round(worth.weight, 4) if worth and shown else None,
                "clashes": int(clashes[compared].sum()),
                "tasks_with_majority": int(compared.sum()),
            }
        )
    return found


def measured_accuracy(votes: Votes, said: Ints, sample: Ints, truth: Ints) -> dict[str, Any]:
    """How often a model `said` the `truth` of a random `sample`, or else what a person said."""
    against, right = "known", 1.0 * (said[sample] == truth)[said[sample] != NO_LABEL]
    if len(right) < FEWEST_SAMPLED:
        task, label = _crowds_votes(votes)
        counts, alike = (
            np.bincount(t, minlength=len(said)) for t in (task, task[said[task] == label])
        )
        # Each task counts once, as its votes are not independent.
        against, right = "votes", (alike / np.maximum(counts, 1))[(counts > 0) & (said != NO_LABEL)]
    if len(right) < FEWEST_SAMPLED:
        return {"accuracy": None, "interval": None, "measured_against": None, "measured_on": 0}
    return {
        "accuracy": round(share := float(right.mean()), 4),
        "interval": [round(end, 4) for end in share_interval(share, len(right))],
        "measured_against": against,
        "measured_on": len(right),
    }


def measured_ratings(votes: Votes, ratings: Floats, sample: Ints) -> dict[str, float | None]:
    """A model's `correlation` with a random `sample` of known labels, or else with one vote, and
    its `lean` above them. Unlike accuracy, these tell a wrong level from a wrong order.
    """
    assert votes.values is not None
    task = sample[~np.isnan(ratings[sample])]
    label = votes.known[task]
    if len(task) < FEWEST_SAMPLED:
        task, label = _crowds_votes(votes)
        task, label = (column[~np.isnan(ratings[task])] for column in (task, label))
    if np.count_nonzero(counts := np.bincount(task)) < FEWEST_SAMPLED:
        return {"correlation": None, "lean": None}
    pairs, weights = np.array([ratings[task], votes.values[label]]), 1 / counts[task]
    spread = np.cov(pairs, aweights=weights)
    both = np.sqrt(spread[0, 0] * spread[1, 1])
    return {
        "correlation": round(float(spread[0, 1] / both), 4) if both > 1e-9 else 0.0,
        "lean": round(float(np.average(pairs[0] - pairs[1], weights=weights)), 4),
    }


def with_true_accuracy(
    models: Sequence[dict[str, Any]], votes: Votes, truth: Ints
) -> list[dict[str, Any]]:
    """The rows of `worth_of_models`, each with its score on the tasks that have `truth`."""

    def score(name: str) -> float | None:
        said = answers_of(votes.models[name], votes.values)
        right = (said == truth)[(said != NO_LABEL) & (truth != NO_LABEL)]
        return round(float(right.mean()), 4) if len(right) else None

    scores = {name: score(name) for name in votes.models}
    return [model | {"true_accuracy": scores.get(model["name"])} for model in models]


def answers_of(probabilities: Floats, values: Floats | None = None) -> Ints:
    """A model's label for each task, or NO_LABEL. On a scale it is the nearest to its rating."""
    if values is None:
        labels = probabilities.argmax(axis=1)
    else:
        labels = np.searchsorted((values[1:] + values[:-1]) / 2, probabilities @ values)
    return np.where(np.isnan(probabilities[:, 0]), NO_LABEL, labels)


def _near(values: Floats) -> float:
    """One step, or a quarter of a scale that has many."""
    return float(max(np.diff(values).max(initial=0) * (len(values) > 2), np.ptp(values) / 4)) + 1e-9


def _crowds_votes(votes: Votes) -> tuple[Ints, Ints]:
    crowd = ~np.isin(votes.pool, votes.expert_pools)[votes.worker]
    return votes.task[crowd], votes.label[crowd]


def _majority(task: Ints, label: Ints, votes: Votes) -> Ints:
    """For each task, the label that has over half of its votes, or NO_LABEL."""
    pairs, times = np.unique(task.astype(np.int64) * votes.n_classes + label, return_counts=True)
    tasks, labels = np.divmod(pairs, votes.n_classes)
    wins, majority = 2 * times > np.bincount(task)[tasks], np.full(votes.n_tasks, NO_LABEL)
    majority[tasks[wins]] = labels[wins]
    return majority
