"""When the staff were on shift, and when they worked."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Growing
from adaptive.data.service import Service, edges_of, ratios, time_within
from adaptive.data.shifts import Shifts
from adaptive.data.state import JobState


class Timesheet:
    """Utilisation is the time worked over the time on shift. Work past a shift's end can take that
    above 1, where it is cut."""

    def __init__(self, state: JobState) -> None:
        self._state = state
        self._spans = Growing(float, (2,))  # of work: start and end
        self._rosters: list[tuple[float, list[tuple[int, Shifts]]]] = []  # from when; size, shifts
        self.note_staff()

    def note_staff(self) -> None:
        state = self._state
        staff = [(state.terms.pools[n].size or 0, shifts) for n, shifts in state.shifts.items()]
        self._rosters.append((state.time, staff))

    def add(self, answers: Answers) -> None:
        state = self._state
        if not state.worked or answers.seconds is None:
            return
        is_staff = np.array([pool.is_staff for pool in state.terms.pools])
        of_staff = is_staff[np.array(state.table.source_pool)[answers.source]]
        end = np.full(len(answers), state.time) if answers.time is None else answers.time
        self._spans.extend(np.column_stack([end - answers.seconds, end])[of_staff])

    def with_utilisation(self, service: Service, end: float) -> Service:
        state, paid = self._state, self._state.ledger.paid_seconds
        if not state.worked:
            return service
        worked = {pool: seconds for pool, (_, seconds) in state.worked.items()}
        if over_time := service.over_time:
            edges = edges_of(end)
            starts, ends = np.sort(self._spans.values, axis=0).T
            there = self._on_shift(np.minimum(edges, end))
            busy = np.minimum(time_within(starts, ends, edges), there)
            over_time = replace(over_time, utilisation=ratios(busy, there))
        return replace(
            service,
            utilisation=_share(sum(worked.values()), sum(paid[pool] for pool in worked)),
            utilisation_by_pool={
                state.terms.pools[pool].name: _share(seconds, paid[pool])
                for pool, seconds in worked.items()
            },
            over_time=over_time,
        )

    def _on_shift(self, edges: Floats) -> Floats:
        """Seconds in each step, added up over the people."""
        total = np.zeros(len(edges) - 1)
        for (start, staff), (stop, _) in pairwise([*self._rosters, (np.inf, [])]):
            steps = [*pairwise(edges.clip(start, stop).tolist())]
            for size, shifts in staff:
                total += [size * shifts.seconds(*step) for step in steps]
        return total


def _share(worked: float, paid: float) -> float | None:
    return min(worked / paid, 1.0) if paid else None
