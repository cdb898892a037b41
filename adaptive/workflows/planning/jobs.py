"""Jobs that go from round to round, only as far as a search has asked about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from adaptive.data.arrays import Ints
from adaptive.io.loader import Dataset
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.replay import Replay
from adaptive.supplies.rounds import Bought, RoundSupply, SimulatedSupply, Stage, buy_in_rounds
from adaptive.workflows.trials import in_workers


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
