"""Checking a fitted scenario: the same job is simulated, and replayed on the pilot's votes."""

from typing import Any

import numpy as np

from adaptive.reporting.jobs.calibration import FitCheck
from adaptive.scenario.scenario import Scenario
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.trials import run_trials

CASES = (("fixed", 1), ("fixed", 3), ("fixed", 5), ("auto", 3))
_WITH_MODELS = (("auto", 1),)  # where they count for most
_MOST_TASKS = 1_000
_SCORED_TASKS = 6_000  # over all seeds, which gives each figure to about half a point
_MOST_SEEDS = 40
_TOLERATED = 0.03


def check_fit(pilot: Pilot, scenario: Scenario, jobs: int) -> list[FitCheck]:
    """Both sides get as many tasks and workers, and as many votes for a task at most."""
    recording, overlap = pilot.recording(_MOST_TASKS, only_fitted=True), pilot.typical_overlap
    n_tasks = len(recording.table.tasks)
    world = scenario.changed(
        {
            "tasks.count": n_tasks,
            "pools.crowd.size": len(recording.table.source_index),
            "budget.max_votes_per_task": overlap,
        }
    )
    replay = Scenario({"replay": {"votes": pilot.name}}, pilot.name)
    seeds = range(min(-(-_SCORED_TASKS // n_tasks), _MOST_SEEDS))

    def accuracy(source: Scenario, changes: dict[str, Any]) -> float:
        runs = [source.changed({**changes, "seed": seed}) for seed in seeds]
        return float(np.mean([trial.accuracy for trial in run_trials(runs, jobs, recording)]))

    rows = []
    for policy, votes in (*CASES, *_WITH_MODELS * bool(pilot.answers)):
        if votes <= overlap:
            changes = {"policy": policy, "budget.votes_per_task": votes}
            rows.append(FitCheck(policy, votes, *(accuracy(s, changes) for s in (world, replay))))
    return rows


def misfits(rows: list[FitCheck]) -> list[str]:
    return [
        f"With {row.policy} at {row.votes_per_task} for each task, the fitted crowd reaches "
        f"{row.simulated:.1%} and the pilot's own votes {row.replayed:.1%}. Plans for that policy "
        "may be off by as much."
        for row in rows
        if abs(row.simulated - row.replayed) > _TOLERATED
    ]
