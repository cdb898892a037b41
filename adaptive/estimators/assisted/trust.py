"""How far to trust each source.

The sources' weighted scores give a task's class. The crowd sees that class, or with the chance
`astray` one at random, and its votes are about what it sees. Votes show how often the sources and
the crowd differ, but not which of them is wrong. Known labels do, and without them the priors.
"""

from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints, softmax
from adaptive.data.votes import NO_LABEL

_ASTRAY, _ASTRAY_TASKS = 0.06, 3.0  # its prior, and what that is worth in tasks
_PULL_ON_TOTAL, _PULL_ON_SHARES, _PULL_ON_FEATURES = 4.0, 20.0, 1.0
_MOST_FROM_VOTES = 500  # tasks. Beyond that, the flaws of this model would outweigh known labels
_SAMPLE = 4_000


class Trust(NamedTuple):
    weights: Floats
    astray: float


def as_evidence(seen: Floats, astray: float) -> Floats:
    """From the votes' chance for each class that the crowd may see, to that for each true one."""
    return np.asarray((1 - astray) * seen + astray / seen.shape[-1])


def fit_trust(
    scores: Floats, base: Floats, seen: Floats, voted: Ints, known: Ints, start: Floats
) -> Trust:
    """`scores` is tasks × classes × sources. The models `start` there, and features follow them."""
    from scipy.optimize import minimize  # slow to load, and only jobs with models need it

    n_classes, n_models = seen.shape[1], len(start)
    checked = np.flatnonzero(known != NO_LABEL)
    voted, checked = (tasks[:: len(tasks) // _SAMPLE + 1] for tasks in (voted, checked))
    worth = min(1, _MOST_FROM_VOTES / max(len(voted), 1))
    # Tasks run along the last axis, where NumPy is quickest.
    x_voted, x_checked, seen_voted, seen_checked, truth = (
        np.ascontiguousarray(table.T, float)
        for table in (
            scores[voted],
            scores[checked],
            seen[voted],
            seen[checked],
            np.eye(n_classes)[known[checked]],
        )
    )
    x_voted, x_checked = (x.reshape(len(x), n_classes * x.shape[2]) for x in (x_voted, x_checked))
    centre = np.append(start, np.ones(scores.shape[2] - n_models))
    pull = np.eye(len(centre)) * _PULL_ON_FEATURES
    even = np.full((n_models, n_models), 1 / max(n_models, 1))
    pull[:n_models, :n_models] = _PULL_ON_TOTAL + _PULL_ON_SHARES * (np.eye(n_models) - even)

    def loss(point: Floats) -> tuple[float, Floats]:
        weights, astray = point[:-1], float(point[-1])
        prior = softmax((weights @ x_voted).reshape(seen_voted.shape).T + base).T
        joint = prior * as_evidence(seen_voted.T, astray).T
        chance = joint.sum(axis=0)
        fit = worth * np.log(chance).sum()
        by_weight = worth * (x_voted @ (joint / chance - prior).ravel())
        by_astray = worth * (prior * (1 / n_classes - seen_voted) / chance).sum()

        # Given the votes, so that it matters little if these tasks were chosen for their doubt.
        evidence = as_evidence(seen_checked.T, astray).T
        lead = (weights @ x_checked).reshape(truth.shape) + np.log(evidence)
        posterior = softmax(lead.T + base).T
        fit += np.log((posterior * truth).sum(axis=0) + 1e-300).sum()
        by_weight += x_checked @ (truth - posterior).ravel()
        by_astray += ((truth - posterior) * (1 / n_classes - seen_checked) / evidence).sum()

        fit -= (weights - centre) @ (pulled := pull @ (weights - centre)) / 2
        fit += _ASTRAY_TASKS * (_ASTRAY * np.log(astray) + (1 - _ASTRAY) * np.log(1 - astray))
        by_astray += _ASTRAY_TASKS * (_ASTRAY / astray - (1 - _ASTRAY) / (1 - astray))
        return -float(fit), -np.append(by_weight - pulled, by_astray)

    # Features learn from the crowd, so alone they cannot show where it goes astray.
    bounds = [(0, 10)] * len(centre) + [(1e-3, 0.99 if n_models else 1e-3)]
    point = minimize(loss, [*centre, _ASTRAY], jac=True, method="L-BFGS-B", bounds=bounds).x
    return Trust(point[:-1], float(point[-1]))
