"""JSON in its usual shapes reads as the same table in CSV does."""

import json

import numpy as np
import pandas as pd
import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.table_file import read_table
from adaptive.io.tasks.features import read_features
from adaptive.io.tasks.model_answers import read_model
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes
from tests.support import triples

SHAPES = {
    **{
        orient: lambda frame, orient=orient: frame.to_json(orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "lines": lambda frame: frame.to_json(orient="records", lines=True, force_ascii=False),
    "lists": lambda frame: json.dumps(frame.to_dict("list")),
    "wrapped": lambda frame: json.dumps({"n": 1, "data": frame.to_dict("records")}, indent=1),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_votes_come_back(saved, shape, seed):
    rng = np.random.default_rng(seed)
    rows = [
        (task, worker, str(rng.choice(["mûr", 'a "b", c', "07"])))
        for task in ("001", "1.10", "t\u2028x", "task", "猫")
        for worker in ("w1", "worker", "3")
        if rng.random() < 0.8
    ]
    frame = pd.DataFrame(rows, columns=["task", "worker", "label"]).sample(frac=1, random_state=1)
    assert triples(read_votes(saved(SHAPES[shape](frame)))) == sorted(rows)


@pytest.mark.parametrize("shape", SHAPES)
def test_other_tables_come_back(saved, shape):
    def path(**columns):
        return saved(SHAPES[shape](pd.DataFrame({"task": ["b", "a"], **columns})))

    assert read_column(path(truth=["x", "y"]), "truth")[0] == {"b": "x", "a": "y"}
    assert read_tasks(path(text=["x", "y"])) == ["b", "a"]
    model = read_model(path(p_x=[0.25, 1], p_y=[0.75, 0]), ReadOptions())
    assert model.values.tolist() == [[0.25, 0.75], [1, 0]]
    if shape != "table":  # its `index` is a column like any other
        (tasks, values), _ = read_features(path(x=[0.5, 2]), ReadOptions())
        assert (list(tasks), values.tolist()) == (["b", "a"], [[0.5], [2]])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            '{"id": 1.10, "n": 12345678901234567890123}\n\n{"id": 1e3, "n": NaN}',
            ["id n", "1.10 12345678901234567890123", "1e3 "],
        ),
        ('{"a": "x", "b": true}', ["task label", "a x", "b true"]),
        ('["a", 7]', ["task", "a", "7"]),
        ('{"a": [0.5, 1]}', ["task features.0 features.1", "a 0.5 1"]),
        ('{"7": {"m": {"k": [1.0]}}}', ["task m.k", "7 [1.0]"]),
        ('[{"id": 1, "probs": {"x": 1}}]', ["id p_x", "1 1"]),
        ('{"data": [{"id": 1}]}\n{"data": [{"id": 2}]}', ["id", "1", "2"]),
        (
            '[{"id": 1, "label": "x", "votes": [{"worker": "w", "label": "y"}]}]',
            ["id task.label worker label", "1 x w y"],
        ),
    ],
)
def test_shapes(saved, text, rows):
    table = read_table(saved(text))
    assert [*map(" ".join, [table.header, *(cells for _, cells in table.rows())])] == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"task": 1}\n{"task": 2}\n{"task"', "row 3: is not valid JSON"),
        ('{"a": "x", "a": "y"}', "gives 'a' two values"),
        ('[{"task": "\\ud83d"}]', "half of a character"),
        ('[{"task": 1}, 2]', "entry 2: is not shaped like the first"),
        ('{"task": [1, 2], "label": [1]}', "differ in length"),
        ('{"a":' * 100_000, "not valid JSON"),
    ],
    ids=range(6),
)
def test_bad_json_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_votes(saved(text))
