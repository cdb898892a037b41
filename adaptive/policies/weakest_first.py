"""Packs the tasks with the least evidence into new blocks."""

import heapq
from collections.abc import Callable

from adaptive.core.page import Page
from adaptive.policies.batches import BatchAssigner, BatchPolicy, OpenBlock

_WIDEST = 32


class WeakestFirst:
    """A queue of tasks in front of a batch assigner. It opens only blocks that it can pay for."""

    def __init__(
        self, policy: BatchPolicy, on_close: Callable[[OpenBlock], None], share: float
    ) -> None:
        """Unless the policy sets it, a block is as wide as `share` of a task's budget."""
        self.assigner = BatchAssigner(policy, on_close)
        self.queue: list[tuple[float, int, int]] = []  # lead or -1 without votes, −votes, task
        self._policy = policy
        self._share = share

    @property
    def width(self) -> int:
        policy = self._policy
        votes = policy.view.votes_per_task(self.assigner.pool, "batch")
        usual = min(max(1, int(votes * self._share / policy.p_obs)), _WIDEST)
        return policy.block_workers or usual

    @property
    def active(self) -> int:
        return len(self.queue) + len(self.assigner.block_of)

    def push(self, tasks: list[int], leads: list[float]) -> None:
        answered = self._policy.view.answered
        for task, lead in zip(tasks, leads, strict=True):
            # At equal lead, the task that took more votes is the harder one, and gains more.
            votes = answered(task)
            heapq.heappush(self.queue, (lead if votes else -1, -votes, task))

    def serve(self, page: Page, set_aside: int = 0) -> None:
        """Fill the page, leaving `set_aside` of the allowance for other uses."""
        assigner, policy = self.assigner, self._policy
        assigner.serve(page)
        if page.pool != assigner.pool:
            return
        for _ in range(max(3, page.room("batch"))):
            if not (page.room("batch") and assigner.may_open(len(self.queue), policy.block_tasks)):
                return
            money = policy.view.allowance - assigner.promised - set_aside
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
        tasks = [heapq.heappop(self.queue)[2] for _ in range(size)]
        self.assigner.open(tasks, [width] * size)
        return True
