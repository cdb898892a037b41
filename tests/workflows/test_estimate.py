import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import adaptive
from adaptive.cli.commands import app

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")

N = 2_000
RNG = np.random.default_rng(0)
CHANCE = RNG.beta(0.6, 1.4, N)  # that a person says yes
MODEL = pd.DataFrame({"task": range(N), "label": np.where(CHANCE > 0.7, "yes", "no")})
MODEL["confidence"] = np.maximum(CHANCE, 1 - CHANCE).round(3)
SAID = np.where(RNG.random(N) < CHANCE, "yes", "no")


def votes_on(tasks):
    return pd.DataFrame({"task": tasks, "worker": "ann", "label": SAID[tasks]})


def share(found, label="yes", group=None):
    [figure] = [e for e in found.estimates if (e.label, e.group) == (label, group)]
    return figure


def stopped_early():
    """One no settles a task, and yes needs a lead of three. So the mean of votes is far too low."""
    rng, rows = np.random.default_rng(1), []
    for task, chance in enumerate(CHANCE):
        lead = 0
        for worker in rng.permutation(9):
            yes = rng.random() < chance
            rows.append((task, f"w{worker}", "yes" if yes else "no", len(rows)))
            if not -1 < (lead := lead + 2 * yes - 1) < 3:
                break
    return pd.DataFrame(rows, columns=["task", "worker", "label", "place"])


STOPPED = stopped_early()


def test_first_votes_are_taken_from_the_rows_or_the_times():
    first = (STOPPED.groupby("task")["label"].first() == "yes").mean()
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(STOPPED["place"], "s")
    timed = STOPPED.assign(created_at=times.astype(str)).sort_values("worker")
    for votes in (STOPPED, timed):
        found = adaptive.estimate(votes.drop(columns="place"))
        assert share(found).value == pytest.approx(first)


@pytest.mark.parametrize("order", ["worker", "label", "shuffled", "reversed"])
def test_votes_whose_order_is_lost_are_reweighted(order):
    votes = STOPPED.assign(shuffled=np.random.default_rng(2).random(len(STOPPED)))
    votes = votes.assign(reversed=-votes["place"]).sort_values(order)[["task", "worker", "label"]]
    naive = (votes["label"] == "yes").groupby(votes["task"]).mean().mean()
    figure = share(found := adaptive.estimate(votes))
    assert found.samples[0].votes_used == "reweighted"
    assert naive < figure.low < CHANCE.mean() < figure.high
    assert figure.value == pytest.approx(CHANCE.mean(), abs=0.02)


@pytest.mark.parametrize("chosen", [MODEL["confidence"] < 0.65, MODEL["label"] == "yes"])
def test_chosen_tasks_are_refused_until_the_draw_is_answered(chosen):
    tasks = np.flatnonzero(chosen)
    with pytest.raises(adaptive.InputError, match=r"no fair sample.*--draw"):
        adaptive.estimate(votes_on(tasks), model=MODEL)
    drawn = adaptive.estimate(votes_on(tasks), model=MODEL, draw=150).drawn
    assert len({*drawn} - {*tasks}) == 150
    found = adaptive.estimate(votes_on([*tasks, *drawn[:70], *drawn[72:]]), model=MODEL)
    assert found.samples[0].basis == "drawn"
    assert 148 < share(found).sampled < 250
    assert share(found).low < CHANCE.mean() < share(found).high


def test_a_draw_exposes_tasks_that_were_chosen_by_a_model_that_is_not_given():
    tasks, listed = np.flatnonzero(CHANCE > 0.5), {"task": range(N)}
    drawn = adaptive.estimate(votes_on(tasks), tasks=listed, draw=100).drawn
    figure = share(adaptive.estimate(votes_on([*tasks, *drawn]), tasks=listed))
    assert figure.low < CHANCE.mean() < figure.high


def test_random_samples_are_not_refused():
    for seed in range(20):
        tasks = np.random.default_rng(seed).choice(N, 60, replace=False)
        assert share(adaptive.estimate(votes_on(tasks), model=MODEL)).sampled == 60


def test_the_few_tasks_left_out_may_have_any_answer():
    tasks = np.argsort(CHANCE)[:1900]
    found, yes = adaptive.estimate(votes_on(tasks), model=MODEL), np.sum(SAID[tasks] == "yes")
    assert found.samples[0].basis == "nearly_all"
    assert share(found).low < yes / N < (yes + 100) / N < share(found).high


def test_known_labels_are_the_target_unless_they_are_corrections():
    votes, expert = votes_on(range(N)), np.where(CHANCE > 0.1, "yes", "no")
    found = adaptive.estimate(votes, known={task: expert[task] for task in range(0, N, 10)})
    assert found.samples[0].target == "known"
    assert CHANCE.mean() < share(found).low < np.mean(expert == "yes") < share(found).high
    wrong = np.flatnonzero(expert != SAID)[:100].tolist()
    found = adaptive.estimate(votes, known={task: expert[task] for task in wrong})
    assert share(found).value == pytest.approx(np.mean(SAID == "yes"))
    assert "no random sample" in found.warnings[-1]


