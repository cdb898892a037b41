import csv
import json

import pytest
from openpyxl import load_workbook

from tests.support import cli, cli_json, named, write_votes

HOSTILE = [("=1+1", "w", "@SUM(A1)"), ("007", "w", "</script>"), ("_x0041_", "w", "-2")]


@pytest.mark.parametrize("policy", ["auto", "interleave", "fixed", "lead"])
def test_a_tasks_story_has_its_votes_and_why_they_stopped(tmp_path, policy):
    cli_json("run", "marketplace", "--set", "tasks.count=50", "--policy", policy, "--out", tmp_path)
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").open()]
    votes = [vote for vote in named(events, "vote") if vote["task"] == "7"]
    story = cli_json("explain", tmp_path, "7")
    steps = [step for step in story["steps"] if step["event"] == "vote"]
    assert [step["what"].split()[0] for step in steps] == [vote["worker"] for vote in votes]
    assert sum(steps[-1]["tally"].values()) == story["votes"] == len(votes)
    assert story["spent"] == pytest.approx(sum(vote["cost"] for vote in votes))
    assert f"Stopped because: {story['stopped_because']}" in cli("explain", tmp_path, "7").stdout
    assert "has no task 'x'" in cli("explain", tmp_path, "x").stderr


def test_the_estimate_follows_each_vote(tmp_path):
    votes = write_votes(tmp_path / "v.csv", [("t", w, "a") for w in "xyz"] + [("u", "x", "b")])
    cli_json("run", votes, "--policy", "fixed(overlap=3)", "--out", tmp_path / "out")
    story = cli_json("explain", tmp_path / "out", "t")
    assert [step["tally"] for step in story["steps"] if "tally" in step] == [
        {"a": n} for n in (1, 2, 3)
    ]
    assert story["stopped_because"] == "overlap reached"
    assert (
        cli_json("explain", tmp_path / "out", "u")["stopped_because"] == "no recorded vote was left"
    )


def test_csv_escapes_formulas_while_xlsx_holds_text(tmp_path):
    votes = write_votes(tmp_path / "v.csv", HOSTILE)
    expected = {task: label for task, _, label in HOSTILE}
    words = ("--estimator", "majority", "--out")
    for name in ("a.csv", "a.xlsx"):
        cli_json("aggregate", votes, *words, tmp_path / name)
    cli_json("run", votes, "--xlsx", *words, tmp_path / "run")
    for path in (tmp_path / "a.csv", tmp_path / "run/labels.csv"):
        labels = {row["task"]: row["label"] for row in csv.DictReader(path.open())}
        assert labels == {"'=1+1": "'@SUM(A1)", "007": "</script>", "_x0041_": "-2"}
    for path in (tmp_path / "a.xlsx", tmp_path / "run/labels.xlsx"):
        rows = list(load_workbook(path).active.iter_rows(min_row=2))
        assert {row[0].value: row[1].value for row in rows} == expected
        assert {cell.data_type for row in rows for cell in row[:2]} == {"s"}


def test_a_negative_number_is_no_formula(tmp_path):
    votes = write_votes(tmp_path / "v.csv", [("a", "w", "-2"), ("b", "w", "+2")])
    cli_json("aggregate", votes, "--estimator", "majority", "--out", tmp_path / "a.csv")
    assert [row["label"] for row in csv.DictReader((tmp_path / "a.csv").open())] == ["-2", "+2"]
