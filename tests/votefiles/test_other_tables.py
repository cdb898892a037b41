"""Lists of tasks, features, and doubts about truth."""

import pytest

from adaptive.core.errors import InputError
from adaptive.scenario.features import feature_rows
from adaptive.simulation.concepts import LearningSettings
from adaptive.votefiles import ReadOptions, read_column, read_tasks


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_text(text, encoding=encoding)
        return tmp_path / "table.csv"

    return write


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "007\n7\n\n007\n",
        "Task ID\n007\n7\n",
        "filename\n007\n7\n",
        "Open tasks\n\ntask\n007\n7\n",
        "Pilot\ntask\n007\n7\n",
        "sep=;\n007;\n7;\n",
        "task;id\n007;1\n7;2\n",
        "text;item\na, b;007\nc;7\n",
        "task,worker,label\n007,a,x\n007,b,x\n7,,\n",
        "sku,text\n007,a\n7,b\n",
    ],
)
def test_lists_of_tasks(write, text, encoding):
    assert read_tasks(write(text, encoding), ReadOptions(task_column="Input.sku")) == ["007", "7"]


@pytest.mark.parametrize("ids", [["cat", "image", "dog"], ["a | b", "a | c"], ["a;", "b"], ["t1"]])
def test_a_bare_list_loses_nothing(write, ids):
    assert read_tasks(write("\n".join(ids))) == ids


def test_tolokas_input_file_gives_the_exports_ids(write):
    assert read_tasks(write("INPUT:title\tINPUT:query\nlamp\thome\n")) == ["home | lamp"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photo\n1\n2\n", "row 1: 'photo' may be a header or a task"),
        ("March batch\n\ncat\ndog\n", "row 1: 'March batch' may be"),
        ("t1\ntask\nt2\n", "row 2: 'task' may be"),
        ("1,a\n2,b\n", "no task column"),
    ],
)
def test_doubtful_lists_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_tasks(write(text))


def test_doubts_are_passed_on(write):
    warnings = []
    assert read_tasks(write("task,text\nT1,a\nt1,b\n,c\n"), warnings=warnings) == ["T1", "t1"]
    assert "no task id" in warnings[0]
    assert "differ only in case" in warnings[1]
    _, (warning,) = read_column(write("task,truth\n1,Cat\n2,cat\n"), "truth")
    assert "'Cat', 'cat' differ only in case" in warning


@pytest.mark.parametrize(
    "text", ["x,y\n1.5,-2\n1.25,4\n", "Features\nX;Note; y\n1,5;a;−2\n\n1,250;b;4\n"]
)
def test_features(write, text):
    rows = feature_rows(LearningSettings(features=str(write(text)), columns=("x", "y")))
    assert rows.tolist() == [[1.5, -2], [1.25, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,7\n1,2\n4,5\n", "starts with numbers"),
        ("x\n1,2\n3,5\n4,5\n", "starts with numbers"),
        ("x;y\n1,250;1\n2;1\n", "row 2: 'x' is '1,250'"),
        ("x;y\n1,5;1\n2.000;1\n", "row 3: 'x' is '2.000'"),
    ],
)
def test_doubtful_features_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        feature_rows(LearningSettings(features=str(write(text))))
