"""Hands out work where time counts: first votes first, and idle hands on the doubtful tasks."""

import math
from bisect import bisect_right
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from operator import itemgetter

import numpy as np

from adaptive.data.arrays import Floats, Ints, chunks
from adaptive.data.state import ANYONE
from adaptive.data.terms import Kind
from adaptive.policies.lags import Lags
from adaptive.policies.page import Page
from adaptive.policies.pools import dearest_model
from adaptive.policies.turns import Entry, Turns
from adaptive.policies.view import News, View

_STALE = 1 / 20  # of the open tasks may have answers that are not yet weighed
_LONGEST_WAIT = 3 * 3600.0  # for one pool, before others get its work
_FOLLOW_UP = 10  # votes kept back for each one in flight, once no more money is to come
_MOST_AT_ONCE = 5  # votes in flight for a task that is nearly due
_UNSEEN_DISCOUNT = 0.25  # on a task's score, for each of those
_LEAST_SCORE = 1e-5  # that is worth a team's time, which the job's end would otherwise wait for
_MOMENT = 0.001  # seconds, so that a wait is over in spite of rounding
_due = itemgetter(1)


def needs_dispatcher(view: View) -> bool:
    return bool(view.timed or view.teams) and not view.is_round


class Dispatcher:
    """A task without an answer *waits*. One with an answer is *open* until its due time.

    `scores` gives `pools` × tasks: what a further answer is worth for its price, or 0 for nothing.
    No forecast is needed. The longer the queue, the fewer hands are left for further votes, and
    those go to the best of the open tasks. A task has one answer in flight at a time, unless it
    is nearly due.
    """

    def __init__(
        self,
        view: View,
        pools: list[int],
        scores: Callable[[Ints], Floats],
        kind: Callable[[int, int], Kind] = lambda task, pool: "vote",
    ) -> None:
        self._view, self._scores, self._kind = view, scores, kind
        self._waiting: dict[int, Entry] = {}  # −priority, whether too late, due time and task
        self._first = Turns(lambda entry: self._waiting.get(int(entry[-1])) is entry)
        self._open: dict[int, tuple[int, list[float]]] = {}  # a number for each scoring, and scores
        self._scorings = count()
        self._stale: set[int] = set()
        self._expiry: list[tuple[float, int]] = []
        self._sent: dict[int, tuple[Page, float]] = {}  # by task, with the time
        self._lags = {pool: Lags() for pool in view.pools}
        self._times: list[tuple[float, float]] = []  # by task: its arrival and its due time
        self._seen = dict.fromkeys(view.pools, view.time)
        self._offers: dict[int, list[float]] = {}  # by pool, the open tasks' scores of late
        self.use(pools)

    def use(self, pools: list[int]) -> None:
        """Buy from these pools. First votes are left to a cheap model, or else to the crowd."""
        view, self._pools = self._view, pools
        price = view.price(pools[0])
        self._front = [
            pool
            for pool in pools
            if pool == pools[0]
            or (view.roles[pool] == "crowd" and (pool in view.teams or view.price(pool) <= price))
        ]
        if (model := dearest_model(view, price)) is not None and model in pools:
            self._front = [model]
        self._paid = [pool for pool in pools if pool not in view.teams]
        self._rank_anew()

    def _rank_anew(self) -> None:
        self._stale.update(self._open)
        self._open.clear()
        self._further = {pool: Turns(self._is_live(pool)) for pool in self._pools}
        self._fits, self._moves = self._view.fits, math.inf

    def _is_live(self, pool: int) -> Callable[[Entry], bool]:
        view, lags = self._view, self._lags[pool]

        def live(entry: Entry) -> bool:
            ranked = self._open.get(task := int(entry[-1]))
            current = ranked is not None and ranked[0] == entry[1]
            return current and view.time <= lags.last_start(*self._times[task])

        return live

    def observe(self, news: News) -> None:
        view = self._view
        new = list(range(len(self._times), view.n_tasks))
        if new:
            self._times += zip(
                view.arrivals(new).tolist(), view.due_times(new).tolist(), strict=True
            )
            for task in new:
                heappush(self._expiry, (self._times[task][1], task))
        back = news.answered_tasks().tolist() + news.modelled + news.released
        last = view.last_answers()
        for task in back:
            sent = None if self._in_flight(task) else self._sent.pop(task, None)
            if sent and last[task] >= sent[1]:
                self._lags[sent[0].pool].add((float(last[task]) - sent[1]) / len(sent[0]))
        priority = view.priorities()
        for task in dict.fromkeys(new + back + news.changed):
            self._waiting.pop(task, None)
            self._open.pop(task, None)
            self._stale.discard(task)
            if task in self._sent or self._in_flight(task):
                self._hurry(task)
            elif not (view.answered(task) or view.has_label(task)):
                self._wait((-int(priority[task]), False, self._times[task][1], task))
            elif self._times[task][1] > view.time:
                self._stale.add(task)

    def _in_flight(self, task: int) -> int:
        return self._view.asked(task) - self._view.answered(task)

    def _hurry(self, task: int) -> None:
        """A task with votes in flight stays open if there is no time to take them in turn."""
        if task in self._sent and 0 < self._in_flight(task) < _MOST_AT_ONCE:
            usual = self._lags[self._sent[task][0].pool].usual
            if 0 < self._times[task][1] - self._view.time < _MOST_AT_ONCE * usual:
                self._stale.add(task)

    def _wait(self, entry: Entry) -> None:
        self._waiting[int(entry[-1])] = entry
        self._first.push(entry)

    def _pressed_at(self, worker: int = ANYONE) -> float:
        """When the next task in the queue will have waited for half of its time."""
        if (entry := self._first.peek(worker)) is None:
            return math.inf
        arrival, due = self._times[int(entry[-1])]
        return arrival + min((due - arrival) / 2, _LONGEST_WAIT)

    @property
    def pressed(self) -> bool:
        """Whether first votes are so far behind that anybody's are welcome."""
        return self._pressed_at() <= self._view.time

    def fill(self, page: Page) -> None:
        view, pool = self._view, page.pool
        if pool not in self._pools:
            return page.close()
        self._seen[pool] = view.time
        while self._expiry and self._expiry[0][0] < view.time:
            self._open.pop(task := heappop(self._expiry)[1], None)
            self._stale.discard(task)
        in_front = pool in self._front
        urgent = len(self._waiting) if in_front or self.pressed else 0
        if urgent < page.room() and view.due > _STALE * (len(self._open) + len(self._stale)):
            return None  # an empty page brings the answers that are due
        self._serve_first(page, lambda: in_front or self._pressed_at(page.worker) <= view.time)
        firsts = len(page)
        if page.room():
            self._serve_further(page)
        if len(page):
            page.reason = "no answer yet" if firsts == len(page) else "best use of the time left"
        elif pool in view.teams and not view.due:
            self._serve_first(page, lambda: True)
            page.reason = "no answer yet"
        return None

    def _serve_first(self, page: Page, allowed: Callable[[], bool]) -> None:
        view, pool = self._view, page.pool
        # Help for a team is needed at its peaks, so it may run ahead of its share of the money.
        helps = view.roles[pool] != "expert" and self._front[0] in view.teams
        free = pool in view.teams or helps

        def take(entry: Entry) -> bool:
            rank, late, due, task = *entry[:3], int(entry[-1])
            if not late and view.time + (len(page) + 1) * self._lags[pool].usual > due:
                # Behind the tasks that can still be on time, or an overload makes all of them late.
                self._wait((rank, True, due, task))
            elif self._send(page, task) or (
                view.roles[pool] != "model" and all(view.room(task, n) <= 0 for n in self._pools)
            ):
                del self._waiting[task]
            else:
                return False
            return True

        while (
            self._waiting
            and page.room()
            and allowed()
            and (free or self._pays_first_vote(pool))
            and self._first.offer(page.worker, take)
        ):
            pass

    def _pays_first_vote(self, pool: int) -> bool:
        """A dear pool must leave the money for the other tasks that wait."""
        view, front = self._view, self._front[0]
        cheap = pool in self._front or front in view.teams
        others = 0 if cheap else (len(self._waiting) - 1) * view.price(front)
        return view.allowance_for(pool) - others >= view.price(pool)

    def _send(self, page: Page, task: int) -> bool:
        if added := page.add(task, self._kind(task, page.pool)):
            self._sent[task] = page, self._view.time
            self._open.pop(task, None)
            self._hurry(task)
            self._moves += 1
        return added

    def _serve_further(self, page: Page) -> None:
        view, pool, price = self._view, page.pool, self._view.price(page.pool)
        if (votes := self._spare(pool) // price) < 1:
            return
        if view.all_arrived and page.worker != ANYONE and pool not in view.teams:
            # While the hardest tasks are out, an eager crowd would spend their money on the rest.
            votes = min(votes, (votes // _FOLLOW_UP or 1) - view.in_flight)
        if view.due_for_refit or view.fits != self._fits:
            view.refresh()
            self._rank_anew()
        turns, end = self._further[pool], len(page) + votes
        if len(self._stale) > _STALE * len(self._open) or turns.peek(page.worker) is None:
            self._score_stale()
        tightest = min([(0.0, math.inf), *(self._times[task] for task in page.tasks)], key=_due)
        while len(page) < end and page.room() and (best := turns.peek(page.worker)):
            # A page is handed in whole, so one more task delays all that are on it.
            tightest = min(tightest, self._times[int(best[-1])], key=_due)
            if view.time > self._lags[pool].last_start(*tightest, len(page) + 1):
                return
            if pool in self._paid and self._spare(pool) < self._claims(pool, -best[0]) + price:
                return
            turns.offer(page.worker, lambda entry: self._send(page, int(entry[-1])))

    def _spare(self, pool: int) -> int:
        """The pool's allowance, less the money for wages and for the first votes that wait."""
        view, front = self._view, self._front[0]
        if pool in view.teams:
            return view.allowance_for(pool)
        if front in view.teams:  # what it does not reach in time falls to the cheapest pool
            front = min(self._paid, key=view.price)
        return view.allowance_after_wages - len(self._waiting) * view.price(front)

    def _claims(self, pool: int, score: float) -> int:
        """The money that other pools have better uses for."""
        if len(self._paid) < 2:
            return 0
        if self._moves > _STALE * len(self._open):
            self._moves = 0
            self._offers = {
                other: sorted(scores[row] for _, scores in self._open.values())
                for row, other in enumerate(self._pools)
            }
        return sum(
            (len(self._offers[other]) - bisect_right(self._offers[other], score))
            * self._view.price(other)
            for other in self._paid
            if other != pool and self._at_hand(other)
        )

    def _at_hand(self, pool: int) -> bool:
        """Whether the pool's people have been seen of late."""
        return self._view.time - self._seen[pool] <= _LONGEST_WAIT

    def _score_stale(self) -> None:
        stale, self._stale = np.array(sorted(self._stale), int), set()
        view, self._moves = self._view, self._moves + len(stale)
        for part in chunks(len(stale)):
            tasks = stale[part]
            unseen = view.asked_counts(tasks) - view.vote_counts(tasks)
            table = self._scores(tasks) * _UNSEEN_DISCOUNT**unseen
            for row, pool in zip(table, self._pools, strict=True):
                row[view.rooms(tasks, pool) <= 0] = 0
                if pool in view.teams:
                    row[row < _LEAST_SCORE] = 0
                elif view.roles[pool] != "crowd":  # too dear, or too quick, not to wait
                    row[unseen > 0] = 0
            for task, scores in zip(tasks.tolist(), table.T.tolist(), strict=True):
                self._open[task] = (scoring := next(self._scorings)), scores
                for turns, score in zip(self._further.values(), scores, strict=True):
                    if score > 0:
                        turns.push((-score, scoring, task))

    def wake_at(self) -> float | None:
        time = self._pressed_at() + _MOMENT
        return time if self._view.time < time < math.inf and self._pools != self._front else None

    def finished(self) -> bool:
        view = self._view
        return not self._waiting and not any(
            self._spare(pool) >= view.price(pool) and (self._stale or turns)
            for pool, turns in self._further.items()
            if pool in self._front or view.has_shifts(pool) or self._at_hand(pool)
        )

    def stop(self) -> None:
        view = self._view
        tasks, served = np.arange(view.n_tasks), ~np.isnan(view.last_answers())
        view.decided(tasks[~served], "stop", "the job ended before its turn")
        view.decided(
            tasks[served], "stop", "sure enough, or other tasks had the time until it was due"
        )
