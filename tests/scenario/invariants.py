"""What every finished run must satisfy."""

import json
import math
from collections import Counter

import pytest

from adaptive.experiments.run import check, simulate
from adaptive.reporting.logs.runs import read_run
from tests.support import named


def listed(field):
    """With several questions, a field has a value for each."""
    return field if isinstance(field, list) else [field]


def run_and_check(scenario, log):
    """Run the scenario into the file `log`, and return the summary."""
    check(scenario)
    with log.open("wb") as file:
        outcome = simulate(scenario, file)
    json.dumps(outcome.summary, allow_nan=False)
    events = [json.loads(line) for line in log.read_bytes().splitlines()]
    summary, budget = events[-1], scenario.budget
    assert summary["spent"] <= summary["budget"]
    assert sum(event.get("cost", 0) for event in events) == pytest.approx(summary["spent"])

    votes = named(events, "vote")
    assert len({(vote["task"], vote["worker"]) for vote in votes}) == len(votes)
    real = [vote for vote in votes if vote["kind"] != "gold"]
    for key, cap in (("task", budget.max_votes_per_task), ("worker", budget.max_tasks_per_worker)):
        assert max(Counter(vote[key] for vote in real).values(), default=0) <= (cap or math.inf)

    labels = named(events, "task_labelled")
    assert len({label["task"] for label in labels}) == len(labels) == summary["tasks"]
    assert len(labels) == len(named(events, "task_arrived"))
    assert scenario.replay or budget.deadline_hours or len(labels) == scenario.tasks.count
    # The log writes NaN as null.
    assert all(0 <= each <= 1 for label in labels for each in listed(label["confidence"]))
    assert all(0 <= (each or 0) <= 1 for event in events for each in listed(event.get("delta")))
    assert all(-1 <= event["true_delta"] <= 1 for event in events if "true_delta" in event)

    times = [event["time"] for event in events]
    assert times == sorted(times)
    assert times[-1] <= 3600 * (budget.deadline_hours or math.inf) + 0.001
    assert read_run(log).outcome.spent == summary["spent"]
    return outcome.summary
