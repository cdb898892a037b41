"""What a pilot's own votes show, which a forecast must not outrun.

The fitted crowd cannot express all that real workers do. So the pilot is replayed in the planned
rounds, and the simulation adds only what a larger job with no limit on its votes gains over that.
"""

from functools import cached_property
from math import ceil

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.votes import NO_LABEL
from adaptive.reporting.jobs.plan import Recall
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.marketplace.world import Tasks
from adaptive.supplies.rounds import Bought
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.planning.model import MODEL_TASKS, JobInRounds, ScaleModel

_SCORED_TASKS = 2_000  # over all seeds
_MOST_SEEDS = 12
_FIRST_SEED = 1_000  # apart from those of the search


class Anchor:
    def __init__(self, pilot: Pilot, model: ScaleModel) -> None:
        self.has_truth, self._model = pilot.has_truth, model
        self._recording = recording = pilot.recording(MODEL_TASKS)
        self._table, self._truth = recording.table, np.asarray(recording.truth)
        # A task's answers may stand or fall together, so it is one truth however many it has.
        self.truths = int((self._truth != NO_LABEL).sum(axis=0).min())
        self._overlap, self._measure = self._table.counts, model.measure
        self.votes_per_task = float(self._overlap.mean())
        self._stops = model.stops_up_to(min(self.votes_per_task, model.most_votes))
        self._jobs: dict[str, tuple[list[JobInRounds], list[JobInRounds]]] = {}
        self._ceilings: dict[str, float] = {}

    def accuracy(self, policy: str, votes: float, simulated: float) -> float:
        """The forecast for a job whose simulation reaches `simulated`, before any ceiling."""
        replayed, alike = self.check(policy, votes)
        # With no votes a larger job gains nothing, and any gap is the luck of its tasks.
        return min(replayed + max(simulated - alike, 0), 1) if votes else replayed

    def check(self, policy: str, votes: float) -> tuple[float, float]:
        """The accuracy of the pilot's own votes, and that of a simulated pilot just like it."""
        replayed, alike = self._right(policy, votes)
        return float(np.nanmean(replayed)), float(alike.mean())

    def recall(self, policy: str, votes: float) -> Recall:
        """That of the pilot's own votes."""
        return self._measure.recall(self._right(policy, votes)[0], self._truth)

    def _right(self, policy: str, votes: float) -> tuple[Floats, Floats]:
        """How often each label is right, in the replays and in the simulated pilots."""
        if policy not in self._jobs:
            self._jobs[policy] = self._pilots(policy)
        (replays, alike), stops = self._jobs[policy], self._stops
        last = min(int(np.searchsorted(stops, votes)), len(stops) - 1)
        self._model.runner.stages(replays + alike, last)

        weights = [np.interp(votes, stops[: last + 1], stop) for stop in np.eye(last + 1)]

        def mean(jobs: list[JobInRounds]) -> Floats:
            right = np.mean([self._scored(job, last) for job in jobs], axis=0)
            return np.tensordot(weights, right, 1)

        return mean(replays), mean(alike)

    def _scored(self, job: JobInRounds, last: int) -> list[Floats]:
        world = job.scenario
        truth = self._truth if job.recording else Tasks(world.tasks, world.heading.seed).truth
        return [self._measure.right(stage.labels, truth) for stage in job.stages[: last + 1]]

    def _pilots(self, policy: str) -> tuple[list[JobInRounds], list[JobInRounds]]:
        recording, stops, tasks = self._recording, self._stops, len(self._overlap)
        size = {"tasks.count": tasks, "pools.crowd.size": len(self._table.source_index)}

        def variants(scored: int) -> list[Scenario]:
            seeds = range(min(ceil(_SCORED_TASKS / scored), _MOST_SEEDS))
            return [self._model.variant(policy, _FIRST_SEED + n).changed(size) for n in seeds]

        return (
            [JobInRounds(scenario, stops, recording) for scenario in variants(2 * self.truths)],
            [JobInRounds(scenario, stops, None, self._overlap) for scenario in variants(tasks)],
        )

    def ceiling(self, policy: str) -> float:
        """The accuracy of all the pilot's votes, weighed as this policy weighs them."""
        if policy not in self._ceilings:
            recording = self._recording
            votes = Bought(self._table.purchases)
            job = JobInRounds(self._pilots(policy)[0][0].scenario, [0], recording, bought=votes)
            [stage] = self._model.runner.stages([job], 0)
            self._ceilings[policy] = self._measure.accuracy(stage.labels, self._truth)
        return self._ceilings[policy]

    @cached_property
    def luck_of_workers(self) -> float:
        """The standard error of a vote's accuracy, had the pilot drawn other workers."""
        votes = self._table.purchases
        each = self._measure.right(votes[:, 2:], self._truth[votes[:, 0]])
        each[votes[:, 2:] == NO_LABEL] = np.nan
        scored, worker = ~np.isnan(each).all(axis=1), votes[:, 1]
        right = np.nanmean(each[scored], axis=1)
        by_worker = np.bincount(worker[scored], right - right.mean())
        # Less what the single votes' luck explains, which the count of truths allows for.
        return float(max(by_worker @ by_worker - right.var() * len(right), 0) ** 0.5 / len(right))
