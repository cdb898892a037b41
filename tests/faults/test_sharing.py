"""Two commands aimed at one place, and inputs that lie where results go."""

import json
import os
from contextlib import ExitStack

import pytest

from adaptive.data.errors import TakenError
from adaptive.experiments.folders import DRAFTS, STAGE
from adaptive.io.files import locked
from tests.comparing import blank_page  # noqa: F401
from tests.faults.commands import PLUG_INS, TINY, files, pilot, started
from tests.support import cli, cli_json

pytestmark = pytest.mark.usefixtures("blank_page")

SLOW = f"{TINY} --policy {PLUG_INS}:Policy"
ONCE = "--replications 1 --votes-per-task 3"


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pilot(tmp_path / "votes.csv")


@pytest.mark.parametrize(
    "first",
    [
        f"run {SLOW} --out out",
        f"compare {SLOW} {ONCE} --out out",
        f"aggregate votes.csv --estimator {PLUG_INS}:Counter --out out/labels.csv",
    ],
    ids=lambda words: words.split()[0],
)
def test_the_second_writer_is_refused_and_the_first_finishes(tmp_path, first):
    (tmp_path / "out").mkdir()
    (tmp_path / "link").symlink_to("out")
    others = [
        f"run {TINY} --out out --overwrite",
        f"compare {TINY} --out link --overwrite",
        "aggregate votes.csv --out link/labels.csv --overwrite",
        "next votes.csv --votes 5 --out out/labels.csv --overwrite",
        *([] if first.startswith("aggregate") else ["report out"]),
    ]
    with started(first, tmp_path, how="wait") as command:
        command.wait_for(tmp_path / "waiting")
        for words in others:
            result = cli(*words.split())
            assert result.exit_code == 2, words
            assert "another command is writing here" in result.stderr
        (tmp_path / "go").touch()
        assert command.ending().code == 0
    assert files(tmp_path / "out", hidden=True) == files(tmp_path / "out") != {}


@pytest.mark.parametrize(
    ("words", "key"), [(f"run {SLOW}", "out"), (f"compare {SLOW} {ONCE}", "report")]
)
def test_two_commands_without_out_get_a_folder_each(tmp_path, words, key):
    with started(f"{words} --json", tmp_path, how="wait") as command:
        command.wait_for(tmp_path / "waiting")
        second = cli_json(*words.split())[key]
        (tmp_path / "go").touch()
        assert json.loads(command.ending().stdout)[key] != second
    logs = [log.read_bytes() for log in tmp_path.rglob("events.jsonl")]
    assert logs == [logs[0]] * 2


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("labels.csv", "run labels.csv --out ."),
        ("labels.csv", "run votes.csv --truth labels.csv --out ."),
        ("comparison-costs.csv", "run comparison-costs.csv --out ."),
        ("comparison-costs.csv", "compare comparison-costs.csv --out ."),
        (f"{STAGE}/a.csv", f"compare {STAGE}/a.csv --out ."),
        (f"{DRAFTS}/a.csv", f"compare {DRAFTS}/a.csv --out ."),
        ("a.csv", "aggregate a.csv --out a.csv"),
        ("a.csv", "aggregate votes.csv --known a.csv --out b.csv --workers a.csv"),
        ("a.csv", "next votes.csv --tasks a.csv --votes 5 --out a.csv"),
        ("a.toml", "calibrate votes.csv --truth a.toml --out a.toml"),
    ],
)
def test_an_input_is_never_replaced(tmp_path, name, words):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    if "votes.csv" in words:
        (tmp_path / name).write_text("task,label\n0,0\n1,1\n")
    else:
        pilot(tmp_path / name)
    before = files(tmp_path, hidden=True)
    result = cli(*words.split(), "--overwrite")
    assert result.exit_code == 2
    assert "input would be replaced" in result.stderr or "is also an input" in result.stderr
    assert files(tmp_path, hidden=True) == before


def test_results_may_lie_beside_the_users_files(tmp_path):
    for name in (".next", ".drafts"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.txt").write_text("mine")
    before = files(tmp_path, hidden=True)
    for words in ("run", f"compare {ONCE}", "run"):
        cli_json(*words.split(), "votes.csv", "--policy", "fixed", "--out", ".", "--overwrite")
    assert files(tmp_path, hidden=True).items() > before.items()


def test_a_lock_on_a_file_that_its_holder_just_removed_is_no_lock(tmp_path, monkeypatch):
    """`locked` removes its file, which is safe only while filelock looks out for that."""
    fcntl = pytest.importorskip("fcntl")
    usual, marker = fcntl.flock, tmp_path / ".lock"

    def late(descriptor, operation):
        if marker.exists() and os.path.samestat(os.fstat(descriptor), marker.stat()):
            monkeypatch.setattr(fcntl, "flock", usual)
            marker.unlink()
            others.enter_context(locked(tmp_path))
        usual(descriptor, operation)

    with ExitStack() as others:
        monkeypatch.setattr(fcntl, "flock", late)
        with pytest.raises(TakenError), locked(tmp_path):
            pass
