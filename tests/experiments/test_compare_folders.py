import os
import shutil
from pathlib import Path

import pytest

from adaptive.experiments import grid
from tests.comparing import PAIR, TINY, Troubled, blank_page, contents  # noqa: F401
from tests.support import ROOT, cli, cli_json, write_votes

quick = pytest.mark.usefixtures("blank_page")


def refusal(*words):
    result = cli("compare", *words)
    assert result.exit_code == 2
    return result.stderr


@quick
def test_more_replications_and_a_new_target_keep_finished_runs(tmp_path):
    more = ("--replications", 4, "--accuracy", 0.8)
    cli_json("compare", *PAIR, "--out", tmp_path / "grown")
    cut = next(tmp_path.glob("grown/runs/*/1/events.jsonl"))
    cut.write_bytes(cut.read_bytes()[:-20])
    assert cli_json("compare", *PAIR, *more, "--out", tmp_path / "grown")["kept_runs"] == 5
    cli_json("compare", *PAIR, *more, "--out", tmp_path / "whole")
    assert contents(tmp_path / "grown") == contents(tmp_path / "whole")


@quick
@pytest.mark.parametrize(
    "change", [("--seed", 1), ("--set", "platform.fee=0.1"), ("--estimator", "one-coin")]
)
def test_changed_settings_are_never_mixed_in(tmp_path, change):
    out = tmp_path / "out"
    cli_json("compare", *PAIR, "--replications", 4, "--out", out)
    before = contents(out)
    assert "other settings. Add --overwrite" in refusal(*PAIR, *change, "--out", out)
    assert contents(out) == before
    assert cli_json("compare", *PAIR, *change, "--out", out, "--overwrite")["kept_runs"] == 0
    cli_json("compare", *PAIR, *change, "--out", tmp_path / "fresh")
    assert contents(out) == contents(tmp_path / "fresh")


