"""A scale model of a job: small enough to run many times, and read at full size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import InputError
from adaptive.data.ledger import UNITS, price_in_units
from adaptive.data.schedule import ROUNDS, round_ends
from adaptive.experiments.run import check
from adaptive.io.loader import Dataset
from adaptive.policies.rivals.fixed import Fixed
from adaptive.reporting.jobs.plan import PoolShare, Recall
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.marketplace.world import Tasks
from adaptive.supplies.replay import Replay
from adaptive.supplies.rounds import Bought, RoundSupply, SimulatedSupply, Stage, buy_in_rounds
from adaptive.workflows.planning.measure import Measure
from adaptive.workflows.trials import Trial, in_workers, run_trials

MODEL_TASKS = 2_000
PILOT_MODEL_TASKS = 1_000  # a pilot's error is far larger than the luck of such a run
LEAST_VOTES = 0.05
_SMALL_POOL = 100
_TIMED_ROUNDS = 4


@dataclass
class JobInRounds:
    """`stops` are the votes per task at which rounds end, from 0. It has a stage for each."""

    scenario: Scenario
    stops: Sequence[float]
    recording: Dataset | None = None  # in place of the scenario's crowd
    most_votes: Ints | None = None  # for each task
    stages: list[Stage] = field(default_factory=list)
    bought: Bought = field(default_factory=Bought)


@dataclass
class Runner:
    """Shares work between processes, and counts it."""

    processes: int = 1
    on_runs: Callable[[int], None] | None = None
    runs: int = 0

    def count(self, runs: int) -> None:
        self.runs += runs
        if runs and self.on_runs:
            self.on_runs(self.runs)

    def stages(self, jobs: Sequence[JobInRounds], stop: int) -> list[Stage]:
        if behind := [job for job in jobs if len(job.stages) <= stop]:
            done = in_workers(_go_on, [(job, stop) for job in behind], self.processes)
            for job, (stages, bought) in zip(behind, done, strict=True):
                job.stages, job.bought = job.stages + stages, bought
            self.count(sum(len(stages) for stages, _ in done))
        return [job.stages[stop] for job in jobs]


def _go_on(job: JobInRounds, stop: int) -> tuple[list[Stage], Bought]:
    """The fit that scores one round also chooses the next, so the job is always a round ahead."""
    scenario, seed = job.scenario, job.scenario.heading.seed
    supply: RoundSupply
    if job.recording:
        supply = Replay(job.recording, seed)
    else:
        world = (scenario.tasks, scenario.pools, scenario.platform, None, seed)
        supply = SimulatedSupply(Marketplace(*world, scenario.model_pools), job.most_votes)
    ahead, tasks = [*job.stops, 0][len(job.stages) + 1 : stop + 2], len(supply.truth)
    totals = [int(votes * tasks + 1e-6) for votes in ahead]
    terms = scenario.terms(tasks)
    return buy_in_rounds(supply, terms, scenario.make_parts, totals, seed, job.bought)


class Run(NamedTuple):
    """Figures for the job at full size."""

    accuracy: float
    cost: float
    hours: float
    by_pool: Mapping[str, tuple[float, float]]  # answers, and their cost


class ScaleModel:
    """A smaller job varies more and shows less of each worker, so it errs on the safe side."""

    def __init__(
        self,
        scenario: Scenario,
        runner: Runner | None = None,
        most_tasks: int = MODEL_TASKS,
        within: int = 0,
    ) -> None:
        if scenario.learning:
            raise InputError(
                f"{scenario.source}: a learning job's cost does not grow in step with its tasks, "
                "so it cannot be planned. Use compare."
            )
        self.tasks, self.runner = scenario.tasks.count, runner or Runner()
        self.measure = Measure(scenario.tasks.rubric, within)
        self._truths: dict[int, Ints] = {}
        self.model_tasks = min(self.tasks, most_tasks)
        self._scale = scale = self.tasks / self.model_tasks
        self.in_rounds = _fits_rounds(scenario)
        prices = [price_in_units(pool, "vote", scenario.platform.fee) for pool in scenario.pools]
        self.cost_of_one_vote_each = self.tasks * prices[0] / UNITS
        cap = scenario.budget.max_votes_per_task or ROUNDS[-1]
        self.most_votes = float(min(cap * max(prices) / prices[0], ROUNDS[-1]))
        assisted = bool(scenario.model_pools or scenario.tasks.prelabel_accuracy)
        self._rounds = round_ends(assisted)
        self.stops = self.stops_up_to(self.most_votes)
        changes: dict[str, Any] = {"tasks.count": self.model_tasks, "budget.deadline_hours": None}
        for pool in scenario.pools:
            # A large pool shrinks with the job, so that each worker does as much as at full size.
            if pool.size and pool.size > _SMALL_POOL:
                changes[f"pools.{pool.name}.size"] = max(round(pool.size / scale), _SMALL_POOL)
        self.scenario = scenario.changed(changes | {"budget.votes_per_task": 1.0})
        self._jobs: dict[tuple[str, int, tuple[float, ...]], JobInRounds] = {}
        self._trials: dict[tuple[str, int, float], Trial] = {}

    def stops_up_to(self, votes: float) -> tuple[float, ...]:
        """A last round that would be tiny joins the one before."""
        return (*(float(stop) for stop in self._rounds if 1.05 * stop < votes), votes)

    def check(self, policy: str) -> None:
        check(self.scenario.changed({"policy": policy}))

    def variant(self, policy: str, seed: int) -> Scenario:
        first = self.scenario.heading.seed
        return self.scenario.changed({"policy": policy, "seed": (first + seed) % 2**53})

    def is_fixed(self, policy: str) -> bool:
        """Fixed overlap waits for no answers, so it is bought in one go."""
        return type(self.scenario.make_parts(policy)[0]) is Fixed

    def runs(self, policy: str, seeds: Sequence[int], votes: float) -> list[Run]:
        if not self.in_rounds:
            trials = self._simulated(policy, seeds, max(votes, LEAST_VOTES))
            return [*map(self._scaled, trials, seeds)]
        jobs, last = self._in_rounds(policy, seeds, votes)
        runs, waits = [], not self.is_fixed(policy)
        for seed, stage in zip(seeds, self.runner.stages(jobs, last), strict=True):
            hours = self._hours([size * self._scale for size in stage.rounds], seed, waits)
            cost = stage.votes / self.model_tasks * self.cost_of_one_vote_each
            by_pool = {self.scenario.pools[0].name: (stage.votes * self._scale, cost)}
            accuracy = self.measure.accuracy(stage.labels, self.truth(seed))
            runs.append(Run(accuracy, cost, hours, by_pool))
        return runs

    def truth(self, seed: int) -> Ints:
        if seed not in self._truths:
            world = self.variant("fixed", seed)
            self._truths[seed] = Tasks(world.tasks, world.heading.seed).truth
        return self._truths[seed]

    def recall(self, policy: str, seeds: Sequence[int], votes: float) -> Recall:
        """Over the tasks of all these runs."""
        if self.in_rounds:
            labels = [s.labels for s in self.runner.stages(*self._in_rounds(policy, seeds, votes))]
        else:
            labels = [t.labels for t in self._simulated(policy, seeds, max(votes, LEAST_VOTES))]
        truths = [self.truth(seed)[: len(own)] for seed, own in zip(seeds, labels, strict=True)]
        truth = np.concatenate(truths)
        return self.measure.recall(self.measure.right(np.concatenate(labels), truth), truth)

    def _in_rounds(
        self, policy: str, seeds: Sequence[int], votes: float
    ) -> tuple[list[JobInRounds], int]:
        """The jobs, and the stop at which they have this many votes."""
        stops = self.stops if votes in self.stops else self.stops_up_to(votes)
        for seed in seeds:
            if (policy, seed, stops) not in self._jobs:
                self._jobs[policy, seed, stops] = JobInRounds(self.variant(policy, seed), stops)
        return [self._jobs[policy, seed, stops] for seed in seeds], stops.index(votes)

    @cached_property
    def _paces(self) -> list[tuple[float, float]]:
        """Hours for a vote, and for a round's start and end, from the marketplace at two sizes."""
        small, large = (self._simulated("fixed", range(_TIMED_ROUNDS), n) for n in (1.0, 3.0))
        paces = []
        for one, three in zip(small, large, strict=True):
            # Where a cap leaves the larger round no more votes, only the smaller can be timed.
            more = three.spent / one.spent - 1 if one.spent else 0
            steady = (three.halfway_hours - one.halfway_hours) / more if more else one.halfway_hours
            steady = min(max(2 * steady, 0), one.hours)
            paces.append((steady / self.model_tasks, one.hours - steady))
        return paces

    def steady_hours(self, money: float) -> float:
        """How much longer a round takes for so much more money."""
        each = float(np.mean([each for each, _ in self._paces]))
        return each * self.tasks * money / (self.cost_of_one_vote_each or 1)

    @property
    def unlimited_majority(self) -> float | None:
        if not self.measure.is_plain:
            return None
        trials = self._simulated("fixed", range(_TIMED_ROUNDS), 1.0)
        return float(np.mean([trial.majority_ceiling or 0 for trial in trials]))

    def _hours(self, rounds: list[float], seed: int, waits: bool) -> float:
        paces = [self._paces[(seed + number) % _TIMED_ROUNDS] for number in range(len(rounds))]
        steady = sum(votes * each for votes, (each, _) in zip(rounds, paces, strict=True))
        return steady + sum(ending for _, ending in (paces if waits else paces[:1]))

    def _simulated(self, policy: str, seeds: Sequence[int], votes: float) -> list[Trial]:
        new = [seed for seed in seeds if (policy, seed, votes) not in self._trials]
        jobs = [self.variant(policy, n).changed({"budget.votes_per_task": votes}) for n in new]
        for seed, trial in zip(new, run_trials(jobs, self.runner.processes), strict=True):
            self._trials[policy, seed, votes] = trial
        self.runner.count(len(new))
        return [self._trials[policy, seed, votes] for seed in seeds]

    def _scaled(self, trial: Trial, seed: int) -> Run:
        scale, accuracy = self._scale, trial.accuracy
        if self.measure.within:
            accuracy = self.measure.accuracy(trial.labels, self.truth(seed)[: len(trial.labels)])
        hours = trial.hours + 2 * trial.halfway_hours * (scale - 1)
        by_pool = {pool: (n * scale, spent * scale) for pool, (n, spent) in trial.by_pool.items()}
        return Run(accuracy, trial.spent * scale, hours, by_pool)

    def split(self, runs: Sequence[Run]) -> list[PoolShare]:
        """Each pool's mean answers and cost. A model that is paid for answers every task."""
        rows = []
        roles = {pool.name: pool.role for pool in self.scenario.pools}
        roles |= {pool.name: pool.role for pool in self.scenario.model_pools}
        for name, role in roles.items():
            answers, cost = np.mean([run.by_pool.get(name, (self.tasks, 0)) for run in runs], 0)
            rows.append(PoolShare(name, role, round(answers), float(cost)))
        return rows


def _fits_rounds(scenario: Scenario) -> bool:
    """Whether `next` could run this job. Any other is planned as the marketplace runs it."""
    return not (
        len(scenario.terms(scenario.tasks.count).pools) > 1
        or scenario.pools[0].role != "crowd"
        or scenario.tasks.arrival_hours
        or scenario.gold
        or scenario.budget.max_tasks_per_worker
        or scenario.warnings
    )
