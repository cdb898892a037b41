"""The same number of votes for every task."""

from itertools import repeat

from adaptive.data.settings import Flag, VoteCount, settings
from adaptive.data.state import ANYONE
from adaptive.policies.lags import Lags
from adaptive.policies.offers import Offers
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.shares import even_share
from adaptive.policies.turns import Entry, Turns
from adaptive.policies.view import News


@settings
class Fixed(Policy):
    """Without `overlap`, the budget is spread evenly.

    Every task gets its first vote before any gets its second, so a job that is cut short is
    still covered evenly. With `in_turn`, each task is finished before the next. Either way, the
    higher priority goes first, and then the earlier due time. A model answers a task once at most.

    Where a team's time is the budget, an even share is only a forecast, and time cannot be saved
    for a peak. So a further vote is then given up if it would make its task late.
    """

    hears_departures = hears_answers = False

    overlap: VoteCount | None = None
    pool: str | None = None
    in_turn: Flag = False

    def start(self) -> None:
        self._pool = self.view.pool_named(self.pool)
        self._quota: list[int] = []
        self._wanted: list[int] = []  # votes not yet assigned; 0 unless the task has an offer out
        # Plain lists are much the quicker, and will do until tasks have an order of their own.
        self._first, self._further = (
            Offers(self.view, self._pool, "vote", self._dropped) for _ in range(2)
        )
        self._turns: Turns | None = None
        self._entries: dict[int, Entry] = {}
        self._on_time = not self.overlap and self.view.time_is_budget(self._pool)
        self._lags = Lags()
        self._sent: dict[int, float] = {}  # by task, when its first vote was handed out
        self._times: list[tuple[float, float]] = []  # by task: its arrival and its due time

    def observe(self, news: News) -> None:
        view, quota = self.view, self._quota
        if self._turns is None and (self.in_turn or view.timed):
            self._turns = Turns(self._is_live)
            self._queue(self._first.withdraw() + self._further.withdraw())
        if count := len(news.arrived):
            if self.overlap:
                quota += [self.overlap] * count
            else:
                quota += map(even_share, news.arrived, repeat(view.votes_per_task(self._pool)))
            self._wanted += [0] * count
        if self._on_time:
            self._watch_clock(news)
        if touched := news.arrived + news.released + news.changed + news.modelled:
            self._offer(touched)
        if news.batches:
            tasks = news.answered_tasks()
            counts = zip(tasks.tolist(), view.vote_counts(tasks).tolist(), strict=True)
            done = {task: None for task, votes in counts if votes == quota[task]}
            view.decided([*done], "stop", "overlap reached")

    def _watch_clock(self, news: News) -> None:
        view, new = self.view, news.arrived
        self._times += zip(view.arrivals(new).tolist(), view.due_times(new).tolist(), strict=True)
        for task in news.answered_tasks().tolist():
            if task in self._sent:
                self._lags.add(float(view.last_answers()[task]) - self._sent.pop(task))

    def _is_live(self, entry: Entry) -> bool:
        if self._entries.get(task := int(entry[-1])) is not entry:
            return False
        further = self._on_time and self.view.asked(task)
        if further and self.view.time > self._lags.last_start(*self._times[task]):
            del self._entries[task]
            self._dropped(task)
            return False
        return True

    def _offer(self, tasks: list[int]) -> None:
        asked, quota, waiting, new = self.view.asked, self._quota, self._wanted, []
        room, pool = self.view.room, self._pool
        of_model = self.view.roles[pool] == "model"
        for task in tasks:
            wanted = min(quota[task], room(task, pool)) if of_model else quota[task] - asked(task)
            if waiting[task]:
                waiting[task] = max(wanted, 1)
            elif wanted > 0:
                waiting[task] = wanted
                new.append(task)
        self._queue(new)

    def _queue(self, tasks: list[int]) -> None:
        view, quota, wanted = self.view, self._quota, self._wanted
        if self._turns is None:
            first = [task for task in tasks if wanted[task] == quota[task]]
            self._first.push(first)
            if len(first) < len(tasks):
                self._further.push([task for task in tasks if wanted[task] != quota[task]])
            return
        rounds = [0 if self.in_turn else quota[task] - wanted[task] for task in tasks]
        order = (-view.priorities(tasks)).tolist(), view.due_times(tasks).tolist()
        for entry in zip(rounds, *order, tasks, strict=True):
            self._entries[entry[-1]] = entry
            self._turns.push(entry)

    def _dropped(self, task: int) -> None:
        self._wanted[task] = 0

    def _served(self, tasks: list[int]) -> list[int]:
        """Those that want more."""
        wanted, again = self._wanted, []
        for task in tasks:
            wanted[task] -= 1
            if wanted[task]:
                again.append(task)
        return again

    def fill(self, page: Page) -> None:
        if self._turns is None:
            self._fill_by_rounds(page)
        elif page.pool == self._pool:
            while page.room() and self._turns.offer(page.worker, lambda e: self._take(page, e)):
                pass
        page.close()  # no answer changes what is wanted

    def _fill_by_rounds(self, page: Page) -> None:
        again = self._served(self._first.serve(page)) if self._first.waiting else []
        while again or self._further.waiting:
            if page.worker == ANYONE:  # who may have a task again
                self._further.push(again)
                again = []
            served = self._further.serve(page)
            again += self._served(served)
            if not (served and page.worker == ANYONE):
                self._further.push(again)
                return

    def _take(self, page: Page, entry: Entry) -> bool:
        task = int(entry[-1])
        if not (taken := page.add(task)) and self.view.room(task, self._pool) > 0:
            return False
        del self._entries[task]
        if taken:
            if self._on_time and self.view.asked(task) == 1:
                self._sent[task] = self.view.time
            self._queue(self._served([task]))
        else:
            self._dropped(task)
        return True

    def finished(self) -> bool:
        return not (self._turns or self._first.waiting or self._further.waiting)
