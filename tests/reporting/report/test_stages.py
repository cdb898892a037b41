"""The story of one run, against cases worked out by hand and a plain walk through whole logs."""

import json
import shlex
from collections import Counter

import pytest

import adaptive
from adaptive.reporting import read_results
from adaptive.reporting.document import Code, Section
from adaptive.reporting.report.report import report_document
from tests.reporting.report.reading import sections_in
from tests.support import ROOT, cli_json, events_of, named, summary_of


def journeys(logs, **tasks):
    """Each task's truth is y. A step is a vote's kind, or a decision with the label then."""
    events = []
    for task, steps in tasks.items():
        *steps, final = steps.split()
        events.append(logs.arrived(task, truth="y"))
        for kind, _, label in (step.partition("=") for step in steps):
            decided = {"event": "decided", "time": 1, "action": kind, "reason": "why"}
            vote = logs.vote(1, kind, 5 if kind == "correct_label" else 1, task=task, label="y")
            events.append(decided | {"tasks": [task], "labels": [label]} if label else vote)
        events.append(logs.labelled(1, 1, task=task, label=final, confidence=0.9))
    logs.write(events=events, spent=sum(event.get("cost", 0) for event in events))
    return read_results(logs.folder).settings[0].runs[0].detail.flow


def test_each_change_of_label_counts_for_the_stage_that_made_it(logs):
    flow = journeys(
        logs,
        easy="batch=n batch batch filter=y filter stop=y y",  # it had no label before a vote
        weak="batch batch=n batch batch filter=y filter stop=y y",
        caught="batch filter=n filter correct_label=n correct_label stop=n y",
        misled="batch filter=y filter correct_label=n correct_label stop=y y",
        reweighed="batch filter=y filter stop=y n",
        modelled="filter=n filter stop=y y",
        broke="batch batch=n n",
    )
    assert {
        name: (stage.tasks, stage.votes, stage.spent) for name, stage in flow.stages.items()
    } == {
        "first": (6, 7, 7),
        "further": (1, 2, 2),
        "filter": (6, 6, 6),
        "correct_label": (2, 2, 10),
    }
    assert {name: (e.mended, e.spoilt) for name, e in flow.effects.items()} == {
        "first": (0, 0),
        "further": (1, 0),
        "filter": (1, 1),
        "correct_label": (2, 0),
        "reweighed": (0, 1),
    }
    assert flow.filtered == {(True, False): 3, (True, True): 1, (False, False): 1, (False, True): 1}
    assert {r.stages: (r.tasks, r.spent, r.right) for r in flow.routes} == {
        ("first",): (1, 1, 0),
        ("filter",): (1, 1, 1),
        ("first", "filter"): (2, 5, 1),
        ("first", "further", "filter"): (1, 4, 1),
        ("first", "filter", "correct_label"): (2, 14, 2),
    }
    assert (
        "Of the 25.00 spent, 28% went to a first batch for 6 tasks, 8% to further batches for 1 "
        "task, 24% to FILTER for 6 tasks and 40% to CORRECT-LABEL for 2 tasks. At first 42.9% of "
        "the labels were right. What followed mended 4 and spoilt 2, which makes 71.4%."
    ) in sections_in(logs.folder)["stages"].text


def test_a_log_without_labels_at_its_decisions_claims_no_mending(logs):
    logs.write(events=[logs.vote(1, "batch"), logs.vote(2, "filter"), logs.labelled(2, 1)])
    section = sections_in(logs.folder)["stages"]
    assert section.table[0] == ["Stage", "Tasks", "Votes", "Spend", "Share"]
    assert "mended" not in section.text


