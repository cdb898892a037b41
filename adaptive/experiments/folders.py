"""Result folders: one writer at a time, and earlier results kept unless the user says so."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from adaptive.core.errors import InputError

LOG = "events.jsonl"
PAGE = "report.html"
REPORTS = (
    PAGE,
    "comparison.json",
    "comparison-settings.csv",
    "comparison-replications.csv",
    "comparison-differences.csv",
    "comparison-costs.csv",
)
LABELS = ("labels.csv", "labels.xlsx")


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
        occupied = bool(result_files(folder)) or any((folder / name).exists() for name in LABELS)
        if occupied and not overwrite:
            raise InputError(f"{folder}: holds another run. Add --overwrite, or use another --out.")
        yield occupied


def replication_logs(folder: Path) -> list[Path]:
    """The logs in the places where a comparison puts them."""
    return sorted(
        log
        for log in folder.glob(f"runs/*/*/{LOG}")
        if re.fullmatch(r"\d\d+-.+/\d+", log.parent.relative_to(folder / "runs").as_posix())
    )


def report_files(folder: Path) -> list[Path]:
    """What was made from the logs. A user may have a report.md and charts of their own."""
    files = [folder / name for name in REPORTS]
    if (page := folder / PAGE).is_file():
        sections = re.findall(r'<section id="([\w-]+)"', page.read_text("utf-8", "replace"))
        chart = re.compile(rf"({'|'.join(sections)})(-\d+)?\.(svg|png)")
        charts = [path for path in folder.glob("charts/*") if chart.fullmatch(path.name)]
        files = [*charts, *files]
    text = folder / "report.md"
    if text.is_file() and re.search(rb"(?m)^## Repeat these results\s*$", text.read_bytes()):
        files.insert(0, text)
    return [path for path in files if path.is_file()]


def result_files(folder: Path) -> list[Path]:
    """All that we wrote, with the logs last, so that nothing outlives what it describes."""
    run = [folder / name for name in (*LABELS, LOG)] if (folder / LOG).is_file() else []
    return [*report_files(folder), *filter(Path.is_file, run), *replication_logs(folder)]


def clear_results(folder: Path) -> None:
    remove(result_files(folder), folder)


def remove(files: Iterable[Path], folder: Path) -> None:
    """Delete files, and the folders within `folder` that this leaves empty."""
    for path in files:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for parent in path.relative_to(folder).parents[:-1]:
                (folder / parent).rmdir()


def slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")[:60] or "run"


def default_folders(name: str) -> Iterator[Path]:
    """reports/NAME, then NAME-2 and so on."""
    first = Path("reports") / slug(name)
    return (first.with_name(f"{first.name}-{n}") if n > 1 else first for n in count(1))


def unused_folder(name: str) -> Path:
    return next(path for path in default_folders(name) if not path.exists())
