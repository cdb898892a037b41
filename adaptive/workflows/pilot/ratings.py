"""Fitting raters and models to ratings of tasks whose place on the scale is given, in steps."""

from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.supplies.draws import stream

_DRAWS = 20_000
_ITERATIONS = 25
_LEAST_NOISE = 0.05
_WIDEST_SPREAD = 0.5  # of workers' noises, as a share of their mean
_MOST_LOADING = 0.95


class Raters(NamedTuple):
    """A vote is the class nearest to the truth, plus a task's and a worker's lean, plus noise."""

    lean: float
    lean_sd: float
    task_lean_sd: float
    noise_low: float
    noise_high: float


def fit_raters(task: Ints, worker: Ints, label: Ints, truth: Ints, n_classes: int) -> Raters:
    """By simulated moments, since rounding and the scale's ends hide part of every error.

    `truth` is for each vote. The moments are the errors' mean and variance, and the covariance of
    two errors of one worker, and of two on one task.
    """
    error = (label - truth).astype(float)
    # The ends pull errors inwards, which is no lean of the task's.
    own = error - (np.bincount(truth, error) / np.bincount(truth).clip(1))[truth]
    of_worker, of_task = _covariance(worker, own), _covariance(task, own)
    rest = own - (np.bincount(worker, own) / (np.bincount(worker) + 1))[worker]
    unevenness = _covariance(worker, rest**2 - rest.var()) ** 0.5 / (2 * rest.var() + 1e-9)
    half_width = 3**0.5 * min(unevenness, _WIDEST_SPREAD)

    rng = stream(0, "pilot ratings")
    places, normal = rng.choice(truth, _DRAWS), rng.standard_normal((3, 2, _DRAWS))
    sizes = 1 + half_width * rng.uniform(-1, 1, (2, _DRAWS))
    wanted = np.array([of_worker, of_task, max(own.var() - of_worker - of_task, 0)])
    lean, variances, reach = float(error.mean()), wanted.clip(_LEAST_NOISE**2), n_classes - 1
    counts = np.bincount(places).clip(1)

    def errors(who: int, which: int, time: int) -> tuple[float, Floats]:
        parts = (normal[0, who], normal[1, which], normal[2, time] * sizes[who])
        drawn = (places + lean + variances**0.5 @ parts).round().clip(0, reach) - places
        return float(drawn.mean()), drawn - (np.bincount(places, drawn) / counts)[places]

    for _ in range(_ITERATIONS):
        mean, first = errors(0, 0, 0)
        shared = [np.mean(first * errors(*other)[1]) for other in ((0, 1, 1), (1, 0, 1))]
        seen = np.array([*shared, first.var() - sum(shared)])
        ratio = np.clip((wanted + 1e-3) / (seen.clip(0) + 1e-3), 0.5, 2)
        variances = np.minimum(variances * ratio**0.5, reach**2)
        lean = float(np.clip(lean + error.mean() - mean, -reach, reach))
    lean_sd, task_sd, noise = (variances**0.5).tolist()
    noise = max(noise, _LEAST_NOISE)
    fitted = (lean, lean_sd, task_sd, noise * (1 - half_width), noise * (1 + half_width))
    return Raters(*(round(float(value), 3) for value in fitted))


def _covariance(group: Ints, centred: Floats) -> float:
    """Of two different values in one group. It is 0 if it seems negative, or there is no pair."""
    sizes, totals = np.bincount(group), np.bincount(group, centred)
    pairs = sizes @ (sizes - 1)
    return max(float((totals @ totals - centred @ centred) / pairs), 0.0) if pairs else 0.0


def fit_rating_model(
    rating: Floats, truth: Ints, n_classes: int
) -> tuple[dict[str, float], Floats]:
    """A straight line about the scale's middle, and each task's residual. NaN is no rating."""
    given, middle = ~np.isnan(rating), (n_classes - 1) / 2
    if given.sum() < 3:
        return {"bias": 0.0, "slope": 0.0, "noise": 1.0}, np.full(len(rating), np.nan)
    x, y = truth[given] - middle, rating[given] - middle
    slope = max(float(np.cov(x, y, ddof=0)[0, 1] / x.var()), 0.0) if x.var() else 1.0
    bias = float(y.mean() - slope * x.mean())
    residual = rating - middle - bias - slope * (truth - middle)
    line = {"bias": bias, "slope": slope, "noise": max(float(np.nanstd(residual)), _LEAST_NOISE)}
    return {key: round(value, 3) for key, value in line.items()}, residual


def loadings(columns: Floats) -> Floats:
    """Each column's correlation with one common factor, by principal axes. NaN is a gap."""
    if columns.shape[1] < 2:
        return np.zeros(columns.shape[1])
    centred = np.ma.masked_invalid(columns).anom(axis=0).filled(0)
    unit = centred / np.linalg.norm(centred, axis=0).clip(1e-9)
    correlation, loading = unit.T @ unit, np.full(columns.shape[1], 0.5)
    for _ in range(_ITERATIONS):
        np.fill_diagonal(correlation, loading**2)
        sizes, vectors = np.linalg.eigh(correlation)
        loading = (vectors[:, -1] * max(sizes[-1], 0) ** 0.5).clip(-_MOST_LOADING, _MOST_LOADING)
    return loading if loading.sum() >= 0 else -loading
