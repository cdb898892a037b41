"""Draws when a scenario's tasks arrive and are due, and their priorities."""

import math

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.demand import Demand
from adaptive.supplies.draws import stream, uniforms
from adaptive.supplies.marketplace.settings import TaskSettings
from adaptive.supplies.marketplace.timeline import HOUR, Timeline, times_of


def draw_demand(settings: TaskSettings, seed: int, timeline: Timeline) -> Demand:
    """What a user's file says of a task beats the settings."""
    count, recorded = settings.count, timeline.recorded
    arrival = recorded.arrival[:count] if recorded else _arrivals(settings, seed, timeline)
    starts, eras = zip((0, settings), *timeline.tasks, strict=True)
    groups = settings.priorities
    if not (recorded or groups or any(era.due_hours for era in eras)):
        return Demand(arrival)
    hours = np.array([era.due_hours or math.inf for era in eras])
    hours = hours[np.searchsorted(starts, arrival, "right") - 1]
    priority = None
    if recorded and recorded.priority is not None:
        priority = recorded.priority[:count]
    elif groups:
        edges = np.cumsum([group.share or 0 for group in groups])
        drawn = np.searchsorted(edges, uniforms(stream(seed, "priorities"), count))
        priority = np.array([*(group.priority for group in groups), 0])[drawn]
    for group in groups:
        if group.due_hours:
            hours[priority == group.priority] = group.due_hours
    due = arrival + (hours * HOUR).round()
    if recorded and recorded.due is not None:
        due = np.where(np.isfinite(recorded.due[:count]), recorded.due[:count], due)
    return Demand(arrival, due if np.isfinite(due).any() else None, priority)


def _arrivals(settings: TaskSettings, seed: int, timeline: Timeline) -> Ints:
    if settings.arrival == "poisson":
        expected = stream(seed, "task arrivals").exponential(1, settings.count).cumsum()
    elif settings.arrival == "bursts":
        expected = np.arange(float(settings.count)) // settings.burst_size * settings.burst_size
    else:
        return np.zeros(settings.count, np.int64)
    return times_of(expected, timeline.task_paces(settings)).astype(np.int64)
