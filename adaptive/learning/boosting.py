"""Boosting by a majority of three (Schapire 1990)."""

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.learning.learner import Classifier


def majority_of_three(first: Classifier, second: Classifier, third: Classifier) -> Classifier:
    """If each errs with chance p on its own distribution, this errs with at most 3p² − 2p³."""
    return lambda features: (first(features) + second(features) + third(features)) // 2


def balanced(wrong: Ints, right: Ints) -> Ints:
    """Every example of both sets, with the smaller set repeated until they weigh the same."""
    size = max(len(wrong), len(right))
    return np.concatenate([np.resize(side, size) for side in (wrong, right) if len(side)])


def resampled(wrong: Ints, right: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Draws with replacement, half from each set."""
    half = (size + 1) // 2
    return np.concatenate([rng.choice(side, half) for side in (wrong, right) if len(side)])
