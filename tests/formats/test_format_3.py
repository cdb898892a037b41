"""Logs of format 3, which every later version must open. Never write them again."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from adaptive import Campaign, read_log
from adaptive.reporting import read_results
from adaptive.scenario.scenario import Scenario
from tests.scenario.invariants import run_and_check
from tests.support import cli_json, named

FIXTURES = Path(__file__).parent / "3"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A copy, since reports and resumed jobs write beside their logs."""
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "3"))
    return Path.cwd()


def lines(folder):
    return list(map(json.loads, (FIXTURES / folder / "events.jsonl").read_bytes().splitlines()))


def test_the_simulation_gives_its_figures_and_its_scenario(here):
    results, events = read_results(here / "simulation"), lines("simulation")
    (row,) = results.table()
    truth = {event["task"]: event["truth"] for event in named(events, "task_arrived")}
    right = [event["label"] == truth[event["task"]] for event in named(events, "task_labelled")]
    assert (row["policy"], row["stop_reasons"], row["partial"]) == ("auto", {"budget": 1}, 0)
    assert row["votes"] == len(named(events, "vote"))
    assert row["spent"] == pytest.approx(sum(event.get("cost", 0) for event in events))
    assert row["accuracy"] == pytest.approx(sum(right) / 10)
    again = run_and_check(Scenario(results.setup.scenario, "log"), here / "again.jsonl")
    assert (again["policy"], again["budget"], again["tasks"]) == ("auto", 2.5, 10)


@pytest.mark.parametrize("task", list("0123456789"))
def test_each_task_is_explained_with_a_decision_for_each_assignment(task):
    story = cli_json("explain", FIXTURES / "simulation", task)
    own = [event for event in lines("simulation") if event.get("task") == task]
    pages = named(lines("simulation"), "page_assigned")
    (final,) = named(own, "task_labelled")
    assert [story[key] for key in ("label", "truth")] == [final["label"], own[0]["truth"]]
    assert story["spent"] == pytest.approx(sum(event.get("cost", 0) for event in own))
    steps = Counter(step["event"] for step in story["steps"])
    assert (steps["vote"], steps["model_answer"]) == (len(named(own, "vote")), 1)
    assert steps["decision"] >= sum(task in page["tasks"] for page in pages) > 0


def test_the_live_job_resumes_with_all_that_happened_to_it(here):
    with Campaign.resume("live/events.jsonl") as campaign:
        assert (campaign.spent, campaign.budget) == (0.55, 1.5)
        assert campaign.open_assignments() == [("café.jpg", None, "crowd", "vote", 700)]
        assert sorted(campaign.votes()) == [
            ("007", "ann", "cat"),  # amended
            ("a.jpg", "ann", "cat"),
            ("a.jpg", "bo", "cat"),
            ("a.jpg", "old", "cat"),  # recorded
            ("café.jpg", "bo", "cat"),
            ("café.jpg", "dr", "fox"),  # an expert's, of a class that was added
            ("g", "ann", "cat"),
            ("g", "bo", "cat"),
        ]
        campaign.tell([("a.jpg", "ann", "cat"), ("café.jpg", "cy", "dog")])  # the first is old
        assert (campaign.spent, campaign.in_flight) == (0.6, 0)
        labels = campaign.finish()
    assert labels.tasks == ["a.jpg", "007", "café.jpg"]
    assert (labels.labels[0], labels.labels[2]) == ("cat", "fox")
    assert "net" in [model["name"] for model in labels.models]
    assert not read_results(here / "live").partial


@pytest.mark.parametrize(("folder", "partial"), [("simulation", False), ("live", True)])
def test_each_is_reported(here, folder, partial):
    assert cli_json("report", folder)["partial"] is partial
    assert ("tickets", "The class fox was added")[partial] in (
        here / folder / "report.html"
    ).read_text(encoding="utf-8")


@pytest.mark.parametrize("folder", ["team", "rubric"])
def test_a_team_and_a_rubric_give_their_figures_and_their_scenario(here, folder):
    results, summary = read_results(here / folder), lines(folder)[-1]
    (row,) = results.table()
    for key in ("votes", "spent", "accuracy", *["on_time_share"] * (folder == "team")):
        assert row[key] == pytest.approx(summary[key])
    costs = [table["cost"].sum() for table in read_log(folder).values() if "cost" in table]
    assert sum(costs) == pytest.approx(summary["spent"])
    assert cli_json("report", folder)["partial"] is False
    assert cli_json("explain", folder, "0")["steps"]
    again = run_and_check(Scenario(results.setup.scenario, "log"), here / "again.jsonl")
    assert again["tasks"] == summary["tasks"]
    assert [*again.get("by_question", ())] == [*summary.get("by_question", ())]


def test_the_live_rubric_resumes_with_all_that_happened_to_it(here):
    log = here / "live-rubric/events.jsonl"
    logged = named(lines("live-rubric"), "task_labelled")
    assert Campaign.resume(log).labels().labels == [n for task in logged for n in task["label"]]
    assert cli_json("report", "live-rubric")["partial"] is False
    content = log.read_bytes()
    log.write_bytes(content[: content.rindex(b'{"event":"call"')])  # as it was before it finished
    with Campaign.resume(log) as campaign:
        assert (campaign.spent, campaign.in_flight) == (3.1, 0)
        assert campaign.votes() == [
            ("a", "ann", {"topic": "news", "fluency": "2", "faults": []}),  # amended
            ("b", "ann", {"fluency": "1", "faults": ["rude"]}),
            ("b", "old", {"topic": "café"}),  # recorded, of a class that was added
            ("g", "ann", {"topic": "news", "fluency": "3", "faults": ["false"]}),
        ]
        topic, fluency, *_ = campaign.finish().each
    assert (topic.labels[1], fluency.labels[0]) == ("café", "3")  # the second is known
    assert {model["name"] for model in fluency.models} == {"prelabels", "llm"}


def test_the_fixtures_are_still_of_format_3():
    assert [lines(folder.name)[0]["format"] for folder in FIXTURES.iterdir()] == [3] * 5
