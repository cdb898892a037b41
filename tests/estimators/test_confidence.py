"""The stated confidence, on a crowd whose shared mistakes only known labels can show."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import adaptive
from adaptive.estimators.auto import Auto
from adaptive.estimators.confidence import fit_map, with_top
from adaptive.estimators.known_sample import known_sample
from benchmarks import common, confidence, wide_jobs
from tests.support import ROOT, cli, cli_json, summary_of, write_votes

TASKS, KNOWN = 900, 300
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=TASKS)
SEEN = TRUTH ^ (RNG.random(TASKS) < 0.3)
ROWS = [
    (f"t{task}", f"w{worker}", "ab"[SEEN[task] ^ (RNG.random() < 0.1)])
    for task in range(TASKS)
    for worker in range(5)
]
ANSWERS = {f"t{task}": "ab"[answer] for task, answer in enumerate(TRUTH)}
GIVEN = dict(list(ANSWERS.items())[:KNOWN])


def gap(labels):
    return np.mean([c - (label == ANSWERS[t]) for t, label, c, _ in labels if t not in GIVEN])


@pytest.mark.parametrize("estimator", ["auto", "majority", "dawid-skene", "one-coin", "kos"])
def test_known_labels_show_what_the_whole_crowd_gets_wrong(estimator):
    columns = [*zip(*ROWS, strict=True)]
    assert gap(adaptive.aggregate(*columns, estimator=estimator)) > 0.15
    checked = adaptive.aggregate(*columns, estimator=estimator, known=GIVEN)
    assert checked.summary["confidence_checked_on"] == KNOWN
    assert abs(gap(checked)) < 0.06
    assert checked.probabilities.sum(axis=1) == pytest.approx(1)
    assert checked.confidence == pytest.approx(checked.probabilities.max(axis=1))


@pytest.mark.parametrize("policy", ["auto", "fixed(estimator=auto)"])
def test_a_run_checks_its_confidence(policy, tmp_path):
    votes = write_votes(tmp_path / "votes.csv", ROWS)
    known = write_votes(tmp_path / "known.csv", GIVEN.items(), "task,label")
    scenario = adaptive.load_scenario(votes, {"policy": policy, "budget.votes_per_task": 3})
    outcome = adaptive.run(scenario, known=known)
    assert outcome.summary["confidence_checked_on"] == (100 if policy == "auto" else KNOWN)
    assert abs(gap(outcome.labels)) < 0.1


def test_a_model_is_checked_on_known_tasks_that_have_no_votes(tmp_path):
    said = [(f"t{task}", "ab"[seen], 0.99) for task, seen in enumerate(SEEN)]
    model = write_votes(tmp_path / "model.csv", said, "task,label,confidence")
    labels = adaptive.aggregate(*zip(*ROWS[-500:], strict=True), model=model, known=GIVEN)
    assert labels.confidence_checked_on == KNOWN
    assert abs(gap(labels)) < 0.06


def test_a_random_pilot_still_counts_once_votes_have_gone_to_doubtful_tasks():
    rng = np.random.default_rng(2)
    chance = rng.uniform(0.5, 1, TASKS)
    said = TRUTH ^ (rng.random(TASKS) > chance)
    model = {"task": [*ANSWERS], "label": ["ab"[label] for label in said], "confidence": chance}
    rows = [
        (f"t{task}", f"w{worker}", "ab"[TRUTH[task] ^ (rng.random() < 0.2)])
        for task in range(TASKS)
        for worker in range(3 if task < 100 else int(chance[task] < 0.8))
    ]
    known = dict(list(ANSWERS.items())[:100])
    result = adaptive.aggregate(*zip(*rows, strict=True), model=pd.DataFrame(model), known=known)
    assert (result.confidence_checked_on, result.models[0]["measured_against"]) == (100, "known")


def test_known_tasks_without_votes_do_not_check_those_with_votes():
    rows, model = ROWS[5 * KNOWN :], {f"t{task}": "ab"[seen] for task, seen in enumerate(SEEN)}
    summary = adaptive.aggregate(*zip(*rows, strict=True), model={"m": model}, known=GIVEN).summary
    assert (summary["confidence_checked_on"], summary["why_unchecked"]) == (0, "unlike_in_votes")
    assert summary["models"][0]["measured_against"] == "known"


@pytest.mark.parametrize(
    ("way", "count", "why"),
    [
        ("random", 29, "too_few"),
        ("wrong", 10, "corrections"),
        ("wrong", 100, "corrections"),
        ("doubtful", 10, "too_few"),
        ("doubtful", 100, "unlike_the_rest"),
        ("sure", 100, "unlike_the_rest"),
        ("one class", 100, "unlike_the_rest"),
    ],
)
def test_hand_picked_labels_leave_the_other_confidences_alone(way, count, why):
    plain = adaptive.aggregate(*(columns := [*zip(*ROWS, strict=True)]))
    tasks, labels = np.array(plain.tasks), np.array(plain.labels)
    order = {
        "random": np.arange(TASKS),
        "wrong": np.flatnonzero(labels != [ANSWERS[task] for task in tasks]),
        "doubtful": np.argsort(plain.confidence),
        "sure": np.argsort(-plain.confidence),
        "one class": np.flatnonzero(labels == "a"),
    }[way][:count]
    result = adaptive.aggregate(
        *columns, known={task: ANSWERS[task] for task in tasks[order].tolist()}
    )
    assert (result.confidence_checked_on, result.summary["why_unchecked"]) == (0, why)
    assert result.confidence[order].tolist() == [1] * count
    assert abs(np.delete(result.confidence - plain.confidence, order).mean()) < 0.02
    if why == "corrections":
        assert np.delete(result.confidence - plain.confidence, order) == pytest.approx(0)


@pytest.mark.skipif(not common.CROWDS.is_dir(), reason="needs the public sets")
@pytest.mark.parametrize(("name", "votes"), [("crowds/dog", 5), ("assisted/stylized", 2)])
def test_on_real_votes_only_random_labels_check_the_confidence(name, votes):
    for _, way, gap, widened, checked in confidence.cases(name, votes, 0):
        if way == "100 random":
            # One sample of 100 measures an accuracy only to about 4 points.
            assert (checked, abs(gap) < 6, widened < -3) == (True, True, True)
        elif "100 random" not in way:
            assert (way, checked, widened < 2) == (way, False, True)


def test_settled_clashes_teach_the_fit_but_the_corrections_among_them_do_not():
    job = wide_jobs.shared_errors(1, 2, known=0).first(3)
    plain = confidence.aggregated(job)
    clashes = np.flatnonzero(plain.estimate.clashes(plain.estimate.log_weights))[:50]
    changed = clashes[(plain.label_index != job.truth)[clashes]]
    settled, corrected = (
        known_sample(Auto(), confidence.table_of(job, known).votes())
        for known in (clashes, changed)
    )
    assert (settled.refusal, len(settled.corrections)) == ("unlike_the_rest", 0)
    assert (corrected.refusal, len(corrected.corrections)) == ("corrections", len(changed))


def test_the_output_says_why_known_labels_were_not_used(tmp_path):
    wrong = [(f"t{task}", ANSWERS[f"t{task}"]) for task in np.flatnonzero(SEEN != TRUTH)[:10]]
    known = write_votes(tmp_path / "known.csv", wrong, "task,label")
    votes = write_votes(tmp_path / "votes.csv", ROWS)
    text = " ".join(
        cli("aggregate", votes, "--known", known, "--out", tmp_path / "o.csv").stdout.split()
    )
    assert "look like corrections" in text
    assert "was checked" not in text


def test_gold_questions_and_experts_labels_are_no_sample(tmp_path):
    rows = [(*row, GIVEN.get(row[0], "")) for row in ROWS]
    header = "INPUT:text,ASSIGNMENT:worker_id,OUTPUT:label,GOLDEN:label"
    export = write_votes(tmp_path / "votes.csv", rows, header)
    summary = cli_json("aggregate", export, "--out", tmp_path / "labels.csv")
    assert (summary["known_tasks"], summary["confidence_checked_on"]) == (KNOWN, 0)
    summary = cli_json("next", export, "--votes", 5, "--out", tmp_path / "round.csv")
    assert summary["confidence_checked_on"] == 0
    pools = {"crowd": {}, "experts": {"price": 0.1, "role": "expert"}}
    run = summary_of({"pools": pools}, {"tasks.count": 100, "policy": "auto"})
    assert run["labels_by_source"]["expert"]
    assert run["confidence_checked_on"] == 0


@pytest.mark.parametrize("words", [["aggregate"], ["run"], ["next", "--votes", 5]])
def test_one_line_says_that_the_confidence_is_unchecked(words, tmp_path):
    result = cli(*words, write_votes(tmp_path / "v.csv", ROWS[:100]), "--out", tmp_path / "o.csv")
    [line] = [line for line in result.stdout.splitlines() if "unchecked" in line]
    assert "audit" in line


def test_the_map_finds_a_true_one_and_never_reverses_the_order():
    rng = np.random.default_rng(1)
    lead = rng.uniform(0, 8, 20_000)
    right = rng.random(len(lead)) < expit(0.5 + 0.4 * lead - np.log(3))
    assert fit_map(lead, right, 4) == pytest.approx((0.5, 0.4), abs=0.06)
    assert fit_map(lead, lead < 4, 2)[1] > 0
    assert fit_map(lead[:0], right[:0], 2) == pytest.approx((0, 1))


def test_the_other_classes_share_the_rest_and_never_pass_the_top():
    rows = np.array([[0.6, 0.3, 0.1], [0.5, 0.49, 0.01], [1, 0, 0]])
    changed = with_top(rows, np.zeros(3, int), np.array([0.8, 0.4, 0.1]))
    assert changed == pytest.approx(np.array([[0.8, 0.15, 0.05], [0.4, 0.4, 0.2], [1 / 3] * 3]))


def test_a_task_with_votes_is_never_said_to_have_no_evidence():
    pilot, model = ROOT / "examples/tutorial/pilot.csv", {"ticket-0001": "fault"}
    with pytest.warns(UserWarning, match="covers 1 of"):
        counts = adaptive.aggregate(pilot, model={"llm": model}).summary["labels_by_source"]
    assert counts.keys() <= {"crowd", "llm"}
