import re

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from adaptive.io.loader import load
from adaptive.scenario.sources import load_scenario
from adaptive.supplies.marketplace.crowds.fitted import Fitted
from adaptive.workflows.pilot.fitting import (
    RealJob,
    fitted_values,
    load_log_sd,
    measure_speed,
    measure_visits,
    scenario_of,
)
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.pilot.skill import fit_skill
from tests.support import cli, cli_json, write_votes


def cast_votes(n_tasks, overlap, accuracies, correlation=0.0, decoy=0.0, n_classes=2, seed=0):
    """Drawn here as thresholds on normals, apart from the model's own arithmetic."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(n_tasks) < 0.3).astype(int)
    task = np.repeat(np.arange(n_tasks), overlap)
    worker = rng.random((n_tasks, len(accuracies))).argsort(axis=1)[:, :overlap].ravel()
    shared, own = rng.standard_normal(n_tasks)[task], rng.standard_normal(len(task))
    luck = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
    tempting, stray = rng.integers(1, n_classes, n_tasks), rng.integers(1, n_classes, len(task))
    error = np.where(rng.random(len(task)) < decoy, tempting[task], stray)
    right = luck < norm.ppf(accuracies)[worker]
    return task, worker, (truth[task] + error * ~right) % n_classes, truth


def fitted(votes, n_classes=2):
    return fit_skill(*votes, np.ones(len(votes[3])), n_classes)


def write_pilot(folder, n_tasks=60, overlap=3):
    *columns, truth = cast_votes(n_tasks, overlap, [0.8] * 12)
    votes = write_votes(folder / "pilot.csv", zip(*columns, strict=True))
    return votes, write_votes(folder / "truth.csv", enumerate(truth), "task,truth")


def test_the_fit_finds_the_kinds_of_worker_and_the_class_shares():
    skill = fitted(cast_votes(4000, 5, [0.9] * 30 + [0.5] * 10))
    good = skill.accuracies > 0.7
    assert skill.shares[good].sum() == pytest.approx(0.75, abs=0.02)
    means = [np.average(skill.accuracies[k], weights=skill.shares[k]) for k in (good, ~good)]
    assert means == pytest.approx([0.9, 0.5], abs=0.015)
    assert skill.class_shares == pytest.approx([0.7, 0.3], abs=0.02)
    assert skill.task_correlation.max() < 0.06


def test_the_fit_finds_shared_difficulty_and_tempting_answers():
    skill = fitted(cast_votes(6000, 6, [0.7] * 40, correlation=0.4, decoy=0.6, n_classes=4), 4)
    assert skill.task_correlation[:2] == pytest.approx([0.4, 0.4], abs=0.05)
    assert skill.decoy == pytest.approx(0.6, abs=0.05)


def test_luck_is_not_taken_for_skill():
    skill = fitted(cast_votes(1000, 5, [0.75] * 1000))  # five votes each spread by 0.19
    assert np.cov(skill.accuracies, aweights=skill.shares, ddof=0) ** 0.5 < 0.08


def test_the_fitted_model_matches_the_bivariate_normal():
    model = Fitted(matrices=(((0.8, 0.2), (0.3, 0.7)),), task_correlation=(0.5, 0.0))
    grid = np.repeat((np.arange(4000)[:, None] + 0.5) / 4000, 2, axis=1)
    right = model.probabilities(np.zeros(4000, int), model.task_traits(grid), np.zeros(1), 2)[:, 0]
    both = multivariate_normal(cov=[[1, 0.5], [0.5, 1]], seed=0).cdf([norm.ppf(0.8)] * 2)
    assert (right.mean(), np.mean(right**2)) == pytest.approx((0.8, both), abs=1e-3)


def test_answer_times_split_into_between_and_within_workers():
    rng = np.random.default_rng(0)
    worker = np.repeat(np.arange(2000), 4)
    seconds = 20 * np.exp(rng.normal(0, 0.4, 2000)[worker] + rng.normal(0, 0.9, len(worker)))
    assert measure_speed(worker, seconds) == pytest.approx((20, 0.4, 0.9), rel=0.08)
    assert measure_speed(worker[:5], seconds[:5]) is None


def test_visits_and_pages_are_read_from_the_times():
    # Every ten minutes one of six workers comes, and sends two pages of three, a minute apart.
    visit = np.repeat(np.arange(12), 6)
    visits = measure_visits(visit % 6, visit * 600.0 + np.tile([0, 0, 0, 60, 60, 60], 12))
    assert (visits.per_hour, visits.burstiness) == (6, 0)
    assert (visits.mean_answers, visits.page_size, np.nanmax(visits.seconds)) == (6, 3, 20)
    assert load_log_sd(visit) == 0


def test_a_scenario_is_written_with_an_origin_for_every_value(tmp_path):
    votes, truth = write_pilot(tmp_path, overlap=1)
    out = tmp_path / "job.toml"
    words = ("calibrate", votes, "--truth", truth, "--price", 0.1, "--jobs", 1, "--out", out)
    summary = cli_json(*words)
    # A value of several lines has its comment after the closing bracket.
    text = re.sub(r"\[\n.*?\n\]", "[]", out.read_text(), flags=re.S)
    keys = [line for line in text.splitlines() if re.match(r"\w+ = ", line)]
    assert all(re.search("# (measured|assumed|given)", line) for line in keys[1:])
    origins = summary["origins"]
    assert (origins["tasks.shares"], origins["pools.crowd.price"]) == ("measured", "given")
    assert origins["pools.crowd.visits_per_hour"] == "assumed"
    assert any("pilot is small" in warning for warning in summary["warnings"])
    [check] = summary["check"]
    assert check["simulated"] == pytest.approx(check["replayed"], abs=0.03)
    assert load_scenario(out).pools[0].price == 0.1
    assert "--overwrite" in cli(*words).stderr


def test_without_truth_it_says_what_it_cannot_know(tmp_path):
    pilot = Pilot("pilot", load(write_pilot(tmp_path, 1500, 5)[0]))
    assert ["whole crowd shares" in doubt for doubt in pilot.doubts()] == [True]
    skill = pilot.skill()
    # The fit allows for shared errors, which real crowds make and this one does not.
    assert 0.75 < skill.shares @ skill.accuracies < 0.8


def test_the_crowd_grows_with_the_job(tmp_path):
    pilot = Pilot("pilot", load(write_pilot(tmp_path)[0]))
    scenario = scenario_of(pilot, fitted_values(pilot, RealJob(600)))
    assert (scenario.tasks.count, scenario.pools[0].size) == (600, 120)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(task, w, "a") for task in range(20) for w in "xy"], "every vote is 'a'"),
        ([(task, w, task % 2) for task in range(5) for w in "xy"], "at least 10"),
        ([(task, "x", task % 2) for task in range(20)], "hardly any task has two votes"),
    ],
)
def test_a_pilot_that_shows_nothing_is_refused(rows, message, tmp_path):
    result = cli("calibrate", write_votes(tmp_path / "v.csv", rows), "--out", tmp_path / "s.toml")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "s.toml").exists()
