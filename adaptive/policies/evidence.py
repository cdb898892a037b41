"""Each task's likeliest label and its lead, with every source at its learned weight."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from adaptive.data.arrays import Floats, Growing, Ints, across, chunks, top_gap
from adaptive.estimators.beliefs import best_labels, in_votes
from adaptive.estimators.estimator import vote_weight
from adaptive.policies.view import View

PRESUMED_EXPERT_ACCURACY = 0.95
_PRESUMED_VOTES = 20  # that this presumption is worth
# A vote's information is the square of its clarity. The rest was measured: the tasks that stay open
# are harder than they look.
_CLARITY_POWER = 2.5
_NEAR = 1 / 3  # of a scale: one step of five classes, and none of four
_TIE_BREAK = 1e-3
_PART = 1 << 16  # cells at a time, which bounds the memory

Part = TypeVar("Part", bound="OfQuestion", covariant=True)


class Evidence(Generic[Part]):
    """A task is as strong as its weakest question. The arrays are as of its last `update`."""

    def __init__(self, view: View, each: Sequence[Part]) -> None:
        self._view, self.each = view, each
        self._columns = Growing(float), Growing(float)
        self.lead, self.firmness = each[0].lead, each[0].firmness
        self._fits = -1

    def update(self, tasks: Ints) -> None:
        """After a refit, every task is weighed again."""
        view, each = self._view, self.each
        view.refresh()
        if self._fits != view.fits:
            self._fits, tasks = view.fits, np.arange(view.n_tasks)
        for own in each:
            own.update(tasks)
        if len(each) == 1:
            self.lead, self.firmness = each[0].lead, each[0].firmness
            return
        self.lead, self.firmness = (column.grow_to(view.n_tasks) for column in self._columns)
        self.lead[tasks] = view.least([own.lead[tasks] for own in each], tasks)
        self.firmness[tasks] = view.least([own.firmness[tasks] for own in each], tasks)


class OfQuestion:
    """`label`, `lead` and `firmness` are by task.

    Leads are counted in ordinary votes. Firmness is the lead against the doubt that the crowd could
    still remove. It is above the lead where a task looks so hard that votes say little, so that
    a flat threshold on it does not pour money into tasks that never resolve.
    """

    def __init__(self, view: View, crowd: int) -> None:
        self.view, self._crowd = view, crowd
        self._columns = Growing(np.int32), Growing(float), Growing(float)
        self.label, self.lead, self.firmness = (column.values for column in self._columns)
        self._hypothesis = Growing(np.int32)

    def suppose(self, tasks: Ints) -> None:
        """Take these tasks' labels as the hypotheses that FILTER tests."""
        self._hypothesis.grow_to(self.view.n_tasks)[tasks] = self.label[tasks]

    def stands(self, tasks: Ints) -> Ints:
        """Whether each hypothesis is still the label or, on a scale, near it."""
        label, hypothesis = self.label[tasks], self._hypothesis.values[tasks]
        if (values := self.view.values) is None:
            return np.asarray(label == hypothesis)
        distance = np.abs(values[label] - values[hypothesis])
        return np.asarray((label == hypothesis) | (distance < _NEAR * np.ptp(values)))

    def update(self, tasks: Ints) -> None:
        view = self.view
        self.estimate = view.estimate(may_refit=False)
        if len(self.label) < view.n_tasks:
            self.label, self.lead, self.firmness = (c.grow_to(view.n_tasks) for c in self._columns)
        for part in chunks(len(tasks), max(_PART // view.n_classes, 1)):
            self._weigh(tasks[part])

    def _weigh(self, tasks: Ints) -> None:
        view, estimate = self.view, self.estimate
        if view.is_scale:
            self.label[tasks] = view.labels(tasks)
            self.firmness[tasks] = self.lead[tasks] = view.leads(tasks)
            return
        if view.labels_by_support:
            scores = self._support(tasks)
            self.label[tasks] = best_labels(scores, view.prelabels(tasks))
            self.firmness[tasks] = self.lead[tasks] = top_gap(scores)
            return
        joint = estimate.joint(estimate.log_weights.take(tasks, axis=0))
        scores = in_votes(across(np.add, joint, 1), estimate)
        self.label[tasks] = label = scores.argmax(axis=1)
        self.lead[tasks] = lead = top_gap(scores)
        others = label[:, None, None] != np.arange(view.n_classes)
        doubt = across(np.add, joint * others) + 1e-300  # tasks × levels of clarity
        removable = doubt @ estimate.levels_of_clarity(self._crowd) ** _CLARITY_POWER
        self.firmness[tasks] = lead - in_votes(removable / across(np.add, doubt), estimate)

    def _support(self, tasks: Ints) -> Floats:
        return self.view.support(tasks)


class MixedEvidence(OfQuestion):
    """For a policy that also buys from experts and models.

    An estimator that only adds up votes cannot tell an expert from the crowd, and hears no model.
    Their weights are then added here, and `verdicts` has the labels that this changes.
    """

    def __init__(self, view: View, crowd: int, experts: int, accuracy: float | None) -> None:
        super().__init__(view, crowd)
        self._experts, self._accuracy = experts, accuracy
        self._expert_votes = Growing(np.int32, (view.n_classes,))
        self._n_expert_votes = 0

    def count_expert_votes(self, tasks: Ints, labels: Ints) -> None:
        tasks, labels = tasks[labels >= 0], labels[labels >= 0]
        self._n_expert_votes += len(tasks)
        if self.view.labels_by_support:
            np.add.at(self._expert_votes.grow_to(self.view.n_tasks), (tasks, labels), np.int32(1))

    @property
    def expert_accuracy(self) -> float:
        """Experts are presumed good, or they would never get the votes that show it."""
        seen, found = self._n_expert_votes, self.estimate.accuracy_of_pool(self._experts)
        right = _PRESUMED_VOTES * PRESUMED_EXPERT_ACCURACY + seen * found
        return self._accuracy or right / (_PRESUMED_VOTES + seen)

    def _support(self, tasks: Ints) -> Floats:
        view, scores = self.view, super()._support(tasks)
        if self._n_expert_votes:
            votes = self._expert_votes.grow_to(view.n_tasks)[tasks]
            scores = scores + (self._in_votes(self.expert_accuracy) - 1) * votes
        if view.has_models and (skill := self.estimate.prelabel_skill):
            guessed = view.prelabels(tasks)[:, None] == np.arange(view.n_classes)
            scores = scores + max(self._in_votes(skill), 0) * guessed
            for rows in view.votes().models.values():  # the least confident are the weakest
                scores += _TIE_BREAK * guessed * np.nan_to_num(rows[tasks])
        return scores

    def _in_votes(self, accuracy: float) -> float:
        classes = self.view.n_classes
        ordinary = float(vote_weight(self.estimate.accuracy_of_pool(self._crowd), classes))
        return float(vote_weight(accuracy, classes)) / max(ordinary, 0.1)

    def verdicts(self) -> dict[int, int]:
        view = self.view
        added = self._n_expert_votes or view.has_models
        if view.is_scale or not (view.labels_by_support and added and len(self.label)):
            return {}
        labels = best_labels(self._support(np.arange(view.n_tasks)), view.prelabels())
        changed = np.flatnonzero(labels != best_labels(view.support(), view.prelabels()))
        return dict(zip(changed.tolist(), labels[changed].tolist(), strict=True))
