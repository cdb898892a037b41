"""The adaptive scheme in Lee and Shah's Discussion: more batches where the gap δ is small."""

import numpy as np

from adaptive.data.settings import Positive, VoteCount, settings
from adaptive.policies.blocks.weakest_first import RepackingPolicy, WeakestFirst
from adaptive.policies.page import Page
from adaptive.policies.spare_money import may_raise_level, tasks_to_reopen
from adaptive.policies.view import News

_BLOCK_SHARE = 1 / 4
_REOPENED = 1 / 200  # of the tasks at once, so that a large job reviews them in bulk
_ROUNDING = 1e-9


@settings
class Delta(RepackingPolicy):
    """A task retires when its cumulative row sum, δ̂ × votes, reaches a flat threshold.

    Without `threshold`, the policy starts low and raises it each time that most tasks have
    retired and money is left. A task then ends where a run at the final threshold would have
    left it, and no forecast of the cost is needed.
    """

    threshold: Positive | None = None
    max_votes: VoteCount | None = None

    def start(self) -> None:
        self._blocks = WeakestFirst(self, self._review, _BLOCK_SHARE, self.max_votes)
        self._threshold = self.threshold or 1.0
        self._to_reopen: list[int] = []  # below a raised threshold, the weakest last

    def observe(self, news: News) -> None:
        if news.arrived:
            self._review(self._blocks.admit(news.arrived), log=False)
        self._blocks.observe(news)

    def _review(self, listed: list[int], *, log: bool = True) -> None:
        if not listed:
            return
        view, tasks = self.view, np.array(listed)
        leads, votes = view.leads(tasks), view.vote_counts(tasks)
        strong = (leads >= self._threshold - _ROUNDING) & (votes > 0)
        weak = ~strong & (view.rooms(tasks, self._blocks.assigner.pool) > 0)
        if self.max_votes:
            weak &= votes < self.max_votes
        self._blocks.push(tasks[weak], leads[weak])
        self._blocks.settled.fromlist(tasks[strong].tolist())
        if log:
            view.decided(tasks[strong], "stop", f"row sum reached {self._threshold:.3g}")
            view.decided(tasks[~(strong | weak)], "stop", "no room for more votes")
            view.decided(tasks[weak], "batch", f"row sum below {self._threshold:.3g}")

    def fill(self, page: Page) -> None:
        if self.threshold is None and len(self._blocks.queue) < self.block_tasks:
            self._use_spare_money()
        self._blocks.serve(page)

    def _use_spare_money(self) -> None:
        view, blocks = self.view, self._blocks
        while len(blocks.queue) < self.block_tasks:
            spare = (view.allowance - blocks.assigner.promised) // blocks.assigner.price
            follow_up = max(2 * blocks.width, blocks.votes_per_task)
            count = tasks_to_reopen(spare, follow_up, blocks.active)
            if count < 1:
                return
            if self._to_reopen:
                count = min(count, max(self.block_tasks, int(_REOPENED * view.n_tasks)))
                self._review(self._to_reopen[-count:][::-1])
                del self._to_reopen[-count:]
            elif blocks.settled and may_raise_level(view, spare, blocks.active):
                self._raise_threshold()
            else:
                return

    def _raise_threshold(self) -> None:
        retired = np.array(self._blocks.settled)
        leads = self.view.leads(retired)
        self._threshold = max(self._threshold * 1.1, self._threshold + 1, float(leads.min()) + 0.5)
        self.view.adjusted("money is left", threshold=round(self._threshold, 4))
        below = leads < self._threshold - _ROUNDING
        self._blocks.rest_only(retired[~below])
        order = np.lexsort((self.view.vote_counts(retired[below]), -leads[below]))
        self._to_reopen = retired[below][order].tolist()

    def finished(self) -> bool:
        resting = self._blocks.settled or self._to_reopen
        return not self._blocks.active and bool(self.threshold or not resting)

    def wake_at(self) -> float | None:
        return self._blocks.assigner.wake_at()

    def stop(self) -> None:
        self._blocks.assigner.stop()
