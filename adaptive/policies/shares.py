"""Whole numbers of votes from a fractional budget."""

import math


def even_share(task: int, mean: float) -> int:
    """`mean` rounded down or up, so that the first n tasks never get more than n × mean."""
    return math.floor((task + 1) * mean + 1e-9) - math.floor(task * mean + 1e-9)
