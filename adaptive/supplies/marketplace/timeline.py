"""What changes in mid-run, and when things arrive at a rate that varies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.demand import Demand
from adaptive.supplies.marketplace.settings import ModelSettings, PoolSettings, TaskSettings

HOUR = 3_600_000  # the clock counts whole milliseconds, so that ties are exact

Hired = TypeVar("Hired", PoolSettings, ModelSettings)
# From a time on: the mean arrivals in an hour, and the relative rate in each hour of a cycle.
Pace = tuple[int, float, Sequence[float] | None]


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each pair is a time and the whole settings from then on, in order of time."""

    tasks: Sequence[tuple[int, TaskSettings]] = ()
    pools: Sequence[tuple[int, PoolSettings | ModelSettings]] = ()
    recorded: Demand | None = None  # the arrivals in a user's file

    def of(self, pool: Hired) -> list[tuple[int, Hired]]:
        """A pool's settings from time 0, and after each of its changes."""
        eras = [(0, pool)]
        for time, new in self.pools:
            if new.name == pool.name and isinstance(new, type(pool)):
                eras.append((time, new))
        return eras

    def at(self, pool: Hired, time: float) -> Hired:
        return next(new for start, new in reversed(self.of(pool)) if start <= time)

    def task_paces(self, tasks: TaskSettings) -> list[Pace]:
        return [(time, new.per_hour, new.profile) for time, new in [(0, tasks), *self.tasks]]


STEADY = Timeline()


def times_of(expected: Floats, paces: Sequence[Pace]) -> Floats:
    """When the expected number of arrivals reaches each of these rising values; inf for never.

    A Poisson stream of rate 1 thus becomes one that follows the paces, and a change leaves the
    arrivals before it as they were.
    """
    times, before = np.full(len(expected), math.inf), 0.0
    ends = [*(start for start, _, _ in paces[1:]), math.inf]
    for (start, per_hour, profile), end in zip(paces, ends, strict=True):
        if per_hour < 1e-9:
            continue
        weights = np.array(profile or [1.0])
        edges = np.append(0, weights.cumsum() / weights.mean())
        begun = _mean_hours(start / HOUR, edges)
        after = before + per_hour * (_mean_hours(end / HOUR, edges) - begun)
        rows = slice(*np.searchsorted(expected, [before, after]))
        hours = begun + (expected[rows] - before) / per_hour
        if profile:
            cycles, rest = np.divmod(hours, edges[-1])
            hour = np.searchsorted(edges, rest, "right") - 1  # never one without arrivals
            hours = cycles * len(weights) + hour + (rest - edges[hour]) / np.diff(edges)[hour]
        times[rows], before = hours * HOUR, after
    return times.round()


def _mean_hours(hours: float, edges: Floats) -> float:
    """How long the mean rate would take to bring what the profile has brought by then."""
    if hours == math.inf:
        return hours
    cycles, rest = divmod(hours, len(edges) - 1)
    return float(cycles * edges[-1] + np.interp(rest, np.arange(len(edges)), edges))
