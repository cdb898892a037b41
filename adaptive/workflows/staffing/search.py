"""The search for the smallest team: bracket, bisect, trim each team, and confirm on fresh seeds."""

import json
import math
from collections.abc import Callable
from typing import NamedTuple

from adaptive.theory.intervals import critical
from adaptive.workflows.staffing.runs import FRESH_RUNS, MOST_SEARCH_RUNS, Run, Runs, Sizes, Targets

_MOST_VOTES = 32  # for each task: no team with more time than this is tried
_MOST_OVERLAP = 16
_SLACK = 2  # a team with this many times the hours that its votes take has hardly a queue
_GAIN = 0.1  # the part of a shortfall that doubling a team must close, to be worth another try
_SURE = 0.9  # that a confirmed team's means reach the targets
_ATTEMPTS = 4


class Found(NamedTuple):
    """A team and its fresh runs. If it is not `reached`, it is the largest that was tried."""

    policy: str
    sizes: Sizes
    runs: list[Run]
    reached: bool
    added: int = 0  # people, after the search's own answer was not confirmed
    overlap: int | None = None
    in_turn: bool | None = None


def least(meets: Callable[[int], bool], failed: int, met: int) -> int:
    """Bisect for the least number above `failed` that meets a test, as `met` does.

    >>> least(lambda n: n * n >= 50, 0, 100)
    8
    """
    while met - failed > 1:
        middle = (failed + met) // 2
        failed, met = (failed, middle) if meets(middle) else (middle, met)
    return met


