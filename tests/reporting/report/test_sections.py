import json

import altair as alt
import pytest

from adaptive.reporting import read_results
from adaptive.reporting.logs import runs
from adaptive.reporting.report.charts import policy_styles
from adaptive.reporting.report.report import report_document
from tests.reporting.report.reading import sections_in


def sections(logs):
    return sections_in(logs.folder)


def data(section, name):
    return section.figures[0].spec["datasets"][name]


def test_several_budgets_give_one_point_each(logs):
    for budget, accuracy in ((3, 0.7), (6, 0.8)):
        logs.write(budget=budget, spent=budget, accuracy=accuracy, events=[logs.checkpoint(1, 0.5)])
    points = data(sections(logs)["accuracy"], "points")
    assert [(point["spent"], point["score"]) for point in points] == [(3, 0.7), (6, 0.8)]


def test_one_budget_averages_checkpoints_at_equal_spend(logs):
    first = [logs.checkpoint(0, 0.5), logs.checkpoint(1, 0.6)]
    logs.write(events=first, spent=4, accuracy=0.9)
    logs.write(replication=1, events=[logs.checkpoint(0, 0.5)], spent=2, accuracy=0.8)
    points = data(sections(logs)["accuracy"], "points")
    # The second run is at 0.65 halfway, and the last point is the table's.
    assert [(p["spent"], p["score"]) for p in points] == [(0, 0.5), (1, 0.625), (3, 0.85)]
    assert points[1]["low"] == pytest.approx(0.625 - 12.706 * 0.025, abs=1e-4)


def test_spend_accumulates_by_kind(logs):
    votes = [logs.vote(3600, "batch", 1), logs.vote(18001, "filter", 2), logs.vote(36000, "batch")]
    logs.write(events=votes)
    spent = {(r["kind"], r["at"]): r["spent"] for r in data(sections(logs)["spend"], "layers")}
    assert [spent["Batches", hour] for hour in (0.9, 1, 9.9, 10)] == [0, 1, 1, 1.1]
    assert [spent["FILTER", hour] for hour in (5, 5.1, 10)] == [0, 2, 2]


def test_a_replay_is_drawn_against_votes_and_has_no_hours(logs):
    start = {"source": {"kind": "replay", "name": "votes.csv", "truth": "truth.csv"}}
    logs.write(
        events=[logs.vote(n * n, ("vote", "gold")[n % 2], 2) for n in range(200)], start=start
    )
    assert read_results(logs.folder).table()[0]["hours"] is None
    section = sections(logs)["spend"]
    assert "by kind of query" in section.text
    assert all(row["total"] == 2 * row["at"] for row in data(section, "totals"))


def test_votes_are_counted_by_delta(logs):
    tasks = [(3, 1.0), (3, 1.0), (6, 1.0), (9, 1 / 9), (0, 0.0)]
    logs.write(events=[logs.vote(1), *(logs.labelled(*task) for task in tasks)])
    section = sections(logs)["effort"]
    assert [(c["delta"], c["votes"], c["share"]) for c in data(section, "cells")] == [
        (0.1, 9, 0.25),
        (1, 3, 0.5),
        (1, 6, 0.25),
    ]
    assert data(section, "means") == [{"delta": 0.1, "votes": 9}, {"delta": 1, "votes": 4}]


def test_only_sections_that_apply_are_built(logs):
    logs.write(events=[logs.vote(1)], accuracy=None)
    assert list(sections(logs)) == ["spend", "time", "workers"]


def test_detail_is_read_once_and_only_for_the_logs_shown(logs, monkeypatch):
    events = [logs.vote(1), logs.labelled(1, 1.0)]
    paths = [logs.write(budget=budget, events=events) for budget in (3, 6, 9)]
    read, original = [], runs.read_detail
    monkeypatch.setattr(runs, "read_detail", lambda *a: read.append(a[0]) or original(*a))
    results = read_results(logs.folder)
    results.table()
    assert read == []
    report_document(results)
    assert read == [paths[1]]


def test_charts_are_valid_and_do_not_grow_with_the_log(logs):
    count = 10_000
    events = [logs.vote(n, ("batch", "filter")[n % 2]) for n in range(count)]
    events += [logs.checkpoint(3 * n / count, n / count) for n in range(count)]
    events += [logs.labelled(1 + n % 997, n / count) for n in range(count)]
    logs.write(events=events)
    specs = [figure.spec for section in sections(logs).values() for figure in section.figures]
    assert len(specs) == 5
    assert len(json.dumps(specs)) < 100_000
    for spec in specs:
        alt.LayerChart.validate(spec | {"datasets": {}})


def test_policies_keep_their_colour_and_never_look_alike():
    styles = policy_styles(["delta", "fixed", *(f"mine({n})" for n in range(12))])
    assert styles["delta"] == policy_styles(["delta"])["delta"]
    assert len({style.colour for style in list(styles.values())[:8]}) == 8
    assert len({(style.colour, style.shape) for style in list(styles.values())[2:]}) == 12
