"""What the first screen tells a buyer to set."""

from types import SimpleNamespace

import pytest

from adaptive.reporting import read_results
from adaptive.reporting.report.report import answer_blocks
from tests.reporting.report.reading import sections_in
from tests.reporting.report.test_page import Page
from tests.support import cli_json, write_votes

DELTA = {2: 0.80, 4: 0.92, 6: 0.95, 8: 0.96}
FIXED = {2: 0.70, 4: 0.80, 6: 0.85, 8: 0.92}


def contents(logs, target, *, wobble=0.001, **curves):
    for policy, curve in curves.items():
        for votes, accuracy in curve.items():
            for n in range(3):
                start = {
                    "comparison": {"target": target, "replication": n},
                    "terms": {"budget": votes, "pools": [{"name": "crowd", "price": 0.1}]},
                }
                end = {"spent": votes, "accuracy": accuracy + wobble * (n - 1), "tasks": 10**6}
                logs.write(policy, votes, n, start=start, events=[logs.vote(1)], **end)
    title, _, cards, policies, *_ = answer_blocks(read_results(logs.folder))
    names = [item.text for item in policies.items]
    return SimpleNamespace(headline=title.text, advice=cards.items, policies=names)


def figures(found):
    return [point.figure for point in found.advice]


def test_the_advice_is_the_least_budget_that_is_clearly_enough(logs):
    found = contents(logs, 0.9, delta=DELTA, fixed=FIXED)
    assert found.headline == "Use delta at 4 votes per task to reach 90.0% accuracy"
    assert figures(found) == ["--policy delta --budget 4", "92.0% accuracy", "Clearly the cheapest"]
    assert "91.9% to 92.1%" in found.advice[1].text
    assert "fixed gets 80.0%" in found.advice[1].text
    assert list(found.policies) == ["delta", "fixed"]

    sections = sections_in(logs.folder)
    assert "at a budget of 4 votes per task" in sections["workers"].text
    (line,) = sections["accuracy"].figures[0].spec["datasets"]["target"]
    assert line == {"score": 0.9, "name": "Target: 90.0%"}


@pytest.mark.parametrize(
    ("target", "wobble", "rival", "expected"),
    [
        (0.99, 0.001, FIXED, ["--policy delta --budget 8", "Short of the target"]),
        (0.9, 0.001, DELTA | {4: 0.91}, ["--policy delta --budget 4", "Enough, but maybe not"]),
        (0.955, 0.02, FIXED, ["--policy delta --budget 8", "It may fall short"]),
        (None, 0.001, FIXED, ["--policy delta --budget 6", "Clearly the best"]),
    ],
)
def test_doubts_are_stated(logs, target, wobble, rival, expected):
    setting, _, sureness = figures(contents(logs, target, wobble=wobble, delta=DELTA, fixed=rival))
    assert setting == expected[0]
    assert sureness.startswith(expected[1])


def test_without_a_price_costs_are_in_votes(tmp_path):
    rows = [(task, worker, task % 2) for task in range(20) for worker in range(5)]
    files = cli_json(
        *("compare", write_votes(tmp_path / "votes.csv", rows), "--out", tmp_path / "out"),
        *("--policy", "fixed", "--policy", "lead", "--replications", 2, "--jobs", 1),
        *("--votes-per-task", 1, "--votes-per-task", 3),
    )
    page = Page((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert "costs are in votes" in page.text
    assert "currency" not in f"{page.text} {page.specs} {files['answer']}"


def test_a_run_that_got_nothing_right_is_counted(logs):
    found = contents(logs, None, wobble=0.25, fixed={2: 0.25})
    assert "The mean of 3 runs, which gave 0.0% to 50.0%" in found.advice[1].text
