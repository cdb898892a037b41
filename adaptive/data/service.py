"""How promptly a job's tasks were served, over the whole run and over time.

A task's *turnaround* runs from its arrival to its last answer, and until then it is in the
*backlog*. One that gets no answer is *unserved*: it is late, and waits until the run's end.
"""

from dataclasses import dataclass, field
from itertools import chain, count
from math import ceil

import numpy as np

from adaptive.data.arrays import Floats, Ints

HOUR = 3600
MOST_PRIORITIES = 100  # more are scores rather than classes, and are not told apart
_MOST_STEPS = 96
_STEPS = (60, 300, 900, 1800, HOUR, 2 * HOUR, 6 * HOUR, 12 * HOUR)  # then a day, doubling

Series = list[float | None]


@dataclass(frozen=True)
class Turnaround:
    mean: float
    p50: float
    p95: float


@dataclass(frozen=True)
class Queue:
    """The tasks in the backlog: averaged over time, and at most."""

    mean: float
    max: int


@dataclass(frozen=True)
class Group:
    """The service that the tasks of one priority got."""

    tasks: int
    accuracy: float | None
    turnaround_hours: Turnaround
    on_time_share: float | None
    tasks_unserved: int


@dataclass(frozen=True)
class OverTime:
    """A value for each step, or None. A task counts in the step in which it arrived."""

    step_hours: float
    arrivals: list[int]
    backlog: Series
    turnaround_p95_hours: Series
    on_time_share: Series | None
    accuracy: Series | None
    utilisation: Series | None


@dataclass(frozen=True)
class Service:
    """These fields are keys of a run's summary. A run with no clock has only `tasks_unserved`."""

    turnaround_hours: Turnaround | None = None
    on_time_share: float | None = None
    utilisation: float | None = None
    tasks_unserved: int = 0
    backlog: Queue | None = None
    utilisation_by_pool: dict[str, float | None] = field(default_factory=dict)
    by_priority: dict[str, Group] = field(default_factory=dict)
    over_time: OverTime | None = None


@dataclass(frozen=True)
class Stays:
    """For each task, in seconds. `due` is infinite, and `answered` and `right` NaN, for none."""

    arrival: Floats
    answered: Floats
    due: Floats
    priority: Ints
    right: Floats  # 1 or 0


def service_of(stays: Stays, end: float) -> Service:
    """All but the utilisation, for a run that went from time 0 to `end`."""
    if not len(arrival := stays.arrival):
        return Service()
    unserved = np.isnan(stays.answered)
    done = np.where(unserved, end, stays.answered)
    hours = (done - arrival) / HOUR
    on_time = np.where(np.isinf(stays.due), np.nan, stays.answered <= stays.due)

    def group(rows: slice | Ints) -> Group:
        own = hours[rows]
        turnaround = Turnaround(float(own.mean()), *np.quantile(own, (0.5, 0.95)).tolist())
        missed = int(unserved[rows].sum())
        return Group(len(own), _mean(stays.right[rows]), turnaround, _mean(on_time[rows]), missed)

    edges = edges_of(end)
    step = np.minimum(arrival // edges[1], len(edges) - 2).astype(np.intp)
    arrivals = np.bincount(step, minlength=len(edges) - 1)
    come, gone = np.sort(arrival), np.sort(done)
    # It peaks at an arrival. A task that is unserved never leaves.
    left = np.searchsorted(np.sort(stays.answered), come, "right")
    levels = np.unique(stays.priority)[::-1].tolist()
    whole = group(slice(None))
    return Service(
        turnaround_hours=whole.turnaround_hours,
        on_time_share=whole.on_time_share,
        tasks_unserved=whole.tasks_unserved,
        backlog=Queue(
            float(hours.sum()) * HOUR / end if end else 0.0,
            int((np.arange(1, len(come) + 1) - left).max()),
        ),
        by_priority={
            str(level): group(np.flatnonzero(stays.priority == level))
            for level in (levels if 1 < len(levels) <= MOST_PRIORITIES else ())
        },
        over_time=OverTime(
            step_hours=edges.item(1) / HOUR,
            arrivals=arrivals.tolist(),
            backlog=ratios(time_within(come, gone, edges), np.diff(np.minimum(edges, end))),
            turnaround_p95_hours=ratios(_p95_by_step(hours, step, arrivals), np.sign(arrivals)),
            on_time_share=_means_by_step(on_time, step, len(arrivals)),
            accuracy=_means_by_step(stays.right, step, len(arrivals)),
            utilisation=None,
        ),
    )


def edges_of(end: float) -> Floats:
    """Equal steps from 0 to `end` or just past it, of a round length."""
    lengths = chain(_STEPS, (24 * HOUR * 2**n for n in count()))
    length = next(length for length in lengths if length * _MOST_STEPS >= end)
    return np.arange(max(ceil(end / length), 1) + 1.0) * length


def time_within(starts: Floats, ends: Floats, edges: Floats) -> Floats:
    """How much of some spans of time, added up, lies in each step. Give both ends sorted."""

    def since(times: Floats) -> Floats:
        passed = np.searchsorted(times, edges)
        total: Floats = passed * edges - np.append(0, times.cumsum())[passed]
        return total

    return np.maximum(np.diff(since(starts) - since(ends)), 0)


def ratios(parts: Floats | Ints, wholes: Floats | Ints) -> Series:
    """Rounded, to keep a summary short. None where the whole is nothing."""
    pairs = zip(parts.tolist(), wholes.tolist(), strict=True)
    return [round(part / whole, 4) if whole else None for part, whole in pairs]


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None


def _means_by_step(values: Floats, step: Ints, steps: int) -> Series | None:
    if not (known := ~np.isnan(values)).any():
        return None
    step = step[known]
    return ratios(np.bincount(step, values[known], steps), np.bincount(step, minlength=steps))


def _p95_by_step(values: Floats, step: Ints, counts: Ints) -> Floats:
    """As `np.quantile` gives it, for all steps with one sort."""
    places = counts.cumsum() - counts + 0.95 * (counts - 1)
    return np.asarray(np.interp(places, np.arange(len(values)), values[np.lexsort((values, step))]))
