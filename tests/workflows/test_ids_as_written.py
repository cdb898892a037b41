"""Ids and labels go out as they came in, and what is written reads back the same."""

import csv
import json
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest

from adaptive import aggregate, audit, inspect, next_round
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes
from adaptive.scenario.inputs import read_recording
from adaptive.scenario.tables import ReplaySettings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TASKS = [
    "task",
    "cafe\u0301",
    "th\u00e9",
    "\u212b",
    "2\nlines",
    "a, b\r\nc, d",
    "x\u2028y",
    "p\rq",
]
WORKERS = ["Zoe\u0308", "worker", "b\no"]
CLASSES = ["mu\u0302r", "vert"]
LABELS = {task: CLASSES[at % 2] for at, task in enumerate(TASKS)}


def save(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return str(path)


def column(path, name="task"):
    with open(path, encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


@pytest.fixture
def votes(tmp_path):
    rows = [(task, worker, LABELS[task]) for task in TASKS for worker in WORKERS]
    return save(tmp_path / "votes.csv", ["task", "worker", "label"], rows)


def other_spelling(path):
    rows = [[normalize("NFC", text) for text in pair] for pair in LABELS.items()]
    return save(path, ["task", "label"], rows)


def test_labels_and_workers(votes, tmp_path):
    other = other_spelling(tmp_path / "other.csv")
    result = aggregate(votes, truth=other, model=other, miss_cost={"m\u00fbr": 2})
    assert dict(zip(result.tasks, result.labels, strict=True)) == LABELS
    assert (result.summary["scored_tasks"], result.summary["accuracy"]) == (len(TASKS), 1)
    result.write(labels := tmp_path / "l.csv", workers=tmp_path / "w.csv", probabilities=True)
    assert dict(zip(column(labels), column(labels, "label"), strict=True)) == LABELS
    assert len(column(labels, f"p_{CLASSES[0]}")) == len(TASKS)
    assert set(column(tmp_path / "w.csv", "worker")) == set(WORKERS)
    assert set(inspect(votes).summary["label_counts"]) == set(CLASSES)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_written_labels_read_back(votes, tmp_path, ending):
    aggregate(votes).write(path := tmp_path / f"labels.{ending}")
    assert sorted(read_column(path, "truth")[0]) == sorted(read_votes(votes).tasks)


def test_a_frame_and_a_label_studio_export(votes, tmp_path):
    frame = pd.read_csv(votes)
    assert set(aggregate(frame, model=other_spelling(tmp_path / "m.csv")).tasks) == set(TASKS)
    export = [{"id": 1, "data": {"adaptive_task": TASKS[1]}, "annotations": []}]
    (path := tmp_path / "export.json").write_text(json.dumps(export))
    assert [order.task for order in next_round(path, 1, classes=CLASSES)] == [TASKS[1]]


@pytest.mark.parametrize("listed", ["file", "list", None])
def test_a_round(votes, tmp_path, listed):
    tasks = {"file": save(tmp_path / "t.csv", ["task"], zip(TASKS)), "list": TASKS}.get(listed)
    made = next_round(votes, 2 * len(TASKS), tasks=tasks, policy="fixed(overlap=5)")
    assert {order.task for order in made} == set(TASKS)
    assert set(made.exclude_workers[TASKS[1]]) == set(WORKERS)
    for ending in ("csv", "tsv", "xlsx", "json"):
        made.write(tmp_path / f"round.{ending}")
    assert set(column(tmp_path / "round.csv")) == set(TASKS)
    entries = json.loads((tmp_path / "round.json").read_bytes())
    assert {entry["data"]["adaptive_task"] for entry in entries} == set(TASKS)
    for ending in ("csv", "tsv", "xlsx"):
        assert set(read_tasks(tmp_path / f"round.{ending}")) == set(read_votes(votes).tasks)


def test_an_audit(tmp_path):
    labels, out = save(tmp_path / "labels.csv", ["task", "label"], LABELS.items()), tmp_path / "a"
    assert set(audit(labels, out, checks=len(TASKS)).to_check) == set(TASKS)
    assert set(column(out / "to-check.csv")) == set(TASKS)
    (unfilled := tmp_path / "unfilled.csv").write_bytes((out / "to-check.csv").read_bytes())
    assert len(audit(labels, out, checks=len(TASKS), checked=unfilled).to_check) == len(TASKS)
    audit(labels, out, checks=len(TASKS), checked=other_spelling(tmp_path / "checked.csv"))
    again = audit(labels, out, checks=len(TASKS))  # from the record alone
    assert (again.checks, again.summary["corrected"]) == (len(TASKS), 0)
    done = out / "labels.csv"
    assert dict(zip(column(done), column(done, "label"), strict=True)) == LABELS


def test_a_replay(votes, tmp_path):
    other = other_spelling(tmp_path / "other.csv")
    recording = read_recording(ReplaySettings(votes=votes, truth=other, models=(other,)))
    table = recording.table
    assert dict(zip(table.tasks, np.take(table.classes, recording.truth), strict=True)) == LABELS
    assert set(table.source_index) == set(WORKERS)
    assert table.question.guess.values.tolist() == recording.truth.tolist()


def test_features_of_a_task_named_task(votes):
    features = {task: [at + 0.5, 1.0] for at, task in enumerate(TASKS)}
    assert set(aggregate(votes, features=features).tasks) == set(TASKS)


def test_a_header_that_comes_again_in_a_list(tmp_path):
    path, warnings = save(tmp_path / "t.csv", ["task"], zip(["t1", "task", "t2"])), []
    assert read_tasks(path, warnings=warnings) == ["t1", "t2"]
    assert "skipped as a header" in warnings[0]


def test_a_mapping_matches_a_frame_in_either_spelling(votes):
    truth = {normalize("NFC", task): normalize("NFC", label) for task, label in LABELS.items()}
    summary = aggregate(pd.read_csv(votes), truth=truth).summary
    assert (summary["scored_tasks"], summary["accuracy"]) == (len(TASKS), 1)


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "xlsx", "csv.gz"])
def test_other_containers(tmp_path, ending):
    tasks, path = TASKS[:5], tmp_path / f"votes.{ending}"
    frame = pd.DataFrame({"task": tasks, "worker": WORKERS[0], "label": CLASSES[0]})
    if ending == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        writers = {"parquet": frame.to_parquet, "xlsx": frame.to_excel, "csv.gz": frame.to_csv}
        writers[ending](path, index=False)
    result = aggregate(path)
    assert (set(result.tasks), result.classes) == (set(tasks), CLASSES[:1])
