"""Simulated rubrics against exact probabilities, and replays against their own files."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.stats import norm

from adaptive.data.errors import InputError
from adaptive.experiments.bounds import bounds
from adaptive.experiments.run import run, simulate
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.marketplace.world import Crowd, Tasks
from tests.support import events_of, named, scenario, summary_of, write_votes

FIVE = {"scale": [1, 2, 3, 4, 5]}
QUESTIONS = {"a": FIVE, "b": FIVE, "topic": {"classes": 3}, "faults": {"tags": ["x", "y"]}}
EXACT = {"lean": 0, "noise": 0, "task_lean": 0}
PERFECT = {"rating": EXACT, "skill": {"worker": 1}}


def job(crowd=None, questions=QUESTIONS, count=60, pools=None, **tables):
    table = {
        "policy": "fixed",
        "tasks": {"count": count, **tables.pop("tasks", {})},
        "budget": {"votes_per_task": 1},
        "questions": questions,
        "pools": {"crowd": crowd or {}, **(pools or {})},
    }
    return table | tables


def world(table):
    loaded = scenario(table)
    tasks = Tasks(loaded.tasks, 0)
    return tasks, Crowd(loaded.pools[0], tasks, 0)


def answers(crowd, number, count):
    return crowd.labels([crowd.worker(number)], np.zeros(count, int), np.arange(count))


def test_truths_keep_their_shares_and_meet_as_sheppards_formula_says():
    questions = {
        "a": {"classes": 2, "related": 0.8},
        "t": {"tags": ["x", "y"], "shares": [0.5, 0.1], "related": -0.75},
    }
    truth = world(job(questions=questions, count=40_000))[0].truth
    assert truth.mean(axis=0) == pytest.approx([0.5, 0.5, 0.1], abs=0.008)
    both = 1 / 4 + np.arcsin(0.8 * -0.75) / (2 * np.pi)
    assert (truth[:, 0] & truth[:, 1]).mean() == pytest.approx(both, abs=0.006)


def test_votes_fall_as_the_normal_curve_says_and_each_question_errs_alone():
    crowd = {
        "rating": {"lean": 0.4, "noise": 0.6, "task_lean": {"mean": 0, "sd": 0.8}},
        "skill": {"worker": 0.8},
        "questions": {"b": {"lean": -1}, "faults": {"worker": 0.7}, "y": {"worker": 0.9}},
    }
    tasks, crowd = world(job(crowd, count=40_000))
    said = answers(crowd, 0, 40_000)
    for question, lean in enumerate((0.4, -1)):
        shares = np.bincount(own := said[tasks.truth[:, question] == 2, question]) / len(own)
        cuts = [-np.inf, 0.5, 1.5, 2.5, 3.5, np.inf]
        assert shares == pytest.approx(np.diff(norm.cdf(cuts, 2 + lean, 1)), abs=0.015)
    right = (said == tasks.truth)[:, 2:]
    assert right.mean(axis=0) == pytest.approx([0.8, 0.7, 0.9], abs=0.008)
    assert right.all(axis=1).mean() == pytest.approx(0.8 * 0.7 * 0.9, abs=0.008)


@pytest.mark.parametrize("shared", [0, 0.6, 1])
def test_skill_is_shared_as_far_as_is_asked(shared):
    crowd = world(job({"shared_skill": shared}))[1]
    a, b, topic = (
        np.array([part.worker(n).traits for n in range(4000)]) for part in crowd.parts[:3]
    )
    assert a[:, 1].std() == pytest.approx(0.3, abs=0.01)
    assert np.corrcoef(a[:, 1], b[:, 1])[0, 1] == pytest.approx(shared, abs=0.04)
    quiet, accurate = a[:, 0] < 0.7, topic[:, 0] > np.median(topic[:, 0])
    assert (quiet == accurate).mean() == pytest.approx(0.5 + np.arcsin(shared) / np.pi, abs=0.03)


def test_a_spammer_is_one_on_every_question():
    skill = {"worker": 1, "spammers": 0.3}
    tasks, crowd = world(job({"rating": EXACT, "skill": skill, "shared_skill": 0}))
    honest = np.array([(answers(crowd, n, 60) == tasks.truth).all(axis=0) for n in range(300)])
    assert (honest == honest[:, :1]).all()
    assert honest.mean() == pytest.approx(0.7, abs=0.07)


def test_a_model_rates_with_its_bias_slope_and_noise():
    own = {"b": {"noise": 0, "bias": -0.25, "slope": 1}, "faults": {"accuracy": 0.9}}
    model = {"role": "model", "noise": 0.3, "bias": 0.4, "slope": 0.25, "questions": own}
    loaded = scenario(job(count=20_000, pools={"m": model}))
    market = Marketplace(loaded.tasks, loaded.pools, loaded.platform, None, 0, loaded.model_pools)
    (a, b, topic, x, _), truth = market.models()[0].answers(range(20_000)), market.tasks.truth.T
    error = a @ np.arange(5) - (2.4 + 0.25 * (truth[0] - 2))
    assert (error.mean(), error.std()) == pytest.approx((0, 0.3), abs=0.007)
    assert b @ np.arange(5) == pytest.approx((truth[1] - 0.25).clip(0))
    right = [(rows.argmax(axis=1) == truth[n]).mean() for n, rows in ((2, topic), (3, x))]
    assert right == pytest.approx([0.8, 0.9], abs=0.015)


def test_a_run_scores_each_question_and_all_together():
    crowd = PERFECT | {"questions": {"b": {"lean": 2}}}
    questions = QUESTIONS | {"b": {"scale": [0, 10, 20, 40]}}
    loaded = scenario(job(crowd, questions))
    outcome, truth = simulate(loaded), Tasks(loaded.tasks, 0).truth
    summary, b = outcome.summary, outcome.summary["by_question"]["b"]
    assert summary["votes"] == summary["scored_tasks"] == 60
    assert (b["accuracy"], b["within_one"]) == ((truth[:, 1] == 3).mean(), (truth[:, 1] > 1).mean())
    assert summary["accuracy"] == pytest.approx((4 + b["accuracy"]) / 5)
    assert summary["within_one"] == pytest.approx((1 + b["within_one"]) / 2)
    misses = outcome.labels.each[1].score - np.array([0, 10, 20, 40])[truth[:, 1]]
    assert b["rmse"] == pytest.approx(np.sqrt(np.mean(misses**2)))
    squares = [summary["by_question"][name]["rmse"] ** 2 for name in "ab"]
    assert summary["rmse"] ** 2 == pytest.approx(np.mean(squares))
    assert "rmse" not in summary["by_question"]["x"]


EVERYTHING = job(
    {"size": 6, "novice_guesses": 0.2, "skill": {"spammers": 0.2}},
    pools={
        "team": {"size": 1, "wage": 10},
        "experts": {"role": "expert", "price": 2},
        "m": {"role": "model"},
        "free": {"role": "model", "price": 0},
    },
    count=16,
    tasks={"per_hour": 20, "due_hours": 1},
    budget={"votes_per_task": 4},
    gold={"questions": 10},
    changes=[{"at_hours": 0.5, "set": {"pools.m.bias": 1, "tasks.per_hour": 90}}],
)


@pytest.mark.parametrize("questions", [QUESTIONS, {"a": FIVE}], ids=["several", "one"])
def test_a_logged_scenario_gives_the_same_run_again(questions):
    events = events_of(EVERYTHING | {"questions": questions, "policy": "auto"})
    assert events_of(events[0]["scenario"])[1:] == events[1:]
    assert "gold" in events[-1]["votes_by_kind"]


def test_checkpoints_follow_the_error_of_the_scores():
    events = events_of(job(PERFECT, count=400))
    errors = [event["rmse"] for event in named(events, "checkpoint")]
    assert len(errors) > 10
    assert errors[0] == pytest.approx(2**0.5, abs=0.15)  # the spread of an even scale of five
    assert errors[0] > errors[len(errors) // 2] > errors[-1] == events[-1]["rmse"]


def test_every_policy_meets_the_same_answers():
    said = []
    for policy in ("fixed", "delta"):
        table = job({"size": 4}, policy=policy, budget={"votes_per_task": 3})
        said.append({(e["task"], e["worker"]): e["label"] for e in named(events_of(table), "vote")})
    both = said[0].keys() & said[1].keys()
    assert 60 < len(both) < len(said[0])
    assert all(said[0][pair] == said[1][pair] for pair in both)


def test_a_change_of_rating_moves_only_the_later_votes_on_that_question():
    change = {"at_hours": 0.5, "set": {"pools.crowd.questions.b.lean": 9}}
    events = events_of(job(PERFECT, tasks={"per_hour": 60}, changes=[change]))
    truth = {event["task"]: event["truth"] for event in named(events, "task_arrived")}
    votes = named(events, "vote")
    assert {vote["time"] >= 1800 for vote in votes} == {False, True}
    for vote in votes:
        a, b, *rest = truth[vote["task"]]
        assert vote["label"] == [a, "5" if vote["time"] >= 1800 else b, *rest]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"questions.a.classes": 2}, "questions.a: give one of"),
        ({"questions.a.scale": [3, 2, 1]}, "questions.a: the numbers of a scale"),
        ({"questions.faults.shares": [0.1]}, "1 shares for 2 tags"),
        ({"tasks.classes": 3}, "tasks.classes: each of the"),
        ({"tasks.prelabel_accuracy": 0.8}, "tasks.prelabel_accuracy"),
        ({"pools.crowd.questions.topik": {}}, "topik: there is no such question.*topic"),
        ({"pools.crowd.questions.topic.lean": 1}, "questions.topic.lean: unknown key"),
        ({"pools.m.questions.a.accuracy": 1}, "a.accuracy: this question takes only noise"),
        ({"pools.m.questions.a.noise": -1}, "pools.m.questions.a.noise"),
        ({"questions": {}, "pools.crowd.rating.noise": 1}, "rating: needs a scale"),
    ],
)
def test_a_fault_in_a_rubric_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        scenario(job(pools={"m": {"role": "model"}}), changes)


def test_accuracy_on_scales_alone_is_warned_of():
    pools = {"m": {"role": "model", "accuracy": 0.9}, "plain": {"skill": {"spammers": 0.1}}}
    warnings = scenario(job({"skill": {"worker": 0.9}}, {"a": FIVE}, pools=pools)).warnings
    keys = [warning.split(": ")[1] for warning in warnings]
    assert keys == ["pools.crowd.skill.worker", "pools.m.accuracy"]


@pytest.mark.parametrize("questions", [QUESTIONS, {"a": FIVE}])
def test_bounds_refuses_a_rubric(questions):
    with pytest.raises(InputError, match="one question, whose classes have no order"):
        bounds(scenario(job(questions=questions)))


@pytest.fixture
def recorded(tmp_path):
    """Three people on each task, who skip a question now and then."""
    rng = np.random.default_rng(0)
    rows = [
        (f"t{task}", question, f"w{worker}", rng.choice(labels))
        for task in range(30)
        for worker in range(3)
        for question, labels in (("a", [*"12345"]), ("b", ["cat", "dog"]))
        if question == "a" or rng.random() < 0.8
    ]
    return write_votes(tmp_path / "votes.csv", rows, "task,question,worker,label"), rows


def test_a_drawn_vote_brings_all_of_that_workers_answers(recorded):
    path, rows = recorded
    said = defaultdict(lambda: [None, None])
    for task, question, worker, label in rows:
        said[task, worker]["ab".index(question)] = label
    events = events_of(path, {"policy": "fixed", "budget.votes_per_task": 2})
    votes = named(events, "vote")
    assert len(votes) == events[-1]["spent"] == 60
    assert all(vote["label"] == said[vote["task"], vote["worker"]] for vote in votes)


def test_without_truth_a_score_is_held_against_the_mean_of_all_votes(recorded, tmp_path):
    path, rows = recorded
    changes = {"policy": "fixed", "budget.votes_per_task": 1, "replay.scale.a": [1, 2, 3, 4, 5]}
    outcome = run(scenario(path, changes), tmp_path / "out")
    a, scores = outcome.labels.each[0], outcome.summary["by_question"]["a"]
    means = np.array([np.mean([int(r[3]) for r in rows if r[:2] == (t, "a")]) for t in a.tasks])
    steps = np.abs(a.label_index + 1 - means.round())
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean((a.score - means) ** 2)))
    assert (scores["agreement"], scores["within_one"]) == ((steps < 1).mean(), (steps < 2).mean())
    header = (tmp_path / "out" / "labels.csv").read_text("utf-8-sig").splitlines()[0]
    assert header == "task,question,label,confidence,votes,score,low,high"


def test_a_replay_takes_gold_from_truth_that_skips_questions(recorded, tmp_path):
    known = [(f"t{task}", "a", 3) for task in range(20)] + [("t25", "b", "cat")]
    truth = write_votes(tmp_path / "truth.csv", known, "task,question,label")
    changes = {"policy": "fixed", "replay.truth": truth, "replay.ordered": True}
    summary = summary_of(recorded[0], changes | {"gold.questions": 5, "gold.ban_below": 0})
    assert summary["scored_tasks"] == 21 - 5
    assert summary["votes_by_kind"]["gold"] > 0


def test_a_fractional_truth_is_not_rounded_for_the_error_of_a_score(tmp_path):
    votes = write_votes(tmp_path / "votes.csv", [("a", "w", 1), ("b", "w", 3), ("c", "w", 2)])
    truth = write_votes(tmp_path / "truth.csv", [("b", 2.7), ("a", 1.4), ("c", 2)], "task,label")
    outcome = run(
        scenario(votes, {"policy": "fixed", "replay.truth": truth, "replay.ordered": True})
    )
    assert outcome.labels.score == pytest.approx([1, 3, 2])
    assert outcome.summary["accuracy"] == 1
    assert outcome.summary["rmse"] == pytest.approx(((0.4**2 + 0.3**2) / 3) ** 0.5)
