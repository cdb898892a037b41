"""`auto` on every real set, with each real model alone and all together, and with invented ones.

Usage: python -m benchmarks.wide [quick]. One setting serves all sets. Beside each mean stands the
worst case: the most that one set with one model falls below people alone. Where a set has no
truth, one vote on each task is held out and scored against. ActiveLab runs if cleanlab is there.
"""

import sys
import warnings
from contextlib import redirect_stdout
from functools import cache
from importlib.util import find_spec
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptive.data.answers import Answers, spread_evenly
from adaptive.data.table import Table
from adaptive.engine.labels import final_labels
from adaptive.estimators import make_estimator
from adaptive.estimators.beliefs import Beliefs
from adaptive.experiments.run import simulate
from adaptive.io.loader import Dataset
from adaptive.scenario.inputs import Inputs
from adaptive.scenario.scenario import Scenario
from benchmarks.common import (
    CROWDS,
    REPLAY_SETS,
    WITH_FEATURES,
    WITH_MODELS,
    in_parallel,
    print_table,
)

MOST_TASKS = 1500
JUDGED = ("framing", "pandalm", "bias-team", "bias-crowd", "claims", "stance")
# An invented model gives the truth with this chance, and else any class. At -1 it is never right.
INVENTED = {"invented": (0.2, 0.55, 0.85), "extreme": (-1, 0, 0.97)}
GROUPS = {
    "invented": [f"crowds/{name}" for name in REPLAY_SETS],
    "extreme": [f"crowds/{name}" for name in REPLAY_SETS],
    "judged": [f"judged/{name}" for name in JUDGED],
    "assisted": [f"assisted/{name}" for name in WITH_MODELS],
    "features": [f"assisted/{name}" for name in WITH_FEATURES],
}


class Job(NamedTuple):
    """Votes are in random order within each task, and `rank` counts them there."""

    truth: np.ndarray
    n_classes: int
    votes: pd.DataFrame  # task, worker, label and rank
    models: dict = {}  # noqa: RUF012
    features: np.ndarray | None = None
    known: int = 0  # of the first tasks, which are not scored

    def table(self):
        table, tasks = Table([str(n) for n in range(self.n_classes)]), np.arange(len(self.truth))
        table.add_tasks([str(task) for task in tasks])
        workers = [table.worker(str(worker)) for worker in self.votes.worker]
        table.add(Answers.of(self.votes.task, workers, self.votes.label))
        for name, rows in self.models.items():
            answered = ~np.isnan(rows[:, 0])
            table.add(Answers.of_model(tasks[answered], table.model(name), rows[answered]))
        if self.features is not None:
            table.add_features(tasks, self.features)
        if self.known:
            table.add(Answers.of(tasks[: self.known], table.buyer(), self.truth[: self.known]))
        return table

    def first(self, count):
        return self._replace(votes=self.votes[self.votes["rank"] < count])

    def alone(self):
        return self._replace(models={}, features=None)

    def accuracy(self, labels):
        return 100 * np.mean((labels == self.truth)[self.known :])


@cache
def read(name):
    """All of a set. A task without truth has -1."""
    folder = CROWDS.parent / name
    if not folder.is_dir():
        sys.exit(f"This benchmark needs the public set in ../shared/{name}.")

    def rows(path):
        frame = pd.read_csv(path, dtype=str, keep_default_na=False).rename(columns={"item": "task"})
        if "question" in frame:
            frame["task"] += "/" + frame.pop("question")
        return frame

    def by_task(path):
        return rows(path).set_index("task").reindex(tasks)

    def answers(frame):
        if "label" not in frame:
            values = frame[["p_" + name for name in classes]].to_numpy(np.float32)
            return values / values.sum(axis=1, keepdims=True)
        label = classes.get_indexer(frame.label)
        confidence = frame.confidence.astype(float).to_numpy() if "confidence" in frame else 0.8
        return np.where(label[:, None] < 0, np.nan, spread_evenly(label, len(classes), confidence))

    votes = rows(folder / "label.csv").drop_duplicates(["task", "worker"])
    votes["task"], tasks = pd.factorize(votes.task)
    votes["label"], classes = pd.factorize(votes.label, sort=True)
    truth, features = folder / "truth.csv", folder / "features.csv"
    return Job(
        classes.get_indexer(by_task(truth).truth) if truth.exists() else np.full(len(tasks), -1),
        len(classes),
        votes,
        {path.stem[6:]: answers(by_task(path)) for path in sorted(folder.glob("model-*.csv"))},
        by_task(features).to_numpy(np.float32) if features.exists() else None,
    )


def drawn(name, rng):
    whole = read(name)
    scored = np.flatnonzero(whole.truth >= 0)
    tasks = rng.permutation(scored if len(scored) else len(whole.truth))[:MOST_TASKS]
    votes = whole.votes.iloc[rng.permutation(len(whole.votes))]
    votes = votes.assign(task=pd.Index(tasks).get_indexer(votes.task)).query("task >= 0")
    votes = votes.sort_values("task", kind="stable")
    votes["rank"], truth = votes.groupby("task").cumcount(), whole.truth[tasks]
    if not len(scored):
        truth, votes["rank"] = votes.label[votes["rank"] == 0].to_numpy(), votes["rank"] - 1
    models = {name: rows[tasks] for name, rows in whole.models.items()}
    features = None if whole.features is None else whole.features[tasks]
    return Job(truth, whole.n_classes, votes[votes["rank"] >= 0], models, features)


def right_with(chance, truth, n_classes, rng):
    wrong = (truth + rng.integers(1, n_classes, truth.shape)) % n_classes
    return np.where(rng.random(truth.shape) < chance, truth, wrong)


def cases(group, name, seed):
    """By name, the jobs that are made of one set."""
    job = drawn(name, rng := np.random.default_rng(seed))
    if group == "features":
        return {"features": job}
    if group in INVENTED:
        for chance in INVENTED[group]:
            right = (chance + (1 - chance) / job.n_classes) * (chance >= 0)
            labels = right_with(right, job.truth, job.n_classes, rng)
            job.models[str(chance)] = spread_evenly(labels, job.n_classes)
    each = {model: job._replace(models={model: rows}) for model, rows in job.models.items()}
    return each | ({"all": job} if group not in INVENTED and len(each) > 1 else {})


def shared_errors(seed, n_classes, *, known=50, tasks=1500):
    """A model that is 93% right, and a crowd that all see the right class on 70% of the tasks."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=tasks)
    seen = right_with(0.7, truth, n_classes, rng).repeat(10)
    votes = {
        "task": np.arange(tasks).repeat(10),
        "worker": rng.random((tasks, 50)).argsort(axis=1)[:, :10].ravel(),
        "label": right_with(0.85, seen, n_classes, rng),
        "rank": np.tile(np.arange(10), tasks),
    }
    model = spread_evenly(right_with(0.93, truth, n_classes, rng), n_classes)
    return Job(truth, n_classes, pd.DataFrame(votes), {"model": model}, known=known)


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
