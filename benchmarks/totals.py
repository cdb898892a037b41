"""Whether the 95% intervals in `aggregate`'s table of classes hold, on real sets with truth."""

import sys
import warnings

import numpy as np
import pandas as pd

import adaptive
from benchmarks.common import ASSISTED, CROWDS, print_table

FIGURES = ("share", "recall", "precision")
NO_VOTES = pd.DataFrame(columns=["task", "worker", "label"])
# The folder, its models, the votes kept for each task, the known labels, and any miss cost.
JOBS = (
    (ASSISTED / "check-stance", "labels.csv", 0, 200),
    (ASSISTED / "check-stance", "labels.csv", 0, 50),
    (ASSISTED / "check-stance", "labels.csv", 0, 200, {"neutral": 2.5}),
    (ASSISTED.parent / "judged" / "bias-crowd", "model-*", 1, 100),
    (ASSISTED / "abstracts", "model-*", 1, 100),
    (CROWDS / "dog", "model-*", 3, 100),
    (CROWDS / "rte", "model-*", 2, 400),
    (CROWDS / "web", "model-*", 3, 100),
    (CROWDS / "product", "model-*", 3, 200),
)


def read(path):
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    return rows.rename(columns={rows.columns[0]: "task"})


def trial(votes, models, truth, n_known, cost, seed):
    """For each class and figure: its name, whether its interval held, and the interval's width."""
    known = truth.sample(n_known, random_state=seed)
    result = adaptive.aggregate(votes, model=models or None, known=known.to_dict(), miss_cost=cost)
    label = pd.Series(result.labels, result.tasks).reindex(truth.index).drop(known.index)
    rest = truth[label.index]
    for name, row in result.summary["by_class"].items():
        right = {
            "share": (truth == name).mean(),
            "recall": (label[rest == name] == name).mean(),
            "precision": (rest[label == name] == name).mean(),
        }
        for figure in FIGURES:
            if (span := row.get("intervals", {}).get(figure)) and not np.isnan(right[figure]):
                yield seed, figure, span[0] <= right[figure] <= span[1], span[1] - span[0]


def row_of(trials, folder, pattern, votes_per_task, n_known, cost=None):
    truth = read(folder / "truth.csv").set_index("task")["truth"]
    votes = read(folder / "label.csv") if votes_per_task else NO_VOTES
    votes = votes[votes["task"].isin(truth.index)].sample(frac=1, random_state=0)
    votes = votes.groupby("task").head(votes_per_task)
    models = {path.stem: read(path) for path in sorted(folder.glob(pattern))}
    models = {name: own[own["task"].isin(truth.index)] for name, own in models.items()}
    truth = truth if models else truth[truth.index.isin(votes["task"])]
    found = pd.DataFrame(
        [row for seed in range(trials) for row in trial(votes, models, truth, n_known, cost, seed)],
        columns=["seed", "figure", "held", "width"],
    )
    cells = [
        f"{own['held'].mean():.0%}, ±{own['width'].mean() * 50:.1f}, in {own['seed'].nunique()}"
        for own in (found[found["figure"] == figure] for figure in FIGURES)
    ]
    return folder.name + ", with a miss cost" * bool(cost), votes_per_task, n_known, *cells


if __name__ == "__main__":
    if not ASSISTED.is_dir():
        sys.exit("This benchmark needs the public sets in ../shared.")
    warnings.simplefilter("ignore", UserWarning)
    trials = int(sys.argv[1]) if sys.argv[1:] else 100
    print(f"Coverage, half-width in points, and the trials of {trials} that gave an interval.\n")
    print_table(
        ("Set", "Votes", "Known", *map(str.capitalize, FIGURES)),
        (row_of(trials, *job) for job in JOBS),
    )
