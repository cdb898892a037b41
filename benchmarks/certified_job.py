"""The whole cost of labels that are certified at 95%: votes and checks, against experts alone."""

import numpy as np

from adaptive.experiments.run import simulate
from adaptive.io.tasks.task_values import read_column
from adaptive.scenario.sources import load_scenario
from adaptive.theory.audit import RIGHT, WRONG, design, progress
from benchmarks.common import ASSISTED, files_of, in_parallel, print_table, recorded

TARGET, SEEDS = 0.95, 10
PRICES = (5, 20)  # of a check, in votes
BUDGETS = {"rte": (1, 3, 5), "quiz": (0, 0.25, 1)}


def job(name, votes, seed):
    """Votes and checks for each task, and the accuracy before and after the checks."""
    with_models = name == "quiz"
    source, files = (
        (ASSISTED / name / "label.csv", files_of(name)) if with_models else recorded(name)
    )
    changes = {**files, "policy": "auto", "budget.votes_per_task": votes, "seed": seed}
    labels = simulate(load_scenario(source, changes)).labels
    truth, rng = read_column(files["replay.truth"], "truth")[0], np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(labels)), -labels.confidence))
    right = np.array([label == truth[task] for task, label, _, _ in labels])[order]
    outcomes = np.where(right, RIGHT, WRONG).astype(np.int8)
    asked = progress(design(labels.confidence, TARGET), rng.random(len(labels)), outcomes).asked
    return labels.votes.mean(), asked.mean(), right.mean(), (right | asked).mean()


def rows():
    for name, budgets in BUDGETS.items():
        for budget in budgets:
            runs = in_parallel(job, [(name, budget, seed) for seed in range(SEEDS)])
            votes, checks, before, after = np.mean(runs, axis=0)
            costs = (f"{votes + price * checks:.2f}" for price in PRICES)
            yield name, f"{votes:.2f}", f"{before:.1%}", f"{checks:.0%}", f"{after:.1%}", *costs
    costs = (f"{price * TARGET:.2f}" for price in PRICES)
    yield "Experts alone", 0, "", f"{TARGET:.0%}", f"{TARGET:.0%} or more", *costs


if __name__ == "__main__":
    costs = (f"Cost at {price}" for price in PRICES)
    print_table(("", "Votes", "Right before", "Checked", "Right after", *costs), rows())
