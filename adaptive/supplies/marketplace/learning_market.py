"""A marketplace whose tasks have features, and whose result is a classifier."""

from typing import Any

import numpy as np

from adaptive.engine.labels import Labels
from adaptive.learning import make_learner, train
from adaptive.policies.pac.pac_policy import PacPolicy
from adaptive.policies.policy import Policy
from adaptive.supplies.marketplace.concepts import Problem
from adaptive.supplies.marketplace.market import Marketplace


class LearningMarketplace(Marketplace):
    """A policy that only labels is scored by training the concept's oracle on its labels."""

    def __init__(self, problem: Problem, policy: Policy, *market: Any) -> None:
        super().__init__(*market)
        self._problem = problem
        self._learner = policy
        self.tasks.describe(problem.features, problem.target(problem.features))

    def _measures(self, labels: Labels) -> dict[str, Any]:
        problem, policy = self._problem, self._learner
        measures = super()._measures(labels)
        voted, truth = np.flatnonzero(labels.votes), self.tasks.truth[: len(labels)]
        report: dict[str, Any] = {}
        if isinstance(policy, PacPolicy):
            classifier, report = policy.classifier, policy.report()
            measures["warnings"] = [*measures.get("warnings", ()), *policy.warnings]
        else:
            learner = make_learner(problem.concept)
            classifier = train(learner, problem.features[voted], labels.label_index[voted])
        error = float((classifier(problem.fresh) != problem.target(problem.fresh)).mean())
        examples = len(voted)
        learning = {
            "error": error,
            "test_examples": len(problem.fresh),
            "task_accuracy": float((labels.label_index == truth).mean()) if len(truth) else None,
            "examples": examples,
            "labels_per_example": int(labels.votes.sum()) / max(examples, 1),
            "heaviest_load": int(np.bincount(policy.view.votes().worker).max(initial=0)),
            **report,
        }
        return {**measures, "accuracy": 1 - error, "learning": learning}
