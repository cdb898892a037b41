"""`auto` with models or features on the public sets that have them. One setting serves all sets.

ActiveLab runs beside it if cleanlab is installed.
"""

import csv
import sys
import warnings
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from adaptive.io.tasks.task_values import read_column
from benchmarks.common import CROWDS, in_parallel, print_table, summary

ASSISTED = CROWDS.parent / "assisted"
WITH_MODELS = ("quiz", "abstracts", "stylized", "cifar")
WITH_FEATURES = ("weather", "medical-cause", "media-bias")
SEEDS = 5


def files_of(name):
    """The changes that replay a set with all that it has."""
    folder = ASSISTED / name
    if not folder.is_dir():
        sys.exit("This benchmark needs the public sets in ../shared/assisted.")
    changes = {"replay.truth": str(folder / "truth.csv")}
    if name in WITH_FEATURES:
        return changes | {"replay.features": str(folder / "features.csv")}
    return changes | {"replay.models": sorted(map(str, folder.glob("model-*.csv")))}


def ours(name, seed, votes, known=0, changes=None):
    changes = files_of(name) | {"seed": seed, "budget.votes_per_task": votes} | (changes or {})
    with TemporaryDirectory() as folder:
        if known:
            truth = list(read_column(ASSISTED / name / "truth.csv", "truth")[0].items())
            rows = [truth[n] for n in np.random.default_rng(seed).permutation(len(truth))[:known]]
            changes["replay.known"] = path = str(Path(folder, "known.csv"))
            with open(path, "w", newline="") as file:
                csv.writer(file).writerows([("task", "label"), *rows])
        return summary(ASSISTED / name / "label.csv", changes)["accuracy"]


def alone(name, seed, votes, policy):
    nothing = {"replay.models": [], "replay.features": None, "policy": policy}
    return ours(name, seed, votes, changes=nothing)


def best_model(name, seed, votes):
    """Picked with the truth, which no user can do."""
    models = files_of(name)["replay.models"]
    return max(ours(name, seed, 0, changes={"replay.models": [model]}) for model in models)


def active_lab(name, seed, votes):
    with redirect_stdout(None):  # it remarks on every annotator
        return _active_lab(name, seed, votes)


def _active_lab(name, seed, votes, rounds=10):
    """CROWDLAB's labels, from the mean of the models' probabilities."""
    import pandas as pd
    from cleanlab import multiannotator

    from adaptive.scenario.inputs import read_recording
    from adaptive.scenario.sources import load_scenario

    warnings.simplefilter("ignore")
    data = read_recording(load_scenario(ASSISTED / name / "label.csv", files_of(name)).replay)
    job, truth = data.table.votes(), data.truth
    model = np.mean([*job.models.values()], axis=0, dtype=float)
    assert not np.isnan(model).any()
    model /= model.sum(axis=1, keepdims=True)
    rng, n_tasks = np.random.default_rng(seed), job.n_tasks
    left = [list(rng.permutation(np.flatnonzero(job.task == task))) for task in range(n_tasks)]
    given = np.full((n_tasks, job.n_workers), np.nan)
    score = model.max(axis=1)
    for _ in range(rounds):
        order = np.lexsort((rng.random(n_tasks), score))
        for task in [task for task in order if left[task]][: round(votes * n_tasks / rounds)]:
            vote = left[task].pop()
            given[task, job.worker[vote]] = job.label[vote]
        voted = ~np.isnan(given).all(axis=1)
        table = pd.DataFrame(given[voted]).dropna(axis=1, how="all")
        rest = None if voted.all() else model[~voted]
        scores = multiannotator.get_active_learning_scores(table, model[voted], rest)
        score[voted], score[~voted] = scores
    labels = model.argmax(axis=1)
    quiet = {"verbose": False, "return_detailed_quality": False, "return_annotator_stats": False}
    found = multiannotator.get_label_quality_multiannotator(table, model[voted], **quiet)
    labels[voted] = found["label_quality"]["consensus_label"]
    return np.mean(labels == truth)


def rows(title, method, sets, budgets, *more, seeds=SEEDS):
    for votes in budgets:
        jobs = [(name, seed, votes, *more) for name in sets for seed in range(seeds)]
        means = np.reshape(in_parallel(method, jobs), (len(sets), seeds)).mean(axis=1)
        yield title, votes, *(f"{mean:.3f}" for mean in means), f"**{means.mean():.4f}**"


def with_models(sets=WITH_MODELS, budgets=(0.25, 1, 2)):
    yield from rows("`auto`, every model", ours, sets, (0, *budgets))
    yield from rows("The same, with 50 known labels", ours, sets, budgets, 50)
    yield from rows("The best model alone", best_model, sets, [0], seeds=1)
    yield from rows("Dawid-Skene, no model", alone, sets, [5], "fixed(estimator=dawid-skene)")
    if find_spec("cleanlab"):
        yield from rows("ActiveLab", active_lab, sets, budgets)


def with_features(sets=WITH_FEATURES):
    yield from rows("`auto`, with features", ours, sets, (1, 2))
    yield from rows("`auto`, without", alone, sets, (1, 2), "auto")
    yield from rows("Dawid-Skene, without", alone, sets, [5], "fixed(estimator=dawid-skene)")


if __name__ == "__main__":
    print_table(("", "Votes", *WITH_MODELS, "Mean"), with_models())
    print_table(("", "Votes", *WITH_FEATURES, "Mean"), with_features())
