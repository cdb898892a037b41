"""A summary's service measures, against brute force from the log."""

import json

import numpy as np
import pytest
import tomlkit

import adaptive
from adaptive.reporting.jobs.story import read_story
from adaptive.reporting.logs.runs import read_run

HOUR = 3600
TEAM = {"wage": 20, "seconds_per_answer": 90, "seconds_log_sd_between": 0.1}
QUEUE = {
    "name": "queue",
    "policy": "fixed(overlap=2)",
    "tasks": {
        "count": 400,
        "arrival": "poisson",
        "per_hour": 20,
        "due_hours": 2,
        "priorities": [{"priority": 2, "share": 0.25, "due_hours": 0.5}],
    },
    "pools": {
        "day": TEAM | {"size": 2, "shifts": ["02:00-12:00"]},
        "late": TEAM | {"size": 1, "shifts": ["12:00-16:00"], "wage": 30},
    },
    "budget": {"deadline_hours": 18},
    "changes": [{"at_hours": 6.5, "set": {"pools.day.size": 3}}],
}


def scenario(folder, **changes):
    (folder / "queue.toml").write_text(tomlkit.dumps(QUEUE))
    return adaptive.load_scenario(folder / "queue.toml", changes)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queue")
    adaptive.run(scenario(folder), folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def summary(folder):
    return json.loads((folder / "events.jsonl").read_text().splitlines()[-1])


@pytest.fixture(scope="module")
def log(folder):
    return adaptive.read_log(folder)


@pytest.fixture(scope="module")
def tasks(log):
    tasks = log["task_arrived"].set_index("task")
    last = log["vote"].groupby("task")["time"].max().reindex(tasks.index)
    tasks["unserved"], tasks["on_time"] = last.isna(), last <= tasks["due"]
    tasks["done"] = last.fillna(18 * HOUR)
    tasks["hours"] = (tasks["done"] - tasks["time"]) / HOUR
    tasks["right"] = log["task_labelled"].set_index("task")["label"] == tasks["truth"]
    return tasks


def overlap(starts, ends, since, until):
    return (np.minimum(ends, until) - np.maximum(starts, since)).clip(0).sum()


def check_group(figures, tasks):
    hours = tasks["hours"]
    expected = {"mean": hours.mean(), "p50": hours.median(), "p95": hours.quantile(0.95)}
    assert figures["turnaround_hours"] == pytest.approx(expected)
    assert figures["on_time_share"] == pytest.approx(tasks["on_time"].mean())
    assert figures["accuracy"] == pytest.approx(tasks["right"].mean())
    assert (figures["tasks"], figures["tasks_unserved"]) == (len(tasks), tasks["unserved"].sum())


def test_the_tasks_that_arrived_all_count_and_no_others(summary, tasks):
    assert 0 < summary["tasks_unserved"] < summary["scored_tasks"] == len(tasks) < 400
    assert 0.3 < summary["on_time_share"] < 0.95
    check_group(summary, tasks)
    assert list(summary["by_priority"]) == ["2", "0"]
    for level, own in tasks.groupby("priority"):
        check_group(summary["by_priority"][str(level)], own)


def test_backlog(summary, tasks):
    leaves = tasks["done"].mask(tasks["unserved"], np.inf)
    waiting = [((tasks["time"] <= t) & (t < leaves)).sum() for t in tasks["time"]]
    assert summary["backlog"] == pytest.approx(
        {"mean": tasks["hours"].sum() / 18, "max": max(waiting)}
    )


def test_utilisation_is_time_worked_over_time_paid(summary, log):
    worked = log["vote"].groupby("pool")["seconds"].sum() / HOUR
    paid = {"day": 2 * 4.5 + 3 * 5.5, "late": 4}
    assert summary["utilisation"] == pytest.approx(worked.sum() / sum(paid.values()))
    assert summary["utilisation_by_pool"] == pytest.approx(
        {pool: min(worked[pool] / hours, 1) for pool, hours in paid.items()}
    )


def test_each_step_of_the_series(summary, log, tasks):
    series, votes = summary["over_time"], log["vote"]
    assert (series.pop("step_hours"), len(series["backlog"])) == (0.25, 72)
    for place, start in enumerate(np.arange(72) * 900):
        own = tasks[tasks["time"] // 900 == place]
        hour = start / HOUR
        people = 0 if not 2 <= hour < 16 else 2 if hour < 6.5 else 3 if hour < 12 else 1
        worked = overlap(votes["time"] - votes["seconds"], votes["time"], start, start + 900)
        expected = {
            "arrivals": len(own),
            "backlog": overlap(tasks["time"], tasks["done"], start, start + 900) / 900,
            "turnaround_p95_hours": own["hours"].quantile(0.95) if len(own) else None,
            "on_time_share": own["on_time"].mean() if len(own) else None,
            "accuracy": own["right"].mean() if len(own) else None,
            "utilisation": min(worked / 900 / people, 1) if people else None,
        }
        assert {key: series[key][place] for key in series} == pytest.approx(expected, abs=1e-4)


def test_a_run_without_a_log_has_the_same_figures(folder):
    job = scenario(folder.parent)
    shares = []
    plain = adaptive.run(job, progress=shares.append).summary
    logged = read_run(folder / "events.jsonl")
    assert {key: logged.summary[key] for key in plain} == plain
    # No money marks the way here.
    assert shares == sorted(shares)
    assert len(shares) > 5
    assert 0.5 < shares[-1] <= 1
    assert 5 < len(logged.checkpoints) < 60


def test_wages_are_in_the_spending(folder, summary):
    spend = read_run(folder / "events.jsonl").detail.spend
    assert {pool: curve[-1] for pool, curve in spend.by_pool.items()} == pytest.approx(
        {"day": 20 * 25.5, "late": 30 * 4}
    )
    assert list(spend.by_kind) == ["wages"]
    assert sum(spend.answers.values()) == summary["votes"]


def test_explain_says_whether_a_task_was_on_time(folder, tasks):
    for _, own in tasks.groupby(["on_time", "unserved"]):
        story, task = read_story(folder, own.index[0]), own.iloc[0]
        assert (story.on_time, story.due) == (task["on_time"], task["due"])
        assert (story.votes_on_wages or 0) == story.votes


def test_without_due_times_or_staff_those_figures_are_null():
    job = adaptive.load_scenario("mixed-difficulty", {"tasks.count": 30, "policy": "fixed"})
    summary = adaptive.run(job).summary
    assert (summary["on_time_share"], summary["utilisation"]) == (None, None)
    assert summary["backlog"]["max"] == 30
    assert summary["turnaround_hours"]["p95"] <= summary["duration"] / HOUR
