"""Policies × budgets × replications, on shared seeds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from adaptive.core.errors import InputError
from adaptive.core.files import replacing
from adaptive.core.limits import MAX_RUNS
from adaptive.experiments.folders import claimed, clear_results, slug
from adaptive.experiments.run import LOG_BUFFER, check, simulate
from adaptive.scenario.commands import command_for
from adaptive.scenario.scenario import Scenario


@dataclass(frozen=True)
class Replication:
    scenario: Scenario
    log: Path
    comparison: dict[str, Any]


def settings_of(scenario: Scenario) -> list[Scenario]:
    plan = scenario.compare
    budgets = [{"budget.votes_per_task": votes} for votes in dict.fromkeys(plan.votes_per_task)]
    budgets += [{"budget.money": money} for money in dict.fromkeys(plan.money)]
    if len(plan.policies) * max(len(budgets), 1) * plan.replications > MAX_RUNS:
        raise InputError(f"{scenario.source}: a comparison may have at most {MAX_RUNS:,} runs.")
    return [
        scenario.changed({"policy": policy, **budget})
        for policy in dict.fromkeys(plan.policies)
        for budget in budgets or [{}]
    ]


def _replications(scenario: Scenario, folder: Path) -> Iterator[Replication]:
    command, settings = command_for("compare", scenario), settings_of(scenario)
    for number in range(scenario.compare.replications):
        for place, setting in enumerate(settings):
            name = f"{place:02d}-{slug(setting.heading.policy)}"
            yield Replication(
                setting.changed({"seed": scenario.heading.seed + number}),
                folder / "runs" / name / str(number) / "events.jsonl",
                {"replication": number, "sweep": {}, "command": command},
            )


def _replicate(job: Replication) -> None:
    job.log.parent.mkdir(parents=True, exist_ok=True)
    detailed = job.comparison["replication"] == 0
    with threadpool_limits(1), replacing(job.log) as draft, draft.open("wb", LOG_BUFFER) as file:
        simulate(job.scenario, file, detailed=detailed, comparison=job.comparison)


def compare(
    scenario: Scenario,
    out: str | Path,
    *,
    jobs: int = 1,
    overwrite: bool = False,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Run what the scenario's `compare` table lists, and write the logs under `out`."""
    for setting in settings_of(scenario):
        check(setting)
    folder = Path(out)
    with claimed(folder, overwrite=overwrite):
        clear_results(folder)
        work = list(_replications(scenario, folder))
        results = Parallel(jobs, return_as="generator_unordered")(map(delayed(_replicate), work))
        for done, _ in enumerate(results, 1):
            if progress:
                progress(done / len(work))
