"""How often `compare`'s interval of the cost to a target covers the cost from fine budgets."""

import numpy as np

from adaptive.reporting.statistics.costs import crossing
from adaptive.theory.intervals import critical
from benchmarks.common import in_parallel, print_table, summary

POLICIES = ("fixed", "delta", "interleave", "auto")
TASKS, REPLICATIONS, TRIALS, REFERENCE = 500, 5, 4, 12
FINE = np.arange(2, 8.25, 0.5)
GRIDS = ((2, 8), (2, 5, 8), (2, 4, 6, 8))


def runs(policy, budgets, seeds, first=0):
    """Spends and accuracies, each as seeds × budgets."""
    changes = {"policy": policy, "tasks.count": TASKS}
    found = [
        in_parallel(
            summary,
            [
                (
                    "mixed-difficulty",
                    changes | {"budget.votes_per_task": float(votes), "seed": seed},
                )
                for seed in range(first, first + seeds)
            ],
        )
        for votes in budgets
    ]
    return [
        np.array([[run[key] for run in row] for row in found]).T for key in ("spent", "accuracy")
    ]


def trials(policy):
    """For each grid and target: the cost from fine budgets on other seeds, and the interval."""
    spent, accuracy = (values.mean(axis=0) for values in runs(policy, FINE, REFERENCE, 1000))
    accuracy = np.maximum.accumulate(accuracy)
    budgets = sorted(set().union(*GRIDS))
    spends, scores = runs(policy, budgets, TRIALS * REPLICATIONS)
    reach = critical(REPLICATIONS - 1)
    for target in np.linspace(accuracy[0], accuracy[-1], 11)[1:-1]:
        fine = np.interp(target, accuracy, spent)
        for grid in GRIDS:
            for seeds in np.split(np.arange(len(scores)), TRIALS):
                part = np.ix_(seeds, np.searchsorted(budgets, grid))
                goals = np.full(REPLICATIONS, target)
                yield grid, fine, crossing(spends[part], scores[part], goals, reach, 1 / TASKS).cost


def row(grid, found):
    found = [(fine, cost) for each, fine, cost in found if each == grid]
    covered = [(cost.low or 0) <= fine <= (cost.high or np.inf) for fine, cost in found]
    closed = [cost.high / cost.low for _, cost in found if cost.low and cost.high]
    return (
        ", ".join(map(str, grid)),
        f"{sum(covered)} of {len(found)}",
        f"{len(closed) / len(found):.0%}",
        f"{np.median(closed):.1f}",
        f"{np.mean([abs(cost.mean / fine - 1) for fine, cost in found]):.0%}",
    )


if __name__ == "__main__":
    found = [trial for policy in POLICIES for trial in trials(policy)]
    header = ("Votes per task", "Covered", "With both ends", "High ÷ low", "Estimate is off by")
    print_table(header, (row(grid, found) for grid in GRIDS))
