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
    # fixed's error goes from 15% at 6 to 8% at 8, so it is 10% at 7.22. delta spends 4.
    assert figures(found) == [
        *("--policy delta --budget 4", "92.0% accuracy", "About 45%", "Clearly the cheapest")
    ]
    assert "fixed needs about 7.22" in found.advice[2].text
    assert "91.9% to 92.1%" in found.advice[1].text
    assert "fixed gets 80.0%" in found.advice[1].text
    assert list(found.policies) == ["delta", "fixed"]

    sections = sections_in(logs.folder)
    assert "delta spends 4.00, which saves about 45%" in sections["target"].text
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
    setting, *_, sureness = figures(contents(logs, target, wobble=wobble, delta=DELTA, fixed=rival))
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


@pytest.mark.parametrize(
    ("target", "rival", "saving"),
    [
        (None, FIXED | {8: 0.95}, ["About 25%"]),  # delta gets 95% at 6
        (0.94, FIXED, ["At least 25%"]),
        (0.99, FIXED, []),
        (0.9, {2: 0.7, 4: 0.9, 6: 0.95, 8: 0.96}, ["About 0%"]),
    ],
)
def test_the_saving_is_that_of_the_budget_advised(logs, target, rival, saving):
    assert figures(contents(logs, target, delta=DELTA, fixed=rival))[2:-1] == saving


@pytest.mark.parametrize("target", [None, 0.9])
@pytest.mark.parametrize(("second", "verdict"), [(-0.1, "was clearly the"), (-1e-4, "cannot sep")])
def test_a_sweep_is_advised_at_its_best_value(logs, target, second, verdict):
    for size, bonus in {5: -0.2, 10: 0, 20: second}.items():
        for n in range(3):
            for votes, accuracy in DELTA.items():
                comparison = {"target": target, "replication": n, "sweep": {"page": size}}
                score = accuracy + bonus + 0.001 * ((n + size) % 3 - 1)
                end = {"spent": votes, "accuracy": score, "tasks": 10**6}
                logs.write("delta", votes, n, start={"comparison": comparison}, **end)
    title, _, cards, *_ = answer_blocks(read_results(logs.folder))
    assert "with page = 10" in title.text
    assert cards.items[0].figure.endswith("--set page=10")
    assert verdict in cards.items[-1].text
    table = sections_in(logs.folder)["sweep"].table
    assert [row[0] for row in table[1:]] == ["page = 10", "page = 20", "page = 5"]
    assert table[3][-1].startswith("more than 8" if target else "20.00 (")
