"""Result folders: one writer at a time, and earlier results kept unless the user says so."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from adaptive.core.errors import InputError

# Made from the logs. They are removed first, so that none outlives what it describes.
REPORTS = (
    "report.html",
    "comparison.json",
    "comparison-settings.csv",
    "comparison-replications.csv",
    "comparison-differences.csv",
    "comparison-costs.csv",
)
RESULTS = (*REPORTS, "events.jsonl", "labels.csv", "runs")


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


def clear_results(folder: Path, names: Iterable[str] = RESULTS) -> None:
    """Remove what we wrote there, and nothing else."""
    for name in names:
        path = folder / name
        if path.is_dir() and not path.is_symlink():
            # Out of sight in one step, so that a kill cannot leave half of the logs.
            removed = folder / ".removed"
            shutil.rmtree(removed, ignore_errors=True)
            shutil.rmtree(path.rename(removed))
        else:
            path.unlink(missing_ok=True)


def slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")[:60] or "run"


def default_folders(name: str) -> Iterator[Path]:
    """reports/NAME, then NAME-2 and so on."""
    first = Path("reports") / slug(name)
    return (first.with_name(f"{first.name}-{n}") if n > 1 else first for n in count(1))


def unused_folder(name: str) -> Path:
    return next(path for path in default_folders(name) if not path.exists())
