"""A vote and an expert's label are priced in the same money, and none of it is wasted."""

import csv

import numpy as np
import pandas as pd
import pytest

import adaptive
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def export(tmp_path):
    rng = np.random.default_rng(0)
    rows = [(t, w, "ab"[(t + (rng.random() < 0.3)) % 2]) for t in range(150) for w in range(4)]
    return write_votes(tmp_path / "v.csv", rows)


@pytest.mark.parametrize("expert_votes", [1, 3, 10])
def test_a_round_costs_what_its_votes_would_in_any_money(export, tmp_path, expert_votes):
    rounds = []
    for price in (1, 0.05, 7):
        out, expert = tmp_path / f"{price}.csv", round(price * expert_votes, 6)
        prices = ["--price", price, "--expert-price", expert]
        summary = cli_json(
            "next", export, "--votes", 200, "--total-votes", 900, *prices, "--out", out
        )
        rounds.append(rows := list(csv.DictReader(out.read_text().splitlines())))
        bill = sum(int(r["votes"]) * (expert if r["pool"] == "expert" else price) for r in rows)
        assert 0 < round(bill, 6) <= 200 * price
        assert summary["advice"]["cost"] == pytest.approx(bill)
        assert summary["advice"]["expert_price"] == expert
        assert summary["total"]["left_after_round"] == pytest.approx(300 - bill / price)
        assert price == 1 or f"costs {bill:,.2f}." in summary["advice"]["text"]
    assert rounds[0] == rounds[1] == rounds[2]
    assert expert_votes > 3 or summary["expert_tasks"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--expert-price", 0.5], "0.5 is less than a vote, at --price 1"),
        (["--price", 5, "--expert-price", 3], "less than a vote"),
        (["--expert-price", 0], "--expert-price must be"),
        (["--price", 0], "--price must be"),
        (["--price", "nan"], "--price must be"),
    ],
)
def test_prices_that_cannot_be_right_are_refused(export, tmp_path, flags, message):
    failed = cli("next", export, "--votes", 9, *flags, "--out", tmp_path / "r.csv")
    assert failed.exit_code == 2
    assert message in " ".join(failed.stderr.split())
    assert not (tmp_path / "r.csv").exists()


@pytest.mark.parametrize(
    ("voted", "listed"),
    [
        (["1", "2", "100"], ["001", "002", "003", "100"]),
        (["T1", "T2"], ["t1", "t2"]),
        (["'-abc", "t1", "t2", "t3"], ["-abc"]),
    ],
)
def test_votes_are_not_bought_again_for_ids_that_are_spelt_otherwise(voted, listed):
    votes = pd.DataFrame({"task": voted, "worker": "ann", "label": "a"})
    with pytest.raises(adaptive.InputError, match="same way"):
        adaptive.next_round(votes, 9, tasks=listed)


def test_a_new_batch_of_tasks_is_no_misspelling():
    votes = pd.DataFrame({"task": ["1.1", "1.2", "1.3"], "worker": "ann", "label": "a"})
    chosen = adaptive.next_round(votes, 2, tasks=["1.10", "1.11"])
    assert {order.task for order in chosen} == {"1.10", "1.11"}
