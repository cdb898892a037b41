"""The same number of votes for every task."""

import numpy as np

from adaptive.data.arrays import Growing, Ints
from adaptive.data.settings import VoteCount, settings
from adaptive.policies.offers import Offers
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.shares import even_shares
from adaptive.policies.view import News


@settings
class Fixed(Policy):
    """Without `overlap`, the budget is spread evenly.

    Every task gets its first vote before any gets its second, so a job that is cut short is
    still covered evenly. A model answers each task once at most.
    """

    overlap: VoteCount | None = None
    pool: str | None = None

    def start(self) -> None:
        self._offers = Offers(self.view, self.view.pool_named(self.pool), "vote", self._dropped)
        self._quota = Growing(int)
        self._due = Growing(int)  # votes not yet assigned; 0 unless the task has an offer out
        self._served: list[int] = []  # whose next offers are still to be queued

    def observe(self, news: News) -> None:
        view = self.view
        if news.arrived:
            mean = self.overlap or view.votes_per_task(self._offers.pool)
            self._quota.extend(even_shares(np.array(news.arrived), mean))
            self._due.grow_to(view.n_tasks)
        if touched := news.arrived + news.released + news.changed + news.modelled:
            self._offer(np.array([*dict.fromkeys(touched)]))
        if news.batches:
            tasks = news.answered_tasks()
            done = tasks[view.vote_counts(tasks) == self._quota.values[tasks]]
            view.decided([*dict.fromkeys(done.tolist())], "stop", "overlap reached")

    def _offer(self, tasks: Ints) -> None:
        self._offer_again()
        view, pool, due, quota = self.view, self._offers.pool, self._due.values, self._quota.values
        if view.roles[pool] == "model":
            wanted = np.minimum(quota[tasks], view.rooms(tasks, pool))
        else:
            wanted = quota[tasks] - view.asked_counts(tasks)
        offered = due[tasks] > 0
        due[tasks] = np.maximum(wanted, offered)
        self._offers.push(tasks[~offered & (wanted > 0)].tolist())

    def _offer_again(self) -> bool:
        """Queue the next vote of each task that was served. Whether there were any."""
        served, self._served = np.array(self._served, int), []
        self._due.values[served] -= 1
        self._offers.push(again := served[self._due.values[served] > 0].tolist())
        return bool(again)

    def _dropped(self, task: int) -> None:
        self._due.values[task] = 0

    def fill(self, page: Page) -> None:
        self._served += self._offers.serve(page)
        while page.room() and self._served and self._offer_again():
            self._served += self._offers.serve(page)

    def finished(self) -> bool:
        self._offer_again()
        return not self._offers.waiting
