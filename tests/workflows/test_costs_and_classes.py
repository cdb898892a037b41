"""The cost of a miss, recall and precision by class, and class probabilities."""

import csv

import numpy as np
import pytest

import adaptive
from adaptive.estimators.estimator import Estimate, Estimator
from tests.support import cli, cli_json, events_of, summary_of, write_votes

STATED = np.array([[0.9, 0.1], [0.7, 0.3], [0.6, 0.4], [0.2, 0.8]])
FOUR_VOTES = ([1, 2, 3, 4], ["ann"] * 4, [0, 0, 0, 1])


class Stated(Estimator):
    def fit(self, votes, previous):
        return Estimate(np.log(STATED))


def four_tasks(**options):
    return adaptive.aggregate(*FOUR_VOTES, estimator=Stated(), **options)


@pytest.fixture
def votes(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.25
    rows = [
        (task, f"w{worker}", "dog" if truth[task] != (rng.random() < 0.2) else "cat")
        for task in range(300)
        for worker in rng.choice(12, 3, replace=False)
    ]
    answers = enumerate(np.where(truth, "dog", "cat"))
    write_votes(tmp_path / "truth.csv", answers, "task,truth")
    return write_votes(tmp_path / "votes.csv", rows)


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("cost", "labels", "confidence"),
    [
        ({1: 1}, [0, 0, 0, 1], [0.9, 0.7, 0.6, 0.8]),
        ({1: 2}, [0, 0, 1, 1], [0.9, 0.7, 0.4, 0.8]),
        ({1: np.int64(3)}, [0, 1, 1, 1], [0.9, 0.3, 0.4, 0.8]),
        ({0: 1e-9, 1: 3e-9}, [0, 1, 1, 1], [0.9, 0.3, 0.4, 0.8]),
    ],
)
def test_the_label_has_the_least_expected_cost_and_keeps_its_own_chance(cost, labels, confidence):
    result = four_tasks(miss_cost=cost)
    assert result.labels == labels
    assert result.confidence == pytest.approx(confidence)


def test_no_cost_overrules_a_known_label():
    assert four_tasks(miss_cost={1: 100}, known={2: 0}).labels == [1, 0, 1, 1]


def test_by_class_is_counted_without_truth_and_scored_with_it():
    counted = {"tasks": None, "labelled": 1, "recall": None, "precision": None, "estimated": True}
    assert four_tasks().summary["by_class"][1] == counted
    with pytest.raises(adaptive.InputError, match="'7' is not one of the classes"):
        four_tasks(truth={2: 7})
    scored = four_tasks(truth={1: 0, 2: 1, 3: 1, 4: 1}, known={1: 0}).summary["by_class"]
    assert {name: tuple(row.values()) for name, row in scored.items()} == {
        0: (0, 2, None, 0.0, False),
        1: (3, 1, 1 / 3, 1.0, False),
    }
    declared = adaptive.aggregate([1, 2], ["a", "b"], [0, 1], truth={2: 7}, classes=[0, 1, 7])
    assert tuple(declared.summary["by_class"][7].values()) == (1, 0, 0.0, None, False)


@pytest.mark.parametrize("estimator", ["auto", "majority", "dawid-skene"])
def test_a_cost_trades_precision_for_recall(votes, tmp_path, estimator):
    words = ("aggregate", votes, "--out", tmp_path / "out.csv", "--overwrite")
    words += ("--truth", tmp_path / "truth.csv", "--estimator", estimator)
    plain, wary = (
        cli_json(*words, *flags)["by_class"]["dog"] for flags in ((), ("--miss-cost", "dog = 20"))
    )
    assert wary["recall"] > plain["recall"]
    assert wary["precision"] < plain["precision"]


def test_the_table_has_recall_only_with_truth(votes, tmp_path):
    words = ("aggregate", votes, "--out", tmp_path / "out.csv", "--overwrite")
    assert "Recall" not in cli(*words).stdout
    scored = cli(*words, "--truth", tmp_path / "truth.csv").stdout
    assert "Recall" in scored
    assert "counts of labels" not in scored


def test_inspect_and_aggregate_give_one_alpha(tmp_path):
    rows = [
        (t, w, v) for w, row in enumerate(["0100000010", "1110010000"]) for t, v in enumerate(row)
    ]
    path = write_votes(tmp_path / "votes.csv", rows)
    for words in (["inspect", path], ["aggregate", path, "--out", tmp_path / "out.csv"]):
        assert cli_json(*words)["krippendorff_alpha"] == pytest.approx(2 / 21)


@pytest.mark.parametrize("command", [["aggregate"], ["next", "--votes", 10]])
@pytest.mark.parametrize(
    ("costs", "message"),
    [
        (["dog"], "CLASS=N"),
        (["dog=five"], "CLASS=N"),
        (["dog=nan"], "CLASS=N"),
        (["dog=0"], "above 0"),
        (["dog=-2"], "above 0"),
        (["dog=inf"], "at most"),
        (["dgo=2"], "no class"),
        (["dog=2", "dog=3"], "twice"),
    ],
)
def test_a_bad_cost_is_refused(votes, tmp_path, command, costs, message):
    flags = [f"--miss-cost={cost}" for cost in costs]
    result = cli(*command, votes, "--out", tmp_path / "out.csv", *flags)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("cost", [5, "1=5", {1: "5"}, {1: True}, {1: None}])
def test_a_bad_cost_from_python_is_refused(cost):
    with pytest.raises(adaptive.InputError, match="miss_cost"):
        four_tasks(miss_cost=cost)


def test_next_states_the_labels_that_the_cost_gives(votes):
    def dogs(**options):
        orders = adaptive.next_round(votes, 300, policy="fixed", **options)
        return sum("now 'dog'" in order.reason for order in orders)

    assert dogs(miss_cost={"dog": 50}) > dogs() > 0


def test_a_scenario_has_a_cost_and_a_run_scores_each_class(votes, tmp_path):
    changes = {"replay.truth": str(tmp_path / "truth.csv"), "budget.votes_per_task": 3}
    changes |= {"policy": "fixed", "estimator": "auto"}
    plain, wary = (summary_of(votes, changes | more) for more in ({}, {"budget.miss_cost.dog": 20}))
    assert wary["by_class"]["dog"]["recall"] > plain["by_class"]["dog"]["recall"]
    right = sum(row["recall"] * row["tasks"] for row in plain["by_class"].values())
    assert right / 300 == pytest.approx(plain["accuracy"])
    assert not events_of(votes, changes)[0]["scenario"]["budget"]["miss_cost"]
    assert "by_class" not in summary_of(votes, {"budget.votes_per_task": 1})


def test_probabilities_come_only_on_request(tmp_path):
    result, path = four_tasks(), tmp_path / "out.csv"
    result.write(path)
    assert [*rows_of(path)[0]] == [*result.to_frame()] == ["task", "label", "confidence", "votes"]
    result.write(path, probabilities=True)
    assert [[float(row["p_0"]), float(row["p_1"])] for row in rows_of(path)] == STATED.tolist()
    frame = result.to_frame(probabilities=True)
    assert frame[["p_0", "p_1"]].to_numpy() == pytest.approx(STATED)


def test_labels_with_probabilities_can_be_a_model(votes, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    cli_json("aggregate", votes, "--out", first, "--probabilities", "--miss-cost", "dog=9")
    summary = cli_json("aggregate", votes, "--out", second, "--model", first)
    assert summary["warnings"] == []
