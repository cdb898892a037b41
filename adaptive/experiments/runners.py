"""Running replications on this machine's cores or on a Dask cluster, with the same bytes.

Workers only make drafts. The process that holds the folder's lock puts them in place, so a worker
that outlives a killed command cannot add to later results.
"""

import io
import os
import pickle
import zlib
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

from adaptive.data.errors import AdaptiveCrowdError, InputError
from adaptive.engine.arguments import text, whole_number
from adaptive.experiments.grid import Replication, versions
from adaptive.experiments.processes import WorkerError, in_parallel, one_thread
from adaptive.experiments.run import LOG_BUFFER, simulate
from adaptive.scenario.inputs import Inputs
from adaptive.scenario.scenario import Scenario

# Each replication as it ends, with the draft of its log or the reason why it failed.
Endings = Generator[tuple[Replication, Path | str], None, None]
Runner = Callable[[list[Replication], Path], Endings]

CONNECT_SECONDS = 10.0


@contextmanager
def runner(jobs: int, scheduler: str | None, meanwhile: Callable[[], None]) -> Iterator[Runner]:
    """`meanwhile` is work for this process, which would be idle while others start."""
    jobs = whole_number(jobs, "jobs", 1)
    if scheduler is None:
        yield partial(_on_cores, jobs, meanwhile)
        return
    if jobs > 1:
        raise InputError("Give --jobs or --scheduler, not both. A cluster uses all its workers.")
    if not text(scheduler, "scheduler").strip():
        raise InputError("--scheduler is empty. Give an address, such as tcp://HOST:8786.")
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'adaptive-crowd[dask]'") from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"--scheduler {scheduler}: cannot connect ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        ) from None
    try:
        yield partial(_on_cluster, client)
    finally:
        client.close()


def _simulate(
    scenario: Scenario, comparison: dict[str, Any], inputs: Inputs, file: BinaryIO
) -> None:
    detailed = comparison["replication"] == 0
    simulate(scenario, file, inputs=inputs, detailed=detailed, comparison=comparison)


def _reason(error: BaseException) -> str:
    known = isinstance(error, AdaptiveCrowdError)
    return str(error) if known else f"{type(error).__name__}: {error}"


def _write_draft(place: int, run: Replication, drafts: Path) -> tuple[int, Path | str]:
    draft = drafts / uuid4().hex
    try:
        with draft.open("wb", LOG_BUFFER) as file:
            _simulate(run.scenario, run.comparison, run.variant.inputs, file)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        raise  # the disk's fault, which every other replication would meet too
    except (Exception, SystemExit) as error:
        draft.unlink(missing_ok=True)
        return place, _reason(error)
    return place, draft


def _on_cores(
    jobs: int, meanwhile: Callable[[], None], work: list[Replication], drafts: Path
) -> Endings:
    left = dict(enumerate(work))

    def attempt(places: list[int]) -> Endings:
        calls = ((place, work[place], drafts.resolve()) for place in places)
        with in_parallel(_write_draft, calls, jobs, ordered=False) as endings:
            if jobs > 1:
                meanwhile()
            for place, ending in endings:
                yield left.pop(place), ending

    while left:
        try:
            yield from attempt(list(left))
        except WorkerError:
            # A dead process takes the pool with it. Run those under way alone, to find the cause.
            for place in list(left)[: 2 * jobs]:
                try:
                    yield from attempt([place])
                except WorkerError as error:
                    yield left.pop(place), f"Its process {error}."


def _log_bytes(order: bytes, inputs: Inputs) -> bytes | str:
    """On a cluster's worker: the compressed log, or the reason why there is none."""
    try:
        expected, scenario, comparison = pickle.loads(order)
        if versions() != expected:
            return f"A worker has {versions()}. Install the same versions as here: {expected}."
        one_thread()  # never undone, since the worker's other threads may be in mid-run
        file = io.BytesIO()
        _simulate(scenario, comparison, inputs, file)
        return zlib.compress(file.getbuffer(), 1)
    except (Exception, SystemExit) as error:
        return _reason(error)


def _on_cluster(client: Any, work: list[Replication], drafts: Path) -> Endings:
    # Inputs go as tasks, not scattered data, so that the loss of a worker cannot lose them.
    shipped = {
        inputs: client.submit(pickle.loads, pickle.dumps(inputs), pure=False)
        for inputs in dict.fromkeys(replication.variant.inputs for replication in work)
    }
    expected, futures = versions(), {}
    for place, replication in enumerate(work):
        order = pickle.dumps((expected, replication.scenario, replication.comparison))
        inputs = shipped[replication.variant.inputs]
        futures[client.submit(_log_bytes, order, inputs, pure=False, priority=-place)] = replication
    distributed = import_module("distributed")
    for future in distributed.as_completed(list(futures), loop=client.loop):
        try:
            result = future.result()
        except CancelledError:
            raise InputError(
                "--scheduler: the cluster shut down, restarted or lost its connection. "
                "Finished runs are kept. Run the same command again to resume."
            ) from None
        except distributed.KilledWorker as error:
            result = (
                "Dask gave up on it, as every worker that had it died "
                f"({error.allowed_failures + 1} in all, the last at {error.last_worker.address}). "
                "That worker's log says why. If memory ran out, raise its --memory-limit."
            )
        except Exception as error:
            result = _reason(error)
        replication = futures.pop(future)
        future.release()
        if isinstance(result, str):
            yield replication, result
            continue
        draft = drafts / uuid4().hex
        with draft.open("wb") as file:
            file.write(zlib.decompress(result))
            file.flush()
            os.fsync(file.fileno())
        yield replication, draft
