"""Comparing on a service measure, and comparing teams."""

import csv

import pytest
from scipy import stats

import adaptive
from adaptive.data.errors import InputError
from adaptive.experiments.bounds import bounds
from adaptive.reporting import read_results
from adaptive.reporting.logs.criteria import criterion_named
from adaptive.reporting.render.terminal import render
from adaptive.reporting.report.report import report_document
from tests.supplies.test_service import scenario

ONE, THREE = "fixed(overlap=1)", "fixed(overlap=3)"
P95 = "turnaround_hours.p95"


def team(folder):
    pool = {"size": 3, "wage": 20, "seconds_per_answer": 90, "seconds_log_sd_between": 0.1}
    changes = {"changes": [], "pools": {"day": pool}, "budget": {}, "tasks.count": 120}
    return scenario(folder, **changes)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("teams")


def compared(folder, measure):
    arguments = {"policies": [ONE, THREE], "replications": 4, "measure": measure}
    return adaptive.compare(team(folder), folder / "out", **arguments)


def test_a_lower_turnaround_wins_by_the_paired_t_interval(folder):
    found = compared(folder, "p95")
    with (folder / "out" / "comparison-replications.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    one, three = ([float(r[P95]) for r in rows if r["policy"] == name] for name in (ONE, THREE))
    low, high = stats.ttest_rel(one, three).confidence_interval()
    (gap,) = found["differences"]
    assert (found["measure"], found["lower_is_better"], gap["policy"]) == (P95, True, ONE)
    assert (gap["difference_low"], gap["difference_high"]) == pytest.approx((low, high))
    assert gap["difference"] == pytest.approx((sum(one) - sum(three)) / 4)
    assert gap["clear"] == (high < 0)
    row = next(row for row in found["settings"] if row["policy"] == ONE)
    assert (row[P95], row["votes_per_task"]) == (pytest.approx(sum(one) / 4), None)
    assert "95% done within" in found["answer"]["headline"]


def test_another_measure_needs_no_new_runs(folder):
    compared(folder, "p95")
    found = compared(folder, "by_priority.2.accuracy")
    assert (found["kept_runs"], found["verdicts"][0]["leader"]) == (8, THREE)
    found = compared(folder, None)
    assert (found["kept_runs"], found["measure"]) == (8, "accuracy")
    assert set(adaptive.read_log(folder / "out")["run_finished"]["setting"]) == {
        f"{ONE}, no budget",
        f"{THREE}, no budget",
    }


def test_of_teams_that_are_all_on_time_the_smallest_is_advised(tmp_path):
    job = team(tmp_path).changed(
        {"pools.day.seconds_per_answer": 400, "pools.day.seconds_log_sd_within": 0.1}
    )
    arguments = {"policies": [ONE], "replications": 2, "measure": "on-time"}
    found = adaptive.compare(
        job, tmp_path / "out", sweep={"pools.day.size": [1, 6, 9]}, **arguments
    )
    shares = [row["on_time_share"] for row in found["settings"]]
    assert shares[0] < 0.8
    assert shares[1:] == [1, 1]
    assert "pools.day.size = 6" in found["answer"]["headline"]
    text = render(report_document(read_results(tmp_path / "out")))
    assert "per task" not in text.partition("For researchers")[0]


def test_a_teams_budgets_in_money_stay_apart(tmp_path):
    arguments = {"policies": [ONE], "replications": 2, "money": [50, 100]}
    found = adaptive.compare(team(tmp_path), tmp_path / "out", **arguments)
    assert [(row["money"], row["replications"]) for row in found["settings"]] == [(50, 2), (100, 2)]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("turnaround_p95", P95),
        ("P95 turnaround hours", P95),
        ("turnaround", "turnaround_hours.mean"),
        ("median-turnaround", "turnaround_hours.p50"),
        ("on_time", "on_time_share"),
        ("utilization", "utilisation"),
        ("unserved", "tasks_unserved"),
        ("backlog", "backlog.mean"),
        ("hours", "hours"),
        ("priority.-1.p95", f"by_priority.-1.{P95}"),
    ],
)
def test_spellings(given, name):
    assert criterion_named(given).name == criterion_named(name).name == name


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ("on_tim_share", "Did you mean 'on_time_share'"),
        ("turnaround_hours.p99", "Did you mean 'turnaround_hours.p95'"),
        ("mean", "no such measure"),
        ("on_time_share", "Set tasks.due_hours"),
        ("utilisation", "needs staff"),
        ("by_priority.2.p95", "priorities are: none"),
    ],
)
def test_a_measure_that_the_runs_would_lack_is_refused_first(tmp_path, measure, message):
    with pytest.raises(InputError, match=message):
        adaptive.compare("mixed-difficulty", tmp_path / "out", measure=measure)
    assert not (tmp_path / "out").exists()


def test_the_answer_says_when_pay_draws_nobody(tmp_path):
    job = adaptive.load_scenario("mixed-difficulty", {"tasks.count": 20})
    sweep = {"pools.crowd.price": [1, 100]}
    with pytest.warns(match="pay_elasticity"):
        found = adaptive.compare(job, tmp_path, policies=["fixed"], sweep=sweep, replications=1)
    assert sum("pay_elasticity" in note for note in found["answer"]["cautions"]) == 1


def test_due_times_may_come_from_a_file(tmp_path):
    (tmp_path / "tasks.csv").write_text("arrival_hours,due_hours\n0,5\n1,6\n2,7\n")
    job = team(tmp_path).changed({"tasks": {"arrival_file": str(tmp_path / "tasks.csv")}})
    found = adaptive.compare(job, tmp_path / "out", policies=[ONE], measure="on_time_share")
    assert found["settings"][0]["on_time_share"] == 1


def test_the_theorems_are_refused_for_a_team(tmp_path):
    with pytest.raises(InputError, match="in place of its wage"):
        bounds(team(tmp_path))


def test_precision_is_in_the_measures_unit(tmp_path):
    arguments = {"policies": [ONE, THREE], "precision": 50, "replications": 3}
    found = adaptive.compare(team(tmp_path), tmp_path / "out", measure="backlog", **arguments)
    assert found["precision_reached"]
    with pytest.raises(InputError, match="less than 1"):
        adaptive.compare(team(tmp_path), tmp_path / "other", **arguments)
