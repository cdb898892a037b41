"""Files of format 1, which every later version must open. Never write them again.

A new format gets a new folder beside `1/`. The votes in it are made up.
"""

import json
import shutil
from pathlib import Path

import pytest

from adaptive import Campaign, load_scenario
from adaptive.reporting import read_results
from adaptive.scenario.scenario import Scenario
from tests.scenario.invariants import run_and_check
from tests.support import cli_json

FIXTURES = Path(__file__).parent / "1"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A copy, since reports and resumed jobs write beside their logs."""
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "1"))
    return Path.cwd()


def test_the_scenario_means_what_it_did(tmp_path):
    scenario = load_scenario(FIXTURES / "scenario.toml")
    tasks, (crowd, experts), terms = scenario.tasks, scenario.pools, scenario.terms(12)
    assert (scenario.heading.name, scenario.heading.seed) == ("tickets", 7)
    assert (tasks.count, tasks.classes) == (12, ("billing", "delivery", "café"))
    assert (tasks.arrival, tasks.burst_size, tasks.shares) == ("bursts", 6, (0.5, 0.3, 0.2))
    assert (terms.budget, terms.fee, terms.max_votes_per_task) == (4.5, 0.2, 9)
    assert (terms.gold.first, terms.gold.ban_below, scenario.gold.questions) == (1, 0.5, 4)
    assert (crowd.price, crowd.prices) == (0.05, {"filter": 0.04, "gold": 0.01})
    assert (crowd.skill["spammers"], crowd.skill["worker"]["mean"]) == (0.1, 0.8)
    assert (experts.size, experts.skill["model"]) == (3, "one-coin")
    assert scenario.make_parts("experts-only")[0].pool == "experts"
    assert scenario.make_estimator("usvt").min_rank == 2
    assert (scenario.compare.money, scenario.compare.replications) == ((1.5,), 2)
    assert run_and_check(scenario, tmp_path / "events.jsonl")["votes"] > 12


@pytest.mark.parametrize(
    ("folder", "policy", "votes", "spent", "accuracy"),
    [("simulation", "interleave", 81, 4.5, 11 / 12), ("replay", "delta", 24, 24, 0.75)],
)
def test_a_log_gives_its_figures_and_its_scenario(folder, policy, votes, spent, accuracy, here):
    results = read_results(here / folder)
    (row,) = results.table()
    assert (row["policy"], row["stop_reasons"], row["partial"]) == (policy, {"budget": 1}, 0)
    assert [row["votes"], row["spent"], row["accuracy"]] == pytest.approx([votes, spent, accuracy])
    again = run_and_check(Scenario(results.setup.scenario, folder), here / "again.jsonl")
    assert (again["policy"], again["budget"]) == (policy, spent)


@pytest.mark.parametrize(
    ("folder", "task", "expected"),
    [
        ("simulation", "7", {"truth": "café", "label": "delivery", "votes": 9, "spent": 0.432}),
        ("replay", "007", {"truth": "dog", "label": "dog", "votes": 5, "spent": 5}),
        ("live", "a.jpg", {"partial": True, "spent": 0.1}),
    ],
)
def test_a_task_can_be_explained(folder, task, expected):
    story = cli_json("explain", FIXTURES / folder, task)
    assert {key: story[key] for key in expected} == expected


def test_the_live_job_resumes_with_its_open_assignment(here):
    with Campaign.resume("live/events.jsonl") as campaign:
        assert (campaign.spent, campaign.in_flight) == (0.4, 1)
        campaign.tell([("a.jpg", "ann", "cat"), ("b.jpg", "cy", "dog")])  # the first is old
        assert (campaign.spent, campaign.in_flight) == (0.45, 0)
        assert campaign.ask("dee", 1)
        labels = {task: (label, votes) for task, label, _, votes in campaign.finish()}
    assert labels == {
        "a.jpg": ("cat", 3),
        "b.jpg": ("dog", 3),
        "c.jpg": ("cat", 2),
        "d.jpg": ("dog", 2),
    }
    assert not read_results(here / "live").partial


def test_the_comparison_is_reported(here):
    assert cli_json("report", "comparison")["partial"] is False
    assert "experts-only" in (here / "comparison" / "report.html").read_text(encoding="utf-8")
    rows = {row["policy"]: row for row in read_results(here / "comparison").table()}
    for policy, expected in {"fixed": (2, 29, 10 / 12), "experts-only": (2, 5, 11 / 12)}.items():
        found = [rows[policy][key] for key in ("replications", "votes", "accuracy")]
        assert found == pytest.approx(expected)


def test_the_fixtures_are_still_of_format_1():
    firsts = [json.loads(log.read_bytes().splitlines()[0]) for log in FIXTURES.rglob("*.jsonl")]
    stamps = [(first["format"], first["versions"]["adaptive-crowd"]) for first in firsts]
    assert stamps == [(1, "0.1.0")] * 7
