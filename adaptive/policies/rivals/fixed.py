"""The same number of votes for every task."""

from adaptive.data.settings import VoteCount, settings
from adaptive.policies.offers import Offers
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.shares import even_share
from adaptive.policies.view import News


@settings
class Fixed(Policy):
    """Without `overlap`, the budget is spread evenly.

    Every task gets its first vote before any gets its second, so a job that is cut short is
    still covered evenly. A model answers each task once at most.
    """

    hears_departures = False

    overlap: VoteCount | None = None
    pool: str | None = None

    def start(self) -> None:
        self._offers = Offers(self.view, self.view.pool_named(self.pool), "vote", self._dropped)
        self._quota: list[int] = []
        self._due: list[int] = []  # votes not yet assigned; 0 unless the task has an offer out

    def observe(self, news: News) -> None:
        view, quota = self.view, self._quota
        if news.arrived:
            mean = self.overlap or view.votes_per_task(self._offers.pool)
            quota += [even_share(task, mean) for task in news.arrived]
            self._due += [0] * len(news.arrived)
        if touched := news.arrived + news.released + news.changed + news.modelled:
            self._offer(touched)
        if news.batches:
            tasks = news.answered_tasks()
            counts = zip(tasks.tolist(), view.vote_counts(tasks).tolist(), strict=True)
            done = {task: None for task, votes in counts if votes == quota[task]}
            view.decided([*done], "stop", "overlap reached")

    def _offer(self, tasks: list[int]) -> None:
        asked, quota, due, new = self.view.asked, self._quota, self._due, []
        room, pool = self.view.room, self._offers.pool
        of_model = self.view.roles[pool] == "model"
        for task in tasks:
            wanted = min(quota[task], room(task, pool)) if of_model else quota[task] - asked(task)
            if due[task]:
                due[task] = max(wanted, 1)
            elif wanted > 0:
                due[task] = wanted
                new.append(task)
        self._offers.push(new)

    def _dropped(self, task: int) -> None:
        self._due[task] = 0

    def fill(self, page: Page) -> None:
        due, offers = self._due, self._offers
        while served := offers.serve(page):
            for task in served:
                due[task] -= 1
            offers.push([task for task in served if due[task]])
            if not page.room():
                break
        page.close()  # no answer changes what is wanted

    def finished(self) -> bool:
        return not self._offers.waiting
