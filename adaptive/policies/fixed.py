"""The same number of votes for every task."""

from adaptive.core.page import Page
from adaptive.core.policy import Policy
from adaptive.core.settings import VoteCount, settings
from adaptive.core.view import News
from adaptive.policies.offers import Offers
from adaptive.policies.shares import even_share


@settings
class Fixed(Policy):
    """Without `overlap`, the budget is spread evenly.

    Every task gets its first vote before any gets its second, so a job that is cut short is
    still covered evenly.
    """

    overlap: VoteCount | None = None
    pool: str | None = None

    def start(self) -> None:
        self._offers = Offers(self.view, self.view.pool_named(self.pool), "vote")
        self._quota: list[int] = []
        self._offered: set[int] = set()

    def observe(self, news: News) -> None:
        if news.arrived:
            mean = self.overlap or self.view.votes_per_task(self._offers.pool)
            self._quota += [even_share(task, mean) for task in news.arrived]
        self._offer(news.arrived + news.released + news.changed)
        quota, answered = self._quota, self.view.answered
        done = dict.fromkeys(task for task, _, _ in news.answered if answered(task) == quota[task])
        self.view.decided(list(done), "stop", "overlap reached")

    def _offer(self, tasks: list[int]) -> None:
        asked, quota, offered = self.view.asked, self._quota, self._offered
        wanted = [t for t in dict.fromkeys(tasks) if asked(t) < quota[t] and t not in offered]
        offered.update(wanted)
        self._offers.push(wanted)

    def fill(self, page: Page) -> None:
        while served := self._offers.serve(page):
            self._offered.difference_update(served)
            self._offer(served)

    def finished(self) -> bool:
        return not self._offers.waiting
