"""The vote-level sections, against small cases worked out by hand and against a whole run."""

import csv
import json
from collections import Counter

import pytest

import adaptive
from tests.reporting.report.reading import sections_in
from tests.support import named, scenario

REPLAY = {"source": {"kind": "replay", "name": "votes.csv", "truth": "truth.csv"}}


def sections(logs, **options):
    return sections_in(logs.folder, **options)


def values(figure, *fields, name="points"):
    return [tuple(row[field] for field in fields) for row in figure.spec["datasets"][name]]


def tasks(logs, rows):
    """Events for tasks given as (truth, label, confidence)."""
    events = [logs.vote(1)]
    for n, (truth, label, confidence) in enumerate(rows):
        events.append(logs.arrived(str(n), truth=truth))
        events.append(logs.labelled(1, 1.0, task=str(n), label=label, confidence=confidence))
    return events


def test_spend_is_split_by_pool_when_there_are_several(logs):
    votes = [logs.vote(3600, cost=1), logs.vote(7200, cost=5, pool="experts"), logs.vote(36000)]
    logs.write(events=votes)
    (figure,) = sections(logs)["spend"].figures
    spent = {row[:2]: row[2] for row in values(figure, "kind", "at", "spent", name="layers")}
    assert [spent["experts", hour] for hour in (1, 2, 10)] == [0, 5, 5]
    assert spent["crowd", 10] == 1.1


def test_votes_and_estimates_are_averaged_by_true_delta(logs):
    events = [logs.vote(1)]
    cases = [(0.18, 9, 0.1), (0.22, 5, 0.5), (0.8, 2, 1.0), (-0.2, 7, 0.4), (0.8, 0, 0.0)]
    for n, (true, votes, estimated) in enumerate(cases):
        events.append(logs.arrived(str(n), true_delta=true))
        events.append(logs.labelled(votes, estimated, task=str(n)))
    logs.write(events=events)
    votes, estimates = sections(logs)["gap"].figures
    assert values(votes, "x", "y", "tasks") == [(-0.2, 7, 1), (0.2, 7, 2), (0.8, 2, 1)]
    assert values(estimates, "x", "y") == [(-0.2, 0.4), (0.2, 0.3), (0.8, 1.0)]


def test_confidence_is_set_against_accuracy(logs):
    rows = [("a", "a", 0.62)] * 5 + [("a", "b", 0.68)] * 5 + [("a", "a", 1.0)] * 12
    rows += [("a", "b", 0.5)] * 3 + [(None, "a", 0.99)] * 20  # too few to draw; no truth
    logs.write(events=tasks(logs, rows))
    section = sections(logs)["confidence"]
    assert values(section.figures[0], "x", "y", "tasks") == [(0.65, 0.5, 10), (1, 1, 12)]
    assert section.table[1] == ["delta", "80.0%", "68.0%"]  # 20 and 17 of 25


@pytest.mark.parametrize(
    ("right", "wrong", "warning"),
    [
        (80, 20, "too high by 15.0 points: it stated 95.0% on average, and 80.0% were right."),
        (92, 8, "off by no more than luck"),  # which gives 8 or more errors 13 times in 100
        (95, 5, "about right"),
        (100, 0, "too low by 5.0 points"),  # luck gives no error 6 times in 1,000
    ],
)
def test_confidence_is_called_too_high_or_too_low_unless_it_could_be_luck(
    logs, right, wrong, warning
):
    logs.write(events=tasks(logs, [("a", "a", 0.95)] * right + [("a", "b", 0.95)] * wrong))
    assert sections(logs)["confidence"].text.startswith(f"delta's confidence is {warning}")


def test_recall_and_confusion_put_the_worst_class_first(logs):
    rows = [("cat", "cat", 1)] * 3 + [("cat", "dog", 1), ("dog", "dog", 1), ("dog", "cat", 1)]
    logs.write(events=tasks(logs, [*rows, ("dog", "cat", 1), ("dog", "cat", 1)]))
    recall, grid = sections(logs)["classes"].figures
    assert sections(logs)["classes"].text.startswith(
        "4 labels ended wrong. The commonest confusions were “dog” labelled as “cat” (3) and “cat” "
        "labelled as “dog” (1). "
        "The class missed most often was “dog”: 25.0% of its 4 tasks were found."
    )
    assert values(recall, "y", "x") == [("dog", 0.25), ("cat", 0.75)]
    assert values(grid, "truth", "label", "tasks", name="cells") == [
        ("cat", "cat", 3),
        ("cat", "dog", 1),
        ("dog", "cat", 3),
        ("dog", "dog", 1),
    ]


def test_many_classes_show_only_the_commonest_mistakes(logs):
    rows = [(f"c{n}", f"c{n}", 1) for n in range(300)] + [("c7", "c8", 1)] * 3 + [("c1", "c2", 1)]
    logs.write(events=tasks(logs, rows))
    recall, mistakes = sections(logs)["classes"].figures
    assert values(recall, "y", "x")[:2] == [("c7", 0.25), ("c1", 0.5)]
    assert recall.note == "The lowest 10 of 300 classes"
    assert values(mistakes, "y", "x") == [("c7 → c8", 3), ("c1 → c2", 1)]


