"""What a finished job says about each of the crowd's workers."""

from typing import Any

import numpy as np

from adaptive.engine.labels import Labels
from adaptive.estimators.auto import Auto
from adaptive.estimators.beliefs import Beliefs, checked_fit
from adaptive.theory.spammers import likely_spammers

_MOST_CELLS = 1_000_000  # votes × classes, for a fit that the job itself does not need


def appraise(beliefs: Beliefs, labels: Labels) -> dict[str, Any]:
    """Columns by worker. Skill comes from `auto` whatever made the labels, as in `aggregate`."""
    votes, names = beliefs.table.votes(), beliefs.table.sources
    crowd = ~np.isin(votes.pool, votes.expert_pools)[votes.worker]
    if votes.n_classes < 2 or not crowd.any():
        return {}
    if isinstance(beliefs.estimator, Auto):
        skill = beliefs.current(may_refit=False).skill
    elif len(votes.task) * votes.n_classes <= _MOST_CELLS:
        skill = checked_fit(Auto(), votes, None).skill
    else:
        return {}
    worker, truth = votes.worker[crowd], labels.label_index[votes.task[crowd]]
    spammer = likely_spammers(worker, truth, skill, votes.n_classes)
    voters = np.flatnonzero(np.bincount(worker))
    return {
        "worker": [names[who] for who in voters.tolist()],
        "skill": skill[voters].astype(float).round(4),
        "likely_spammer": spammer[voters],
    }
