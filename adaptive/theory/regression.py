"""Predicting people's answers from models' answers, without letting a task predict itself."""

import numpy as np

from adaptive.data.arrays import Floats

# The prior variance of a standardised column's slope, as a share of the noise. All are as likely.
_SPREADS = np.append(0.0, np.geomspace(1e-3, 30, 10))


def predictions(outcomes: Floats, predictors: Floats) -> Floats:
    """A ridge regression of each column of `outcomes`, whose rows are NaN outside the sample.

    The penalty is averaged over by its marginal likelihood, so useless predictors get slopes near
    0 and no choice is left to luck. A sampled task is predicted by slopes fitted without it.
    """
    sampled = ~np.isnan(outcomes[:, 0])
    seen, n = outcomes[sampled], int(sampled.sum())
    centre = seen.mean(axis=0)
    predicted = np.tile(centre, (len(outcomes), 1))
    if n < 3 or not (columns := _standardised(predictors)).size:
        return predicted
    columns -= columns[sampled].mean(axis=0)
    left, sizes, right = np.linalg.svd(columns[sampled], full_matrices=False)
    seen = seen - centre
    along = left.T @ seen
    gains = _gains(sizes**2, along, (seen**2).sum(axis=0), n)
    predicted += columns @ (right.T @ (gains * sizes[:, None] * along))
    leverage = left**2 @ (gains * sizes[:, None] ** 2)
    missed = (outcomes[sampled] - predicted[sampled]) / (1 - 1 / n - leverage)
    # The centre stays that of the whole sample, so that with no model a group has its plain mean.
    predicted[sampled] = outcomes[sampled] - missed + seen / (n - 1)
    return predicted


def _gains(power: Floats, along: Floats, total: Floats, n: int) -> Floats:
    """The posterior mean of 1 / (power + penalty), for each principal axis and each outcome."""
    # Either any axis may matter, or mostly those along which the models agree.
    prior = np.vstack([_SPREADS[:, None] * (power / (power[0] or 1)) ** tilt for tilt in (0, 1)])
    signal = prior * power
    unexplained = np.maximum(total - (signal / (1 + signal)) @ along**2, 1e-300)
    evidence = -(np.log1p(signal).sum(axis=1)[:, None] + (n - 1) * np.log(unexplained)) / 2
    belief = np.exp(evidence - evidence.max(axis=0))
    return np.asarray((prior / (1 + signal)).T @ (belief / belief.sum(axis=0)))


def _standardised(predictors: Floats) -> Floats:
    """A silent model gives its mean, and each pattern of silence is a predictor of its own."""
    columns, silences = [], {}
    for column in np.asarray(predictors, float).T:
        silent = ~np.isfinite(column)
        if silent.all():
            continue
        if silent.any():
            silences[silent.tobytes()] = silent - silent.mean()
            column = np.where(silent, column[~silent].mean(), column)
        if np.ptp(column) > 1e-9 * np.abs(column).max():
            columns.append((column - column.mean()) / column.std())
    return np.array([*columns, *silences.values()]).T
