"""`plan` promises nothing that its pilot cannot show, and advises no spending that is needless."""

from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom, binom

import adaptive
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore")

CROWDS = Path(__file__).parents[3] / "shared/crowds"
QUICK = ("--policy", "fixed", "--jobs", 1)
SCENARIO = """format = 1
tasks = {count = 400, classes = ["no", "<i>yes"], shares = [%s, %s]}
platform.page_size = 50
[pools.crowd]
price = 0.5
answers_per_visit = 200
skill = {model = "difficulty", worker = 1.0, task = 0.8}
"""


def words_of(*command):
    """All that stands under the headline."""
    return " ".join(cli(*command).stdout.partition("\n\n")[2].split())


def write_scenario(folder, rare=0.5, models=()):
    keys = 'role = "model"\nshared_errors = 0\nprice = {}\naccuracy = {}\n'
    pools = "".join(f"[pools.m{n}]\n{keys.format(*model)}" for n, model in enumerate(models))
    (folder / "job.toml").write_text(SCENARIO % (1 - rare, rare) + pools)
    return folder / "job.toml"


class Pilot:
    """Three votes on each of 240 tasks, a share `rare` of which are of class 1."""

    def __init__(self, folder, rare=0.5):
        self.folder, self.rng = folder, np.random.default_rng(0)
        self.truth = (self.rng.permutation(240) < 240 * rare).astype(int)
        self.labels = self.truth[:, None] ^ (self.rng.random((240, 3)) < 0.25)
        self.unanimous = np.ptp(self.labels, axis=1) == 0
        rows = [(t, (t + n) % 20, label) for (t, n), label in np.ndenumerate(self.labels)]
        self.votes = write_votes(folder / "pilot.csv", rows)

    def with_truth(self, chosen=slice(None)):
        rows = [(task, self.truth[task]) for task in np.arange(240)[chosen]]
        return self.votes, "--truth", write_votes(self.folder / "truth.csv", rows, "task,truth")

    def model(self, name, right, confidence=0.8):
        rows = zip(range(240), self.truth ^ ~right, np.broadcast_to(confidence, 240), strict=True)
        return "--model", write_votes(self.folder / f"{name}.csv", rows, "task,label,confidence")


@pytest.mark.parametrize("kind", ["easy", "hard", "one class", "where the model is sure"])
@pytest.mark.usefixtures("few_seeds")
def test_truth_that_is_no_random_sample_gets_no_promise(tmp_path, kind):
    pilot = Pilot(tmp_path)
    sure = pilot.rng.uniform(0.5, 1, 240)
    chosen, trait = {
        "easy": (pilot.unanimous, "agreement between votes averages 1.00 on them, and 0.33"),
        "hard": (~pilot.unanimous, "agreement between votes averages 0.33 on them, and 1.00"),
        "one class": (pilot.truth == 1, "the share of votes for"),
        "where the model is sure": (sure > 0.8, "the confidence of llm"),
    }[kind]
    model = pilot.model("llm", pilot.rng.random(240) < sure, sure) if "model" in kind else ()
    plan = cli_json("plan", *pilot.with_truth(chosen), *model, "--accuracy", 0.6, *QUICK)
    assert (plan["reachable"], plan["budget"], plan["accuracy_at_least"]) == (False, None, None)
    assert trait in plan["why_no_accuracy"]


@pytest.mark.usefixtures("few_seeds")
def test_unfair_truth_measures_nothing_in_any_command(tmp_path, monkeypatch):
    monkeypatch.setattr("adaptive.workflows.calibrate.CASES", ())
    pilot, page = Pilot(tmp_path), tmp_path / "plan.html"
    files = pilot.with_truth(pilot.unanimous)
    plan = cli_json("plan", *files, "--budget", 240, *QUICK, "--out", page)
    assert (plan["measure"], plan["accuracy"], plan["accuracy_at_least"]) == (
        "agreement",
        None,
        None,
    )
    assert "no random sample" in page.read_text().partition("<section")[0]
    refused = cli("plan", *files, "--budget", 240, "--certify", "--expert-price", 2, "--price", 1)
    assert (refused.exit_code, "no random sample" in refused.stderr) == (2, True)
    fit = cli_json("calibrate", *files, "--out", tmp_path / "job.toml", "--jobs", 1)
    assert (fit["with_truth"], fit["origins"]["pools.crowd.skill.matrices"]) == (False, "assumed")


