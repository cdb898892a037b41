"""Ctrl-C at awkward moments, worker processes, and output that nobody reads."""

import subprocess
import sys
from multiprocessing import Pipe
from signal import SIGINT, SIGKILL

import pytest

from tests.faults.commands import PLUG_INS, TINY, files, finish, pilot, started

INTERRUPTED = (130, "", "Error: Interrupted.\n")
IN_PARALLEL = f"{TINY} --policy {PLUG_INS}:Policy --jobs 2"


@pytest.mark.parametrize("words", ["plan {} --accuracy 0.8", "compare {} --out out"])
def test_ctrl_c_ends_the_workers_too(tmp_path, words):
    with started(words.format(IN_PARALLEL), tmp_path, how="wait") as command:
        command.wait_for(tmp_path / "waiting")
        command.press_ctrl_c()
        code, _, stderr = command.ending()
    assert (code, stderr.count("\n")) == (130, 1)
    assert stderr.startswith("Error: Interrupted.")
    assert files(tmp_path, hidden=True) == files(tmp_path)
    assert not (tmp_path / "out/report.html").exists()


def test_workers_end_when_their_command_is_killed(tmp_path):
    with started(f"compare {IN_PARALLEL} --out out", tmp_path, how="wait") as command:
        command.wait_for(tmp_path / "waiting")
        command.process.kill()
        assert command.ending().code == -SIGKILL


def test_a_ctrl_c_that_a_library_swallows_still_ends_the_command(tmp_path):
    assert finish(f"run {TINY} --policy {PLUG_INS}:Deaf", tmp_path) == INTERRUPTED


def test_a_second_ctrl_c_lets_the_cleaning_up_finish(tmp_path):
    assert finish(f"run {TINY} --policy {PLUG_INS}:Tidy", tmp_path) == INTERRUPTED
    assert (tmp_path / "tidied").exists()


def test_ctrl_c_while_the_command_line_loads():
    script = f"""if True:
        import signal, sys
        signal.signal({SIGINT:d}, signal.default_int_handler)
        sys.addaudithook(
            lambda act, what: act == "import" and what[0] == "typer" and signal.raise_signal(2)
        )
        from adaptive.cli import main
        main()
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == INTERRUPTED


@pytest.mark.parametrize("flags", ["", "--json"])
def test_a_closed_pipe_ends_the_command_quietly_with_its_files_written(tmp_path, flags):
    reader, writer = Pipe(duplex=False)
    reader.close()
    with writer:
        assert finish(f"run {TINY} --out out {flags}", tmp_path, stdout=writer) == (1, "", "")
    assert {*files(tmp_path, hidden=True)} == {"out/events.jsonl", "out/labels.csv"}


def test_streams_that_the_shell_closed(tmp_path):
    pilot(tmp_path / "votes.csv")
    words = ["sh", "-c", '"$0" -m adaptive inspect votes.csv >&- 2>&-', sys.executable]
    assert subprocess.run(words, cwd=tmp_path).returncode == 0
