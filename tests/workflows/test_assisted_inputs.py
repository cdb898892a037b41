"""Models, features and known labels, from the user's tables to each command's result."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import adaptive
from adaptive import Campaign, InputError, Terms
from adaptive.cli.commands import app
from adaptive.io.loader import load
from adaptive.reporting.jobs.story import read_story

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")

PETS = ["cat", "dog"]
VOTES = "task,worker,label\na,w1,cat\na,w2,cat\nb,w1,dog\nb,w2,dog\n"
NO_VOTES = "task,worker,label\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return name

    write("votes.csv", VOTES)
    return write


def read(**given):
    return load("votes.csv", **given)


def command(line):
    result = CliRunner().invoke(app, line.split())
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    "text",
    [
        "task,p_cat,p_dog\na,0.75,0.25\nc,0.1,0.9\n",
        "Model 7\n\nTask;P_DOG;P_Cat\na;0,25;0,75\n;;\nb;;\nc;0,9;0,1\na;0,25;0,75\n",
        "task,label,confidence\na,cat,0.75\nc,dog,9e-1\n",
        "task,label,p_cat,p_dog\na,cat,0.753,0.251\nc,dog,0.099,0.891\n",
    ],
)
def test_every_form_of_a_model_gives_the_same_probabilities(write, text):
    table = read(model=write("gpt.csv", text)).table
    assert table.tasks == ["a", "b", "c"]
    expected = np.array([[0.75, 0.25], [np.nan, np.nan], [0.1, 0.9]])
    assert table.votes().models["gpt"] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("keyword", "text", "message"),
    [
        ("model", "task,label\na,cat\nb,dgo\n", "'dgo' is not one of the classes.*mean 'dog'"),
        ("model", "task,label\na,Cats\n", "not one of the classes"),
        ("model", "task,p_cat,p_dgo\na,.5,.5\n", "'p_dgo' names none.*'dog' has no column"),
        ("model", "task,p_cat,p_Cat\na,.5,.5\n", "name one class"),
        ("model", "task,p_bird\na,.5\n", "for every class"),
        ("model", "task,p_cat,p_dog\na,1.2,-.2\n", "row 2: 'p_dog' is -0.2.*negative"),
        ("model", "task,p_cat,p_dog\na,.5,.5\nb,.5,.3\n", "row 3.*add up to 0.8, not 1"),
        ("model", "task,p_cat,p_dog\na,70,30\n", "percentage"),
        ("model", "task,p_cat,p_dog\na,70%,30%\n", "percentage"),
        ("model", "task,label,confidence\na,cat,85\n", "percentage"),
        ("model", "task,p_cat,p_dog\na,1,0\na,0,1\n", "row 3.*other probabilities in row 2"),
        ("model", "task,label\nx,cat\n", "no task id matches"),
        ("features", "task,x\nx,1\n", "no task id matches"),
        ("features", "task,x,y\na,1,red\n", "row 2: 'y' is 'red', not a usable number"),
        ("features", "task,x,y\na,1,\n", "'y' is '', not a usable number"),
        ("features", "task,x\na,nan\n", "not a usable number"),
        ("features", "task;x\na;1.5\nb;2,5\n", "row 2.*one decimal mark"),
        ("features", "task,x,truth\na,1,0\n", "looks like an id or a label"),
        ("features", "task,x\na,1\nb,2\nTotal,3\n", "row of totals"),
        ("known", "task,label\nx,cat\n", "no task id matches"),
        ("known", "task,label\na,bird\n", "'bird' is not one of the classes"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(write, keyword, text, message):
    with pytest.raises(InputError, match=f"^bad.csv.*{message}"):
        read(**{keyword: write("bad.csv", text)})


def test_columns_may_add_a_class_unless_the_classes_are_given(write):
    model = write("m.csv", "task,p_owl,p_cat,p_dog\na,.5,.3,.2\n")
    table = read(model=[{"b": "owl"}, model], known={"a": "owl"}).table
    assert table.classes == ["cat", "dog", "owl"]
    assert table.votes().models["m"][0] == pytest.approx([0.3, 0.2, 0.5])
    with pytest.raises(InputError, match="'p_owl' names none"):
        read(model=model, classes=PETS)


def test_models_get_distinct_names_that_no_other_source_has(write):
    paths = [write(name, "task,label\na,cat\n") for name in ("x/m.csv", "y/m.csv", "features.csv")]
    assert [*read(model=paths).table.question.models] == ["m", "m-2", "features-model"]
    named = {"big": paths[0], "small": {"a": "dog"}}
    assert [*read(model=named).table.question.models] == ["big", "small"]


def test_features_come_from_a_file_a_frame_or_a_mapping(write):
    frame = pd.DataFrame({"task": ["b", "c"], "x": [1.5, -2], "y": [3, 4]})
    for given in (
        write("f.csv", frame.to_csv()),
        write("g.csv", "task;x;y\na;;\nb;1,5;3\nc;-2;4\n"),
        frame,
        frame.set_index("task"),
        frame.to_dict("list"),
        {"b": np.array([1.5, 3]), "c": [-2, 4]},
    ):
        none, *values = rows = read(features=given).table.features.values
        assert np.isnan(none).all()
        assert (np.array(values).tolist(), rows.dtype) == ([[1.5, 3], [-2, 4]], "f4")


def test_prelabels_say_that_they_leave_a_confidence_unused(write):
    guesses = write("p.csv", "task,label,confidence\na,cat,0.9\nb,dog,0.6\n")
    (warning,) = read(prelabels=guesses).warnings
    assert "'confidence' unused" in warning


def test_ids_and_labels_in_memory_keep_their_types(write):
    model = write("m.csv", "task,p_0,p_1,p_2\n1,.9,.1,0\n2,.01,.01,.98\n10,.1,.9,0\n")
    votes = ([1, 1, 10, 10], list("abab"), [0, 0, 1, 1])
    result = adaptive.aggregate(*votes, model=model, features={1: [0], 3: [1]}, known={3: 1})
    assert (result.tasks, result.labels) == ([1, 2, 3, 10], [0, 2, 1, 1])
    assert (result.votes.tolist(), result.sources[2]) == ([2, 0, 0, 2], "known")
    assert [(row["name"], row["tasks"]) for row in result.models] == [("m", 3), ("features", 2)]
    assert adaptive.aggregate([], [], [], model={5: True, 6: False}).labels == [True, False]


def test_a_job_may_start_with_no_votes(write):
    write("votes.csv", NO_VOTES)
    write("m.csv", "task,label\na,dog\nb,cat\nc,cat\n")
    write("known.csv", "task,label\nc,dog\n")
    write("truth.csv", "task,label\na,dog\nb,dog\nc,dog\n")
    aids = "votes.csv --model m.csv --known known.csv --json"
    summary = json.loads(command(f"aggregate {aids} --truth truth.csv --out l.csv --workers w.csv"))
    assert pd.read_csv("l.csv").label.tolist() == ["dog", "cat", "dog"]
    assert (summary["accuracy"], summary["scored_tasks"]) == (0.5, 2)
    command(f"next {aids} --votes 6 --policy fixed --out next.csv")
    assert pd.read_csv("next.csv").iloc[:, :2].values.tolist() == [["a", 3], ["b", 3]]


class Greedy(adaptive.Policy):
    """Asks every pool for every task, twice over."""

    def fill(self, page):
        page.add_all([*range(self.view.n_tasks)] * 2)


def test_a_round_pays_its_expert_from_the_same_money(write):
    model = {f"t{n}": PETS[n % 2] for n in range(40)} | {"a": "cat"}
    chosen = adaptive.next_round("votes.csv", 100, model=model, expert_price=7, policy=Greedy())
    chosen.write("next.csv")
    rows = pd.read_csv("next.csv")
    experts = rows[rows.pool == "expert"]
    assert len(experts) == chosen.summary["expert_tasks"] > 0
    assert experts.task.is_unique
    assert 0 < rows.votes[rows.pool == "crowd"].sum() <= 100 - 7 * len(experts)
    assert [[task, votes, reason] for task, votes, reason in chosen] == rows.values[:, :3].tolist()
    assert "pool" not in adaptive.next_round("votes.csv", 100, model=model).to_frame()


def test_a_replay_logs_its_inputs_and_never_scores_a_known_label(write):
    write("job/votes.csv", VOTES)
    write("job/m.csv", "task,p_cat,p_dog\na,.9,.1\nc,.2,.8\n")
    write("job/f.csv", "task,x\na,1\nb,2\n")
    write("job/known.csv", "task,label\nb,cat\n")
    write("job/truth.csv", "task,label\na,cat\nb,dog\nc,dog\n")
    keys = "\n".join(f'{key} = "{key}.csv"' for key in ("votes", "truth", "known"))
    write("job/s.toml", f'[replay]\n{keys}\nmodels = ["m.csv"]\nfeatures = "f.csv"\n')
    summary = json.loads(command("run job/s.toml --out out --json"))
    assert (summary["tasks"], summary["scored_tasks"], summary["accuracy"]) == (3, 2, 1)
    story = read_story(Path("out"), "b").summary
    assert (story["label"], story["source"], "truth" in story) == ("cat", "known", False)
    assert "The model m said dog, at 80%" in command("explain out c")
    command("report out --markdown")
    assert "2 of 3 tasks" in Path("out/report.md").read_text()


def test_a_campaign_takes_all_its_inputs_or_none_and_resumes_exactly(write):
    tasks = [f"t{n}" for n in range(30)]
    rng = np.random.default_rng(0)
    share = rng.random(30)
    inputs = {
        "model": pd.DataFrame({"task": tasks, "p_cat": share, "p_dog": 1 - share}),
        "features": dict(zip(tasks[::-1], rng.random((30, 3)), strict=True)),
    }
    twin = Campaign(PETS, Terms(budget=60))
    with Campaign(PETS, Terms(budget=60), log="log.jsonl") as logged:
        for campaign in (twin, logged):
            campaign.add_tasks(tasks)
            for bad in ({"t1": "owl"}, {"t1": "cat", "t99": "cat"}):
                with pytest.raises(InputError, match=r"owl|t99"):
                    campaign.add_inputs(**inputs, known=bad)
            assert not campaign.labels().models
            campaign.add_inputs(**inputs, known={"t1": "dog"})
            campaign.tell([(task, "w", "cat") for task, _ in campaign.ask("w", 10)])
    with Campaign.resume("log.jsonl") as resumed:
        assert resumed.ask("v", 10) == twin.ask("v", 10)
        assert resumed.labels().confidence.tolist() == twin.labels().confidence.tolist()
        assert len(resumed.labels().models) == 2
