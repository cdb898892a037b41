"""Arrivals from a user's file, on the clock that starts on Monday."""

import math
import pickle
import re

import pytest

from adaptive.data.errors import InputError
from adaptive.io.tasks.arrivals import read_arrivals
from tests.support import events_of, named, scenario

HOUR = 3_600_000


def read(tmp_path, text):
    (path := tmp_path / "arrivals.csv").write_text(text)
    return read_arrivals(path)[0]


@pytest.mark.parametrize(
    "text",
    [
        "arrival\n2024-03-13 09:30:00\n2024-03-18 14:00:00\n",
        "id,Created At\n2,2024-03-18T14:00\n\n1,2024-03-13T09:30\n",
        "Queue export\n\nid;received\n1;13.03.2024 09:30\n2;18.03.2024 14:00\n",
        "timestamp\n3/13/2024 9:30 AM\n3/18/2024 2:00 PM\n",
        "date,time\n13/03/2024,09:30\n18/03/2024,14:00\n",
        'id,arrived_at\n1,"Mar 13, 2024 09:30"\n2,18 March 2024 14:00\n',
        "arrival\n2024-03-13T09:30:00-08:00\n2024-03-18T22:00:00Z\n",
        "arrival\n2024-03-13 09:30:00 +0530\n2024-03-18 14:00:00 +0530\n",
        "arrival\n2024-03-13 09:30 PST\n2024-03-18 14:00 PST\n",
        "timestamp\n1710322200\n1710770400000\n",
        "id;arrival_hours\n1;57,5\n2;182\n",
        "Arrival (minutes)\n3450\n10920\n",
    ],
)
def test_wednesday_morning_and_the_next_monday_keep_their_hours(tmp_path, text):
    demand = read(tmp_path, text)
    assert (demand.arrival / HOUR).tolist() == [2 * 24 + 9.5, 7 * 24 + 14]
    assert demand.due is None
    assert demand.priority is None


@pytest.mark.parametrize(
    "text",
    [
        "arrival,due,priority\n2024-03-11 05:00,,\n2024-03-11 01:00,2024-03-11 03:30,2\n",
        "arrival,SLA minutes,Priority\n2024-03-11 05:00,NA,Normal\n2024-03-11 01:00,150,URGENT\n",
        "arrival_hours,due_hours,priority\n5,,0\n1,2.5,2.0\n",
    ],
)
def test_due_times_and_priorities_stay_with_their_tasks(tmp_path, text):
    demand = read(tmp_path, text)
    assert (demand.due / HOUR).tolist() == [3.5, math.inf]
    assert demand.priority.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arrival\n03/04/2024 09:00\n", "row 2: '03/04/2024 09:00' under 'arrival' could have"),
        ("arrival\n2024-03-04\n", "has no time of day"),
        ("arrival\n45364.378\n", "a spreadsheet's count of days"),
        ("arrival\n12.5\n", "'arrival_hours'"),
        ("id,arrival\n1,2024-03-04 09:00\n2,\n", "row 3: 'arrival' has no time"),
        ("arrival\n2024-03-04 09:00Z\n2024-03-04 10:00\n", "has no time zone"),
        ("arrival,due\n2024-03-04 09:00,2024-03-04 08:00\n", "before the task arrives"),
        ("arrival_hours,due\n1,2024-03-04 08:00\n", "needs dates of arrival"),
        ("arrival_hours,priority\n1,P1\n", "the highest goes first"),
        ("arrival_hours\n-1\n", "zero or more"),
        ("arrival_hours\ninf\n", "hours from the start"),
        ("task,label\n1,cat\n", "found no arrival column"),
        ("arrival\n", "has no arrivals"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, text)


def test_a_scenario_runs_on_the_file_beside_it(tmp_path):
    (file := tmp_path / "queue.csv").write_text(
        "arrival_hours,due_hours,priority\n1,0.25,1\n2,,1\n3,,0\n"
    )
    (job := tmp_path / "job.toml").write_text(
        'policy = "fixed"\n[tasks]\narrival_file = "queue.csv"\ndue_hours = 4\n'
        "priorities = [{ priority = 1, due_hours = 1 }]\n"
    )
    arrived = named(events_of(job), "task_arrived")
    seen = [(task["time"] / 3600, task["due"] / 3600, task["priority"]) for task in arrived]
    assert seen == [(1, 1.25, 1), (2, 3, 1), (3, 7, 0)]
    loaded = scenario(job)
    assert loaded.data_files == [str(file)]
    assert scenario(loaded.resolved()).resolved() == loaded.resolved()
    assert loaded.changed({"tasks.count": 2}).arrival_hours == 2
    with pytest.raises(InputError, match="has 3 arrivals"):
        loaded.changed({"tasks.count": 4})
    assert scenario("marketplace", {"tasks.arrival_file": file}).tasks.count == 3
    sent = pickle.dumps(loaded)
    file.unlink()  # as on a worker that shares no disk
    assert pickle.loads(sent).arrival_hours == 3
