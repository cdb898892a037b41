"""Worker processes are ours whatever the caller set, and a broken pool is given its real cause."""

import os
import signal
import subprocess
import sys
from importlib import import_module

import pytest
from joblib import parallel_config

from adaptive.data.errors import AdaptiveCrowdError
from adaptive.workflows.trials import in_workers
from tests.comparing import TINY
from tests.support import cli


@pytest.mark.parametrize(
    "setting",
    [{"backend": "threading"}, {"backend": "sequential"}, {"require": "sharedmem", "verbose": 60}],
    ids=str,
)
def test_a_callers_joblib_settings_change_nothing(setting, capsys):
    with parallel_config(**setting):
        assert os.getpid() not in in_workers(os.getpid, [(), ()], 2)
    assert capsys.readouterr() == ("", "")


def test_a_cancelled_pool_frees_its_semaphores_before_the_process_ends():
    script = """if True:
        import time
        from joblib.externals.loky.backend.queues import Queue
        from adaptive.experiments import processes

        def slow_to_end(*arguments, feed=Queue._feed):
            feed(*arguments)
            time.sleep(0.5)
            print("freed", flush=True)

        Queue._feed, processes._SECONDS_TO_TIDY = staticmethod(slow_to_end), 60
        try:
            with processes.in_parallel(time.sleep, [(0,), (60,)], 2, ordered=True) as results:
                next(results)
                raise KeyboardInterrupt
        except KeyboardInterrupt:
            print("ended", flush=True)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["freed", "ended"], "")


class NeedsAModule:
    def __reduce__(self):
        return import_module, ("absent_plug_in",)


@pytest.mark.skipif(os.name != "posix", reason="Windows tells no exit codes")
@pytest.mark.parametrize(
    ("function", "argument", "cause"),
    [
        (os._exit, 3, "exited with code 3"),
        (os._exit, 0, "exited with code 0"),
        (signal.raise_signal, 15, "ended by SIGTERM"),
        (signal.raise_signal, 9, "SIGKILL.*memory"),
        (str, NeedsAModule(), "No module named 'absent_plug_in'"),
    ],
    ids=["exit", "quiet", "term", "kill", "pickle"],
)
def test_a_broken_pool_is_given_its_cause(function, argument, cause):
    with pytest.raises(AdaptiveCrowdError, match=cause) as caught:
        in_workers(function, [(argument,)], 2)
    assert ("memory" in str(caught.value)) == ("memory" in cause)


def test_a_replication_that_kills_a_clusters_workers_is_explained(tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 0},
        local_directory=tmp_path / "dask",
    ) as cluster:
        words = ("--policy", "tests.comparing:Dies", "--replications", 1, "--out", tmp_path / "out")
        result = cli("compare", *TINY, *words, "--scheduler", cluster.scheduler_address)
    assert result.exit_code == 1
    assert "that had it died (1 in all, the last at tcp://127.0.0.1:" in result.stderr
