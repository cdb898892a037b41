"""A pilot's votes, the right answers that go with them, and the crowd that they suggest."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from adaptive.data.arrays import Floats, Ints, softmax
from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.errors import InputError
from adaptive.data.votes import NO_LABEL
from adaptive.estimators.estimator import FEATURES
from adaptive.io import VoteFile
from adaptive.io.bought import Job
from adaptive.supplies.draws import stream
from adaptive.supplies.replay import Recording
from adaptive.theory.random_sample import Imbalance, imbalance, vote_traits
from adaptive.workflows.aggregate import aggregate_job
from adaptive.workflows.pilot.skill import Skill, fit_skill

FEWEST_TRUTHS = 30
FROM_FEATURES = "from-features"  # the name of the model that the features amount to
_FEWEST_TASKS = 10
_ENOUGH_TASKS = 200
_ENOUGH_PER_CLASS = 10
_ENOUGH_WORKERS = 10


class Pilot:
    """`truth` measures accuracy if there is enough of it, and it passes as a random sample.

    Otherwise it only helps to infer other labels, as do known labels and the export's gold
    questions. Of `assistance`, only the part about the pilot's own tasks is used.
    """

    def __init__(
        self,
        name: str,
        votes: VoteFile,
        truth: Mapping[str, str] | None = None,
        assistance: Assistance | None = None,
    ) -> None:
        self.name, self.votes = name, votes
        voted = set(votes.tasks)
        given = {task: label for task, label in (truth or {}).items() if task in voted}
        self._offered_truths = len(given)
        gold = {task: label for task, label in votes.gold.items() if task in voted}
        assistance = assistance or Assistance()
        enough = len(given) >= FEWEST_TRUTHS
        self.imbalance = _imbalance(votes, given, assistance) if enough else None
        self.has_truth = enough and not self.imbalance
        self._vouched = {task: label for task, label in assistance.known.items() if task in voted}
        self._known = given if self.has_truth else gold | self._vouched | given
        self.classes = votes.classes + sorted(set(self._known.values()) - set(votes.classes))
        self._assistance = assistance
        self.overlap: Ints = np.bincount(votes.task, minlength=len(votes.tasks))
        # Gold questions go to every worker, and are no part of the job.
        self.fitted_tasks: Ints = np.flatnonzero(
            [task in given if self.has_truth else task not in gold for task in votes.tasks]
        )
        self._check()

    def assistance(self, tasks: Collection[str]) -> Assistance:
        """The models' answers and the features of these tasks, over the pilot's classes."""
        given, unvoted = self._assistance, len(self.classes) - len(self.votes.classes)

        def part(rows: TaskRows, padding: int = 0) -> TaskRows:
            kept = [place for place, task in enumerate(rows.tasks) if task in tasks]
            values = np.pad(rows.values[kept], ((0, 0), (0, padding)))
            return TaskRows([rows.tasks[place] for place in kept], values)

        models = {name: part(rows, unvoted) for name, rows in given.models.items()}
        return Assistance(models, given.features and part(given.features))

    @cached_property
    def answers(self) -> dict[str, Floats]:
        """By model, tasks × classes. The features count as one, by what they predict."""
        place = {task: number for number, task in enumerate(self.votes.tasks)}
        given, answers = self.assistance(place), {}
        covers = {**given.models, **({FEATURES: given.features} if given.features else {})}
        for name, rows in covers.items():
            numbers = [place[task] for task in rows.tasks]
            if (covered := np.isin(self.fitted_tasks, numbers).sum()) < _FEWEST_TASKS:
                raise InputError(
                    f"{name}: covers {covered} of the tasks that {self.name} is fitted to, and it "
                    f"takes {_FEWEST_TASKS} to judge it. Add the pilot's tasks to that file."
                )
            values = rows.values if name in given.models else self._predicted(rows)[numbers]
            table = np.full((len(place), len(self.classes)), np.nan)
            table[numbers, : values.shape[1]], table[numbers, values.shape[1] :] = values, 0
            answers[name if name in given.models else FROM_FEATURES] = table
        return answers

    def _predicted(self, features: TaskRows) -> Floats:
        """Each task from the other tasks' votes. The job will have no truth, so this has none."""
        job = Job(self.votes, Assistance(features=features))
        _, votes, estimate, _ = aggregate_job(job, "auto")._fit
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
        some = some if len(self.votes.tasks) > _ENOUGH_TASKS else "all the pilot's tasks"
        return f"{why} Have an expert label {some}, and give just those as --truth."

    @property
    def typical_overlap(self) -> int:
        return int(np.median(self.overlap[self.fitted_tasks]))

    @cached_property
    def _posterior(self) -> Floats:
        given = replace(self.assistance(set(self.votes.tasks)), known=self._known)
        return aggregate_job(
            Job(replace(self.votes, classes=self.classes), given), "auto"
        ).probabilities

    def labels(self) -> Ints:
        """The truth, or else a draw from what the votes suggest.

        Taking the likeliest label would make the crowd right on every task that it disputes.
        """
        if self.has_truth:
            number = {name: index for index, name in enumerate(self.classes)}
            known = self._known
            return np.array(
                [number[known[t]] if t in known else NO_LABEL for t in self.votes.tasks]
            )
        u = stream(0, "pilot labels").random((len(self._posterior), 1))
        return np.asarray((self._posterior.cumsum(axis=1)[:, :-1] < u).sum(axis=1))

    def skill(self) -> Skill:
        votes = self.votes
        arrays = (votes.task, votes.worker, votes.label, self.labels())
        return fit_skill(*arrays, self.weights, len(self.classes))

    @property
    def weights(self) -> Floats:
        """1 for each task that is fitted to, and 0 for the others."""
        return 1.0 * np.isin(np.arange(len(self.votes.tasks)), self.fitted_tasks)

    def recording(self, most: int, *, only_fitted: bool = False) -> Recording:
        """Up to `most` tasks to replay. Those without truth still show who the good workers are."""
        votes, labels, rng = self.votes, self.labels(), stream(0, "pilot sample")
        chosen = fitted = rng.permutation(self.fitted_tasks)[:most]
        if not only_fitted:
            plain = np.array([task not in votes.gold for task in votes.tasks])
            others = rng.permutation(np.flatnonzero(plain & (self.weights == 0)))
            chosen = np.append(fitted, others)[:most]
        chosen = np.sort(chosen)
        names, kept = [votes.tasks[task] for task in chosen.tolist()], np.isin(votes.task, chosen)
        truth = {votes.tasks[task]: self.classes[labels[task]] for task in fitted.tolist()}
        arrays = (np.searchsorted(chosen, votes.task[kept]), votes.worker[kept], votes.label[kept])
        assistance = self.assistance(set(names))
        return Recording(names, votes.workers, self.classes, *arrays, truth, None, assistance)

    def doubts(self) -> list[str]:
        """What this pilot is too small to show, or cannot show."""
        doubts, n_tasks = [], len(self.fitted_tasks)
        if why := self.why_no_accuracy:
            doubts.append(f"Accuracy was not measured, only agreement with inferred labels. {why}")
        elif self._vouched:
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
        if len(self.votes.workers) < _ENOUGH_WORKERS:
            doubts.append(
                f"The pilot has only {len(self.votes.workers)} workers. It describes them, and "
                "says little about others."
            )
        if self.typical_overlap < 3:
            doubts.append(
                "Most tasks have under 3 votes, which says little about hard tasks, and so about "
                "what more votes would gain."
            )
        return doubts


def _imbalance(votes: VoteFile, truth: Collection[str], aids: Assistance) -> Imbalance | None:
    """Truth may have been chosen by what the votes say, or by what a model does."""
    n_tasks, place = len(votes.tasks), {task: n for n, task in enumerate(votes.tasks)}
    traits = vote_traits(votes.task, votes.label, n_tasks, votes.classes)
    overlap = np.bincount(votes.task, minlength=n_tasks).clip(1)
    for name, rows in aids.models.items():
        kept = [row for row, task in enumerate(rows.tasks) if task in place]
        tasks = [place[rows.tasks[row]] for row in kept]
        sure, label = np.full((2, n_tasks), np.nan)
        sure[tasks], label[tasks] = rows.values[kept].max(axis=1), rows.values[kept].argmax(axis=1)
        backed = np.bincount(votes.task, votes.label == label[votes.task], n_tasks) / overlap
        traits[f"the confidence of {name}"] = sure
        traits[f"the votes' agreement with {name}"] = np.where(np.isnan(sure), np.nan, backed)
    chosen = np.array([task in truth for task in votes.tasks])
    job = chosen | np.array([task not in votes.gold for task in votes.tasks])
    return imbalance({name: values[job] for name, values in traits.items()}, chosen[job])
