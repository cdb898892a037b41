"""Answers that wait to be looked at together, since a thousand take little longer than ten."""

import numpy as np

from adaptive.data.answers import Answers
from adaptive.policies.view import News, View

_HELD = 1 / 25  # of the tasks
_MOMENT = 0.001  # seconds, so that a pause is over in spite of rounding


class HeldNews:
    """A policy takes them when they are `due`, and before it lets a worker go without work.

    While tasks are still arriving, it looks only every so many `minutes`, as more are on the way.
    """

    def __init__(self, view: View, minutes: float) -> None:
        self._view = view
        self._pause = 60 * minutes
        self._next_look = 0.0
        self._news = News()
        self.count = 0

    def hold(self, news: News) -> None:
        """Keep the answers, and the assignments that came to nothing."""
        for batch in news.batches:
            self._news.batches.append(batch)
            self.count += len(batch.task)
        if news.released:
            self._news.released += news.released
            self.count += len(news.released)

    @property
    def due(self) -> bool:
        return self.count > _HELD * self._view.n_tasks

    @property
    def may_look(self) -> bool:
        return self._view.all_arrived or self._view.time >= self._next_look

    def wake_at(self, other: float | None) -> float | None:
        """The earlier of another time to wake and the end of the pause."""
        return other if self.may_look else min(self._next_look + _MOMENT, other or np.inf)

    def take(self) -> News:
        self._next_look = self._view.time + self._pause
        news, self._news, self.count = self._news, News(), 0
        if len(news.batches) > 1:
            columns = zip(*((b.task, b.source, b.label) for b in news.batches), strict=True)
            task, source, label = map(np.concatenate, columns)
            news.batches = [Answers(task, source, label)]
        return news
