"""What a buyer can know of a staff: its shifts, its pace so far, and so the votes to come."""

import math

import numpy as np

from adaptive.data.ledger import UNITS
from adaptive.data.limits import MAX_VOTES
from adaptive.data.shifts import WEEK
from adaptive.data.state import JobState

_PRESUMED_PACE = 60.0  # seconds for an answer, which counts as one that was measured
_LOOK_AHEAD = 3600.0  # seconds, where tasks have no due time
_USUAL_VOTES = 3  # for each task, where nothing else sets a limit


def backlog(state: JobState) -> int:
    unasked = np.frombuffer(state.asked(), np.intc) == 0
    return int(np.count_nonzero(unasked & np.isnan(state.last_answer.values)))


class Staff:
    """The pools that make one supply. A team's budget is its time, which is counted in votes."""

    def __init__(self, state: JobState, pools: list[int]) -> None:
        self._state, self.pools = state, pools
        self._terms = {pool: state.terms.pools[pool] for pool in pools}
        self.size = sum(terms.size or 0 for terms in self._terms.values())
        wages = sum((terms.wage or 0) * (terms.size or 0) for terms in self._terms.values())
        self._wage = wages / self.size * UNITS / 3600  # for a second
        # Policies keep the prices that they were quoted, so this one cannot follow the pace.
        self.nominal_price = max(round(self._wage * _PRESUMED_PACE), 1)
        self._last_due: tuple[int, float] = (0, -math.inf)  # of so many tasks
        self._owed_votes = self._counted_at = 0  # the backlog, and the ledger's votes left then
        self._recount_at = math.inf

    def _pace(self, pool: int) -> float:
        """A pool that has yet to start is taken to be like those that it relieves."""
        worked = self._state.worked
        answers, seconds = map(sum, zip(*(worked[n] for n in self.pools), strict=True))
        usual = (seconds + _PRESUMED_PACE) / (answers + 1)
        return float((worked[pool][1] + usual) / (worked[pool][0] + 1))

    def capacity(self, since: float, until: float) -> float:
        shifts = self._state.shifts
        return sum(
            (terms.size or 0) * shifts[pool].seconds(since, until) / self._pace(pool)
            for pool, terms in self._terms.items()
        )

    def _paid_for(self, money: int) -> float:
        """The votes that this money pays the wages of, if wages come out of the budget."""
        if self._state.terms.wages_on_top or not self._wage:
            return math.inf
        return max(money, 0) / (self._wage * min(map(self._pace, self.pools)))

    def _look_ahead(self) -> float:
        """As long as the newest task was given."""
        table = self._state.table
        given = table.due.values[-1] - table.arrival.values[-1] if self._state.cap else math.inf
        return float(given) if 0 < given < math.inf else _LOOK_AHEAD

    def _end(self) -> float:
        """When the tasks so far are all due, or else, if they stream in, soon after the last."""
        table, (seen, last) = self._state.table, self._last_due
        if seen < len(due := table.due.values):
            last = float(due[seen:].max(initial=last, where=np.isfinite(due[seen:])))
            self._last_due = len(due), last
        if last > -math.inf:
            return last
        arrival = table.arrival.values
        streams = len(due) < self._state.terms.expected_tasks or arrival[-1:] > arrival[:1]
        return float(arrival[-1]) + _LOOK_AHEAD if len(due) and streams else math.inf

    def _likely_end(self) -> float:
        """If the tasks that are to come do so at the mean rate so far."""
        state, arrived = self._state, len(self._state.cap)
        if arrived >= state.terms.expected_tasks:
            return self._end()
        return state.terms.expected_tasks / max(arrived, 1) * state.time + self._look_ahead()

    def wages_to_come(self) -> int:
        """Out of the budget, until the likely end. Nothing, where that cannot be told."""
        state, end = self._state, self._likely_end()
        if state.terms.wages_on_top or end == math.inf:
            return 0
        pay = (
            (terms.wage or 0) * (terms.size or 0) * state.shifts[pool].seconds(state.time, end)
            for pool, terms in self._terms.items()
        )
        return round(sum(pay) / 3600 * UNITS)

    def votes_in_all(self) -> float:
        """The stated cap, or else what the team can give while the job lasts, as it now looks."""
        state = self._state
        if state.terms.team_votes is not None:
            return state.terms.team_votes
        arrived, expected = len(state.cap), max(state.terms.expected_tasks, len(state.cap), 1)
        votes = self._paid_for(state.ledger.budget)
        if arrived < expected:
            if state.time > 0 and arrived:
                return max(min(votes, self.capacity(0, WEEK) * self._likely_end() / WEEK), expected)
        elif (end := self._end()) < math.inf:
            votes = min(votes, self.capacity(0, end))
        return max(votes, expected) if votes < math.inf else _USUAL_VOTES * expected

    def votes_left(self, *, for_now: bool = False) -> int:
        """To the end of the job, or `for_now` without the share of the tasks that are to come.

        Time cannot be saved for those, so their share is all that lies beyond the look-ahead.
        """
        state, ledger = self._state, self._state.ledger
        arrived, expected = len(state.cap), state.terms.expected_tasks
        cap, now = state.terms.team_votes, state.time
        most = min(ledger.team_votes_left, self._paid_for(ledger.left))
        if arrived < expected:
            time = self.capacity(now, now + self._look_ahead())
            if for_now:
                most = min(most, ledger.team_votes_left - (cap or 0) * (1 - arrived / expected))
            elif cap is None:
                time = max(time, self.votes_in_all() * (1 - arrived / expected))
            else:
                time = cap
        else:
            end = self._end()
            stated = cap is not None or self._paid_for(1) < math.inf
            if stated and self._last_due[1] == -math.inf:  # nothing is due, so it can all be spent
                time = most
            elif end < math.inf:
                time = self.capacity(now, end)
            else:
                time = _USUAL_VOTES * arrived - (MAX_VOTES - ledger.team_votes_left)
            time = max(time, self._owed())
        return math.ceil(min(time, math.floor(most + 1e-9)))

    def _owed(self) -> int:
        """A team stays until every task has an answer. The backlog is seldom counted again."""
        state, left = self._state, self._state.ledger.team_votes_left
        if left <= self._recount_at:
            self._owed_votes = backlog(state)
            self._recount_at = left - (self._owed_votes or len(state.cap) / 16)
            self._counted_at = left
        return max(self._owed_votes - (self._counted_at - left), 0)
