"""The models' label for each task, given or bought, and a queue with the least confident first."""

import heapq
from collections.abc import Iterable

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.policies.offers import Offers
from adaptive.policies.page import Page
from adaptive.policies.view import News, View


class ModelLabels:
    """Buys from `pool` what is missing. It listens to the model `name`, or else to their mean."""

    def __init__(self, view: View, pool: int | None, name: str | None = None) -> None:
        self.label: dict[int, int] = {}
        self.confidence: dict[int, float] = {}
        self.pending: set[int] = set()  # tasks whose answer is still to come from the pool
        self.queue: list[tuple[float, int]] = []  # a heap of confidence and task
        self.price = 0 if pool is None else view.price(pool, "model")
        self._view, self._name = view, name
        self._offers = None if pool is None else Offers(view, pool, "model")

    @property
    def promised(self) -> int:
        return self._offers.promised if self._offers else 0

    def observe(self, news: News) -> list[int]:
        """The tasks that have just stopped waiting, with an answer or with none to come."""
        touched = dict.fromkeys(news.modelled + news.changed)
        tasks = news.arrived + [task for task in touched if task in self.pending]
        if not (tasks and (self._offers or self._view.has_models)):
            return tasks
        rows = self._probabilities(tasks)
        tops, labels = rows.max(axis=1).tolist(), rows.argmax(axis=1).tolist()
        ready, known = [], self._view.known()
        for task, top, label in zip(tasks, tops, labels, strict=True):
            if top:
                self.confidence[task], self.label[task] = top, label
            if top or known[task] >= 0 or not self._offers:
                self.pending.discard(task)
                ready.append(task)
            else:
                self.pending.add(task)
                self._offers.push([task])
        return ready

    def _probabilities(self, tasks: list[int]) -> Floats:
        """A row of zeros for a task without an answer."""
        total = np.zeros((len(tasks), self._view.n_classes))
        for name, rows in self._view.votes().models.items():
            if self._name in (None, name):
                total += np.nan_to_num(rows[tasks])
        total /= np.maximum(total.sum(axis=1, keepdims=True), 1e-300)
        return total

    def serve(self, page: Page) -> None:
        if self._offers:
            self._offers.serve(page)

    def push(self, tasks: Iterable[int]) -> None:
        for task in tasks:
            heapq.heappush(self.queue, (self.confidence.get(task, 0.0), task))

    def pop(self, count: int) -> list[int]:
        """Up to `count` tasks, least confident first. Those that are known by now are dropped."""
        tasks, known = list[int](), self._view.known()
        while self.queue and len(tasks) < count:
            if known[task := heapq.heappop(self.queue)[1]] < 0:
                tasks.append(task)
        return tasks
