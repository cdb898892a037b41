"""Gold questions: tasks with known answers, mixed into pages to test workers."""

from collections.abc import Collection, Mapping

import numpy as np

from adaptive.data.state import CampaignState
from adaptive.engine import journal
from adaptive.log.writing import EventLog


class GoldDesk:
    """Tests the first pool's workers, and bans those who fail. Their earlier votes stay."""

    def __init__(self, state: CampaignState, log: EventLog) -> None:
        self.answers: dict[str, int] = {}
        self.banned: set[int] = set()
        self._state = state
        self._log = log
        self._rules = state.terms.gold
        self._given: dict[int, set[str]] = {}  # answered or held, by worker
        self._held: set[tuple[str, int]] = set()
        self.replies: dict[tuple[str, int], int] = {}  # by question and worker
        self._marks: dict[int, tuple[int, int]] = {}  # right and all

    def add(self, answers: Mapping[str, int]) -> None:
        self.answers.update(answers)

    def due(self, worker: int, among: Collection[str] | None = None) -> list[str]:
        state, rules = self._state, self._rules
        given = self._given.get(worker, set())
        count = rules.first + int(rules.share * state.load[worker]) - len(given)
        if count <= 0 or state.store.worker_pool[worker] or worker in self.banned:
            return []
        questions = list(self.answers if among is None else among)
        turn = worker * rules.first % max(len(questions), 1)  # so that not all get the same ones
        return [task for task in questions[turn:] + questions[:turn] if task not in given][:count]

    def assign(self, worker: int, questions: list[str]) -> list[str]:
        """Those of the questions that the budget covers."""
        assigned = [task for task in questions if self._state.ledger.reserve(0, "gold")]
        self._given.setdefault(worker, set()).update(assigned)
        self._held.update((task, worker) for task in assigned)
        return assigned

    def holds(self, task: str, worker: int) -> bool:
        return (task, worker) in self._held

    def mark(self, task: str, worker: int, label: int) -> None:
        self._held.discard((task, worker))
        self._given.setdefault(worker, set()).add(task)
        self.replies[task, worker] = label
        self._state.store.gold.extend([(worker, self.answers[task], label)])
        right, count = self._marks.get(worker, (0, 0))
        self._marks[worker] = right, count = right + (label == self.answers[task]), count + 1
        failed = count >= self._rules.first and right < self._rules.ban_below * count
        if failed and worker not in self.banned:
            self.banned.add(worker)
            name, reason = self._state.worker_ids[worker], f"{right} of {count} gold answers right"
            journal.note(self._log, self._state, "worker_banned", worker=name, reason=reason)

    def unmark(self, task: str, worker: int) -> None:
        """Take back a reply. A ban that it led to stays."""
        del self.replies[task, worker]
        self._given[worker].remove(task)
        store = self._state.store
        rows = [(who, self.answers[asked], said) for (asked, who), said in self.replies.items()]
        store.gold = store.gold.remade(np.array(rows, int).reshape(-1, 3))
        marks = [right == said for who, right, said in rows if who == worker]
        self._marks[worker] = sum(marks), len(marks)

    def release(self, task: str, worker: int) -> bool:
        if (task, worker) not in self._held:
            return False
        self._held.remove((task, worker))
        self._given[worker].remove(task)
        self._state.ledger.release(0, "gold")
        return True

    @property
    def held(self) -> list[tuple[str, int]]:
        return sorted(self._held)
