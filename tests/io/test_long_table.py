"""One table in many forms gives one result, and an ambiguous table gives an error."""

import csv
import io
import random
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role
from adaptive.io.tables.spelling import natural_key
from adaptive.io.tables.table_file import read_table
from adaptive.io.votes.reading import read_votes
from tests.support import triples_in_order

HEADER = ("task", "worker", "label")
VOTES = [
    ("007", "Zoë", "café"),
    ("7", "Zoë", "None"),
    ("t10", "Lee, Ann", "0"),
    ("t2", 'Al "B"; C', "café"),
]
TOP = "task,worker,label\n"


def as_text(rows, delimiter=",", end="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end).writerows(rows)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "votes.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_votes(path, ReadOptions(**options))

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_delimiters_encodings_and_line_ends(read, delimiter, encoding, end):
    votes = read(as_text([HEADER, *VOTES], delimiter, end).encode(encoding))
    assert triples_in_order(votes) == VOTES
    assert (votes.layout, votes.records, votes.dropped) == ("long", 4, {})
    said = [f"read as {encoding}." in note and "--encoding" in note for note in votes.warnings]
    assert said == ([] if encoding.startswith("utf-8") else [True])
    assert votes.tasks == ["007", "7", "t2", "t10"]
    assert votes.classes == ["0", "café", "None"]
    assert votes.task.dtype == votes.worker.dtype == votes.label.dtype == np.int32


@pytest.mark.parametrize("label", ["€", "✗", "猫", "да", "👎", "نعم"])
def test_utf8_symbols_are_not_taken_for_cp1252(read, label):
    assert read(TOP + "".join(f"{i},w,{label}\n" for i in range(20))).classes == [label]


@pytest.mark.parametrize(
    "rows",
    [
        [["Pilot"], [], HEADER, *VOTES],
        [["Votes by task, worker, label"], HEADER, *VOTES],
        [HEADER, [], ["", "", ""], *VOTES, [" "]],
        [[" Item ID", "ANNOTATOR ", "Answer"], *VOTES],
        [[*HEADER, "note"], [*VOTES[0], "two\nlines, at most"], *VOTES[1:]],
        [["", *HEADER], *([index, *vote] for index, vote in enumerate(VOTES))],
        [HEADER, *([*vote, ""] for vote in VOTES)],
        [HEADER[::-1], *(vote[::-1] for vote in VOTES)],
        [["question", "task_id", "worker", "label"], *(["x" * 200_000, *v] for v in VOTES)],
    ],
)
def test_untidy_tables(read, rows):
    for content in (as_text(rows), as_text(rows, ";"), saved(workbook(votes=rows))):
        votes = read(content)
        assert (triples_in_order(votes), votes.warnings) == (VOTES, [])
        assert set(votes.dropped) <= {"blank_row"}


def test_workbook_cells_read_as_they_show(read):
    book = workbook(notes=[["About"]], votes=[HEADER, [7, 1, 0], [7, 1.0, True, "aside"]])
    book["votes"]["A2"].number_format = "000"
    assert triples_in_order(read(saved(book))) == [("007", "1", "0"), ("7", "1", "TRUE")]


@pytest.mark.parametrize(("worker", "label"), [("1;1", ";"), ("a;b", ";"), ("1|1", "x|y")])
def test_separators_alone_make_no_lists(read, worker, label):
    votes = read(f"{TOP}t1,{worker},{label}\nt2,{worker},{label}\n")
    assert triples_in_order(votes) == [("t1", worker, label), ("t2", worker, label)]


def test_two_sheets_with_votes(read):
    book = workbook(May=[HEADER, *VOTES[:1]], June=[HEADER, *VOTES[1:]])
    assert read(saved(book)).records == len(VOTES)


def test_every_record_is_kept_or_has_a_reason(read):
    body = "1,a,x\n1,a,y\n2,a\n,a,x\n2,,x\n2,b,skip\n" + TOP + "2,b,z\n"
    votes = read(TOP + body, missing=("skip",))
    assert triples_in_order(votes) == [("1", "a", "x"), ("2", "b", "z")]
    assert votes.classes == ["x", "z"]
    assert votes.records == 8
    assert votes.dropped == {
        "missing_marker": 1,
        "no_label": 1,
        "no_task": 1,
        "no_worker": 1,
        "repeated_header": 1,
        "repeat_pair": 1,
    }


def test_row_order_does_not_change_the_numbering(read):
    rng = random.Random(1)
    rows = [
        (f"t{t}", f"w{w}", rng.choice(["ab", "Ab", "b", "C"])) for t in range(30) for w in range(12)
    ]
    first = read(as_text([HEADER, *rows]))
    rng.shuffle(rows)
    second = read(as_text([HEADER, *rows]))
    usual = max(["Ab", "ab"], key=[label for *_, label in rows].count)
    assert triples_in_order(second) == [(t, w, usual if c[1:] else c) for t, w, c in rows]
    assert first.tasks == second.tasks == [f"t{t}" for t in range(30)]
    assert first.classes == second.classes == [usual, "b", "C"]


def test_natural_key():
    ordered = ["2", "007", "7", "10", "9" * 5000, "a", "t2", "T10", "²"]
    assert sorted(ordered[3:] + ordered[2::-1], key=natural_key) == ordered


@pytest.mark.parametrize(
    ("body", "classes", "warning"),
    [
        ("1,a,Cat\n1,b,cat\n1,c,cat", ["cat"], "'Cat' was read as 'cat'"),
        ("1,a,1.0\n1,b,1", ["1"], "read as '1'"),
        ("\n".join(f"{i},a,{i}" for i in range(30)), list(map(str, range(30))), "free text"),
    ],
)
def test_doubts_draw_a_warning(read, body, classes, warning):
    votes = read(TOP + body)
    assert votes.classes == classes
    (message,) = votes.warnings
    assert warning in message


def test_rows_are_never_skipped_silently(read):
    assert "above the header" in read("Pilot,May,final\n" + TOP + "2,a,x").warnings[0]
    with pytest.raises(InputError, match="row 1: is above the header in row 2"):
        read("1,a,x\n" + TOP + "2,a,x")
    with pytest.raises(InputError, match="row 2: a quoted cell runs over"):
        read('task,worker,label,note\n1,a,x,"\n2,a,x,"\n3,a,x,\n')
    prose = read('task,worker,label,note\n1,a,x,"Saw\nred, blue, green, grey"\n3,a,x,\n')
    assert prose.tasks == ["1", "3"]
    assert "row 2: a quoted cell runs over" in prose.warnings[0]


@pytest.mark.parametrize(
    ("label", "encoding"), [("да", "cp1251"), ("ναι", "cp1253"), ("biały", "cp1250")]
)
def test_text_that_cp1252_would_garble_is_refused(read, label, encoding):
    content = f"{TOP}1,a,{label}\n".encode(encoding)
    with pytest.raises(InputError, match=r"row 2: is not UTF-8.*--encoding"):
        read(content)
    assert read(content, encoding=encoding).classes == [label]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",,\n\n", "is empty"),
        (TOP, "no records"),
        (TOP + "1,a,\n", "1 with no label"),
        (TOP + '1,a,x\n2,a,"y\n3,a,x\n', "row 3: a quote"),
        (TOP + '1,a,"x\n2,a,y\n3,a,x"\n', "row 2: a quoted cell runs over 3 lines"),
        (TOP + "1,Lee, Ann,x\n", "row 2: has 4 cells, but the header has 3"),
        ("task,worker,label,note\n1,a,x,\n2,Lee, Ann,x,\n", "row 3: has 5 cells"),
        (TOP + "1,a,x\nworker,task,label\na,2,x\n", "row 3: .* another order"),
        ("task;who;label\n1;a;x\n", "'task', 'who', 'label'.*--worker-column"),
        ("task,worker,label,answer\n1,a,x,y\n", "'label', 'answer'.*--label-column"),
        ("task,worker,label,label\n1,a,x,y\n", "Rename"),
        ("1,a,x\n2,a,y\n", "header row"),
        (TOP + "1,a,x\0\n", "row 2: has a NUL"),
        (b"\x81\x8d\xff", "not text"),
        (b"PK\x03\x04 cut short", "damaged or cut short"),
        (TOP + "".join(f"{i},a,say {i}\n" for i in range(1100)), "row 1,?002: .*free text"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_ambiguous_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=rf"votes\.csv.*{message}"):
        read(content)


