"""Times, prices and gold in long tables."""

from datetime import UTC, datetime

import pytest

from adaptive.io.votes.reading import read_votes

MOMENT = datetime(2024, 3, 14, 15, 5, 50, tzinfo=UTC).timestamp()


@pytest.fixture
def read(tmp_path):
    def read(header, *rows):
        lines = [f"task;worker;label;{header}", *rows]
        (tmp_path / "votes.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_votes(tmp_path / "votes.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-14 15:05:50",
        "2024-03-14T16:05:50+01:00",
        "Thu Mar 14 08:05:50 PDT 2024",
        "14.03.2024 15:05:50",
        "3/14/24 3:05:50 PM",
        "14 March 2024 15:05:50",
        "Thursday, March 14, 2024 3:05:50 PM",
        "Thu, 14 Mar 2024 15:05:50 GMT",
        "14-Mar-2024 16:05:50 CET",
        "2024/03/14 5:05:50 PM GMT+2",
        "2024/03/14 11:35:50 AM GMT-3:30",
        "2024-03-14 15:05:50 UTC",
        "1710428750",
        "1710428750000",
    ],
)
def test_forms_of_a_date(read, text):
    votes = read("Submitted At", f"1;a;x;{text}", "2;a;x;")
    assert votes.finished_at.tolist() == pytest.approx([MOMENT, float("nan")], abs=0, nan_ok=True)
    assert votes.warnings == []


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("timestamp", ["3/4/2024 10:00"], "day or the month first"),
        ("timestamp", ["13/4/2024 10:00", "4/13/2024 10:00"], "day or the month first"),
        ("timestamp", ["2024-03-14 10:00", "soon"], "row 3: 'timestamp' was left out"),
        ("timestamp", ["Thu Mar 14 08:05:50 CST 2024"], "known form"),
        ("timestamp", ["2024-03-14"], "no time of day"),
        ("timestamp", ["2024-03-14 10:00", "now"], "known form"),
        ("timestamp", ["10:00:00"], "known form"),
        ("timestamp", ["March 2024 10:00"], "known form"),
        ("timestamp", ["2024-13-04 10:00"], "known form"),
        ("timestamp", ["1970-01-01 00:00"], "not a likely date"),
        ("time", ["12.5"], "'seconds'"),
        ("seconds", ["1,790"], "not plainly a number"),
        ("seconds", ["12", "30", "1.790"], "point between thousands"),
        ("price", ["-1"], "zero or more"),
        ("pay;reward", ["1;2"], "none was read"),
    ],
)
def test_nothing_is_guessed(read, header, cells, cause):
    votes = read(header, *(f"{task};a;x;{cell}" for task, cell in enumerate(cells)))
    assert votes.finished_at is votes.seconds is votes.price is None
    (warning,) = votes.warnings
    assert cause in warning


def test_each_date_has_its_own_form_and_zone(read):
    cells = ["2024-03-14T16:05:50+01:00", "2024-03-14 15:05:50", "14/3/2024 15:05:50", "1710428750"]
    votes = read("time", *(f"{task};a;x;{cell}" for task, cell in enumerate(cells)))
    assert votes.finished_at.tolist() == [MOMENT] * 4


def test_durations_and_prices(read):
    votes = read("duration;reward", "1;a;x;1,5;$0.03", "2;a;x;0:01:10;0,05 €")
    assert (votes.seconds.tolist(), votes.price.tolist()) == ([1.5, 70], [0.03, 0.05])
    assert read("duration_ms", "1;a;x;1500").seconds.tolist() == [1.5]


def test_a_page_is_shared_with_its_dropped_rows(read):
    page = "2024-03-14 10:00:00;2024-03-14 10:00:30"
    votes = read("started;finished", f"1;a;x;{page}", f"2;a;;{page}", f"1;b;x;{page}")
    assert (votes.seconds.tolist(), votes.unvoted) == ([15, 30], ["2"])


def test_times_cut_to_minutes_give_no_durations(read):
    votes = read("started;finished", "1;a;x;2024-03-14 10:00;2024-03-14 10:01")
    assert votes.seconds is None
    assert "no seconds" in votes.warnings[0]


def test_the_earliest_repeat_stands(read):
    votes = read("time;pay", "1;a;x;;1", "1;a;y;2024-03-14 11:00;2", "1;a;z;2024-03-14 10:00;3")
    assert (votes.classes, votes.price.tolist(), votes.dropped) == (["z"], [3], {"repeat_pair": 2})


def test_gold_takes_the_votes_spelling_and_must_agree(read):
    votes = read("truth", "1;a;1;1.0", "1;b;0;", "2;a;0;0", "2;b;0;1", "3;a;0;NA")
    assert votes.gold == {"1": "1"}
    assert "row 5: task '2' has different gold answers" in votes.warnings[0]


def test_a_flag_is_not_a_gold_answer(read):
    words = read("gold", "1;a;cat;true", "2;a;dog;false")
    digits = read("gold", *(f"{task};a;{task % 2};{int(task < 6)}" for task in range(40)))
    for votes in (words, digits):
        assert votes.gold == {}
        assert "not used as gold" in votes.warnings[0]
    assert len(read("gold", *(f"{task};a;{task % 2};{task % 2}" for task in range(40))).gold) == 40


def test_a_row_of_totals_is_not_an_open_task(read):
    assert read("pay", "1;a;x;1", "2;;;", "Total;;;1").unvoted == ["2"]
