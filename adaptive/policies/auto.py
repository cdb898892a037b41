"""The default: spend wherever the expected gain in accuracy per unit of money is highest."""

import math
from collections.abc import Sequence

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import OpenProbability, Probability, VoteCount, settings
from adaptive.data.state import ANYONE
from adaptive.data.votes import NO_LABEL
from adaptive.policies.dispatcher import Dispatcher, needs_dispatcher
from adaptive.policies.gains import gains_of
from adaptive.policies.page import Page
from adaptive.policies.ranked import RankedPolicy
from adaptive.policies.view import News

_LEAST_GAIN = 1e-7  # of one label, for the price of an ordinary vote
_GIVE_UP = 0.02  # of the error that the target confidence allows
_PATIENCE = 40  # votes; an even split can look like a slight lean for hundreds more
_POOL_GONE = 3 * 3600.0
_SHORT_OF_WORKERS = 3600.0
_PILOT_VOTES = 4
_PILOT_SHARE = 0.3  # of the budget
_CHECKED_TASKS = 100  # known tasks that get votes, so that the confidence can be checked on them
_FEWEST_CHECK_VOTES, _MOST_CHECK_VOTES = 2, 5  # each; a budget under the fewest cannot spare them


@settings
class Auto(RankedPolicy):
    """With `confidence`, a task is left once it is that sure, or looks unable to get there.

    A worker is turned away if, given the benefit of the doubt, their votes are still worth less
    than `pickiness` times their pool's mean. At 0, no worker is turned away or given other tasks.
    The gains of several questions are added up. With a team or due times, its scores go to a
    `Dispatcher`.
    """

    default_estimator = "auto"

    confidence: OpenProbability | None = None
    give_up_after: VoteCount | None = None
    pickiness: Probability = 0.5

    @property
    def reason(self) -> str:
        return "highest expected gain for the money"

    def start(self) -> None:
        self._last_seen = dict.fromkeys(self.view.pools, self.view.time)
        self._last_assigned = 0.0
        self._judged_at = -1
        self._pilot = 0
        self._dispatcher: Dispatcher | None = None
        super().start()

    def observe(self, news: News) -> None:
        if not self._dispatcher and needs_dispatcher(self.view):
            self._dispatcher = Dispatcher(self.view, self.pools, self.scores)
        if self._dispatcher:
            self._dispatcher.observe(news)
        else:
            super().observe(news)

    def finished(self) -> bool:
        return self._dispatcher.finished() if self._dispatcher else super().finished()

    def wake_at(self) -> float | None:
        return self._dispatcher.wake_at() if self._dispatcher else None

    def stop(self) -> None:
        if self._dispatcher:
            self._dispatcher.stop()
        else:
            super().stop()

    def usable_pools(self) -> list[int]:
        """A task must not wait for a pool whose workers have stopped coming, or cost too much."""
        view = self.view
        if self.pool is not None:
            return super().usable_pools()
        return [
            pool
            for pool, seen in self._last_seen.items()
            if (view.time - seen <= _POOL_GONE or view.has_shifts(pool))
            and (pool in view.teams or view.price(pool) <= view.money_left_for(pool))
        ] or [0]

    def _judge_workers(self) -> None:
        view = self.view
        if self._judged_at == view.fits:
            return
        self._gains = [gains_of(own) for own in view.questions]
        self._judged_at = view.fits
        self._has_models = view.has_models
        to_check = 0 if "expert" in view.roles else _CHECKED_TASKS
        known = np.any([own.known() != NO_LABEL for own in view.questions], axis=0)
        self._to_check = np.flatnonzero(known)[:to_check]
        skill = np.mean([own.skill for own in self._gains], axis=0)
        hoped, feared, usual = np.sum([own.worth for own in self._gains], 0)[:, : -view.n_pools]
        self._skill: list[float] = skill[: -view.n_pools].tolist()
        self._stranger = float(skill[-view.n_pools])
        self._at_best: list[float] = (hoped / usual).tolist()
        self._at_worst: list[float] = (feared / usual).tolist()

    def scores(self, tasks: Ints) -> Floats:
        self._judge_workers()
        votes = self.view.vote_counts(tasks)
        each_question = [own.of(tasks, self.pools, self.confidence) for own in self._gains]
        gain = self.together(each_question, tasks)
        worthwhile = gain > (_GIVE_UP * (1 - self.confidence) if self.confidence else _LEAST_GAIN)
        scores: Floats = gain * (worthwhile & (votes < self._patience()))
        if self._pilot > 0:
            scores[:, (tasks < self._pilot) & (votes < min(_PILOT_VOTES, self._patience()))] = 1.0
        if each := self._check_votes():
            scores[0, np.isin(tasks, self._to_check) & (votes < each)] = 1.0
        return scores

    def _patience(self) -> int:
        rich = 0 if self.confidence else math.ceil(10 * self.view.votes_per_task())
        return self.give_up_after or max(_PATIENCE, rich)

    def _check_votes(self) -> int:
        """For each known task on which the confidence is checked."""
        if self.confidence or not len(self._to_check):
            return 0
        each = min(int(self.view.votes_per_task()), _MOST_CHECK_VOTES)
        if self._has_models and each:  # only these tasks can set the crowd against the models
            return min(max(each, 2), self._patience())
        return min(each, self._patience()) if each >= _FEWEST_CHECK_VOTES else 0

    def most_votes(self, tasks: Ints) -> Ints:
        return np.where(self.view.known(tasks) == NO_LABEL, self._patience(), self._check_votes())

    def repeat_share(self, tasks: Ints, pool: int, unseen: int) -> Floats:
        gains = [own.first_and_later(tasks, pool, unseen) for own in self._gains]
        first, later = self.together(gains, tasks)
        share: Floats = later / np.maximum(first, 1e-300)
        # A label that these votes cannot overturn may still yield to those of a later round.
        return np.maximum(share, super().repeat_share(tasks, pool, unseen))

    def fill(self, page: Page) -> None:
        view, dispatcher = self.view, self._dispatcher
        self._last_seen[page.pool] = view.time
        if view.n_pools > 1 and (pools := self.usable_pools()) != self.pools:
            self.pools = pools
            if dispatcher:
                dispatcher.use(pools)
            else:
                self.rescore_all()
        if dispatcher and (page.pool in view.teams or dispatcher.pressed):
            return dispatcher.fill(page)  # paid for anyway, or needed
        self._judge_workers()
        judged = ANYONE < page.worker < len(self._at_best) and view.roles[page.pool] == "crowd"
        if (
            judged
            and self._at_best[page.worker] < self.pickiness
            and view.time - self._last_assigned < _SHORT_OF_WORKERS
        ):
            return page.close()
        if dispatcher:
            dispatcher.fill(page)
        else:
            super().fill(page)
        if len(page):
            self._last_assigned = view.time
        return None

    def first_choice(self, page: Page, room: int) -> list[int]:
        """From twice a page of the best tasks, the proven get the hardest and the weak the rest."""
        worker = page.worker
        judged = self.pickiness and ANYONE < worker < len(self._at_best)
        if (
            not judged
            or self.view.roles[page.pool] != "crowd"
            or self._at_worst[worker] <= 1 <= self._at_best[worker]
        ):
            return self.take_best(page.pool, room)
        best = self.take_best(page.pool, 2 * room)
        chosen = sorted(best, key=self.view.answered, reverse=self._at_worst[worker] > 1)[:room]
        self.put_back(page.pool, [task for task in best if task not in chosen])
        return chosen

    def choose_worker(self, task: int, candidates: Sequence[int]) -> int:
        self._judge_workers()
        # Choosing pays only once the good workers are known, so the first tasks get extra votes,
        # as far as the budget leaves the others a vote and a half each.
        votes = self.view.votes_per_task()
        share = min(_PILOT_SHARE * votes / _PILOT_VOTES, (votes - 1.5) / (_PILOT_VOTES - 1))
        self._pilot = int(share * self.view.expected_tasks)
        skill = self._skill
        return max(candidates, key=lambda w: skill[w] if w < len(skill) else self._stranger)