def test_random_truth_is_used(tmp_path):
    pilot = Pilot(tmp_path)
    for _ in range(10):
        files = pilot.with_truth(pilot.rng.permutation(240)[:60])
        assert cli_json("plan", *files, "--accuracy", 0.2, *QUICK)["accuracy_at_least"] > 0.2


def test_without_truth_no_budget_is_given_for_an_accuracy(tmp_path):
    asked = ("plan", Pilot(tmp_path).votes, "--accuracy", 0.6, *QUICK)
    assert words_of(*asked).startswith("This pilot cannot show what 60.0% accuracy costs. Without")


def test_the_commonest_class_is_advised_where_it_is_enough(tmp_path):
    pilot, page = Pilot(tmp_path, rare=0.9), tmp_path / "plan.html"
    asked = ("plan", *pilot.with_truth(), "--tasks", 5000, "--accuracy", 0.85)
    plan = cli_json(*asked, "--out", page)
    assert (plan["reachable"], plan["policy"], plan["budget"]) == (True, None, 0)
    assert (plan["do_nothing"]["name"], plan["accuracy"]) == ("1", 0.9)
    exact = betabinom.ppf(0.1, 5000, 216.5, 24.5) / 5000
    assert plan["accuracy_at_least"] == pytest.approx(exact, abs=0.002)
    assert plan["recall"] == {"0": 0, "1": 1}
    assert "<h1>Spend nothing for at least" in page.read_text()
    assert "the label '1' gives an accuracy of 90.0%" in words_of(*asked)


def test_no_budget_is_advised_to_make_up_for_too_few_truths(tmp_path):
    asked = ("plan", *Pilot(tmp_path, rare=0.1).with_truth(), "--tasks", 5000, "--accuracy", 0.88)
    plan = cli_json(*asked, "--price", 0.1, "--certify", "--expert-price", 1)
    assert (plan["budget"], plan["do_nothing"]["may_be_enough"]) == (None, True)
    needed = plan["do_nothing"]["truths_needed"]
    assert betabinom.ppf(0.1, 5000, 0.9 * needed + 0.5, 0.1 * needed + 0.5) >= 0.88 * 5000
    assert plan["certification"]["total_cost"] == plan["certification"]["expected_checks"] > 0
    assert words_of(*asked).startswith("Do not spend yet")


def test_a_pilots_model_is_advised_where_it_is_enough(tmp_path):
    pilot = Pilot(tmp_path)
    model = pilot.model("llm", np.arange(240) >= 24)
    plan = cli_json("plan", *pilot.with_truth(), *model, "--accuracy", 0.8)
    assert (plan["budget"], plan["do_nothing"]["name"], plan["accuracy"]) == (0, "llm", 0.9)


def test_a_pilots_models_are_also_tried_together(tmp_path):
    pilot = Pilot(tmp_path)
    models = [word for n in range(3) for word in pilot.model(f"m{n}", np.arange(240) % 4 != n)]
    plan = cli_json("plan", *pilot.with_truth(), *models, "--accuracy", 0.9)
    assert (plan["budget"], plan["do_nothing"]["source"], plan["accuracy"]) == (0, "models", 1)


@pytest.mark.parametrize(
    ("rare", "models", "changes", "source", "accuracy"),
    [
        (0.9, [], {}, "class", 0.9),
        (0.5, [(0, 0.9), (0.1, 0.99)], {}, "model", 0.9),
        (0.5, [(0, 0.9)], {"gold.questions": 20}, "model", 0.9),
        (0.5, [], {"tasks.prelabel_accuracy": 0.9}, "prelabels", 0.9),
        (0.5, [(0, 0.8)] * 3, {}, "models", 0.927),  # the mean of three normal signals
    ],
)
def test_a_scenario_that_needs_no_spending(tmp_path, rare, models, changes, source, accuracy):
    plan = adaptive.plan(write_scenario(tmp_path, rare, models), accuracy=0.85, changes=changes)
    assert (plan.budget, plan.summary["do_nothing"]["source"]) == (0, source)
    assert plan.accuracy == pytest.approx(accuracy, abs=0.015)
    exact = binom.ppf(0.1, 400, plan.accuracy) / 400
    assert plan.accuracy_at_least == pytest.approx(exact, abs=0.003)


