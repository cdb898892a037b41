"""`--expert-price` is money, and a job that began when it was votes keeps its prices."""

import json

import pytest

from tests.platforms.site import CLASSES


@pytest.fixture
def site(site):
    desk = site.owner.create_project(CLASSES)
    site.flags = ["--budget", 5, "--price", 0.05, "--expert-project", desk]
    return site


def prices(site):
    return [pool["price"] for pool in site.events("run_started")[0]["terms"]["pools"]]


def test_an_expert_costs_what_the_flag_says(site):
    site.once("--expert-price", 0.5)
    assert prices(site) == [0.05, 0.5]
    assert "began with --expert-price 0.5" in site.error("--expert-price", 10)


def test_an_expert_who_is_cheaper_than_a_vote_is_refused(site):
    site.studio.requests.clear()
    assert "less than a vote" in site.error("--expert-price", 0.01)
    assert not site.writes()
    assert not (site.out / "job.json").exists()


def test_a_job_whose_price_was_stored_in_votes_goes_on_at_that_price(site):
    site.once("--expert-price", 0.5)
    memo = json.loads((file := site.out / "job.json").read_text())
    del memo["format"], memo["expert_votes"]
    memo["flags"]["--expert-price"] = 10.0
    file.write_text(json.dumps(memo))
    site.work()
    assert "give --expert-price 0.5" in site.once("--expert-price", 10)["warnings"][0]
    site.work()
    assert site.once("--expert-price", 0.5)["warnings"] == []
    assert site.once("--expert-price", 10)["spent"] > 0
    assert "began with --expert-price 0.5" in site.error("--expert-price", 2)
    assert prices(site) == [0.05, 0.5]


def test_a_later_format_is_refused(site):
    site.once("--expert-price", 0.5)
    file = site.out / "job.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 3}))
    assert "Upgrade" in site.error("--expert-price", 0.5)
