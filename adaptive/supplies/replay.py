"""Recorded votes as a crowd: a task's next vote is one of its own, drawn without replacement."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.question import Question
from adaptive.data.state import ANYONE
from adaptive.data.table import PRELABELS, Form
from adaptive.data.votes import NO_LABEL
from adaptive.engine.engine import Engine
from adaptive.engine.gold import gold_due
from adaptive.engine.inputs import hand_over
from adaptive.estimators.beliefs import best_labels
from adaptive.estimators.sources import answers_of
from adaptive.supplies.draws import stream
from adaptive.supplies.rounds import Bought, ask_anyone
from adaptive.supplies.scoring import Observer, Outcome, Progress, Scorer

if TYPE_CHECKING:
    from adaptive.io.loader import Dataset

_PAGES_PER_PASS = 100
_LARGEST_PAGE = 200


def with_truth(truth: Ints) -> Ints:
    """The tasks that have a right answer to any question."""
    return np.flatnonzero((truth.reshape(len(truth), -1) != NO_LABEL).any(axis=1))


def _consensus(question: Question) -> tuple[Ints, Floats]:
    """What all the recorded votes say: their majority, or the class nearest to their mean."""
    support, counts = question.support.values, question.counts.values
    fit, means = support, np.full(len(counts), np.nan)
    if question.values is not None:
        means = support @ question.values / np.maximum(counts, 1)
        fit = -np.abs(means[:, None] - question.values) / np.ptp(question.values).clip(1e-9)
    labels = best_labels(fit, np.full(len(counts), NO_LABEL), support.sum(axis=0))
    return np.where(counts > 0, labels, NO_LABEL), means


class Replay:
    """It can `run` a whole job, in which each vote takes a nominal second, or `answer` a round.

    A vote brings all of that worker's answers to the task. The draws depend on the seed, not on
    the file's order.
    """

    def __init__(self, recording: "Dataset", seed: int, *, choose_workers: bool = False) -> None:
        self.table = table = recording.table
        self.rubric, self.n_tasks = table.rubric, len(table.tasks)
        self.most_votes: Ints = table.counts
        self._has_truth, self._seed = recording.truth is not None, seed
        self._shape = (-1, len(self.rubric)) if len(self.rubric) > 1 else (-1,)  # of labels
        blank = np.full(self.n_tasks * len(self.rubric), NO_LABEL).reshape(self._shape)
        self.truth = blank if recording.truth is None else recording.truth
        self._true_scores = recording.true_scores
        self._choose_workers = choose_workers
        self._gold: dict[str, dict[str, int]] = {}  # by worker: gold question to row
        self._gold_tasks: list[int] = []
        rng, (task, worker) = stream(seed, "replay"), table.purchases[:, :2].T
        by_pair = np.lexsort((worker, task))
        order = by_pair[np.lexsort((rng.random(len(by_pair)), task[by_pair]))]
        self._worker: list[int] = worker[order].tolist()
        self._row: list[int] = order.tolist()  # of the table's purchases
        self._start = self.most_votes.cumsum() - self.most_votes
        self._next: list[int] = self._start.tolist()
        self._end: list[int] = (self._start + self.most_votes).tolist()
        # Files are often sorted by class, which a policy that runs out of money would inherit.
        self._arrival: Ints = rng.permutation(self.n_tasks)

    def _draw(self, task: int, place: int) -> tuple[int, int]:
        """The worker and the row of one of the task's undrawn votes, which is then used up."""
        first = self._next[task]
        for column in (self._worker, self._row):
            column[first], column[place] = column[place], column[first]
        self._next[task] += 1
        return self._worker[first], self._row[first]

    def answer(self, tasks: Ints, so_far: Bought) -> Bought:
        """One more vote for each entry of `tasks`, as far as the recording has any."""
        drawn = np.bincount(so_far.votes[:, 0], minlength=self.n_tasks)
        self._next = places = (self._start + drawn).tolist()
        new = [(t, *self._draw(t, places[t])) for t in tasks.tolist() if places[t] < self._end[t]]
        return so_far.plus(self.table.purchases[[row for _, _, row in new]])

    def _labels(self, rows: Sequence[int] | Ints) -> Ints:
        return self.table.purchases[rows, 2:].astype(np.int64).reshape(self._shape)

    def make_gold(self, count: int) -> dict[str, Any]:
        """Copies of tasks with truth, which then go unscored. Only their recorded voters can
        answer them."""
        table, usable = self.table, with_truth(self.truth)
        self._gold_tasks = stream(self._seed, "gold").permutation(usable)[:count].tolist()
        prefix, names = "gold:", {task: table.tasks[task] for task in self._gold_tasks}
        while any(prefix + name in table.task_index for name in names.values()):
            prefix += ":"
        for task, name in names.items():
            for place in range(self._next[task], self._end[task]):
                answers = self._gold.setdefault(table.sources[self._worker[place]], {})
                answers[prefix + name] = self._row[place]
        return {prefix + name: self.truth[task].tolist() for task, name in names.items()}

    def run(self, engine: Engine, progress: Progress | None) -> Outcome:
        table, state, arrival = self.table, engine.state, self._arrival
        # A known label is right by decree, so it would flatter the score.
        unknown = np.column_stack([own.known.values == NO_LABEL for own in table.questions])
        observer = Observer(engine, self._scorer(unknown), progress, timed=False)
        truth = np.where(unknown, self.truth.reshape(unknown.shape), NO_LABEL)[arrival]
        guesses = None
        if PRELABELS in table.models:  # a task arrives with its pre-label
            each = [answers_of(own.probabilities_of(PRELABELS)) for own in table.questions]
            guesses = np.column_stack(each)[arrival].reshape(self._shape)
        logged = {}
        if engine.journal.log.detailed and (truth != NO_LABEL).any():
            logged["truth"] = engine.journal.named(truth.reshape(self._shape))
        engine.add_tasks(table.ids(arrival.tolist()), prelabels=guesses, logged=logged)
        hand_over(engine, table, (Form.MODEL, Form.BUYER))
        page_size = min(max(1, self.n_tasks // _PAGES_PER_PASS), _LARGEST_PAGE)
        while not engine.out_of_money and (tasks := ask_anyone(engine, page_size).tasks):
            votes = [vote for task in tasks if (vote := self._vote(engine, task))]
            state.time += len(votes)
            numbers, sources, rows = np.array(votes, np.int64).reshape(-1, 3).T
            engine.receive(Answers(numbers, sources, self._labels(rows)))
            for _, worker, _ in votes if self._gold else ():
                if worker not in engine.banned:
                    self._test(engine, worker)
            observer.after_answers()
        reason = "budget" if engine.short_of_money else "no_eligible_workers"
        measures: dict[str, Any] = {"mode": "replay", "choose_workers": self._choose_workers}
        outcome = observer.finish(reason, lambda _: measures)
        return Outcome(outcome.summary, outcome.labels.reordered(np.argsort(arrival)))

    def _scorer(self, scored: NDArray[np.bool_]) -> Scorer:
        answers, means = self.truth.reshape(scored.shape).copy(), self._true_scores
        if not self._has_truth:
            each = zip(*map(_consensus, self.table.questions), strict=True)
            answers, means = (np.column_stack(columns) for columns in each)
        if means is not None:
            means = means.reshape(scored.shape)[self._arrival]
        answers[self._gold_tasks] = NO_LABEL
        answers = np.where(scored, answers, NO_LABEL)[self._arrival]
        return Scorer(self.rubric, answers, "accuracy" if self._has_truth else "agreement", means)

    def _test(self, engine: Engine, worker: int) -> None:
        said = self._gold.get(engine.table.sources[worker], {})
        replies = {engine.table.task_index[question]: row for question, row in said.items()}
        due = engine.assign_gold(worker, gold_due(engine.state, worker, [*replies]))
        engine.receive(Answers.of(due, worker, self._labels([replies[task] for task in due])))

    def _vote(self, engine: Engine, number: int) -> tuple[int, int, int] | None:
        """The engine's task of this number, its number for the worker, and the recorded row."""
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
        worker, row = self._draw(task, place)
        return number, table.worker(names[worker]), row
