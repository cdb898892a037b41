"""What Python users really pass works, or is refused clearly and changes nothing."""

import json
from datetime import datetime, timedelta
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest

import adaptive
from adaptive import Campaign, Gold, InputError, Policy, Pool, Terms
from tests.support import cli, write_votes

VOTE = ("a", "ann", "cat")


class UpTo(Policy):
    def __init__(self, votes=1):
        self.votes = votes

    def fill(self, page):
        page.add_all([n for n in range(self.view.n_tasks) if self.view.asked(n) < self.votes])


@pytest.fixture
def log(tmp_path):
    return tmp_path / "events.jsonl"


@pytest.fixture
def campaign(log):
    with Campaign(["cat", "dog"], Terms(budget=9), policy="fixed", log=log) as campaign:
        campaign.add_tasks(["a"], features=[[0, 0]])
        campaign.ask("ann")
        campaign.add_gold({"g": "cat"})
        yield campaign


def events(log, name):
    return [e for e in map(json.loads, log.read_text().splitlines()) if e["event"] == name]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.tell(VOTE), "list of votes"),
        (lambda c: c.tell(None), "list of votes"),
        (lambda c: c.tell(pd.DataFrame([VOTE])), "list of votes"),
        (lambda c: c.record([VOTE[:2]]), "list of votes"),
        (lambda c: c.tell([VOTE], seconds=[timedelta(seconds=3)]), "seconds must"),
        (lambda c: c.tell([VOTE], seconds=[float("nan")]), "seconds must"),
        (lambda c: c.tell([VOTE], seconds=[-3]), "seconds must"),
        (lambda c: c.tell([VOTE], seconds=3.0), "seconds must"),
        (lambda c: c.tell([VOTE], seconds=[]), "seconds must"),
        (lambda c: c.ask("bo", time=datetime(2026, 1, 1)), "time must"),
        (lambda c: c.expire_older_than(float("nan")), "seconds must"),
        (lambda c: c.ask("bo", 1.5), "limit must"),
        (lambda c: c.add_tasks(["g"]), "gold question already"),
        (lambda c: c.add_tasks(["b"], prelabels=["dog"]), "prelabels must map"),
        (lambda c: c.add_tasks(["b"], features=[["x", "y"]]), "features needs"),
        (lambda c: c.add_tasks(["b"], features=[[1, 2, 3]]), "needs 2 columns"),
        (lambda c: c.add_gold(["h"]), "answers must map"),
    ],
)
def test_a_campaign_refuses_a_slip_and_changes_nothing(campaign, log, call, message):
    before = log.read_bytes()
    with pytest.raises(InputError, match=message):
        call(campaign)
    assert (campaign.spent, campaign.in_flight, log.read_bytes()) == (0, 1, before)
    assert campaign.labels().tasks == ["a"]


def test_the_columns_of_a_sorted_frame_stay_paired(campaign, log):
    frame = pd.DataFrame({"id": list("pqr"), "x": [3, 1, 2], "guess": ["dog", "cat", "dog"]})
    frame = frame.sort_values("x")
    guesses = frame.set_index("id")["guess"]
    campaign.add_tasks(frame["id"], features=frame[["x", "x"]], prelabels=guesses)
    found = [(e["task"], e["features"][0], e["prelabel"]) for e in events(log, "task_arrived")[1:]]
    assert found == [("q", 1, "cat"), ("r", 2, "dog"), ("p", 3, "dog")]


def test_numpy_values_are_numbers(campaign, log, tmp_path):
    campaign.tell(np.array([VOTE]), seconds=np.array([3]), time=np.float32(5))
    assert [(vote["seconds"], vote["time"]) for vote in events(log, "vote")] == [(3, 5)]
    assert campaign.ask("bo", np.int64(5))
    assert campaign.expire_older_than(np.inf) == []
    assert Terms(budget=np.float32(2), expected_tasks=np.int64(3)).expected_tasks == 3
    scenario = adaptive.load_scenario("mixed-difficulty", {"tasks.count": np.int64(9)})
    grid = {"policies": ["fixed"], "votes_per_task": np.array([2.0, 3]), "replications": 1}
    found = adaptive.compare(scenario, tmp_path / "out", **grid)
    assert [row["votes"] for row in found["settings"]] == [18, 27]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Terms(budget=-1), "Terms.budget: should be greater"),
        (lambda: Terms(50), "Terms.budget"),
        (lambda: Pool(price=0), "Pool.price"),
        (lambda: Gold(share=5), "Gold.share"),
        (lambda: adaptive.load_scenario("marketplace", ["tasks.count=5"]), "changes must map"),
        (lambda: adaptive.load_scenario({"seed": 1}), "source must be a file"),
        (lambda: adaptive.compare("marketplace", None), "out must"),
        (lambda: adaptive.run("marketplace", progress=True), "progress must"),
        (lambda: adaptive.estimate_matrix([[1]], 3), "estimator must"),
    ],
)
def test_other_slips_raise_our_own_error(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_resuming_does_not_guess_the_settings_of_an_object(log):
    parts = {"policy": UpTo(votes=3), "estimator": "kos"}
    with Campaign(["cat", "dog"], Terms(budget=9), log=log, **parts) as campaign:
        campaign.add_tasks(["a"])
        campaign.ask("ann")
    with pytest.raises(InputError, match=r"UpTo.*policy="):
        Campaign.resume(log)
    with Campaign.resume(log, policy=UpTo(votes=3)) as campaign:
        assert [len(campaign.ask(worker)) for worker in ("bo", "cy", "di")] == [1, 1, 0]
    assert events(log, "policy_replaced")[0]["estimator"]["name"] == "kos"


def test_a_campaign_takes_a_policy_as_plan_names_it(log):
    Campaign(["cat", "dog"], Terms(budget=9), policy="fixed(estimator=auto)", log=log).close()
    assert events(log, "run_started")[0]["estimator"]["name"] == "auto"


def test_labels_look_the_same_from_a_campaign_and_from_aggregate(campaign):
    campaign.tell([VOTE])
    for labels in (campaign.labels(), adaptive.aggregate(*zip(VOTE))):
        assert (labels.tasks, labels.labels) == (["a"], ["cat"])
        assert labels.to_frame().drop(columns="confidence").to_dict("list") == {
            "task": ["a"],
            "label": ["cat"],
            "votes": [1],
        }


@pytest.mark.parametrize("name", ["labels.json", "labels.TSV"])
def test_csv_is_not_written_under_another_formats_name(tmp_path, name):
    result = cli("aggregate", write_votes(tmp_path / "v.csv", [VOTE]), "--out", tmp_path / name)
    assert (result.exit_code, (tmp_path / name).exists()) == (2, False)
    assert ".csv or .xlsx" in result.stderr


def test_the_version():
    assert adaptive.__version__ == version("adaptive-crowd")
    assert cli("--version").stdout == f"adaptive-crowd {adaptive.__version__}\n"
