"""Fitting a model pool to each model's answers on a pilot."""

import re
from collections.abc import Iterable
from itertools import combinations, count

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import brentq, least_squares
from scipy.special import softmax

from adaptive.data.arrays import Floats
from adaptive.supplies.draws import stream
from adaptive.supplies.marketplace.crowds.fitted import MOST_CORRELATION, chance_right
from adaptive.supplies.marketplace.models import sharpness_for, signal_for
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.pilot.skill import Skill

_NODES, _WEIGHTS = hermegauss(80)
_OVERCONFIDENCE = (0.05, 20.0)
_SCORES_DRAWN = 40_000
_LEAST_HARDNESS = 0.02  # with less, the crowd finds no tasks hard, and there is nothing to share


def fit_models(pilot: Pilot, skill: Skill, question: int = 0) -> dict[str, dict[str, float | bool]]:
    """The measured keys of each pool, by its name, for a question with no order."""
    if not pilot.answers:
        return {}
    (truth, weight), votes = pilot.truth_of(question), pilot.table.votes(question)
    counts = pilot.table.questions[question].counts.values
    crowd = np.bincount(votes.task, votes.label == truth[votes.task], len(counts)) / counts.clip(1)
    hardness = float(skill.task_correlation @ skill.class_shares)
    answers = [each[question] for each in pilot.answers.values()]
    weights = [weight * ~np.isnan(rows[:, 0]) for rows in answers]
    rights = [1.0 * (rows.argmax(axis=1) == truth) for rows in answers]
    fitted: dict[str, dict[str, float | bool]] = {}
    for name, rows, right, counted, shared in zip(
        pool_names(pilot.answers),
        answers,
        rights,
        weights,
        _shared_errors(rights, weights),
        strict=True,
    ):
        if not counted.any():  # it skips this question
            fitted[name] = {"accuracy": round(1 / rows.shape[1] + 0.001, 3)}
            continue
        accuracy, top = float(np.average(right, weights=counted)), rows.max(axis=1)[counted > 0]
        # A vote and the model are both tied to the task's hardness, so their correlations multiply.
        tied = _correlation(right, crowd, counted * (counts > 0)) ** 2 / max(
            hardness, _LEAST_HARDNESS
        )
        tied = min(tied, 1.0) * (hardness >= _LEAST_HARDNESS)
        shared = max(shared, tied)
        stated = float(np.average(top, weights=counted[counted > 0]))
        fitted[name] = {
            "accuracy": round(accuracy, 3),
            **(
                {"overconfidence": _overconfidence(stated, accuracy, rows.shape[1])}
                if np.ptp(top) > 1e-6
                else {"labels_only": True}
            ),
            "shared_errors": round(shared, 3),
            "shared_with_crowd": round(tied / shared, 3) if shared else 0.0,
        }
    return fitted


def pool_names(models: Iterable[str]) -> list[str]:
    """Plain enough for a table's name and a dotted key, which `gpt-4.1` is not."""
    names: list[str] = []
    for model in models:
        plain = re.sub(r"[^A-Za-z0-9_-]", "-", model)
        tries = (plain if n == 1 else f"{plain}-{n}" for n in count(1))
        names.append(next(name for name in tries if name not in names))
    return names


def _correlation(one: Floats, other: Floats, weight: Floats) -> float:
    """Of the normal variables that would make two sources right together as often as they are."""
    if not weight.any():
        return 0.0
    means: Floats = np.average([one, other, one * other], axis=1, weights=weight)

    def excess(correlation: float) -> float:
        together = chance_right(means[:2, None], correlation, _NODES).prod(axis=0)
        return float(np.average(together, weights=_WEIGHTS) - means[2])

    if excess(0) >= -1e-8:
        return 0.0
    return float(brentq(excess, 0, MOST_CORRELATION)) if excess(MOST_CORRELATION) > 0 else 1.0


def _shared_errors(rights: list[Floats], weights: list[Floats]) -> list[float]:
    """One common factor, whose squared loadings best give each pair's correlation."""
    pairs = list(combinations(range(len(rights)), 2))
    seen = [_correlation(rights[a], rights[b], weights[a] * (weights[b] > 0)) for a, b in pairs]
    if len(pairs) < 2:
        return (seen or [0.0]) * len(rights)
    first, second = np.transpose(pairs)
    start = np.full(len(rights), 0.5)
    fit = least_squares(
        lambda loading: loading[first] * loading[second] - seen, start, bounds=(0, 1)
    )
    return list((fit.x**2).tolist())


def _overconfidence(stated: float, accuracy: float, n_classes: int) -> float:
    """That at which a simulated model of this accuracy states the same mean confidence."""
    scores = stream(0, "model scores").standard_normal((_SCORES_DRAWN // n_classes, n_classes))
    scores[:, 0] += (signal := signal_for(accuracy, n_classes))
    factors = np.geomspace(*_OVERCONFIDENCE, 40)
    means = [softmax(sharpness_for(signal, f) * scores, axis=1).max(axis=1).mean() for f in factors]
    return round(float(np.interp(stated, means, factors)), 2)
