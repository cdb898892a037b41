"""What the theorems promise for a scenario, beside what simulation shows to be needed."""

import math
from collections.abc import Iterator

import numpy as np

from adaptive.data.errors import InputError
from adaptive.data.ledger import UNITS, price_in_units
from adaptive.data.limits import MAX_BOUNDS_TASKS
from adaptive.experiments.run import simulate
from adaptive.policies.blocks.static import Static
from adaptive.reporting.jobs.bounds import Bounds, Need, Prescription, Promise
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.marketplace.measures import collective_intelligence, majority_warnings
from adaptive.supplies.marketplace.world import Crowd, Tasks
from adaptive.supplies.scoring import Progress
from adaptive.theory.bounds import Theorems, least, task_error_bound

_SIMULATED = ("fixed", "static", "delta")
_MOST_SIMULATED_VOTES = 1_200_000


def bounds(
    scenario: Scenario,
    error: float = 0.05,
    *,
    constant: float = 1.0,
    rank: int = 1,
    simulated: bool = True,
    progress: Progress | None = None,
) -> Bounds:
    """Apply the theorems to a scenario's first pool, for a share `error` of wrong labels."""
    if scenario.replay:
        raise InputError(f"{scenario.source}: the theorems need true gaps. Give a scenario.")
    if scenario.tasks.is_rubric:
        raise InputError(
            f"{scenario.source}: the theorems are about one question, whose classes have no order. "
            "Give a scenario with one such question, or use compare or plan for a rubric."
        )
    if (pool := scenario.pools[0]).is_team:
        raise InputError(
            f"{scenario.source}: the theorems are about votes that are paid for one by one. "
            f"Give pools.{pool.name} a price in place of its wage, or use plan to size a team."
        )
    if not (1e-6 <= error < 1 and 1e-9 <= constant <= 1e9 and 1 <= rank <= 1e6):
        raise InputError("Give an --error between 0 and 1, a positive --constant and --rank.")
    if scenario.tasks.count > MAX_BOUNDS_TASKS:
        raise InputError(
            f"{scenario.source}: bounds takes at most {MAX_BOUNDS_TASKS:,} tasks. "
            "Use --set tasks.count=20000."
        )
    tasks = Tasks(scenario.tasks, scenario.heading.seed)
    crowd = Crowd(scenario.pools[0], tasks, scenario.heading.seed)
    static = scenario.make_parts("static")[0]
    if not isinstance(static, Static):
        raise InputError("policies.static: the theorems are about static itself. Remove its base.")
    count, terms = scenario.tasks.count, scenario.terms(scenario.tasks.count)
    price = price_in_units(terms.pools[0], "batch", terms.fee) / UNITS
    workers = terms.budget / price / count / static.p_obs
    batch = static.batch_width(workers)
    theta = collective_intelligence(tasks, crowd, np.arange(count))
    theorems = Theorems(crowd.true_gaps, theta, static.p_obs, constant, len(tasks.classes) - 1)
    warnings = scenario.warnings
    if scenario.timeline.of(pool)[1:] or pool.novice_guesses or pool.tired_guesses:
        warnings.append(f"The theorems assume workers who never change, unlike {pool.name!r}.")
    needed = []
    for done, policy in enumerate(_SIMULATED if simulated else (), 1):
        needed.append(votes_needed(scenario, policy, error))
        if progress:
            progress(done / len(_SIMULATED))
    return Bounds(
        scenario=scenario.heading.name,
        error=error,
        tasks=count,
        L=batch,
        W=workers,
        p_obs=static.p_obs,
        smallest_delta=float(crowd.true_gaps.min()),
        median_delta=float(np.median(crowd.true_gaps)),
        assumptions=list(_assumptions(theorems, rank)),
        promises=list(_promises(theorems, workers, batch, rank)),
        prescriptions=list(_prescriptions(theorems, error, batch, rank)),
        simulated=needed,
        warnings=[*warnings, *majority_warnings(crowd), *_shortage_warnings(needed)],
    )


def _shortage_warnings(needed: list[Need]) -> Iterator[str]:
    if short := [need.policy for need in needed if need.out_of_votes]:
        yield (
            f"More money bought no more votes for {', '.join(short)}. Check the pool's size, "
            "visits_per_hour and abandon_share, the caps in [budget], and the bans in [gold]."
        )


def _assumptions(theorems: Theorems, rank: int) -> Iterator[str]:
    yield (
        f"The constant C in the estimators' error rates is unknown. You assume C = "
        f"{theorems.constant:g} (--constant)."
    )
    yield f"You assume a Lipschitz crowd, or for Corollary 5.11 one of rank {rank} (--rank)."
    yield "Corollaries 5.2 and 5.3 are at their most hopeful: the estimator biases no task."
    yield "Theorem 5.5 and its corollaries are for neighbourhood smoothing at p_obs = 1."
    if theorems.rivals > 1:
        yield "The paper has two classes. A union bound over the wrong classes extends it here."


