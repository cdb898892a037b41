"""Calibrating and planning from pilots with several questions, tags and scales."""

import numpy as np
import pandas as pd
import pytest

import adaptive
from adaptive import InputError, ReadOptions
from adaptive.io.loader import load
from adaptive.reporting.jobs.plan_document import plan_document
from adaptive.reporting.render.page import render
from adaptive.workflows.pilot.fitting import RealJob, fitted_values, scenario_of
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.pilot.ratings import fit_raters, fit_rating_model, loadings
from adaptive.workflows.pilot.scenario_text import scenario_text
from adaptive.workflows.planning.anchor import Anchor
from adaptive.workflows.planning.forecast import Forecast
from adaptive.workflows.planning.model import ScaleModel

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")
ORDERED = ReadOptions(ordered=True)


def ratings(tasks, workers, lean, task_lean, noise):
    rng = np.random.default_rng(0)
    truth, task = rng.integers(0, 5, tasks), np.arange(tasks).repeat(3)
    worker = rng.random((tasks, workers)).argsort(axis=1)[:, :3].ravel()
    hidden = (truth + rng.normal(0, task_lean, tasks))[task] + rng.normal(*lean, workers)[worker]
    return task, worker, rng.normal(hidden, noise).round().clip(0, 4).astype(int), truth


def pilot_of(questions, tasks=60):
    """Each question is a function of the same ratings."""
    task, worker, label, truth = ratings(tasks, 8, (0, 0.2), 0.2, 0.9)
    votes, truths = [], []
    for name, of in questions.items():
        votes.append({"task": task, "worker": worker, "question": name, "label": of(label)})
        truths.append({"task": range(tasks), "question": name, "truth": of(truth)})
    return [pd.concat(map(pd.DataFrame, tables)) for tables in (votes, truths)]


def same(places):
    return places


def high(places):
    return np.where(places > 2, "high", "low")


def test_raters_are_recovered_through_rounding_and_the_scales_ends():
    task, worker, label, truth = ratings(4000, 300, (0.4, 0.5), 0.3, 0.8)
    fit = fit_raters(task, worker, label, truth[task], 5)
    noise = (fit.noise_low + fit.noise_high) / 2
    assert (*fit[:3], noise) == pytest.approx((0.4, 0.5, 0.3, 0.8), abs=0.08)


def test_a_models_line_and_what_questions_share_are_recovered():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 5, 5000)
    line, _ = fit_rating_model(rng.normal(2.3 + 0.6 * (truth - 2), 0.4), truth, 5)
    assert line == pytest.approx({"bias": 0.3, "slope": 0.6, "noise": 0.4}, abs=0.02)
    loading = np.array([0.8, 0.6, -0.5, 0])
    columns = rng.normal(rng.normal(size=(5000, 1)) * loading, (1 - loading**2) ** 0.5)
    assert loadings(columns) == pytest.approx(loading, abs=0.04)


def test_the_written_scenario_has_the_rubric_whatever_its_names(tmp_path):
    votes, truth = pilot_of({'is it "good". Why?': same, "size": high})
    pilot = Pilot(
        "pilot",
        load(
            votes, ORDERED, truth=truth, model={"judge": truth.rename(columns={"truth": "label"})}
        ),
    )
    (file := tmp_path / "job.toml").write_text(
        scenario_text(pilot, fitted_values(pilot, RealJob()), [])
    )
    assert [*adaptive.load_scenario(file).tasks.rubric] == pilot.rubric


def test_copies_of_a_question_do_not_shrink_the_pilots_error():
    def error(copies):
        votes, truth = pilot_of({f"q{n}": same for n in range(copies)})
        pilot = Pilot("pilot", load(votes, ORDERED, truth=truth))
        model = ScaleModel(scenario_of(pilot, fitted_values(pilot, RealJob())))
        return Forecast(model, "fixed", Anchor(pilot, model), range(2)).at(1).pilot_error.std()

    assert error(4) == pytest.approx(error(1), rel=0.1)


def test_a_plan_within_one_step_has_a_figure_for_each_question(few_seeds):
    votes, truth = pilot_of({"stars": same, "size": high})
    asked = {"truth": truth, "budget": 60, "policies": ["fixed"], "reading": ORDERED, "jobs": 1}
    plan = adaptive.plan(votes, within=1, **asked)
    each, both = plan.by_question, votes.merge(truth)
    stars, size = (both[both.question == name] for name in ("stars", "size"))
    # With one vote for each task, a label is that vote.
    near = ((stars.label - stars.truth).abs() <= 1).mean()
    assert each["stars"].accuracy == pytest.approx(near, abs=0.05)
    assert each["size"].accuracy == pytest.approx((size.label == size.truth).mean(), abs=0.05)
    assert (each["stars"].within, each["size"].within, plan.votes_per_task) == (1, 0, 1)
    assert np.mean([own.accuracy for own in each.values()]) == pytest.approx(plan.accuracy)
    assert all(own.accuracy_at_least < own.accuracy - 0.03 for own in each.values())
    assert "within one step" in render(plan_document(plan))


def test_within_needs_a_scale():
    with pytest.raises(InputError, match="needs a scale"):
        adaptive.plan("mixed-difficulty", accuracy=0.9, within=1, jobs=1)


def test_tags_are_written_as_their_group():
    task, worker, label, _ = ratings(60, 8, (0, 0.2), 0.2, 0.6)
    ticked = np.array(["dull", "dull;rude", "rude", "rude;wrong", "wrong"])[label]
    data = load(
        pd.DataFrame({"task": task, "worker": worker, "label": ticked}), ReadOptions(tags=True)
    )
    pilot = Pilot("pilot", data)
    rubric = scenario_of(pilot, fitted_values(pilot, RealJob())).tasks.rubric
    assert [spec.name for spec in rubric] == ["dull", "rude", "wrong"]
    assert len({spec.tag_of for spec in rubric} - {None}) == 1
