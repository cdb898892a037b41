"""Each job's function gives the same from a DataFrame as its command does from a file."""

import pandas as pd
import pytest

import adaptive
from tests.support import ROOT, cli_json

PILOT = ROOT / "examples/tutorial/pilot.csv"
TRUTH = ROOT / "examples/tutorial/pilot-truth.csv"
pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")


def test_inspect_reads_a_frame_as_it_does_a_file():
    found = adaptive.inspect(pd.read_csv(PILOT))
    assert (found.votes, found.tasks, found.layout) == (2000, 400, "long")
    assert found.summary == cli_json("inspect", PILOT)


def test_gaps_and_numbers_in_a_frame_are_read_as_a_spreadsheet_shows_them():
    votes = pd.DataFrame({"q": [1, 1, 2], "worker": list("aba"), "label": [1, None, 9]})
    found = adaptive.inspect(votes, reading=adaptive.ReadOptions(task_column="q", missing=9))
    assert found.label_counts == {"1": 1}
    assert found.dropped == {"no_label": 1, "missing_marker": 1}


def test_next_round_matches_the_command(tmp_path):
    printed = cli_json("next", PILOT, "--votes", 50, "--out", tmp_path / "round.csv")
    chosen = adaptive.next_round(pd.read_csv(PILOT), 50)
    assert chosen.summary.items() <= printed.items()
    assert chosen.to_frame().equals(pd.read_csv(tmp_path / "round.csv"))


def test_next_round_gives_ids_back_as_they_came():
    votes = pd.DataFrame({"task": [1, 2], "worker": "a", "label": ["x", "y"]})
    chosen = adaptive.next_round(votes, 2, tasks=[1, 2, 3, 4])
    assert [(order.task, order.votes) for order in chosen] == [(3, 1), (4, 1)]


@pytest.mark.usefixtures("few_seeds")
def test_calibrate_and_plan_take_frames(tmp_path):
    votes = pd.read_csv(PILOT).query("task < 'ticket-0061'")
    truth = pd.read_csv(TRUTH, index_col="task")["truth"]
    with pytest.warns(UserWarning, match="pilot is small"):
        fit = adaptive.calibrate(votes, truth=truth[:60], tasks=40, jobs=1)
    assert fit.summary["with_truth"]
    fit.write(tmp_path / "fit.toml")
    found = adaptive.plan(fit.scenario, budget=4, policies=["fixed"], jobs=1)
    words = ("--budget", 4, "--policy", "fixed", "--jobs", 1)
    assert found.accuracy == cli_json("plan", tmp_path / "fit.toml", *words)["accuracy"]
    assert (found.policy, found.votes_per_task) == ("fixed", 2)


def test_aggregate_takes_a_path(tmp_path):
    printed = cli_json("aggregate", PILOT, "--truth", TRUTH, "--out", tmp_path / "labels.csv")
    truth = pd.read_csv(TRUTH, index_col="task")["truth"]
    assert adaptive.aggregate(PILOT, truth=truth).summary.items() <= printed.items()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: adaptive.inspect(3), "votes must be a file's path or a DataFrame"),
        (lambda: adaptive.inspect(PILOT, reading={}), "must be a ReadOptions"),
        (lambda: adaptive.inspect(pd.DataFrame({"a": [1], "b": [2]})), "votes, row 1: found no"),
        (lambda: adaptive.next_round(PILOT, 2.5), "whole number"),
        (lambda: adaptive.plan("marketplace", accuracy="high"), "give a share"),
        (lambda: adaptive.plan("marketplace", budget=5, truth=TRUTH), "is for vote files"),
        (lambda: adaptive.calibrate(PILOT, tasks="many"), "whole number"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(adaptive.InputError, match=message):
        call()