def test_flags_choose_columns(read):
    text = "task,Photo Name,worker,label,answer\n1,p,a,x,y\n"
    votes = read(text, task_column="photo_name", label_column="answer")
    assert triples_in_order(votes) == [("p", "a", "y")]
    with pytest.raises(InputError, match=r"no column 'foto'.*'Photo Name'"):
        read(text, task_column="foto")
    with pytest.raises(InputError, match="both name"):
        read(text, task_column="label", label_column="label")


@pytest.mark.parametrize("limit", ["MAX_TASKS", "MAX_WORKERS", "MAX_VOTES", "MAX_FILE_BYTES"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="limit of 2"):
        read(as_text([HEADER, *VOTES]))


def test_unreadable_paths(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match=r"cannot be read|has no table in it"):
            read_votes(path)


def test_read_table_serves_other_readers(tmp_path):
    path = tmp_path / "other.csv"
    task = Role("task", (("task",),))
    path.write_text("Features\ntask;x;y\n007;1,5\n")
    table = read_table(path, [task])
    assert (table.header, list(table.rows())) == (["task", "x", "y"], [(3, ["007", "1,5", ""])])
    path.write_text("Open tasks\nTask\n007\n\n7\n")
    table = read_table(path, [task])
    assert list(table.rows(table.find(task))) == [(3, ["007"]), (5, ["7"])]


@pytest.mark.parametrize(
    ("name", "counts"), [("rte", (8000, 800, 164, 2)), ("dog", (8070, 807, 109, 4))]
)
def test_public_crowds(name, counts):
    path = Path(__file__).parents[3] / "shared" / "crowds" / name / "label.csv"
    if not path.exists():
        pytest.skip("../shared/crowds is absent")
    votes = read_votes(path)
    assert (len(votes.task), len(votes.tasks), len(votes.workers), len(votes.classes)) == counts
