"""What reading a vote file gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class VoteFile:
    """The kept votes in file order, as indices into `tasks`, `workers` and `classes`.

    `records` is the number of kept votes plus the sum of `dropped`. `seconds`, `finished_at` and
    `price` have an entry for each kept vote, NaN where unknown, or are None if the file has none.
    """

    layout: str
    tasks: list[str]
    workers: list[str]
    classes: list[str]
    task: Codes
    worker: Codes
    label: Codes
    records: int
    dropped: dict[str, int]
    warnings: list[str]
    gold: dict[str, str] = field(default_factory=dict)  # may include tasks in `unvoted`
    seconds: Floats | None = None  # a page's time is shared out over the page
    finished_at: Floats | None = None  # UTC epoch seconds; the start, if the file has no end
    price: Floats | None = None  # in the file's currency, shared out as `seconds` is
    unvoted: list[str] = field(default_factory=list)  # named, but with no kept vote
    columns: dict[str, str] = field(default_factory=dict)  # where each part was read from
    contents: dict[str, dict[str, Any]] = field(default_factory=dict)  # what each task showed
    paid_in_vain: int = 0  # the dropped records that cost money all the same
    tried: list[tuple[str, str]] = field(default_factory=list)  # task and worker, with no vote
    blank: list[tuple[str, str]] = field(default_factory=list)  # those with only empty labels
    # Of votes in memory: `tasks`, `workers` and `classes` as they were given, by role.
    given: dict[str, list[Any]] = field(default_factory=dict)

    def workers_of(self, tasks: list[str]) -> dict[str, set[str]]:
        """Who has had each of these tasks, whether or not that gave a vote."""
        found: dict[str, set[str]] = {task: set() for task in tasks}
        wanted = np.array([task in found for task in self.tasks], bool)[self.task]
        for task, worker in np.c_[self.task[wanted], self.worker[wanted]].tolist():
            found[self.tasks[task]].add(self.workers[worker])
        for name, who in self.tried:
            if name in found:
                found[name].add(who)
        return found


_NONE = np.empty(0, np.int32)
NO_VOTES = VoteFile("long", [], [], [], _NONE, _NONE, _NONE, 0, {}, [])
