"""What workers get to see of the tasks' own columns."""

import json

import numpy as np
import pandas as pd
import pytest

import adaptive
from tests.support import cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TASKS = [f"t{n}" for n in range(200)]
TRUTH = ["no", "yes"] * 100


def uploaded(folder, columns, name="r.csv", voted=200, right=1.0):
    """The round's text, and the warnings."""
    rng = np.random.default_rng(0)
    votes = [(TASKS[n], f"w{n % 7}", TRUTH[n - (rng.random() > right)]) for n in range(voted)]
    export, tasks = write_votes(folder / "v.csv", votes), folder / "tasks.csv"
    pd.DataFrame({"task": TASKS, **columns}).to_csv(tasks, index=False)
    words = ["--votes", 300, "--policy", "fixed", "--class", "no", "--class", "yes"]
    summary = cli_json("next", export, "--tasks", tasks, "--out", folder / name, *words)
    return (folder / name).read_text(), " ".join(summary["warnings"])


@pytest.mark.parametrize("name", ["r.csv", "r.tsv", "r.json"])
@pytest.mark.parametrize("voted", [0, 200])
def test_columns_headed_as_labels_stay_out_of_every_format(name, voted, tmp_path):
    telling = ["truth", "Label", "answer", "confidence", "prediction", "p_yes", "INPUT:gold"]
    columns = {"text": "hello", **dict.fromkeys(telling, "secret")}
    text, warnings = uploaded(tmp_path, columns, name, voted)
    assert "hello" in text
    assert "secret" not in text
    assert f"Left {', '.join(map(repr, telling))} out of the round" in warnings


@pytest.mark.parametrize(("voted", "right"), [(0, 1), (10, 0.7), (200, 0.7), (200, 1)])
def test_the_truth_stays_out_under_any_header_however_poor_the_votes(voted, right, tmp_path):
    text, warnings = uploaded(tmp_path, {"text": "hello", "y": TRUTH}, voted=voted, right=right)
    assert text.splitlines()[0].endswith("exclude_workers,text")
    assert "Left 'y' out" in warnings


def test_a_code_for_the_label_and_a_folder_named_after_it_stay_out(tmp_path):
    paths = [f"images/{label}/{n}.jpg" for n, label in enumerate(TRUTH)]
    _, warnings = uploaded(tmp_path, {"kind": [7, 9] * 100, "path": paths})
    assert "Left 'kind', 'path' out" in warnings


def test_what_workers_are_to_judge_stays_in(tmp_path):
    columns = {"response": [f"It is {n}." for n in range(200)], "urgent": sorted(TRUTH)}
    text, warnings = uploaded(tmp_path, columns)
    assert text.splitlines()[0].endswith(",response,urgent")
    assert not warnings


def test_an_exports_own_data_is_sifted_too(tmp_path):
    result = [{"from_name": "kind", "value": {"choices": ["a"]}}]
    annotations = [{"completed_by": 1, "result": result}]
    entry = {"id": 4, "data": {"text": "hi", "truth": "b"}, "annotations": annotations}
    (export := tmp_path / "e.json").write_text(json.dumps([entry]))
    adaptive.next_round(export, 1, classes=["a", "b"]).write(tmp_path / "r.json")
    (again,) = json.loads((tmp_path / "r.json").read_text())
    assert again["data"]["text"] == "hi"
    assert "truth" not in again["data"]
