"""Each command that writes meets a real signal, a write that is refused, and a locked folder."""

import shutil
from signal import SIGINT, SIGKILL
from typing import NamedTuple

import pytest

from tests.faults.commands import TINY, files, finish, pilot

RUN = f"run {TINY} --policy fixed --votes-per-task 3 --out out"
COMPARE = f"compare {TINY} --policy fixed --votes-per-task 3 --replications 1 --out out"
AGGREGATE = "aggregate votes.csv --out out/labels.csv --workers out/workers.csv"
CALIBRATE = "calibrate votes.csv --out out/pilot.toml --jobs 1"
NEXT = "next votes.csv --open-crowd --out out/next.csv"

# What made the earlier results, what replaces them, and the last file that it writes.
COMMANDS = {
    "run": ([RUN], f"{RUN} --seed 1 --overwrite", "labels.csv"),
    "compare": ([COMPARE], f"{COMPARE} --seed 1 --overwrite", "report.html"),
    "report": ([RUN, "report out"], "report out --show-workers --markdown", "report.md"),
    "aggregate": ([AGGREGATE], f"{AGGREGATE} --estimator majority --overwrite", "workers.csv"),
    "calibrate": ([CALIBRATE], f"{CALIBRATE} --price 2 --overwrite", "pilot.toml"),
    "next": ([f"{NEXT} --votes 3"], f"{NEXT} --votes 9 --overwrite", "next.csv"),
}
INTERRUPTED = "Error: Interrupted."


class Job(NamedTuple):
    words: str
    last: str
    old: dict
    new: dict

    @property
    def last_draft(self):
        """The moment when it has been written, and is opened again to be synced."""
        return {"act": "open", "name": rf"\.{self.last}.*partial.*r\+"}


@pytest.fixture(scope="module", params=COMMANDS)
def earlier(request, tmp_path_factory):
    first, words, last = COMMANDS[request.param]
    old, new = tmp_path_factory.mktemp("old"), tmp_path_factory.mktemp("new")
    (old / "out").mkdir()
    pilot(old / "votes.csv")
    for command in first:
        assert finish(command, old).code == 0
    shutil.copytree(old, new, dirs_exist_ok=True)
    assert finish(words, new).code == 0
    assert files(old) != files(new)
    return old, Job(words, last, files(old), files(new))


@pytest.fixture
def job(earlier, tmp_path):
    shutil.copytree(earlier[0], tmp_path, dirs_exist_ok=True)
    return earlier[1]


def error(ending, code):
    (line,) = (line for line in ending.stderr.splitlines() if not line.startswith("Warning: "))
    assert ending.code == code
    return line


def drafts(folder):
    """A comparison keeps its finished runs for the next attempt."""
    hidden = files(folder, hidden=True).keys() - files(folder).keys()
    return [name for name in hidden if "/.next.partial/" not in name or name.endswith("partial")]


def test_ctrl_c_when_the_last_draft_is_written(job, tmp_path):
    ending = finish(job.words, tmp_path, signal=SIGINT, **job.last_draft)
    assert error(ending, 130).startswith(INTERRUPTED)
    assert files(tmp_path) == job.old
    assert not drafts(tmp_path)


def test_a_kill_leaves_a_draft_which_the_next_attempt_removes(job, tmp_path):
    ending = finish(job.words, tmp_path, signal=SIGKILL, **job.last_draft)
    assert ending.code == -SIGKILL
    assert files(tmp_path) == job.old
    assert any(name.endswith(".partial") for name in drafts(tmp_path))
    assert finish(job.words, tmp_path).code == 0
    assert files(tmp_path, hidden=True) == job.new


def test_a_full_disk(job, tmp_path):
    line = error(finish(job.words, tmp_path, file_size=50), 2)
    assert line.startswith("Error: out")
    assert "File too large" in line
    assert files(tmp_path, hidden=True) == job.old


def test_an_unwritable_folder(job, tmp_path):
    (tmp_path / "out").chmod(0o555)
    line = error(finish(job.words, tmp_path), 2)
    (tmp_path / "out").chmod(0o755)
    assert line.startswith("Error: out")
    assert line.endswith("Permission denied.")
    assert files(tmp_path, hidden=True) == job.old


several_files = pytest.mark.parametrize("earlier", ["run", "aggregate"], indirect=True)


@several_files
def test_ctrl_c_waits_until_all_files_are_in_place(job, tmp_path):
    assert error(finish(job.words, tmp_path, signal=SIGINT), 130) == INTERRUPTED
    assert files(tmp_path, hidden=True) == job.new


@several_files
def test_a_kill_between_two_files_leaves_no_old_one_beside_a_new_one(job, tmp_path):
    assert finish(job.words, tmp_path, signal=SIGKILL, name=rf"\.{job.last}").code == -SIGKILL
    assert files(tmp_path) == {name: job.new[name] for name in job.new if job.last not in name}


@pytest.mark.parametrize("earlier", ["compare"], indirect=True)
def test_a_kill_while_a_comparison_moves_in_is_made_good(job, tmp_path):
    ending = finish(job.words, tmp_path, signal=SIGKILL, name=r"^[^,]*partial/report\.html")
    assert ending.code == -SIGKILL
    assert files(tmp_path).items() < job.new.items()
    assert finish(job.words, tmp_path).code == 0
    assert files(tmp_path, hidden=True) == job.new


def test_a_workbook_on_a_full_disk(tmp_path):
    pilot(tmp_path / "votes.csv")
    ending = finish("aggregate votes.csv --out labels.xlsx", tmp_path, file_size=1000)
    assert error(ending, 2) == "Error: labels.xlsx: File too large."
    assert [*files(tmp_path, hidden=True)] == ["votes.csv"]


@pytest.mark.parametrize("out", ["--out out", ""])
def test_a_first_run_that_is_cut_short_looks_so_and_gives_way_to_the_same_command(tmp_path, out):
    words = RUN.replace("--out out", out)
    assert "events.jsonl: File too large" in error(finish(words, tmp_path, file_size=9000), 2)
    ((name, log),) = files(tmp_path, hidden=True).items()
    assert b"run_started" in log
    assert b"run_finished" not in log
    if out:
        assert "holds another run" in error(finish(f"{words} --seed 1", tmp_path), 2)
    assert finish(words, tmp_path).code == 0
    assert {*files(tmp_path, hidden=True)} == {name, name.replace("events.jsonl", "labels.csv")}


@pytest.mark.parametrize("earlier", ["report"], indirect=True)
def test_exports_go_when_the_page_changes_and_not_before(job, tmp_path):
    for words in (job.words, job.words.replace("--markdown", "")):
        assert finish(words, tmp_path).code == 0
    assert files(tmp_path) == job.new
    assert finish("report out", tmp_path).code == 0
    assert files(tmp_path) == job.old
