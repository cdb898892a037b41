"""What is said of models and workers is counted from the job, and never presumed."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import adaptive
from adaptive.theory.intervals import share_interval
from benchmarks.common import CROWDS
from tests.support import cli, cli_json, write_votes

FRAMING = CROWDS.parent / "judged" / "framing"
needs_framing = pytest.mark.skipif(not FRAMING.is_dir(), reason="needs the public sets")

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=400)
SAID = TRUTH ^ (RNG.random(400) < 0.3)
ANSWERS = TRUTH[:, None] ^ (RNG.random((400, 3)) < 0.1)


@pytest.fixture
def files(tmp_path):
    def labels(name, values):
        return write_votes(tmp_path / f"{name}.csv", enumerate(values), "task,label")

    rows = [(task, f"w{worker}", label) for (task, worker), label in np.ndenumerate(ANSWERS)]
    return {
        "votes": write_votes(tmp_path / "votes.csv", rows),
        "none": write_votes(tmp_path / "none.csv", []),
        "model": ("--model", labels("judge", SAID), "--out", tmp_path / "out.csv"),
        "known": labels("known", TRUTH[:100]),
        "truth": labels("truth", TRUTH),
    }


def text_of(*words):
    return " ".join(cli(*words).stdout.split())


def framing(name):
    rows = pd.read_csv(FRAMING / f"{name}.csv", dtype=str)
    return rows.assign(task=rows.task + "/" + rows.pop("question"))


@pytest.mark.parametrize(("right", "count"), [(0, 30), (22, 30), (74, 100), (500, 500)])
def test_the_interval_is_wilsons(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert share_interval(right / count, count) == pytest.approx(expected)


def test_agreement_with_votes_is_called_that_and_clashes_are_counted(files):
    [model] = cli_json("aggregate", files["votes"], *files["model"])["models"]
    assert model["accuracy"] == pytest.approx((SAID[:, None] == ANSWERS).mean(), abs=1e-4)
    assert (model["measured_against"], model["measured_on"]) == ("votes", 400)
    assert model["clashes"] == ((ANSWERS.sum(axis=1) > 1) != SAID).sum()
    assert "true_accuracy" not in model
    text = text_of("aggregate", files["votes"], *files["model"], "--overwrite")
    assert "Agreement is not accuracy" in text
    assert f"clashes with judge on {model['clashes']} of 400 tasks" in text
    assert "known labels, drawn at random, or have an expert settle" in text


def test_a_model_that_seldom_clashes_gets_no_such_sentence(files):
    flags = "--model", files["truth"], *files["model"][2:]
    assert "clashes" not in text_of("aggregate", files["votes"], *flags)


@pytest.mark.parametrize("votes", ["votes", "none"])
def test_random_known_labels_measure_a_model(files, votes):
    flags = *files["model"], "--known", files["known"]
    [model] = cli_json("aggregate", files[votes], *flags)["models"]
    assert model["accuracy"] == pytest.approx((SAID == TRUTH)[:100].mean())
    assert (model["measured_against"], model["measured_on"]) == ("known", 100)
    assert model["interval"][0] < (SAID == TRUTH).mean() < model["interval"][1]


@pytest.mark.parametrize("command", ["aggregate", "run"])
def test_truth_adds_the_measured_figure(files, command):
    words = command, files["votes"], *files["model"], "--truth", files["truth"]
    assert cli_json(*words)["models"][0]["true_accuracy"] == (SAID == TRUTH).mean()
    assert f"{(SAID == TRUTH).mean():.1%}" in text_of(*words, "--overwrite")


def test_with_no_votes_no_figure_is_shown(files):
    text = text_of("aggregate", files["none"], *files["model"])
    assert "unknown" in text
    assert "only presumed" in text
    assert "%" not in text


@needs_framing
@pytest.mark.parametrize("name", ["gpt-4o", "gpt-4o-mini", "llama-31", "mistral-v03"])
def test_on_framing_a_model_is_reported_as_it_agrees_with_people(name):
    votes, answers = framing("label"), framing(f"model-{name}")
    pairs = votes.merge(answers, on="task")
    agreement = (pairs.label_x == pairs.label_y).mean()
    [model] = adaptive.aggregate(votes, model={name: answers}).models
    assert model["interval"][0] < agreement < model["interval"][1] < 0.8
    assert model["measured_against"] == "votes"


@needs_framing
def test_on_framing_with_no_votes_next_knows_nothing_and_advises_buying(files):
    chosen = adaptive.next_round(files["none"], 500, model={"m": framing("model-gpt-4o")})
    [model] = chosen.models
    assert [model[key] for key in ("accuracy", "interval", "weight")] == [None] * 3
    assert (chosen.summary["advice"]["action"], chosen.summary["votes"]) == ("buy", 500)
    assert "untested" in chosen.summary["advice"]["text"]
    assert not any("%" in order.reason for order in chosen)


@pytest.mark.parametrize("estimator", ["auto", "majority"])
def test_a_strict_annotator_who_tracks_the_others_is_no_spammer(estimator):
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=1000)
    answers = truth[:, None] ^ (rng.random((1000, 6)) < 0.1)
    answers[:, 3] = truth & (rng.random(1000) < 0.15)  # seldom says yes, and is then right
    answers[:, 4] = rng.random(1000) < 0.075  # says it as seldom, without looking
    answers[:, 5] = 0
    task, worker = np.indices(answers.shape).reshape(2, -1)
    workers = adaptive.aggregate(task, worker, answers.ravel(), estimator=estimator).workers
    assert workers["skill"][3] < 0.6
    assert np.flatnonzero(workers["likely_spammer"]).tolist() == [4, 5]
