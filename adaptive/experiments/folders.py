"""Result folders: one writer at a time, and earlier results kept unless the user says so."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from adaptive.core.errors import InputError

RESULTS = ("events.jsonl", "labels.csv", "runs", "report.html")


@contextmanager
def claimed(folder: Path, *, overwrite: bool) -> Iterator[bool]:
    """Lock a folder, making it if needed. Yields whether it holds results already."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file. Name a folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"{folder}: another command is writing here. Wait, or use another --out."
        ) from None
    with lock:
        occupied = any((folder / name).exists() for name in RESULTS)
        if occupied and not overwrite:
            raise InputError(f"{folder}: holds another run. Add --overwrite, or use another --out.")
        yield occupied


def clear_results(folder: Path) -> None:
    """Remove what we wrote there, and nothing else."""
    for name in RESULTS:
        path = folder / name
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")[:60] or "run"


def unused_folder(name: str) -> Path:
    """The default output folder: reports/NAME, or NAME-2 and so on."""
    first = Path("reports") / slug(name)
    candidates = (first.with_name(f"{first.name}-{n}") if n > 1 else first for n in count(1))
    return next(path for path in candidates if not path.exists())
