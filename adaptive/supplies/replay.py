"""Recorded votes as a crowd: a task's next vote is one of its own, drawn without replacement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Ints
from adaptive.data.assistance import Assistance
from adaptive.data.state import ANYONE
from adaptive.data.votes import NO_LABEL, count_pairs
from adaptive.engine.engine import Engine
from adaptive.engine.gold import gold_due
from adaptive.engine.inputs import give
from adaptive.estimators.beliefs import best_labels
from adaptive.log.writing import Coded
from adaptive.supplies.asking import ask_anyone
from adaptive.supplies.draws import stream
from adaptive.supplies.scoring import Observer, Outcome, Progress, Scorer

_UNVOTED_CLASS = -2  # a true label that nobody voted for: scored, and never matched
_PAGES_PER_PASS = 100
_LARGEST_PAGE = 200


@dataclass(frozen=True)
class Recording:
    tasks: Sequence[str]
    workers: Sequence[str]
    classes: Sequence[str]
    task: Ints
    worker: Ints
    label: Ints
    truth: Mapping[str, str] | None = None
    prelabels: Mapping[str, str] | None = None
    assistance: Assistance = field(default_factory=Assistance)


def _coded(labels: Mapping[str, str], tasks: Sequence[str], names: Sequence[str]) -> Coded:
    number = {name: index for index, name in enumerate(names)}
    return Coded(names, np.array([number[labels[t]] if t in labels else NO_LABEL for t in tasks]))


class Replay:
    """Every vote takes a nominal second. The draws depend on the seed, not on the file's order."""

    def __init__(self, recording: Recording, seed: int, *, choose_workers: bool = False) -> None:
        self._recording = recording
        self._seed = seed
        self._choose_workers = choose_workers
        self._gold: dict[str, dict[str, int]] = {}  # by worker: question to recorded answer
        self._gold_tasks: set[str] = set()
        self.classes = list(recording.classes)
        self.n_tasks = len(recording.tasks)
        rng = stream(seed, "replay")
        by_pair = np.lexsort((recording.worker, recording.task))
        order = by_pair[np.lexsort((rng.random(len(by_pair)), recording.task[by_pair]))]
        self._worker: list[int] = recording.worker[order].tolist()
        self._label: list[int] = recording.label[order].tolist()
        ends = np.bincount(recording.task, minlength=self.n_tasks).cumsum()
        self._end: list[int] = ends.tolist()
        self._next = [0, *self._end[:-1]]
        # Files are often sorted by class, which a policy that runs out of money would inherit.
        self._arrival: list[int] = rng.permutation(self.n_tasks).tolist()
        self._index = {name: index for index, name in enumerate(recording.tasks)}

    def make_gold(self, count: int) -> dict[str, int]:
        """Copies of tasks with truth, which then go unscored. Only their recorded voters can
        answer them."""
        recording, truth = self._recording, self._recording.truth or {}
        usable = [task for task in recording.tasks if truth.get(task) in self.classes]
        chosen = [usable[n] for n in stream(self._seed, "gold").permutation(len(usable))[:count]]
        self._gold_tasks = set(chosen)
        prefix = "gold:"
        while any(prefix + name in self._index for name in chosen):
            prefix += ":"
        for name in chosen:
            task = self._index[name]
            for place in range(self._next[task], self._end[task]):
                answers = self._gold.setdefault(recording.workers[self._worker[place]], {})
                answers[prefix + name] = self._label[place]
        return {prefix + name: self.classes.index(truth[name]) for name in chosen}

    def _scorer(self) -> Scorer:
        """A known label is right by decree, so it would flatter the score."""
        recording, known = self._recording, self._recording.assistance.known
        if recording.truth is None:
            counts = count_pairs(recording.task, recording.label, (self.n_tasks, len(self.classes)))
            answers = best_labels(counts, np.full(self.n_tasks, NO_LABEL), counts.sum(axis=0))
            answers[counts.sum(axis=1) == 0] = NO_LABEL
            answers[[self._index[task] for task in known]] = NO_LABEL
            return Scorer(answers[self._arrival], "agreement")
        number = {name: index for index, name in enumerate(self.classes)}
        unscored = self._gold_tasks.union(known)
        scored = {task: name for task, name in recording.truth.items() if task not in unscored}
        names = [scored.get(recording.tasks[task]) for task in self._arrival]
        truth = [NO_LABEL if name is None else number.get(name, _UNVOTED_CLASS) for name in names]
        return Scorer(np.array(truth), "accuracy")

    def run(self, engine: Engine, progress: Progress | None) -> Outcome:
        recording, state = self._recording, engine.state
        observer = Observer(engine, self._scorer(), progress)
        ids = [recording.tasks[task] for task in self._arrival]
        truth, known = recording.truth or {}, recording.assistance.known
        hidden = {task: label for task, label in truth.items() if task not in known}
        engine.add_tasks(
            ids,
            prelabels=_coded(recording.prelabels or {}, ids, self.classes).index,
            logged={"truth": _coded(hidden, ids, [*dict.fromkeys(hidden.values())])}
            if hidden
            else {},
        )
        give(engine, recording.assistance)
        page_size = min(max(1, self.n_tasks // _PAGES_PER_PASS), _LARGEST_PAGE)
        while not engine.out_of_money and (tasks := ask_anyone(engine, page_size).tasks):
            votes = [vote for task in tasks if (vote := self._draw(engine, task))]
            state.time += len(votes)
            engine.receive(Answers(*np.array(votes, np.int64).reshape(-1, 3).T))
            for _, worker, _ in votes if self._gold else ():
                if worker not in engine.banned:
                    self._test(engine, worker)
            observer.after_answers()
        reason = "budget" if engine.short_of_money else "no_eligible_workers"
        outcome = observer.finish(reason, lambda _: self._measures())
        return Outcome(outcome.summary, outcome.labels.reordered(np.argsort(self._arrival)))

    def _test(self, engine: Engine, worker: int) -> None:
        said = self._gold.get(engine.table.sources[worker], {})
        replies = {engine.table.task_index[question]: label for question, label in said.items()}
        due = engine.assign_gold(worker, gold_due(engine.state, worker, [*replies]))
        engine.receive(Answers.of(due, worker, [replies[task] for task in due]))

    def _draw(self, engine: Engine, number: int) -> tuple[int, int, int] | None:
        task, table, workers = self._arrival[number], engine.table, self._recording.workers
        place = self._next[task]
        places: Sequence[int] = range(place, self._end[task])
        if engine.banned:
            known = table.source_index
            places = [n for n in places if known.get(workers[self._worker[n]]) not in engine.banned]
        if not places:
            engine.exhaust(number)
            engine.expire([number], ANYONE)
            return None
        drawn = places[0]
        if self._choose_workers:
            candidates = [table.worker(workers[self._worker[n]]) for n in places]
            drawn = places[candidates.index(engine.planner.choose_worker(number, candidates))]
        for column in (self._worker, self._label):
            column[place], column[drawn] = column[drawn], column[place]
        self._next[task] += 1
        return number, table.worker(workers[self._worker[place]]), self._label[place]

    def _measures(self) -> dict[str, Any]:
        return {"mode": "replay", "choose_workers": self._choose_workers}
