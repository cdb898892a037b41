"""Without truth, a class's share, recall and precision come from a random sample, or not at all."""

import numpy as np
import pandas as pd
import pytest

import adaptive
from tests.support import cli, write_votes

CLASSES = np.array(["agrees", "neutral", "disagrees"])
NO_VOTES = pd.DataFrame(columns=["task", "worker", "label"])
N = 3_000


def shy_of_neutral(rng, truth):
    """Half of the neutral tasks are said to agree, and a tenth of all answers are guesses."""
    said = np.where((truth == 1) & (rng.random(N) < 0.5), 0, truth)
    return CLASSES[np.where(rng.random(N) < 0.1, rng.integers(3, size=N), said)]


def job(seed, n_known=200):
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, N, p=[0.38, 0.43, 0.19])
    model = pd.DataFrame({"task": range(N), "label": shy_of_neutral(rng, truth)})
    known = {int(task): str(CLASSES[truth[task]]) for task in rng.choice(N, n_known, replace=False)}
    return rng, truth, model, known


def held(result, truth, known):
    """Whether each interval has the figure that is counted from the truth."""
    label, truth = pd.Series(result.labels, result.tasks), pd.Series(CLASSES[truth])
    label, rest = label.sort_index().drop([*known]), truth.drop([*known])
    for name, row in result.summary["by_class"].items():
        assert row["labelled"] == (label == name).sum()
        right = {
            "share": (truth == name).mean(),
            "tasks": (rest == name).sum(),
            "recall": (label[rest == name] == name).mean(),
            "precision": (rest[label == name] == name).mean(),
        }
        for key, (low, high) in row.get("intervals", {}).items():
            assert low <= row[key] <= high
            yield low <= right[key] <= high


def test_a_class_that_the_model_avoids_gets_its_true_share():
    _, truth, model, known = job(0)
    result = adaptive.aggregate(NO_VOTES, model=model, known=known)
    neutral = result.summary["by_class"]["neutral"]
    assert neutral["labelled"] / (N - 200) < 0.3
    assert neutral["share"] == pytest.approx((truth == 1).mean(), abs=0.05)
    assert neutral["tasks"] / (N - 200) == pytest.approx((truth == 1).mean(), abs=0.05)
    assert np.ptp(neutral["intervals"]["share"]) < 0.14
    assert sum(row["tasks"] for row in result.summary["by_class"].values()) == pytest.approx(2_800)


@pytest.mark.parametrize(
    ("n_known", "miss_cost"), [(200, None), (200, {"neutral": 4}), (2_000, None)]
)
def test_the_intervals_hold(n_known, miss_cost):
    found = []
    for seed in range(8):
        _, truth, model, known = job(seed, n_known)
        result = adaptive.aggregate(NO_VOTES, model=model, known=known, miss_cost=miss_cost)
        found += held(result, truth, known)
    # At this cost a fit may tip to calling everything neutral, and recall is then withheld.
    assert len(found) >= (60 if miss_cost else 80)
    assert np.mean(found) >= 0.88


def test_corrections_give_only_counts():
    _, truth, model, _ = job(0)
    wrong = np.flatnonzero(model["label"] != CLASSES[truth])[:200]
    known = {int(task): str(CLASSES[truth[task]]) for task in wrong}
    for row in adaptive.aggregate(NO_VOTES, model=model, known=known).summary["by_class"].values():
        assert (row["tasks"], row["recall"], row["precision"]) == (None, None, None)
        assert "share" not in row


def test_known_tasks_with_fewer_votes_say_nothing_of_recall():
    rng, truth, model, known = job(0)
    rows = [
        (task, worker, label)
        for worker in "abc"
        for task, label in enumerate(CLASSES[np.where(rng.random(N) < 0.9, truth, 0)])
        if task not in known
    ]
    votes = pd.DataFrame(rows, columns=NO_VOTES.columns)
    neutral = adaptive.aggregate(votes, model=model, known=known).summary["by_class"]["neutral"]
    assert (neutral["recall"], neutral["precision"]) == (None, None)
    low, high = neutral["intervals"]["share"]
    assert low < (truth == 1).mean() < high


def test_the_table_has_intervals_or_calls_its_figures_counts(tmp_path):
    rng, truth, _, known = job(1)
    rows = [(task, w, said) for w in "ab" for task, said in enumerate(shy_of_neutral(rng, truth))]
    votes = write_votes(tmp_path / "votes.csv", rows)
    words = ("aggregate", votes, "--out", tmp_path / "out.csv", "--overwrite")
    bare = cli(*words).stdout
    assert "counts of labels" in bare
    assert "Recall" not in bare
    sample = write_votes(tmp_path / "known.csv", known.items(), "task,label")
    lines = cli(*words, "--known", sample).stdout.splitlines()
    assert next(line for line in lines if line.startswith("neutral")).count("% to ") == 3
    assert "Share of votes" in cli("inspect", votes).stdout
