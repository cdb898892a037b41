"""Which source decided each label, and what each model is worth."""

from typing import Any

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Ints
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.estimator import FEATURES, Estimate

CROWD = "crowd"


def deciders(votes: Votes, estimate: Estimate, labels: Ints) -> list[str] | None:
    """For each task, the source that puts its label furthest ahead. None with only votes."""
    if not votes.models and votes.features is None and (votes.known == NO_LABEL).all():
        return None
    rows = np.arange(votes.n_tasks)
    if sources := estimate.by_source(votes):
        rivals = sum(sources.values(), np.zeros(votes.support.shape))
        rivals[rows, labels] = -np.inf
        rival = rivals.argmax(axis=1)
        leads = np.array([part[rows, labels] - part[rows, rival] for part in sources.values()])
        names = np.array([*sources], object)[leads.argmax(axis=0)]
        # Where the class shares tip the balance, they and any votes are the crowd's evidence.
        tipped = leads.max(axis=0) <= 0
        names[tipped] = np.where(np.isin(rows[tipped], votes.task), CROWD, "none").astype(object)
    else:
        names = np.full(votes.n_tasks, "none", object)
        for model in votes.models.values():
            names[covered(model)] = "models"
        names[votes.task] = CROWD
    names[votes.known != NO_LABEL] = "known"
    names[votes.task[np.isin(votes.pool[votes.worker], votes.expert_pools)]] = "expert"
    return list(names)


def worth_of_models(votes: Votes, estimate: Estimate) -> list[dict[str, Any]]:
    """A row for each model, and for the features. Figures not estimated are None."""
    sources = {**votes.models, **({} if votes.features is None else {FEATURES: votes.features})}
    return [
        {
            "name": name,
            "tasks": len(covered(rows)),
            "accuracy": None if not worth or worth.accuracy is None else round(worth.accuracy, 4),
            "weight": round(worth.weight, 4) if worth else None,
        }
        for name, rows in sources.items()
        for worth in [estimate.worth.get(name)]
    ]
