import numpy as np
import pytest
from scipy.stats import norm

from adaptive import InputError
from adaptive.policies import POLICIES
from adaptive.policies.policy import Policy
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.marketplace.models import signal_for
from adaptive.supplies.scoring import calibration_error
from tests.support import events_of, log_bytes, named, scenario, summary_of

HARD_THIRD = {"worker": 0.9, "task": {"values": [0.5, 1.0], "shares": [1 / 3, 2 / 3]}}
SMALL = {"tasks.count": 200}


def world(count=20_000, classes=3, **models):
    pools = {name: {"role": "model", **values} for name, values in models.items()}
    tasks = {"count": count, "classes": classes}
    made = scenario({"tasks": tasks, "pools": {"crowd": {"skill": HARD_THIRD}, **pools}})
    market = Marketplace(made.tasks, made.pools, made.platform, None, 0, made.model_pools)
    answers = [model.answer(np.arange(count)) for model in market.models()]
    return market, answers, [rows.argmax(axis=1) == market.tasks.truth for rows in answers]


def test_the_signal_for_two_classes_has_a_closed_form():
    assert signal_for(0.9, 2) == pytest.approx(2**0.5 * norm.ppf(0.9))


@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize("accuracy", [0, 0.3, 0.8, 1])
def test_a_model_is_as_accurate_as_it_is_set_to_be(accuracy, classes):
    _, _, [right] = world(classes=classes, m={"accuracy": accuracy, "shared_with_crowd": 0.9})
    assert right.mean() == pytest.approx(accuracy, abs=0.015)


def test_confidence_is_calibrated_unless_the_model_is_overconfident():
    _, (honest, bold), right = world(honest={}, bold={"overconfidence": 3})
    assert calibration_error(honest.max(axis=1), right[0] * 1.0) < 0.015
    assert bold.max(axis=1).mean() > right[1].mean() + 0.1


def test_models_share_errors_with_each_other_and_with_the_crowd():
    twin, loner = {"shared_errors": 1, "shared_with_crowd": 0.8}, {"shared_errors": 0}
    market, _, (one, two, alone) = world(one=twin, two=twin, alone=loner)
    hard = market.crowds[0].true_gaps < 0.5
    assert (one == two).all()
    assert abs(np.corrcoef(one, alone)[0, 1]) < 0.03
    assert one[hard].mean() < one[~hard].mean() - 0.3
    assert alone[hard].mean() == pytest.approx(alone[~hard].mean(), abs=0.02)


def test_an_answer_depends_on_neither_the_order_nor_the_size_of_the_job():
    market, [few], _ = world(50, m={})
    assert world(500, other={}, m={})[1][1][:50] == pytest.approx(few)
    assert market.models()[0].answer([7, 3]) == pytest.approx(few[[7, 3]])


@pytest.mark.parametrize(("delay", "rate", "seconds"), [(2, 50, 240), (3600, 50, 3600)])
def test_the_rate_limit_or_the_delay_sets_the_time(delay, rate, seconds):
    pace = {"pools.dear-model.delay_seconds": delay, "pools.dear-model.answers_per_minute": rate}
    summary = summary_of("assisted", {**SMALL, **pace, "policy": "model-only"})
    assert (summary["duration"], summary["spent"], summary["votes"]) == (seconds, 2, 0)


def test_a_model_that_is_paid_for_serves_every_policy_at_no_cost():
    changes = {**SMALL, "tasks.arrival": "bursts", "pools.dear-model.labels_only": True}
    bought = summary_of("assisted", {**changes, "policy": "model-only"})
    free = {**changes, "pools.dear-model.price": 0, "policy": "fixed", "budget.money": 0}
    events = events_of("assisted", free)
    assert (events[-1]["accuracy"], events[-1]["spent"]) == (bought["accuracy"], 0)
    assert {max(event["probabilities"]) for event in named(events, "model_answer")} == {0.8}


class NeverSatisfied(Policy):
    def fill(self, page):
        if page.pool == 0:
            page.add_all(range(self.view.n_tasks))


def test_a_run_ends_once_only_unwanted_answers_are_affordable(monkeypatch):
    monkeypatch.setitem(POLICIES, "never", NeverSatisfied)
    events = events_of("assisted", {**SMALL, "policy": "never", "budget.money": 1.04})
    assert (events[-1]["spent"], events[-1]["stop_reason"]) == (1, "budget")
    assert events[-1]["time"] < named(events, "vote")[-1]["time"] + 61


def test_a_resolved_scenario_runs_as_the_original():
    changes = {**SMALL, "policy": "interleave"}
    assert summary_of(scenario("assisted", changes).resolved()) == summary_of("assisted", changes)
    assert log_bytes("assisted", changes) == log_bytes("assisted", changes)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("pools.dear-model.size", 3, "pools.dear-model.size: this key is for people"),
        ("pools.crowd.accuracy", 0.9, "pools.crowd.accuracy: this key is for a model"),
        ("pools", {"m": {"role": "model"}}, "Add people too"),
        ("pools", {"people": {}, "known": {"role": "model"}}, "no model may be called 'known'"),
    ],
)
def test_a_pool_takes_only_the_keys_of_its_role(key, value, message):
    with pytest.raises(InputError, match=message):
        scenario("assisted", {key: value})
