"""Result folders: one writer at a time, and earlier results kept unless the user says so."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import orjson

from adaptive.data.errors import InputError
from adaptive.io.files import files_of, locked, refuse_within

LOG = "events.jsonl"
PAGE = "report.html"
REPORTS = (
    PAGE,
    "comparison.json",
    "comparison-settings.csv",
    "comparison-replications.csv",
    "comparison-differences.csv",
    "comparison-costs.csv",
    "comparison-questions.csv",
)
LABELS = ("labels.csv", "labels.xlsx")
STAGE = ".next.partial"  # a comparison's new results, until they can replace the old
DRAFTS = ".runs.partial"  # the logs of replications that are under way


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock a folder, making it if needed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file. Name a folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    # A live job and `aggregate` lock only the file that they write.
    with locked(folder), locked(folder / LOG), locked(folder / LABELS[0]):
        yield


def protect_inputs(inputs: Iterable[str], folder: Path, outputs: Iterable[Path] = ()) -> None:
    """Refuse an input that lies among `outputs`, or among what writing to `folder` clears."""
    replaced = [*filter(Path.exists, outputs), *result_files(folder)]
    scratch = [(folder / name).resolve() for name in (STAGE, DRAFTS)]
    refuse_within(folder / LABELS[0], inputs := [*inputs])
    for path in filter(Path.is_file, (file for name in inputs for file in files_of(name))):
        if any(map(path.samefile, replaced)) or any(map(path.resolve().is_relative_to, scratch)):
            raise InputError(f"{path}: this input would be replaced. Use another --out.")


def parse_event(line: bytes) -> dict[str, Any]:
    """Empty if the line is damaged."""
    try:
        event = orjson.loads(line)
    except orjson.JSONDecodeError:
        return {}
    return event if isinstance(event, dict) else {}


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
    logs = replication_logs(folder)
    # `report` can be pointed at one setting or one replication, too.
    places = dict.fromkeys([folder, *(place for log in logs for place in log.parents[:2])])
    reports = [path for place in places for path in report_files(place)]
    return [*reports, *filter(Path.is_file, run), *logs]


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


def reserve(folder: Path) -> bool:
    """Make a folder, if it is new. Of two commands that try, only one succeeds."""
    folder.parent.mkdir(exist_ok=True)
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True
