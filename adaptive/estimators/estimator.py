"""The contract between a campaign and whatever turns votes into labels."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints, softmax
from adaptive.data.votes import NO_LABEL, Votes
from adaptive.estimators.block import Block, BlockEstimate

FEATURES = "features"  # their name among the models
RULED_OUT = np.float32(-1e4)  # the log weight of a class that a known label excludes
TYPICAL_ADVANTAGE = 0.5  # before any evidence, a vote is taken as half way from chance to perfect


def typical_accuracy(n_classes: int) -> float:
    return (1 + TYPICAL_ADVANTAGE * (n_classes - 1)) / n_classes


def vote_weight(accuracy: Floats | float, n_classes: int) -> Floats:
    """The log odds that one vote adds to its label, if wrong votes fall evenly."""
    right = np.clip(accuracy, 1e-4, 1 - 1e-4)
    weight: Floats = np.log(right * max(n_classes - 1, 1) / (1 - right))
    return weight


class Worth(NamedTuple):
    """What an estimator makes of a model, or of the features."""

    accuracy: float | None  # None until the job itself has shown it
    weight: float  # the log odds that its usual answer adds


class Estimate:
    """A fitted model: a belief about each task, and a rule for updating it until the next fit.

    `log_weights` is tasks × classes, and each row may be off by a constant. `skill` is each
    worker's chance of being right, and `pool_skill` that of a worker not yet seen.
    """

    worth: Mapping[str, Worth] = MappingProxyType({})  # by model, and under FEATURES
    checks = 0  # tasks on which a vote can be held against another, if there are models to weigh
    # On an ordered question only, and in its units:
    values: Floats | None = None  # each class's place. It is set for you once `fit` has returned
    lean: Floats | None = None  # how far above the others each worker rates, where that is known

    def __init__(
        self,
        log_weights: Floats,
        *,
        skill: Floats | None = None,
        pool_skill: Floats | None = None,
        prelabel_skill: float | None = None,
    ) -> None:
        self.log_weights: Floats = np.asarray(
            log_weights, np.result_type(np.asarray(log_weights), np.float32)
        )
        self.n_classes = int(self.log_weights.shape[-1])
        self.skill = np.empty(0) if skill is None else np.asarray(skill, float)
        self.pool_skill = pool_skill
        self.prelabel_skill = prelabel_skill

    def accuracy_of_pool(self, pool: int) -> float:
        if self.pool_skill is None:
            return typical_accuracy(self.n_classes)
        return float(self.pool_skill[pool])

    def accuracy_of(self, worker: Ints, pool: Ints) -> Floats:
        typical = typical_accuracy(self.n_classes)
        accuracy = (
            np.full(len(worker), typical) if self.pool_skill is None else self.pool_skill[pool]
        )
        seen = worker < len(self.skill)
        accuracy[seen] = self.skill[worker[seen]]
        return accuracy

    def prior(self, prelabel: Ints) -> Floats:
        """Rows of `log_weights` for tasks that have no votes yet."""
        rows = np.zeros((len(prelabel), self.n_classes))
        if self.prelabel_skill is not None:
            given = np.flatnonzero(prelabel != NO_LABEL)
            rows[given, prelabel[given]] = vote_weight(self.prelabel_skill, self.n_classes)
        return rows

    def evidence(self, worker: Ints, pool: Ints, label: Ints) -> Floats:
        """What each new vote adds to its task's row of `log_weights`."""
        rows = np.zeros((len(label), self.n_classes))
        weight = vote_weight(self.accuracy_of(worker, pool), self.n_classes)
        rows[np.arange(len(label)), label] = weight
        return rows

    def revise(self, votes: Votes, tasks: Ints) -> None:
        """Bring these tasks' rows up to date with new answers from models, or known labels."""
        tasks = tasks[votes.known[tasks] != NO_LABEL]
        self.log_weights[tasks] = RULED_OUT
        self.log_weights[tasks, ..., votes.known[tasks]] = 0

    def by_source(self, votes: Votes) -> Mapping[str, Floats]:
        """By name, the log weights (tasks × classes) that each source adds, where that is known."""
        return {}

    def probabilities(self, log_weights: Floats) -> Floats:
        return softmax(log_weights)

    def joint(self, log_weights: Floats) -> Floats:
        """Tasks × levels of difficulty × classes. Most models have one level."""
        return self.probabilities(log_weights)[:, None, :]

    def score(self, log_weights: Floats) -> tuple[Floats, Floats]:
        """On an ordered question, the mean and the variance of each task's score."""
        assert self.values is not None
        probabilities = self.probabilities(log_weights)
        mean = probabilities @ self.values
        return mean, (probabilities * np.square(self.values - mean[:, None])).sum(axis=1)

    def interval(self, log_weights: Floats) -> tuple[Floats, Floats]:
        """The ends of a 90% interval for each task's score."""
        assert self.values is not None
        below = self.probabilities(log_weights).cumsum(axis=1)[:, :-1]
        low, high = (self.values[(below < share).sum(axis=1)] for share in (0.05, 0.95))
        score = self.score(log_weights)[0]
        return np.minimum(low, score), np.maximum(high, score)

    def noise(self, worker: Ints, pool: Ints) -> Floats:
        """The variance of each worker's vote about the score, once their lean is taken off."""
        assert self.values is not None
        return np.asarray((1 - self.accuracy_of(worker, pool)) * 2 * self.values.var() + 1e-9)

    def noise_scale(self, log_weights: Floats) -> Floats:
        """For each task, a multiple of `noise`. Raters differ less near the ends of a scale."""
        return np.ones(len(log_weights))

    def clashes(self, log_weights: Floats) -> Ints:
        """For each task, whether its votes and its models favour different classes."""
        return np.zeros(len(log_weights), bool)

    def reach(self, log_weights: Floats, votes: Ints) -> Floats:
        """For each task, the share of its chance of error that more `votes` could remove."""
        return np.ones(len(log_weights))

    def levels_of_clarity(self, pool: int) -> Floats:
        """At each level, a vote's advantage over guessing as a multiple of its mean."""
        return np.ones(1)


class Estimator(ABC):
    """Turns votes into beliefs. It must not keep state: a warm start comes in as `previous`."""

    # True when labels follow `Votes.support`, and the fitted model only states the confidence.
    labels_by_support = False
    denoises_blocks = False
    # Unless this is set, the label that the models favour also comes as a task's pre-label.
    weighs_models = False

    @abstractmethod
    def fit(self, votes: Votes, previous: Estimate | None) -> Estimate: ...

    def fit_together(
        self, votes: Sequence[Votes], previous: Sequence[Estimate | None]
    ) -> list[Estimate]:
        """For a job with several questions, which share their tasks and workers."""
        return [*map(self.fit, votes, previous)]

    def estimate_block(
        self, block: Block, previous: BlockEstimate | None = None
    ) -> BlockEstimate | None:
        """Denoise one block as it closes. None leaves its votes as they are."""
        return None
