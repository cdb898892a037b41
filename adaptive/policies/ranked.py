"""Policies that give the next vote to the task that scores highest."""

from abc import abstractmethod
from bisect import insort

import numpy as np

from adaptive.data.arrays import Floats, Growing, Ints
from adaptive.data.limits import MAX_VOTES
from adaptive.data.settings import settings
from adaptive.data.state import ANYONE
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.repeats import share_round
from adaptive.policies.view import News

_SHORTLIST = 1 / 40  # of the tasks
_STALE = 1 / 200  # of the tasks may wait to be scored again
_LARGE_PAGE = 1 / 20
_REPEAT_DISCOUNT = 0.25
_MOST_SKIPPED = 500
_PART = 8192  # tasks scored at once, which suits the processor's cache
_FOLLOW_UP = 10  # votes kept back for each one in flight

Entry = tuple[float, int]  # score and −task, so that the best and earliest sorts last


@settings
class RankedPolicy(Policy):
    """Only the best few tasks are shortlisted, by pool. The rest wait in an array.

    A task has one vote in flight at a time, because the answer may make the next needless.
    """

    pool: str | None = None

    @abstractmethod
    def scores(self, tasks: Ints) -> Floats:
        """Pools × tasks, for `self.pools`. A task with no score above 0 is left alone."""

    @property
    @abstractmethod
    def reason(self) -> str:
        """For the log."""

    def usable_pools(self) -> list[int]:
        return [self.view.pool_named(self.pool)]

    def most_votes(self, tasks: Ints) -> Ints:
        """For each task, the policy's own cap on votes received and in flight."""
        return np.full(len(tasks), MAX_VOTES)

    def repeat_share(self, tasks: Ints, pool: int, unseen: int) -> Floats:
        """The share of its score that a task keeps once `unseen` votes are ordered for it."""
        return np.full(len(tasks), _REPEAT_DISCOUNT**unseen)

    def take_best(self, pool: int, count: int) -> list[Entry]:
        """Up to `count` entries, best first. They leave the shortlist."""
        shortlist, best = self._shortlists[pool], list[Entry]()
        while (wanted := count - len(best)) and (shortlist or self._extend_shortlist(pool)):
            best += shortlist[: -wanted - 1 : -1]
            del shortlist[-wanted:]
        return best

    def first_choice(self, page: Page, room: int) -> list[Entry]:
        """The tasks to try first on a worker's page."""
        return self.take_best(page.pool, room)

    def start(self) -> None:
        self.pools = self.usable_pools()
        self._shortlists: list[list[Entry]] = [[] for _ in range(self.view.n_pools)]
        self._waiting = Growing(float)  # scores; 0 for tasks that are listed, in flight or stale
        self._best_pool = Growing(np.int8)
        self._closed = Growing(bool, (self.view.n_pools,))
        self._stale: list[int] = []
        self._in_flight: dict[int, int] = {}
        self._cutoff = np.inf
        self._any_waiting = False
        self._scored_at = -1

    def observe(self, news: News) -> None:
        if news.arrived:
            for table in (self._waiting, self._best_pool, self._closed):
                table.grow_to(self.view.n_tasks)
            self._stale += news.arrived
        if news.changed:
            self._scored_at = -1  # such tasks may be shortlisted, under old scores
            self._closed.values[news.amended] = False
        in_flight = self._in_flight
        for task in [answer[0] for answer in news.answered] + news.released + news.modelled:
            if (count := in_flight.pop(task)) > 1:
                in_flight[task] = count - 1
            else:
                self._stale.append(task)

    def rescore_all(self) -> None:
        for shortlist in self._shortlists:
            shortlist.clear()
        self._cutoff, self._scored_at = np.inf, self.view.fits
        idle = np.ones(self.view.n_tasks, bool)
        idle[list(self._in_flight)] = False
        self._stale = []
        for tasks in np.array_split(np.flatnonzero(idle), len(idle) // _PART + 1):
            self._score(tasks)

    def _score(self, tasks: Ints) -> None:
        if not len(tasks):
            return
        scores = self.scores(tasks) * ~self._closed.values[tasks].T[self.pools]
        self._best_pool.values[tasks] = np.take(self.pools, scores.argmax(axis=0))
        self._waiting.values[tasks] = best = np.maximum(scores.max(axis=0), 0)
        self._any_waiting = self._any_waiting or bool(best.any())
        self._list(tasks[best >= self._cutoff])

    def _score_stale(self) -> None:
        stale, self._stale = self._stale, []
        self._score(np.array(stale, int))

    def _list(self, tasks: Ints) -> None:
        waiting = self._waiting.values
        tasks = tasks[np.lexsort((-tasks, waiting[tasks]))]
        for pool, shortlist in enumerate(self._shortlists):
            if len(own := tasks[self._best_pool.values[tasks] == pool]):
                shortlist += zip(waiting[own].tolist(), (-own).tolist(), strict=True)
                shortlist.sort()  # merges two sorted runs
        waiting[tasks] = 0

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
        affordable = view.allowance // view.price(page.pool)
        room = min(page.room(), affordable)
        if page.worker != ANYONE:
            # While the hardest tasks are out, an eager crowd would spend their money on the rest.
            room = min(room, max(affordable // _FOLLOW_UP, 1) - view.in_flight)
        if room < 1 or page.pool not in self.pools:
            return
        if view.due_for_refit or view.fits != self._scored_at:
            view.estimate()
            self.rescore_all()
        elif len(self._stale) > _STALE * view.n_tasks:
            self._score_stale()
        # A round of a live job is one huge page, on which a task may deserve several votes.
        may_repeat = (
            page.worker == ANYONE
            and room * view.price(page.pool) > max(_LARGE_PAGE * view.n_tasks, 1) * view.price()
        )
        if may_repeat and len(self.pools) > 1:
            room = min(room, self._share_of_round(page.pool))
        may_repeat = may_repeat and view.roles[page.pool] == "crowd"
        bought, skipped = (self._buy_with_repeats if may_repeat else self._buy)(page, room)
        in_flight = self._in_flight
        for task in bought:
            in_flight[task] = in_flight.get(task, 0) + 1
        self.put_back(page.pool, skipped)
        view.decided(bought, "buy", self.reason)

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

    def _buy(self, page: Page, room: int) -> tuple[list[int], list[Entry]]:
        """The tasks that were bought, and the entries that were passed over."""
        bought: list[int] = []
        skipped: list[Entry] = []
        best = self.first_choice(page, room)
        while best:
            tasks = [-task for _, task in best]
            if not (refused := page.add_all(tasks)) and not bought and len(tasks) == room:
                return tasks, skipped
            skipped += [entry for entry in best if -entry[1] in refused]
            bought += [task for task in tasks if task not in refused]
            if len(skipped) > _MOST_SKIPPED:
                break
            best = self.take_best(page.pool, room - len(bought))
        return bought, skipped

    def _buy_with_repeats(self, page: Page, room: int) -> tuple[list[int], list[Entry]]:
        """Ranks every task at once, since a shortlist saves nothing on so large a page."""
        if self._stale or any(self._shortlists):
            self.rescore_all()
        view, pool, waiting = self.view, page.pool, self._waiting.values
        tasks = np.flatnonzero((waiting > 0) & (self._best_pool.values == pool))
        numbers, scores = tasks.tolist(), waiting[tasks]
        rooms = np.array([view.room(task, pool) for task in numbers], int)
        asked = np.array([*map(view.asked, numbers)], int)
        allowed = np.minimum(rooms, self.most_votes(tasks) - asked)
        places = share_round(
            room, scores, allowed, lambda some, unseen: self.repeat_share(tasks[some], pool, unseen)
        )
        bought, full = tasks[places], tasks[rooms <= 0]
        page.add_all(bought.tolist())
        waiting[bought] = waiting[full] = 0
        return bought.tolist(), [(0.0, -task) for task in full.tolist()]

    def put_back(self, pool: int, entries: list[Entry]) -> None:
        for entry in entries:
            if self.view.room(task := -entry[1], pool) > 0:
                insort(self._shortlists[pool], entry)
            else:
                self._closed.values[task, pool] = True
                self._stale.append(task)

    def finished(self) -> bool:
        unscored = self._stale or (self._scored_at < 0 and self.view.n_tasks)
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