def test_win_rates_count_both_sides_and_half_of_a_tie():
    pairs = [("a", "b", "left"), ("b", "a", "tie"), ("c", "a", "right"), ("a", "c", "right")]
    tasks = pd.DataFrame([*pairs, ("a", "a", "left")] * 10, columns=["left", "right", "label"])
    tasks = tasks.reset_index(names="task").assign(worker="ann")
    found = adaptive.estimate(tasks[["task", "worker", "label"]], tasks=tasks.iloc[:, :3])
    rates = {e.group: e.value for e in found.estimates if e.kind == "win_rate"}
    assert rates == pytest.approx({"a": 0.625, "b": 0.25, "c": 0.5})


def test_groups_may_be_sampled_at_different_rates_or_not_at_all():
    system = np.select([CHANCE > 0.5, CHANCE > 0.01], ["high", "low"], "none")
    tasks = [*np.flatnonzero(system == "high")[:200], *np.flatnonzero(system == "low")[:40]]
    listed = {"task": range(N), "System": system}
    found = adaptive.estimate(votes_on(tasks), model=MODEL, tasks=listed, by="system")
    [gap] = [d for d in found.differences if d.label == "yes"]
    assert (gap.group, gap.other) == ("high", "low")
    assert 0 < gap.low < CHANCE[system == "high"].mean() - CHANCE[system == "low"].mean() < gap.high
    assert share(found, group="none").value is None
    with pytest.raises(adaptive.InputError, match="'System'"):
        adaptive.estimate(votes_on(tasks), tasks=listed, by="team")


def test_a_scale_has_a_mean_and_each_tag_a_share():
    votes = pd.DataFrame({"task": range(4), "worker": "ann", "label": [1, 2, 4, 5]})
    [mean] = adaptive.estimate(votes, ordered=True).estimates
    assert (mean.label, mean.value) == (None, pytest.approx(3))
    with pytest.raises(adaptive.InputError, match="--scale"):
        adaptive.estimate(votes.assign(label=5), ordered=True)
    tagged = votes.assign(label=["rude; spam", "spam", "spam; rude", "spam"])
    found = adaptive.estimate(tagged, reading=adaptive.ReadOptions(tags=True))
    assert [e.value for e in found.estimates if e.label == "yes"] == pytest.approx([0.5, 1])


def test_the_tasks_that_a_precision_needs_bring_about_that_precision():
    drawn = adaptive.estimate(model=MODEL, draw=100).drawn
    found = adaptive.estimate(votes_on(drawn), model=MODEL, precision=0.04)
    assert found.more_needed == len(found.drawn) > 100
    figure = share(adaptive.estimate(votes_on(drawn + found.drawn), model=MODEL))
    assert (figure.high - figure.low) / 2 == pytest.approx(0.04, rel=0.2)


def test_a_runs_folder_gives_its_first_votes(tmp_path):
    changes = {"tasks.count": 200, "policy": "auto", "budget.votes_per_task": 3}
    adaptive.run(adaptive.load_scenario("mixed-difficulty", changes), tmp_path)
    votes = adaptive.read_log(tmp_path)["vote"]
    depth = votes.groupby("task").size().quantile(0.01, interpolation="lower")
    first = votes.groupby("task").head(depth).groupby("task")["label"]
    figure = adaptive.estimate(tmp_path).estimates[0]
    assert figure.value == pytest.approx(first.agg(lambda own: np.mean(own == figure.label)).mean())


def test_the_command_leads_from_no_votes_to_a_page(tmp_path, monkeypatch):
    def command(line):
        return CliRunner().invoke(app, ["estimate", "--model", "model.csv", *line.split()])

    monkeypatch.chdir(tmp_path)
    MODEL.to_csv("model.csv", index=False)
    assert command("").exit_code == 2
    assert command("--draw 80 --out round.csv").exit_code == 0
    votes_on(pd.read_csv("round.csv")["task"]).to_csv("votes.csv", index=False)
    found = json.loads(command("votes.csv --json --level 0.9 --out page.html").stdout)
    assert {*found["estimates"][0]} >= {"question", "group", "label", "value", "low", "high"}
    assert found["samples"][0]["basis"] == "drawn"
    assert "what these annotators would say" in (tmp_path / "page.html").read_text()
    assert command("votes.csv --level 95").exit_code == 2


@pytest.mark.parametrize(("yeses", "words"), [(52, "not clearly ahead"), (80, "commonest answer")])
def test_a_lead_within_the_intervals_names_no_winner(tmp_path, yeses, words):
    labels = np.random.default_rng(0).permutation(["yes"] * yeses + ["no"] * (100 - yeses))
    votes_on(np.arange(100)).assign(label=labels).to_csv(tmp_path / "votes.csv", index=False)
    assert words in CliRunner().invoke(app, ["estimate", str(tmp_path / "votes.csv")]).stdout
