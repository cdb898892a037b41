"""FILTER as a random walk.

Votes are drawn one at a time. A task leaves as soon as most of its votes agree with the
hypothesis, and is kept if that has not happened after N.
"""

from dataclasses import dataclass

import numpy as np

MAX_QUERIES = 401


@dataclass(frozen=True)
class Walk:
    kept: float
    mean_queries: float


def filter_walk(queries: int, agreement: float) -> Walk:
    """Exact, for votes that each agree with the hypothesis with probability `agreement`."""
    behind = np.zeros(queries + 2)  # chance of still walking, by how far the hypothesis trails
    behind[0] = 1.0
    mean = 0.0
    for _ in range(queries):
        mean += behind.sum()
        step = np.zeros_like(behind)
        step[:-1] += agreement * behind[1:]
        step[1:] += (1 - agreement) * behind[:-1]
        behind = step
    return Walk(float(behind.sum()), mean)


def filter_queries(accuracy: float, false_alarms: float) -> int:
    """FILTER's N: the least odd number that keeps at most this share of right hypotheses."""
    low, high = 0, MAX_QUERIES // 2
    while low < high:
        middle = (low + high) // 2
        if filter_walk(2 * middle + 1, accuracy).kept <= false_alarms:
            high = middle
        else:
            low = middle + 1
    return 2 * low + 1
