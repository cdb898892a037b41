"""Whether some of a job's tasks pass as a random sample of all of them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Ints

FEWEST_SAMPLED = 30  # tasks. Fewer say too little, and could be anything without failing a test

_SHUFFLES = 1_999
_TRACE = 0.05  # the level of each test for corrections
_OF_CLAIM, _OF_CLAIM_IF_DOUBTFUL = 0.5, 0.85
_MOST_TASKS = 2_000  # on each side, which bounds the time
_NEGLIGIBLE = 0.05  # standard deviations between the sample's mean and that of all tasks


class Imbalance(NamedTuple):
    """A trait, and its mean over the chosen tasks and over the rest."""

    trait: str
    chosen: float
    rest: float


def imbalance(
    traits: Mapping[str, Floats],
    chosen: NDArray[np.bool_],
    level: float = 0.01,
    negligible: float = _NEGLIGIBLE,
) -> Imbalance | None:
    """The trait in which the chosen tasks differ most from the rest, if chance cannot explain it.

    Each trait has a value for each task, or NaN. This is a two-sided permutation test of the
    largest standardised gap, so a random sample fails with a chance of at most `level`, however
    many traits there are. A gap of up to `negligible` standard deviations is let pass.
    """
    if chosen.all() or not chosen.any():
        return None
    large = {
        n for n, values in traits.items() if abs(_standardised(values)[chosen].mean()) > negligible
    }
    if not large:
        return None
    rng = np.random.default_rng(0)
    inside, outside = (rng.permutation(np.flatnonzero(s))[:_MOST_TASKS] for s in (chosen, ~chosen))
    tasks = np.append(inside, outside)
    scores = np.column_stack([_standardised(values[tasks]) for values in traits.values()])
    gaps = np.abs(scores[: len(inside)].sum(axis=0))
    shuffled = (rng.permutation(len(tasks)) < len(inside) for _ in range(_SHUFFLES))
    by_chance = np.array([np.abs(sample @ scores).max() for sample in shuffled])
    for column in np.argsort(-gaps, stable=True):
        if (1 + np.sum(by_chance >= gaps[column] - 1e-9)) / (1 + _SHUFFLES) > level:
            break
        name = [*traits][column]
        if name in large:
            return Imbalance(name, *(float(np.nanmean(traits[name][s])) for s in (chosen, ~chosen)))
    return None


def look_like_corrections(
    right: Floats, claimed: float, sureness: Floats, chosen: NDArray[np.bool_]
) -> bool:
    """Whether the chosen tasks were picked for being wrong. `right` has an entry for each of them.

    Their labels are then right credibly less than half as often as `claimed`. A crowd that shares
    its errors falls short too, but not so far. Corrections mixed with other tasks fall less short,
    but are also low in `sureness` among all the tasks, since errors tend to be.
    """
    from scipy.special import bdtr, ndtr

    doubtful = ndtr(_standardised(sureness)[chosen].sum() / np.sqrt(len(right))) < _TRACE
    least = claimed * (_OF_CLAIM_IF_DOUBTFUL if doubtful else _OF_CLAIM)
    return bool(bdtr(round(right.sum()), len(right), least) < _TRACE)


def ranks(values: Floats) -> Floats:
    """Equal values share their rank, and NaN stays NaN."""
    values = values.round(6)
    ordered = np.sort(values)
    middle = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2
    return np.where(np.isnan(values), np.nan, middle)


def vote_traits(task: Ints, label: Ints, n_tasks: int, classes: list[str]) -> dict[str, Floats]:
    """What the votes show about each task without its truth: how hard it is, and its class."""
    votes = np.bincount(task, minlength=n_tasks).astype(float)
    some, pairs = np.where(votes, votes, np.nan), np.where(votes > 1, votes * (votes - 1), np.nan)
    alike, shares = np.zeros(n_tasks), {}
    for number, name in enumerate(classes):
        count = np.bincount(task[label == number], minlength=n_tasks)
        alike += count * (count - 1)
        shares[f"the share of votes for {name!r}"] = count / some
    return {"agreement between votes": alike / pairs, "the number of votes": votes, **shares}


def _standardised(values: Floats) -> Floats:
    """A missing value counts as the mean."""
    seen = values[~np.isnan(values)].astype(float)
    if not len(seen) or np.ptp(seen) < 1e-6:
        return np.zeros(len(values))
    return np.asarray(np.nan_to_num((values - seen.mean()) / seen.std()))
