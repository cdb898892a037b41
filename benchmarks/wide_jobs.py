"""The jobs of the wide benchmark: real sets, with real and invented models."""

import sys
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptive.data.answers import Answers, spread_evenly
from adaptive.data.table import Table
from benchmarks.common import (
    CROWDS,
    REPLAY_SETS,
    WITH_FEATURES,
    WITH_MODELS,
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
