"""Whole numbers of votes from a fractional budget."""

import numpy as np

from adaptive.data.arrays import Ints


def even_shares(tasks: Ints, mean: float) -> Ints:
    """`mean` rounded down or up, so that the first n tasks never get more than n × mean."""
    shares: Ints = (np.floor((tasks + 1) * mean + 1e-9) - np.floor(tasks * mean + 1e-9)).astype(int)
    return shares
