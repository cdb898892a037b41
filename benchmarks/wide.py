"""`auto` on every real set, with each real model alone and all together, and with invented ones.

Usage: python -m benchmarks.wide [quick]. One setting serves all sets. Beside each mean stands the
worst case: the most that one set with one model falls below people alone. Where a set has no
truth, one vote on each task is held out and scored against. ActiveLab runs if cleanlab is there.
"""

import sys
import warnings
from contextlib import redirect_stdout
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd

from adaptive.engine.labels import final_labels
from adaptive.estimators import make_estimator
from adaptive.estimators.beliefs import Beliefs
from adaptive.experiments.run import simulate
from adaptive.io.loader import Dataset
from adaptive.scenario.inputs import Inputs
from adaptive.scenario.scenario import Scenario
from benchmarks.common import (
    in_parallel,
    print_table,
)
from benchmarks.wide_jobs import GROUPS, cases, shared_errors


def fixed(job, votes, seed=0, estimator="auto"):
    beliefs = Beliefs(make_estimator(estimator), job.first(votes).table())
    return job.accuracy(final_labels(beliefs).label_index)


def adaptive(job, votes, seed=0):
    settings = {"replay": {"votes": "made"}, "budget": {"votes_per_task": votes}, "seed": seed}
    inputs = Inputs(Dataset(job.table(), job.truth))
    labels = simulate(Scenario(settings, "made"), inputs=inputs).labels
    return job.accuracy(labels.label_index[np.argsort([int(task) for task in labels.tasks])])


def mean_of_models(job):
    total = np.nansum([*job.models.values()], axis=0, dtype=float) + 1e-9
    return total / total.sum(axis=1, keepdims=True)


def models_alone(job, votes, seed):
    return job.accuracy(mean_of_models(job).argmax(axis=1))


def dawid_skene(job, votes, seed):
    """Each model is one more worker."""
    parts = [job.first(votes).votes]
    for name, rows in job.models.items():
        task = np.flatnonzero(~np.isnan(rows[:, 0]))
        said = {"task": task, "worker": f"model {name}", "label": rows[task].argmax(axis=1)}
        parts.append(pd.DataFrame(said).assign(rank=0))
    return fixed(job.alone()._replace(votes=pd.concat(parts)), votes, seed, "dawid-skene")


def active_lab(job, votes, seed, rounds=10):
    """It chooses the tasks in rounds, and CROWDLAB labels them, from the mean of the models."""
    from cleanlab import multiannotator

    model, rng, n_tasks = mean_of_models(job), np.random.default_rng(seed), len(job.truth)
    left = [[] for _ in range(n_tasks)]
    worker, workers = pd.factorize(job.votes.worker)
    for task, *vote in zip(job.votes.task, worker, job.votes.label, strict=True):
        left[task].append(vote)
    given, score = np.full((n_tasks, len(workers)), np.nan), model.max(axis=1)
    with redirect_stdout(None), warnings.catch_warnings(action="ignore"):
        for _ in range(rounds):
            order = np.lexsort((rng.random(n_tasks), score))
            for task in [task for task in order if left[task]][: round(votes * n_tasks / rounds)]:
                who, label = left[task].pop()
                given[task, who] = label
            voted = ~np.isnan(given).all(axis=1)
            table = pd.DataFrame(given[voted]).dropna(axis=1, how="all")
            rest = None if voted.all() else model[~voted]
            scores = multiannotator.get_active_learning_scores(table, model[voted], rest)
            score[voted], score[~voted] = scores
        quiet = ("verbose", "return_detailed_quality", "return_annotator_stats")
        found = multiannotator.get_label_quality_multiannotator(
            table, model[voted], **dict.fromkeys(quiet, False)
        )
    labels = model.argmax(axis=1)
    labels[voted] = found["label_quality"]["consensus_label"]
    return job.accuracy(labels)


def scores(methods, group, name, seed, votes):
    """By case: people alone under the first method, and then each method."""
    jobs = cases(group, name, seed)
    people = methods[0](next(iter(jobs.values())).alone(), votes, seed)
    able = [method if group != "features" or method is methods[0] else None for method in methods]
    return {
        f"{name.split('/')[1]}, {case}": [
            people,
            *(m(job, votes, seed) if m else np.nan for m in able),
        ]
        for case, job in jobs.items()
    }


def rows(methods, budgets, seeds, groups=GROUPS):
    for group, votes in product(groups, budgets):
        runs = [(methods, group, name, seed, votes) for name in GROUPS[group] for seed in seeds]
        found = pd.concat([pd.DataFrame(run).T for run in in_parallel(scores, runs)])
        means = found.groupby(level=0).mean()
        gains = means.sub(means[0], axis=0)
        cells = [
            "" if means[n].isna().all() else f"{means[n].mean():.1f} ({gains[n].min():+.1f})"
            for n in means.columns[1:]
        ]
        yield group, votes, f"{means[0].mean():.1f}", *cells, gains[1].idxmin()


def shared_error_rows(seeds):
    for known, votes in product((50, 0), (0.25, 1, 2)):
        jobs = [(shared_errors(s, n, known=known), votes, s) for n in (2, 4, 10) for s in seeds]
        means = np.reshape(in_parallel(adaptive, jobs), (3, -1)).mean(axis=1)
        yield known, votes, *(f"{mean:.1f}" for mean in means)


def main(seeds, *, quick):
    first, last = ("Sets", "Votes", "People alone", "`auto`"), "Its worst case"
    print("The same number of votes on each task.\n")
    found = rows((fixed, models_alone, dawid_skene), (1, 2, 5) if quick else range(1, 6), seeds)
    print_table((*first, "Models alone", "Dawid-Skene", last), found)
    print("Votes where each method wants them.\n")
    rival = {"ActiveLab": active_lab} if find_spec("cleanlab") and not quick else {}
    found = rows((adaptive, *rival.values()), (2,) if quick else range(1, 6), seeds)
    print_table((*first, *rival, last), found)
    print("A model at 93%, and a crowd that shares its errors.\n")
    print_table(("Known labels", "Votes", "2 classes", "4", "10"), shared_error_rows(seeds))


if __name__ == "__main__":
    is_quick = sys.argv[1:] == ["quick"]
    main(range(1 if is_quick else 3), quick=is_quick)