def _promises(theorems: Theorems, workers: float, batch: float, rank: int) -> Iterator[Promise]:
    def one_task(gap: float) -> float:
        return float(task_error_bound(gap, workers, batch, theorems.rivals))

    plain = [
        ("Theorem 5.1", "the hardest task's error", one_task(theorems.smallest_gap)),
        ("Theorem 5.1", "the median task's error", one_task(float(np.median(theorems.delta)))),
        ("Corollary 5.2", "loss", theorems.unbiased_loss(workers, batch)),
        ("Theorem 5.5", "loss", theorems.row_error_loss(workers, batch)),
        ("Theorem 5.9", "loss", theorems.squared_error_loss(workers, batch)),
        ("Theorem 5.9, low rank", "loss", theorems.squared_error_loss(workers, batch, rank)),
    ]
    weighted = [
        ("Corollary 5.2", "weighted loss", theorems.unbiased_loss(workers, batch, weighted=True)),
        ("Knapsack", "weighted loss", theorems.knapsack_loss(workers, batch)),
    ]
    # A bound says nothing if getting every task wrong would meet it.
    for rows, worst in ((plain, 1.0), (weighted, float(theorems.theta.mean()))):
        for result, of, bound in rows:
            vacuous = bound >= worst * (1 - 1e-9)
            yield Promise(result, of, _finite(bound), vacuous)


def _prescriptions(
    theorems: Theorems, error: float, batch: float, rank: int
) -> Iterator[Prescription]:
    def row(result: str, holds: str, batch: float, workers: float, p_obs: float) -> Prescription:
        if holds == "likely":
            chance = theorems.high_probability
            holds = f"with probability {min(chance, 0.9999):.4g}" if chance > 0 else "vacuous"
        return Prescription(result, holds, *map(_finite, (batch, workers, workers * p_obs)))

    p_obs, gap, mean = theorems.p_obs, theorems.smallest_gap, "in expectation"
    workers = least(lambda workers: theorems.unbiased_loss(workers, batch) - error)
    yield row("Corollary 5.2", mean, batch, workers, p_obs)
    yield row("Corollary 5.3", "likely", batch, theorems.workers_for(gap, batch, None), p_obs)
    for result, holds, edge, sampling in (
        ("Theorem 5.5", "likely", theorems.gap_sparing(error), None),
        ("Corollary 5.6", mean, theorems.gap_sparing(error / 2), error / 2),
        ("Corollary 5.7, weighted", "likely", theorems.gap_sparing(error, weighted=True), None),
    ):
        wide = theorems.batch_for_row_error(edge)
        yield row(result, holds, wide, theorems.workers_for(edge, wide, sampling), 1.0)
    for result, holds, wide, sampling in (
        ("Theorem 5.9", "likely", theorems.batch_for_squared_error(error), None),
        ("Corollary 5.10", mean, theorems.batch_for_squared_error(error / 2), error / 2),
        ("Corollary 5.11", mean, theorems.batch_for_squared_error(error / 2, rank), error / 2),
    ):
        yield row(result, holds, wide, theorems.workers_for(gap, wide, sampling), p_obs)
    wide = workers = least(lambda wide: theorems.knapsack_loss(1e20 * wide, wide) - error / 2)
    if wide < math.inf:
        workers *= least(lambda batches: theorems.knapsack_loss(batches * wide, wide) - error)
    yield row("Knapsack, weighted", mean, wide, workers, p_obs)


def votes_needed(scenario: Scenario, policy: str, error: float) -> Need:
    """Doubles the budget until one run meets the error, and interpolates in log error."""
    count = min(scenario.tasks.count, max(1000, round(40 / error)))
    changes = {"policy": policy, "tasks.count": count, "budget.deadline_hours": None}
    votes, before = 1, (0.0, 1.0)
    while votes * count <= _MOST_SIMULATED_VOTES and votes <= 1024:
        summary = simulate(scenario.changed({**changes, "budget.votes_per_task": votes})).summary
        bought, seen = summary["votes"] / count, max(1 - summary["accuracy"], 0.5 / count)
        if summary["accuracy"] >= 1 - error:
            logs = np.log([seen, before[1]])
            needed = np.interp(math.log(error), logs, [bought, before[0]]) if before[0] else bought
            return Need(policy, float(needed), count)
        if bought <= before[0] and summary["stop_reason"] != "budget":
            return Need(policy, None, count, tried_up_to=before[0], out_of_votes=True)
        votes, before = 2 * votes + (votes < 16), (bought, seen)
    return Need(policy, None, count, tried_up_to=before[0], out_of_votes=False)


def _finite(value: float) -> float | None:
    return value if value < math.inf else None
