"""A block of votes, and what an estimator makes of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adaptive.data.arrays import Floats, Ints, top_gap


@dataclass(frozen=True)
class Block:
    """The votes of one worker batch on one task batch. Rows and columns are numbered from 0."""

    row: Ints
    column: Ints
    label: Ints
    shape: tuple[int, int]
    n_classes: int
    p_obs: float

    def matrices(self) -> Floats:
        """M for each class: 1 for a vote for it, −1/(K−1) for one against, and 0 for none.

        A guess then averages 0. With two classes, the second one's matrix is the paper's.
        """
        matrices = np.zeros((self.n_classes, *self.shape))
        matrices[:, self.row, self.column] = -1 / max(self.n_classes - 1, 1)
        matrices[self.label, self.row, self.column] = 1
        return matrices


@dataclass(frozen=True)
class BlockEstimate:
    """`denoised` is None where the raw votes were kept, and `fallback` says why."""

    block: Block
    denoised: Floats | None
    fallback: str | None = None
    # The summed evidence that workers differ, and the blocks so far that it comes from.
    difference: tuple[float, int] = (0.0, 0)

    @cached_property
    def g_hat(self) -> Floats:
        """Ĝ for each class: classes × tasks × workers."""
        return self.block.matrices() if self.denoised is None else self.denoised

    @property
    def support(self) -> Floats:
        """Tasks × classes: the row sums of Ĝ, on the scale of vote counts."""
        n_classes = self.block.n_classes
        votes = np.bincount(self.block.row, minlength=self.block.shape[0])[:, None]
        support: Floats = (self.g_hat.sum(axis=2).T * (n_classes - 1) + votes) / n_classes
        return support

    @property
    def labels(self) -> Ints:
        labels: Ints = self.support.argmax(axis=1)
        return labels

    @property
    def _advantage(self) -> Floats:
        """Tasks × workers: 2F̂ − 1 for two classes."""
        own = self.g_hat[self.labels, np.arange(self.block.shape[0])]
        advantage: Floats = np.clip(own / self.block.p_obs, -1, 1)
        return advantage

    @property
    def f_hat(self) -> Floats:
        """Tasks × workers: the chance of a right answer, (1 + Diag(â) Ĝ / p_obs) / 2."""
        n_classes = self.block.n_classes
        return np.clip((1 + (n_classes - 1) * self._advantage) / n_classes, 0, 1)

    @property
    def delta_hat(self) -> Floats:
        """Each task's gap, equation 9."""
        return (top_gap(self.support) / (self.block.shape[1] * self.block.p_obs)).clip(0, 1)

    @property
    def sigma2_hat(self) -> Floats:
        """Each task's collective intelligence, equation 10."""
        sigma2: Floats = np.square(self._advantage).mean(axis=1)
        return sigma2
