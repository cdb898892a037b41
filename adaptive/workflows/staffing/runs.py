"""Runs of a scenario with teams of other sizes, on seeds that all teams and policies share."""

import math
from collections.abc import Callable, Sequence
from statistics import mean, stdev
from typing import Any, NamedTuple

from adaptive.data.errors import InputError
from adaptive.data.shifts import Shifts
from adaptive.data.terms import Pool
from adaptive.experiments.run import simulate
from adaptive.scenario.scenario import Scenario
from adaptive.workflows.trials import in_workers

Sizes = tuple[int, ...]  # of each team, in the scenario's order

ALL_DAY = ("00:00-24:00",)
MOST_SEARCH_RUNS, FRESH_RUNS = 16, 12
_CLEAR = 3.0  # standard errors
_AMPLE = 1000  # people, with whom no task waits


class Run(NamedTuple):
    """The figures of one run."""

    accuracy: float
    on_time_share: float
    p95_hours: float | None
    utilisation: float
    votes_per_task: float
    wages: float
    spent: float
    tasks: int
    seconds: float
    by_pool: dict[str, float | None]  # utilisation


class Targets(NamedTuple):
    """What the mean of many runs must reach."""

    accuracy: float
    on_time_share: float

    def gaps(self, runs: Sequence[Run], errors: float = 0) -> "Targets":
        """How far the runs' means, less so many standard `errors`, fall short of each."""
        gaps = []
        for name, target in self._asdict().items():
            shares = [getattr(run, name) for run in runs]
            margin = errors and errors * stdev(shares) / math.sqrt(len(runs))
            gaps.append(max(target - mean(shares) + margin, 0))
        return Targets(*gaps)

    def met(self, runs: Sequence[Run]) -> bool:
        return not any(self.gaps(runs))

    def settled(self, runs: Sequence[Run]) -> bool:
        """Whether further runs would hardly change `met`."""
        leads: list[float] = []
        for name, target in self._asdict().items():
            shares = [getattr(run, name) for run in runs]
            # Two runs may agree by chance, but none is steadier than independent tasks are.
            spread = max(stdev(shares), math.sqrt(target * (1 - target) / runs[0].tasks), 1e-9)
            leads.append((mean(shares) - target) / spread * math.sqrt(len(runs)))
        return abs(min(leads)) > _CLEAR


class Runs:
    """Makes each run once. Replication r has the scenario's seed + r, as in `compare`."""

    def __init__(
        self, scenario: Scenario, jobs: int, progress: Callable[[int], None] | None
    ) -> None:
        self.scenario = scenario
        self.teams = [pool for pool in scenario.pools if pool.is_team]
        self.searched: dict[tuple[str, Sizes], list[Run]] = {}
        self.most_on_time = 0.0  # with one vote for each task, and no queue
        self._jobs, self._progress = jobs, progress
        self._made: dict[tuple[str, Sizes, int], Run] = {}

    def __len__(self) -> int:
        return len(self._made)

    def staffed(self, policy: str, sizes: Sizes, **more: Any) -> Scenario:
        """The scenario with this policy and these teams."""
        keys = (f"pools.{team.name}.size" for team in self.teams)
        return self.scenario.changed(
            {"policy": policy, **dict(zip(keys, sizes, strict=True)), **more}
        )

    def search(self, policy: str, sizes: Sizes, targets: Targets, most: int = 4) -> list[Run]:
        """As many runs on the search's seeds as it takes to tell whether they meet the targets."""
        runs = self._runs(policy, sizes, range(2))
        while len(runs) < most and not targets.settled(runs):
            runs = self._runs(policy, sizes, range(2 * len(runs)))
        self.searched[policy, sizes] = runs
        return runs

    def fresh(self, policy: str, sizes: Sizes, attempt: int, runs: int = FRESH_RUNS) -> list[Run]:
        """Runs on seeds that neither the search nor an earlier attempt has seen."""
        first = MOST_SEARCH_RUNS + attempt * FRESH_RUNS
        return self._runs(policy, sizes, range(first, first + runs))

    def loads(self, one_vote: Callable[[str], str]) -> list[float]:
        """How many people of each team one vote for each task keeps busy, on average.

        `one_vote` gives the policy that buys those votes from a team and the others of its role.
        """
        ample = (min(self.scenario.tasks.count, _AMPLE),) * len(self.teams)
        loads = []
        for team in self.teams:
            first = next(other for other in self.teams if other.role == team.role)
            [run] = self._runs(one_vote(first.name), ample, range(1))
            self.most_on_time = max(self.most_on_time, run.on_time_share)
            shifts = shifts_of(team)
            work = (run.by_pool.get(team.name) or 0) * ample[0] * shifts.seconds(0, run.seconds)
            # Tasks that come at once are done in a moment here, but may take until they are due.
            span = max(run.seconds, 3600 * (self.scenario.tasks.due_hours or 0))
            loads.append(work / max(shifts.seconds(0, span), 1))
        return loads

    def _runs(self, policy: str, sizes: Sizes, replications: range) -> list[Run]:
        if new := [r for r in replications if (policy, sizes, r) not in self._made]:
            seed = self.scenario.heading.seed
            work = [(self.staffed(policy, sizes, seed=seed + r),) for r in new]
            for r, run in zip(new, in_workers(_run, work, self._jobs), strict=True):
                self._made[policy, sizes, r] = run
            if self._progress:
                self._progress(len(self))
        return [self._made[policy, sizes, r] for r in replications]


def shifts_of(team: Pool) -> Shifts:
    return Shifts(team.shifts or ALL_DAY)


def _run(scenario: Scenario) -> Run:
    summary = simulate(scenario).summary
    if not summary["tasks"]:
        raise InputError(f"{scenario.source}: budget.deadline_hours: no task arrives by then.")
    if summary.get("on_time_share") is None:
        raise InputError(
            f"{scenario.source}: no task is ever due, so one person would do, in time. "
            "Add tasks.due_hours, such as --set tasks.due_hours=2."
        )
    return Run(
        summary["accuracy"],
        summary["on_time_share"],
        summary["turnaround_hours"]["p95"],
        min(summary["utilisation"] or 0.0, 1.0),
        summary["votes"] / summary["tasks"],
        summary["spent_by_kind"].get("wages", 0.0),
        summary["spent"],
        summary["tasks"],
        summary["duration"],
        summary["utilisation_by_pool"],
    )
