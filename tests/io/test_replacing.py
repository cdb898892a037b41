"""A file that is replaced stays as private as it was, and what a call wrote is on the disk."""

import os
import stat
from pathlib import Path

import pytest

from adaptive import Campaign, InputError, Terms
from adaptive.io.writing import write_table
from tests.support import cli_json, write_votes

VOTES = [("t", "ann", "a"), ("t", "bo", "b"), ("u", "ann", "b")]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("wanted", [0o600, 0o664, 0o440])
@pytest.mark.parametrize(
    "words",
    [
        ["aggregate", "--out", "out/a.csv", "--workers", "out/w.xlsx"],
        ["next", "--votes", 2, "--out", "out/r.json"],
        ["run", "--xlsx", "--out", "out"],
    ],
)
def test_overwriting_keeps_each_files_mode(tmp_path, monkeypatch, words, wanted):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    words = [words[0], write_votes(Path("v.csv"), VOTES), *words[1:]]
    cli_json(*words)
    files = [*Path("out").iterdir()]
    assert {mode(path) for path in files} == {0o644}
    for path in files:
        path.chmod(wanted)
        os.utime(path, (0, 0))
    cli_json(*words, "--overwrite")
    assert {mode(path) for path in files} == {wanted}
    assert all(path.stat().st_mtime > 0 for path in files)


def test_the_draft_of_a_private_file_is_private_from_its_first_row(tmp_path):
    (path := tmp_path / "a.csv").touch(0o600)

    def rows():
        assert [mode(file) for file in tmp_path.iterdir()] == [0o600, 0o600]
        yield ["secret"]

    write_table(path, ["task"], rows())
    assert "secret" in path.read_text()


@pytest.fixture
def on_disk(monkeypatch):
    """By inode, what the last sync saved: a file's size, or a folder's names."""
    saved, fsync = {}, os.fsync

    def noting(descriptor):
        fsync(descriptor)
        found = os.fstat(descriptor)
        is_folder = stat.S_ISDIR(found.st_mode)
        saved[found.st_ino] = os.listdir(descriptor) if is_folder else found.st_size

    def survives(path):
        named = path.name in saved.get(path.parent.stat().st_ino, ())
        return named and saved.get(path.stat().st_ino) == path.stat().st_size

    monkeypatch.setattr(os, "fsync", noting)
    return survives


def test_a_replaced_file_survives_a_power_cut(tmp_path, on_disk):
    write_table(tmp_path / "a.csv", ["task"], [["t"]])
    assert on_disk(tmp_path / "a.csv")


def test_each_call_that_has_returned_survives_a_power_cut(tmp_path, on_disk):
    log = tmp_path / "job.jsonl"
    with Campaign(["a", "b"], Terms(budget=9), log=log) as campaign:
        assert on_disk(log)
        campaign.add_tasks(["t", "u"])
        assert on_disk(log)
        page = campaign.ask("ann", limit=2)
        assert on_disk(log)
    with log.open("ab") as file:
        file.write(b'{"event":"vo' + bytes(100))  # as a power cut may leave it
    with Campaign.resume(log, policy="fixed") as campaign:
        assert on_disk(log)
        campaign.tell([(task, "ann", "a") for task, _ in page])
        assert on_disk(log)
        campaign.finish()
        assert on_disk(log)


def test_a_call_that_cannot_be_synced_does_not_return(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("The disk is gone.")

    with Campaign(["a", "b"], Terms(budget=9), log=tmp_path / "job.jsonl") as campaign:
        monkeypatch.setattr(os, "fsync", fail)
        with pytest.raises(OSError, match="gone"):
            campaign.add_tasks(["t"])
        with pytest.raises(InputError, match="resume"):
            campaign.ask("ann")


def test_overwriting_a_comparison_keeps_each_files_mode(tmp_path):
    votes, out = write_votes(tmp_path / "v.csv", VOTES), tmp_path / "out"
    words = ["compare", votes, "--policy", "fixed", "--replications", 2, "--jobs", 1, "--out", out]
    cli_json(*words)
    files = [path for path in out.rglob("*") if path.is_file()]
    for path in files:
        path.chmod(0o600)
    cli_json(*words, "--overwrite")
    assert {path.name: mode(path) for path in files} == {path.name: 0o600 for path in files}
