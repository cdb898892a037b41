import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import adaptive
from adaptive.reporting.render.terminal import render
from adaptive.reporting.report.judges import judgement_document
from adaptive.theory.alt_test import alt_test, leads
from tests.support import CROWDS, cli, cli_json

JUDGED = CROWDS.parent / "judged"
needs_judged = pytest.mark.skipif(not JUDGED.is_dir(), reason="../shared/judged is absent")
pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")
MODELS = ("gpt-4o", "gpt-4o-mini", "llama-31", "mistral-v03")
# Calderon, Reichart and Dror: the margin, and each model's winning rate and advantage.
PUBLISHED = {
    "framing": (0.15, [(1, 0.92), (1, 0.87), (0.5, 0.80), (0.25, 0.80)]),
    "summeval": (0.2, [(0, 0.48), (0, 0.54), (0, 0.58), (0, 0.62)]),
    "stars": (0.1, [(0.9, 0.90), (0.9, 0.89), (0.6, 0.85), (0.5, 0.83)]),
}


def frame(rows):
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def noisy(truth, right, rng, classes=3):
    return np.where(rng.random(len(truth)) < right, truth, rng.integers(0, classes, len(truth)))


def team(tasks=200, seed=0, people="abc", right=0.8, names=("cat", "dog", "fox")):
    rng = np.random.default_rng(seed)
    truth, names = rng.integers(0, 3, tasks), np.array(names)
    said = {who: names[noisy(truth, right, rng)] for who in people}
    return frame([(t, who, said[who][t]) for t in range(tasks) for who in people]), names[truth]


def only(votes, answers, **options):
    answers = answers if isinstance(answers, dict) else dict(enumerate(answers.tolist()))
    found = adaptive.judge(votes, model=answers, **options)
    json.dumps(found.summary, allow_nan=False)
    return found.judges[0], render(judgement_document(found))


@needs_judged
@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_results(name):
    margin, expected = PUBLISHED[name]
    votes = pd.read_csv(JUDGED / name / "label.csv", dtype=str)
    if name == "framing":
        # The authors count eight answers of "n/a" as a class. This copy has gaps in their place.
        asked = votes[["task", "worker"]].drop_duplicates()
        votes = asked.merge(votes[["question"]].drop_duplicates(), how="cross").merge(votes, "left")
        assert votes.label.isna().sum() == 8
        votes = votes.fillna("inapplicable")
    models = [JUDGED / name / f"model-{model}.csv" for model in MODELS]
    found = adaptive.judge(votes, model=models, margin=margin, ordered=name != "framing").judges
    assert [(round(j.winning_rate, 2), round(j.advantage, 2)) for j in found] == expected
    assert [j.verdict == "can_replace" for j in found] == [rate >= 0.5 for rate, _ in expected]


def test_a_case_worked_by_hand():
    # Of 40 items, all agree on 30. Ann alone differs on 6, and the model alone on 4.
    label = np.array([[0, 0, 0]] * 30 + [[1, 0, 0]] * 6 + [[0, 0, 0]] * 4).ravel()
    model = np.array([0.0] * 36 + [1.0] * 4)
    lead = leads(np.repeat(np.arange(40), 3), label, model, None)
    ann, other = [0] * 30 + [-1] * 6 + [1] * 4, [0] * 36 + [1] * 4
    assert lead.reshape(40, 3).T.tolist() == [ann, other, other]
    test = alt_test(np.tile(np.arange(3), 40), lead, 0.15)
    p = [stats.ttest_1samp(own, 0.15, alternative="less").pvalue for own in (ann, other, other)]
    assert test.p_values == pytest.approx(p)
    assert (test.winning_rate, test.advantage) == pytest.approx((1 / 3, 0.9))


@pytest.mark.parametrize(("ordered", "seed"), [*itertools.product([False, True], range(3))])
def test_it_matches_a_plain_loop_on_a_ragged_team(ordered, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 4, 300)
    rows = [
        (task, f"w{who}", int(label))
        for who, (busy, right) in enumerate(
            zip([0.05, *[0.5] * 5], np.linspace(0.4, 0.95, 6), strict=True)
        )
        for task, label in enumerate(noisy(truth, right, rng, 4))
        if rng.random() < busy
    ]
    model = dict(enumerate(noisy(truth, 0.7, rng, 4).tolist()[:280]))
    if ordered:
        model = {task: min(label + 0.5 * (task % 2), 3) for task, label in model.items()}

    def score(label, others):
        return -np.sqrt(np.mean((label - others) ** 2)) if ordered else np.mean(label == others)

    wins, apart = {}, []
    for task, own in frame(rows).groupby("task"):
        if len(own) > 1 and task in model:
            apart.append(np.mean([abs(a - b) for a, b in itertools.combinations(own.label, 2)]))
            for who, label in zip(own.worker, own.label, strict=True):
                others = own.label.to_numpy()[own.worker.to_numpy() != who]
                person, its = score(label, others), score(model[task], others)
                wins.setdefault(who, []).append((person >= its, its >= person))
    wins = [np.array(own, int) for own in wins.values() if len(own) >= 30]
    p = [stats.ttest_1samp(own[:, 0] - own[:, 1], 0.1, alternative="less").pvalue for own in wins]
    found, _ = only(frame(rows), model, ordered=ordered)
    assert found.people_tested == 5
    assert found.winning_rate == np.mean(stats.false_discovery_control(p, method="by") <= 0.05)
    assert found.advantage == pytest.approx(np.mean([own[:, 1].mean() for own in wins]))
    assert not ordered or found.people_distance.value == pytest.approx(np.mean(apart))


