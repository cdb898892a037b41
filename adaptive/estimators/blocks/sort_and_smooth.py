"""Sorting and smoothing (Chan and Airoldi 2014)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import Count, NonNegative, settings
from adaptive.estimators.blocks.block import BlockEstimator
from adaptive.estimators.blocks.cell_means import cell_means

_STEPS = 30


@settings
class SortAndSmooth(BlockEstimator):
    """Sorts rows and columns by their sums, averages over bins, and lowers the total variation.

    Mixed answers cancel in column sums, so each row is first turned to its majority sign. The
    smoothed rows then nearly all keep that sign, so `realign` rounds reconsider it beforehand.
    """

    bin_size: Count | None = None  # ln n along a side of n
    smoothing: NonNegative = 0.5  # in standard deviations of a bin's noise
    realign: Annotated[int, Field(strict=True, ge=0, le=100)] = 2

    def denoise(self, matrix: Floats, p_obs: float) -> Floats:
        signs = _row_signs(matrix, self.realign)
        estimate = np.zeros(matrix.shape)
        signed = np.flatnonzero(signs)
        if signed.size:
            turn = signs[signed, None]
            estimate[signed] = turn * self._smooth(turn * matrix[signed], p_obs)
        return estimate

    def _smooth(self, aligned: Floats, p_obs: float) -> Floats:
        rows, columns = self._bins(aligned.sum(axis=1)), self._bins(aligned.sum(axis=0))
        histogram = cell_means(aligned, rows, columns)
        noise = np.sqrt(p_obs * histogram.size / aligned.size)
        histogram = lower_variation(histogram, self.smoothing * noise)
        smooth: Floats = histogram[np.ix_(rows, columns)]
        return smooth

    def _bins(self, sums: Floats) -> Ints:
        n = len(sums)
        count = max(1, n // (self.bin_size or max(1, round(np.log(n)))))
        bins: Ints = sums.argsort(kind="stable").argsort() * count // n
        return bins


def _row_signs(matrix: Floats, rounds: int) -> Floats:
    """Majority signs, revised by weighing each worker by their agreement on the other rows.

    With its own row counted, a vote would confirm itself.
    """
    signs: Floats = np.sign(matrix.sum(axis=1).round(9))
    for _ in range(rounds):
        aligned = signs[:, None] * matrix
        weighed = (matrix * (aligned.sum(axis=0) - aligned)).sum(axis=1).round(9)
        signs = np.where(weighed == 0, signs, np.sign(weighed))
    return signs


def lower_variation(image: Floats, weight: float) -> Floats:
    """Approaches the x that minimises ‖x − image‖²/2 + weight × Σ|steps between adjacent cells|,
    by projected gradient on the dual, whose variables are flows between those cells."""
    down, across = np.zeros_like(image[1:]), np.zeros_like(image[:, 1:])
    smooth = image
    for _ in range(_STEPS):
        down = (down + (smooth[1:] - smooth[:-1]) / 5).clip(-weight, weight)
        across = (across + (smooth[:, 1:] - smooth[:, :-1]) / 5).clip(-weight, weight)
        smooth = image.copy()
        smooth[:-1] += down
        smooth[1:] -= down
        smooth[:, :-1] += across
        smooth[:, 1:] -= across
    return smooth
