"""Stated confidence against accuracy, with known labels that are random and that are hand-picked.

Usage: python -m benchmarks.confidence [SEEDS]. The gap is mean confidence less accuracy, in points,
on the tasks that are not known. `Widened` is how much further that is from 0 than on the same tasks
with no label known. The worst case is the worst set's mean over the seeds.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import adaptive
from adaptive.data.answers import Answers
from adaptive.engine.labels import final_labels
from adaptive.estimators.auto import Auto
from adaptive.estimators.beliefs import Beliefs
from adaptive.experiments.run import simulate
from adaptive.io.loader import Dataset
from adaptive.scenario.inputs import Inputs
from adaptive.scenario.scenario import Scenario
from benchmarks import wide_jobs
from benchmarks.common import in_parallel, print_table

KNOWN = 100
WITH_MODELS = [*wide_jobs.GROUPS["assisted"], "judged/bias-crowd"]
# The sets, and the votes for each task.
GROUPS = {
    "Votes alone": (wide_jobs.GROUPS["invented"], 5),
    "With models, at two votes": (WITH_MODELS, 2),
    "With models, at five votes": (WITH_MODELS, 5),
}


def table_of(job, known):
    table = job.table()
    if len(known):
        table.add(Answers.of(known, table.buyer(), job.truth[known]))
    return table


def aggregated(job, known=()):
    return final_labels(Beliefs(Auto(), table_of(job, known)))


def replayed(job, known, votes, seed):
    settings = {"replay": {"votes": "made"}, "budget": {"votes_per_task": votes}, "seed": seed}
    inputs = Inputs(Dataset(table_of(job, known), job.truth))
    labels = simulate(Scenario(settings, "made"), inputs=inputs).labels
    return labels.reordered(np.argsort([int(task) for task in labels.tasks]))


def asked_by_next(job, count, seed):
    """The tasks that `next` sends to an expert who costs two votes."""
    columns = [f"p_{n}" for n in range(job.n_classes)]
    models = {
        name: pd.DataFrame(rows, columns=columns).rename_axis("task").dropna().reset_index()
        for name, rows in job.models.items()
    }
    votes = job.votes[["task", "worker", "label"]]
    with warnings.catch_warnings(action="ignore"):
        orders = adaptive.next_round(
            votes, 2 * count, model=models or None, expert_price=2, seed=seed
        )
    return np.array([int(order.task) for order in orders if order.pool == "expert"], int)


def gap(labels, job, known):
    return 100 * np.delete(labels.confidence - (labels.label_index == job.truth), known).mean()


def cases(name, votes, seed):
    """For each way to choose known labels: the gap, how far it widened, and if it was checked."""
    rng = np.random.default_rng(seed)
    job = (whole := wide_jobs.drawn(name, rng)).first(votes)
    plain, most = aggregated(job), min(KNOWN, len(job.truth) // 2)
    wrong, doubtful = np.flatnonzero(plain.label_index != job.truth), np.argsort(plain.confidence)
    random = np.arange(most)  # the tasks are shuffled
    choices = {
        "None": random[:0],
        "10 corrections": wrong[:10],
        "100 corrections": wrong[:most],
        "50 corrections and 50 random": np.union1d(wrong[::-1][: most // 2], random[: most // 2]),
        "10 doubtful": doubtful[:10],
        "100 doubtful": doubtful[:most],
        "100 that `next` asks for": asked_by_next(job, most, seed),
        "100 random": random,
    }
    found = {way: (aggregated(job, known), known) for way, known in choices.items()}
    found["100 random, in a run of `auto`"] = replayed(whole, random, votes, seed), random
    for way, (labels, known) in found.items():
        after, before = gap(labels, job, known), gap(plain, job, known)
        yield name, way, after, abs(after) - abs(before), labels.confidence_checked_on > 0


def measured(name, votes, seed):
    return [*cases(name, votes, seed)]


def rows(sets, votes, seeds):
    jobs = [(name, votes, seed) for name in sets for seed in range(seeds)]
    columns = ["name", "way", "gap", "widened", "checked"]
    found = pd.DataFrame([r for some in in_parallel(measured, jobs) for r in some], columns=columns)
    for way, some in found.groupby("way", sort=False):
        by_set = some.groupby("name")[["gap", "widened"]].mean()
        gaps, widened = by_set.gap.abs(), by_set.widened
        worst = (f"{c.max():.1f} ({c.idxmax().partition('/')[2]})" for c in (gaps, widened))
        means = f"{some.gap.abs().mean():.1f}", f"{gaps.mean():.1f}"
        yield (
            way,
            f"{some.checked.mean():.0%}",
            *means,
            next(worst),
            f"{widened.mean():+.1f}",
            *worst,
        )


if __name__ == "__main__":
    header = ("Checked", "Gap in one job", "Gap of a set", "Worst", "Widened", "Worst")
    for title, group in GROUPS.items():
        print_table((title, *header), rows(*group, int(sys.argv[1]) if sys.argv[1:] else 10))
