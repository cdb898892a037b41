"""Files that go beside the votes, as teams and their scripts save them."""

import warnings

import numpy as np
import pandas as pd
import pytest

import adaptive
from adaptive.data.errors import InputError
from adaptive.io.loader import load
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.audited import read_audited
from adaptive.io.tasks.checks import read_checks
from adaptive.io.tasks.features import features_source, read_features
from adaptive.io.tasks.model_answers import model_answers, model_table
from adaptive.io.tasks.side_table import Job
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.votes.in_memory import Columns
from tests.support import cli, write_votes

VOTES = Columns(["11", "12", "13"], ["ann"] * 3, ["billing", "fault", "billing"])
PLAIN = ReadOptions()
KINDS = ["model", "known", "truth", "prelabels"]


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(text, name="side.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return save


def labels(kind, given, votes=VOTES, reading=None):
    """What a file of this kind says of each task, as a job that has nothing else would."""
    data = load(votes, reading, **{kind: given})
    if kind == "truth":
        codes = data.truth
    elif kind == "known":
        codes = data.table.questions[0].known.values
    else:
        (rows,) = data.table.questions[0].models.values()
        codes = [-1 if np.isnan(row).any() else row.argmax() for row in rows.values]
    pairs = zip(data.task_ids, codes, strict=False)
    return {task: data.class_ids[code] for task, code in pairs if code >= 0}


def model(path, classes=("ham", "spam")):
    return model_answers(model_table(path, PLAIN, Job((), classes)), PLAIN, classes)


def features(given):
    (tasks, rows), _ = read_features(features_source(given, PLAIN), PLAIN)
    return dict(zip(tasks, rows.tolist(), strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_a_path_names_its_own_columns_over_the_usual_ones(write, kind):
    path = write(
        "Run 3\ntask,n,label,truth,said\nx,11,billing,billing,fault\ny,12,fault,fault,billing"
    )
    assert labels(kind, f"{path}#task=n,label=said") == {"11": "fault", "12": "billing"}
    with pytest.raises(InputError, match="'lable' is none of"):
        labels(kind, f"{path}#task=n,lable=said")
    with pytest.raises(InputError, match="needs one column 'sad'"):
        labels(kind, f"{path}#task=n,label=sad")


def test_features_and_task_lists_name_their_own_columns(write):
    path = write("n,x\n12,0.5\n11,2\n")
    assert features(f"{path}#task=n") == {"12": [0.5], "11": [2]}
    assert read_tasks(f"{path}#task=n") == ["12", "11"]


def test_a_file_with_a_hash_in_its_name_is_that_file(write):
    assert labels("truth", write("task,label\n11,fault\n", "a#task=b")) == {"11": "fault"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("header", "own"), [("bot,prompt", ""), ("b,p", "#task=p,b")])
def test_a_task_of_two_columns_lines_up(write, kind, header, own):
    votes = write("prompt,bot,worker,label\np,x,ann,good\np,y,ann,bad\n", "votes.csv")
    path = write(f"{header},label\ny,p,good\nx,p,bad\n") + own
    found = labels(kind, path, votes, ReadOptions(task_column="prompt,bot"))
    assert found == {"p | x": "bad", "p | y": "good"}


def test_an_input_with_its_own_columns_is_never_replaced(write, tmp_path):
    votes, path = write_votes(tmp_path / "votes.csv", [(1, "a", "x")]), write("n,said\n1,x\n")
    named = f"{path}#task=n,label=said"
    result = cli("aggregate", votes, "--model", named, "--out", path, "--overwrite")
    assert "is also an input" in result.stderr


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "cell", ['"""billing"""', "Billing", "billing.", "**Billing.**", "“billing”.", "\x1b[1mbilling"]
)
def test_one_rule_spells_a_class(write, kind, cell):
    path = write(f"task,label\n11,fault\n12,{cell}\n")
    assert labels(kind, path) == {"11": "fault", "12": "billing"}


def test_votes_and_checks_follow_the_same_rule(write):
    cells = ['"""billing"""'] * 3 + ["billing"] * 2 + ["Billing", "billing.", "fault"]
    rows = "".join(f"{at},ann,{cell}\n" for at, cell in enumerate(cells))
    votes = write(f"task,worker,label\n{rows}", "votes.csv")
    assert load(votes).class_ids == ["billing", "fault"]
    audited = read_audited(write("task,label\n1,billing\n2,Billing.\n3,fault\n", "ours.csv"), PLAIN)
    checks, _ = read_checks(write('task,truth\n1.0,"""Billing"""\n2.0,billing\n'), audited, PLAIN)
    assert checks == {"1": "billing", "2": "billing"}
    assert audited.is_right("Billing.", "billing")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cell", ["I cannot classify this.", "REFUSED", "Sorry, I won't."])
def test_a_refusal_is_no_answer_and_is_counted(write, kind, cell):
    path = write(f'task,label\n11,fault\n12,"{cell}"\n13,"{{""label"": ""billing""}}"\n')
    assert labels(kind, path) == {"11": "fault", "13": "billing"}
    assert any("no answer for 1 of its" in note for note in load(VOTES, **{kind: path}).warnings)


def test_a_refusal_is_no_class_of_a_job_with_no_votes(write):
    path = write("task,label\n1,refusal\n2,help\n3,I cannot determine the category.\n")
    assert labels("model", path, Columns([], [], [])) == {"1": "refusal", "2": "help"}


def test_a_refusal_is_no_list_of_tags(write):
    votes = write("task,worker,label\n1,ann,rude;spam\n2,ann,spam\n", "votes.csv")
    path = write('task,label\n1,Rude.\n2,"Sorry, I cannot help."\n')
    data = load(votes, ReadOptions(tags=True), model=path)
    assert sum("no answer for 1 of its" in note for note in data.warnings) == 1


def test_a_class_is_no_refusal(write):
    votes = Columns([1, 2], ["ann"] * 2, ["refusal", "I can't tell"])
    path = write("task,label\n1,I can't tell\n2,Refusal\n")
    assert labels("model", path, votes) == {1: "I can't tell", 2: "refusal"}


@pytest.mark.parametrize("column", ["probability", "score", "p_spam", "spam_prob"])
def test_a_probability_of_one_class_is_no_confidence(write, column):
    found = model(write(f"task,label,{column}\n1,ham,0.02\n2,spam,0.9\n3,ham,0.3\n"))
    assert found.values[:, found.names.index("ham")] == pytest.approx([0.98, 0.1, 0.7])


def test_numbers_too_low_for_a_confidence_must_be_named(write):
    path = write("task,label,score\n1,ham,0.02\n2,ham,0.1\n")
    with pytest.raises(InputError, match=r"#confidence=score'.*#p_CLASS=score'"):
        model(path)
    assert model(f"{path}#confidence=score").values == pytest.approx([0.02, 0.1])
    assert model(f"{path}#p_spam=score").values[:, 1] == pytest.approx([0.98, 0.9])


def test_a_gap_does_not_hide_whose_probability_it_is(write):
    found = model(write("task,pred,proba\n1,ham,0.02\n2,spam,0.9\n3,ham,\n"))
    assert found.values[:, found.names.index("ham")] == pytest.approx([0.98, 0.1, 0.8])


def test_a_check_of_a_misspelt_task_is_not_lost(write):
    audited = read_audited(write("task,label\n01,a\n02,b\n", "ours.csv"), PLAIN)
    with pytest.raises(InputError, match="has the task '2', where the job has '02'"):
        read_checks(write("task,truth\n01,a\n2,a\n"), audited, PLAIN)


def test_a_real_confidence_stays_one(write):
    found = model(write("task,label,score\n1,ham,0.6\n2,spam,0.9\n3,ham,0.55\n"))
    assert found.values == pytest.approx([0.6, 0.9, 0.55])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("header", ["task", "", "Unnamed: 0"])
@pytest.mark.parametrize("end", ["", ".0"])
def test_ids_may_be_an_index_or_floats(write, kind, header, end):
    path = write(f"{header},label\n12{end},billing\n11{end},fault\n")
    assert labels(kind, path) == {"11": "fault", "12": "billing"}


def test_a_frames_unnamed_index_holds_ids():
    frame = pd.DataFrame({"p_billing": [0.1, 0.8], "p_fault": [0.9, 0.2]}, [11, 14])
    assert labels("model", frame) == {"11": "fault", 14: "billing"}


def test_float_ids_bring_no_second_task(write):
    path = write("task,x\n12.0,1\n14.0,2\n")
    data = load(VOTES, features=path, tasks=path, under_way=True)
    assert data.task_ids == ["11", "12", "13", "14"]


@pytest.mark.parametrize(
    "text", [",label\n0,a\n1,b\n2,a\n", ",n,label\n2,1,a\n1,2,b\n"], ids=["from 0", "beside ids"]
)
def test_row_numbers_are_not_taken_for_ids(write, text):
    votes = Columns([1, 2], ["ann"] * 2, ["a", "b"])
    with pytest.raises(InputError, match="#task=index"):
        load(votes, model=write(text))
    assert labels("model", "side.csv#task=index", votes)[1] == "b"


@pytest.mark.parametrize(
    "cell", ["[0.5, -2.0]", "[ 0.5 -2. ]", "[np.float32(0.5), np.float32(-2)]"]
)
def test_an_embedding_may_be_a_list_in_a_cell(write, cell):
    assert features(write(f'id,text,emb\na,Hello,"{cell}"\nb,Bye,\n')) == {"a": [0.5, -2]}


def test_long_arrays_stay_whole_in_a_frame_and_are_refused_once_printed(write):
    frame = pd.DataFrame({"task": ["a"], "text": ["Hello"], "embedding": [np.arange(1536.0)]})
    assert features(frame) == {"a": [*range(1536)]}
    with pytest.raises(InputError, match="shortened"):
        features(write(frame.to_csv(index=False)))
    assert features(write(frame.to_json(orient="records"))) == {"a": [*range(1536)]}


def test_an_array_needs_the_list_of_its_rows(write):
    np.save("rows.npy", np.array([[1, 2], [3, 4]], np.float16))
    with pytest.raises(InputError, match=r"rows\.npy#ids=FILE"):
        features("rows.npy")
    ids = write("n,text\nb,Bye\na,Hello\n")
    assert features(f"rows.npy#ids={ids},task=n") == {"b": [1, 2], "a": [3, 4]}
    with pytest.raises(InputError, match=r"has 2 rows, but .* lists 3"):
        features("rows.npy#ids=" + write("t1\nt2\nt3\n"))


def test_an_array_of_objects_is_never_unpickled(write):
    class Opener:
        def __reduce__(self):
            return open, ("unpickled", "w")

    np.save("rows.npy", np.array([[Opener()]]))
    with pytest.raises(InputError, match="never loaded"):
        features("rows.npy#ids=" + write("task\na\n"))
    with pytest.raises(FileNotFoundError), open("unpickled"):
        pass


@pytest.mark.parametrize("text", ["task,size\n-,kg\n1,5\n2,6\n", "task\n(number)\n1\n2\n"])
def test_a_row_of_units_is_no_task(write, text):
    assert read_tasks(write(text)) == ["1", "2"]


@pytest.mark.parametrize("kind", ["model", "known"])
@pytest.mark.parametrize(
    "given",
    [
        {"task": ["a"], "tone": ["glad"]},
        {"task": ["a"], "tone": ["glad"], "topic": [None]},
        {"task": ["a"], "question": ["tone"], "label": ["glad"]},
    ],
)
def test_a_live_job_takes_some_questions_without_a_warning(kind, given):
    rubric = {"tone": ["cross", "glad"], "topic": ["billing", "fault"]}
    campaign = adaptive.Campaign(rubric, adaptive.Terms(budget=3))
    campaign.add_tasks(["a", "b"])
    with warnings.catch_warnings(action="error"):
        campaign.add_inputs(**{kind: pd.DataFrame(given)})
    assert campaign.finish().labels[0] == "glad"
