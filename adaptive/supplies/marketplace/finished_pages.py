"""Pages that workers have finished, whose answers are still to be drawn."""

from itertools import compress
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.supplies.marketplace.world import Crowd, Worker


class FinishedPages:
    """An answer depends only on its task and its worker, so many can be drawn at once, later."""

    def __init__(self) -> None:
        self.tasks: list[int] = []
        self._pages: list[tuple[Crowd, Worker, int, int, float]] = []

    def add(self, crowd: Crowd, worker: Worker, source: int, tasks: list[int], time: float) -> None:
        """`source` and `tasks` are the engine's numbers."""
        self._pages.append((crowd, worker, source, len(tasks), time))
        self.tasks += tasks

    def take(self, *, timed: bool) -> Answers:
        """Only a log, or a job with staff, needs the seconds that each answer took."""
        crowds, workers, sources, sizes, times = zip(*self._pages, strict=True)
        task = np.fromiter(self.tasks, np.int64, len(self.tasks))
        self._pages, self.tasks = [], []
        page, seconds = np.arange(len(sizes)).repeat(sizes), np.empty(len(task))
        label = np.empty((len(task), len(crowds[0].parts)) if crowds[0].parts else len(task), int)
        source, time = np.array(sources)[page], np.array(times)[page]
        distinct = {crowd: number for number, crowd in enumerate(dict.fromkeys(crowds))}
        if len(distinct) > 1:
            of_page = np.fromiter(map(distinct.__getitem__, crowds), int, len(crowds))
        for crowd, number in distinct.items():
            rows: Any = slice(None)
            theirs, who = workers, page
            if len(distinct) > 1:
                own = of_page == number
                rows = own[page]
            if crowd.settings.is_staff:  # few people with many pages, so look each up once
                _, first, who = np.unique(source[rows], return_index=True, return_inverse=True)
                theirs = tuple(workers[n] for n in page[rows][first].tolist())
            elif len(distinct) > 1:
                theirs, who = tuple(compress(workers, own.tolist())), (own.cumsum() - 1)[page[rows]]
            asked = np.maximum(task[rows], ~task[rows])  # gold questions count down from -1
            label[rows] = crowd.answer(theirs, who, asked, time[rows])
            if timed:
                seconds[rows] = crowd.seconds(theirs, who, asked)
        return Answers(task, source, label, time=time, seconds=seconds if timed else None)
