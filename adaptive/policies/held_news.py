"""Answers that wait to be looked at together, since a thousand take little longer than ten."""

import numpy as np

from adaptive.data.answers import Answers
from adaptive.policies.view import News, View

_HELD = 1 / 50  # of the tasks


class HeldNews:
    """A policy takes them when they are `due`, and before it lets a worker go without work."""

    def __init__(self, view: View) -> None:
        self._view = view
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

    def take(self) -> News:
        news, self._news, self.count = self._news, News(), 0
        if len(news.batches) > 1:
            columns = zip(*((b.task, b.source, b.label) for b in news.batches), strict=True)
            task, source, label = map(np.concatenate, columns)
            news.batches = [Answers(task, source, label)]
        return news
