"""Running a command in a process of its own, and looking at what it leaves."""

import multiprocessing
import os
import signal
import socket
import time
from contextlib import contextmanager, suppress
from multiprocessing import forkserver
from typing import NamedTuple
from unittest.mock import patch

from tests.faults import child
from tests.faults.child import Fault
from tests.support import ROOT, write_votes

PATIENCE = 120  # seconds, after which a hang fails the test
TINY = "mixed-difficulty --set tasks.count=20"
PLUG_INS = "tests.faults.plug_ins"


class Ending(NamedTuple):
    code: int
    stdout: str
    stderr: str


class Command:
    def __init__(self, words, folder, fault, stdout):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.faults.warm"])
        with patch.dict(os.environ, PYTHONPATH=str(ROOT)):
            forkserver.ensure_running()
        self._ours, theirs = zip(socket.socketpair(), socket.socketpair(), strict=True)
        streams = (stdout or theirs[0], theirs[1])
        self.process = context.Process(
            target=child.run, args=(words.split(), folder, fault, streams)
        )
        self.process.start()
        for stream in theirs:
            stream.close()

    def wait_for(self, path):
        deadline = time.monotonic() + PATIENCE
        while not path.exists():
            assert self.process.is_alive(), self.ending()
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def press_ctrl_c(self):
        """A terminal tells the whole group of processes."""
        os.killpg(self.process.pid, signal.SIGINT)

    def ending(self):
        """Workers share the streams, so this returns only when none of them is left."""
        texts = []
        for stream in self._ours:
            stream.settimeout(PATIENCE)
            with stream.makefile() as file:
                texts.append(file.read())
        self.process.join()
        return Ending(self.process.exitcode, *texts)

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        for stream in self._ours:
            stream.close()


@contextmanager
def started(words, folder, *, stdout=None, **fault):
    command = Command(words, folder, Fault(**fault), stdout)
    try:
        yield command
    finally:
        command.close()


def finish(words, folder, **options):
    with started(words, folder, **options) as command:
        return command.ending()


def pilot(path):
    rows = [(t, w, (t + ((t * 7 + w * 3) % 11 < 2)) % 2) for t in range(30) for w in range(5)]
    return write_votes(path, rows)


def files(folder, *, hidden=False):
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {
        name: (folder / name).read_bytes() for name in names if hidden or "/." not in f"/{name}"
    }
