"""Measuring how fast a pilot's workers answered, how long they stayed, and how often they came."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints

_BREAK = 30 * 60.0  # a longer pause ends a visit
_FEWEST_TIMES = 10
_FEWEST_VISITS = 5


class Speed(NamedTuple):
    """A log-normal spread of seconds for an answer."""

    median: float
    log_sd_between: float
    log_sd_within: float


@dataclass(frozen=True)
class Visits:
    per_hour: float
    burstiness: float
    mean_answers: float
    page_size: int
    seconds: Floats  # for each vote, from the pause before its page; NaN at the start of a visit


def load_log_sd(worker: Ints) -> float:
    """Of the log-normal spread that has the same mean and mean square as the workers' loads."""
    loads = np.unique(worker, return_counts=True)[1].astype(float)
    return float(np.sqrt(max(np.log(np.mean(loads**2) / loads.mean() ** 2), 0)))


def measure_speed(worker: Ints, seconds: Floats) -> Speed | None:
    """A one-way analysis of variance of the log times. None with too few of them."""
    timed = seconds > 0
    if timed.sum() < _FEWEST_TIMES:
        return None
    logs = np.log(seconds[timed])
    _, who, counts = np.unique(worker[timed], return_inverse=True, return_counts=True)
    means = np.bincount(who, logs) / counts
    within = np.square(logs - means[who]).sum() / max(len(logs) - len(counts), 1)
    # The mean of a worker with few answers is noisy, which must not count as a difference.
    between = max(logs.var() - within, 0)
    return Speed(float(np.exp(logs.mean())), float(between**0.5), float(within**0.5))


def measure_visits(worker: Ints, finished_at: Floats) -> Visits | None:
    """Votes of one worker with the same time are a page. None with too few visits."""
    order = np.lexsort((finished_at, worker))
    order = order[~np.isnan(finished_at[order])]
    who, time = worker[order], finished_at[order]
    pause = np.diff(time, prepend=-np.inf)
    opens_visit = (np.diff(who, prepend=-1) != 0) | (pause > _BREAK)
    starts = np.sort(time[opens_visit])
    if len(starts) < _FEWEST_VISITS or starts[0] == starts[-1]:
        return None
    opens_page = opens_visit | (pause > 0)
    page = opens_page.cumsum() - 1
    sizes = np.bincount(page)
    seconds = np.full(len(worker), np.nan)
    seconds[order] = (np.where(opens_visit, np.nan, pause)[opens_page] / sizes)[page]
    gaps = np.diff(starts)
    return Visits(
        per_hour=float(3600 / gaps.mean()),
        burstiness=float(gaps.std() / gaps.mean()),
        mean_answers=len(order) / len(starts),
        page_size=int(np.median(sizes)),
        seconds=seconds,
    )
