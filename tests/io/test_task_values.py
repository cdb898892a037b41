"""Truth and pre-label tables, and how they line up with votes."""

import pytest

from adaptive.data.errors import InputError
from adaptive.io.loader import load
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.task_values import read_column


@pytest.fixture
def write(tmp_path):
    def write(text):
        path = tmp_path / "table.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def votes(write):
    return write("task,worker,label\n007,a,1\n7,a,cat\n8,a,0\n")


@pytest.mark.parametrize(
    "text",
    [
        "item,truth\n007,0\n7,None\n",
        "Truth\n\nTask ID;Label\n007;0\n7;None\n8;\n9;?\n7;None\n",
        "pred,gold,id\nx,0,007\nx,None,7\n",
        "species\titem\n0\t007\nNone\t7\n",
        "photo,verdict,note\n007,0\n7,None\n",
    ],
)
def test_truth_tables(write, text):
    options = ReadOptions(task_column="photo", label_column="verdict", missing=("?",))
    assert read_column(write(text), "truth", options) == ({"007": "0", "7": "None"}, [])


def test_one_file_can_hold_both_kinds(write):
    path = write("task,truth,prediction\n1,a,b\n")
    assert read_column(path, "truth")[0] == {"1": "a"}
    assert read_column(path, "prelabel")[0] == {"1": "b"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,truth\n1,a\n1,b\n", "row 3: task '1' has the truth 'b' here, but 'a' in row 2"),
        ("item,truth\n,a\n", "row 2: .*no task id"),
        ("item,truth\n", "no truth values"),
        ("item,x,y\n1,a,b\n", "no truth column"),
        ("item,truth,gold\n1,a,b\n", "'truth', 'gold'"),
        ("label,gold,id\nx,0,007\n", "two columns could hold the truth: 'gold', 'label'"),
        ("1,a\n2,b\n", "no task column"),
    ],
)
def test_bad_truth_tables(write, text, message):
    with pytest.raises(InputError, match=message):
        read_column(write(text), "truth")


def truth_of(values, votes):
    data = load(votes, truth=values)
    rows = zip(data.table.tasks, data.truth.tolist(), strict=True)
    return {task: data.table.classes[n] for task, n in rows if n >= 0}, data.warnings


def test_a_full_match_is_quiet(votes):
    values = {"007": "0", "7": "cat", "8": "1"}
    assert truth_of(values, votes) == (values, [])


def test_partial_matches_warn(votes):
    matched, warnings = truth_of({"7": "cat", "9": "cat"}, votes)
    assert matched == {"7": "cat"}
    assert warnings == [
        "truth: 1 of its 2 tasks are no part of the job and were ignored: '9'.",
        "truth: covers 1 of the 3 tasks with votes.",
    ]


def test_labels_take_the_votes_spelling(votes):
    matched, warnings = truth_of({"007": "1.0", "7": "Cat", "8": "0"}, votes)
    assert matched == {"007": "1", "7": "cat", "8": "0"}
    assert warnings == [
        "truth: the label '1.0' was read as '1'.",
        "truth: the label 'Cat' was read as 'cat'.",
    ]


@pytest.mark.parametrize(
    ("values", "message"),
    [({"07": "1"}, "no task id matches"), ({"7": "yes"}, "the label 'yes' is not one of")],
)
def test_no_match_is_an_error(votes, values, message):
    with pytest.raises(InputError, match=f"truth: {message}"):
        truth_of(values, votes)
