"""Policies that give the next vote to the task that scores highest."""

from abc import abstractmethod
from array import array

import numpy as np

from adaptive.data.arrays import Floats, Growing, Ints, chunks
from adaptive.data.limits import MAX_VOTES
from adaptive.data.settings import settings
from adaptive.data.state import ANYONE
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.repeats import share_round
from adaptive.policies.view import News

_SHORTLIST = 1 / 40  # of the tasks
_STALE = 1 / 50  # of the tasks may wait to be scored again
_LARGE_PAGE = 1 / 20
_REPEAT_DISCOUNT = 0.25
_MOST_SKIPPED = 500
_PART = 8192  # tasks scored at once, which suits the processor's cache
_FOLLOW_UP = 10  # votes kept back for each one in flight


@settings
class RankedPolicy(Policy):
    """Only the best few tasks are shortlisted, by pool. The rest wait in an array.

    A task has one vote in flight at a time, because the answer may make the next needless.
    """

    hears_departures = False

    pool: str | None = None

    @abstractmethod
    def scores(self, tasks: Ints) -> Floats:
        """Pools × tasks, for `self.pools`. A task with no score above 0 is left alone."""

    @property
    @abstractmethod
    def reason(self) -> str:
        """For the log."""

    def together(self, scores: list[Floats], tasks: Ints) -> Floats:
        """The sum of the questions' scores, each as far as people answer it on that task."""
        if len(scores) == 1:
            return scores[0]
        view = self.view
        asked, doubted = view.vote_counts(tasks) + 1, view.in_doubt(tasks)
        shares = [(own.vote_counts(tasks) + 1) / asked for own in view.questions] * doubted
        return np.asarray(sum(own * share for own, share in zip(scores, shares, strict=True)))

    def usable_pools(self) -> list[int]:
        return [self.view.pool_named(self.pool)]

    def most_votes(self, tasks: Ints) -> Ints:
        """For each task, the policy's own cap on votes received and in flight."""
        return np.full(len(tasks), MAX_VOTES)

    def repeat_share(self, tasks: Ints, pool: int, unseen: int) -> Floats:
        """The share of its score that a task keeps once `unseen` votes are ordered for it."""
        return np.full(len(tasks), _REPEAT_DISCOUNT**unseen)

    def take_best(self, pool: int, count: int) -> list[int]:
        """Up to `count` tasks, best first. They leave the shortlist."""
        shortlist = self._shortlists[pool]
        best = shortlist[: -count - 1 : -1].tolist()
        del shortlist[-count:]
        if len(best) < count and self._extend_shortlist(pool):
            best += self.take_best(pool, count - len(best))
        return best

    def first_choice(self, page: Page, room: int) -> list[int]:
        """The tasks to try first on a worker's page."""
        return self.take_best(page.pool, room)

    def start(self) -> None:
        self.pools = self.usable_pools()
        self._shortlists = [array("q") for _ in range(self.view.n_pools)]  # the best last
        self._prices = [self.view.price(pool) for pool in range(self.view.n_pools)]
        self._score_of = Growing(float)
        self._waiting = Growing(float)  # the same, but 0 for tasks that are listed, out or stale
        self._best_pool = Growing(np.int8)
        self._closed = Growing(bool, (self.view.n_pools,))
        self._out = Growing(np.int32)  # for each task, its votes in flight
        self._bought: list[int] = []  # and not yet counted there
        self._reason = self.reason
        self._stale: list[Ints] = []
        self._n_stale = 0
        self._cutoff = np.inf
        self._any_waiting = False
        self._scored_at = -1
        self._behind = True  # a refit or a rescoring may be due

    def observe(self, news: News) -> None:
        if news.arrived:
            for table in (self._score_of, self._waiting, self._best_pool, self._closed, self._out):
                table.grow_to(self.view.n_tasks)
            self._mark_stale(np.array(news.arrived))
        if news.changed and not set(news.arrived).issuperset(news.changed):
            self._scored_at = -1  # such tasks may be shortlisted, under old scores
            self._behind = True
            self._closed.values[news.amended] = False
        if news.batches or news.released or news.modelled:
            back = np.append(news.answered_tasks(), np.array(news.released + news.modelled, int))
            several = (out := self._count_out())[back].max(initial=0) > 1
            np.subtract.at(out, back, np.int32(1))
            back = back[out[back] == 0]
            self._mark_stale(np.unique(back) if several else back)

    def _count_out(self) -> Ints:
        np.add.at(self._out.values, np.fromiter(self._bought, int), np.int32(1))
        self._bought = []
        return self._out.values

    def _mark_stale(self, tasks: Ints) -> None:
        self._stale.append(tasks)
        self._n_stale += len(tasks)
        self._behind = True

    def rescore_all(self) -> None:
        for shortlist in self._shortlists:
            del shortlist[:]
        self._cutoff, self._scored_at = np.inf, self.view.fits
        self._stale, self._n_stale = [], 0
        self._score(np.flatnonzero(self._count_out() == 0))

    def _score(self, all_tasks: Ints) -> None:
        for part in chunks(len(all_tasks), _PART):
            tasks = all_tasks[part]
            scores = self.scores(tasks) * ~self._closed.values.take(tasks, axis=0).T[self.pools]
            places = scores.argmax(axis=0) if len(scores) > 1 else 0
            self._best_pool.values[tasks] = np.take(self.pools, places)
            best = np.maximum(scores.max(axis=0), 0)
            self._waiting.values[tasks] = self._score_of.values[tasks] = best
            self._any_waiting = self._any_waiting or bool(best.any())
            self._list(tasks[best >= self._cutoff])

    def _score_stale(self) -> None:
        stale, self._stale, self._n_stale = self._stale, [], 0
        if stale:
            self._score(np.concatenate(stale))

    def _list(self, tasks: Ints) -> None:
        """Ties go to the earlier task."""
        self._waiting.values[tasks] = 0
        for pool, shortlist in enumerate(self._shortlists):
            if len(own := tasks[self._best_pool.values[tasks] == pool]):
                own = np.append(own, np.frombuffer(shortlist, np.longlong))
                # Unlike lexsort, a sort of complex numbers is quick on what is in order already.
                keys = self._score_of.values[own] - 1j * own
                shortlist[:] = array("q", own[np.argsort(keys, kind="stable")].tobytes())

    def _extend_shortlist(self, pool: int) -> bool:
        """Lower the cutoff until this pool has a task, or better uses claim half of the money."""
        view, waiting = self.view, self._waiting.values
        self._score_stale()
        while self._any_waiting and not self._shortlists[pool]:
            listed = sum(len(tasks) * view.price(n) for n, tasks in enumerate(self._shortlists))
            if 2 * listed >= view.allowance:
                break
            count = min(max(int(_SHORTLIST * len(waiting)), 8), len(waiting))
            # Ties go to the earlier task, which a partition alone would not promise.
            self._cutoff = max(np.partition(waiting, -count)[-count], np.finfo(float).tiny)
            above = np.flatnonzero(waiting > self._cutoff)
            tied = np.flatnonzero(waiting == self._cutoff)[: count - len(above)]
            self._any_waiting = len(above) + len(tied) == count
            self._list(np.append(above, tied))
        return bool(self._shortlists[pool])

    def fill(self, page: Page) -> None:
        view = self.view
        affordable = view.allowance_for(page.pool) // self._prices[page.pool]
        if page.worker != ANYONE and page.pool not in view.teams:
            # While the hardest tasks are out, an eager crowd would spend their money on the rest.
            free = (affordable // _FOLLOW_UP or 1) - view.in_flight
            if free <= view.due + self._n_stale and view.all_arrived:  # the last of the money
                if view.due:
                    return None
                self._catch_up(0)
            affordable = min(affordable, free)
        if (room := min(page.room(), affordable)) < 1 or page.pool not in self.pools:
            return page.close()
        if self._behind:
            self._catch_up(_STALE)
        page.reason = self._reason
        # A round of a live job is one huge page, on which a task may deserve several votes.
        if (
            page.worker == ANYONE
            and room * view.price(page.pool) > max(_LARGE_PAGE * view.n_tasks, 1) * view.price()
        ):
            if len(self.pools) > 1:
                room = min(room, self._share_of_round(page.pool))
            if view.roles[page.pool] == "crowd":
                return self._buy_with_repeats(page, room)
        return self._buy(page, room)

    def _catch_up(self, stale_share: float) -> None:
        view, self._behind = self.view, False
        if view.due_for_refit or view.fits != self._scored_at:
            view.refresh()
            self.rescore_all()
        elif self._n_stale > stale_share * view.n_tasks:
            self._score_stale()

    def _share_of_round(self, pool: int) -> int:
        """How many answers a pool gets, once the other pools' better offers have their money."""
        self.rescore_all()
        view, scores = self.view, self._waiting.values
        best = self._best_pool.values[
            np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        ]
        prices = np.array([view.price(number) for number in range(view.n_pools)])[best]
        others = prices[(prices.cumsum() <= view.allowance) & (best != pool)].sum()
        return int((view.allowance - others) // view.price(pool))

    def _buy(self, page: Page, room: int) -> None:
        skipped: list[int] = []
        tasks = self.first_choice(page, room)
        while tasks:
            if refused := page.add_all(tasks):
                skipped += refused
                tasks = [task for task in tasks if task not in refused]
            self._bought += tasks
            room -= len(tasks)
            tasks = (
                self.take_best(page.pool, room) if room and len(skipped) <= _MOST_SKIPPED else []
            )
        if skipped:
            full = {task for task in skipped if self.view.room(task, page.pool) <= 0}
            self.put_back(page.pool, [task for task in skipped if task not in full])
            self._close(page.pool, np.array(sorted(full), int))

    def _buy_with_repeats(self, page: Page, room: int) -> None:
        """Ranks every task at once, since a shortlist saves nothing on so large a page."""
        if self._stale or any(self._shortlists):
            self.rescore_all()
        view, pool, waiting = self.view, page.pool, self._waiting.values
        tasks = np.flatnonzero((waiting > 0) & (self._best_pool.values == pool))
        rooms = view.rooms(tasks, pool)
        allowed = np.minimum(rooms, self.most_votes(tasks) - view.asked_counts(tasks))
        places = share_round(
            room,
            waiting[tasks],
            allowed,
            lambda some, unseen: self.repeat_share(tasks[some], pool, unseen),
        )
        bought, full = tasks[places].tolist(), tasks[rooms <= 0]
        page.add_all(bought)
        self._bought += bought
        waiting[bought] = waiting[full] = 0
        self._close(pool, full)

    def put_back(self, pool: int, tasks: list[int]) -> None:
        """Return tasks that were just taken, best first."""
        self._shortlists[pool].extend(reversed(tasks))

    def _close(self, pool: int, tasks: Ints) -> None:
        if len(tasks):
            self._closed.values[tasks, pool] = True
            self._mark_stale(tasks)

    def finished(self) -> bool:
        unscored = self._n_stale or (self._scored_at < 0 and self.view.n_tasks)
        return not (unscored or any(self._shortlists) or self._waiting.values.any())

    def stop(self) -> None:
        view = self.view
        if view.n_tasks:
            tasks = np.arange(view.n_tasks)
            parts = np.array_split(tasks, len(tasks) // _PART + 1)
            wanted = np.concatenate([self.scores(part).max(axis=0) > 0 for part in parts])
            full = self._closed.values[:, self.pools].all(axis=1)
            view.decided(tasks[full], "stop", "no room for more votes")
            view.decided(tasks[wanted & ~full], "stop", "other tasks scored higher until the end")
            view.decided(
                tasks[~wanted & ~full], "stop", "sure enough, or more votes would not help"
            )
