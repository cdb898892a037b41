"""Many short runs that leave no files, for calibration and planning."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import AdaptiveCrowdError
from adaptive.engine.arguments import whole_number
from adaptive.experiments.processes import WorkerError, in_parallel
from adaptive.experiments.run import simulate
from adaptive.io.loader import Dataset
from adaptive.scenario.inputs import Inputs
from adaptive.scenario.scenario import Scenario

_MOST_USEFUL_JOBS = 10

Result = TypeVar("Result")


class Trial(NamedTuple):
    accuracy: float
    spent: float
    hours: float
    halfway_hours: float  # until half of `spent` was spent
    majority_ceiling: float | None  # the accuracy of unlimited votes from the first pool
    by_pool: dict[str, tuple[int, float]]  # answers bought, and their cost
    labels: Ints  # tasks × questions
    by_question: dict[str, float | None]  # accuracies, if there are several


def cores(jobs: int | None) -> int:
    """How many processes to use: `jobs`, or as many as help on this machine."""
    if jobs is not None:
        return whole_number(jobs, "jobs", 1)
    from joblib import cpu_count

    return min(int(cpu_count()), _MOST_USEFUL_JOBS)


def run_trials(
    scenarios: Iterable[Scenario], jobs: int, recording: Dataset | None = None
) -> list[Trial]:
    """Scenarios that are replays take their votes from `recording`."""
    return in_workers(_trial, [(scenario, recording) for scenario in scenarios], jobs)


def in_workers(
    function: Callable[..., Result], arguments: Iterable[tuple[Any, ...]], jobs: int
) -> list[Result]:
    try:
        with in_parallel(function, arguments, jobs, ordered=True) as results:
            return list(results)
    except WorkerError as error:
        raise AdaptiveCrowdError(f"A worker process {error}. Try --jobs 1.") from None


def _trial(scenario: Scenario, recording: Dataset | None) -> Trial:
    outcome = simulate(scenario, inputs=Inputs(recording))
    summary, answers = outcome.summary, outcome._answers_by_pool
    beyond_reach = summary.get("majority_wrong_share")
    return Trial(
        summary["accuracy"],
        summary["spent"],
        summary["duration"] / 3600,
        summary["halfway"] / 3600,
        None if beyond_reach is None else 1 - beyond_reach,
        {pool: (count, summary["spent_by_pool"].get(pool, 0.0)) for pool, count in answers.items()},
        np.column_stack([own.label_index for own in outcome.labels.each]),
        {name: own["accuracy"] for name, own in summary.get("by_question", {}).items()},
    )
