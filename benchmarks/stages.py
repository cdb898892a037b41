"""What each stage of `interleave` adds: the accuracy at equal spend when it is switched off.

Usage: python -m benchmarks.stages [SEEDS]. Differences are in points, paired by seed.
"""

import sys

import numpy as np

from benchmarks.common import margin, print_table, replicate

CASES = [("marketplace", 3.5), ("assisted", 2), ("mixed-difficulty", 6), ("prelabelled", 3)]
# With one batch at most, a task that it leaves undecided goes on to CORRECT-LABEL.
WITHOUT = {
    "Further batches": "interleave(max_batch_votes=1)",
    "FILTER": "interleave(filter_queries=0)",
    "CORRECT-LABEL": "interleave(panel=0)",
    "Experts": "interleave(expert_pool=crowd)",
    "FILTER and CORRECT-LABEL": "delta",
    "All but the first batches": "static(estimator=auto)",
    "Weights": "interleave(weighted=false)",
}


def runs_of(policy, seeds):
    return [
        replicate(source, {"policy": policy, "budget.votes_per_task": votes}, seeds)
        for source, votes in CASES
    ]


def accuracies(runs):
    return 100 * np.array([run["accuracy"] for run in runs])


def shares(runs):
    spent = sum(run["spent"] for run in runs)
    kinds = ("model", "batch", "filter", "correct_label")
    parts = (sum(run["spent_by_kind"].get(kind, 0) for run in runs) for kind in kinds)
    return " / ".join(f"{100 * part / spent:.0f}" for part in parts)


def rows(seeds):
    whole = runs_of("interleave", seeds)
    yield "Nothing", "`interleave`", *(f"{accuracies(runs).mean():.1f}%" for runs in whole)
    yield "", "% spent on models / batches / FILTER / CORRECT-LABEL", *map(shares, whole)
    for name, policy in WITHOUT.items():
        pairs = zip(runs_of(policy, seeds), whole, strict=True)
        gaps = [accuracies(runs) - accuracies(base) for runs, base in pairs]
        yield name, f"`{policy}`", *(f"{gap.mean():+.1f} ± {margin(gap):.1f}" for gap in gaps)


if __name__ == "__main__":
    columns = (f"`{source}`, {votes} votes" for source, votes in CASES)
    print_table(("Switched off", "Policy", *columns), rows(int(sys.argv[1]) if sys.argv[1:] else 6))
