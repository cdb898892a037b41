"""Logs as DataFrames, against a plain reading of their lines."""

import json
import shutil
from collections import Counter

import pandas as pd
import pytest

import adaptive
from adaptive.log import frames
from tests.support import ROOT, named, scenario

FORMATS = ROOT / "tests/formats"
LOGS = sorted(FORMATS.rglob("events.jsonl"))
TEXT = {"task", "worker", "label", "truth", "prelabel", "was", "pool", "model"}


def lines(log):
    return [*map(json.loads, log.read_bytes().splitlines())]


def by_question(vote, questions):
    cost = vote["cost"] / sum(label is not None for label in vote["label"])
    for question, label in zip(questions, vote["label"], strict=True):
        if label is not None:
            yield vote | {"question": question["name"], "label": label, "cost": cost}


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.parent.relative_to(FORMATS).as_posix())
def test_every_format_gives_its_events_in_typed_columns(log):
    tables, events = adaptive.read_log(log), lines(log)
    names = Counter(event["event"].replace("decision", "decided") for event in events)
    assert tables.keys() == names.keys() - {"call"}
    several = len(events[0].get("questions", ())) > 1
    for name in tables.keys() - {"decided", "page_assigned", "gold_added", "policy_adjusted"}:
        assert len(tables[name]) == names[name] or (several and "question" in tables[name])
    for name, table in tables.items():
        assert table["time"].dtype == float
        assert table.notna().any().all()
        assert all(table[column].dtype == "string" for column in TEXT.intersection(table))
        assert name in ("run_started", "run_finished") or object not in [*table.dtypes]
    if votes := named(events, "vote"):
        fields = ["task", "worker", "label", "kind", "cost"]
        if several:
            fields.append("question")
            votes = [row for vote in votes for row in by_question(vote, events[0]["questions"])]
        assert tables["vote"][fields].values.tolist() == [[*map(v.get, fields)] for v in votes]
        asked = [task for page in named(events, "page_assigned") for task in page["tasks"]]
        assert tables["page_assigned"]["task"].tolist() == asked


def test_the_size_of_a_chunk_changes_nothing(monkeypatch):
    whole = adaptive.read_log(FORMATS / "3")
    monkeypatch.setattr(frames, "_CHUNK", 1)
    for name, table in adaptive.read_log(FORMATS / "3").items():
        pd.testing.assert_frame_equal(table, whole[name], check_like=True)
    assert set(whole["vote"]["run"]) == {"live", "live-rubric", "rubric", "simulation", "team"}
    assert whole["vote"]["unasked"].dtype == bool
    assert "007" in set(whole["vote"]["task"])


def test_probabilities_are_columns_by_class():
    first, *events = lines(FORMATS / "3/simulation/events.jsonl")
    table = adaptive.read_log(FORMATS / "3/simulation", events="model_answer")["model_answer"]
    found = table[[f"probabilities.{name}" for name in first["classes"]]].values.tolist()
    assert found == [event["probabilities"] for event in named(events, "model_answer")]


def test_a_comparisons_rows_say_where_they_are_from(tmp_path):
    job = scenario("marketplace", {"tasks.count": 20})
    grid = {"votes_per_task": [1, 2.5], "sweep": {"platform.page_size": [2, 5]}}
    found = adaptive.compare(job, tmp_path, policies=["fixed"], replications=2, jobs=1, **grid)
    log = adaptive.read_log(tmp_path, events=["vote", "run_finished"])
    assert [*log] == ["vote", "run_finished"]
    ends, keys = log["run_finished"], ["policy", "votes_per_task", "sweep.platform.page_size"]
    assert [*log["vote"]][:5] == ["setting", *keys, "replication"]
    assert ends.groupby("setting")["replication"].agg(list).tolist() == [[0, 1]] * 4
    means = ends.groupby(keys)["accuracy"].mean()
    for row in found["settings"]:
        key = row["policy"], row["votes_per_task"], row["sweep"]["platform.page_size"]
        assert means[key] == pytest.approx(row["accuracy"])
    spent = ends[ends["replication"] == 0].set_index("setting")["spent"].to_dict()
    assert log["vote"].groupby("setting")["cost"].sum().to_dict() == pytest.approx(spent)


def test_a_cut_log_is_read_as_far_as_it_goes_and_a_damaged_one_is_refused(tmp_path):
    log = shutil.copy(FORMATS / "3/simulation/events.jsonl", tmp_path / "events.jsonl")
    log.write_bytes(log.read_bytes()[:-10])
    with pytest.warns(UserWarning, match="ends within a line"):
        assert "run_finished" not in adaptive.read_log(tmp_path)
    log.write_bytes(log.read_bytes() + b"\n")
    with pytest.raises(adaptive.InputError, match=r"line \d+ is damaged"):
        adaptive.read_log(tmp_path)
    log.unlink()
    for missing, message in ((tmp_path, "holds no events.jsonl"), (log, "Cannot read")):
        with pytest.raises(adaptive.InputError, match=message):
            adaptive.read_log(missing)
