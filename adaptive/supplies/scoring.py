"""Comparing a job's labels with answers that it never sees."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.engine.engine import Engine
from adaptive.engine.labels import Labels
from adaptive.estimators.sources import with_true_accuracy
from adaptive.theory.by_class import scored_by_class

_CHECKPOINTS = 20
_MOST_SCORED = 25_000  # tasks, at a checkpoint
_PROGRESS_STEP = 0.002

Progress = Callable[[float], None]  # told the share of the budget that is spent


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


class Scorer:
    """`answers` has a class for each task, or NO_LABEL where there is none to score against."""

    def __init__(self, answers: Ints, measure: str, guesses: Ints | None = None) -> None:
        self._answers = answers
        self._scored = np.flatnonzero(answers != NO_LABEL)
        self._measure = measure
        self._guesses = guesses

    @property
    def stride(self) -> int:
        """On the way, a very large job is scored on one task in so many."""
        return max(-(-len(self._scored) // _MOST_SCORED), 1)

    def share_right(self, labels: Ints, every: int = 1) -> dict[str, Any]:
        answers = self._answers[::every]
        if not (scored := answers != NO_LABEL).any():
            return {self._measure: None}
        if len(labels) < len(answers):  # tasks to come would get what a voteless task gets
            commonest = np.full(len(answers), np.bincount(labels, minlength=1).argmax())
            rest = commonest if self._guesses is None else self._guesses[::every]
            labels = np.concatenate([labels, rest[len(labels) :]])
        return {self._measure: float((labels == answers)[scored].mean())}

    def final(self, labels: Labels, votes: Votes) -> dict[str, Any]:
        scores = {**self.share_right(labels.label_index), "scored_tasks": len(self._scored)}
        if self._measure == "accuracy" and len(self._scored):
            right = (labels.label_index == self._answers)[self._scored].astype(float)
            scores["calibration_error"] = calibration_error(labels.confidence[self._scored], right)
            given, truth = labels.label_index[self._scored], self._answers[self._scored]
            scores["by_class"] = scored_by_class(labels.classes, given, truth)
            if labels.models:
                scores["models"] = with_true_accuracy(labels.models, votes, self._answers)
        return scores


class Observer:
    """Follows a job's spending: shows progress, writes checkpoints and ends the run."""

    def __init__(self, engine: Engine, scorer: Scorer, progress: Progress | None) -> None:
        self._engine = engine
        self._scorer = scorer
        self._progress = progress
        self._shown = 0.0
        self._next_checkpoint = 1
        self._marks = [(0.0, 0.0)]  # money spent, and when

    def after_answers(self) -> None:
        engine = self._engine
        share = engine.ledger.spent / max(engine.ledger.budget, 1)
        if self._progress and share >= self._shown + _PROGRESS_STEP:
            self._progress(share)
            self._shown = share
        if self._next_checkpoint <= share * _CHECKPOINTS < _CHECKPOINTS:
            self._next_checkpoint = int(share * _CHECKPOINTS) + 1
            self._marks.append((engine.spent, engine.last_answer_time))
            if engine.journal.log.enabled:
                every = self._scorer.stride
                engine.journal.checkpoint(
                    self._scorer.share_right(engine.quick_labels(every), every)
                )

    def finish(self, reason: str, measures: Callable[[Labels], dict[str, Any]]) -> Outcome:
        engine = self._engine
        labels, satisfied = engine.end()
        engine.journal.checkpoint(self._scorer.share_right(labels.label_index))
        marks = [*self._marks, (engine.spent, engine.last_answer_time)]
        scores = {
            "halfway": round(float(np.interp(engine.spent / 2, *np.transpose(marks))), 3),
            **self._scorer.final(labels, engine.table.votes()),
            **measures(labels),
        }
        summary = engine.summarise(labels, "finished" if satisfied else reason, scores)
        return Outcome(summary, labels, engine.answers_by_pool())
