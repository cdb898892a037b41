"""Which of a folder's logs a comparison may keep, and where it puts new ones."""

import os
import shutil
from pathlib import Path
from typing import Any

import orjson

from adaptive.core.errors import InputError
from adaptive.core.files import replacing
from adaptive.experiments.folders import REPORTS, RESULTS, clear_results, default_folders
from adaptive.experiments.grid import Grid, Replication

STAGE = ".next"  # new results wait here until they can replace the old

_CHANGES = {
    "settings": "a comparison with other settings",
    "inputs": "a comparison made from other input files or plug-in code",
    "versions": "a comparison made by another version of adaptive-crowd or its libraries",
}
_TAIL = 1 << 20


def default_folder(name: str, grid: Grid) -> Path:
    """The folder that this same comparison began, or else a new one."""
    return next(
        path
        for path in default_folders(f"{name}-comparison")
        if not path.exists() or (path.is_dir() and not _conflict(path, grid))
    )


def workplace(folder: Path, grid: Grid, *, occupied: bool, overwrite: bool) -> Path:
    """The folder itself, or its stage while earlier results must stay whole."""
    stage, conflict = folder / STAGE, _conflict(folder, grid)
    if conflict and not overwrite:
        raise InputError(f"{folder}: holds {conflict}. Add --overwrite, or use another --out.")
    if (overwrite or not occupied) and _logs(stage) and not _conflict(stage, grid):
        return stage
    # Repeating an interrupted command resumes it, even if that command says --overwrite.
    if not overwrite or not (conflict or (folder / "report.html").exists()):
        return folder
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    return stage


def promote(stage: Path) -> None:
    clear_results(stage.parent)
    for name in reversed(RESULTS):
        if (stage / name).exists():
            (stage / name).rename(stage.parent / name)
    shutil.rmtree(stage)


def replications_begun(folder: Path) -> int:
    numbers = (log.parent.name for log in _logs(folder))
    return max((int(number) + 1 for number in numbers if number.isdecimal()), default=0)


def keep(folder: Path, job: Replication) -> bool:
    """Whether this replication is finished. If so, its first line is brought up to date.

    The level, the target and the planned runs may change without changing any run.
    """
    path = folder / job.log
    if not path.is_file() or not (first := _first_event(path)) or not _finished(path):
        return False
    if first.get("comparison") != orjson.loads(orjson.dumps(job.comparison)):
        clear_results(folder, REPORTS)
        first["comparison"] = job.comparison
        with replacing(path) as draft, path.open("rb") as old, draft.open("wb") as new:
            old.readline()
            new.write(orjson.dumps(first, option=orjson.OPT_APPEND_NEWLINE))
            shutil.copyfileobj(old, new)
    return True


def _logs(folder: Path) -> list[Path]:
    return sorted((folder / "runs").rglob("events.jsonl"))


def _conflict(folder: Path, grid: Grid) -> str | None:
    """What the folder holds that this comparison must not be mixed with."""
    logs = _logs(folder)
    if any((folder / name).exists() for name in RESULTS if name != "runs" and name not in REPORTS):
        return "another run"
    if not logs and any((folder / name).exists() for name in REPORTS):
        return "another report"
    for first in filter(None, map(_first_event, logs)):
        comparison = first.get("comparison")
        found = comparison.get("fingerprint") if isinstance(comparison, dict) else None
        if not isinstance(found, dict):
            return "another run"
        for part, change in _CHANGES.items():
            if found.get(part) != grid.fingerprint[part]:
                return change
    return None


def _first_event(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return _event(file.readline())


def _finished(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        last = file.read().rstrip().rpartition(b"\n")[2]
    return _event(last).get("event") == "run_finished"


def _event(line: bytes) -> dict[str, Any]:
    try:
        event = orjson.loads(line)
    except orjson.JSONDecodeError:
        return {}
    return event if isinstance(event, dict) else {}
