"""Policies that buy votes for each task until its own votes reach a level."""

import heapq
from abc import abstractmethod
from collections import defaultdict

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.settings import VoteCount, settings
from adaptive.policies.offers import Offers
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.pools import people_named
from adaptive.policies.spare_money import may_raise_level, tasks_to_reopen
from adaptive.policies.view import News

ROUNDING = 1e-9


@settings
class StoppingRule(Policy):
    """A rule gives each task a standing, and stops the task when that reaches its goal.

    With a level set, it is every task's goal. Without one, a task starts with the lowest goal,
    and spare money takes the weakest up a step at a time. Tasks that arrive late then cannot
    use up the money of those behind them.
    """

    min_votes: VoteCount = 1
    max_votes: VoteCount | None = None
    pool: str | None = None

    def __post_init__(self) -> None:
        if self.max_votes and self.max_votes < self.min_votes:
            raise ValueError("max_votes must be at least min_votes.")

    @property
    @abstractmethod
    def given_level(self) -> float | None:
        """The level that the user set, on the scale of `standings`."""

    @abstractmethod
    def standings(self, tasks: list[int]) -> Floats:
        """Infinite where no level could call for another vote."""

    @abstractmethod
    def setting(self, level: float) -> tuple[str, float]:
        """The name and value of the setting that gives this level, for the log."""

    def lowest_level(self) -> float:
        return 1

    def level_above(self, standing: float) -> float:
        return standing + 1

    def votes_needed(self, tasks: list[int], standings: Floats, goals: Floats) -> Ints:
        """The fewest further votes after which the rule could stop each task."""
        return np.maximum(goals - standings, 0).round().astype(int)

    def start(self) -> None:
        self._offers = Offers(self.view, people_named(self.view, self.pool), "vote")
        self._adapts = self.given_level is None
        self._first_goal = self.lowest_level() if self.given_level is None else self.given_level
        self._level = self._first_goal
        self._goals: dict[int, float] = {}  # of the open tasks
        self._offered: dict[int, int] = {}  # of the open tasks: votes that nobody has taken yet
        self._resting: list[int] = []  # stopped at the level
        self._below: list[tuple[float, int, int]] = []  # stopped below it: standing, −votes, task

    def observe(self, news: News) -> None:
        self._goals.update(dict.fromkeys(news.arrived, self._first_goal))
        if stopped := set(news.amended) - self._goals.keys():
            self._goals.update(dict.fromkeys(sorted(stopped), self._first_goal))
            self._resting = [task for task in self._resting if task not in stopped]
            self._below = sorted(entry for entry in self._below if entry[2] not in stopped)
        touched = news.arrived + news.answered_tasks().tolist() + news.released
        touched += news.changed
        self._review([task for task in dict.fromkeys(touched) if task in self._goals])

    def _review(self, tasks: list[int]) -> None:
        if not tasks:
            return
        view, standings = self.view, self.standings(tasks)
        goals = [self._goals[task] for task in tasks]
        needs = self.votes_needed(tasks, standings, np.array(goals)).tolist()
        rounds: dict[int, list[int]] = defaultdict(list)
        bought: dict[float, list[int]] = defaultdict(list)
        stopped: dict[tuple[str, float], list[int]] = defaultdict(list)
        for task, standing, goal, need in zip(tasks, standings.tolist(), goals, needs, strict=True):
            votes, offered = view.answered(task), self._offered.get(task, 0)
            flying = view.asked(task) - votes
            room = view.room(task, self._offers.pool)
            if self.max_votes:
                room = min(room, self.max_votes - votes - flying)
            need = max(need, self.min_votes - votes)
            wanted = min(need - flying, room) - offered
            if wanted > 0:
                self._offered[task] = offered + wanted
                bought[goal].append(task)
                for turn in range(wanted):
                    rounds[turn].append(task)
            elif not flying and (room <= 0 or not offered):
                del self._goals[task]
                self._offered.pop(task, None)
                if standing >= goal - ROUNDING:
                    stopped["reached", goal].append(task)
                    if self._adapts and room > 0 and standing < np.inf:
                        self._rest(task, standing)
                else:
                    why = "no room for more votes at" if room <= 0 else "no label can reach"
                    stopped[why, goal].append(task)
        # In rounds, so that a job that is cut short is still covered evenly.
        for offers in rounds.values():
            self._offers.push(offers)
        for goal, group in bought.items():
            view.decided(group, "buy", self._reason("more votes needed for", goal))
        for (why, goal), group in stopped.items():
            view.decided(group, "stop", self._reason(why, goal))

    def _reason(self, why: str, level: float) -> str:
        name, value = self.setting(level)
        return f"{why} {name}={value:g}"

    def _rest(self, task: int, standing: float) -> None:
        if standing < self._level - ROUNDING:
            heapq.heappush(self._below, (standing, -self.view.answered(task), task))
        else:
            self._resting.append(task)

    def fill(self, page: Page) -> None:
        offers = self._offers
        if page.pool != offers.pool:
            return
        while True:
            if self._offered and not offers.waiting:
                # These offers were dropped, as their tasks had filled up without any news.
                dropped, self._offered = list(self._offered), {}
                self._review(dropped)
            if self._adapts:
                self._use_spare_money()
            waiting = offers.waiting
            money = self.view.allowance_for(offers.pool) if self._adapts else None
            for task in offers.serve(page, money):
                if (left := self._offered.pop(task, 0) - 1) > 0:
                    self._offered[task] = left
            if len(page) or offers.waiting == waiting:
                return

    def _use_spare_money(self) -> None:
        view, offers = self.view, self._offers
        follow_up = max(2.0, view.votes_per_task(offers.pool))
        while True:
            spare = (view.allowance_for(offers.pool) - offers.promised) // view.price(offers.pool)
            count = tasks_to_reopen(spare, follow_up, len(self._goals))
            if count < 1:
                return
            if self._below:
                self._reopen(min(count, len(self._below)))
            elif self._resting and may_raise_level(view, spare, len(self._goals)):
                self._raise_level()
            else:
                return

    def _reopen(self, count: int) -> None:
        weakest = [heapq.heappop(self._below) for _ in range(count)]
        for standing, _, task in weakest:
            self._goals[task] = min(self.level_above(standing), self._level)
        self._review([task for _, _, task in weakest])

    def _raise_level(self) -> None:
        tasks, self._resting = self._resting, []
        standings = self.standings(tasks)
        self._level = self.level_above(max(self._level, float(standings.min())))
        self.view.adjusted("money is left", **dict([self.setting(self._level)]))
        for task, standing in zip(tasks, standings.tolist(), strict=True):
            self._rest(task, standing)

    def finished(self) -> bool:
        return not (self._offers.waiting or self._resting or self._below)
