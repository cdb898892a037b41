"""What it adds to a plan to have an expert certify its target."""

from dataclasses import replace
from numbers import Real

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_MONEY
from adaptive.experiments.run import simulate
from adaptive.reporting.jobs.plan import Certification, Plan
from adaptive.scenario.scenario import Scenario
from adaptive.workflows.planning.measure import Measure
from adaptive.workflows.planning.questions import Search

_MOST_TASKS = 5_000  # in the one run that shows how the confidences spread
_VOTES = (1, 2, 3, 5, 8)  # for each task; tried when votes alone give no plan


def check_price(certify: bool, expert_price: float | None) -> None:
    if bool(certify) != (expert_price is not None):
        raise InputError("--certify and --expert-price, the money for one check, go together.")
    if certify and not (isinstance(expert_price, Real) and 0 < expert_price <= MAX_MONEY):
        raise InputError(f"--expert-price {expert_price}: give the money for one check, above 0.")


def check_against_votes(expert_price: float, vote_price: float | None) -> None:
    """Both are money. A check that is cheaper than a vote is most likely in other units."""
    if vote_price is None:
        raise InputError("--expert-price is money, and the export has no prices. Add --price.")
    if expert_price < vote_price:
        raise InputError(
            f"--expert-price {expert_price:g}: is less than the {vote_price:g} that a vote costs. "
            "Give the money for one check, in the currency of --price."
        )


def certification(
    scenario: Scenario, search: Search, plan: Plan, price: float
) -> Certification | None:
    """An expert's corrections can reach a target that the crowd cannot, but no deadline."""
    if plan.reachable:
        ways = [(plan.policy, plan.votes_per_task or 0.0, plan.accuracy or 0.0)]
    elif search.free_may_be_enough:
        ways = [(None, 0.0, search.free.option.accuracy)]
    elif plan.ceiling:
        forecast = search.forecast(plan.ceiling.policy)
        most = forecast.top().votes_per_task
        budgets = dict.fromkeys(min(votes, most) for votes in _VOTES)
        ways = [(forecast.policy, votes, forecast.at(votes).accuracy) for votes in budgets]
    else:
        return None
    priced = [_priced(scenario, search.model.measure, plan, *way, price) for way in ways]
    best = min(priced, key=lambda way: way.total_cost)
    return best if plan.cost is None else replace(best, total_cost=plan.cost + best.cost)


def _priced(
    scenario: Scenario,
    measure: Measure,
    plan: Plan,
    policy: str | None,
    votes: float,
    forecast: float,
    price: float,
) -> Certification:
    from adaptive.theory import audit  # SciPy's statistics are slow to load

    tasks, accuracy, count = scenario.tasks.count, plan.target_accuracy or 0, len(measure.rubric)
    doubts, cost_per_task = _doubts(scenario, policy, votes) if policy else (np.ones(1), 0.0)
    # The confidences say where the errors lie, and the forecast how many there are.
    error = np.resize(doubts, (tasks, count)) ** (2 * measure.steps + 1) + 1e-12
    error *= (1 - forecast) / error.mean()
    if plan.by_question and plan.reachable:
        error *= [1 - (own.accuracy or 0) for own in plan.by_question.values()] / error.mean(axis=0)
    confidence = 1 - np.minimum(error, 1)
    if count == 1:
        checks = round(audit.expected_checks(confidence[:, 0], accuracy))
    else:
        level = audit.level_of_each(0.95, count)
        designs = [audit.design(own, accuracy, level) for own in confidence.T]
        checks = round(audit.checks_together(designs, confidence))
    return Certification(
        accuracy=accuracy,
        policy=policy,
        votes_per_task=votes,
        expected_checks=checks,
        cost=checks * price,
        total_cost=cost_per_task * tasks + checks * price,
        experts_alone=tasks * price,
    )


def _doubts(scenario: Scenario, policy: str, votes: float) -> tuple[Floats, float]:
    """Each label's stated chance of being wrong in one run, and that run's cost for a task."""
    changes = {"tasks.count": min(scenario.tasks.count, _MOST_TASKS), "budget.deadline_hours": None}
    run = simulate(scenario.changed(changes | {"policy": policy, "budget.votes_per_task": votes}))
    return 1 - run.labels.confidence, run.summary["cost_per_task"]