def test_a_budget_that_buys_less_than_nothing_is_not_spent(tmp_path):
    asked = ("plan", write_scenario(tmp_path, rare=0.1), "--budget", 200, *QUICK)
    plan = cli_json(*asked)
    assert (plan["budget"], plan["accuracy"]) == (0, 0.9)
    assert plan["tried"][0]["accuracy"] == pytest.approx(0.8, abs=0.02)
    assert words_of(*asked).startswith("Spend nothing: no policy")


@pytest.mark.parametrize("changes", [(), ("--set", "budget.max_tasks_per_worker=400")])
def test_a_plan_gives_each_classs_recall_and_the_do_nothing_figure(tmp_path, changes):
    source, page = write_scenario(tmp_path, rare=0.4), tmp_path / "plan.html"
    skill = 'skill = {model = "fitted", matrices = [[[0.9, 0.1], [0.3, 0.7]]]}'
    source.write_text(source.read_text().rpartition("skill")[0] + skill)
    plan = cli_json("plan", source, "--budget", 200, *QUICK, *changes, "--out", page)
    assert (plan["rounds"] is None) == bool(changes)
    assert plan["recall"] == pytest.approx({"no": 0.9, "<i>yes": 0.7}, abs=0.03)
    html = page.read_text()
    assert "an accuracy of 60.0%" in html
    assert f">{plan['recall']['<i>yes']:.1%}<" in html
    assert ("<i>yes" in html, escape("<i>yes") in html) == (False, True)


@pytest.mark.usefixtures("few_seeds")
def test_a_pilots_recall_is_that_of_its_votes(tmp_path):
    pilot = Pilot(tmp_path, rare=0.3)
    words = words_of("plan", *pilot.with_truth(), "--budget", 720, *QUICK)
    right = pilot.labels.mean(axis=1).round() == pilot.truth
    common, rare = (right[pilot.truth == label].mean() for label in (0, 1))
    assert f"0 {common:.1%} 100.0%" in words
    assert f"1 {rare:.1%} 0.0%" in words
    assert "gives an accuracy of 70.0%" in words


def test_an_expert_who_is_cheaper_than_a_vote_is_refused(tmp_path):
    asked, pilot = ("--accuracy", 0.2, "--certify", "--expert-price"), Pilot(tmp_path).with_truth()
    for words, message in [
        ((write_scenario(tmp_path), *asked, 0.4), "less than the 0.5 that a vote costs"),
        ((*pilot, "--price", 2, *asked, 1), "less than the 2 that a vote costs"),
        ((*pilot, *asked, 5), "no prices. Add --price"),
    ]:
        result = cli("plan", *words)
        assert (result.exit_code, message in result.stderr.splitlines()[-1]) == (2, True)
    assert cli_json("plan", tmp_path / "job.toml", *asked, 0.5)["certification"]


@pytest.mark.usefixtures("few_seeds")
def test_a_deadline_is_not_judged_at_a_guessed_pace(tmp_path):
    asked = ("plan", *Pilot(tmp_path).with_truth(), "--budget", 240, "--deadline", "1m", *QUICK)
    plan = cli_json(*asked)
    assert (plan["budget"], plan["hours"], plan["deadline_hours"]) == (240, None, None)
    assert any("deadline was not checked" in warning for warning in plan["warnings"])
    assert cli_json(*asked, "--set", "pools.crowd.visits_per_hour=5")["fastest"]


def test_fitted_features_are_not_taken_for_a_free_model(tmp_path):
    source = write_scenario(tmp_path, models=[(0, 0.9)])
    source.write_text(source.read_text().replace("m0", "from-features"))
    with pytest.raises(adaptive.InputError, match="Plan from the pilot with --features"):
        adaptive.plan(source, accuracy=0.8)


@pytest.mark.skipif(not CROWDS.exists(), reason="needs the real vote sets")
def test_real_pilots():
    votes, truth = (pd.read_csv(CROWDS / "dog" / name) for name in ("label.csv", "truth.csv"))
    votes = votes[votes["item"] < 200]
    lead = votes.groupby("item")["label"].agg(lambda labels: labels.value_counts().max())
    easy = truth[truth["item"].map(lead) >= 8]
    plan = adaptive.plan(votes, truth=easy, accuracy=0.85, policies=["fixed"], jobs=1)
    assert (plan.budget, "no random sample" in plan.summary["why_no_accuracy"]) == (None, True)

    folder = CROWDS / "product"
    plan = adaptive.plan(folder / "label.csv", truth=folder / "truth.csv", accuracy=0.85)
    assert (plan.budget, plan.accuracy) == (0, pytest.approx(0.878, abs=0.001))
