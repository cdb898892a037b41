"""A round as a file to upload, its way back, and the job's total."""

import csv
import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import adaptive
from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.votes.reading import read_votes
from adaptive.policies import POLICIES
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
VOTES = [("007", "ann", "a"), ("007", "bo jr", "b"), ("7", "ann", "a")]
TEXTS = {"007": '  two\r\nlines, "quoted"\t ', "7": "=1+1", "new": " cafe\u0301 0.50"}
FIXED = ("--votes", 9, "--policy", "fixed(overlap=3)")


def table(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def rows_of(path):
    if path.suffix == ".xlsx":
        return [[str(cell.value) for cell in row] for row in load_workbook(path).active]
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def written(folder, name, tasks, *words):
    export, out = write_votes(folder / "v.csv", VOTES), folder / name
    tasks = table(folder / "tasks.csv", tasks)
    return out, cli_json("next", export, "--tasks", tasks, "--out", out, *FIXED, *words)["warnings"]


def studio(path, entries):
    """An export of (id, data, [(worker, label)])."""

    def annotation(worker, label):
        result = [{"from_name": "kind", "value": {"choices": [label]}}]
        return {"completed_by": worker, "result": result}

    tasks = [
        {"id": number, "data": data, "annotations": [annotation(*vote) for vote in votes]}
        for number, data, votes in entries
    ]
    path.write_text(json.dumps(tasks))
    return path


@pytest.mark.parametrize("name", ["r.csv", "r.tsv"])
def test_a_table_carries_the_cells_as_written_and_the_workers_to_exclude(name, tmp_path):
    out, warnings = written(tmp_path, name, [("task", "text"), *TEXTS.items()])
    header, *rows = rows_of(out)
    assert header == ["task", "votes", "reason", "exclude_workers", "text"]
    assert {row[0]: (row[1], json.loads(row[3]), row[4]) for row in rows} == {
        "007": ("1", ["ann", "bo jr"], TEXTS["007"]),
        "7": ("2", ["ann"], "'=1+1"),
        "new": ("3", [], TEXTS["new"]),
    }
    assert not any("formula" in warning for warning in warnings)


def test_a_workbook_keeps_a_formula_as_text(tmp_path):
    out, _ = written(tmp_path, "r.xlsx", [("task", "text"), ("7", "=1+1")])
    cell = load_workbook(out).active["E2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_column_named_as_one_of_ours_is_renamed(tmp_path):
    tasks = [("id", "Votes", "input_Votes", "pool"), ("7", "many", "x", "deep")]
    out, warnings = written(tmp_path, "r.csv", tasks)
    header, row = rows_of(out)
    assert header[4:] == ["id", "input_input_Votes", "input_Votes", "input_pool"]
    assert row[4:] == ["7", "many", "x", "deep"]
    assert sum("is written as" in warning for warning in warnings) == 2


def test_a_round_can_be_the_next_rounds_tasks(tmp_path):
    first, _ = written(tmp_path, "1.csv", [("item_id", "text"), *TEXTS.items()])
    assert sorted(read_tasks(first)) == sorted(TEXTS)
    second, _ = written(tmp_path, "2.csv", rows_of(first))
    assert rows_of(second) == rows_of(first)


def test_a_column_with_two_values_for_a_task_is_left_out_aloud(tmp_path):
    tasks = [("task", "text", "who"), ("7", "hi", "ann"), ("7", "hi", "bo")]
    out, warnings = written(tmp_path, "r.csv", tasks)
    assert rows_of(out)[0][4:] == ["text"]
    assert "lacks the column 'who'" in warnings[-1]


def test_a_list_of_addresses_keeps_its_header_for_the_interface(tmp_path):
    out, _ = written(tmp_path, "r.json", [("image",), ("a1.jpg",), ("a2.jpg",)])
    assert {entry["data"]["image"] for entry in json.loads(out.read_text())} == {"a1.jpg", "a2.jpg"}


def test_a_frames_own_ids_find_their_columns(tmp_path):
    votes = pd.DataFrame({"task": [1, 1], "worker": ["x", "y"], "label": ["a", "b"]})
    tasks = pd.DataFrame({"task": [1, 2], "text": ["one", "two"]})
    chosen = adaptive.next_round(votes, 5, tasks=tasks)
    assert chosen.exclude_workers == {1: ["x", "y"], 2: []}
    chosen.write(tmp_path / "r.csv")
    assert [(r[0], r[4]) for r in rows_of(tmp_path / "r.csv")[1:]] == [("1", "one"), ("2", "two")]


@pytest.mark.parametrize("column", [None, "item_id"])
def test_label_studio_gets_an_entry_for_each_vote_and_gives_our_ids_back(column, tmp_path):
    out, _ = written(tmp_path, "r.json", [("item_id", "votes"), *TEXTS.items()])
    entries = [entry["data"] for entry in json.loads(out.read_text())]
    assert [data["item_id"] for data in entries] == ["007", "7", "new", "7", "new", "new"]
    assert all(data["votes"] == TEXTS[data["item_id"]] for data in entries)
    assert not any("now 'a'" in str(data) for data in entries)
    answered = [(50 + n, data, [(n, "ab"[n % 2])]) for n, data in enumerate(entries)]
    back = read_votes(studio(tmp_path / "back.json", answered), ReadOptions(task_column=column))
    assert Counter(back.tasks[task] for task in back.task) == {"007": 1, "7": 2, "new": 3}
    assert not back.warnings


def test_a_label_studio_export_alone_gives_a_round_that_joins_it(tmp_path):
    pilot = [(4, {"text": "hi", "tags": [1]}, [(1, "a"), (2, "b")])]
    adaptive.next_round(studio(tmp_path / "1.json", pilot), 1).write(tmp_path / "r.json")
    (entry,) = json.loads((tmp_path / "r.json").read_text())
    assert entry["data"].items() >= pilot[0][1].items()
    back = read_votes(studio(tmp_path / "2.json", [*pilot, (9, entry["data"], [(3, "a")])]))
    assert (back.tasks, len(back.task), back.warnings) == (["4"], 3, [])


def test_a_task_with_nothing_to_show_is_never_imported(tmp_path):
    export = studio(tmp_path / "1.json", [(4, {"text": "hi"}, [(1, "a"), (2, "b")])])
    chosen = adaptive.next_round(export, 9, model={"4": "a", "5": "b"}, policy="fixed")
    with pytest.raises(InputError, match="nothing to show for '5'"):
        chosen.write(tmp_path / "r.json")
    chosen.write(tmp_path / "r.csv")
    assert "nothing to show for '5'" in chosen.warnings[-1]


def mturk(folder):
    inputs = [f"Input.{name}" for name in ("text", "item_id", "task", "votes", "reason")]
    header = ["HITId", "WorkerId", "AssignmentStatus", *inputs, "Answer.label"]
    rows = [
        ("H1", "w1", "Approved", "hi", "1", "", "", "", "a"),
        ("H2", "w1", "Approved", "ho", "2", "", "", "", "b"),
        ("H3", "w2", "Approved", "hi", "1", "1", "2", "in doubt", "a"),
    ]
    return table(folder / "m.csv", [header, *rows]), "Input.item_id"


def toloka(folder):
    header = ["INPUT:text", "OUTPUT:label", "ASSIGNMENT:task_id", "ASSIGNMENT:worker_id"]
    rows = [("hi", "a", "T1", "w1"), ("ho", "b", "T2", "w1"), ("hi", "a", "T3", "w2")]
    return table(folder / "t.tsv", [header, *rows], "\t"), "INPUT:text"


def reimported(folder):
    votes = [("hi", 1, "a"), ("ho", 1, "b"), ("hi", 2, "a")]
    entries = [(n, {"text": text}, [vote]) for n, (text, *vote) in enumerate(votes)]
    return studio(folder / "s.json", entries), "data.text"


@pytest.mark.parametrize("platform", [mturk, toloka, reimported])
def test_new_ids_for_old_tasks_draw_a_refusal_whose_fix_works(platform, tmp_path):
    export, column = platform(tmp_path)
    with pytest.raises(adaptive.InputError, match=f"same tasks, add --task-column {column!r}"):
        adaptive.next_round(export, 2)
    joined = adaptive.next_round(export, 2, reading=ReadOptions(task_column=column))
    assert joined.summary["open_tasks"] == 2
    assert not any("--task-column" in warning for warning in joined.warnings)


def test_the_total_counts_what_was_paid_for_and_the_round_excludes_all_who_tried(tmp_path):
    rows = [
        ("HITId", "WorkerId", "AssignmentStatus", "Answer.label"),
        ("t", "w1", "Approved", "a"),
        ("t", "w1", "Approved", "b"),
        ("t", "w2", "Submitted", "b"),
        ("t", "w3", "Approved", "unsure"),
        ("t", "w4", "Rejected", "a"),
        ("t", "w5", "Expired", ""),
        ("u", "", "", ""),
    ]
    export, reading = table(tmp_path / "m.csv", rows), ReadOptions(missing=["unsure"])
    chosen = adaptive.next_round(export, 50, total_votes=7, reading=reading)
    assert (chosen.summary["total"]["spent"], chosen.summary["votes"]) == (4, 3)
    assert chosen.exclude_workers["t"] == ["w1", "w2", "w3", "w4"]


def test_an_experts_labels_come_out_of_the_total(tmp_path):
    export, tasks = write_votes(tmp_path / "v.csv", VOTES), [*TEXTS]
    given = {"known": {"007": "a"}, "expert_price": 2.5, "tasks": tasks}
    summary = adaptive.next_round(export, 50, total_votes=9, **given).summary
    assert summary["total"]["spent"] == 5.5
    assert 0 < summary["votes"] + 2.5 * summary["expert_tasks"] <= 3.5


def test_a_total_alone_buys_in_the_planned_rounds_and_then_stops():
    rng, votes, sizes = np.random.default_rng(0), [], []
    job = {"total_votes": 330, "tasks": range(100), "classes": ["a", "b"]}
    while chosen := adaptive.next_round(
        pd.DataFrame(votes, columns=["task", "worker", "label"]), **job
    ):
        for task, count, _ in chosen:
            free = [w for w in range(30) if str(w) not in chosen.exclude_workers[task]]
            for worker in rng.choice(free, count, replace=False):
                votes.append((task, worker, "ab"[(task + (rng.random() < 0.25)) % 2]))
        sizes.append(chosen.summary["votes"])
        assert chosen.summary["total"]["left_after_round"] == 330 - len(votes)
        assert max(order.votes for order in chosen) <= 5
    assert sizes == [100, 50, 50, 50, 50, 30]
    assert chosen.summary["total"]["text"].endswith("it is spent.")


def test_after_a_pilot_the_first_round_reaches_every_task(tmp_path):
    pilot = [(f"t{n}", f"w{w}", "ab"[n % 2]) for n in range(10) for w in range(4)]
    export, tasks = write_votes(tmp_path / "v.csv", pilot), [f"t{n}" for n in range(100)]
    chosen = adaptive.next_round(export, total_votes=300, tasks=tasks)
    assert {order.task for order in chosen} == set(tasks[10:])


def test_an_overrun_total_gives_an_empty_round_and_says_so(tmp_path):
    export, out = write_votes(tmp_path / "v.csv", VOTES), tmp_path / "r.csv"
    result = cli("next", export, "--total-votes", 2, "--out", out)
    assert "spent, and overrun by 1." in " ".join(result.stdout.split())
    assert len(rows_of(out)) == 1


@pytest.mark.parametrize("given", [{}, {"total_votes": 0}, {"total_votes": 2.5}])
def test_a_round_needs_a_size_or_a_whole_total(given, tmp_path):
    with pytest.raises(InputError, match="--total-votes"):
        adaptive.next_round(write_votes(tmp_path / "v.csv", VOTES), **given)


@pytest.mark.parametrize(
    ("policy", "cap"),
    [
        ("auto(confidence=0.99,give_up_after=5)", None),
        ("fixed(overlap=5)", None),
        ("lead(by=9,max_votes=5)", None),
        ("quorum(agree=5,min_votes=5,max_votes=5)", None),
        ("dynamic-overlap(confidence=0.999,min_votes=5,max_votes=5)", None),
        ("delta(threshold=9,max_votes=5)", None),
        *((name, 5) for name in POLICIES if not name.startswith("pac")),
    ],
)
def test_every_cap_counts_the_votes_in_the_export(policy, cap):
    rng = np.random.default_rng(0)
    rows = [
        (t, w, "ab"[(t + (rng.random() < 0.3)) % 2]) for t in range(40) for w in range(2 + t % 5)
    ]
    votes = pd.DataFrame(rows, columns=["task", "worker", "label"])
    chosen = adaptive.next_round(votes, 800, policy=policy, max_votes_per_task=cap)
    assert max(2 + task % 5 + count for task, count, _ in chosen) <= 5


def test_truth_for_every_voted_task_is_not_called_partial_beside_a_model(tmp_path):
    export, model = write_votes(tmp_path / "v.csv", VOTES), dict.fromkeys(TEXTS, "a")
    whole = adaptive.aggregate(export, truth={"007": "b", "7": "a"}, model=model)
    assert not any("tasks with votes" in warning for warning in whole.warnings)
    part = adaptive.aggregate(export, truth={"7": "a", "new": "a"}, model=model)
    assert any("covers 1 of the 2 tasks with votes" in warning for warning in part.warnings)
