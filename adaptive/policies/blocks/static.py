"""Section 4 of Lee and Shah: every task batch meets the same number of worker batches."""

import math
from collections import deque

from adaptive.data.settings import settings
from adaptive.policies.blocks.batches import BatchAssigner, BatchPolicy, OpenBlock
from adaptive.policies.page import Page
from adaptive.policies.shares import even_share
from adaptive.policies.view import News

_WIDEST = 32


@settings
class Static(BatchPolicy):
    """The budget sets W, the workers that each task meets. Without `block_workers`, they come
    in equal batches of at most 32."""

    def batch_width(self, workers: float) -> int:
        batches = max(1, math.ceil(workers / _WIDEST))
        return self.block_workers or max(1, math.ceil(workers / batches))

    def start(self) -> None:
        self._assigner = BatchAssigner(self, self._closed)
        self._due: list[int] = []  # for each task, the workers that it has yet to meet
        self._queue: deque[int] = deque()
        self._width = 1

    def observe(self, news: News) -> None:
        if news.arrived:
            view = self.view
            workers = view.votes_per_task(self._assigner.pool, "batch") / self.p_obs
            self._width = self.batch_width(workers)
            self._due += [
                even_share(task, workers) - round(view.asked(task) / self.p_obs)
                for task in news.arrived
            ]
            self._enqueue(news.arrived)
        self._assigner.observe(news)

    def _enqueue(self, tasks: list[int]) -> list[int]:
        """Returns the tasks that need nothing more."""
        done: list[int] = []
        for task in tasks:
            wanted = self._due[task] > 0 and self.view.room(task, self._assigner.pool) > 0
            (self._queue if wanted else done).append(task)
        return done

    def _closed(self, blocks: list[OpenBlock]) -> None:
        for task in (task for block in blocks for task in block.lost):
            self._due[task] += round(1 / self.p_obs)  # the workers that it takes to get a vote
        tasks = [task for block in blocks for task in block.tasks]
        self.view.decided(self._enqueue(tasks), "stop", "met all its worker batches")

    def fill(self, page: Page) -> None:
        assigner, queue = self._assigner, self._queue
        assigner.serve(page)
        if page.pool != assigner.pool:
            return
        # Blocks that this worker cannot help with stay open for others, but only a few at a time.
        for _ in range(max(3, page.room("batch"))):
            if not (page.room("batch") and assigner.may_open(len(queue), self.block_tasks)):
                return
            tasks = [queue.popleft() for _ in range(min(len(queue), self.block_tasks))]
            widths = [min(self._width, self._due[task]) for task in tasks]
            for task, width in zip(tasks, widths, strict=True):
                self._due[task] -= width
            assigner.open(tasks, widths)
            assigner.serve(page)

    def finished(self) -> bool:
        return not (self._queue or self._assigner.block_of)

    def wake_at(self) -> float | None:
        return self._assigner.wake_at()

    def stop(self) -> None:
        self._assigner.stop()
