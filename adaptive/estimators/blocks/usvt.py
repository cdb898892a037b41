"""Universal singular value thresholding (Chatterjee 2015)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats
from adaptive.data.limits import MAX_BLOCK_SIDE
from adaptive.data.settings import NonNegative, settings
from adaptive.estimators.blocks.block import BlockEstimator


@settings
class Usvt(BlockEstimator):
    """Keeps singular values above `threshold` × √(L p_obs), where L is the longer side.

    The textbook rule is `min_rank=0, fallback=false`. It zeroes most small blocks.
    """

    threshold: NonNegative = 2.01
    min_rank: Annotated[int, Field(strict=True, ge=0, le=MAX_BLOCK_SIDE)] = 1

    def denoise(self, matrix: Floats, p_obs: float) -> Floats:
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
        above = int((values >= self.threshold * np.sqrt(max(matrix.shape) * p_obs)).sum())
        rank = max(above, self.min_rank)
        estimate: Floats = (left[:, :rank] * values[:rank]) @ right[:rank]
        return estimate
