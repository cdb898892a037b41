"""Votes saved against fixed-overlap majority at equal error, on the reference crowds."""

from adaptive.theory.majority import majority_error
from benchmarks.common import MIXED, cost_at_error, margin, mean, print_table, replicate

CASES = [
    ("mixed-difficulty", MIXED, "delta", 12),
    ("mixed-difficulty", MIXED, "delta(estimator=usvt)", 12),
    ("mixed-difficulty", MIXED, "interleave", 9),
    ("mixed-difficulty", MIXED, "interleave(weighted=false)", 9),
    ("prelabelled", ((1.0, 0.8),), "interleave", 3),
    ("prelabelled", ((1.0, 0.8),), "interleave(weighted=false)", 3),
]
OVERLAPS = range(1, 201, 2)


def row(source, crowd, policy, votes):
    changes = {"policy": policy, "budget.votes_per_task": votes, "tasks.count": 20_000}
    runs = replicate(source, changes, 4)
    error, bought = 1 - mean(runs, "accuracy"), mean(runs, "votes") / 20_000
    exact = [sum(share * majority_error(n, q) for share, q in crowd) for n in OVERLAPS]
    needed = cost_at_error(error, exact, OVERLAPS)
    spread = margin([run["accuracy"] for run in runs])
    figures = (
        f"{bought:.2f}",
        f"{error:.4f} ± {spread:.4f}",
        f"{needed:.1f}",
        f"{needed / bought:.2f}",
    )
    return f"`{source}`", f"`{policy}`", *figures


if __name__ == "__main__":
    header = ("Scenario", "Policy", "Votes per task", "Error", "Majority needs", "Times fewer")
    print_table(header, (row(*case) for case in CASES))