def test_an_old_logs_estimates_serve_as_its_labels(logs):
    old = {"event": "decision", "time": 1, "task": "t", "action": "filter", "reason": "why"}
    events = [logs.arrived("t", truth="y"), logs.vote(1, "batch"), old | {"label": "n"}]
    logs.write(events=[*events, logs.vote(2, "filter"), logs.labelled(2, 1, label="y")])
    assert "mended 1 and spoilt 0" in sections_in(logs.folder)["stages"].text


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The run of `make demo`."""
    assert "adaptive-crowd run stages --out" in (ROOT / "Makefile").read_text()
    folder = tmp_path_factory.mktemp("demo")
    summary = adaptive.run("stages", folder).summary
    events = [*map(json.loads, (folder / "events.jsonl").read_bytes().splitlines())]
    return folder, summary, events


def test_the_demo_shows_the_whole_method(demo):
    folder, summary, events = demo
    blocks = named(events, "block_closed")
    assert summary["policy"] == "interleave"
    assert sum(block["fallback"] is None for block in blocks) > len(blocks) / 2
    bought = Counter((vote["kind"], vote["pool"]) for vote in named(events, "vote"))
    assert {*bought} == {("batch", "crowd"), ("filter", "crowd"), ("correct_label", "experts")}
    flow = read_results(folder).settings[0].runs[0].detail.flow
    assert all(stage.tasks > 50 for stage in flow.stages.values())
    assert flow.stages["further"].tasks < 0.5 * summary["tasks"]
    for stage in ("further", "correct_label"):
        assert flow.effects[stage].mended > 2 * flow.effects[stage].spoilt

    seen = flow.filtered  # a wrong label is far likelier to go on than a right one
    assert seen[False, True] * seen[True, False] > 4 * seen[False, False] * seen[True, True] > 0

    page = [b.anchor for b in report_document(read_results(folder)).blocks if type(b) is Section]
    assert page[:2] == ["stages", "spend"]
    assert [row[1] for row in sections_in(folder)["stages"].table[:5]] == [
        *("Answered by", "crowd", "crowd", "crowd", "experts")
    ]
    layers = sections_in(folder)["spend"].figures[0].spec["datasets"]["layers"]
    spent = {row["kind"]: row["spent"] for row in layers}
    assert [*spent] == ["Batches", "FILTER", "CORRECT-LABEL"]
    assert spent["FILTER"] == pytest.approx(summary["spent_by_kind"]["filter"])


def test_the_demos_figures_agree_with_a_plain_walk_through_its_log(demo):
    folder, summary, events = demo
    truth = {event["task"]: event["truth"] for event in named(events, "task_arrived")}
    label, since, last, counted = {}, {}, {}, Counter()
    for event in events:
        if event["event"] == "vote":
            task, kind = event["task"], event["kind"]
            stage = kind if kind != "batch" else "further" if task in label else "first"
            since[task] = last[task] = stage
            counted[stage, "spent"] += event["cost"]
        elif event["event"] in ("decided", "task_labelled"):
            tasks = event.get("tasks") or [event["task"]]
            for task, now in zip(tasks, event.get("labels") or [event["label"]], strict=True):
                rested = "correct_label" if last.get(task) == "correct_label" else "reweighed"
                stage = since.pop(task, rested)
                if label.get(task, now) != now:
                    counted[stage, "mended"] += now == truth[task]
                    counted[stage, "spoilt"] += label[task] == truth[task]
                if task in last:
                    label[task] = now
    flow = read_results(folder).settings[0].runs[0].detail.flow
    for name, effect in flow.effects.items():
        assert (effect.mended, effect.spoilt) == (counted[name, "mended"], counted[name, "spoilt"])
    for name, stage in flow.stages.items():
        assert stage.spent == pytest.approx(counted[name, "spent"])
    section = sections_in(folder)["stages"]
    assert f"which makes {summary['accuracy']:.1%}." in section.text
    bars = section.figures[0].spec["datasets"]["bars"]
    area = sum(bar["spent"] * (bar["to"] - bar["from"]) for bar in bars)
    assert area == pytest.approx(summary["cost_per_task"])


@pytest.mark.parametrize("estimator", ["auto", "usvt"])
def test_logging_the_labels_changes_no_decision(estimator):
    changes = {"tasks.count": 120, "policy": "interleave", "estimator": estimator}
    events = events_of("marketplace", changes)
    assert all(len(e["labels"]) == len(e["tasks"]) for e in named(events, "decided")[5:])
    unlogged = summary_of("marketplace", changes)
    for key in ("accuracy", "spent_by_kind", "calibration_error"):
        assert events[-1][key] == unlogged[key]


def test_the_hardest_tasks_are_named_and_their_command_runs(demo, monkeypatch):
    folder, _, events = demo
    labelled = named(events, "task_labelled")
    ended = {event["task"]: event["delta"] for event in labelled if event["confidence"] < 1}
    _, *rows = sections_in(folder)["hardest"].table
    assert [ended[row[0]] for row in rows] == sorted(ended.values())[:10]
    mean = events[-1]["cost_per_task"]
    assert all(float(row[-1]) > mean for row in rows)
    blocks = report_document(read_results(folder)).walk()
    command = next(block.text for block in blocks if isinstance(block, Code))
    monkeypatch.chdir(folder)
    assert cli_json(*shlex.split(command)[1:])["task"] == rows[0][0]


def test_the_page_says_how_to_show_hidden_workers(demo):
    assert "--show-workers" in sections_in(demo[0])["workers"].text
    assert "hidden" not in sections_in(demo[0], show_workers=True)["workers"].text
