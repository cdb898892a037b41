"""Each platform's sample gives its expected counts, however it was saved."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.votes.reading import read_votes
from adaptive.workflows.inspect import inspection_of

EXPORTS = Path(__file__).parent / "exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text())
NAMES = [name for name in EXPECTED if name != "_rules"]
TABLES = [name for name in NAMES if not name.endswith(".json")]
MTURK, TOLOKA, TOLOKA_BARE, APPEN, ZOONIVERSE, LABEL_STUDIO, WIDE = NAMES
COUNTS = ("records", "votes", "tasks", "workers", "label_counts", "dropped", "gold_votes")


def options_for(name, **changes):
    expected = EXPECTED[name]
    flags = {key: expected.get(key) for key in ("question", "workflow")}
    return ReadOptions(**{"missing": tuple(expected.get("missing", ())), **flags, **changes})


def text_of(name):
    return (EXPORTS / name).read_bytes().decode("utf-8-sig")


def rows_of(name):
    lines = io.StringIO(text_of(name), newline="")
    return list(csv.reader(lines, delimiter=EXPECTED[name].get("sep", ",")))


def write_rows(path, rows, delimiter=",", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def assert_expected(votes, name):
    summary, expected = inspection_of(votes).summary, EXPECTED[name]
    for key in (*COUNTS, "first_utc", "last_utc"):
        assert summary[key] == expected.get(key), key
    assert votes.layout == expected["format"]
    assert votes.records == len(votes.task) + sum(votes.dropped.values())


@pytest.fixture
def edited(tmp_path):
    def edited(name, *swaps, **flags):
        text = text_of(name)
        for old, new in swaps:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / name).write_bytes(text.encode())
        return read_votes(tmp_path / name, options_for(name, **flags))

    return edited


@pytest.mark.parametrize("name", NAMES)
def test_expected_counts(name):
    votes = read_votes(EXPORTS / name, options_for(name))
    assert_expected(votes, name)
    plain = [at for at, task in enumerate(votes.task) if votes.tasks[task] not in votes.gold]
    counts = {
        "votes": len(plain),
        "tasks": len(set(votes.task[plain])),
        "workers": len(set(votes.worker[plain])),
        "label_counts": Counter(votes.classes[label] for label in votes.label[plain]),
    }
    expected = EXPECTED[name].get("without_gold", EXPECTED[name])
    assert counts == {key: expected[key] for key in counts}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("form", ["semicolons", "utf-16", "xlsx", "title", "upper", "spaces"])
def test_other_forms(tmp_path, name, form):
    (header, *rows), path = rows_of(name), tmp_path / "export"
    if form == "upper":
        header = [f" {cell.upper()} " for cell in header]
    if form == "spaces":
        header = [cell.replace("_", " ") for cell in header]
    rows = [["Pilot, March"], [], header, *rows] if form == "title" else [header, *rows]
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        write_rows(path, rows, *{"semicolons": ";", "utf-16": ("\t", "utf-16")}.get(form, ","))
    assert_expected(read_votes(path, options_for(name)), name)


@pytest.mark.parametrize(
    ("name", "gold", "unvoted", "seconds", "price"),
    [
        (MTURK, [], [], [21, 34, 48], 0.03),
        (TOLOKA, ["true"], [], [11, 11, 11], 0.01),
        (TOLOKA_BARE, [], [], None, None),
        (APPEN, ["yes"], ["7000005"], [50 / 3, 95 / 3, 50 / 3], None),
        (ZOONIVERSE, ["Bird"], [], [6, 7, 8], None),
        (LABEL_STUDIO, ["Spam"], ["5"], [4.5, 5.5, float("nan")], None),
        (WIDE, ["0", "2"], ["010"], None, None),
    ],
)
def test_gold_times_and_prices(edited, name, gold, unvoted, seconds, price):
    votes = edited(name)
    assert (list(votes.gold.values()), votes.unvoted) == (gold, unvoted)
    if seconds is None:
        assert votes.seconds is None
    else:
        assert len(votes.seconds) == len(votes.finished_at) == len(votes.task)
        assert votes.seconds[:3].tolist() == pytest.approx(seconds, nan_ok=True)
    assert votes.price is None if price is None else votes.price == pytest.approx(price)
    assert sorted(read_tasks(EXPORTS / name, options_for(name))) == sorted(votes.tasks + unvoted)


@pytest.mark.parametrize("name", NAMES)
def test_an_export_with_no_records_yet(tmp_path, name):
    path = tmp_path / name
    path.write_text("[]" if name == LABEL_STUDIO else text_of(name).splitlines()[0])
    votes = read_votes(path, options_for(name), allow_empty=True)
    assert (votes.layout, inspection_of(votes).summary["votes"]) == (EXPECTED[name]["format"], 0)
    with pytest.raises(InputError, match="has no votes"):
        read_votes(path, options_for(name))


@pytest.mark.parametrize("name", [MTURK, TOLOKA, TOLOKA_BARE, APPEN])
def test_overlapping_exports_count_once(tmp_path, edited, name):
    once = edited(name)
    twice = read_votes(write_rows(tmp_path / "twice.csv", rows_of(name) * 2))
    assert inspection_of(twice).summary["label_counts"] == EXPECTED[name]["label_counts"]
    assert twice.dropped["duplicate_record"] > twice.dropped["repeated_header"] == 1
    assert inspection_of(twice).summary["seconds"] == inspection_of(once).summary["seconds"]


@pytest.mark.parametrize(
    ("name", "swaps", "flags", "message"),
    [
        (ZOONIVERSE, [], {"workflow": None}, r"'10' \(Spot\), '11' \(Name it\).*--workflow"),
        (ZOONIVERSE, [], {"workflow": "12"}, "no workflow '12'.*'10'"),
        (ZOONIVERSE, [('""Owl""}', '""Owl')], {"workflow": "11"}, "row 9: .* not valid JSON"),
        (LABEL_STUDIO, [], {"task_column": "url"}, "entry 1: has no field 'url'.*'text'"),
        (LABEL_STUDIO, [('"choices":', '"labels":')], {}, "Spans, boxes"),
        (LABEL_STUDIO, [('"annotations"', '"a"'), ('"data"', '"d"')], {}, "found no task column"),
        (LABEL_STUDIO, [("false", "False")], {}, r"row \d+: is not valid JSON"),
        (MTURK, [("Rejected", "Abgelehnt")], {}, "row 4: the status 'Abgelehnt'"),
        (MTURK, [], {"workflow": "1"}, "Remove --workflow"),
        (TOLOKA, [], {"question": "sure"}, "no question 'sure'.*'OUTPUT:relevant'"),
        (APPEN, [(",true,sample", ",WAHR,sample")], {}, "row 4: 'WAHR'"),
        (WIDE, [], {"question": "kind"}, "Remove --question"),
    ],
)
def test_doubt_is_an_error_that_names_the_fix(edited, name, swaps, flags, message):
    with pytest.raises(InputError, match=message):
        edited(name, *swaps, **flags)


@pytest.mark.parametrize(
    ("name", "swaps", "questions"),
    [
        (ZOONIVERSE, [], ["T0"]),
        (LABEL_STUDIO, [], ["kind", "urgent"]),
        (APPEN, [("ripe_gold", "more")], ["ripe"]),
        (TOLOKA, [("HINT:text", "OUTPUT:sure")], ["relevant"]),
    ],
)
def test_every_question_with_answers_is_read_as_it_is_alone(edited, name, swaps, questions):
    votes = edited(name, *swaps, question=None)
    assert [spec.name for spec in votes.rubric] == questions
    for at, question in enumerate(questions):
        assert triples(votes.of(at)) == triples(edited(name, *swaps, question=question))


def triples(votes):
    rows = zip(votes.task, votes.worker, votes.label, strict=True)
    return sorted((votes.tasks[t], votes.workers[w], votes.classes[n]) for t, w, n in rows)


def test_flags_choose_questions_and_ids(edited):
    assert edited(ZOONIVERSE, workflow="name it").classes == ["Owl"]
    assert edited(LABEL_STUDIO, question="urgent").classes == ["Yes"]
    assert edited(LABEL_STUDIO, task_column="text").tasks[0] == "made-up message 1"
    assert edited(MTURK, question="topic", task_column="Input.item_id").tasks[0] == "001"
    assert edited(TOLOKA_BARE).tasks[0] == "home | lamp"


def test_several_ticks_are_not_a_class(edited):
    assert edited(MTURK, ('"Other"', '"Other|Billing"')).dropped["multi_label"] == 2
    assert edited(APPEN, ("cant_tell", '"yes\nno"')).dropped["multi_label"] == 1


def test_whole_numbers_in_json_are_the_same_ids(edited):
    assert edited(LABEL_STUDIO, ('"completed_by": 1,', '"completed_by": 1.0,')).workers == list(
        "123"
    )


def test_appen_dates_follow_a_day_above_twelve(edited):
    votes = edited(APPEN, ("3/4/2019", "4/3/2019"), ("3/5/2019", "15/3/2019"))
    assert inspection_of(votes).summary["first_utc"] == "2019-03-04T09:05:50Z"


def test_mturk_forms(tmp_path):
    forms = [{"kind": {"label": "a"}}, {"kind": {"a": False, "b": True}, "comments": "fun"}, {}]
    rows = [("h", worker, json.dumps([form])) for worker, form in enumerate(forms)]
    path = write_rows(tmp_path / "batch.csv", [("HITId", "WorkerId", "Answer.taskAnswers"), *rows])
    votes = read_votes(path)
    assert (votes.classes, votes.dropped) == (["a", "b"], {"no_label": 1})
