import csv
import json
import shlex

import pytest

from adaptive.scenario.sources import bundled_scenarios, load_scenario
from tests.support import cli, cli_json, write_votes

SMALL = ("marketplace", "--set", "tasks.count=60")


def test_a_run_writes_its_log_and_labels(tmp_path):
    summary = cli_json("run", *SMALL, "--policy", "fixed", "--budget", 10.8, "--out", tmp_path)
    assert (summary["tasks"], summary["votes"], summary["spent"]) == (60, 180, 10.8)
    rows = list(csv.DictReader((tmp_path / "labels.csv").open()))
    assert list(rows[0]) == ["task", "label", "confidence", "votes"]
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").open()]
    truth = {event["task"]: event["truth"] for event in events if "truth" in event}
    assert sum(truth[row["task"]] == row["label"] for row in rows) / 60 == summary["accuracy"]


def test_ids_and_labels_come_back_as_written(tmp_path):
    votes = write_votes(tmp_path / "v.csv", [("007", "w", "None"), ("7", "w", "[b]é")])
    result = cli("run", votes, "--policy", "fixed", "--out", tmp_path / "out")
    assert "Agreement" in result.stdout
    assert "Accuracy" not in result.stdout
    rows = csv.reader((tmp_path / "out/labels.csv").open(encoding="utf-8"))
    assert {row[0]: row[1] for row in rows} == {"task": "label", "007": "None", "7": "[b]é"}


def test_another_run_is_not_overwritten_unless_asked(tmp_path):
    cli_json("run", *SMALL, "--out", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = (tmp_path / "events.jsonl").read_bytes()
    refused = cli("run", *SMALL, "--seed", 1, "--out", tmp_path)
    assert (refused.exit_code, "--overwrite" in refused.stderr) == (2, True)
    assert (tmp_path / "events.jsonl").read_bytes() == before
    cli_json("run", *SMALL, "--seed", 1, "--out", tmp_path, "--overwrite")
    assert (tmp_path / "events.jsonl").read_bytes() != before
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "tasks.cuont=5"], "tasks.cuont: unknown key. Did you mean 'count'?"),
        (["--set", "task.count=5"], "Did you mean 'tasks'?"),
        (["--set", "tasks.prelabel_accuracy=1.2"], "tasks.prelabel_accuracy: should be less"),
        (["--set", "pools.crowd.skill.worker=80"], "between 0 and 1"),
        (["--set", "pools.crwd.price=1"], "Did you mean 'crowd'?"),
        (["--set", "tasks.count"], "KEY=VALUE"),
        (["--budget", "-1"], "budget.money: should be greater than or equal to 0"),
        (["--budget", "1", "--votes-per-task", "1"], "not both"),
        (["--policy", "detla"], "Did you mean 'delta'?"),
        (["--policy", "delta(treshold=2)"], "Did you mean 'threshold'?"),
        (["--policy", "fixed(pool=expert)"], "Did you mean 'experts'?"),
        (["--estimator", "usv"], "Did you mean 'usvt'?"),
        (["--truth", "truth.csv"], "--truth is for vote files"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(tmp_path, words, message):
    result = cli("run", "marketplace", *words, "--out", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "task,label\n1,x\n", "--worker-column"),
        ("a.toml", "", "empty"),
        ("a.toml", "[tasks\n", "line 1"),
        ("a.toml", "format = 99\n", "newer"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    result = cli("run", tmp_path / name, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert name in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize("name", bundled_scenarios())
def test_a_resolved_scenario_gives_itself_again(name):
    scenario = load_scenario(name)
    again = type(scenario)(json.loads(json.dumps(scenario.resolved())), name)
    assert again.resolved() == scenario.resolved()


def test_the_logged_command_repeats_a_replication(tmp_path):
    words = ("--policy", "delta(block_tasks=9)", "--votes-per-task", 3, "--replications", 2)
    cli_json("compare", *SMALL, *words, "--out", tmp_path / "all")
    assert (tmp_path / "all/report.html").exists()
    logs = [[json.loads(line) for line in path.open()] for path in tmp_path.rglob("events.jsonl")]
    (brief,) = (log for log in logs if log[0]["detail"] == "checkpoints")
    again = cli_json(*shlex.split(brief[0]["command"])[1:], "--out", tmp_path / "one")
    assert [again[key] for key in ("accuracy", "duration")] == [
        brief[-1][key] for key in ("accuracy", "duration")
    ]
