"""Packs the tasks with the least evidence into new blocks."""

from array import array
from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats, Ints
from adaptive.data.limits import MAX_BLOCK_SIDE, MAX_VOTES
from adaptive.data.settings import settings
from adaptive.policies.blocks.batches import BatchAssigner, BatchPolicy, OpenBlock
from adaptive.policies.blocks.task_queue import TaskQueue
from adaptive.policies.page import Page
from adaptive.policies.view import News

_WIDEST = 32
_USUAL_ANCHORS = 4
_WIDE_ENOUGH_TO_DENOISE = 16
_ANCHOR_CANDIDATES = 48


@settings
class RepackingPolicy(BatchPolicy):
    """Re-packing puts the hard tasks together, and a block of them alone shows no signal.

    `anchors` of its rows go to clear, settled tasks, which show who the good workers are.
    """

    default_estimator = "auto"

    anchors: Annotated[int, Field(strict=True, ge=0, le=MAX_BLOCK_SIDE)] | None = None

    def __post_init__(self) -> None:
        if self.anchors is not None and self.anchors >= self.block_tasks:
            raise ValueError("anchors must be fewer than block_tasks.")


class WeakestFirst:
    """A queue of tasks in front of a batch assigner. It opens only blocks that it can pay for."""

    def __init__(
        self,
        policy: RepackingPolicy,
        on_close: Callable[[list[int]], None],
        share: float,
        most_votes: int | None = None,
    ) -> None:
        """Unless the policy sets it, a block is as wide as `share` of a task's budget."""
        self.assigner = BatchAssigner(policy, self._closed)
        self.settled = array("q")  # the policy's tasks at rest, from which anchors are borrowed
        self._on_close = on_close
        self.queue = TaskQueue()
        self.block_tasks = policy.block_tasks
        self._policy = policy
        self._share = share
        self._most_votes = most_votes or MAX_VOTES
        self._fit_width()

    def _fit_width(self) -> None:
        policy = self._policy
        self.votes_per_task = policy.view.votes_per_task(self.assigner.pool, "batch")
        usual = min(max(1, int(self.votes_per_task * self._share / policy.p_obs)), _WIDEST)
        self.width = policy.block_workers or usual

    def hear_of_people_and_tasks(self, news: News) -> None:
        """The news that cannot wait. The answers go to `assigner.observe`."""
        if news.arrived:
            self._fit_width()
        for worker in news.left:
            self.assigner.hand_back(worker)

    @property
    def active(self) -> int:
        return len(self.queue) + len(self.assigner.block_of)

    def rest_only(self, tasks: Ints) -> None:
        self.settled = array("q", tasks.astype(np.longlong).tobytes())

    def push(self, tasks: Ints, leads: Floats) -> None:
        self.queue.push(tasks, leads, self._policy.view.vote_counts(tasks))

    def admit(self, tasks: list[int]) -> list[int]:
        """Queue the new tasks that nobody has been asked about, and return the others."""
        view, pool = self._policy.view, self.assigner.pool
        others = [task for task in tasks if view.asked(task) or view.room(task, pool) <= 0]
        self.queue.push_unvoted(sorted({*tasks}.difference(others)) if others else tasks)
        return others

    def serve(self, page: Page, set_aside: int = 0) -> None:
        """Fill the page, leaving `set_aside` of the allowance for other uses."""
        assigner, policy = self.assigner, self._policy
        assigner.serve(page)
        if page.pool != assigner.pool or not page.room("batch"):
            return
        for _ in range(max(3, page.room("batch"))):
            if not (page.room("batch") and assigner.may_open(len(self.queue), policy.block_tasks)):
                return
            money = policy.view.allowance_for(assigner.pool) - assigner.promised - set_aside
            if not self._open(int(money // assigner.price / policy.p_obs)):
                return
            assigner.serve(page)

    def _open(self, cells: int) -> bool:
        policy, width = self._policy, self.width
        size = min(len(self.queue), policy.block_tasks)
        if cells < size * width:
            # Blocks still open may show where the last money is needed most.
            if cells < 1 or (self.assigner.block_of and policy.view.all_arrived):
                return False
            width = min(width, cells)
            size = min(size, cells // width)
        repacked = not self.queue.unvoted_first
        rows = min(policy.block_tasks, cells // width)
        anchors = self._borrow_anchors(width, rows) if repacked else []
        size = min(size, rows - len(anchors))
        tasks = self.queue.pop(size)
        widths = [width] * len(tasks)
        if self._most_votes < MAX_VOTES:
            widths = [min(width, self._under_cap(task)) for task in tasks]
        self.assigner.open(tasks, widths, anchors)
        return True

    def _under_cap(self, task: int) -> int:
        return max(self._most_votes - self._policy.view.asked(task), 0)

    def _borrow_anchors(self, width: int, rows: int) -> list[int]:
        view, settled, count = self._policy.view, self.settled, self._policy.anchors
        if count is None:
            weighs_workers = view.denoises_blocks or not view.labels_by_support
            useful = weighs_workers and width >= _WIDE_ENOUGH_TO_DENOISE
            count = min(_USUAL_ANCHORS, rows // 4) if useful else 0
        if not (count and settled):
            return []
        places = np.unique(view.rng.integers(len(settled), size=_ANCHOR_CANDIDATES + 2 * count))
        pool = self.assigner.pool
        rooms = [min(view.room(settled[n], pool), self._under_cap(settled[n])) for n in places]
        places = places[np.array(rooms) >= width]
        tasks = [settled[place] for place in places]
        gaps = view.leads(tasks) / np.maximum(view.vote_counts(tasks), 1)
        anchors = []
        for place in sorted(places[np.argsort(-gaps)[: min(count, rows - 1)]], reverse=True):
            settled[place], settled[-1] = settled[-1], settled[place]
            anchors.append(settled.pop())
        view.decided(anchors, "batch", "anchor for harder tasks")
        return anchors

    def _closed(self, blocks: list[OpenBlock]) -> None:
        anchors = [task for block in blocks for task in block.anchors]
        self.settled.fromlist(anchors)
        self._policy.view.decided(anchors, "stop", "served as an anchor")
        self._on_close([task for block in blocks for task in block.tasks])
