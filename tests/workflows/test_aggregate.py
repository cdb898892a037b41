import csv

import numpy as np
import pandas as pd
import pytest

from adaptive import InputError, aggregate
from adaptive.estimators import ESTIMATORS
from tests.support import cli, cli_json, write_votes


def crowd(accuracies, tasks=300, share=0.5):
    rng = np.random.default_rng(0)
    truth = (rng.random(tasks) < share).astype(int)
    task, worker = np.divmod(np.arange(tasks * len(accuracies)), len(accuracies))
    right = rng.random(len(task)) < np.array(accuracies)[worker]
    label = np.where(right, truth[task], 1 - truth[task])
    return pd.DataFrame({"task": task, "worker": worker, "label": label}), truth


def rows_of(path):
    return list(csv.reader(path.read_text().splitlines()))


@pytest.mark.parametrize(
    "kind", [list, np.array, pd.Series, lambda v: pd.Series(v, dtype="category")]
)
def test_values_come_back_as_given(kind):
    result = aggregate(kind([10, 10, 10, 9]), kind(list("abca")), kind([-2, -2, 0, 2]))
    assert [(task, label, votes) for task, label, _, votes in result] == [(9, 2, 1), (10, -2, 3)]
    assert {type(value) for value in result.tasks + result.labels} == {int}
    assert result.to_frame().dtypes.tolist() == [int, int, float, int]
    assert result.workers_frame()[["worker", "votes"]].values.tolist() == [
        ["a", 2],
        ["b", 1],
        ["c", 1],
    ]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_row_order_changes_nothing(estimator):
    frame, _ = crowd([0.9, 0.9, 0.5, 0.5], tasks=60)
    frame = pd.concat([frame, frame[:40].assign(label=lambda f: 1 - f.label)])
    first, second = (
        aggregate(frame.sample(frac=1, random_state=n), estimator=estimator) for n in (0, 1)
    )
    assert list(first) == list(second)
    assert np.array_equal(first.probabilities, second.probabilities)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_one_class_and_one_worker(estimator):
    same = aggregate([1, 1, 2], list("aba"), ["x"] * 3, estimator=estimator)
    assert list(same) == [(1, "x", 1.0, 2), (2, "x", 1.0, 1)]
    assert same.workers["skill"] == [None, None]
    assert aggregate([1, 2, 3], ["a"] * 3, [-2, 0, 2], estimator=estimator).labels == [-2, 0, 2]


def test_ties_go_to_the_prelabel_then_the_commonest_class_then_the_first():
    votes = ([1, 1, 2], list("aba"), list("xyy"))
    assert aggregate(*votes, estimator="majority", prelabels={1: "x"}).labels == ["x", "y"]
    assert aggregate(*votes, estimator="majority").labels == ["y", "y"]
    assert aggregate([1, 1], list("ab"), list("yx"), estimator="majority").labels == ["x"]


@pytest.mark.parametrize("kind", [list, lambda values: pd.Series(values, dtype=object)])
def test_gaps_and_repeats_are_reported(kind):
    rows = [(1, "a", 5), (1, "a", 7), (1, "a", 7), (None, "a", 5), (2, "", 5), (2, "d", 5)]
    rows += [(2, "a", np.nan), (2, "b", pd.NA), (2, "c", -1)]
    with pytest.warns(UserWarning, match="3 with no label, 2 repeating"):
        result = aggregate(*(kind(column) for column in zip(*rows, strict=True)), missing=[-1])
    assert (result.labels, result.votes.tolist()) == ([7, 5], [1, 1])
    assert list(result.dropped.values()) == [1, 1, 3, 2]


def test_known_labels_stand_and_expose_a_wrong_majority():
    frame, truth = crowd([0.05, 0.05, 0.95], tasks=200)
    assert (aggregate(frame).labels == truth).mean() < 0.1
    result = aggregate(frame, known=pd.Series(truth[:150]))
    assert result.confidence[:150].tolist() == [1.0] * 150
    assert (result.labels == truth)[150:].mean() > 0.9


def test_spammers_are_flagged_only_with_enough_votes():
    frame, _ = crowd([0.9, 0.9, 0.85, 0.8, 0.75, 0.5, 0.5, 0.5], tasks=600, share=0.2)
    frame.loc[frame.worker == 6, "label"] = 0  # right 80% of the time without looking
    workers = aggregate(frame[(frame.worker < 7) | (frame.task < 15)]).workers
    assert np.flatnonzero(workers["likely_spammer"]).tolist() == [5, 6]
    assert workers["skill"][:7] == pytest.approx([0.9, 0.9, 0.85, 0.8, 0.75, 0.5, 0.5], abs=0.1)