def test_an_older_log_gets_its_turnaround_and_backlog_from_its_votes(logs):
    """Task n arrives at hour n, has its first vote 10 minutes on, and its last 3 hours on."""
    events = [logs.vote(99 * 3600, "gold", task="gold"), logs.arrived("never voted")]
    for n in range(10):
        events.append(logs.arrived(str(n), n * 3600))
        events += [logs.vote(n * 3600 + delay, task=str(n)) for delay in (600, 3 * 3600)]
    logs.write(events=events, tasks_without_votes=1)
    section = sections(logs)["time"]
    header, row = section.table
    # The unserved task waits all 12 hours, and the 95th percentile lies halfway to it.
    assert dict(zip(header, (cell.text for cell in row), strict=True)) == {
        "Policy": "delta",
        "Median turnaround": "3.0 hours",
        "95th percentile": "7.5 hours",
        "Unserved": "1",
        "Largest backlog": "4",
    }
    (backlog,) = (dict(values(f, "x", "y")) for f in section.figures if f.title == "Backlog")
    assert [backlog[hour] for hour in (1.125, 4.875, 11.875)] == [3, 4, 2]


def test_work_is_ranked_and_pay_leaves_out_the_fee(logs):
    seconds = {"ann": [36] * 6, "bo": [18] * 3, "cy": [72]}  # 10, 20 and 5 an hour at 0.10 a vote
    votes = [logs.vote(1, cost=0.12, worker=w, seconds=s) for w in seconds for s in seconds[w]]
    logs.write(events=votes, start={"terms": {"fee": 0.2}})
    section = sections(logs)["workers"]
    (pay,) = section.figures
    assert section.table[1] == ["delta", "3", "3", "6"]
    assert values(pay, "low", "x", "high") == [(6, 10, 18)]
    assert sections(logs, show_workers=True)["workers"].table[1][-1] == "ann (6), bo (3), cy (1)"


def test_sensitivity_moves_one_key_and_holds_the_others_at_their_best(logs):
    for size in (10, 20):
        for mode, bonus in (("fast", 0), ("slow", 0.05)):
            sweep = {"size": size, "mode": mode}
            logs.write(sweep=sweep, accuracy=0.6 + size / 100 + bonus, spent=size)
    figures = sections(logs)["sensitivity"].figures
    assert {(f.title, f.note): values(f, "x", "y") for f in figures} == {
        ("Accuracy against mode", "With size = 20"): [("fast", 0.8), ("slow", 0.85)],
        ("Accuracy against size", "With mode = slow"): [(10, 0.75), (20, 0.85)],
        ("Spend against size", "With mode = slow"): [(10, 10), (20, 20)],
    }


def test_leads_and_costs_are_grouped_by_setting(logs):
    scores = {("fixed", 2): 0.7, ("fixed", 4): 0.8, ("delta", 2): 0.75, ("delta", 4): 0.875}
    for (policy, budget), score in scores.items():
        logs.write(policy, budget, sweep={"size": 1}, accuracy=score, spent=budget, tasks=9999)
    found = sections(logs)
    assert [row[:2] for row in found["differences"].table[1:]] == [
        ["Budget: 2 votes per task · size = 1"],
        ["delta over fixed", "5.00"],
        ["Budget: 4 votes per task · size = 1"],
        ["delta over fixed", "7.50"],
    ]
    _, title, delta, _ = found["target"].table
    assert title == ["size = 1"]
    assert delta[:3] == ["delta", "80.0%", "about 2.50"]  # its error is 0.5 / spend


def test_a_replay_has_no_clock_pay_or_true_delta(logs):
    logs.write(events=tasks(logs, [("a", "a", 0.9)] * 10), start=REPLAY)
    found = sections(logs)
    assert list(found) == ["hardest", "confidence", "classes", "workers", "effort"]
    assert not found["workers"].figures


def test_a_cut_log_shows_nothing_that_needs_the_final_labels(logs):
    logs.cut(logs.write(events=tasks(logs, [("a", "a", 0.9)] * 10)))
    assert list(sections(logs)) == ["spend", "workers"]


def test_a_whole_run_agrees_with_a_plain_count_of_its_files(logs):
    changes = {"tasks.count": 150, "policy": "interleave"}
    adaptive.run(scenario("marketplace", changes), logs.folder)
    events = list(map(json.loads, (logs.folder / "events.jsonl").read_text().splitlines()))
    truth = {event["task"]: event["truth"] for event in named(events, "task_arrived")}
    labels = csv.DictReader((logs.folder / "labels.csv").read_text().splitlines())
    votes, found = named(events, "vote"), sections(logs)

    assert " ".join(found) == (
        "stages spend accuracy hardest confidence classes time workers effort gap measures"
    )
    cells = values(found["classes"].figures[1], "truth", "label", "tasks", name="cells")
    assert Counter({cell[:2]: cell[2] for cell in cells}) == Counter(
        (truth[row["task"]], row["label"]) for row in labels
    )
    (row,) = (row for row in found["stages"].table if getattr(row[0], "text", "") == "FILTER")
    assert int(row[found["stages"].table[0].index("Tasks")]) == len(
        {vote["task"] for vote in votes if vote["kind"] == "filter"}
    )
    total = values(found["spend"].figures[0], "total", name="totals")[-1][0]
    assert total == pytest.approx(sum(vote["cost"] for vote in votes))
    assert found["workers"].table[1][1] == str(len({vote["worker"] for vote in votes}))
    measures = dict(zip(*found["measures"].table, strict=True))
    wrong = sum(cell[2] for cell in cells if cell[0] != cell[1])
    assert float(measures["Loss"]) == pytest.approx(wrong / 150, rel=0.01)
