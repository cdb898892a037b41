"""No cell that we write is run by a spreadsheet, and every one comes back as it was."""

import csv

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import adaptive
from adaptive.io.tables.table_file import read_table
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.writing import write_table
from tests.support import cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RUN = ["=1+1", "+A1", "-A1", "-1+1", "@SUM(A1)", "\t=A1", "\r=A1", " =A1", "+cmd|' /C calc'!A0"]
HARMLESS = ["-1", "+", "@ann", "-", "--", "=", "+2.5", "-1,5", "-1e-05", "-5%", "'tis", "'-1"]
IDS = ["=1+1", "'=1+1", "''=1+1", "-abc", "'", "'a", "-1", "@ann", "=cafe\u0301"]


def cells(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_only_what_would_run_is_escaped(tmp_path, name):
    assert write_table(tmp_path / name, RUN + HARMLESS, [RUN + HARMLESS]) == []
    assert cells(tmp_path / name) == [[f"'{cell}" for cell in RUN] + HARMLESS] * 2


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
@settings(derandomize=True, max_examples=20, deadline=None)
@given(texts=st.lists(st.text("''=+-@( \xa0a1.", max_size=5).map(str.strip), min_size=30))
def test_any_text_comes_back(tmp_path_factory, name, texts):
    path = tmp_path_factory.mktemp("table") / name
    write_table(path, ["text", "task"], [(text, "t") for text in texts])
    assert [text for _, (text, _) in read_table(str(path)).rows()] == texts


@pytest.mark.parametrize("name", ["labels.csv", "labels.xlsx"])
def test_labels_and_rounds_keep_ids_apart_that_differ_by_an_apostrophe(tmp_path, name):
    votes = pd.DataFrame({"task": IDS, "worker": "=w", "label": [*["=a"] * 5, *["'=a"] * 4]})
    adaptive.aggregate(votes, estimator="majority").write(tmp_path / name)
    chosen = adaptive.next_round(votes, 50, tasks=tmp_path / name, policy="fixed(overlap=3)")
    assert {(order.task, order.votes) for order in chosen} == {(task, 2) for task in IDS}
    chosen.write(tmp_path / "round.csv")
    assert not any(row[0].startswith("=") for row in cells(tmp_path / "round.csv"))
    assert sorted(read_tasks(tmp_path / "round.csv")) == sorted(read_tasks(tmp_path / name))
    write_table(tmp_path / "votes.csv", [*votes], votes.to_numpy().tolist())
    again = adaptive.aggregate(tmp_path / "votes.csv", estimator="majority", truth=tmp_path / name)
    assert (again.summary["scored_tasks"], again.summary["accuracy"]) == (len(IDS), 1)


def test_our_csv_saved_again_as_a_workbook_is_read_alike(tmp_path):
    votes = write_votes(tmp_path / "v.csv", [("=1+1", "w", "-a"), ("t", "w", "b")])
    cli_json("aggregate", votes, "--estimator", "majority", "--out", tmp_path / "a.csv")
    book = Workbook()
    for row in cells(tmp_path / "a.csv"):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    rows = read_table(str(tmp_path / "a.xlsx")).rows([0, 1])
    assert dict(row for _, row in rows) == {"=1+1": "-a", "t": "b"}
