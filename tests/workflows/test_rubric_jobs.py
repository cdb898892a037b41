"""`inspect`, `aggregate` and `next` on ratings, tags and several questions."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

import adaptive
from adaptive import InputError
from tests.support import cli

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LEANS = {"ann": -0.7, "bo": 0, "cy": 0, "di": 0.7}
TASKS = [f"t{n}" for n in range(60)]
RNG = np.random.default_rng(0)
TRUTH = pd.DataFrame(
    [(task, name, RNG.integers(1, 6)) for task in TASKS for name in ("style", "facts")],
    columns=["task", "question", "label"],
)


def rated(people=3):
    rng, names = np.random.default_rng(1), [*LEANS]
    rows = [
        (task, question, who, int(np.clip(round(right + LEANS[who] + rng.normal(0, 0.5)), 1, 5)))
        for task, question, right in TRUTH.values
        for who in np.roll(names, int(task[1:]))[:people].tolist()
    ]
    return pd.DataFrame(rows, columns=["task", "question", "worker", "label"])


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


def rows_of(path):
    with path.open(newline="") as file:
        return [*csv.DictReader(file)]


def interval_alpha(votes):
    """By its definition, over every pair."""
    units = [own.to_numpy(float) for _, own in votes.groupby("task").label]
    every = np.concatenate(units)
    within = sum(((own[:, None] - own) ** 2).sum() / (len(own) - 1) for own in units)
    return 1 - within / (((every[:, None] - every) ** 2).sum() / (len(every) - 1))


def test_every_question_is_labelled_and_scored(tmp_path):
    votes, out = saved(rated(), tmp_path / "votes.csv"), tmp_path / "labels.csv"
    flags = ["--truth", saved(TRUTH, tmp_path / "truth.csv"), "--workers", tmp_path / "w.csv"]
    found = json.loads(cli("aggregate", votes, "--ordered", "--out", out, "--json", *flags).stdout)
    labels = pd.read_csv(out)
    assert [*labels] == ["task", "question", "label", "confidence", "votes", "score", "low", "high"]
    assert (found["votes"], found["tasks"], len(labels)) == (180, 60, 120)
    assert (labels.low <= labels.high).all()
    both = labels.merge(TRUTH, on=["task", "question"], suffixes=("", "_true"))
    parts = {name: both[both.question == name] for name in ("style", "facts")}
    for figures, own in [(found, both), *((found["by_question"][n], p) for n, p in parts.items())]:
        assert figures["accuracy"] == pytest.approx((own.label == own.label_true).mean())
        assert figures["within_one"] == pytest.approx(
            ((own.label - own.label_true).abs() < 2).mean()
        )
        error = ((own.score - own.label_true) ** 2).mean() ** 0.5
        assert figures["rmse"] == pytest.approx(error, abs=1e-3)
    workers = pd.read_csv(tmp_path / "w.csv", index_col="worker")
    assert workers.votes.tolist() == [45] * 4
    assert workers.lean["ann"] < -0.3
    assert workers.lean["di"] > 0.3


@pytest.mark.parametrize("job", [adaptive.inspect, adaptive.aggregate])
def test_alpha_is_of_the_kind_that_was_declared(job):
    votes = rated()
    style = votes[votes.question == "style"].drop(columns="question")
    alpha = pytest.approx(interval_alpha(style))
    own = job(votes, ordered=True).summary["by_question"]["style"]
    assert (own["krippendorff_alpha"], own["alpha_kind"]) == (alpha, "interval")
    plain = job(style).summary
    hint = {"krippendorff_alpha": alpha, "alpha_kind": "interval", "flag": "--ordered"}
    assert plain["if_ordered"] == hint
    assert "alpha_kind" not in plain
    assert plain["krippendorff_alpha"] < 0.5
    assert "if_ordered" not in job(style.assign(label=style.label % 2)).summary


def test_the_flag_that_is_named_for_words_declares_their_scale(tmp_path):
    words = dict(enumerate(["Never", "Rarely", "Sometimes", "Often", "Always"], 1))
    votes = rated().query("question == 'style'").drop(columns="question")
    path = saved(votes.assign(label=votes.label.map(words)), tmp_path / "votes.csv")
    scale = ",".join(words.values())
    assert scale in "".join(cli("inspect", path).stdout.split())
    hint = adaptive.inspect(path).summary["if_ordered"]
    found = json.loads(cli("inspect", path, "--scale", scale, "--json").stdout)
    assert found["alpha_kind"] == hint["alpha_kind"] == "ordinal"
    assert found["krippendorff_alpha"] == pytest.approx(hint["krippendorff_alpha"])


def test_a_frame_keeps_its_own_ids_and_each_rows_probabilities_add_up():
    votes = rated().assign(task=lambda own: own.task.str[1:].astype(int))
    frame = adaptive.aggregate(votes, ordered=True).to_frame(probabilities=True)
    assert frame.task.tolist()[:4] == [0, 0, 1, 1]
    assert set(frame.label) <= {1, 2, 3, 4, 5}
    assert frame.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)


def tagged(tmp_path):
    ticks = [["rude", "spam, or ads"], [], ["rude"]] * 4
    rows = [(f"t{n}", who, json.dumps(own)) for n, own in enumerate(ticks) for who in "abc"]
    frame = pd.DataFrame(rows, columns=["task", "worker", "label"])
    return saved(frame, tmp_path / "votes.csv"), ticks


def test_tags_go_back_into_lists_that_are_read_again(tmp_path):
    (votes, ticks), out = tagged(tmp_path), tmp_path / "labels.csv"
    assert cli("aggregate", votes, "--tag-lists", "--out", out).exit_code == 0
    assert [json.loads(row["label"]) for row in rows_of(out)] == ticks
    again = adaptive.aggregate(votes, truth=out).summary
    assert (again["accuracy"], again["scored_tasks"]) == (1, 12)
    with pytest.raises(InputError, match="no tags"):
        adaptive.aggregate(rated(), ordered=True).to_frame(tag_lists=True)


def test_a_mixed_rubrics_probabilities_are_read_again_as_a_model(tmp_path):
    votes, out = rated().astype({"label": str}), tmp_path / "labels.csv"
    votes.loc[votes.question == "style", "label"] += " stars"
    adaptive.aggregate(votes, ordered=True).write(out, probabilities=True)
    [model] = adaptive.aggregate(votes, ordered=True, model=out, truth=out).models
    assert model["true_accuracy"] > 0.95


def test_a_tags_miss_cost_moves_that_tag_alone(tmp_path):
    votes, _ = tagged(tmp_path)
    with votes.open("a") as file:
        file.write('x,a,"[""rude"",""spam, or ads""]"\nx,b,[]\nx,c,[]\n')
    labels = adaptive.aggregate(votes, miss_cost={"rude": 1e6}).to_frame().query("task == 'x'")
    assert dict(labels[["question", "label"]].values) == {"rude": "yes", "spam, or ads": "no"}


def test_skills_are_refused_on_a_scale():
    with pytest.raises(InputError, match="--skills"):
        adaptive.aggregate(rated(), ordered=True, skills={"ann": 0.6})


def test_a_round_counts_tasks_answered_and_checks_once():
    known = TRUTH[:5]  # two tasks in full, and half of a third
    chosen = adaptive.next_round(
        rated(1), total_votes=100, votes=50, ordered=True, known=known, expert_price=10
    )
    found = chosen.summary
    assert (found["votes_so_far"], found["total"]["spent"], found["open_tasks"]) == (60, 90, 58)
    assert found["votes"] + 10 * found["expert_tasks"] == 10


@pytest.mark.parametrize("options", [{"question": "style"}, {"ordered": True}])
def test_a_round_is_spent_when_the_expert_is_the_better_buy(options):
    found = adaptive.next_round(rated(1), 40, expert_price=1.5, open_crowd=True, **options).summary
    assert found["expert_tasks"] > 10
    assert 39 <= found["votes"] + 1.5 * found["expert_tasks"] <= 40


def test_a_teams_round_is_filled_in_and_read_back(tmp_path):
    votes, out = rated(1), tmp_path / "round.csv"
    options = {"ordered": True, "team": [*LEANS]}
    chosen = adaptive.next_round(votes, 20, **options)
    chosen.write(out)
    sheet = pd.read_csv(out)
    assert (len(chosen), len(sheet), sheet.label.isna().all()) == (20, 40, True)
    assert not sheet.reason.str.contains("score|style|facts").any()
    later = adaptive.next_round(votes, 20, pending=out, total_votes=90, **options)
    assert (later.summary["total"]["spent"], len(later)) == (80, 10)
    assert not {(o.task, o.worker) for o in later} & {(o.task, o.worker) for o in chosen}
    filled = saved(pd.concat([sheet.assign(label=3), votes]), tmp_path / "all.csv")
    found = adaptive.aggregate(filled, ordered=True).summary
    assert (found["votes"], found["by_question"]["facts"]["votes"]) == (80, 80)


def test_a_teams_round_of_tags_joins_the_votes_so_far(tmp_path):
    (votes, _), out = tagged(tmp_path), tmp_path / "round.csv"
    adaptive.next_round(votes, 3, team=["d"], policy="fixed").write(out)
    sheet = pd.read_csv(out).assign(label=["rude", "[]", ""])
    assert sheet.how_to_answer[0].endswith("rude; spam, or ads")
    found = adaptive.inspect(saved(pd.concat([pd.read_csv(votes), sheet]), out)).summary
    assert found["by_question"]["rude"]["label_counts"] == {"no": 13, "yes": 25}
    assert found["by_question"]["spam, or ads"]["label_counts"] == {"no": 26, "yes": 12}


def test_a_round_shows_no_rating_and_no_tag(tmp_path):
    out, facts = tmp_path / "round.csv", TRUTH.query("question == 'facts'").label.to_numpy()
    shown = {"task": TASKS, "text": [f"Some text, number {n}" for n in range(60)]}
    shown |= {"length": RNG.integers(50, 500, 60)}
    telling = {"judge": facts * 0.8 + RNG.random(60), "gpt_style": ["meh", "wow"] * 30}
    tasks = pd.DataFrame(shown | telling)
    adaptive.next_round(rated(2), 10, tasks=tasks, ordered=True).write(out)
    assert {*rows_of(out)[0]} & {*tasks} == {*shown}
    votes, ticks = tagged(tmp_path)
    tasks = pd.DataFrame(shown)[:12].assign(flags=[json.dumps(own[:1]) for own in ticks[::-1]])
    adaptive.next_round(votes, 5, tasks=tasks, policy="fixed", open_crowd=True).write(out)
    assert {*rows_of(out)[0]} & {*tasks} == {*shown}


def test_the_error_that_a_round_should_remove_is_what_it_removes():
    """Against the scores of a crowd whose votes are the truth plus noise."""
    rng, tasks = np.random.default_rng(2), np.arange(400)
    truth = rng.normal(5, 1.5, 400)

    def votes(task, first):
        label = np.clip(np.round(truth[task] + rng.normal(0, 1.5, len(task))), 0, 10).astype(int)
        worker = first + pd.Series(task).groupby(task).cumcount() * 5 + task % 5
        return pd.DataFrame({"task": task, "worker": worker, "label": label})

    def error(frame):
        return np.mean((adaptive.aggregate(frame, ordered=True).score - truth) ** 2)

    before = votes(np.tile(tasks, 2), 0)
    chosen = adaptive.next_round(before, 800, ordered=True, open_crowd=True)
    after = pd.concat([before, votes(np.concatenate([[o.task] * o.votes for o in chosen]), 100)])
    advice = chosen.summary["advice"]
    assert advice["error_removed"] == pytest.approx(1 - error(after) / error(before), abs=0.1)
    assert "squared error" in advice["text"]
