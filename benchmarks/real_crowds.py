"""`auto` on the public vote sets, against the rules in use today. One setting serves all sets."""

import numpy as np

from adaptive import aggregate
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes
from adaptive.theory.stopping import best_frontier
from benchmarks.common import (
    CROWDS,
    MIXED,
    REPLAY_SETS,
    in_parallel,
    margin,
    mean,
    print_table,
    recorded,
    replicate,
    summary,
)

SEEDS = 10
RIVALS = ("fixed", "quorum", "lead", "dynamic-overlap", "entropy", "opt-kg", "delta", "interleave")


def replayed(policy, votes, *, choose=False):
    """Seeds × sets of summaries."""
    changes = {"policy": policy, "budget.votes_per_task": votes, "replay.choose_workers": choose}
    jobs = [
        (source, {**truth, **changes, "seed": seed})
        for seed in range(SEEDS)
        for source, truth in map(recorded, REPLAY_SETS)
    ]
    return np.reshape(in_parallel(summary, jobs), (SEEDS, -1))


def row(title, runs, key="accuracy"):
    values = np.vectorize(lambda run: run[key])(runs)
    bought = np.vectorize(lambda run: run["votes"] / run["tasks"])(runs).mean()
    overall = f"**{values.mean():.3f}** ± {margin(values.mean(axis=1)):.3f}"
    return title, f"{bought:.2f}", *(f"{value:.3f}" for value in values.mean(axis=0)), overall


def all_votes(name, estimator):
    votes = read_votes(CROWDS / name / "label.csv")
    truth, _ = read_column(CROWDS / name / "truth.csv", "truth")
    names = (votes.tasks, votes.workers, votes.classes)
    columns = map(np.take, names, (votes.task, votes.worker, votes.label))
    labels = aggregate(*columns, estimator=estimator)
    return np.mean([label == truth[task] for task, label, _, _ in labels if task in truth])


def budgets():
    yield row("`auto`", replayed("auto", 2.5))
    yield row("`auto`", replayed("auto", 3.5))
    yield row("`auto`, choosing workers", replayed("auto", 2.5, choose=True))
    yield row("`fixed`", replayed("fixed", 5))
    yield row("`fixed` + `dawid-skene`", replayed("fixed(estimator=dawid-skene)", 5))
    yield row("`fixed` + `auto`", replayed("fixed(estimator=auto)", 5))


def rivals():
    yield row("`auto`", replayed("auto", 3))
    for policy in RIVALS:
        yield row(f"`{policy}`", replayed(policy, 3))
    for policy in ("fixed", "lead", "entropy"):
        yield row(f"`{policy}` + `auto`", replayed(f"{policy}(estimator=auto)", 3))


def estimators(sets):
    for estimator in ("auto", "dawid-skene", "one-coin", "kos", "majority"):
        scores = in_parallel(all_votes, [(name, estimator) for name in sets])
        yield f"`{estimator}`", *(f"{score:.3f}" for score in scores), f"**{np.mean(scores):.4f}**"


def against_the_limit():
    changes = {"policy": "auto", "budget.votes_per_task": 6, "tasks.count": 20_000}
    runs = replicate("mixed-difficulty", changes, SEEDS)
    shares, accuracies = zip(*MIXED, strict=True)
    error, spread = mean(runs, "loss"), margin([run["loss"] for run in runs])
    best = best_frontier(accuracies, shares).votes_for(error)
    print(f"mixed-difficulty: error {error:.4f} ± {spread:.4f} at 6 votes per task.")
    print(f"The best rule needs {best:.2f}, so auto buys {6 / best - 1:.1%} more.\n", flush=True)


if __name__ == "__main__":
    header = ("", "Votes", *REPLAY_SETS, "Mean")
    print_table(("", *REPLAY_SETS, "product", "Mean"), estimators((*REPLAY_SETS, "product")))
    against_the_limit()
    print_table(header, budgets())
    print_table(header, rivals())
