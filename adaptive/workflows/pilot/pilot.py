"""A pilot's votes, the right answers that go with them, and the crowd that they suggest."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints, softmax
from adaptive.data.errors import InputError
from adaptive.data.table import Form, Table
from adaptive.data.votes import NO_LABEL
from adaptive.engine.labels import final_labels
from adaptive.estimators.auto import Auto
from adaptive.estimators.beliefs import Beliefs
from adaptive.estimators.estimator import FEATURES
from adaptive.io.loader import Dataset
from adaptive.supplies.draws import stream
from adaptive.theory.random_sample import Imbalance, imbalance, vote_traits
from adaptive.workflows.pilot.skill import Skill, fit_skill

FEWEST_TRUTHS = 30
FROM_FEATURES = "from-features"  # the name of the model that the features amount to
_FEWEST_TASKS = 10
_ENOUGH_TASKS = 200
_ENOUGH_PER_CLASS = 10
_ENOUGH_WORKERS = 10
_NO_KNOWN_LABELS = (Form.PERSON, Form.MODEL)

Mask = NDArray[np.bool_]


class Pilot:
    """`truth` measures accuracy if there is enough of it, and it passes as a random sample.

    Otherwise it only helps to infer other labels, as do known labels and the export's gold
    questions. `table` has only the tasks that have votes.
    """

    def __init__(self, name: str, data: Dataset) -> None:
        voted = np.flatnonzero(data.table.question.counts.values)
        self.name, self.file = name, data.file
        self.table = table = data.table.part(voted)
        self.classes, self.overlap = table.classes, table.question.counts.values
        # A model that covers none of these tasks must still be refused by name.
        self._models = [*data.table.question.models, *[FEATURES] * bool(data.table.features)]
        self.n_workers = len(table.source_index)
        gold, known = data.gold()[voted], table.question.known.values
        truth = np.full(len(voted), NO_LABEL) if data.truth is None else data.truth[voted]
        offered, self._is_gold = truth != NO_LABEL, gold != NO_LABEL
        self._offered_truths, self._has_known = int(offered.sum()), (known != NO_LABEL).any()
        enough = self._offered_truths >= FEWEST_TRUTHS
        self.imbalance = _imbalance(table, offered, self._is_gold) if enough else None
        self.has_truth = enough and not self.imbalance
        others = NO_LABEL if self.has_truth else np.where(known == NO_LABEL, gold, known)
        self._known: Ints = np.where(offered, truth, others)
        # Gold questions go to every worker, and are no part of the job.
        self.fitted_tasks: Ints = np.flatnonzero(offered if self.has_truth else ~self._is_gold)
        self._check()

    @cached_property
    def answers(self) -> dict[str, Floats]:
        """By model, tasks × classes. The features count as one, by what they predict."""
        table, answers = self.table, {}
        for name in self._models:
            rows = table.features if name == FEATURES else table.question.models.get(name)
            lacking = np.isnan(rows.values[:, :1]) if rows else self.overlap > 0
            covered = (~lacking[self.fitted_tasks]).sum()
            if not rows or covered < _FEWEST_TASKS:
                raise InputError(
                    f"{name}: covers {covered} of the tasks that {self.name} is fitted to, and it "
                    f"takes {_FEWEST_TASKS} to judge it. Add the pilot's tasks to that file."
                )
            if name == FEATURES:
                answers[FROM_FEATURES] = np.where(lacking, np.nan, self._predicted())
            else:
                answers[name] = rows.values.astype(float)
        return answers

    def _predicted(self) -> Floats:
        """Each task from the other tasks' votes. The job will have no truth, so this has none."""
        table = self.table.part(forms=[Form.PERSON])
        votes, estimate = table.votes(), Beliefs(Auto(), table).refit()
        return softmax(estimate.by_source(votes).get(FEATURES, np.zeros(votes.support.shape)))

    def _check(self) -> None:
        if len(self.classes) < 2:
            raise InputError(
                f"{self.name}: every vote is {self.classes[0]!r}, so nothing can be learnt about "
                "mistakes. Run a pilot with tasks of each class."
            )
        if len(self.fitted_tasks) < _FEWEST_TASKS:
            raise InputError(
                f"{self.name}: has {len(self.fitted_tasks)} tasks, not counting gold. A pilot "
                f"needs at least {_FEWEST_TASKS}, and should have {_ENOUGH_TASKS}."
            )
        if not self.has_truth and (self.overlap[self.fitted_tasks] > 1).sum() < _FEWEST_TASKS:
            raise InputError(
                f"{self.name}: hardly any task has two votes, so accuracy cannot be inferred from "
                f"agreement. {self.why_no_accuracy}"
            )

    @property
    def why_no_accuracy(self) -> str | None:
        """Why this pilot cannot measure accuracy, and what would. None if it can."""
        if self.has_truth:
            return None
        if gap := self.imbalance:
            why = (
                f"The {self._offered_truths:,} tasks with truth are no random sample of the pilot: "
                f"{gap.trait} averages {gap.chosen:.2f} on them, and {gap.rest:.2f} on the rest."
            )
        elif self._offered_truths:
            why = (
                f"Only {self._offered_truths} of the pilot's tasks have truth, and it takes "
                f"{FEWEST_TRUTHS} to measure accuracy."
            )
        else:
            why = "Without truth, errors that the whole crowd shares cannot be seen."
        some = f"{_ENOUGH_TASKS} tasks drawn at random"
        some = some if len(self.table.tasks) > _ENOUGH_TASKS else "all the pilot's tasks"
        return f"{why} Have an expert label {some}, and give just those as --truth."

    @property
    def typical_overlap(self) -> int:
        return int(np.median(self.overlap[self.fitted_tasks]))

    @cached_property
    def _posterior(self) -> Floats:
        table = self.table.part(forms=_NO_KNOWN_LABELS)
        tasks = np.flatnonzero(self._known != NO_LABEL)
        table.add(Answers.of(tasks, table.buyer(), self._known[tasks]))
        return final_labels(Beliefs(Auto(), table)).probabilities

    def labels(self) -> Ints:
        """The truth, or else a draw from what the votes suggest.

        Taking the likeliest label would make the crowd right on every task that it disputes.
        """
        if self.has_truth:
            return self._known
        u = stream(0, "pilot labels").random((len(self._posterior), 1))
        return np.asarray((self._posterior.cumsum(axis=1)[:, :-1] < u).sum(axis=1))

    def skill(self) -> Skill:
        task, worker, label = self.table.question.votes.values.T
        return fit_skill(task, worker, label, self.labels(), self.weights, len(self.classes))

    @property
    def weights(self) -> Floats:
        """1 for each task that is fitted to, and 0 for the others."""
        return 1.0 * np.isin(np.arange(len(self.table.tasks)), self.fitted_tasks)

    def recording(self, most: int, *, only_fitted: bool = False) -> Dataset:
        """Up to `most` tasks to replay. Those without truth still show who the good workers are."""
        rng, truth = stream(0, "pilot sample"), np.where(self.weights, self.labels(), NO_LABEL)
        chosen = rng.permutation(self.fitted_tasks)[:most]
        if not only_fitted:
            others = rng.permutation(np.flatnonzero(~self._is_gold & (self.weights == 0)))
            chosen = np.append(chosen, others)[:most]
        return Dataset(self.table, truth).part(np.sort(chosen), _NO_KNOWN_LABELS)

    def doubts(self) -> list[str]:
        """What this pilot is too small to show, or cannot show."""
        doubts, n_tasks = [], len(self.fitted_tasks)
        if why := self.why_no_accuracy:
            doubts.append(f"Accuracy was not measured, only agreement with inferred labels. {why}")
        elif self._has_known:
            doubts.append(
                "The known labels were not needed, as the fit is measured against the truth. If "
                "they are a random sample too, add them to it."
            )
        if n_tasks < _ENOUGH_TASKS:
            points = 100 * 1.96 * (0.16 / n_tasks) ** 0.5
            which = "tasks with truth" if self.has_truth else "tasks"
            doubts.append(
                f"The pilot is small: {n_tasks} {which} fix an accuracy near 80% only to about "
                f"±{points:.0f} points. Aim for {_ENOUGH_TASKS} or more."
            )
        sizes = np.bincount(self.labels()[self.fitted_tasks], minlength=len(self.classes))
        if rare := [self.classes[n] for n in np.flatnonzero(sizes < _ENOUGH_PER_CLASS)]:
            doubts.append(
                f"{len(rare)} of the classes, such as {rare[0]!r}, have under {_ENOUGH_PER_CLASS} "
                "tasks, so their confusions are mostly a guess."
            )
        if self.n_workers < _ENOUGH_WORKERS:
            doubts.append(
                f"The pilot has only {self.n_workers} workers. It describes them, and "
                "says little about others."
            )
        if self.typical_overlap < 3:
            doubts.append(
                "Most tasks have under 3 votes, which says little about hard tasks, and so about "
                "what more votes would gain."
            )
        return doubts


def _imbalance(table: Table, chosen: Mask, is_gold: Mask) -> Imbalance | None:
    """Truth may have been chosen by what the votes say, or by what a model does."""
    votes = table.votes()
    traits = vote_traits(votes.task, votes.label, votes.n_tasks, table.classes)
    for name, rows in votes.models.items():
        sure, agrees = rows.max(axis=1), votes.label == rows.argmax(axis=1)[votes.task]
        backed = np.bincount(votes.task, agrees) / table.question.counts.values
        traits[f"the confidence of {name}"] = sure.astype(float)
        traits[f"the votes' agreement with {name}"] = np.where(np.isnan(sure), np.nan, backed)
    job = chosen | ~is_gold
    return imbalance({name: values[job] for name, values in traits.items()}, chosen[job])
