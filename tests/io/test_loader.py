"""One table comes of the same data, however it is given, and enters an engine whole."""

import numpy as np
import pandas as pd
import pytest

from adaptive import Campaign, InputError, Terms, aggregate
from adaptive.data.table import GOLD, Form
from adaptive.engine.inputs import hand_over
from adaptive.io.loader import load
from adaptive.io.votes.in_memory import Columns

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")

ROWS = [(task, who, int((task + (who == 2)) % 3 == 0)) for task in range(12) for who in range(3)]
FRAME = pd.DataFrame(ROWS, columns=["task", "worker", "label"])
BESIDE = {
    "model": pd.DataFrame({"task": [3, 20], "p_0": [0.25, 0.5], "p_1": [0.75, 0.5]}),
    "features": {1: [0.5], 20: [2.0]},
    "known": {4: 1},
    "prelabels": {5: 0},
    "skills": {2: 0.6},
}


def contents(table):
    """By name, so that the numbering does not count."""
    votes, tasks, names = table.votes(), table.tasks, table.sources
    rows = zip(votes.task, votes.worker, votes.label, strict=True)

    def by_task(values):
        return {t: row.tolist() for t, row in zip(tasks, values, strict=True) if (row >= 0).all()}

    return {
        "votes": {(tasks[task], names[who], table.classes[n]) for task, who, n in rows},
        "models": {name: by_task(values) for name, values in votes.models.items()},
        "features": by_task(votes.features),
        "known": by_task(votes.known),
        "history": sorted((names[who], right, said) for who, right, said in votes.gold.tolist()),
    }


def test_a_path_a_frame_and_arrays_give_one_table(tmp_path):
    FRAME[::-1].to_csv(path := tmp_path / "votes.csv", index=False)
    forms = (path, FRAME, Columns(*zip(*ROWS, strict=True)))
    first, *others = (contents(load(votes, **BESIDE).table) for votes in forms)
    assert others == [first, first]
    assert first["votes"] == {tuple(map(str, row)) for row in ROWS}
    assert first["models"]["model"] == {"3": [0.25, 0.75], "20": [0.5, 0.5]}
    assert (list(first["models"]["prelabels"]), first["known"]) == (["5"], {"4": 1})
    assert {who for who, _, _ in first["history"]} == {"2"}


def test_a_table_enters_an_engine_whole_and_once(tmp_path):
    table, log = load(FRAME, **BESIDE).table, tmp_path / "log.jsonl"
    with Campaign(table.classes, Terms(budget=1), log=log) as campaign:
        campaign.add_tasks(table.tasks[::-1])
        sizes = []
        for _ in range(2):
            with campaign.one_call(changing=True):
                hand_over(campaign.engine, table)
            sizes.append(log.stat().st_size)
        assert contents(campaign.engine.table) == contents(table)
        assert (campaign.spent, sizes[1]) == (0, sizes[0])


def test_a_part_has_only_its_tasks_and_the_forms_asked_for():
    part = load(FRAME, **BESIDE).table.part([12, 4, 1], [Form.MODEL, Form.BUYER])
    assert part.tasks == ["20", "4", "1"]
    assert contents(part) == {
        "votes": set(),
        "models": {"model": {"20": [0.5, 0.5]}},
        "features": {"20": [2.0], "1": [0.5]},
        "known": {"4": 1},
        "history": [],
    }


def test_an_exports_gold_is_known_and_picked_unless_the_file_is_the_truth(tmp_path):
    gold = FRAME.assign(truth=np.where(FRAME.task < 3, (FRAME.task == 0) * 1, None))
    gold.to_csv(path := tmp_path / "votes.csv", index=False)
    table = load(path, known={1: 1}).table
    assert table.given_labels(GOLD)[:4].tolist() == [1, -1, 0, -1]
    assert (table.question.known.values[:4].tolist(), table.picked()) == ([1, 1, 0, -1], {0, 2})
    scored = load(path, truth=path)
    assert (scored.truth[:4].tolist(), scored.table.question.vouched) == ([1, 0, 0, -1], {})


def test_labels_that_python_takes_for_equal_are_one():
    result = aggregate([1, 2], ["a", "a"], [True, False], truth={1: 1, 2: 1.0}, prelabels={})
    assert (result.labels, result.summary["accuracy"]) == ([True, False], 0.5)


@pytest.mark.parametrize("column", range(3))
def test_two_values_that_read_the_same_are_refused(column):
    votes = [[1, 2], ["ann", "bo"], [0, 1]]
    votes[column] = [7, "7"]
    with pytest.raises(InputError, match="read the same"):
        aggregate(*votes)
