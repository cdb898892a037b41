"""Audits of several questions, and of labels within so many steps."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, hypergeom

import adaptive
from adaptive import InputError, ReadOptions
from adaptive.theory import audit as theory
from tests.support import cli, cli_json

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")
FIVE = ReadOptions(scale=[1, 2, 3, 4, 5])
NEAR = {"accuracy": 0.9, "within": 1, "reading": FIVE}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rubric(far=(0.02, 0.02, 0.3), tasks=200):
    """Our labels and the expert's. A third are one step off, and a share `far` two."""
    rng = np.random.default_rng(0)
    rows = [
        (f"t{n}", name, share) for n in range(tasks) for name, share in zip("abc", far, strict=True)
    ]
    both = pd.DataFrame(rows, columns=["task", "question", "far"])
    both["truth"] = rng.integers(1, 6, len(both))
    off = np.where(rng.random(len(both)) < both.far, 2, rng.random(len(both)) < 1 / 3)
    both["label"] = both.truth + np.where(both.truth > 3, -off, off)
    both = both.assign(confidence=0.7, score=both.label + 0.25, low=1, high=5)
    return both.drop(columns=["far", "truth"]), both[["task", "question", "truth"]]


def finished(ours, expert, out="a", **terms):
    audit = adaptive.audit(ours, out, **terms)
    while audit.to_check:
        audit = adaptive.audit(ours, out, checked=expert[expert.task.isin(audit.to_check)], **terms)
    return audit, pd.read_csv(Path(out, "labels.csv"))


def test_one_bad_question_cannot_hide_behind_good_ones():
    ours, expert = rubric(far=(0, 0, 0.25))
    assert ((ours.label - expert.truth).abs() <= 1).mean() > 0.9
    audit, labels = finished(ours, expert, **NEAR)
    assert ((labels.label - expert.truth).abs() <= 1).groupby(labels.question).mean().min() >= 0.9
    assert audit.checks == (labels.checked != "no").sum() / 3
    assert audit.corrected == (labels.label != ours.label).sum()
    facts = json.loads(Path("a/certificate.json").read_text())
    assert facts["promise"].startswith("For each of 3 questions, at least 90% of the labels on 200")
    assert {own["accuracy_at_least"] for own in facts["by_question"].values()} == {0.9}
    risks = [plan["first_risk"] + plan["main_risk"] for plan in facts["design"].values()]
    assert 0.0499 < sum(risks) <= 0.05


def test_all_the_questions_hold_together_at_the_boundary():
    """Each question's least sure labels are all wrong, on tasks of its own. So its test uses up
    all its risk, and the other questions' checks hardly help it."""
    tasks, questions, trials, level = 1000, 4, 500, 0.8
    confidence, rng = np.linspace(1, 0.9, tasks), np.random.default_rng(0)
    orders = [np.roll(np.arange(tasks), tasks // questions * n) for n in range(questions)]
    wrong = np.arange(tasks) >= 0.8 * tasks
    outcomes = np.where(wrong, theory.WRONG, theory.RIGHT).astype(np.int8)

    def false_certificates(each):
        plan, false = theory.design(confidence, 0.97, each), 0
        for _ in range(trials):
            draws, asked = rng.random(tasks), np.zeros(tasks, bool)
            for order in orders:
                asked[order] |= theory.progress(plan, draws[order], outcomes).asked
            false += any((wrong & ~asked[order]).sum() > plan.allowed for order in orders)
        return false

    most = binom.ppf(0.99, trials, 1 - level)
    assert 0 < false_certificates(theory.level_of_each(level, questions)) <= most
    assert false_certificates(level) > most  # which shows that the risk has to be shared


def test_measured_bounds_are_exact_at_a_share_of_the_risk():
    ours, expert = rubric()
    audit, labels = finished(ours, expert, checks=60, within=1, reading=FIVE)
    assert audit.checks == 60
    far = ((ours.label - expert.truth).abs() > 1) & (labels.checked != "no")
    for name, found in far.groupby(ours.question).sum().items():
        most = max(n for n in range(201) if hypergeom.cdf(found, 200, n, 60) > 0.05 / 3)
        assert audit.by_question[name].accuracy_at_least == (200 - most) / 200
    assert audit.accuracy_at_least == audit.by_question["c"].accuracy_at_least


def test_checked_labels_take_the_experts_score_and_the_others_keep_theirs():
    ours, expert = rubric(far=(0, 0, 0))
    _, labels = finished(ours, expert, **NEAR)
    seen, columns = labels.checked != "no", ["score", "low", "high"]
    assert set(labels.checked) == {"no", "confirmed", "corrected"}
    assert labels[seen][["label", *columns]].eq(expert.truth[seen], axis=0).all(axis=None)
    assert labels[~seen][columns].eq(ours[~seen][columns]).all(axis=None)


@pytest.mark.parametrize(
    ("ours", "theirs", "reading", "agreed"),
    [
        ("13", "31", ReadOptions(ordered=True), 0),  # no label is 2, but it lies between
        ("13", "31", ReadOptions(scale=[1, 3, 9]), 1),
        ("01", "10", ReadOptions(scale=[0, 1, 2]), 1),
        ("02", "11", ReadOptions(ordered=True), 1),
        ("lh", "mm", ReadOptions(scale=["l", "m", "h"]), 1),
        ("lh", "hl", ReadOptions(scale=["l", "m", "h"]), 0),
    ],
)
def test_steps_are_places_on_the_scale(ours, theirs, reading, agreed):
    labels, truth = ({n: own[n % 2] for n in range(20)} for own in (ours, theirs))
    audit = adaptive.audit(labels, "a", checks=20, within=1, truth=truth, reading=reading)
    assert audit.accuracy_at_least == agreed


@pytest.mark.parametrize("reading", [FIVE, ReadOptions(ordered=True)])
@pytest.mark.parametrize("tag", [("no", "yes"), (0, 1)])
def test_a_tag_is_never_right_for_being_near(reading, tag):
    ours = pd.DataFrame(
        [(n, q, x) for n in range(20) for q, x in (("r", n % 5 + 1), ("t", tag[n % 2]))]
    )
    ours.columns = ["task", "question", "label"]
    truth = ours.assign(label=np.where(ours.question == "t", tag[0], ours.label.astype(object)))
    terms = {"checks": 20, "within": 1, "reading": reading}
    audit = adaptive.audit(ours, "a", truth=truth.rename(columns={"label": "truth"}), **terms)
    assert [own.accuracy_at_least for own in audit.by_question.values()] == [1, 0.5]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--within", 1], "needs a scale"),
        (["--within", 4, "--scale", "1,2,3,4,5"], "at least 6 steps"),
        (["--scale", "1,2,3,4"], "not on the scale"),
        (["--question", "d"], "no question 'd'"),
    ],
)
def test_terms_that_cannot_be_met_are_refused(flags, message):
    rubric()[0].to_csv("ours.csv", index=False)
    result = cli("audit", "ours.csv", "--accuracy", 0.9, "--out", "a", *flags)
    assert (result.exit_code, message in " ".join(result.stderr.split())) == (2, True)


