import csv

import numpy as np
import pytest

from adaptive.policies import POLICIES
from benchmarks.common import recorded
from tests.support import cli, cli_json, needs_crowds, summary_of, write_votes
from tests.workflows.job_in_rounds import loop

AGREED = [(f"t{task}", f"w{n}", "ab"[task % 2]) for task in range(20) for n in range(3)]
SPLIT = [("007", "w0", "a"), ("007", "w1", "b")]


def orders(folder, rows, *words, tasks=None):
    if tasks is not None:
        words = (*words, "--tasks", write_votes(folder / "tasks.csv", zip(tasks), "task"))
    out = folder / "round.csv"
    summary = cli_json("next", write_votes(folder / "v.csv", rows), "--out", out, *words)
    header, *lines = csv.reader(out.read_text().splitlines())
    out.unlink()
    assert header == ["task", "votes", "reason"]
    assert summary["votes"] == sum(int(votes) for _, votes, _ in lines)
    return {task: (int(votes), reason) for task, votes, reason in lines}, summary["warnings"]


def test_votes_go_to_disputed_and_new_tasks(tmp_path):
    found, _ = orders(tmp_path, AGREED + SPLIT, "--votes", 2, tasks=["t0", "t1", "007", "7"])
    assert set(found) == {"007", "7"}
    assert found["7"][1].endswith("no votes yet")
    assert found["007"][1].endswith("after 2 votes")


def test_a_task_that_is_not_open_gets_no_votes(tmp_path):
    found, _ = orders(tmp_path, AGREED + SPLIT, "--votes", 3, "--open-crowd", tasks=["t0", "t1"])
    assert found
    assert set(found) <= {"t0", "t1"}


def test_the_same_export_in_any_order_gives_the_same_round(tmp_path):
    rows = AGREED + SPLIT
    assert orders(tmp_path, rows, "--votes", 9) == orders(tmp_path, rows[::-1], "--votes", 9)


def test_a_job_can_start_from_an_empty_export(tmp_path):
    found, _ = orders(tmp_path, [], "--votes", 6, "--policy", "fixed", tasks="abc")
    assert {task: votes for task, (votes, _) in found.items()} == {"a": 2, "b": 2, "c": 2}


def test_the_cap_counts_earlier_votes(tmp_path):
    found, warnings = orders(tmp_path, AGREED + SPLIT, "--votes", 9, "--max-votes-per-task", 3)
    assert {task: votes for task, (votes, _) in found.items()} == {"007": 1}
    assert "only 1 of the 9" in warnings[0]


@pytest.mark.parametrize("policy", [name for name in POLICIES if not name.startswith("pac")])
def test_every_policy_orders_some_votes_and_no_more_than_asked(policy, tmp_path):
    tasks = ["007", "t0", *(f"new{n}" for n in range(10))]
    found, _ = orders(tmp_path, AGREED + SPLIT, "--votes", 30, "--policy", policy, tasks=tasks)
    assert 10 <= sum(votes for votes, _ in found.values()) <= 30


def test_ids_that_match_no_vote_draw_a_warning(tmp_path):
    _, warnings = orders(tmp_path, AGREED, "--votes", 2, tasks=["T0", "T1"])
    assert "write their ids the same way" in warnings[0]


def test_the_export_is_never_the_output(tmp_path):
    export = write_votes(tmp_path / "v.csv", AGREED)
    result = cli("next", export, "--votes", 5, "--out", export, "--overwrite")
    assert (result.exit_code, export.read_text().count("\n")) == (2, 61)


@needs_crowds
def test_rounds_end_within_a_point_of_a_run():
    source, changes = recorded("rte")
    seeds = range(8)
    rounds = [loop(source, changes["replay.truth"], 150, seed) for seed in seeds]
    runs = [summary_of(source, {**changes, "budget.votes_per_task": 3, "seed": s}) for s in seeds]
    assert {votes for _, votes in rounds} == {run["votes"] for run in runs} == {2400}
    expected = np.mean([run["accuracy"] for run in runs])
    assert np.mean([accuracy for accuracy, _ in rounds]) == pytest.approx(expected, abs=0.01)
