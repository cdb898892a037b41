"""A policy at work: it hears the news, fills pages, and has its notes carried to the log."""

import math
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import TypeVar

import numpy as np

from adaptive.data.errors import InputError, PluginError, blame
from adaptive.data.parts import split_call
from adaptive.data.question import Label
from adaptive.data.state import JobState
from adaptive.engine.journal import Journal
from adaptive.estimators import as_estimator
from adaptive.estimators.beliefs import Beliefs
from adaptive.estimators.estimator import Estimator
from adaptive.policies import make_policy
from adaptive.policies.block_closer import BlockCloser
from adaptive.policies.outbox import Outbox
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.view import News, View

T = TypeVar("T")


def make_parts(policy: Policy | str, estimator: Estimator | str | None) -> tuple[Policy, Estimator]:
    """A fresh policy and its estimator, from names or objects."""
    if isinstance(policy, str):
        name, values = split_call(policy)
        estimator = values.pop("estimator", estimator)
        policy = make_policy(name, values)
    if not isinstance(policy, Policy):
        raise InputError(f"policy must be a name or a Policy object, not {policy!r}.")
    if hasattr(policy, "view"):
        raise InputError("This policy object already serves a campaign. Make a new one.")
    return policy, as_estimator(estimator or policy.default_estimator)


class Planner:
    """Makes every call into a policy. The log may know the truth, so no policy can reach it."""

    def __init__(
        self, state: JobState, policy: Policy, estimator: Estimator, seed: int, journal: Journal
    ) -> None:
        self.policy = policy
        self.hears_answers = policy.hears_answers
        self.beliefs = Beliefs(estimator, state.table)
        self.news = News()
        self.news.arrived += range(len(state.cap))
        self._state, self._journal, self._outbox = state, journal, Outbox()
        self._inherited = Counter(task for task, _, _ in state.assignments() if task >= 0)
        policy.view = View(state, self.beliefs, self._outbox, seed)
        policy.block_closer = BlockCloser(state, estimator, self._outbox)
        with blame(policy):  # its notes wait until the log has named it
            policy.start()

    def _call(self, method: Callable[[], T]) -> T:
        try:
            return method()
        except BaseException:
            with blame(self.policy):
                raise
        finally:
            if self._outbox:
                self._journal.noted(self._outbox, self.beliefs)

    def fill(self, worker: int, pool: int, room: int) -> Page:
        """News reaches a policy only here, so its decisions follow from the logged calls."""
        state = self._state
        page = Page(state, worker, pool, room)
        try:
            if self.news.arrived or self.news:  # the first is quicker, and usual with staff
                self._observe()
            if room > 0 and state.cap:
                self.policy.fill(page)
        except BaseException:
            for task in page.tasks:  # nobody will see what it has reserved money for
                state.release(task, worker, pool)
            with blame(self.policy):
                raise
        finally:
            if self._outbox:
                self._journal.noted(self._outbox, self.beliefs)
        return page

    def _observe(self) -> None:
        news, self.news = self.news, News()
        if self._inherited:
            self._disown(news)
        news.view = self.policy.view
        self.policy.observe(news)

    def _disown(self, news: News) -> None:
        """A policy hears of an earlier policy's assignments only as changes to their tasks."""

        def is_own(task: int) -> bool:
            if not (count := self._inherited.pop(task, 0)):
                return True
            if count > 1:
                self._inherited[task] = count - 1
            news.changed.append(task)
            return False

        news.batches = [b[np.fromiter(map(is_own, b.task.tolist()), bool)] for b in news.batches]
        news.released = list(filter(is_own, news.released))
        news.modelled = list(filter(is_own, news.modelled))

    def amend(self, task: int, worker: int, new: Label | None) -> None:
        news = self.news
        for place, batch in enumerate(news.batches):  # which the policy has yet to hear
            if (own := (batch.task == task) & (batch.source == worker)).any():
                if new is None:
                    news.batches[place] = batch[~own]
                    news.released.append(task)
                else:
                    batch.label = batch.label.copy()
                    batch.label[own] = new
        news.changed.append(task)
        news.amended.append(task)

    def finished(self) -> bool:
        return self._call(self.policy.finished)

    def wants_nothing(self) -> bool:
        """Whether it is of no use to ask, even with the answers that are on their way."""
        return not (self.hears_answers or self.news) and self._call(self.policy.finished)

    @property
    def satisfied(self) -> bool:
        """Nothing is in flight, and the policy has heard all the news and wants no more."""
        if self._state.ledger.in_flight or self.news or not self.policy.view.all_arrived:
            return False
        return self.finished()

    def wake_at(self) -> float:
        """When the policy wants to be asked again. Now, if it is waiting for no time."""
        time, now = self._call(self.policy.wake_at), self._state.time
        if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
            raise PluginError(f"The policy's wake_at() must give seconds or None, not {time!r}.")
        return now if time is None else max(now, float(time))

    def choose_worker(self, task: int, candidates: list[int]) -> int:
        chosen = self._call(lambda: self.policy.choose_worker(task, candidates.copy()))
        if chosen not in candidates:
            raise PluginError(f"The policy chose worker {chosen!r}, who is not among {candidates}.")
        return chosen

    def verdicts(self) -> Sequence[Mapping[int, int]]:
        """For each question."""
        given, table = self._call(self.policy.verdicts_by_question), self._state.table
        for number, question in enumerate(table.questions):
            verdicts = given[number] if len(given) == len(table.questions) else given
            if not (
                isinstance(verdicts, Mapping)
                and _all_below(verdicts, len(table.tasks))
                and _all_below(verdicts.values(), len(question.classes))
            ):
                raise PluginError(
                    f"{type(self.policy).__qualname__} must give verdicts that map the numbers of "
                    f"tasks to those of classes, not {reprlib.repr(verdicts)}."
                )
        return given

    def stop(self) -> bool:
        """Whether the policy had all that it wanted."""
        if self.news:
            self._call(self._observe)
        satisfied = self.satisfied
        self._call(self.policy.stop)
        return satisfied


def _all_below(numbers: Iterable[object], end: int) -> bool:
    return all(isinstance(number, int | np.integer) and 0 <= number < end for number in numbers)
