import json
import subprocess
import sys

import pytest

from adaptive.data.errors import InputError
from adaptive.log.writing import FORMAT
from adaptive.reporting import read_results


def test_one_run_has_no_intervals(logs):
    logs.write(start={"comparison": None})
    assert read_results(logs.folder).table() == [
        {
            "policy": "delta",
            "votes_per_task": 3,
            "sweep": {},
            "replications": 1,
            "measure": "accuracy",
            "accuracy": 0.9,
            "spent": 3.0,
            "votes": 30,
            "hours": 2.0,
            "stop_reasons": {"budget": 1},
            "partial": 0,
        }
        | {
            f"{name}_{end}": None
            for name in ("accuracy", "spent", "votes", "hours")
            for end in ("low", "high")
        }
    ]


def test_intervals_match_the_t_table(logs):
    for n, reason in enumerate(["budget", "deadline", "budget"]):
        logs.write(replication=n, accuracy=0.7 + 0.02 * n, votes=20 + n, stop_reason=reason)
    (row,) = json.loads(json.dumps(read_results(logs.folder).table()))
    margin = 4.3027 / 3**0.5  # t at 97.5% with two degrees of freedom, for a deviation of 1
    assert row["accuracy"] == pytest.approx(0.72)
    assert row["accuracy_low"] == pytest.approx(0.72 - 0.02 * margin, abs=1e-5)
    assert row["votes_high"] == pytest.approx(21 + margin, abs=1e-4)
    assert row["spent_low"] == row["spent_high"] == 3.0
    assert row["stop_reasons"] == {"budget": 2, "deadline": 1}


def test_intervals_stay_within_what_is_possible(logs):
    start = {"terms": {"budget": 3.5}}
    logs.write(accuracy=1.0, spent=0.1, start=start)
    logs.write(replication=1, accuracy=0.9, spent=3.0, start=start)
    (row,) = read_results(logs.folder).table()
    assert (row["accuracy_high"], row["spent_low"], row["spent_high"]) == (1.0, 0.0, 3.5)


def test_settings_are_grouped_and_ordered_by_sweep_budget_and_policy(logs):
    expected = [(n, b, p) for n in (9, 10) for b in (3, 12) for p in ("delta", "fixed")]
    for size, budget, policy in reversed(expected):
        for replication in (0, 1):
            logs.write(policy, budget, replication, sweep={"size": size, "mix": [1, 2]})
    table = read_results(logs.folder).table()
    assert [(r["sweep"]["size"], r["votes_per_task"], r["policy"]) for r in table] == expected
    assert {row["replications"] for row in table} == {2}


@pytest.mark.parametrize(
    ("truth", "measure", "value"), [(None, "agreement", 0.8), ("truth.csv", "accuracy", 0.9)]
)
def test_a_replay_without_truth_is_measured_by_agreement(logs, truth, measure, value):
    logs.write(start={"source": {"kind": "replay", "name": "v", "truth": truth}}, agreement=0.8)
    (row,) = read_results(logs.folder).table()
    assert (row["measure"], row["accuracy"]) == (measure, value)


def test_a_log_cut_anywhere_after_its_first_line_is_partial(logs):
    path = logs.write(events=[logs.vote(5), logs.checkpoint(1, 0.6)])
    whole = path.read_bytes()
    for length in range(whole.index(b"\n"), len(whole) + 1):
        path.write_bytes(whole[:length])
        assert read_results(logs.folder).partial == (length < len(whole) - 1)


def test_a_partial_run_alone_shows_its_last_checkpoint(logs):
    logs.cut(logs.write(events=[logs.checkpoint(1, 0.6), logs.checkpoint(2, 0.7)]))
    (row,) = read_results(logs.folder).table()
    assert (row["accuracy"], row["spent"], row["votes"], row["hours"]) == (0.7, 2, 20, 1)
    assert (row["stop_reasons"], row["partial"]) == ({"partial": 1}, 1)


def test_a_partial_run_without_checkpoints_counts_its_votes(logs):
    logs.cut(logs.write(events=[logs.vote(60, cost=0.25), logs.vote(1800, cost=0.5)]))
    (row,) = read_results(logs.folder).table()
    assert (row["accuracy"], row["spent"], row["votes"], row["hours"]) == (None, 0.75, 2, 0.5)


def test_partial_and_empty_logs_stay_out_of_the_means(logs):
    logs.write()
    cut = logs.write(replication=1, events=[logs.checkpoint(1, 0.1)])
    logs.cut(cut)
    empty = logs.write(replication=2)
    empty.write_text("")
    results = read_results(logs.folder)
    (row,) = results.table()
    assert (row["accuracy"], row["replications"], row["partial"]) == (0.9, 1, 1)
    assert results.partial_logs == [cut, empty]


@pytest.mark.parametrize(
    "line",
    [
        b'{"event": "decision", "ti',
        b"\xff\x00",
        b"[1]",
        b"{}",
        b'{"event": "vote", "time": 1, "cost": "dear"}',
        b'{"event": "checkpoint", "time": 1}',
        b'{"event": "run_started", "format": 1}',
    ],
)
def test_a_damaged_line_is_named(logs, line):
    path = logs.write(events=[logs.vote(1), logs.vote(2)])
    lines = path.read_bytes().split(b"\n")
    lines[2] = line
    path.write_bytes(b"\n".join(lines))
    with pytest.raises(InputError, match="line 3 is damaged") as error:
        read_results(logs.folder)
    assert str(path) in str(error.value)


def test_unknown_events_and_fields_are_ignored(logs):
    logs.write(events=[{"event": "rain", "time": 1}], start={"mood": "fine"})
    assert read_results(logs.folder).table()[0]["accuracy"] == 0.9


def test_a_newer_format_asks_for_an_upgrade(logs):
    logs.write(start={"format": FORMAT + 1, "source": "reshaped"})
    with pytest.raises(InputError, match=rf"events.jsonl, line 1: .*format {FORMAT + 1}.*Upgrade"):
        read_results(logs.folder)


def test_a_folder_needs_a_log(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_results(tmp_path / "missing")
    with pytest.raises(InputError, match=r"holds no events\.jsonl"):
        read_results(tmp_path)
    (tmp_path / "events.jsonl").touch()
    with pytest.raises(InputError, match="empty or cut off"):
        read_results(tmp_path)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"source": {"kind": "simulation", "name": "dogs"}}, "different sources"),
        ({"seed": 100}, "same policy, budget and seed"),
        ({"scenario": {"tasks": {"count": 99}}}, "different settings"),
        ({"estimator": {"name": "usvt"}}, "different settings"),
    ],
)
def test_unrelated_runs_are_not_averaged(logs, start, message):
    logs.write()
    logs.write(replication=1, start=start)
    with pytest.raises(InputError, match=message):
        read_results(logs.folder)


def test_a_table_does_not_import_the_chart_libraries(logs):
    logs.write()
    code = (
        "import sys, pathlib, adaptive.reporting as r;"
        "r.read_results(pathlib.Path(sys.argv[1])).table();"
        "assert not {'altair', 'vl_convert', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, logs.folder], check=True)
