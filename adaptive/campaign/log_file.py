"""A live job's log file: one writer, and each line handed to the system before a call returns."""

import mmap
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from adaptive.core.errors import InputError


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.failed = False
        self._file: BinaryIO | None = None
        real = path.resolve()
        self._lock = FileLock(real.with_name(f".{real.name}.lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"{path}: another campaign is writing this log. Close it.") from None

    def mend(self, *, torn: bool) -> None:
        """Make the log end with a whole line, as a crash may have left part of one."""
        with self.path.open("r+b") as file:
            with mmap.mmap(file.fileno(), 0) as content:
                end, size = content.rfind(b"\n") + 1, len(content)
            if torn:
                file.truncate(end)
            elif end < size:
                file.seek(size)
                file.write(b"\n")

    def write(self, line: bytes) -> None:
        try:
            self._file = self._file or self.path.open("ab")
            self._file.write(line)
            self._file.flush()
        except OSError:
            self.failed = True
            self.close()
            raise

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # all that is left to flush is the line that failed
                self._file.close()
        self._lock.release()
