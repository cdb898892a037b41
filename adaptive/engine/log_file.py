"""A live job's log file: one writer, and a call's lines on the disk before it returns."""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from adaptive.data.errors import InputError
from adaptive.io.files import sync, sync_folder
from adaptive.log.upgrades import stamp_format
from adaptive.log.writing import CALL, render


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.failed = False
        self._file: BinaryIO | None = None
        self._held: list[bytes] | None = None
        real = path.resolve()
        self._lock = FileLock(real.with_name(f".{real.name}.lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"{path}: another campaign is writing this log. Close it.") from None

    def mend(self, cut: int | None) -> None:
        """Make the log end with a whole call, as a crash may have left part of one from `cut`."""
        with self.path.open("r+b") as file:
            if cut is not None:
                file.truncate(cut)
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")
            # A process that was killed may have left calls that never reached the disk.
            sync(file)
        sync_folder(self.path.resolve().parent)

    def hold(self) -> None:
        """Keep back the lines of a call, until it has succeeded."""
        self._held = []

    def drop(self) -> None:
        self._held = None

    def commit(self, time: float) -> None:
        """A write can stop anywhere, so several lines are led by one that counts them."""
        lines, self._held = b"".join(self._held or ()), None
        if (count := lines.count(b"\n")) > 1:
            lines = render({"event": CALL, "time": time, "lines": count}) + lines
        if lines:
            self.write(lines)

    def write(self, lines: bytes) -> None:
        if self._held is not None:
            self._held.append(lines)
            return
        try:
            self._file = self._file or self._open()
            self._file.write(lines)
            sync(self._file)
        except BaseException:
            self.failed = True
            self.close()
            raise

    def _open(self) -> BinaryIO:
        self.path.touch()
        sync_folder(self.path.resolve().parent)
        with self.path.open("r+b") as file:
            stamp_format(file)
            sync(file)
        return self.path.open("ab")

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # all that is left to flush is the call that failed
                self._file.close()
        self._lock.release()