class TeamSearch:
    """Teams grow in proportion to their loads, so that most of the search is over one number."""

    def __init__(self, runs: Runs, targets: Targets, estimator: str) -> None:
        self._runs, self._targets, self._estimator = runs, targets, estimator
        self._overlaps: dict[str, int] = {}
        loads = runs.loads(lambda team: self._fixed(1, team=team))
        # A team that gives no first votes may be needed for later ones.
        loads = [max(load, max(loads) / 20, 1e-9) for load in loads]
        self._load = sum(loads)
        self._shares = [load / self._load for load in loads]

    def for_policy(self, policy: str) -> Found:
        """The smallest team with which a policy meets the targets."""
        sizes, reached = self._smallest(policy, votes=2)
        return self._confirmed(policy, sizes, reached)

    def for_fixed_overlap(self) -> Found:
        """The same for the least overlap that is accurate enough, in the better of two orders."""
        terms = self._runs.scenario.terms(tasks := self._runs.scenario.tasks.count)
        affordable = None if terms.team_votes is None else max(terms.team_votes // tasks, 1)
        most = min(filter(None, (terms.max_votes_per_task, affordable, _MOST_OVERLAP)))
        failed, overlap = 0, 1
        while not self._is_accurate(overlap):
            if overlap == most:
                found = self._confirmed(self._fixed(most), self._ample(most), reached=False)
                return found._replace(overlap=most, in_turn=True)
            failed, overlap = overlap, min(2 * overlap, most)
        overlap = least(self._is_accurate, failed, overlap)
        found = self._for_overlap(overlap, 0)
        gaps = self._targets.gaps(found.runs)
        if gaps.accuracy and not gaps.on_time_share and overlap < most:  # the search was lucky
            return self._for_overlap(overlap + 1, _ATTEMPTS)
        return found

    def _for_overlap(self, overlap: int, first_attempt: int) -> Found:
        policy, in_turn = self._fixed(overlap), True
        sizes, reached = self._smallest(policy, overlap)
        # The other order can only be better if it manages with the same team.
        other = self._fixed(overlap, in_turn=False)
        if overlap > 1 and self._meets(other, sizes):
            fewer = self._trimmed(other, sizes)
            if sum(fewer) < sum(sizes) or not reached:
                policy, in_turn, sizes, reached = other, False, fewer, True
        found = self._confirmed(policy, sizes, reached, first_attempt)
        return found._replace(overlap=overlap, in_turn=in_turn)

    def _fixed(self, overlap: int, *, in_turn: bool = True, team: str = "") -> str:
        settings: dict[str, object] = {"overlap": overlap, "in_turn": in_turn}
        team = team or self._runs.teams[0].name
        if team != self._runs.scenario.pools[0].name:
            settings["pool"] = team
        settings["estimator"] = self._estimator
        written = (f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in settings.items())
        self._overlaps[policy := f"fixed({', '.join(written)})"] = overlap
        return policy

    def _spread(self, people: float) -> Sizes:
        return tuple(max(round(people * share), 1) for share in self._shares)

    def _ample(self, overlap: int) -> Sizes:
        """Each shift has at least enough people to give a task all its votes."""
        return tuple(max(size, overlap) for size in self._spread(_SLACK * overlap * self._load))

    def _is_accurate(self, overlap: int) -> bool:
        targets = self._targets._replace(on_time_share=0)
        # A wrong overlap is a far larger mistake than a person too many, so it gets more runs.
        policy, sizes = self._fixed(overlap), self._ample(overlap)
        return targets.met(self._runs.search(policy, sizes, targets, MOST_SEARCH_RUNS))

    def _meets(self, policy: str, sizes: Sizes) -> bool:
        return not self._shortfall(policy, self._runs.search(policy, sizes, self._targets))

    def _shortfall(self, policy: str, runs: list[Run], errors: float = 0) -> float:
        """Once every task has its fixed overlap, more people do nothing for accuracy."""
        gaps = self._targets.gaps(runs, errors)
        has_all_votes = min(r.votes_per_task for r in runs) >= self._overlaps.get(policy, math.inf)
        return gaps.on_time_share if has_all_votes else sum(gaps)

    def _smallest(self, policy: str, votes: int) -> tuple[Sizes, bool]:
        """Starts from a team that has just the time for so many `votes` on each task."""
        failed, people = 0, max(math.ceil(votes * self._load), len(self._shares))
        most, before = _MOST_VOTES * max(self._load, len(self._shares)), math.inf
        ample = 2 * _SLACK * max(people, votes * len(self._shares))  # and so past any overload
        while not self._meets(policy, sizes := self._spread(people)):
            gap = self._shortfall(policy, self._runs.searched[policy, sizes])
            if people >= most or (people >= ample and gap > (1 - _GAIN) * before):
                return sizes, False
            failed, people, before = people, 2 * people, gap
        people = least(lambda n: self._meets(policy, self._spread(n)), failed, people)
        return self._trimmed(policy, self._spread(people)), True

    def _trimmed(self, policy: str, sizes: Sizes) -> Sizes:
        """Take people from each team in turn, until no team can spare one."""
        steps = dict.fromkeys(sorted(range(len(sizes)), key=lambda team: -sizes[team]), 1)
        while steps:
            for team, step in list(steps.items()):
                fewer = _resized(sizes, team, -step)
                if fewer[team] >= 1 and self._meets(policy, fewer):
                    sizes, steps[team] = fewer, step + max(step // 2, sizes[team] > 8)
                elif step > 1:
                    steps[team] = step // 2
                else:
                    del steps[team]
        return sizes

    def _confirmed(self, policy: str, sizes: Sizes, reached: bool, first_attempt: int = 0) -> Found:
        """The search keeps whatever was lucky on its seeds. So try others, and add people."""
        if not reached:  # such a team is large, and slow to simulate
            return Found(policy, sizes, self._runs.fresh(policy, sizes, first_attempt, 3), False)
        searched, errors = sum(sizes), critical(FRESH_RUNS - 1, 2 * _SURE - 1)
        doubtful = []
        for attempt in range(_ATTEMPTS):
            runs = self._runs.fresh(policy, sizes, first_attempt + attempt)
            found = Found(policy, sizes, runs, True, sum(sizes) - searched)
            if not self._shortfall(policy, runs, errors):
                return found
            doubtful.append(found)
            for _ in range(math.ceil(sum(sizes) / 30) * 2**attempt):
                sizes = self._with_one_more(sizes)
        # More people brought no margin, so they are not worth their wages.
        return next((found for found in doubtful if self._targets.met(found.runs)), doubtful[-1])

    def _with_one_more(self, sizes: Sizes) -> Sizes:
        busiest = max(range(len(sizes)), key=lambda team: self._shares[team] / sizes[team])
        return _resized(sizes, busiest, 1)


def _resized(sizes: Sizes, team: int, by: int) -> Sizes:
    return (*sizes[:team], sizes[team] + by, *sizes[team + 1 :])
