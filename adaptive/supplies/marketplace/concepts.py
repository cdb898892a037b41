"""The hidden side of a learning problem: examples, and the target that labels them."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats
from adaptive.data.limits import MAX_DIMENSIONS
from adaptive.data.settings import FileName, settings
from adaptive.learning import Classifier
from adaptive.supplies.draws import stream

_USUAL_DIMENSIONS = 5
_USUAL_TEST_EXAMPLES = 200_000
_REFERENCE_EXAMPLES = 4_096


@settings
class LearningSettings:
    concept: Literal["threshold", "rectangle", "halfspace"] = "halfspace"
    dimensions: Annotated[int, Field(strict=True, ge=1, le=MAX_DIMENSIONS)] | None = None
    features: FileName | None = None
    columns: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    test_examples: Annotated[int, Field(strict=True, ge=1, le=10_000_000)] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.features is None:
            if self.columns is not None:
                raise ValueError("columns picks from a file. Name the file in features.")
            self.dimensions = self.dimensions or _USUAL_DIMENSIONS
            self.test_examples = self.test_examples or _USUAL_TEST_EXAMPLES


@dataclass(frozen=True)
class Problem:
    concept: str
    features: Floats  # of the tasks
    fresh: Floats  # never shown to the campaign
    target: Classifier


def make_problem(learning: LearningSettings, count: int, seed: int, rows: Floats | None) -> Problem:
    """Examples are `rows`, of which the last are held out, or else standard normal."""
    held_out, dimensions = learning.test_examples or 1, learning.dimensions or 1
    features: Floats
    fresh: Floats
    if rows is None:
        features = stream(seed, "features").standard_normal((count, dimensions))
        fresh = stream(seed, "fresh examples").standard_normal((held_out, dimensions))
        rows = stream(seed, "reference").standard_normal((_REFERENCE_EXAMPLES, dimensions))
    else:
        features, fresh = rows[:count], rows[-held_out:]
    target = _target(learning.concept, rows, stream(seed, "target"))
    return Problem(learning.concept, features, fresh, target)


def _target(concept: str, reference: Floats, rng: np.random.Generator) -> Classifier:
    """Placed so that about half of `reference` is positive: a rare class is easy to ignore."""
    dimensions = reference.shape[1]
    if concept == "threshold":
        cut = np.quantile(reference[:, 0], rng.uniform(0.3, 0.7))
        return lambda rows: (rows[:, 0] > cut).astype(int)
    if concept == "rectangle":
        side = 0.5 ** (1 / dimensions)
        starts = rng.uniform(0, 1 - side, dimensions)
        pairs = zip(reference.T, starts, strict=True)
        low, high = np.array([np.quantile(column, [at, at + side]) for column, at in pairs]).T
        return lambda rows: np.all((low <= rows) & (rows <= high), axis=1).astype(int)
    spread = reference.std(axis=0)
    weights = rng.standard_normal(dimensions) / np.where(spread > 0, spread, 1)
    offset = np.median(reference @ weights)
    return lambda rows: (rows @ weights > offset).astype(int)
