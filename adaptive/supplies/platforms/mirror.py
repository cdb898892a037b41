"""Bringing a campaign into line with what a platform shows.

Each step compares the two as they stand. So it can be repeated, after a kill or with the same
answers read again, and no vote is counted twice.
"""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.assistance import BARE_LABEL, Assistance, TaskRows, spread_evenly
from adaptive.data.terms import RESERVED
from adaptive.engine.live import Campaign
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Answer, Task

Votes = dict[tuple[str, str], Answer]  # by task and worker


class Mirror(Campaign):
    @property
    def tasks(self) -> list[str]:
        return self._state.task_ids

    @property
    def classes(self) -> list[str]:
        return list(self._state.classes)

    @property
    def out_of_money(self) -> bool:
        return self._state.ledger.left < self._state.ledger.cheapest

    @property
    def biding(self) -> bool:
        """The policy has named a later time at which it may want votes."""
        with self._policy_call:
            return (self._policy.wake_at() or 0) > self._state.time

    def enter(self, votes: Votes, paid_already: Collection[str], time: float) -> None:
        """Pay for the votes that are new, and follow those that were edited or deleted."""
        had = self.counted()
        for pool in (CROWD, EXPERT):
            new = {k: vote for k, vote in votes.items() if vote.pool == pool and k not in had}
            if free := [(*k, str(v.label)) for k, v in new.items() if v.id in paid_already]:
                self.record(free, pool=pool)
            if due := {key: vote for key, vote in new.items() if vote.id not in paid_already}:
                rows = [(*key, str(vote.label)) for key, vote in due.items()]
                seconds = [vote.seconds for vote in due.values()]
                self.tell(rows, time=time, seconds=seconds, unasked=True, pool=pool)
        had = self.counted()
        for key in had | votes:
            if (label := votes[key].label if key in votes else None) != had.get(key):
                self.amend(*key, label)

    def counted(self) -> dict[tuple[str, str], str]:
        return {(task, worker): label for task, worker, label in self.votes()}

    def take_in(self, given: Assistance) -> None:
        """Only what differs from what the campaign has, so that the log holds each thing once."""
        if not (given.models or given.features or given.known):
            return
        index, have = self._state.task_index, self._state.store.snapshot()

        def news(rows: TaskRows, old: Floats | None) -> TaskRows | None:
            places = np.arange(len(rows.tasks))
            if old is not None and old.shape[1] == rows.values.shape[1]:
                same = np.isclose(old[[index[task] for task in rows.tasks]], rows.values)
                places = places[~same.all(axis=1)]
            tasks = [rows.tasks[place] for place in places.tolist()]
            return TaskRows(tasks, rows.values[places]) if tasks else None

        features = given.features and news(given.features, have.features)
        known = {
            task: label
            for task, label in given.known.items()
            if have.known[index[task]] != self._class_index[label]
        }
        # In the order of the log, so that a resumed policy hears the same news.
        with self._call():
            for name, rows in given.models.items():
                if fresh := news(rows, have.models.get(name)):
                    self._assist(Assistance({name: fresh}))
            if features or known:
                self._assist(Assistance(features=features, known=known))


def sort_answers(tasks: Mapping[str, Task], classes: Collection[str]) -> tuple[Votes, Counter[str]]:
    """The votes, and how many answers are none, by reason. A person's earliest vote counts."""
    votes: Votes = {}
    left_out: Counter[str] = Counter()
    for name, task in tasks.items():
        for answer in task.answers:
            if answer.skipped:
                left_out["skipped"] += 1
            elif answer.label is None:
                left_out["no_label"] += 1
            elif answer.label not in classes:
                left_out["unknown_label"] += 1
            elif votes.setdefault((name, answer.worker), answer) is not answer:
                left_out["repeat_pair"] += 1
    return votes, left_out


def predicted(tasks: Mapping[str, Task], classes: list[str]) -> tuple[dict[str, TaskRows], bool]:
    """The platform's own predictions by model, and whether any label or score was unusable."""
    index = {name: place for place, name in enumerate(classes)}
    found: dict[str, list[tuple[str, int, float]]] = {}
    doubtful = False
    for name, task in tasks.items():
        for model, (label, score) in task.predictions.items():
            if score is not None and not 0 <= score <= 1:
                doubtful, score = True, None
            if label in index:
                row = name, index[label], score or BARE_LABEL
                found.setdefault(f"{model}-model" if model in RESERVED else model, []).append(row)
            else:
                doubtful = True
    models = {}
    for model, rows in found.items():
        names, labels, scores = zip(*rows, strict=True)
        values = spread_evenly(np.array(labels), len(classes), np.array(scores))
        models[model] = TaskRows(names, values)
    return models, doubtful
