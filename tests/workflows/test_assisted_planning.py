"""`calibrate` and `plan` with models, on a pilot that was simulated from known settings."""

import numpy as np
import pytest

import adaptive
from adaptive.scenario.sources import load_scenario
from adaptive.workflows import calibrate as calibration
from tests.support import cli, cli_json, events_of, named, write_votes

pytestmark = pytest.mark.filterwarnings("ignore")

SHARED = {"role": "model", "price": 0, "shared_errors": 0.7, "shared_with_crowd": 0.5}
SKILL = {"model": "fitted", "matrices": [[[0.75, 0.25], [0.25, 0.75]]]}
WORLD = {
    "policy": "fixed",
    "tasks": {"count": 2500},
    "budget": {"votes_per_task": 3},
    "pools": {
        "crowd": {"size": 30, "skill": {**SKILL, "task_correlation": [0.4, 0.4]}},
        "bold": {**SHARED, "accuracy": 0.85, "overconfidence": 3},
        "bare": {**SHARED, "accuracy": 0.7, "labels_only": True},
    },
}


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    folder, events = tmp_path_factory.mktemp("pilot"), events_of(WORLD)
    votes = [(e["task"], e["worker"], e["label"]) for e in named(events, "vote")]
    write_votes(folder / "votes.csv", votes)
    truth = [(e["task"], e["truth"]) for e in named(events, "task_arrived")]
    write_votes(folder / "truth.csv", truth, "task,truth")
    for model, file in (("bold", "bold-4.1.csv"), ("bare", "bare.csv")):
        answers = [e for e in named(events, "model_answer") if e["model"] == model]
        rows = [(e["task"], *e["probabilities"]) for e in answers]
        write_votes(folder / file, rows, "task,p_0,p_1")
    noise = np.random.default_rng(0).standard_normal((600, 2))
    rows = [(task, x + 2 * int(y), z) for (task, y), (x, z) in zip(truth, noise, strict=False)]
    write_votes(folder / "features.csv", rows, "task,x,z")
    write_votes(folder / "small.csv", [vote for vote in votes if int(vote[0]) < 600])
    return folder


@pytest.fixture(autouse=True)
def _one_quick_check(monkeypatch):
    monkeypatch.setattr(calibration, "CASES", ())
    monkeypatch.setattr(calibration, "_SCORED_TASKS", 2000)


def test_calibrate_finds_the_models_settings_again(pilot, tmp_path):
    models = ("--model", pilot / "bold-4.1.csv", "--model", pilot / "bare.csv")
    files = (pilot / "votes.csv", "--truth", pilot / "truth.csv", "--out", tmp_path / "job.toml")
    summary = cli_json("calibrate", *files, *models, "--jobs", 1)
    bold, bare = load_scenario(tmp_path / "job.toml").model_pools
    assert (bold.name, bold.price, bare.labels_only) == ("bold-4-1", 0, True)
    assert summary["origins"]["pools.bare.price"] == "assumed"
    assert (bold.accuracy, bare.accuracy) == pytest.approx((0.85, 0.7), abs=0.025)
    assert bold.overconfidence == pytest.approx(3, rel=0.2)
    assert (bold.shared_errors, bare.shared_errors) == pytest.approx((0.7, 0.7), abs=0.08)
    assert (bold.shared_with_crowd, bare.shared_with_crowd) == pytest.approx((0.5, 0.5), abs=0.2)
    [row] = summary["check"]
    assert row["replayed"] > 0.82  # one vote alone gets 0.75
    assert row["simulated"] == pytest.approx(row["replayed"], abs=0.03)


def test_features_are_fitted_as_one_more_model(pilot):
    files = {"truth": pilot / "truth.csv", "features": pilot / "features.csv"}
    fit = adaptive.calibrate(pilot / "small.csv", **files, jobs=1)
    [pool] = fit.scenario.model_pools
    assert pool.name == "from-features"
    assert pool.accuracy == pytest.approx(0.841, abs=0.04)  # classes two deviations apart


def test_known_labels_help_to_infer_the_others(pilot):
    known = dict.fromkeys(map(str, range(300)), "1")
    labels = adaptive.calibrate(pilot / "small.csv", known=known, jobs=1).pilot
    vouched = np.isin(labels.table.tasks, [*known])
    assert {labels.table.classes[label] for label in labels.labels()[vouched]} == {"1"}


def test_a_model_must_cover_some_of_the_pilot(pilot, tmp_path):
    few = write_votes(tmp_path / "few.csv", [(0, 1), (1, 0)], "task,label")
    with pytest.raises(adaptive.InputError, match="few: covers 2 of the tasks"):
        adaptive.calibrate(pilot / "small.csv", model=few, jobs=1)


@pytest.mark.usefixtures("few_seeds")
def test_plan_says_how_to_split_the_money():
    asked = ("plan", "assisted", "--tasks", 20, "--budget", 1.4, "--policy", "threshold")
    asked += ("--set", "budget.max_votes_per_task=1", "--jobs", 1)
    split = {pool.pop("name"): pool for pool in cli_json(*asked)["split"]}
    assert split == {
        "crowd": {"role": "crowd", "answers": 0, "cost": 0},
        "experts": {"role": "expert", "answers": 2, "cost": pytest.approx(1.2)},
        "cheap-model": {"role": "model", "answers": 0, "cost": 0},
        "dear-model": {"role": "model", "answers": 20, "cost": pytest.approx(0.2)},
    }


def test_a_scenario_takes_no_model_file(pilot):
    result = cli("plan", "assisted", "--budget", 1, "--model", pilot / "bare.csv")
    assert (result.exit_code, "--model is for vote files" in result.stderr) == (2, True)
