"""The process in which a command meets its fault. It is forked with the imports already done."""

import ctypes
import os
import re
import resource
import signal
import sys
import threading
from dataclasses import dataclass, field
from importlib import import_module

from adaptive.cli import main


@dataclass(frozen=True)
class Fault:
    signal: int | None = None  # sent just before the command does `act` to a file like `name`
    act: str = "os.rename"  # an audit event
    name: str = ""
    how: str = ""  # what the plug-ins do
    environment: dict = field(default_factory=dict)
    file_size: int | None = None  # the system refuses to write beyond this, as on a full disk


def run(words, folder, fault, streams):
    import_module("tests.faults.warm")  # the parent keeps quiet if it could not
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # pytest may be a background job
    os.chdir(folder)
    os.environ.update(fault.environment, HOW=fault.how)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream.fileno(), number)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
    _obey_permissions()
    if fault.file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (fault.file_size, fault.file_size))
    if fault.signal:
        _signal_before(fault)
    sys.argv[1:], sys.dont_write_bytecode = words, True
    try:
        main()
    finally:
        threading._shutdown()  # as an interpreter does first, which ends joblib's idle workers


def _obey_permissions():
    """Root may write anywhere, until it gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


def _signal_before(fault):
    unsent = [fault.signal]

    def watch(event, arguments):
        if event == fault.act and unsent and re.search(fault.name, str(arguments[:2])):
            os.kill(os.getpid(), unsent.pop())

    sys.addaudithook(watch)
