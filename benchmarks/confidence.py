"""Stated confidence against accuracy at five votes, with and without 100 known labels.

python -m benchmarks.confidence [SEEDS]
"""

import sys
from dataclasses import replace

import numpy as np

from adaptive.data.assistance import Assistance
from adaptive.experiments.run import simulate
from adaptive.io.bought import Job
from adaptive.scenario.inputs import Inputs
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.replay import Recording
from adaptive.supplies.scoring import calibration_error
from adaptive.workflows.aggregate import aggregate_job
from benchmarks.common import REPLAY_SETS, in_parallel, print_table
from benchmarks.forecasts import load, part

VOTES, KNOWN = 5, 100
WAYS = ("aggregate", "fixed(estimator=auto)", "auto")


def thinned(votes, rng):
    order = np.lexsort((rng.random(len(votes.task)), votes.task))
    task = votes.task[order]
    kept = order[np.arange(len(task)) - np.searchsorted(task, task) < VOTES]
    return replace(votes, task=votes.task[kept], worker=votes.worker[kept], label=votes.label[kept])


def scored(votes, truth, way, n_known, seed):
    """Mean confidence less accuracy, the calibration error, and the accuracy."""
    rng = np.random.default_rng(seed)
    # Half of a small set stays unknown, to score on.
    chosen = rng.permutation(len(votes.tasks))[: min(n_known, len(votes.tasks) // 2)]
    known = {votes.tasks[n]: truth[votes.tasks[n]] for n in chosen}
    if way == "aggregate":
        labels = aggregate_job(Job(thinned(votes, rng), Assistance(known=known)), "auto")
    else:
        columns = (votes.tasks, votes.workers, votes.classes, votes.task, votes.worker, votes.label)
        recording = Recording(*columns, truth, assistance=Assistance(known=known))
        changes = {"policy": way, "budget.votes_per_task": VOTES, "seed": seed}
        scenario = Scenario({"replay": {"votes": "in memory"}}, "in memory").changed(changes)
        labels = simulate(scenario, inputs=Inputs(recording)).labels
    rows = [(sure, label == truth[task]) for task, label, sure, _ in labels if task not in known]
    confidence, right = np.transpose(rows)
    return (confidence - right).mean(), calibration_error(confidence, right), right.mean()


def with_truth(name):
    files = load(name)
    votes, truth = files.votes, files.truth
    scorable = [truth.get(task) in votes.classes for task in votes.tasks]
    return part(votes, np.flatnonzero(scorable)), truth


def rows(seeds):
    sets = [*map(with_truth, REPLAY_SETS)]
    for way, known in (("auto", 0), *((way, KNOWN) for way in WAYS)):
        jobs = [(*job, way, known, seed) for job in sets for seed in range(seeds)]
        gap, error, _ = np.reshape(in_parallel(scored, jobs), (len(sets), seeds, 3)).T
        by_set = (f"{100 * points:+.1f}" for points in gap.mean(axis=0))
        yield f"`{way}`", known, *by_set, f"{100 * np.abs(gap).mean():.1f}", f"{error.mean():.3f}"


if __name__ == "__main__":
    header = ("", "Known", *REPLAY_SETS, "Gap in one job", "Calibration error")
    print_table(header, rows(int(sys.argv[1]) if sys.argv[1:] else 10))