def test_copies_of_a_question_do_not_narrow_the_intervals():
    votes, truth = team()
    one, _ = only(votes, truth)
    copies = pd.DataFrame({"question": [*"pqrstu"]})
    model = pd.DataFrame({"task": range(200), "label": truth}).merge(copies, how="cross")
    found = adaptive.judge(votes.merge(copies, how="cross"), model=model)
    [many] = found.summary["judges"]
    for key in ("agreement_low", "people_agreement_high", "advantage"):
        assert many[key] == pytest.approx(getattr(one, key), abs=1e-3)
        assert many["by_question"]["q"][key] == pytest.approx(getattr(one, key))


def test_a_good_model_passes_and_has_no_habits():
    found, text = only(*team())
    assert (found.verdict, found.differences, found.collect) == ("can_replace", [], None)
    assert found.agreement_low < 0.8 + 0.2 / 3 < found.agreement_high
    assert found.people_agreement_low < 0.64 + 0.36 / 3 < found.people_agreement_high
    assert "model can stand in for an annotator: it was shown to match 3 of the 3" in text


def test_it_names_a_class_that_is_avoided():
    votes, truth = team()
    found, text = only(votes, np.where(truth == "fox", "dog", truth))
    assert (found.verdict, found.collect) == ("cannot", None)
    assert "avoids 'fox': 0% of its answers" in text


@pytest.mark.parametrize("side", ["left", "right"])
def test_it_names_a_liking_for_a_side(side):
    votes, truth = team(names=("left", "right", "tie"))
    assert f"likes the {side} more" in only(votes, np.where(truth == "tie", side, truth))[1]


def test_it_measures_a_lean():
    votes, truth = team(right=1, names=(1, 2, 3))
    found, text = only(votes, truth + 0.5, scale=[1, 2, 3, 4])
    assert found.lean.value == found.distance.value == pytest.approx(0.5)
    assert "rates 0.50 higher" in text
    assert "add --ordered" in only(votes, truth)[1]


@pytest.mark.parametrize(
    ("tasks", "people", "more"),
    [(0, "abc", 30), (1, "abc", 29), (12, "abc", 18), (12, "ab", 30), (50, "a", 30)],
)
def test_what_it_says_to_collect_gives_a_verdict(tasks, people, more):
    votes, truth = team()
    have = votes[(votes.task < tasks) & votes.worker.isin([*people])]
    found, text = only(have, truth)
    assert (found.verdict, found.winning_rate, found.collect.tasks) == ("too_few", None, more)
    assert f"the same {more} new tasks" in text
    added = votes[votes.task.between(tasks, tasks + more - 1)]
    assert only(pd.concat([have, added]), truth)[0].people_tested == 3


def test_it_asks_for_the_models_answers_where_those_are_what_is_missing():
    votes, truth = team()
    assert "run the model on the 190 tasks" in only(votes, truth[:10])[1]


def test_a_crowd_of_small_contributors_is_sent_to_a_panel():
    votes, _ = team(tasks=1200)
    votes["worker"] += (votes.task // 30).astype(str)
    found, _ = only(votes, team(tasks=1200, people="abcd")[0].label.to_numpy()[3::4])
    assert (found.verdict, found.collect.people, found.collect.afresh) == ("cannot", 3, True)


def test_second_votes_that_went_where_the_model_was_doubted_give_no_verdict():
    votes, truth = team(tasks=600)
    doubted = votes.label.to_numpy()[::3] != truth
    found, _ = only(votes[(votes.worker == "a") | doubted[votes.task]], truth)
    assert (found.verdict, found.collect.reason) == ("too_few", "chosen_overlap")
    assert (
        only(votes[(votes.worker == "a") | (votes.task < 100)], truth)[0].verdict == "can_replace"
    )


def test_third_votes_that_break_ties_give_no_figures():
    votes, truth = team()
    split = votes.label.to_numpy()[::3] != votes.label.to_numpy()[1::3]
    found, text = only(votes[(votes.worker != "c") | split[votes.task]], truth)
    assert (found.verdict, found.agreement, found.people_agreement) == ("too_few", None, None)
    assert "breaks ties" in text
    assert only(votes[(votes.worker != "c") | (votes.task < 60)], truth)[0].verdict == "can_replace"


def test_the_command(tmp_path):
    votes, truth = team()
    votes.to_csv(path := tmp_path / "votes.csv", index=False)
    model, page = tmp_path / "<b>.csv", tmp_path / "judge.html"
    pd.DataFrame({"task": range(200), "label": truth}).to_csv(model, index=False)
    [found] = cli_json("judge", path, "--model", model, "--out", page)["judges"]
    assert (found["name"], found["verdict"], found["winning_rate"]) == ("<b>", "can_replace", 1)
    assert "&lt;b&gt; can stand in" in page.read_text()
    assert "Same answer" in page.read_text()
    for flags in (["--margin", "10"], ["--out", page], ["--out", tmp_path / "judge.csv"]):
        assert cli("judge", path, "--model", model, *flags).exit_code == 2
    with pytest.raises(adaptive.InputError, match="no model"):
        adaptive.judge(votes, model=None)
