"""When tasks arrive and are due, and which go first."""

from dataclasses import dataclass

from adaptive.data.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Demand:
    """By task, in order of arrival. Times are milliseconds from a Monday at 00:00."""

    arrival: Ints
    due: Floats | None = None  # inf for a task without a due time
    priority: Ints | None = None
