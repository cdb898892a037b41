"""Several questions, tags and scales in results, against sums taken straight from the log."""

import csv
import json
from collections import Counter
from dataclasses import replace
from statistics import fmean

import pytest

import adaptive
from adaptive.reporting import read_results
from adaptive.reporting.logs.criteria import criterion_named
from adaptive.reporting.report.labels import _account
from adaptive.reporting.statistics.costs import costs_to_target
from adaptive.reporting.statistics.paired import find_contests
from adaptive.workflows.report import _find_audits
from tests.reporting.report.reading import sections_in
from tests.support import cli, cli_json, named

NAMES = ["helpfulness", "clarity", "tone", "made-up", "off-topic"]
SMALL = ("rubric", "--set", "tasks.count=60")


def question(name, ordered=True):
    return {"name": name, "classes": [*"123"], "values": [1, 2, 3] if ordered else None}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rubric")
    summary = cli_json("run", *SMALL, "--policy", "fixed", "--out", folder)
    lines = (folder / "events.jsonl").read_text().splitlines()
    return folder, summary, [*map(json.loads, lines)]


def test_every_question_has_its_own_figures_and_confusions(run):
    folder, summary, events = run
    truth = {event["task"]: event["truth"] for event in named(events, "task_arrived")}
    detail, sections = read_results(folder).settings[0].runs[0].detail, sections_in(folder)
    for place, name in enumerate(NAMES):
        pairs = Counter(
            (truth[e["task"]][place], e["label"][place]) for e in named(events, "task_labelled")
        )
        assert detail.by_question[name].confusion == pairs
        right = sum(n for (true, label), n in pairs.items() if true == label) / 60
        assert summary["by_question"][name]["accuracy"] == pytest.approx(right)
        row = sections["questions"].table[place + 1]
        assert (row[0], row[-1].text) == (name, f"{right:.1%}")
    assert {chart.title for chart in sections["classes"].figures} == {"Recall", *NAMES}
    assert sum(part.tasks for part in detail.quality.accuracy_by_confidence) == 60 * len(NAMES)
    with (folder / "labels.csv").open() as file:
        rows = [*csv.DictReader(file)]
    assert [(row["question"], bool(row["score"])) for row in rows[:5]] == [
        (name, place < 3) for place, name in enumerate(NAMES)
    ]


def test_the_errors_are_counted_in_steps_on_the_ordered_questions(run):
    folder, _, events = run
    scales = [own["classes"] for own in events[0]["questions"][:3]]
    truth = {event["task"]: event["truth"] for event in named(events, "task_arrived")}
    misses = Counter(
        scale.index(event["label"][place]) - scale.index(truth[event["task"]][place])
        for event in named(events, "task_labelled")
        for place, scale in enumerate(scales)
    )
    bars = sections_in(folder)["scale"].figures[0].spec["datasets"]["bars"]
    shares = {bar["x"]: bar["y"] for bar in bars}
    assert [shares[x] * 180 for x in ("−1", "0", "+1")] == pytest.approx(
        [misses[steps] for steps in (-1, 0, 1)]
    )


def test_explain_tells_every_question(run):
    folder, _, events = run
    votes = [event["label"] for event in named(events, "vote") if event["task"] == "7"]
    (end,) = (event for event in named(events, "task_labelled") if event["task"] == "7")
    story, text = cli_json("explain", folder, "7"), cli("explain", folder, "7").output
    assert "label" not in story
    assert story["votes"] == len(votes) == 2
    for place, name in enumerate(NAMES):
        own = story["by_question"][name]
        assert own["tally"] == Counter(vote[place] for vote in votes)
        assert (own["label"], own.get("score")) == (end["label"][place], end["score"][place])
        assert name in text
    last = [step for step in story["steps"] if step["event"] == "vote"][-1]
    assert last["by_question"]["clarity"]["mean"] == fmean(int(vote[1]) for vote in votes)


def test_a_lean_is_measured_on_scales_only_and_names_nobody_unasked(logs):
    said = {"ann": ["1", None, "3"], "bob": ["3", "2", "1"]}
    events = [
        logs.vote(1, task=str(task), worker=worker, label=label)
        for task in range(10)
        for worker, label in said.items()
    ]
    questions = [question("a"), question("b"), question("c", ordered=False)]
    logs.write(events=events, start={"questions": questions, "classes": [*"123"]})
    assert "from −2.00 to +2.00 steps" in sections_in(logs.folder)["scale"].text
    assert "−2.00 (ann)" in sections_in(logs.folder, show_workers=True)["scale"].text


