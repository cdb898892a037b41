"""The models' label for each task, given or bought, and a queue with the least confident first."""

import heapq
from collections.abc import Iterable
from itertools import compress

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.policies.offers import Offers
from adaptive.policies.page import Page
from adaptive.policies.view import News, View


class ModelLabels:
    """Buys from `pool` what is missing. It listens to the model `name`, or else to their mean."""

    def __init__(self, view: View, pool: int | None, name: str | None = None) -> None:
        self.labels: list[dict[int, int]] = [{} for _ in view.questions]
        self.confidence: dict[int, float] = {}  # of a task's least sure question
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
        tops = []
        for own, labels in zip(self._view.questions, self.labels, strict=True):
            rows = self._probabilities(own, tasks)
            tops.append(top := rows.max(axis=1))
            labels.update(compress(zip(tasks, rows.argmax(axis=1).tolist(), strict=True), top))
        least, answered = self._view.least(tops, tasks).tolist(), np.any(tops, axis=0)
        self.confidence.update(compress(zip(tasks, least, strict=True), answered))
        ready = []
        for task, done in zip(tasks, answered | (self._view.known(tasks) >= 0), strict=True):
            if done or not self._offers:
                self.pending.discard(task)
                ready.append(task)
            else:
                self.pending.add(task)
                self._offers.push([task])
        return ready

    def _probabilities(self, view: View, tasks: list[int]) -> Floats:
        """A row of zeros for a task without an answer."""
        total = np.zeros((len(tasks), view.n_classes))
        for name, rows in view.votes().models.items():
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
        tasks, known = list[int](), [own.known() for own in self._view.questions]
        while self.queue and len(tasks) < count:
            task = heapq.heappop(self.queue)[1]
            if any(own[task] < 0 for own in known):
                tasks.append(task)
        return tasks
