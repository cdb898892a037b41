"""The adaptive scheme in Lee and Shah's Discussion: more batches where the gap δ is small."""

import numpy as np

from adaptive.core.page import Page
from adaptive.core.settings import Positive, VoteCount, settings
from adaptive.core.view import News
from adaptive.policies.batches import BatchPolicy, OpenBlock
from adaptive.policies.weakest_first import WeakestFirst

_BLOCK_SHARE = 1 / 4
_FEW_ACTIVE = 1 / 20
_ROUNDING = 1e-9


@settings
class Delta(BatchPolicy):
    """A task retires when its cumulative row sum, δ̂ × votes, reaches a flat threshold.

    Without `threshold`, the policy starts low and raises it each time that nearly all tasks have
    retired and money is left. A task then ends where a run at the final threshold would have
    left it, and no forecast of the cost is needed.
    """

    threshold: Positive | None = None
    max_votes: VoteCount | None = None

    def start(self) -> None:
        self._blocks = WeakestFirst(self, self._closed, _BLOCK_SHARE)
        self._threshold = self.threshold or 1.0
        self._retired: list[int] = []

    def observe(self, news: News) -> None:
        self._review(news.arrived, log=False)
        self._blocks.assigner.observe(news)

    def _closed(self, block: OpenBlock) -> None:
        self._review(block.tasks)

    def _review(self, tasks: list[int], *, log: bool = True) -> None:
        if not tasks:
            return
        view, pool = self.view, self._blocks.assigner.pool
        weak, leads, strong, full = [], [], [], []
        for task, lead in zip(tasks, view.leads(tasks).tolist(), strict=True):
            if lead >= self._threshold - _ROUNDING and view.answered(task):
                strong.append(task)
            elif view.room(task, pool) <= 0 or view.answered(task) >= (self.max_votes or np.inf):
                full.append(task)
            else:
                weak.append(task)
                leads.append(lead)
        self._blocks.push(weak, leads)
        self._retired += strong
        if log:
            view.decided(strong, "stop", f"row sum reached {self._threshold:.3g}")
            view.decided(full, "stop", "no room for more votes")
            view.decided(weak, "batch", f"row sum below {self._threshold:.3g}")

    def fill(self, page: Page) -> None:
        while self._may_raise():
            self._raise_threshold()
        self._blocks.serve(page)

    def _may_raise(self) -> bool:
        if self.threshold or not self._retired:
            return False
        view, blocks = self.view, self._blocks
        active = blocks.active
        if active > _FEW_ACTIVE * view.n_tasks:
            return False
        # The active tasks come first, and may need several blocks each.
        spare = (view.allowance - blocks.assigner.promised) // blocks.assigner.price
        return spare > 3 * active * blocks.width * self.p_obs and (
            view.all_arrived or spare >= view.n_tasks / 4
        )

    def _raise_threshold(self) -> None:
        retired = np.array(self._retired)
        leads = self.view.leads(retired)
        self._threshold = max(self._threshold * 1.1, self._threshold + 1, float(leads.min()) + 0.5)
        self.view.adjusted("money is left", threshold=round(self._threshold, 4))
        below = leads < self._threshold - _ROUNDING
        self._retired = retired[~below].tolist()
        self._review(retired[below].tolist())

    def finished(self) -> bool:
        return not self._blocks.active and bool(self.threshold or not self._retired)

    def stop(self) -> None:
        self._blocks.assigner.stop()