@quick
def test_a_changed_vote_file_is_noticed_though_its_size_and_date_are_the_same(tmp_path):
    rows = [(task, worker, task % 2) for task in range(6) for worker in range(3)]
    votes = write_votes(tmp_path / "votes.csv", rows)
    words = (votes, "--policy", "fixed", "--votes-per-task", 2, "--out", tmp_path / "out")
    cli_json("compare", *words)
    stamp = votes.stat()
    write_votes(votes, [(0, 0, 1), *rows[1:]])
    os.utime(votes, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert "other input files" in refusal(*words)


@quick
@pytest.mark.parametrize("more", [(), ("--precision", 0.9)])
def test_a_complete_comparison_of_another_version_is_kept(tmp_path, monkeypatch, more):
    monkeypatch.chdir(tmp_path)
    first = cli_json("compare", *PAIR, *more)
    before = contents(tmp_path)
    monkeypatch.setattr(grid, "versions", lambda: {"adaptive-crowd": "99"})
    again = cli_json("compare", *PAIR, *more)
    runs = sum(row["replications"] for row in first["settings"])
    assert again == first | {"kept_runs": runs, "kept_from_other_version": True}
    assert contents(tmp_path) == before
    assert "Another version made them" in cli("compare", *PAIR, *more).stdout
    afresh = cli_json("compare", *PAIR, *more, "--out", Path(first["report"]).parent, "--overwrite")
    assert (afresh["kept_runs"], afresh["kept_from_other_version"]) == (0, False)


@quick
@pytest.mark.parametrize("more", [(), ("--replications", 4), ("--precision", 0.001)])
def test_another_version_is_never_mixed_in(tmp_path, monkeypatch, more):
    cli_json("compare", *PAIR, "--out", tmp_path)
    if not more:
        cut = next(tmp_path.glob("runs/*/2/events.jsonl"))
        cut.write_bytes(cut.read_bytes()[:-20])
    before = contents(tmp_path)
    monkeypatch.setattr(grid, "versions", lambda: {"adaptive-crowd": "99"})
    assert "another version" in refusal(*PAIR, *more, "--out", tmp_path)
    assert contents(tmp_path) == before


@quick
def test_a_released_comparison_is_kept_only_for_the_settings_that_it_had(tmp_path, monkeypatch):
    """Its scenarios lack the keys that were added since, and so have another digest."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/formats/1", tmp_path / "1"))
    words = ("scenario.toml", "--set", "tasks.count=6", "--out", "comparison")
    before = contents(Path("comparison/runs"))
    for other in (
        ("--replications", 3),
        ("--policy", "fixed"),
        ("--set", "budget.miss_cost={billing=2}"),
        ("--seed", 8),
    ):
        assert "another version" in refusal(*words, *other)
    found = cli_json("compare", *words)
    assert (found["kept_runs"], found["kept_from_other_version"]) == (4, True)
    assert contents(Path("comparison/runs")) == before


@quick
def test_without_out_the_same_command_resumes_and_another_gets_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, other, again = (cli_json("compare", *PAIR, "--seed", seed) for seed in (0, 1, 0))
    assert first["report"] == again["report"] != other["report"]
    assert (other["kept_runs"], again["kept_runs"]) == (0, 6)


@quick
def test_earlier_results_stay_until_their_replacement_is_whole(tmp_path, monkeypatch):
    cli_json("compare", *PAIR, "--out", tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(Troubled, "started", 0)
    monkeypatch.setenv("TROUBLE", "raise")
    monkeypatch.setenv("TROUBLED_RUN", "2")
    words = (*TINY, "--policy", "tests.comparing:Troubled", "--out", tmp_path, "--overwrite")
    assert cli("compare", *words).exit_code == 1
    assert contents(tmp_path) == before
    assert cli_json("compare", *words)["kept_runs"] == 4
    assert [path.name for path in tmp_path.glob("runs/*")] == ["00-tests.comparing-Troubled"]


@quick
def test_overwrite_keeps_the_users_files(tmp_path):
    cli_json("compare", *PAIR, "--out", tmp_path)
    names = "notes.txt labels.csv report.md charts/mine.svg runs/a.txt runs/00-fixed/0/b.txt"
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    data = cli_json("compare", *TINY, "--policy", "delta", "--out", tmp_path, "--overwrite")
    assert [(row["policy"], row["replications"]) for row in data["settings"]] == [("delta", 5)]
    assert {name for name, text in contents(tmp_path).items() if text == b"mine"} == {
        *names.split()
    }
    assert len(list(tmp_path.rglob("events.jsonl"))) == 5


def test_overwrite_removes_a_runs_workbook_and_a_reports_exports(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "adaptive.reporting.render.chart_files._svgs", lambda specs: ["<svg/>"] * len(specs)
    )
    cli_json("run", *TINY, "--policy", "fixed", "--xlsx", "--out", tmp_path)
    assert cli_json("report", tmp_path, "--markdown")["charts"]
    (tmp_path / "charts" / "mine.svg").write_text("mine")
    data = cli_json("compare", *PAIR, "--out", tmp_path, "--overwrite")
    left = {name for name in contents(tmp_path) if not name.startswith(("runs/", "comparison"))}
    assert left == {"charts/mine.svg"}
    assert data["report"] == str(tmp_path / "report.html")
    assert "delta" in (tmp_path / "report.html").read_text()


def test_an_input_is_never_replaced(tmp_path):
    votes = write_votes(tmp_path / "votes.csv", [(t, w, t % 2) for t in range(6) for w in "ab"])
    cli_json("run", votes, "--policy", "fixed", "--out", tmp_path)
    words = (votes, "--truth", tmp_path / "labels.csv", "--out", tmp_path, "--overwrite")
    assert "this input would be replaced" in refusal(*words)


def test_a_log_in_a_subfolder_is_not_averaged_in(tmp_path):
    cli_json("run", *TINY, "--policy", "fixed", "--out", tmp_path / "earlier")
    assert "would mix this log in" in refusal(*PAIR, "--out", tmp_path, "--overwrite")
