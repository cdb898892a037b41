import re
from html import escape

import numpy as np
import pytest
from scipy.stats import betabinom, binom

import adaptive
from adaptive.workflows.planning.forecast import SEEDS
from adaptive.workflows.planning.model import ScaleModel
from tests.support import cli, cli_json, scenario, summary_of, write_votes

# Every vote is right four times in five, so a majority's accuracy is binomial.
PLAIN = """format = 1
[tasks]
count = 200
[platform]
page_size = 50
[pools.crowd]
price = 0.5
answers_per_visit = 200
[pools.crowd.skill]
model = "difficulty"
worker = 1.0
task = 0.8
"""
MODEL = 'role = "model"\nprice = 0\n'


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain.toml").write_text(PLAIN)
    return ("plan", tmp_path / "plain.toml", "--jobs", 1, "--policy", "fixed")


def words_of(*command):
    """All that stands under the headline."""
    return " ".join(cli(*command).stdout.partition("\n\n")[2].split())


def chance_of(target, overlap, tasks=200):
    return binom.sf(np.ceil(target * tasks) - 1, tasks, binom.sf(overlap // 2, overlap, 0.8))


def test_the_plan_is_the_cheapest_that_works_nine_times_in_ten(plain):
    plan = cli_json(*plain, "--policy", "lead", "--accuracy", 0.93)
    assert chance_of(0.93, 5) < 0.9 < chance_of(0.93, 7)
    assert 5 < plan["fixed"]["votes_per_task"] <= 7.5
    assert (plan["policy"], plan["confirmation"]["confirmed"]) == ("lead", True)
    assert plan["budget"] == pytest.approx(plan["votes_per_task"] * 200 * 0.5)
    assert plan["saving"] == pytest.approx(1 - plan["cost"] / plan["fixed"]["cost"])
    low, high = plan["intervals"]["saving"]
    assert low <= plan["saving"] <= high

    others = ScaleModel(scenario(plain[1], {}))

    def share_that_succeed(money, seeds=20):
        runs = others.runs("lead", range(1000, 1000 + seeds), money / 100)
        return np.mean([run.accuracy >= 0.93 for run in runs])

    assert share_that_succeed(plan["budget"], 40) >= 0.8
    least, most = plan["intervals"]["cost"]
    assert share_that_succeed(least) < 0.25 < 0.75 < share_that_succeed(most)
    assert most < 1.75 * least
    # Fixed nearly always needs 3 to 7 votes, or 300 to 700, and about 5 in a typical job.
    assert chance_of(0.93, 3) < 0.1 < 0.99 < chance_of(0.93, 7)
    assert 1 - most / 300 < low < 1 - most / 500
    assert 1 - least / 500 - 0.1 < high < 1 - least / 700


def test_a_budget_gets_the_accuracy_that_it_buys(plain):
    plan = cli_json(*plain, "--budget", 300)
    assert (plan["votes_per_task"], plan["cost"]) == (3, 300)
    assert plan["accuracy"] == pytest.approx(binom.sf(1, 3, 0.8), abs=0.015)
    assert plan["accuracy_at_least"] == plan["target_accuracy"]
    assert 0.88 < chance_of(plan["accuracy_at_least"], 3) < 0.995
    right, (low, high) = binom(200, binom.sf(1, 3, 0.8)), plan["intervals"]["accuracy"]
    assert 0.01 < right.cdf(round(200 * low)) < 0.2
    assert 0.01 < right.sf(round(200 * high) - 1) < 0.2
    assert "Use fixed with a budget of 300.00" in words_of(*plain, "--budget", 300)


def test_a_failed_confirmation_is_reported_and_not_tried_again(plain, monkeypatch):
    fresh, usual = [], ScaleModel.runs

    def unlucky(model, policy, seeds, votes):
        runs = usual(model, policy, seeds, votes)
        if set(seeds).isdisjoint(SEEDS):
            fresh.append(votes)
            return [run._replace(accuracy=run.accuracy - 0.2) for run in runs]
        return runs

    monkeypatch.setattr(ScaleModel, "runs", unlucky)
    plan = cli_json(*plain, "--accuracy", 0.85)
    assert fresh == [plan["votes_per_task"]]
    assert (plan["confirmation"]["successes"], plan["confirmation"]["confirmed"]) == (0, False)
    page = plain[1].with_suffix(".html")
    assert words_of(*plain, "--accuracy", 0.85, "--out", page).startswith("This plan failed its")
    assert "failed its check</h1>" in page.read_text()


def test_a_target_beyond_the_crowd_gets_the_ceiling(plain):
    misled = "pools.crowd.skill.task={values=[0.9, 0.1], shares=[0.8, 0.2]}"
    words = (*plain, "--accuracy", 0.95, "--set", misled, "--set", "budget.max_votes_per_task=9")
    plan = cli_json(*words)
    assert (plan["reachable"], plan["policy"]) == (False, None)
    assert plan["ceiling"]["accuracy"] == pytest.approx(0.8, abs=0.03)
    assert "No price would be enough" in words_of(*words)


def test_a_deadline_rules_out_what_is_too_slow(plain):
    plan = cli_json(*plain, "--accuracy", 0.85, "--deadline", "2m")
    assert (plan["reachable"], plan["deadline_hours"]) == (False, pytest.approx(1 / 30))
    assert plan["fastest"]["hours"] > plan["deadline_hours"]


def test_a_scale_model_gives_the_cost_and_time_of_the_whole_job():
    changes = {"tasks.count": 12_000, "policy": "fixed", "budget.votes_per_task": 3}
    whole = summary_of("mixed-difficulty", changes)
    model = ScaleModel(scenario("mixed-difficulty", changes))
    runs = model.runs("fixed", range(4), 3)
    assert {run.cost for run in runs} == {whole["spent"]}
    assert np.mean([run.hours for run in runs]) == pytest.approx(whole["duration"] / 3600, rel=0.3)


def test_the_saving_is_split_between_weighing_and_choosing(plain):
    uneven = {"pools.crowd.size": 20, "pools.crowd.answers_per_visit": 20}
    uneven["pools.crowd.skill.worker"] = {"values": [0.5, 1.0], "shares": [0.4, 0.6]}
    uneven["pools.crowd.skill.task"] = 0.95
    plan = adaptive.plan(plain[1], accuracy=0.88, policies=["auto"], changes=uneven, jobs=1)
    fixed, weighed = (plan.summary[name]["cost"] for name in ("fixed", "weighed_fixed"))
    assert plan.cost < weighed < fixed
    assert plan.summary["saving_over_weighed_fixed"] == pytest.approx(1 - plan.cost / weighed)


@pytest.mark.usefixtures("few_seeds")
def test_a_job_that_next_cannot_run_is_planned_vote_by_vote(plain):
    rounds = cli_json(*plain[:-1], "lead", "--budget", 220)["rounds"]
    assert rounds == [200, 100, 100, 40]
    with_gold = cli_json(*plain, "--tasks", 30, "--budget", 33, "--set", "gold.questions=20")
    assert with_gold["rounds"] is None


def test_the_page_has_the_plans_figures_and_keeps_names_as_text(plain, tmp_path):
    page, source = tmp_path / "plan.html", tmp_path / "<i>job.toml"
    source.write_text(PLAIN.replace("pools.crowd", 'pools."<b>c"') + '[pools."<u>m"]\n' + MODEL)
    asked = ("plan", source, *plain[2:], "--budget", 300, "--out", page)
    promise, html = cli_json(*asked)["accuracy_at_least"], page.read_text()
    assert f"<h1>A budget of 300.00 for at least {promise:.1%} accuracy</h1>" in html
    for name in ("<i>job.toml", "<b>c", "<u>m"):
        assert (name in html, escape(name) in html) == (False, True)
    assert "--overwrite" in cli(*asked).stderr
    assert "must end in .html" in cli(*asked[:-1], tmp_path / "plan.pdf").stderr


def write_pilot(folder, overlap, *, tasks=100, misled=0, truths=None, job=1000):
    """Votes are right four times in five, except on the first `misled` tasks, where none is."""
    rng = np.random.default_rng(0)
    rows = [
        (task, (task + n) % 40, task % 2 ^ int(task < misled or rng.random() < 0.2))
        for task in range(tasks)
        for n in range(overlap)
    ]
    truth = [(task, task % 2) for task in range(tasks)][:truths]
    files = [write_votes(folder / "pilot.csv", rows), "--truth"]
    files += [write_votes(folder / "truth.csv", truth, "task,truth")]
    by_majority = np.array(rows)[:, 2].reshape(tasks, -1).mean(axis=1).round()
    return (*files, "--tasks", job, "--jobs", 1), np.mean(by_majority == np.arange(tasks) % 2)


def test_a_promise_from_a_pilot_is_the_exact_bound_of_its_truths(tmp_path):
    pilot, right = write_pilot(tmp_path, 5, misled=15)
    plan = cli_json("plan", *pilot, "--budget", 6000, "--policy", "fixed")
    assert plan["accuracy"] == plan["pilot"]["ceiling"] == pytest.approx(right)
    # An even prior, 100 tasks seen, and 1,000 to come.
    exact = betabinom.ppf(0.1, 1000, 100 * right + 1, 100 * (1 - right) + 1) / 1000
    assert plan["accuracy_at_least"] == pytest.approx(exact, abs=0.01)
    assert plan["includes_pilot_error"]


def test_nothing_is_promised_above_what_the_pilots_votes_give(tmp_path):
    pilot, right = write_pilot(tmp_path, 3, tasks=400)
    asked = ("plan", *pilot, "--accuracy", round(right + 0.01, 3), "--policy", "fixed")
    plan = cli_json(*asked)
    assert (plan["reachable"], plan["accuracy_at_least"]) == (False, None)
    assert 3 < plan["ceiling"]["beyond_the_pilot"]["votes_per_task"] < 7
    assert "no real votes bear that out" in words_of(*asked)


def test_a_rival_is_shown_as_it_is_forecast_by_itself(tmp_path):
    pilot, _ = write_pilot(tmp_path, 3, tasks=200, job=200)
    asked, rival = ("plan", *pilot, "--budget", 600), "fixed"
    alone = cli_json(*asked, "--policy", rival)
    beside = cli_json(*asked, "--policy", "auto", "--policy", rival)
    shown = next(row for row in beside["tried"] if row["policy"] == rival)
    assert shown["accuracy"] == pytest.approx(alone["accuracy"], abs=0.005)
    assert "models" not in words_of(*asked, "--policy", "auto")


@pytest.mark.usefixtures("few_seeds")
def test_policies_that_do_the_same_get_the_same_promise(tmp_path):
    pilot, _ = write_pilot(tmp_path, 3, job=200)
    first, second = (
        cli_json("plan", *pilot, "--budget", 600, "--policy", policy)["accuracy_at_least"]
        for policy in ("fixed", "fixed(estimator=majority)")
    )
    assert first == pytest.approx(second, abs=1e-9)


def test_part_of_a_round_takes_the_time_that_fresh_runs_take(plain):
    plan = cli_json(*plain, "--budget", 20)
    low, high = plan["intervals"]["hours"]
    assert low <= plan["hours"] <= high
    assert plan["tried"][0]["hours"] == pytest.approx(plan["hours"], rel=0.05)


def test_a_target_that_a_model_meets_alone_is_said_to_need_no_votes(plain):
    plain[1].write_text(f"{PLAIN}[pools.llm]\n{MODEL}accuracy = 0.9\n")
    words = words_of(*plain[:-1], "auto", "--accuracy", 0.7)
    assert words.startswith("Spend nothing: 70.0% accuracy needs no votes")
    assert "Saving" not in words


def test_a_small_pilot_is_told_how_many_truths_would_do(tmp_path):
    pilot, right = write_pilot(tmp_path, 1, tasks=40)
    asked = ("plan", *pilot, "--accuracy", right - 0.04, "--policy", "fixed")
    needed = cli_json(*asked)["pilot"]["truths_needed"]
    by_normal = 1 / ((0.04 / 1.28) ** 2 / (right * (1 - right)) - 1 / 1000)
    assert by_normal <= needed <= 2 * by_normal
    assert f"it has 40 truths. About {needed} would" in words_of(*asked)


@pytest.mark.usefixtures("few_seeds")
def test_a_bare_pilot_gets_agreement_and_no_money_or_time(tmp_path):
    (votes, _, _, *job), _ = write_pilot(tmp_path, 3)
    asked = ("plan", votes, *job, "--budget", 2000, "--policy", "fixed")
    plan, words = cli_json(*asked), words_of(*asked)
    assert (plan["measure"], plan["accuracy_at_least"]) == ("agreement", None)
    assert 0.5 < plan["agreement_at_least"] < plan["agreement"]
    assert (plan["recall"], plan["do_nothing"]["recall"]) == (None, {})
    assert min(plan["agreement_by_label"].values()) > 0.5
    assert (plan["accuracy"], plan["hours"]) == (None, None)
    assert "agreement will be at least" in words
    assert "a budget of 2,000 votes" in words
    assert not re.search(r"Time|hours|minutes|\d\.00|Mean accuracy", words)
    assert "a budget of 2,000.00" in words_of(*asked, "--price", 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "either --accuracy"),
        (("--accuracy", 95), "such as 0.95"),
        (("--accuracy", "nan"), "such as 0.95"),
        (("--budget", 0), "above 0"),
        (("--budget", 5, "--deadline", "Friday"), "span of time"),
        (("--budget", 5, "--policy", "atuo"), "auto"),
    ],
)
def test_a_bad_question_is_refused(plain, words, message):
    result = cli(*plain, *words)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_plans_page_has_one_figure_for_each_thing(plain):
    question = (*plain, "--policy", "lead", "--policy", "entropy", "--accuracy", 0.93)
    plan, text = cli_json(*question), " ".join(words_of(*question).split())
    (own,) = (way for way in plan["tried"] if way["policy"] == plan["policy"])
    assert (own["hours"], own["cost"]) == (plan["hours"], plan["cost"])
    assert own["at_least"] == plan["accuracy_at_least"]
    assert f"Accuracy {plan['accuracy']:.1%} at least {plan['accuracy_at_least']:.1%} " in text
    assert plan["hours"] <= plan["hours_at_most"]
    assert plan["intervals"]["saving"][0] <= plan["saving_at_least"] <= plan["saving"]
    assert "A vote is taken to cost 0.5," in text
    assert "relies on" not in text
    for way in plan["tried"]:
        if way["at_least"] < 0.93:
            assert re.search(rf"{way['at_least']:.1%} \S+ \w+ cannot promise 93.0%", text)


def test_a_plan_names_the_model_that_it_relies_on(plain):
    model = "pools.net={role='model', price=0, accuracy=0.7}"
    text = " ".join(words_of(*plain, "--set", model, "--policy", "auto", "--budget", 100).split())
    assert "The plan relies on the answers of the model 'net'" in text
