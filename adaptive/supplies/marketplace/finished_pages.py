"""Pages that workers have finished, whose answers are still to be drawn."""

import numpy as np

from adaptive.data.answers import Answers
from adaptive.supplies.marketplace.world import Crowd, Worker


class FinishedPages:
    """An answer depends only on its task and its worker, so many can be drawn at once, later."""

    def __init__(self) -> None:
        self.answers = 0
        self._pages: list[tuple[Crowd, Worker, int, int, float]] = []
        self._tasks: list[int] = []
        self._took: list[int] = []

    def add(
        self,
        crowd: Crowd,
        worker: Worker,
        source: int,
        tasks: list[int],
        took: list[int],
        time: float,
    ) -> None:
        """`source` and `tasks` are the engine's numbers, and `took` is in milliseconds."""
        self._pages.append((crowd, worker, source, len(tasks), time))
        self._tasks += tasks
        self._took += took
        self.answers += len(tasks)

    def take(self) -> Answers:
        crowds, workers, sources, sizes, times = zip(*self._pages, strict=True)
        task, took = np.array(self._tasks, np.int64), np.array(self._took, np.int64)
        self.answers, self._pages, self._tasks, self._took = 0, [], [], []
        page, label = np.arange(len(sizes)).repeat(sizes), np.empty_like(task)
        if len(distinct := dict.fromkeys(crowds)) == 1:
            label = crowds[0].labels(workers, page, np.maximum(task, ~task))
        for crowd in distinct if len(distinct) > 1 else ():
            own = np.array([other is crowd for other in crowds])
            rows, theirs = own[page], [w for w, mine in zip(workers, own, strict=True) if mine]
            asked = np.maximum(task[rows], ~task[rows])  # gold questions count down from -1
            label[rows] = crowd.labels(theirs, (own.cumsum() - 1)[page[rows]], asked)
        source, time = np.array(sources)[page], np.array(times)[page]
        return Answers(task, source, label, time=time, seconds=took / 1000)
