"""Scores on real rating sets, against one held-out vote on each task.

The figure is the squared error as a share of that of always giving the question's mean.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from adaptive.data.votes import NO_LABEL, Votes, count_pairs
from adaptive.estimators import make_estimator
from adaptive.estimators.beliefs import checked_fits

SETS = ("summeval", "stars", "empathy", "stories", "rubric", "abuse-level")


def read(path):
    table = pd.read_csv(path)
    return table if "question" in table else table.assign(question="")


def split(votes, each, rng):
    """Hold out one person's answers on each task that has two, and keep `each` of the others."""
    bought = votes[["task", "worker"]].drop_duplicates().sample(frac=1, random_state=rng)
    bought = bought[bought.groupby("task").worker.transform("size") > 1]
    bought["place"] = bought.groupby("task").cumcount()
    tasks = rng.permutation(bought.task.unique())
    kept = pd.Series(int(each) + (np.arange(len(tasks)) < each % 1 * len(tasks)), tasks)
    votes = votes.merge(bought)
    return votes[votes.place.between(1, votes.task.map(kept))], votes[votes.place == 0]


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


def error(votes, models, each, seed, estimator="auto", ordered=True):
    """The mean over the questions."""
    kept, held = split(votes, each, np.random.default_rng(seed))
    names = sorted(votes.question.unique())
    questions = [question_of(name, votes, kept, models) for name in names]
    given = questions if ordered else [replace(own, values=None) for own in questions]
    estimates = checked_fits(make_estimator(estimator), given, [None] * len(names))
    shares = []
    for name, question, estimate in zip(names, questions, estimates, strict=True):
        estimate.values, own = question.values, held[held.question == name]
        score, _ = estimate.score(estimate.log_weights[own.task])
        shares.append(np.mean((score - own.label) ** 2) / own.label.var(ddof=0))
    return np.mean(shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("../shared/judged"))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 110))
    parser.add_argument("--rivals", action="store_true")
    args = parser.parse_args()
    sets = {name: load(args.folder / name) for name in args.sets}
    methods = {"auto": {}}
    if args.rivals:
        methods |= {"mean vote": {"estimator": "majority"}, "auto, unordered": {"ordered": False}}
    for each in (1.25, 0.25):
        table = pd.DataFrame(
            {
                name: {
                    method: np.mean([error(*data, each, seed, **how) for seed in args.seeds])
                    for method, how in methods.items()
                }
                for name, data in sets.items()
                if each > 1 or data[1]
            }
        )
        print(f"At {each} votes\n{table.assign(mean=table.mean(axis=1)).round(3)}\n")


if __name__ == "__main__":
    main()
