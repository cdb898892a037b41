"""The adaptive scheme in Lee and Shah's Discussion: more batches where the gap δ is small."""

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.settings import Positive, VoteCount, settings
from adaptive.policies.blocks.moving_threshold import MovingThreshold
from adaptive.policies.blocks.weakest_first import RepackingPolicy, WeakestFirst
from adaptive.policies.evidence import Evidence, OfQuestion
from adaptive.policies.held_news import HeldNews
from adaptive.policies.page import Page
from adaptive.policies.spare_money import tasks_to_reopen
from adaptive.policies.view import News

_BLOCK_SHARE = 1 / 4
_ROUNDING = 1e-9


@settings
class Delta(RepackingPolicy):
    """A task retires when its weighted row sum, δ̂ × votes, reaches a flat threshold.

    Without `threshold`, the policy starts low and raises it each time that most tasks have
    retired and money is left. With a block estimator such as `usvt`, the sum is the paper's.
    """

    threshold: Positive | None = None
    max_votes: VoteCount | None = None

    def start(self) -> None:
        self._back: list[int] = []  # from their blocks, and not yet looked at
        self._blocks = WeakestFirst(self, self._back.extend, _BLOCK_SHARE, self.max_votes)
        self._held = HeldNews(self.view, self.gather_minutes)
        each = [OfQuestion(own, self._blocks.assigner.pool) for own in self.view.questions]
        self._evidence = Evidence(self.view, each)
        self._moving = MovingThreshold(self.view, self._blocks, self._evidence)

    def observe(self, news: News) -> None:
        self._blocks.hear_of_people_and_tasks(news)
        self._held.hold(news)
        if news.arrived:
            self._back += self._blocks.admit(news.arrived)

    def _review(self) -> None:
        self._blocks.assigner.observe(self._held.take())
        if self._back:
            tasks = np.array(self._back)
            self._back.clear()
            self._evidence.update(tasks)
            self._route(tasks)

    def _route(self, tasks: Ints) -> None:
        view, evidence = self.view, self._evidence
        level = self.threshold or self._moving.level
        leads = (evidence.lead if self.threshold else evidence.firmness)[tasks]
        votes = view.vote_counts(tasks)
        strong = (leads >= level - _ROUNDING) & (votes > 0)
        weak = ~strong & (view.rooms(tasks, self._blocks.assigner.pool) > 0)
        if self.max_votes:
            weak &= votes < self.max_votes
        self._blocks.push(tasks[weak], leads[weak])
        self._blocks.settled.fromlist(tasks[strong].tolist())
        view.decided(tasks[strong], "stop", f"row sum reached {level:.3g}")
        view.decided(tasks[~(strong | weak)], "stop", "no room for more votes")
        view.decided(tasks[weak], "batch", f"row sum below {level:.3g}")

    def fill(self, page: Page) -> None:
        if page.pool != self._blocks.assigner.pool:
            return page.close()
        if not self._held.due:
            self._blocks.serve(page)
            if not (page.room("batch") and self._held.may_look):
                return page.close()
        self._review()
        if self.threshold is None:
            self._use_spare_money()
        return self._blocks.serve(page)

    def _use_spare_money(self) -> None:
        view, blocks = self.view, self._blocks
        while blocks.settled and len(blocks.queue) < self.block_tasks:
            money = view.allowance_for(blocks.assigner.pool) - blocks.assigner.promised
            spare = money // blocks.assigner.price
            follow_up = max(2 * blocks.width, blocks.votes_per_task)
            count = tasks_to_reopen(spare, follow_up, blocks.active)
            if view.is_round:  # later rounds have money of their own
                count = spare // blocks.width - len(blocks.queue)
            if count < 1 or not len(tasks := self._moving.reopen(count, spare, blocks.active)):
                return
            self._route(tasks)

    def finished(self) -> bool:
        busy = self._blocks.active or self._back
        return not busy and bool(self.threshold or not self._blocks.settled)

    def wake_at(self) -> float | None:
        return self._held.wake_at(self._blocks.assigner.wake_at())

    def stop(self) -> None:
        self._review()
        self._blocks.assigner.stop()
