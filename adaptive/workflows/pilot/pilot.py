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
from adaptive.supplies.replay import with_truth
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
    questions. `table` has only the tasks that have votes. Labels are tasks × questions if there
    are several, and truth then measures accuracy only if every question has enough.
    """

    def __init__(self, name: str, data: Dataset) -> None:
        voted = np.flatnonzero(data.table.counts)
        self.name, self.file = name, data.file
        self.table = table = data.table.part(voted)
        self.rubric, self.overlap = table.rubric, table.counts
        self.is_plain = len(self.rubric) == 1 and not self.rubric[0].values
        # A model that covers none of these tasks must still be refused by name.
        self._models = [*data.table.models, *[FEATURES] * bool(data.table.features)]
        self.n_workers = len(table.source_index)
        known = np.column_stack([question.known.values for question in table.questions])
        gold = data.gold()[voted].reshape(len(voted), -1)
        truth = np.full(known.shape, NO_LABEL) if data.truth is None else data.truth[voted]
        given = truth.reshape(known.shape) != NO_LABEL
        offered, self._is_gold = given.any(axis=1), (gold != NO_LABEL).any(axis=1)
        self._offered_truths, self._has_known = given.sum(axis=0), (known != NO_LABEL).any()
        enough = bool(self._offered_truths.min() >= FEWEST_TRUTHS)
        self.imbalance = _imbalance(table, offered, self._is_gold) if enough else None
        self.has_truth = enough and not self.imbalance
        others = NO_LABEL if self.has_truth else np.where(known == NO_LABEL, gold, known)
        self._known: Ints = self._shaped(np.where(given, truth.reshape(known.shape), others))
        # Gold questions go to every worker, and are no part of the job.
        self.fitted_tasks: Ints = np.flatnonzero(offered if self.has_truth else ~self._is_gold)
        self._check()

    def _shaped(self, labels: Ints) -> Ints:
        return labels if len(self.rubric) > 1 else labels[:, 0]

    @cached_property
    def answers(self) -> dict[str, list[Floats]]:
        """By model and question, tasks × classes. Features count as one, by what they predict."""
        table, answers = self.table, {}
        for name in self._models:
            each = [question.probabilities_of(name).astype(float) for question in table.questions]
            if name == FEATURES and table.features:
                each = [np.where(np.isnan(table.features.values[:, :1]), np.nan, self._predicted())]
            lacking = np.all([np.isnan(rows[:, 0]) for rows in each], axis=0)
            if (covered := (~lacking[self.fitted_tasks]).sum()) < _FEWEST_TASKS:
                raise InputError(
                    f"{name}: covers {covered} of the tasks that {self.name} is fitted to, and it "
                    f"takes {_FEWEST_TASKS} to judge it. Add the pilot's tasks to that file."
                )
            answers[FROM_FEATURES if name == FEATURES else name] = each
        return answers

    def _predicted(self) -> Floats:
        """Each task from the other tasks' votes. The job will have no truth, so this has none."""
        table = self.table.part(forms=[Form.PERSON])
        votes, estimate = table.votes(), Beliefs(Auto(), table).refit()
        return softmax(estimate.by_source(votes).get(FEATURES, np.zeros(votes.support.shape)))

    def _check(self) -> None:
        if FEATURES in self._models and not self.is_plain:
            raise InputError(
                "--features can be planned with only for one question with no order. Leave it out, "
                "or give a model that was trained on them with --model."
            )
        for question in self.table.questions:
            if len(question.classes) < 2 or not len(question.votes.values):
                which = f" on {question.name!r}" * (len(self.rubric) > 1)
                raise InputError(
                    f"{self.name}: every vote{which} is {question.classes[0]!r}, so nothing can be "
                    "learnt about mistakes. Run a pilot with tasks of each class."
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
        fewest, short = self._offered_truths.min(), self.rubric[self._offered_truths.argmin()]
        if gap := self.imbalance:
            why = (
                f"The {fewest:,} tasks with truth are no random sample of the pilot: "
                f"{gap.trait} averages {gap.chosen:.2f} on them, and {gap.rest:.2f} on the rest."
            )
        elif self._offered_truths.any():
            which = f" for {short.name!r}" * (len(self.rubric) > 1)
            why = (
                f"Only {fewest} of the pilot's tasks have truth{which}, and it takes "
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
    def _posterior(self) -> list[Floats]:
        table = self.table.part(forms=_NO_KNOWN_LABELS)
        tasks = with_truth(self._known)
        table.add(Answers.of(tasks, table.buyer(), self._known[tasks]))
        return [labels.probabilities for labels in final_labels(Beliefs(Auto(), table)).each]

    def labels(self) -> Ints:
        """The truth, or else a draw from what the votes suggest.

        Taking the likeliest label would make the crowd right on every task that it disputes.
        """
        if self.has_truth:
            return self._known
        draws = stream(0, "pilot labels").random((len(self.rubric), len(self.overlap), 1))
        pairs = zip(self._posterior, draws, strict=True)
        drawn = [(rows.cumsum(axis=1)[:, :-1] < u).sum(axis=1) for rows, u in pairs]
        return self._shaped(np.column_stack(drawn))

    def truth_of(self, question: int) -> tuple[Ints, Floats]:
        """One question's `labels`, and the `weights` of the tasks that have one."""
        labels = self.labels().reshape(len(self.overlap), -1)[:, question]
        return labels, self.weights * (labels != NO_LABEL)

    def skill(self, question: int = 0) -> Skill:
        own = self.table.questions[question]
        task, worker, label = own.votes.values.T
        return fit_skill(task, worker, label, *self.truth_of(question), len(own.classes))

    @property
    def weights(self) -> Floats:
        """1 for each task that is fitted to, and 0 for the others."""
        return 1.0 * np.isin(np.arange(len(self.table.tasks)), self.fitted_tasks)

    def recording(self, most: int, *, only_fitted: bool = False) -> Dataset:
        """Up to `most` tasks to replay. Those without truth still show who the good workers are."""
        rng = stream(0, "pilot sample")
        truth = np.where(self.weights, self.labels().T, NO_LABEL).T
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
        if rare := self._rare_classes():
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

    def _rare_classes(self) -> list[str]:
        """A scale has no confusions to fit, so its classes may be rare."""
        rare = []
        for number, spec in enumerate(self.rubric):
            labels, weights = self.truth_of(number)
            sizes = np.bincount(labels[weights > 0], minlength=len(spec.classes))
            prefix = f"{spec.name}: " * (len(self.rubric) > 1)
            thin = np.flatnonzero(sizes < _ENOUGH_PER_CLASS)
            rare += [prefix + spec.classes[n] for n in thin if not spec.values]
        return rare


def _imbalance(table: Table, chosen: Mask, is_gold: Mask) -> Imbalance | None:
    """Truth may have been chosen by what the votes say, or by what a model does."""
    traits: dict[str, Floats] = {}
    for number, question in enumerate(table.questions):
        votes, counts = table.votes(number), question.counts.values
        own = vote_traits(votes.task, votes.label, votes.n_tasks, question.classes)
        for name, rows in votes.models.items():
            sure, agrees = rows.max(axis=1), votes.label == rows.argmax(axis=1)[votes.task]
            backed = np.bincount(votes.task, agrees, len(counts)) / np.where(counts, counts, np.nan)
            own[f"the confidence of {name}"] = sure.astype(float)
            own[f"the votes' agreement with {name}"] = np.where(np.isnan(sure), np.nan, backed)
        which = f" for {question.name!r}" * (len(table.questions) > 1)
        traits |= {name + which: values for name, values in own.items()}
    job = chosen | ~is_gold
    return imbalance({name: values[job] for name, values in traits.items()}, chosen[job])