@pytest.mark.parametrize(
    "change",
    [
        {"within": 2},
        {"within": 0},
        {"reading": ReadOptions(scale=[1, 2, 3, 3.5, 4, 5])},
        {"reading": ReadOptions(scale=[1, 2, 3, 4, 5], question=["a", "b"])},
    ],
)
def test_what_counts_as_right_is_fixed_by_the_first_call(change):
    ours, _ = rubric()
    adaptive.audit(ours, "a", **NEAR)
    with pytest.raises(InputError, match="first call fixed the draw"):
        adaptive.audit(ours, "a", **NEAR | change)


def test_chosen_questions_are_named_and_the_others_are_left_out():
    reading = ReadOptions(ordered=True, question="b")
    audit, labels = finished(*rubric(), accuracy=0.9, within=1, reading=reading)
    assert [*audit.by_question] == [*set(labels.question)] == ["b"]
    assert "For the question 'b'" in Path("a/certificate.json").read_text()


def wide(long, values):
    return long.pivot(index="task", columns="question", values=values).reset_index()


@pytest.mark.parametrize("form", ["file", "bare", "wide", "asked", "one question"])
def test_our_own_labels_are_no_checks(form):
    ours, expert = rubric()
    ours.to_csv("ours.csv", index=False)
    asked = adaptive.audit("ours.csv", "a", **NEAR).to_check
    bare = ours[["task", "question", "label"]]
    checked = {
        "file": "ours.csv",
        "bare": bare,
        "wide": wide(ours, "label"),
        "asked": ours[ours.task.isin(asked)],
        "one question": bare.assign(label=ours.label.where(ours.question == "c", expert.truth)),
    }[form]
    with pytest.raises(InputError, match=r"check themselves|copy of them|not be the expert's"):
        adaptive.audit("ours.csv", "a", checked=checked, **NEAR)
    assert not Path("a/recorded-checks.csv").exists()


def test_a_column_for_each_question_gives_the_same_audit():
    ours, expert = rubric()
    finished(ours, expert, **NEAR)
    finished(ours, wide(expert, "truth"), "b", **NEAR)
    assert Path("a/labels.csv").read_bytes() == Path("b/labels.csv").read_bytes()


def test_a_task_waits_for_all_its_answers_and_a_remark_is_none():
    ours, expert = rubric()
    asked = adaptive.audit(ours, "a", checks=30, reading=FIVE).to_check
    answers = expert[expert.task.isin(asked)].astype(str)
    with pytest.raises(InputError, match="question 'a': 'fine' is not on the scale"):
        adaptive.audit(ours, "a", checks=30, reading=FIVE, checked=answers.replace("3", "fine"))
    audit = adaptive.audit(ours, "a", checks=30, reading=FIVE, checked=answers.iloc[1:])
    assert audit.to_check == [first := answers.task.iloc[0]]
    assert Path("a/to-check.csv").read_text().split() == [
        "task,question,expert_answer",
        f"{first},a,",
    ]


def test_a_second_audit_of_the_output_draws_afresh():
    ours, _ = rubric()
    agreeing = ours[["task", "question", "label"]].rename(columns={"label": "truth"})
    terms = {"checks": 40, "within": 1, "reading": FIVE}
    _, first = finished(ours.drop(columns="confidence"), agreeing, **terms)
    again = adaptive.audit("a/labels.csv", "b", **terms).to_check
    assert len({*again} & {*first.task[first.checked != "no"]}) < 20


def test_a_tasks_own_text_under_question_is_no_rubric():
    pd.DataFrame(
        {"task": range(30), "question": [f"Why {n % 7}?" for n in range(30)], "label": "x"}
    ).to_csv("ours.csv", index=False)
    assert "by_question" not in cli_json("audit", "ours.csv", "--checks", 5, "--out", "a")


def test_the_expert_sees_the_tasks_own_question_but_no_rating():
    ours, _ = rubric()
    tasks = wide(ours, "score")[["task", "b"]].rename(columns={"b": "gpt"})
    tasks["question"] = "What does " + tasks.task + " ask?"
    adaptive.audit(ours, "a", tasks=tasks, checks=5, ordered=True)
    assert [*pd.read_csv("a/to-check.csv")] == [
        "task",
        "question",
        "task's question",
        "expert_answer",
    ]
