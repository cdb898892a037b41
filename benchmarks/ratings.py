"""Scores on real rating sets, against one held-out vote on each task.

The figure is the squared error as a share of that of always giving the question's mean.
`covered` is how often the 90% interval, widened by the noise of the votes that were not given,
holds their mean.

python -m benchmarks.ratings [FOLDER] [--sets NAME ...] [--seeds N ...] [--rivals]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from adaptive.data.votes import NO_LABEL, Votes, count_pairs
from adaptive.estimators import make_estimator
from adaptive.estimators.beliefs import checked_fits
from benchmarks.common import CROWDS, print_table

Z = 1.645
SETS = ("summeval", "stars", "empathy", "stories", "rubric", "abuse-level")


def read(path):
    table = pd.read_csv(path)
    return table if "question" in table else table.assign(question="")


def split(votes, each, rng):
    """Hold out a vote on each task that has two, in `place` 0, and keep `each` more."""
    bought = votes[["task", "worker"]].drop_duplicates().sample(frac=1, random_state=rng)
    bought = bought[bought.groupby("task").worker.transform("size") > 1]
    bought["place"] = bought.groupby("task").cumcount()
    tasks = rng.permutation(bought.task.unique())
    kept = pd.Series(int(each) + (np.arange(len(tasks)) < each % 1 * len(tasks)), tasks)
    votes = votes.merge(bought)
    given = votes.place.between(1, votes.task.map(kept))
    return votes[given], votes[~given]


def question_of(name, everything, kept, models):
    values = np.unique(everything.label[everything.question == name]).astype(float)
    n_tasks, own = everything.task.max() + 1, kept[kept.question == name]
    task, label = own.task.to_numpy(), np.searchsorted(values, own.label)
    rated = {}
    for model, table in models.items():
        said = table[(table.question == name) & (table.task < n_tasks)]
        rated[model] = np.full((n_tasks, len(values)), np.nan, np.float32)
        rated[model][said.task] = np.transpose(
            [np.interp(said.label, values, row) for row in np.eye(len(values))]
        )
    none = np.full(n_tasks, NO_LABEL)
    return Votes(
        task=task,
        worker=own.worker.to_numpy(),
        label=label,
        support=count_pairs(task, label, (n_tasks, len(values))),
        prelabel=none,
        known=none,
        pool=np.zeros(everything.worker.max() + 1, int),
        models=rated,
        values=values,
    )


def load(folder):
    votes = read(folder / "label.csv")
    votes["worker"] = pd.factorize(votes.worker)[0]
    return votes, {path.stem: read(path) for path in sorted(folder.glob("model-*.csv"))}


def covered(estimate, rest):
    """Those who were not asked are taken to be as noisy as a newcomer."""
    others = rest.groupby("task").label.agg(["mean", "size"])
    rows = estimate.log_weights[others.index]
    noise = estimate.noise(np.array([len(estimate.skill)]), np.zeros(1, int))
    margin = Z * np.sqrt(noise * estimate.noise_scale(rows) / others["size"])
    score, (low, high) = estimate.score(rows)[0], estimate.interval(rows)
    reach = np.where(others["mean"] > score, high - score, score - low)
    return np.mean(np.abs(others["mean"] - score) <= np.hypot(reach, margin))


def figures(votes, models, each, seed, estimator="auto", ordered=True):
    """The error and the coverage, as means over the questions."""
    kept, rest = split(votes, each, np.random.default_rng(seed))
    names = sorted(votes.question.unique())
    questions = [question_of(name, votes, kept, models) for name in names]
    given = questions if ordered else [replace(own, values=None) for own in questions]
    estimates = checked_fits(make_estimator(estimator), given, [None] * len(names))
    found = []
    for name, question, estimate in zip(names, questions, estimates, strict=True):
        estimate.values, own = question.values, rest[rest.question == name]
        held, usual = own[own.place == 0], votes.label[votes.question == name].mean()
        score, _ = estimate.score(estimate.log_weights[held.task])
        error = np.mean((score - held.label) ** 2) / np.mean((usual - held.label) ** 2)
        found.append((error, covered(estimate, own)))
    return np.mean(found, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=CROWDS.parent / "judged")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 140))
    parser.add_argument("--rivals", action="store_true")
    args = parser.parse_args()
    sets = {name: load(args.folder / name) for name in args.sets}
    methods = {"auto": {}}
    if args.rivals:
        methods |= {"mean vote": {"estimator": "majority"}, "auto, unordered": {"ordered": False}}
    for each in (1.25, 0.25):
        used = {name: data for name, data in sets.items() if each > 1 or data[1]}
        rows = {}
        for method, how in methods.items() if used else ():
            runs = [[figures(*data, each, n, **how) for n in args.seeds] for data in used.values()]
            rows[method], coverage = np.mean(runs, axis=1).T
            rows.setdefault("auto, covered", coverage)
        print_table(
            (f"At {each} votes", *used, "Mean"),
            [(name, *(f"{x:.3f}" for x in (*row, row.mean()))) for name, row in rows.items()],
        )


if __name__ == "__main__":
    main()
