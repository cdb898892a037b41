"""Stated confidence against accuracy at five votes, with and without 100 known labels.

python -m benchmarks.confidence [SEEDS]
"""

import sys
from dataclasses import replace

import numpy as np

from adaptive.data.answers import Answers
from adaptive.experiments.run import simulate
from adaptive.scenario.inputs import Inputs
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.scoring import calibration_error
from adaptive.workflows.aggregate import aggregate
from benchmarks.common import REPLAY_SETS, in_parallel, print_table
from benchmarks.forecasts import load

VOTES, KNOWN = 5, 100
WAYS = ("aggregate", "fixed(estimator=auto)", "auto")


def thinned(table, rng):
    """Rows of task, worker and label."""
    votes = table.question.votes.values
    order = np.lexsort((rng.random(len(votes)), votes[:, 0]))
    task = votes[order, 0]
    return votes[order[np.arange(len(task)) - np.searchsorted(task, task) < VOTES]]


def scored(data, way, n_known, seed):
    """Mean confidence less accuracy, the calibration error, and the accuracy."""
    rng, truth = np.random.default_rng(seed), data.truth
    # Half of a small set stays unknown, to score on.
    known = rng.permutation(len(truth))[: min(n_known, len(truth) // 2)]
    if way == "aggregate":
        votes = thinned(data.table, rng).T
        labels = aggregate(*votes, known=dict(zip(known, truth[known], strict=True)))
        right = labels.labels == truth
    else:
        table = data.table.part()
        table.add(Answers.of(known, table.buyer(), truth[known]))
        changes = {"policy": way, "budget.votes_per_task": VOTES, "seed": seed}
        scenario = Scenario({"replay": {"votes": "in memory"}}, "in memory").changed(changes)
        labels = simulate(scenario, inputs=Inputs(replace(data, table=table))).labels
        right = labels.label_index == truth
    confidence, right = np.delete(labels.confidence, known), np.delete(1.0 * right, known)
    return (confidence - right).mean(), calibration_error(confidence, right), right.mean()


def with_truth(name):
    data = load(name)
    return data.part(np.flatnonzero(data.truth >= 0))


def rows(seeds):
    sets = [*map(with_truth, REPLAY_SETS)]
    for way, known in (("auto", 0), *((way, KNOWN) for way in WAYS)):
        jobs = [(job, way, known, seed) for job in sets for seed in range(seeds)]
        gap, error, _ = np.reshape(in_parallel(scored, jobs), (len(sets), seeds, 3)).T
        by_set = (f"{100 * points:+.1f}" for points in gap.mean(axis=0))
        yield f"`{way}`", known, *by_set, f"{100 * np.abs(gap).mean():.1f}", f"{error.mean():.3f}"


if __name__ == "__main__":
    header = ("", "Known", *REPLAY_SETS, "Gap in one job", "Calibration error")
    print_table(header, rows(int(sys.argv[1]) if sys.argv[1:] else 10))
