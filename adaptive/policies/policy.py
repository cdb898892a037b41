"""The contract between a campaign and whatever decides which votes to buy."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from adaptive.policies.block_closer import BlockCloser
from adaptive.policies.page import Page
from adaptive.policies.view import News, View


class Policy(ABC):
    """Only `fill` is required. State that a run changes belongs in `start`."""

    default_estimator = "majority"
    hears_departures = True  # False spares it the news that a worker has left
    hears_answers = True  # False if no vote changes what it wants, so that none is hurried to it
    view: View
    block_closer: BlockCloser  # for a policy that buys votes in blocks

    def start(self) -> None:  # noqa: B027
        """Called when `view` is set, before any news.

        A live job calls it again after a top-up or a new class. All tasks then arrive anew.
        """

    def observe(self, news: News) -> None:  # noqa: B027
        """Called before a page is filled, if anything has happened since the last one."""

    @abstractmethod
    def fill(self, page: Page) -> None:
        """Add tasks for the worker who is waiting, or none to turn the worker away."""

    def finished(self) -> bool:
        """Asked when nothing is in flight: is there nothing more that the policy wants?"""
        return False

    def wake_at(self) -> float | None:
        """Asked after an empty page: the `view.time` at which it may want votes without news."""
        return None

    def choose_worker(self, task: int, candidates: Sequence[int]) -> int:
        """Where the buyer may pick who answers a task, one of the candidates."""
        return candidates[int(self.view.rng.integers(len(candidates)))]

    def stop(self) -> None:  # noqa: B027
        """Called once at the end, after the last news."""

    def verdicts(self) -> Mapping[int, int]:
        """Labels, by task, that overrule the estimator's."""
        return {}

    def verdicts_by_question(self) -> Sequence[Mapping[int, int]]:
        """The same for each of several questions. A task's verdict is on its weakest."""
        verdicts, questions = self.verdicts(), self.view.questions
        if len(questions) == 1:
            return [verdicts]
        each: list[dict[int, int]] = [{} for _ in questions]
        weakest = self.view.weakest([*verdicts]).tolist() if verdicts else []
        for (task, label), number in zip(verdicts.items(), weakest, strict=True):
            each[number][task] = label
        return each