def test_block_estimators_denoise():
    frame, truth = crowd([1.0] * 5 + [0.5] * 27, tasks=256)
    # Four teams of workers, with their tasks interleaved.
    frame["worker"] += 32 * (frame.task % 4)
    assert (aggregate(frame, estimator="majority").labels == truth).mean() < 0.87
    assert (aggregate(frame, estimator="usvt").labels == truth).mean() > 0.95


@pytest.mark.parametrize(
    ("votes", "keywords", "message"),
    [
        (([1, 2], ["a"], [0, 1]), {}, "2 tasks, 1 workers and 2 labels"),
        (([1], ["a"]), {}, "labels must be one column"),
        (([1, 2],), {}, "Give a DataFrame"),
        (([1], ["a"], [None]), {}, "no votes"),
        (([[1]], ["a"], [0]), {}, "Each task must be one number or text"),
        ((range(1100), range(1100), range(1100)), {}, "1,100 different values"),
        ((pd.DataFrame({"tasks": [1]}),), {}, "Did you mean 'tasks'.*task_column="),
        (([1], ["a"], [0]), {"known": {"one": 0}}, "no task id matches"),
        (([1], ["a"], [0]), {"known": {1: "00"}}, "'00' and the class '0' differ"),
        (([1], ["a"], [0]), {"prelabels": [0]}, "must map tasks to labels"),
    ],
)
def test_bad_input_is_named(votes, keywords, message):
    with pytest.raises(InputError, match=message):
        aggregate(*votes, **keywords)


def test_the_command_agrees_with_python_and_only_scores_with_truth(tmp_path):
    frame, truth = crowd([0.9, 0.85, 0.8, 0.8, 0.5])
    votes = write_votes(tmp_path / "votes.csv", frame.sample(frac=1, random_state=0).values)
    answers = write_votes(tmp_path / "truth.csv", enumerate(truth), "task,truth")
    known = write_votes(tmp_path / "known.csv", [(0, 1 - truth[0])], "task,label")
    out, workers = tmp_path / "labels.csv", tmp_path / "workers.csv"
    flags = ("--out", out, "--workers", workers, "--known", known, "--truth", answers)
    summary = cli_json("aggregate", votes, *flags)
    expected = aggregate(frame, known={0: 1 - truth[0]})
    assert rows_of(out)[0] == ["task", "label", "confidence", "votes"]
    assert rows_of(out)[1:] == [list(map(str, row)) for row in expected]
    assert summary["accuracy"] == (expected.labels == truth)[1:].mean() > 0.9
    assert (summary["scored_tasks"], summary["likely_spammers"]) == (299, 1)
    assert [row[3] for row in rows_of(workers)] == ["likely_spammer", *["False"] * 4, "True"]


def test_the_command_guards_files(tmp_path):
    votes = write_votes(tmp_path / "votes.csv", [("007", "a", "x"), ("007", "a", "x")])
    before, out, link = votes.read_text(), tmp_path / "out.csv", tmp_path / "link.csv"
    link.symlink_to(votes)
    assert "1 repeating a worker's vote" in cli("aggregate", votes, "--out", out).stderr
    assert rows_of(out)[1] == ["007", "x", "1.0", "1"]
    for flags, message in (
        ((out,), "add --overwrite"),
        ((link, "--overwrite"), "also an input"),
        ((out, "--overwrite", "--workers", out), "also another output"),
        ((tmp_path / "no" / "out.csv",), "no folder"),
    ):
        result = cli("aggregate", votes, "--out", *flags)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert votes.read_text() == before
    assert cli("aggregate", votes, "--out", out, "--overwrite").exit_code == 0


@pytest.mark.parametrize("role", ["model", "prelabels"])
def test_our_own_labels_cannot_confirm_their_votes(tmp_path, role):
    votes = ["a", "a", "b", "b"], ["ann", "bo", "ann", "bo"], ["cat", "dog", "dog", "dog"]
    aggregate(*votes).write(labels := tmp_path / "labels.csv")
    with pytest.raises(InputError, match="count them twice"):
        aggregate(*votes, **{role: labels})
