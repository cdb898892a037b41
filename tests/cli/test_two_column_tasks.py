"""A task that two columns name keeps both of them from one command to the next."""

import csv

import pandas as pd
import pytest

import adaptive
from tests.support import cli

TASKS = [(f"00{n}", model) for n in range(4) for model in ("bot", "a | b")]


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read(path):
    with path.open(newline="") as file:
        return [*csv.DictReader(file)]


@pytest.fixture(params=["task_id", "prompt", "task"])
def job(request, tmp_path, monkeypatch):
    """Runs a command. The first column may have our own column's name."""
    monkeypatch.chdir(tmp_path)
    rows = [(*task, who, "xy"[task[1] == "bot"]) for task in TASKS for who in ("ann", "bo")]
    write(tmp_path / "votes.csv", [request.param, "model", "worker", "label"], rows)

    def run(*words):
        result = cli(*words, "--task-column", f"{request.param},model")
        assert result.exit_code == 0, result.stderr

    return run, request.param


def test_labels_carry_both_columns_and_are_read_again(job, tmp_path):
    run, first = job
    write(tmp_path / "known.csv", ["model", first, "truth"], [("bot", "001", "x")])
    run("aggregate", "votes.csv", "--known", "known.csv", "--out", "labels.csv")
    labels = read(tmp_path / "labels.csv")
    assert {(row[first][:3], row["model"]) for row in labels} == {*TASKS}
    assert [row["label"] for row in labels if row["task"] == "001 | bot"] == ["x"]
    run("aggregate", "votes.csv", "--known", "labels.csv", "--out", "again.csv")
    assert [row["label"] for row in read(tmp_path / "again.csv")] == [r["label"] for r in labels]

    run("audit", "labels.csv", "--checks", "8", "--out", "audit")
    checks = [row | {"expert_answer": "x"} for row in read(tmp_path / "audit/to-check.csv")]
    write(tmp_path / "checks.csv", [*checks[0]], (row.values() for row in checks))
    run("audit", "labels.csv", "--checks", "8", "--out", "audit", "--checked", "checks.csv")
    final = read(tmp_path / "audit/labels.csv")
    assert {(r[first][:3], r["model"], r["label"]) for r in final} == {(*t, "x") for t in TASKS}


def test_a_round_is_read_as_pending_and_as_votes(job, tmp_path):
    run, first = job
    write(tmp_path / "team.csv", ["worker"], [["cy"], ["di"]])
    order = ("next", "votes.csv", "--team", "team.csv", "--votes", "4")
    run(*order, "--out", "one.csv")
    run(*order, "--pending", "one.csv", "--out", "two.csv")
    one, two = (
        {(row[first][:3], row["model"], row["worker"]) for row in read(tmp_path / name)}
        for name in ("one.csv", "two.csv")
    )
    assert len(one) == len(two) == len(one | two) / 2 == 4
    filled = [row | {"label": "x"} for row in read(tmp_path / "one.csv")]
    write(tmp_path / "filled.csv", [*filled[0]], (row.values() for row in filled))
    run("aggregate", "filled.csv", "--out", "labels.csv")
    assert {row["task"] for row in read(tmp_path / "labels.csv")} == {r["task"] for r in filled}


def test_a_data_frame():
    votes = pd.DataFrame({"doc": "d", "part": ["a", "b"], "worker": "ann", "label": ["x", "y"]})
    labels = adaptive.aggregate(votes, task_column=["doc", "part"]).to_frame()
    assert labels[["doc", "part", "label"]].values.tolist() == [["d", "a", "x"], ["d", "b", "y"]]
