"""Lists of tasks, features, and doubts about truth."""

import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.tasks.task_values import read_column
from adaptive.scenario.inputs import feature_rows
from adaptive.supplies.marketplace.concepts import LearningSettings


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
        "Pilot results\ntext;task\na;007\nb;7\n",
        "task|text\n007|a\n7|b\n",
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
    _, (warning,) = read_column(write("task,truth\nT1,a\nt1,b\n"), "truth")
    assert "'T1', 't1' differ only in case" in warning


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
        ("x;y\n15;1\n7;1\n1.200;2\n", "'1.200' may have a point between thousands"),
        ("id,x\n1,2\n2,5\n", "'id' looks like an id or a label"),
        ("x,,z\n1,2,3\n4,5,6\n", "row 2: column 2 has a value but no name"),
        (",x,y\na,1,2\nb,3,4\nTotal,4,6\n", "row 4: looks like a row of totals"),
        ("x,y\n1,2\n3\n", "row 3: 'y' is ''"),
        ("x,y\n1,2\n3,4,5\n", "row 3: has 3 cells"),
        ("x,y\n1,2\n3,NaN\n", "row 3: 'y' is 'NaN'"),
        ("x,y\n1,2\n3,1e999\n", "row 3: 'y' is '1e999'"),
        ("x,y\n1,2\n", "at least two rows"),
        ("", "is empty"),
    ],
)
def test_doubtful_features_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        feature_rows(LearningSettings(features=str(write(text))))


def test_too_many_feature_values(write, monkeypatch):
    monkeypatch.setattr("adaptive.data.limits.MAX_FEATURE_CELLS", 3)
    with pytest.raises(InputError, match="limit of 3 feature values"):
        feature_rows(LearningSettings(features=str(write("x,y\n1,2\n3,4\n"))))
