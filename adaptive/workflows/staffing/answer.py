"""From a scenario with a team and two targets to the staff that each policy needs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

from adaptive.data.errors import InputError
from adaptive.data.shifts import WEEK
from adaptive.experiments.run import check
from adaptive.reporting.report.staffing import Shift, Staff, Staffing, TriedStaff
from adaptive.reporting.words import count, percent, share
from adaptive.scenario.commands import command_for
from adaptive.scenario.scenario import Scenario
from adaptive.theory.intervals import mean_interval
from adaptive.workflows.staffing.runs import ALL_DAY, Runs, Targets, shifts_of
from adaptive.workflows.staffing.search import Found, TeamSearch


def staffing(
    scenario: Scenario,
    targets: Targets,
    policies: Sequence[str],
    jobs: int,
    progress: Callable[[int], None] | None,
    warnings: list[str],
) -> Staffing:
    """Size the teams for each policy, and for fixed overlap with the first one's estimator."""
    if scenario.budget.money is not None:
        raise InputError(
            f"{scenario.source}: budget.money caps wages too, so a larger team would only run out "
            "sooner. Remove it, or give budget.votes_per_task."
        )
    policies = [*dict.fromkeys(policies or [scenario.heading.policy])]
    for policy in policies:
        check(scenario.changed({"policy": policy}))
    runs = Runs(scenario, jobs, progress)
    estimator = scenario.estimator_of(policies[0])
    search = TeamSearch(runs, targets, estimator)
    # With no overlap of its own, `fixed` is the rival itself.
    own = [_staff(search.for_policy(p), p, runs, targets) for p in policies if p.lower() != "fixed"]
    fixed = _staff(search.for_fixed_overlap(), "fixed", runs, targets)
    best = min(own or [fixed], key=lambda s: (not s.meets, s.people, s.weekly_wages))
    tried = [
        TriedStaff(
            policy,
            {team.name: size for team, size in zip(runs.teams, sizes, strict=True)},
            len(made),
            mean(run.accuracy for run in made),
            mean(run.on_time_share for run in made),
            targets.met(made),
        )
        for (policy, sizes), made in runs.searched.items()
    ]
    return Staffing(
        source=Path(scenario.source).name,
        tasks=scenario.tasks.count,
        target_accuracy=targets.accuracy,
        target_on_time=targets.on_time_share,
        due_hours=scenario.tasks.due_hours,
        reachable=best.meets,
        policy=best.name,
        people=best.people if best.meets else None,
        sizes=best.sizes if best.meets else None,
        staff=own,
        fixed=fixed,
        estimator=estimator,
        teams=[
            Shift(team.name, [*(team.shifts or ALL_DAY)], hours, team.wage or 0)
            for team, hours in zip(runs.teams, _weekly_hours(runs), strict=True)
        ],
        tried=tried,
        runs=len(runs),
        warnings=warnings,
    )


def _weekly_hours(runs: Runs) -> list[float]:
    return [shifts_of(team).weekly_seconds / 3600 for team in runs.teams]


def _staff(found: Found, name: str, runs: Runs, targets: Targets) -> Staff:
    made, meets = found.runs, found.reached and targets.met(found.runs)
    paid = zip(runs.teams, found.sizes, _weekly_hours(runs), strict=True)
    return Staff(
        name=name,
        policy=found.policy,
        overlap=found.overlap,
        in_turn=found.in_turn,
        meets=meets,
        why_not=None if meets else _why_not(found, runs, targets),
        people=sum(found.sizes),
        sizes={team.name: size for team, size in zip(runs.teams, found.sizes, strict=True)},
        people_added=found.added,
        weekly_wages=round(sum((team.wage or 0) * size * hours for team, size, hours in paid), 6),
        runs=len(made),
        runs_that_met=sum(targets.met([run]) for run in made),
        accuracy=mean_interval((run.accuracy for run in made), 0.0, 1.0),
        on_time_share=mean_interval((run.on_time_share for run in made), 0.0, 1.0),
        p95_hours=mean_interval((run.p95_hours for run in made), 0.0),
        utilisation=mean_interval((run.utilisation for run in made), 0.0, 1.0),
        votes_per_task=mean_interval((run.votes_per_task for run in made), 0.0),
        wages=mean_interval((run.wages for run in made), 0.0),
        spent=mean_interval((run.spent for run in made), 0.0),
        command=command_for("run", runs.staffed(found.policy, found.sizes)),
    )


def _why_not(found: Found, runs: Runs, targets: Targets) -> str:
    gaps, budget = targets.gaps(found.runs), runs.scenario.budget
    if found.reached or not any(gaps):
        return (
            "The search and the fresh runs disagree, so a target lies at the edge of what any "
            "team gives. Ask for a little less, or simulate more --tasks."
        )
    votes = mean(run.votes_per_task for run in found.runs)
    idle = 1 - mean(run.utilisation for run in found.runs)
    reasons = [f"Even {sum(found.sizes):,} people, idle {share(idle)} of the time, fall short."]
    if gaps.on_time_share:
        shifts = [*map(shifts_of, runs.teams)]
        empty = sum(all(s.start(t) > t for s in shifts) for t in range(0, WEEK, 60)) / 60
        cause = "The answers themselves take too long. Allow more time, or ask for fewer on time."
        if empty:
            cause = (
                f"No team is on shift for {count(empty, 'hour')} of the week, and tasks wait "
                "through them. Add a shift, or allow more time."
            )
        if runs.most_on_time >= targets.on_time_share:
            cause = "One vote each would be in time, but this policy's later votes are not."
        elif budget.deadline_hours:
            cause += " Tasks that budget.deadline_hours cuts off are late too."
        on_time = percent(targets.on_time_share - gaps.on_time_share)
        reasons.append(f"Only {on_time} of tasks are on time. {cause}")
    if gaps.accuracy:
        caps = {
            "votes_per_task": runs.scenario.terms(runs.scenario.tasks.count).team_votes,
            "max_votes_per_task": budget.max_votes_per_task,
            "max_tasks_per_worker": budget.max_tasks_per_worker,
        }
        cause = "More hands do not help this policy. Add experts or a model, or ask for less."
        if stated := [f"budget.{key}" for key, cap in caps.items() if cap is not None]:
            cause = f"Raise {' or '.join(stated)}, add experts or a model, or ask for less."
        accuracy = percent(targets.accuracy - gaps.accuracy)
        reasons.append(f"Accuracy stops at {accuracy}, with {votes:.1f} votes per task. {cause}")
    return " ".join(reasons)
