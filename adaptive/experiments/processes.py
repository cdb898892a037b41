"""Worker processes that leave Ctrl-C to their command, and never outlive it."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from importlib import import_module
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar
from weakref import WeakSet

from threadpoolctl import ThreadpoolController

from adaptive.data.errors import AdaptiveCrowdError
from adaptive.io.files import uninterrupted

Result = TypeVar("Result")

_SECONDS_TO_TIDY = 1.0
_SIGNALS = {
    "SIGKILL": "was killed by SIGKILL, which the system sends when memory runs out",
    "SIGSEGV": "crashed in compiled code (SIGSEGV)",
}
# joblib keeps its pool from one call to the next, and so these outlast a call too.
_pool_threads: WeakSet[threading.Thread] = WeakSet()


class WorkerError(AdaptiveCrowdError):
    """A worker process failed. The message follows the words "its process"."""


def one_thread() -> Any:
    """Limit BLAS. More threads would sum in another order, and compete with other workers."""
    import_module("scipy.linalg")  # it has a BLAS of its own, which must be loaded to be limited
    return _libraries(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small run, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def in_parallel(
    function: Callable[..., Result],
    arguments: Iterable[tuple[Any, ...]],
    jobs: int,
    *,
    ordered: bool,
) -> Iterator[Iterator[Result]]:
    """The result of `function` for each tuple of arguments. With one job, no process is started."""
    if jobs == 1:
        yield (_call(function, given) for given in arguments)
        return
    import cloudpickle
    import joblib

    pool = joblib.Parallel(
        jobs,
        # Whatever is left unsaid here, a caller's `parallel_config` would decide.
        backend="loky",
        prefer=None,
        require=None,
        verbose=0,
        return_as="generator" if ordered else "generator_unordered",
        batch_size=1,  # a batch would hold finished work back
        max_nbytes=None,
        initializer=_exit_with_parent,
        initargs=(os.getpid(),),
    )
    # Pickled here, so that work which a worker cannot load is an error with a cause, not a death.
    orders = (cloudpickle.dumps((function, given)) for given in arguments)
    workers = set(multiprocessing.active_children())
    try:
        with _tidy_ending(), ExitStack() as stack:
            with _hiding_ctrl_c_from_workers():
                results = pool(map(joblib.delayed(_load_and_call), orders))
                stack.callback(_cancel, results)
            workers.update(multiprocessing.active_children())
            yield results
    except BrokenExecutor as error:
        why = "could not hand back its result" if error.__cause__ else _death(workers)
        raise WorkerError(why) from error


def _call(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    with one_thread():
        return function(*arguments)


def _load_and_call(order: bytes) -> Any:
    try:
        function, arguments = pickle.loads(order)
    except Exception as error:
        raise WorkerError(f"could not load its work: {type(error).__name__}: {error}") from None
    return _call(function, arguments)


def _death(workers: Iterable[BaseProcess]) -> str:
    """When one worker dies the rest are killed, so any other ending is the cause."""
    codes = [worker.exitcode for worker in workers if worker.exitcode is not None]
    if os.name != "posix" or not codes:
        return "died, and the system does not say why"
    code = min(codes, key=lambda code: (code == -signal.SIGKILL, code == 0))
    if code >= 0:
        return f"died: it exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    return f"died: it {_SIGNALS.get(name, f'was ended by {name}')}"


def _cancel(results: Generator[Any, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib remarks on the unused work
        results.close()


@contextmanager
def _tidy_ending() -> Iterator[None]:
    """Let the threads of a pool that is cut short end, and say nothing.

    They may trip over work that was just dropped. And the last of them frees the pool's
    semaphores, which are reported as leaked if this process ends first.
    """
    others, usual = set(threading.enumerate()) - set(_pool_threads), threading.excepthook
    failures: list[threading.ExceptHookArgs] = []
    threading.excepthook = failures.append
    try:
        yield
        _pool_threads.update(set(threading.enumerate()) - others)
    except BaseException:
        deadline = time.monotonic() + _SECONDS_TO_TIDY  # one may be writing to a dead worker
        for thread in set(threading.enumerate()) - others:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))
        failures[:] = [failure for failure in failures if failure.thread in others]
        raise
    finally:
        threading.excepthook = usual
        for failure in failures:
            usual(failure)


@contextmanager
def _hiding_ctrl_c_from_workers() -> Iterator[None]:
    """A terminal sends Ctrl-C to workers too. Those started here never hear it, even at start."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the block
    with uninterrupted():
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _exit_with_parent(parent: int) -> None:
    """A killed command cannot stop its workers, so each watches for that."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
