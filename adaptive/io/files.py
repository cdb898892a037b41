"""Which files a folder stands for, and writing files whole, by one command at a time."""

import errno
import glob
import os
import re
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from adaptive.data.errors import InputError, TakenError

# Hidden files, a spreadsheet's lock, and what archivers and file managers leave.
LITTER = re.compile(r"(^|[/\\])(__MACOSX|\.(?!\.?[/\\])|Thumbs\.db$|desktop\.ini$|~\$|$)")
# With those that we cannot read, which must be refused and not passed over.
TABLE_ENDING = re.compile(
    r"(\.(csv|tsv|tab|txt|jsonl?|ndjson|xls[xmb]?|ods|numbers|parquet|gz|zip))+$", re.I
)


def is_table_name(name: str) -> bool:
    """Whether a file at this path within a folder or an archive is read."""
    return bool(TABLE_ENDING.search(name)) and not LITTER.search(name)


def files_of(path: str | os.PathLike[str]) -> list[Path]:
    """The tables in a folder and its folders. Anything else stands for itself."""
    if not os.path.isdir(path):
        return [Path(path)]

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}). Check the path.")

    found: list[Path] = []
    for folder, folders, names in os.walk(path, onerror=refuse):
        folders[:] = [name for name in folders if not LITTER.search(name)]
        found += [Path(folder, name) for name in names if is_table_name(name)]
    return sorted(found)


def refuse_within(output: Path, inputs: Iterable[str | Path]) -> None:
    """A table that is written into a folder of votes would be read as votes the next time."""
    real = output.resolve()
    for folder in map(Path, filter(os.path.isdir, inputs)):
        is_inside = real.is_relative_to(top := folder.resolve())
        is_read = is_inside and is_table_name(real.relative_to(top).as_posix())
        if is_read or real in map(Path.resolve, files_of(folder)):
            raise InputError(
                f"{output} is in the folder {folder}, whose tables are this command's input. "
                "Write it elsewhere."
            )


class Drafts:
    """Files that belong together. Nothing is replaced until `publish` is called."""

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}

    def __enter__(self) -> "Drafts":
        return self

    def __exit__(self, *_: object) -> None:
        for draft in self._drafts.values():
            with suppress(OSError):  # it must not hide the error that ended the block
                draft.unlink()

    def __getitem__(self, path: Path) -> Path:
        """The draft of `path`."""
        return self._drafts[path.resolve()]

    @contextmanager
    def of(self, path: Path) -> Iterator[Path]:
        """Where to write what is to become `path`. A killed command's draft of it is removed.

        The draft of a file that exists is private until it is whole, and then as open as the file.
        """
        real = path.resolve()
        stem = _hidden(real)
        draft = self._drafts[real] = real.with_name(f"{stem}.{uuid4().hex[:8]}.partial")
        with naming(path, draft):
            if real.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            for stale in real.parent.glob(f"{glob.escape(stem)}.{'[0-9a-f]' * 8}.partial"):
                stale.unlink(missing_ok=True)
            draft.touch(0o600 if real.exists() else 0o666, exist_ok=False)
            yield draft
            with draft.open("rb+") as file:
                copy_access(real, draft)
                sync(file)  # a full disk may only show here

    def publish(self, clear: Callable[[], None] = lambda: None) -> None:
        """Put the drafts in place, in order. `clear` removes whatever else they make obsolete."""
        with uninterrupted():
            clear()
            # Even a kill must not leave an old file beside a new one.
            for path in reversed([*self._drafts][1:]):
                path.unlink(missing_ok=True)
            for path, draft in self._drafts.items():
                with naming(path, draft):
                    draft.replace(path)
            for folder in {path.parent for path in self._drafts}:
                sync_folder(folder)


def copy_access(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access list of the file that it replaces, if any."""
    if not old.exists():
        return
    was = old.stat()
    if sys.platform != "win32":
        for owner, group in ((-1, was.st_gid), (was.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, owner, group)
    with suppress(PermissionError):  # some file systems have no modes
        if new.stat().st_gid == was.st_gid:
            shutil.copystat(old, new)
            os.utime(new)
        else:  # the old group's rights must not pass to another
            new.chmod(stat.S_IMODE(was.st_mode) & ~stat.S_IRWXG)


def sync(file: BinaryIO) -> None:
    """Put what was written on the disk, so that it survives a power cut."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # where fsync leaves it in the drive's cache
        import fcntl

        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def sync_folder(folder: Path) -> None:
    """A new or renamed file survives a power cut only once its folder is on the disk too."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # on Windows, or for a folder that may be written but not listed
        return
    try:
        with naming(folder):
            os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as on some network drives
            raise
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block ends well."""
    with Drafts() as drafts:
        with drafts.of(path) as draft:
            yield draft
        drafts.publish()


@contextmanager
def naming(path: Path | str, stand_in: Path | None = None) -> Iterator[None]:
    """Make an OSError name `path`, if it names no file or only our `stand_in`."""
    try:
        yield
    except OSError as error:
        if error.filename is None or (stand_in and str(error.filename) == str(stand_in)):
            error.filename = str(path)
        raise


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put Ctrl-C off until the block has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only writer of a file or a folder. The system ends the lock if the process dies."""
    from filelock import FileLock, Timeout

    real = path.resolve()
    marker = real / ".lock" if real.is_dir() else real.with_name(f"{_hidden(real)}.lock")
    try:
        with naming(path, marker):
            lock = FileLock(marker).acquire(timeout=0)
    except Timeout:
        raise TakenError(
            f"{path}: another command is writing here. Wait for it, or write elsewhere."
        ) from None
    with lock:
        try:
            yield
        finally:
            # Safe only while held: filelock gives up a lock that it finds on an unlinked file.
            with suppress(OSError):
                marker.unlink()


def _hidden(path: Path) -> str:
    """Short enough for a suffix to fit within the 255 bytes that a name may have."""
    return f".{os.fsencode(path.name)[:200].decode(errors='ignore')}"
