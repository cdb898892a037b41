import numpy as np
import pytest

import adaptive
from adaptive.reporting import read_results
from adaptive.reporting.report.accuracy import accuracy_section, limit_rows
from tests.reporting.report.reading import parts_of
from tests.support import scenario

SMALL = {"tasks.count": 40, "policy": "fixed", "pools.crowd.price": 0.1, "platform.fee": 0.25}


def results_of(folder, source, changes):
    adaptive.run(scenario(source, SMALL | changes), folder)
    return read_results(folder)


def test_the_chart_has_the_limit_in_money(tmp_path):
    drawn = parts_of(accuracy_section(results_of(tmp_path, "mixed-difficulty", {})))
    spec = drawn.figures[0].spec
    spent, score = zip(*((r["spent"], r["score"]) for r in spec["datasets"]["limit"]), strict=True)
    assert np.interp(5.97 * 40 * 0.125, spent, score) == pytest.approx(1 - 0.0482, abs=2e-4)
    assert spec["layer"][-1]["mark"]["strokeDash"]
    assert "dashed line" in drawn.text


@pytest.mark.parametrize(
    ("source", "changes", "free"),
    [("prelabelled", {}, 0.9), ("mixed-difficulty", {"tasks.shares": [0.3, 0.7]}, 0.7)],
)
def test_the_limit_starts_from_what_is_known_for_free(tmp_path, source, changes, free):
    rows = limit_rows(results_of(tmp_path, source, changes).settings, 0, 1)
    assert rows[0]["score"] == pytest.approx(free)


@pytest.mark.parametrize(
    "changes",
    [
        {"tasks.classes": 3},
        {"pools.crowd.skill.worker": {"values": [1.0, 0.6]}},
        {"pools.crowd.skill.task": {"low": 0.6, "high": 0.9}},
        {"pools.crowd.skill.spammers": 0.1},
        {"pools.crowd.prices": {"filter": 0.01}},
        {"pools": {"crowd": {"skill": {"worker": 0.8}}, "experts": {"price": 1.0}}},
    ],
)
def test_no_limit_where_it_does_not_hold(tmp_path, changes):
    drawn = parts_of(accuracy_section(results_of(tmp_path, "mixed-difficulty", changes)))
    assert "limit" not in drawn.figures[0].spec["datasets"]
    assert "dashed" not in drawn.text
