"""What a finished job says about each of the crowd's workers."""

from typing import Any

import numpy as np

from adaptive.data.state import CampaignState
from adaptive.engine.labels import Labels
from adaptive.estimators.auto import Auto
from adaptive.estimators.beliefs import Beliefs
from adaptive.theory.spammers import likely_spammers

_MOST_CELLS = 1_000_000  # votes × classes, for a fit that the job itself does not need


def appraise(beliefs: Beliefs, state: CampaignState, labels: Labels) -> list[dict[str, Any]]:
    """Skill comes from `auto` whatever made the labels, as it does in `aggregate`."""
    votes = state.store.snapshot()
    crowd = ~np.isin(votes.pool[votes.worker], votes.expert_pools)
    if votes.n_classes < 2 or not crowd.any():
        return []
    if isinstance(beliefs.estimator, Auto):
        skill = beliefs.current(may_refit=False).skill
    elif len(votes.task) * votes.n_classes <= _MOST_CELLS:
        skill = Auto().fit(votes, None).skill
    else:
        return []
    worker, truth = votes.worker[crowd], labels.label_index[votes.task[crowd]]
    spammer = likely_spammers(worker, truth, skill, votes.n_classes)
    return [
        {
            "worker": state.worker_ids[who],
            "skill": round(float(skill[who]), 4),
            "likely_spammer": bool(spammer[who]),
        }
        for who in np.unique(worker).tolist()
    ]
