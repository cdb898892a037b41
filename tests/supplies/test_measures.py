from collections import Counter

import numpy as np
import pytest

from adaptive import InputError, estimate_matrix
from tests.support import cli, events_of, named, summary_of

SMALL = {"tasks.count": 256}


def test_the_weighted_loss_follows_equation_5():
    events = events_of("spammer-hammer", {**SMALL, "policy": "fixed", "budget.votes_per_task": 5})
    tasks = {event["task"]: event for event in named(events, "task_arrived")}
    wrong = [
        e["task"] for e in named(events, "task_labelled") if e["label"] != tasks[e["task"]]["truth"]
    ]
    weights = [0.3 * (tasks[task]["true_delta"] / 0.3) ** 2 for task in wrong]  # 30% × (2t−1)²
    assert events[-1]["loss"] == len(wrong) / 256
    assert events[-1]["weighted_loss"] == pytest.approx(sum(weights) / 256, rel=0.03)


def test_the_estimators_error_is_the_noise_for_raw_votes_and_less_when_denoised():
    raw = summary_of("prelabelled", {**SMALL, "policy": "static", "platform.page_size": 50})
    assert raw["estimator_mse"] == pytest.approx(1 - 0.6**2, abs=0.1)
    assert summary_of("spammer-hammer", {**SMALL, "policy": "static"})["estimator_mse"] < 0.12


def test_a_wrong_majority_draws_a_warning_with_its_share(tmp_path):
    skill = "pools.crowd.skill.task={values=[0.9, 0.4], shares=[0.7, 0.3]}"
    result = cli("run", "mixed-difficulty", "--set", skill, "--out", tmp_path)
    assert float(result.stderr.split("On ")[1].split("%")[0]) == pytest.approx(30, abs=3)
    assert summary_of("mixed-difficulty", SMALL)["warnings"] == []


def test_anchors_join_repacked_blocks():
    events = events_of("spammer-hammer", {**SMALL, "policy": "delta(estimator=usvt)"})
    gaps = {event["task"]: event["true_delta"] for event in named(events, "task_arrived")}
    anchors = [
        t for e in named(events, "decided") if e["reason"].startswith("anchor") for t in e["tasks"]
    ]
    assert np.mean([gaps[task] > 0.25 for task in anchors]) > 0.75  # a third of tasks are so clear
    assert max(block["tasks"] for block in named(events, "block_closed")) == 32


def test_a_limit_on_tasks_per_worker_gives_each_block_fresh_workers():
    changes = {"policy": "static(block_tasks=20)", "budget.max_tasks_per_worker": 20}
    events = events_of("prelabelled", {**SMALL, **changes, "pools.crowd.answers_per_visit": 500})
    assert max(Counter(vote["worker"] for vote in named(events, "vote")).values()) == 20
    assert events[-1]["stop_reason"] == "finished"


def test_estimates_of_f_delta_and_sigma_approach_the_truth():
    rng = np.random.default_rng(0)
    truth, skill = rng.choice([-1, 1], (400, 1)), np.repeat([0.9, 0.5], 200)
    answers = np.where(rng.random((400, 400)) < skill, truth, -truth) * (
        rng.random((400, 400)) < 0.5
    )
    estimate = estimate_matrix(answers, p_obs=0.5)
    assert np.abs(estimate.g_hat[1] - 0.5 * truth * (2 * skill - 1)).mean() < 0.04
    assert np.abs(estimate.f_hat - skill).mean() < 0.04
    assert estimate.delta_hat.mean() == pytest.approx(0.4, abs=0.02)
    assert estimate.sigma2_hat.mean() == pytest.approx(0.32, abs=0.02)


def test_an_empty_block_and_a_one_task_batch_keep_their_raw_votes():
    empty = estimate_matrix(np.zeros((5, 5)))
    assert empty.fallback
    assert not empty.delta_hat.any()
    single = estimate_matrix([[1, 1, -1]])
    assert (single.labels[0], single.delta_hat[0]) == (1, pytest.approx(1 / 3))
    assert "one task" in single.fallback
    with pytest.raises(InputError, match="entries"):
        estimate_matrix([[2, 1]])
