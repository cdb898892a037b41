"""What the policies that learn a classifier share: drawing examples, buying labels, training."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Generator, Mapping
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.settings import Count, Flag, OpenProbability, Probability, VoteCount, settings
from adaptive.learning import Classifier, constant, make_learner, train, vc_dimension
from adaptive.policies.offers import Offers
from adaptive.policies.pac.queries import CorrectLabel, Queries, Tallies
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.pools import people_named
from adaptive.policies.view import News
from adaptive.theory.majority import majority_error, panel_size

T = TypeVar("T")
Steps = Generator[None, None, T]  # yields whenever it must wait for the crowd
Factor = Annotated[float, Field(strict=True, ge=1e-3, le=1e4)]


class _Rounds(Offers):
    """Offers one vote on each task before a second on any.

    A worker may answer a task once, and would otherwise step over the rest of every panel.
    """

    _wanted: Counter[int] | None = None

    def push(self, tasks: Collection[int]) -> None:
        self._wanted = self._wanted or Counter()
        self._wanted.update(tasks)

    def serve(self, page: Page, money: int | None = None) -> list[int]:
        wanted, self._wanted = dict(self._wanted or {}), None
        while wanted:
            super().push(wanted)
            wanted = {task: count - 1 for task, count in wanted.items() if count > 1}
        return super().serve(page, money)


@settings
class PacPolicy(Policy):
    """A subclass writes its algorithm as one generator, `_learn`, which reads like the paper's."""

    epsilon: OpenProbability = 0.01
    delta: OpenProbability = 0.05
    alpha: Probability = 0.8  # the buyer's assumption, not the crowd's parameter
    hypothesis: str | None = None  # a scenario fills in its concept class; else halfspaces
    vc_dimension: Count | None = None
    stop_early: Flag = False
    sample_factor: Factor = 2.0
    panel: VoteCount | None = None
    pool: str | None = None

    def __post_init__(self) -> None:
        if self.alpha <= 0.5:
            raise ValueError(
                f"alpha must be above 1/2, but is {self.alpha}. Unless most labellers are "
                "perfect, a majority can be wrong however many are asked."
            )
        try:
            make_learner(self._class)
        except InputError as error:
            raise ValueError(f"hypothesis: {error}") from None

    @property
    def _class(self) -> str:
        return self.hypothesis or "halfspace"

    @abstractmethod
    def _learn(self) -> Steps[str]:
        """Call `_adopt` with each better classifier, and return how learning ended."""

    def start(self) -> None:
        if (questions := len(self.view.questions)) > 1:
            raise InputError(
                f"Learning needs one question, not {questions}. Pick one with --question, or use "
                "the policy auto."
            )
        if self.view.n_classes != 2:
            raise InputError(f"Learning needs two classes, not {self.view.n_classes}.")
        self._pool = people_named(self.view, self.pool)
        self.classifier: Classifier = constant(0)
        self.warnings: list[str] = []
        self._ending: str | None = None
        self._stopped = False
        self._asking: Queries | None = None
        self._labels: dict[int, int] = {}
        self._verdicts: dict[int, int] = {}
        self._bought: dict[str, dict[str, int]] = {}
        self._mistakes: dict[str, int] = {}
        self._steps = self._run()

    def _run(self) -> Steps[None]:
        view = self.view
        while not (view.n_tasks and view.all_arrived):
            yield
        # Tasks may come sorted, and the guarantee needs a random sample.
        self._supply: Ints = view.rng.permutation(view.n_tasks)
        self._dimension = self.vc_dimension or vc_dimension(self._class, self._features().shape[1])
        ending = yield from self._learn()
        self._ending = "cut_short" if self._stopped else ending

    def observe(self, news: News) -> None:
        if self._asking:
            self._asking.observe(news)
        next(self._steps, None)

    def fill(self, page: Page) -> None:
        if self._asking:
            self._asking.offers.serve(page)

    def finished(self) -> bool:
        return self._ending is not None

    def stop(self) -> None:
        self._stopped = True
        next(self._steps, None)
        if self._ending in (None, "cut_short"):
            self.warnings.append(
                "The run stopped before learning was done, so the error may be far above "
                "epsilon. Give it more budget, time or workers."
            )

    def verdicts(self) -> Mapping[int, int]:
        known = len(self._verdicts)
        if known < self.view.n_tasks:
            labels = self.classifier(self._features()[known:])
            self._verdicts.update(enumerate(labels.tolist(), known))
        return self._verdicts

    def report(self) -> dict[str, Any]:
        return {
            "epsilon": self.epsilon,
            "ending": self._ending or "cut_short",
            "labels_by_phase": self._bought,
            "training_mistakes": self._mistakes,
        }

    def _features(self) -> Floats:
        features = self.view.features()
        if features is None or len(features) < self.view.n_tasks or not features.shape[1]:
            raise InputError("Learning needs features for every task. Pass them to add_tasks().")
        if not np.isfinite(features).all():
            raise InputError("Learning needs finite features, but some are NaN or infinite.")
        return features

    def _size(self, factor: float, error: float) -> int:
        return math.ceil(factor * self._dimension / error - 1e-9)

    def _draw(self, size: int, name: str) -> Ints:
        """Unused tasks: all that are left, if that is fewer than `size`."""
        drawn, self._supply = self._supply[:size], self._supply[size:]
        if len(drawn) < size:
            self.warnings.append(
                f"The tasks ran out: {name} needs {size:,} and got {len(drawn):,}, so the error "
                "may be above epsilon. Supply more tasks, or raise epsilon."
            )
        return drawn

    def _ask(
        self, queries: Queries, phase: str, limit: int, guesses: Mapping[int, int]
    ) -> Steps[Tallies]:
        """Run a query on each task to its end, or until the run stops."""
        queries.offers = _Rounds(self.view, self._pool, queries.offers.kind)
        self._asking = queries
        queries.begin([*guesses], limit, [*guesses.values()])
        while queries.n_open and not self._stopped:
            yield
        self._asking = None
        asked = queries.take_ended(and_open=True)
        if votes := int(asked.votes.sum()):
            self._bought.setdefault(phase, {})[queries.offers.kind] = votes
        return asked

    def _correct_label(self, tasks: Ints, phase: str, risk: float) -> Steps[Ints]:
        """The tasks that got a majority. All are right, but for a chance of `risk`."""
        if not len(tasks):
            return tasks
        each = risk / len(tasks)
        panel = self.panel or panel_size(self.alpha, each)
        room = min(panel, self.view.room(int(tasks[0]), self._pool))
        if (room < panel or not self.panel) and majority_error(room, self.alpha) > each:
            self.warnings.append(
                f"Panels in {phase} are limited to {room:,} votes, too few to trust every label "
                f"at alpha = {self.alpha}. Use a larger pool, a higher cap or better labellers."
            )
        self.view.adjusted(phase, examples=len(tasks), k=panel)
        self.view.decided(tasks, "correct_label", phase)
        panels = CorrectLabel(self.view, self._pool, stop_early=self.stop_early)
        asked = yield from self._ask(panels, phase, panel, dict.fromkeys(tasks.tolist(), -1))
        led = np.ptp(asked.tally, axis=1) > 0
        labels = dict(zip(asked.task[led].tolist(), asked.leader[led].tolist(), strict=True))
        self._labels |= labels
        return np.array(sorted(labels), int)

    def _labels_of(self, tasks: Ints) -> Ints:
        return np.array([self._labels[task] for task in tasks.tolist()], int)

    def _train(self, tasks: Ints, name: str) -> Classifier:
        features, labels = self._features()[tasks], self._labels_of(tasks)
        classifier = train(make_learner(self._class), features, labels)
        self._mistakes[name] = mistakes = len(np.unique(tasks[classifier(features) != labels]))
        if mistakes:
            self.warnings.append(
                f"{name} contradicts {mistakes:,} of its training labels. Either some panels "
                f"were wrong (lower alpha), or {self._class!r} cannot fit the target."
            )
        return classifier

    def _adopt(self, classifier: Classifier) -> None:
        self.classifier, self._verdicts = classifier, {}
