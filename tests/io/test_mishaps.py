"""What spreadsheets, editors and wrong choices do to a file."""

import math
import unicodedata
import zipfile

import openpyxl
import pytest

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.numbers import number
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes

TOP = "task,worker,label\n"


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return write


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, old=b"", new=b""):
        book, plain, path = openpyxl.Workbook(), tmp_path / "plain.xlsx", tmp_path / "votes.xlsx"
        for row in rows:
            book.active.append(row)
        book.save(plain)
        with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w") as target:
            for name in source.namelist():
                target.writestr(name, source.read(name).replace(old, new), zipfile.ZIP_DEFLATED)
        return path

    return workbook


def test_accents_are_one_text_however_stored(write, workbook):
    apart = unicodedata.normalize("NFD", "café")
    rows = [["task", "worker", "label"], [apart, "a", apart], ["café", "b", "café"]]
    for path in (write("\n".join(map(",".join, rows))), workbook(rows)):
        votes = read_votes(path)
        assert votes.tasks == votes.classes == ["café"]
        assert not read_votes(path, ReadOptions(missing=(apart,)), allow_empty=True).classes


def test_a_greek_question_mark_splits_no_cell(write):
    assert read_votes(write("task;worker;label\n1;a;x\u037ey\n")).classes == ["x;y"]


@pytest.mark.parametrize("table", ["task\nt1\n", "t1\n", TOP + "t1,a,x\n"])
def test_a_code_fence_is_no_task(write, table):
    assert read_tasks(write(f"```csv\n{table}```\n")) == ["t1"]


def test_a_row_in_one_cell_is_refused(write):
    with pytest.raises(InputError, match="row 3: the whole row is in one quoted cell"):
        read_votes(write(TOP + '1,a,x\n"2,""Lee, Ann"",y"\n'))
    with pytest.raises(InputError, match="row 3: the whole row"):
        read_column(write('task;truth\n1;x\n"2;y"\n'), "truth")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1.23457E+11,a,x", "a spreadsheet rewrote"),
        ("1,a,x\n1.0,b,x", "one number written in two ways"),
        ("1,7,1\nTotal,7,1", "row of totals"),
        ("\n".join(f"{n // 3},{n},say {n}" for n in range(12)), "free text"),
    ],
)
def test_what_would_give_wrong_labels_is_refused(write, body, cause):
    with pytest.raises(InputError, match=cause):
        read_votes(write(TOP + body))


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("1,5001.0,x", "a spreadsheet rewrote"),
        ('"1,003",a,x', "a spreadsheet rewrote"),
        ("1,a,-1\n1,b,\u22121", "was read as '-1'"),
        ("1,a,don't\n1,b,don\u2019t", 'was read as "don\'t"'),
    ],
)
def test_doubts_draw_a_warning(write, body, warning):
    (message,) = read_votes(write(TOP + body)).warnings
    assert warning in message


@pytest.mark.parametrize("text", ["1,212.5", "1.212,5", "1\xa0212,5", "\uff11,212.5"])
def test_numbers_that_are_not_in_doubt(text):
    assert number(text) == number(text, decimal_comma=True) == 1212.5


@pytest.mark.parametrize("text", ["1,212", "1,212,5", "1_212", "10²", "12 12"])
def test_numbers_in_doubt(text):
    assert math.isnan(number(text))


def test_totals_are_no_task_where_ids_are_joined_inputs(write):
    text = "INPUT:a,INPUT:b,OUTPUT:c,ASSIGNMENT:worker_id\np,q,1,w\nTotal,,1,\n"
    assert read_tasks(write(text)) == ["p | q"]


def test_json_with_a_comment_is_not_taken_for_a_table(write):
    with pytest.raises(InputError, match="row 1: is not valid JSON"):
        read_votes(write('// pilot\n[{"id": 1, "data": {}}]'))


def test_many_classes_are_read_where_workers_agree(write):
    rows = (f"{n // 2},{n % 2},breed {n // 2 + 100 * (n % 10 == 0)}" for n in range(100))
    assert len(read_votes(write(TOP + "\n".join(rows))).classes) == 60


def test_free_text_in_a_wide_table_names_its_own_flag(write):
    rows = (f"{n},say {n},write {n}" for n in range(300))
    with pytest.raises(InputError, match=r"free text.*--worker-column"):
        read_votes(write("task,rater_1,rater_2\n" + "\n".join(rows)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"<sheetData>", b"<sheetData>" + b" " * 20_000_000, "unpacks to more than"),
        (b'<row r="2"', b'<row r="2000000000"', "more than a sheet's"),
    ],
    ids=["padding", "distant row"],
)
def test_a_small_workbook_cannot_be_huge(workbook, old, new, message):
    with pytest.raises(InputError, match=message):
        read_votes(workbook([["task", "worker", "label"], [1, "a", "x"]], old, new))


def test_other_files_have_limits_too(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TASKS", 1)
    path = write("task,truth\n1,x\n2,y\n")
    for read in (read_tasks, lambda path: read_column(path, "truth")):
        with pytest.raises(InputError, match="limit of 1 tasks"):
            read(path)


def test_formatting_far_to_the_right_is_no_data(workbook):
    rows = [["task", "worker", "label"], *([n, "a", "x", None, "note"] for n in range(1100))]
    path = workbook(rows, b"</row>", b'<c r="XFD1" s="0"/></row>')
    assert len(read_votes(path).task) == 1100


def test_the_gaps_in_a_sheet_count_toward_its_size(workbook, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10**6)
    rows = [["task", "worker", "label"], *([n, "a", "x"] for n in range(1100))]
    path = workbook(rows, b"</row>", b'<c r="XFD1"><v>1</v></c></row>')
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_votes(path)
