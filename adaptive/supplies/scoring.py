"""Measuring a job: its labels against answers that it never sees, and its service."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.question import Rubric
from adaptive.data.service import Service, Stays, service_of
from adaptive.data.table import Table
from adaptive.data.votes import NO_LABEL
from adaptive.engine.engine import Engine
from adaptive.engine.labels import Labels
from adaptive.estimators.sources import with_true_accuracy
from adaptive.supplies.timesheet import Timesheet
from adaptive.theory.by_class import scored_by_class

_CHECKPOINTS = 20
_MOST_SCORED = 25_000  # tasks, at a checkpoint
_PROGRESS_STEP = 0.002

Progress = Callable[[float], None]  # told the share of the job that is done


@dataclass(frozen=True)
class Outcome:
    """`summary` is what `run --json` prints."""

    summary: dict[str, Any]
    labels: Labels
    _answers_by_pool: dict[str, int] = field(default_factory=dict, repr=False, compare=False)


def calibration_error(confidence: Floats, right: Floats) -> float:
    """The mean gap between confidence and accuracy, in ten equal bins."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


class Scorer:
    """`answers` has a class for each task and question, or NO_LABEL where there is none.

    A score is compared with `means`, which may lie between classes, or else with that class.
    Tasks are in order of arrival, and only those that have arrived are scored.
    """

    def __init__(
        self, rubric: Rubric, answers: Ints, measure: str, means: Floats | None = None
    ) -> None:
        self._rubric, self._measure, self._means = rubric, measure, means
        self._answers = answers.reshape(-1, len(rubric))
        self.ordered = [n for n, spec in enumerate(rubric) if spec.values]
        self.n_tasks = len(answers)

    def stride(self, arrived: int) -> int:
        """On the way, a very large job is scored on one task in so many."""
        return max(-(-int((self._answers[:arrived] != NO_LABEL).sum()) // _MOST_SCORED), 1)

    def _within(self, steps: int, labels: Ints, every: int = 1) -> Floats:
        """1 or 0 for each task and question, or NaN where it cannot be scored."""
        labels = labels.reshape(-1, len(self._rubric))
        answers = self._answers[::every][: len(labels)]
        return np.where(answers == NO_LABEL, np.nan, np.abs(labels - answers) <= steps)

    def right(self, labels: Labels) -> Floats:
        """The share of each task's labels that are right, or NaN where it cannot be scored."""
        right = self._within(0, _classes_of(labels))
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(right, axis=1) / (right >= 0).sum(axis=1))

    def so_far(self, labels: Ints, scores: Floats | None, every: int = 1) -> dict[str, Any]:
        """`scores` are tasks × questions."""
        found = {self._measure: _mean(self._within(0, labels, every))}
        if self.ordered:
            found["within_one"] = _mean(self._within(1, labels, every)[:, self.ordered])
        if scores is not None:
            squared = _mean(np.square(scores - self._targets[::every][: len(scores)]))
            found["rmse"] = squared and squared**0.5
        return found

    def at_end(self, labels: Labels) -> dict[str, Any]:
        scores = None if labels.score is None else labels.score.reshape(-1, len(self._rubric))
        return self.so_far(_classes_of(labels), scores)

    def final(self, labels: Labels, table: Table) -> dict[str, Any]:
        given, parts = _classes_of(labels), labels.each
        answers, right = self._answers[: len(given)], self._within(0, given)
        scored = answers != NO_LABEL
        scores = {**self.at_end(labels), "scored_tasks": int(scored.any(axis=1).sum())}
        if self._measure == "accuracy" and scored.any():
            confidence = labels.confidence[scored.ravel()]
            scores["calibration_error"] = calibration_error(confidence, right[scored])
            if len(parts) == 1:
                scores["by_class"] = scored_by_class(labels.classes, given[scored], answers[scored])
        if len(parts) > 1:
            scores["by_question"] = {
                spec.name: self._of(n).final(parts[n], table) for n, spec in enumerate(self._rubric)
            }
        elif labels.models and "by_class" in scores:
            votes = table.votes([own.name for own in table.questions].index(self._rubric[0].name))
            scores["models"] = with_true_accuracy(labels.models, votes, answers[:, 0])
        return scores

    def _of(self, question: int) -> "Scorer":
        means = None if self._means is None else self._means[:, [question]]
        return Scorer([self._rubric[question]], self._answers[:, question], self._measure, means)

    @cached_property
    def _targets(self) -> Floats:
        """What each score should be, or NaN."""
        targets = np.full(self._answers.shape, np.nan)
        for n in self.ordered:
            own, values = self._answers[:, n], np.array(self._rubric[n].values)
            target = values[own] if self._means is None else self._means[:, n]
            targets[:, n] = np.where(own == NO_LABEL, np.nan, target)
        return targets


def _classes_of(labels: Labels) -> Ints:
    """Tasks × questions, each counted among its own question's classes."""
    return np.column_stack([part.label_index for part in labels.each])


class Observer:
    """Follows a job: shows progress, writes checkpoints, and ends the run with its measures.

    Without `timed`, the clock only puts events in order.
    """

    def __init__(
        self, engine: Engine, scorer: Scorer, progress: Progress | None, *, timed: bool = True
    ) -> None:
        self._engine = engine
        self._scorer = scorer
        self._progress = progress
        self._timed = timed
        self._timesheet = Timesheet(engine.state)
        self._has_team = any(pool.is_team for pool in engine.state.terms.pools)
        self._shown = 0.0
        self._next_checkpoint = 1
        self._answers = self._checkpointed = 0
        self._marks = [(0.0, 0.0)]  # money spent, and when

    def pool_changed(self) -> None:
        self._timesheet.note_staff()

    def after_answers(self, answers: Answers | None = None) -> None:
        """`answers` are those that the engine has just received."""
        engine = self._engine
        if answers is not None:
            self._timesheet.add(answers)
            self._answers += len(answers)
        share = self._share_done()
        if self._progress and share >= self._shown + _PROGRESS_STEP:
            self._progress(share)
            self._shown = share
        due = self._next_checkpoint <= share * _CHECKPOINTS < _CHECKPOINTS
        if due or (self._has_team and self._answers > self._answers_at_next_checkpoint()):
            self._next_checkpoint = int(share * _CHECKPOINTS) + 1
            self._checkpointed = self._answers
            self._marks.append((engine.spent, engine.last_answer_time))
            if engine.journal.log.enabled:
                every = self._scorer.stride(len(engine.table.tasks))
                labels = engine.quick_labels(every)
                scores = engine.quick_scores(every) if self._scorer.ordered else None
                engine.journal.checkpoint(self._scorer.so_far(labels, scores, every))

    def _share_done(self) -> float:
        """Of the budget. A team may have none, and is done when it has reached every task."""
        state, ledger = self._engine.state, self._engine.ledger
        if not self._has_team:
            return ledger.spent / max(ledger.budget, 1)
        if state.terms.team_votes:
            share = 1 - ledger.team_votes_left / state.terms.team_votes
        else:
            share = min(self._answers, len(state.table.tasks)) / max(self._scorer.n_tasks, 1)
        spent = 0 if state.terms.wages_on_top else ledger.spent / max(ledger.budget, 1)
        return min(max(share, spent), 1)

    def _answers_at_next_checkpoint(self) -> float:
        """Nobody knows how many answers a team will give, so the gaps grow with them."""
        return max(self._checkpointed * 1.25, self._checkpointed + self._scorer.n_tasks / 4)

    def finish(self, reason: str, measures: Callable[[Labels], dict[str, Any]]) -> Outcome:
        engine = self._engine
        labels, satisfied = engine.end()
        engine.journal.checkpoint(self._scorer.at_end(labels))
        marks = [*self._marks, (engine.spent, engine.last_answer_time)]
        scores = {
            "halfway": round(float(np.interp(engine.spent / 2, *np.transpose(marks))), 3),
            **self._scorer.final(labels, engine.table),
            **measures(labels),
            **asdict(self._service(labels)),
        }
        summary = engine.summarise(labels, "finished" if satisfied else reason, scores)
        return Outcome(summary, labels, engine.answers_by_pool())

    def _service(self, labels: Labels) -> Service:
        state, table = self._engine.state, self._engine.table
        answered = state.last_answer.values
        if not self._timed:
            return Service(tasks_unserved=int(np.isnan(answered).sum()))
        columns = (table.arrival.values, answered, table.due.values, table.priority.values)
        stays = Stays(*columns, self._scorer.right(labels))
        # A job may be given up only after a long lull, which counts only if tasks waited in it.
        waiting = not len(answered) or np.isnan(answered).any()
        end = state.time if waiting else float(answered.max())
        return self._timesheet.with_utilisation(service_of(stays, end), end)
