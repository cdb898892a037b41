"""Recorded votes as a crowd: a task's next vote is one of its own, drawn without replacement."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.answers import Answers
from adaptive.data.arrays import Ints
from adaptive.data.state import ANYONE
from adaptive.data.table import PRELABELS, Form
from adaptive.data.votes import NO_LABEL
from adaptive.engine.engine import Engine
from adaptive.engine.gold import gold_due
from adaptive.engine.inputs import hand_over
from adaptive.estimators.beliefs import best_labels
from adaptive.log.writing import Coded
from adaptive.supplies.draws import stream
from adaptive.supplies.rounds import Bought, ask_anyone
from adaptive.supplies.scoring import Observer, Outcome, Progress, Scorer

if TYPE_CHECKING:
    from adaptive.io.loader import Dataset

_PAGES_PER_PASS = 100
_LARGEST_PAGE = 200


class Replay:
    """It can `run` a whole job, in which each vote takes a nominal second, or `answer` a round.

    The draws depend on the seed, not on the file's order.
    """

    def __init__(self, recording: "Dataset", seed: int, *, choose_workers: bool = False) -> None:
        self.table = table = recording.table
        self.classes, self.n_tasks = table.classes, len(table.tasks)
        self.most_votes: Ints = table.question.counts.values
        self._has_truth, self._seed = recording.truth is not None, seed
        self.truth = np.full(self.n_tasks, NO_LABEL) if recording.truth is None else recording.truth
        self._choose_workers = choose_workers
        self._gold: dict[str, dict[str, int]] = {}  # by worker: question to recorded answer
        self._gold_tasks: list[int] = []
        rng, (task, worker, label) = stream(seed, "replay"), table.question.votes.values.T
        by_pair = np.lexsort((worker, task))
        order = by_pair[np.lexsort((rng.random(len(by_pair)), task[by_pair]))]
        self._worker: list[int] = worker[order].tolist()
        self._label: list[int] = label[order].tolist()
        self._start = self.most_votes.cumsum() - self.most_votes
        self._next: list[int] = self._start.tolist()
        self._end: list[int] = (self._start + self.most_votes).tolist()
        # Files are often sorted by class, which a policy that runs out of money would inherit.
        self._arrival: Ints = rng.permutation(self.n_tasks)

    def _draw(self, task: int, place: int) -> tuple[int, int]:
        """The worker and the label of one of the task's undrawn votes, which is then used up."""
        first = self._next[task]
        for column in (self._worker, self._label):
            column[first], column[place] = column[place], column[first]
        self._next[task] += 1
        return self._worker[first], self._label[first]

    def answer(self, tasks: Ints, so_far: Bought) -> Bought:
        """One more vote for each entry of `tasks`, as far as the recording has any."""
        drawn = np.bincount(so_far.votes[:, 0], minlength=self.n_tasks)
        self._next = places = (self._start + drawn).tolist()
        new = [(t, *self._draw(t, places[t])) for t in tasks.tolist() if places[t] < self._end[t]]
        return Bought(np.vstack([so_far.votes, np.array(new, np.int64).reshape(-1, 3)]))

    def make_gold(self, count: int) -> dict[str, int]:
        """Copies of tasks with truth, which then go unscored. Only their recorded voters can
        answer them."""
        table, usable = self.table, np.flatnonzero(self.truth != NO_LABEL)
        self._gold_tasks = stream(self._seed, "gold").permutation(usable)[:count].tolist()
        prefix, names = "gold:", {task: table.tasks[task] for task in self._gold_tasks}
        while any(prefix + name in table.task_index for name in names.values()):
            prefix += ":"
        for task, name in names.items():
            for place in range(self._next[task], self._end[task]):
                answers = self._gold.setdefault(table.sources[self._worker[place]], {})
                answers[prefix + name] = self._label[place]
        return {prefix + name: self.truth.item(task) for task, name in names.items()}

    def run(self, engine: Engine, progress: Progress | None) -> Outcome:
        table, state, arrival = self.table, engine.state, self._arrival
        # A known label is right by decree, so it would flatter the score.
        unknown = table.question.known.values == NO_LABEL
        observer = Observer(engine, self._scorer(unknown), progress, timed=False)
        truth, guesses = np.where(unknown, self.truth, NO_LABEL)[arrival], None
        if model := table.question.models.get(PRELABELS):  # a task arrives with its pre-label
            rows = model.values[arrival]
            guesses = np.where(np.isnan(rows[:, 0]), NO_LABEL, rows.argmax(axis=1))
        logged = {"truth": Coded(self.classes, truth)} if (truth != NO_LABEL).any() else {}
        engine.add_tasks(table.ids(arrival.tolist()), prelabels=guesses, logged=logged)
        hand_over(engine, table, (Form.MODEL, Form.BUYER))
        page_size = min(max(1, self.n_tasks // _PAGES_PER_PASS), _LARGEST_PAGE)
        while not engine.out_of_money and (tasks := ask_anyone(engine, page_size).tasks):
            votes = [vote for task in tasks if (vote := self._vote(engine, task))]
            state.time += len(votes)
            engine.receive(Answers(*np.array(votes, np.int64).reshape(-1, 3).T))
            for _, worker, _ in votes if self._gold else ():
                if worker not in engine.banned:
                    self._test(engine, worker)
            observer.after_answers()
        reason = "budget" if engine.short_of_money else "no_eligible_workers"
        measures: dict[str, Any] = {"mode": "replay", "choose_workers": self._choose_workers}
        outcome = observer.finish(reason, lambda _: measures)
        return Outcome(outcome.summary, outcome.labels.reordered(np.argsort(arrival)))

    def _scorer(self, scored: NDArray[np.bool_]) -> Scorer:
        answers = self.truth.copy()
        if not self._has_truth:
            counts = self.table.question.support.values
            answers = best_labels(counts, np.full(self.n_tasks, NO_LABEL), counts.sum(axis=0))
            scored = scored & (self.most_votes > 0)
        answers[self._gold_tasks] = NO_LABEL
        answers = np.where(scored, answers, NO_LABEL)[self._arrival]
        return Scorer(answers, "accuracy" if self._has_truth else "agreement")

    def _test(self, engine: Engine, worker: int) -> None:
        said = self._gold.get(engine.table.sources[worker], {})
        replies = {engine.table.task_index[question]: label for question, label in said.items()}
        due = engine.assign_gold(worker, gold_due(engine.state, worker, [*replies]))
        engine.receive(Answers.of(due, worker, [replies[task] for task in due]))

    def _vote(self, engine: Engine, number: int) -> tuple[int, int, int] | None:
        """For the engine's task of this number, and in its numbers."""
        task, table, names = self._arrival.item(number), engine.table, self.table.sources
        places: Sequence[int] = range(self._next[task], self._end[task])
        if engine.banned:
            known = table.source_index
            places = [n for n in places if known.get(names[self._worker[n]]) not in engine.banned]
        if not places:
            engine.exhaust(number)
            engine.expire([number], ANYONE)
            return None
        place = places[0]
        if self._choose_workers:
            candidates = [table.worker(names[self._worker[n]]) for n in places]
            place = places[candidates.index(engine.planner.choose_worker(number, candidates))]
        worker, label = self._draw(task, place)
        return number, table.worker(names[worker]), label
