"""One job, two jobs, a cluster and a resumed comparison all give the same bytes."""

from contextlib import chdir

import pytest

from tests.comparing import TINY, blank_page, contents  # noqa: F401
from tests.faults.commands import started
from tests.support import ROOT, cli, cli_json, write_votes

pytestmark = pytest.mark.usefixtures("blank_page")

POLICIES = ("--policy", "fixed", "--policy", "auto", "--replications", 2)


@pytest.fixture
def sources(tmp_path):
    """The vote file's path is relative to a folder that workers were not started in."""
    rows = [
        (task, worker, int((task + worker) % 3 > 0)) for task in range(9) for worker in range(5)
    ]
    replay = (write_votes(tmp_path / "votes.csv", rows).name, "--votes-per-task", 3)
    return {"simulated": TINY, "replayed": replay}


def assert_same_as_one_job(sources, folder, *flags):
    for name, source in sources.items():
        with chdir(folder):
            cli_json("compare", *source, *POLICIES, "--out", f"{name}/one")
            cli_json("compare", *source, *POLICIES, "--out", f"{name}/many", *flags)
        assert contents(folder / name / "many") == contents(folder / name / "one") != {}


def test_two_jobs(sources, tmp_path):
    assert_same_as_one_job(sources, tmp_path, "--jobs", 2)


def test_a_dask_cluster(sources, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "dask",
    ) as cluster:
        assert_same_as_one_job(sources, tmp_path, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 8


def test_a_process_that_dies_costs_only_its_own_replication(tmp_path):
    policies = ("--policy", "tests.comparing:Dies", "--policy", "fixed", "--replications", 1)
    result = cli("compare", *TINY, *policies, "--jobs", 2, "--out", tmp_path)
    assert result.exit_code == 1
    assert result.stderr.count("failed with seed 0: Its process died: it ") == 1
    assert [log.parts[-3] for log in tmp_path.rglob("events.jsonl")] == ["01-fixed"]


def test_a_second_command_is_refused_and_a_killed_one_resumes(tmp_path):
    out, hanging = tmp_path / "out", tmp_path / "hanging"
    words = ("compare", *TINY, "--policy", "delta", "--policy", "tests.comparing:Troubled")
    trouble = {"TROUBLE": str(hanging), "TROUBLED_RUN": "2"}
    with started(" ".join(map(str, (*words, "--out", out))), ROOT, environment=trouble) as first:
        first.wait_for(hanging)
        second = cli(*words, "--out", out, "--overwrite")
        first.process.kill()
        first.ending()
    assert (second.exit_code, "another command is writing here" in second.stderr) == (2, True)
    assert cli_json(*words, "--out", out)["kept_runs"] == 5
    cli_json(*words, "--out", tmp_path / "whole")
    assert contents(out) == contents(tmp_path / "whole")