def test_ratings_are_judged_and_priced_on_their_distance(logs):
    # `fixed` is the more accurate. `auto` has its last error, 0.4, halfway between 1 and 4 in logs.
    errors = {("fixed", 1): 0.9, ("fixed", 4): 0.4, ("auto", 1): 0.8, ("auto", 4): 0.2}
    for (policy, budget), rmse in errors.items():
        figures = {"rmse": rmse, "spent": budget, "accuracy": 0.9 if policy == "fixed" else 0.5}
        logs.write(policy, budget, start={"questions": [question("a")]}, **figures)
    results = read_results(logs.folder)
    assert {contest.leader.policy for contest in find_contests(results)} == {"auto"}
    row = costs_to_target(results)[0].row()
    assert (row["policy"], row["measure"], row["target_accuracy"]) == ("auto", "rmse", None)
    assert (row["target"], row["cost"], row["saving"]) == pytest.approx((0.4, 2, 0.5))
    assert "Lower and further left" in sections_in(logs.folder)["accuracy"].text


def test_compare_on_one_question(tmp_path):
    words = ("compare", *SMALL, "--policy", "fixed", "--policy", "delta", "--votes-per-task", 2)
    words += ("--replications", 1, "--out", tmp_path, "--measure")
    for measure, why in (("made-up.rmse", "an ordered question"), ("clarty.rmse", "clarity")):
        refused = cli(*words, measure)
        assert refused.exit_code == 2
        assert why in " ".join(refused.output.split())
    found = cli_json(*words, "Tone.RMSE")
    errors = {row["policy"]: row["by_question"]["tone"]["rmse"] for row in found["settings"]}
    assert (found["measure"], found["lower_is_better"]) == ("by_question.tone.rmse", True)
    (lead,) = found["differences"]
    assert lead["difference"] == pytest.approx(min(errors.values()) - max(errors.values()))
    with (tmp_path / "comparison-questions.csv").open() as file:
        rows = [*csv.DictReader(file)]
    assert [row["question"] for row in rows] == NAMES * 2
    assert {r["policy"]: float(r["rmse"]) for r in rows if r["question"] == "tone"} == errors


@pytest.mark.parametrize("name", ["v1.2 {x}", "by_priority.1", "by_question.a", "rmse", " a"])
def test_a_question_of_any_name_comes_back_from_its_logged_measure(name):
    criterion = criterion_named(f"by_question.{name}.rmse", [name, "a"])
    assert criterion_named(criterion.name, [name, "a"]).question == name
    assert criterion.described(1) == f"an RMSE of 1.000 on {name}"


def test_the_lean_is_the_one_that_the_job_estimated(run):
    folder, _, events = run
    loads = Counter(event["worker"] for event in named(events, "vote"))
    leans = [e["lean"] for e in named(events, "worker_appraised") if loads[e["worker"]] * 3 >= 10]
    lean = read_results(folder).settings[0].runs[0].detail.lean
    assert (lean.harshest[1], lean.most_lenient[1]) == (min(leans), max(leans))


def test_a_live_rubric_with_a_skip_an_edit_and_a_new_class(tmp_path):
    rubric = {"topic": ["news", "sport"], "fluency": [*"123"], "faults": ["false", "rude"]}
    log, terms = tmp_path / "events.jsonl", adaptive.Terms(budget=9)
    with adaptive.Campaign(rubric, terms, ordered=["fluency"], tags=["faults"], log=log) as job:
        job.add_tasks(["a"])
        job.tell([("a", "ann", {"topic": "news", "fluency": 3, "faults": ["rude"]})], unasked=True)
        job.tell([("a", "bob", {"fluency": 1, "faults": []})], unasked=True)
        job.add_class("art", question="topic")
        job.amend("a", "ann", {"topic": "art", "fluency": 2, "faults": ["rude"]})
        job.finish()
    tallies = {q: own["tally"] for q, own in cli_json("explain", log, "a")["by_question"].items()}
    assert (tallies["topic"], tallies["fluency"]) == ({"art": 1}, {"1": 1, "2": 1})
    _, (task, name, votes, *_) = sections_in(tmp_path)["hardest"].table
    assert task == "a"
    assert votes.count("1 for") == len(tallies[name])


@pytest.mark.parametrize("chosen", [[], ["tone"], ["clarity", "tone"]])
def test_an_audit_of_any_of_the_questions_is_recognised(run, tmp_path, chosen):
    folder, _, events = run
    rows = [
        f"{event['task']},{name},{truth}\n"
        for event in named(events, "task_arrived")
        for name, truth in zip(NAMES, event["truth"], strict=True)
    ]
    (tmp_path / "truth.csv").write_text("task,question,truth\n" + "".join(rows))
    flags = [word for name in chosen for word in ("--question", name)]
    flags += ["--checks", 20, "--truth", tmp_path / "truth.csv", "--out", tmp_path / "audit"]
    cli_json("audit", folder / "labels.csv", *flags)
    (found,) = _find_audits(folder, tmp_path / "audit")
    assert found.standing == "rehearsal"
    said = _account(replace(found, standing="holds"))
    assert [name for name in NAMES if name in said] == (chosen or NAMES)
