"""Which of a folder's logs a comparison may keep, and where it puts new ones."""

import os
import shutil
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

import orjson

from adaptive.data.errors import InputError
from adaptive.experiments.folders import (
    LOG,
    PAGE,
    STAGE,
    default_folders,
    parse_event,
    protect_inputs,
    remove,
    replication_logs,
    report_files,
    result_files,
)
from adaptive.experiments.grid import Grid, Replication
from adaptive.io.files import copy_access, replacing, uninterrupted

# The version comes first, since another one may write the same settings otherwise.
_CHANGES = {
    "versions": (
        "a comparison made by another version of adaptive-crowd or its libraries, "
        "which new runs must not be mixed with"
    ),
    "settings": "a comparison with other settings",
    "inputs": "a comparison made from other input files or plug-in code",
}
_TAIL = 1 << 20


def usable_folders(name: str, grid: Grid) -> Iterator[Path]:
    """The default folders that this same comparison began, or that hold no results."""
    return (
        path
        for path in default_folders(f"{name}-comparison")
        if not path.exists()
        or (
            path.is_dir()
            and not _conflict(path, finished_by_other_version(path, grid) or grid)
            and not _foreign_log(path)
        )
    )


def finished_by_other_version(folder: Path, grid: Grid) -> Grid | None:
    """The grid under another version's stamp, if that version left nothing of it to run."""
    logs = replication_logs(folder)
    stored = _first_event(logs[0]).get("comparison") if logs else None
    stamp = stored.get("fingerprint") if isinstance(stored, dict) else None
    if not isinstance(stamp, dict) or stamp.get("versions") == grid.fingerprint["versions"]:
        return None
    old = copy(grid)
    old.fingerprint = stamp | {"inputs": grid.fingerprint["inputs"]}
    planned = list(old.replications(max(grid.plan.first_replications, replications_begun(folder))))
    if _conflict(folder, old) or {folder / run.log for run in planned} != {*logs}:
        return None
    for run in planned:
        log = folder / run.log
        if not (_whole(log) and run.has_scenario(_first_event(log).get("scenario"))):
            return None
    # Where --precision stops is known only for the very comparison that wrote the report.
    if grid.plan.precision and not ((folder / PAGE).exists() and _same_design(stored, planned[0])):
        return None
    return old


def folder_to_write(folder: Path, grid: Grid, *, overwrite: bool) -> Path:
    """The folder itself, or its stage while earlier results must stay whole."""
    _check_safe(folder, grid)
    stage, conflict = folder / STAGE, _conflict(folder, grid)
    if conflict and not overwrite:
        raise InputError(f"{folder}: holds {conflict}. Add --overwrite, or use another --out.")
    if not replication_logs(stage):
        shutil.rmtree(stage, ignore_errors=True)  # what a kill left of it
    elif (overwrite or not result_files(folder)) and not _conflict(stage, grid):
        return stage
    # Repeating an interrupted command resumes it, even if that command says --overwrite.
    if not overwrite or not (conflict or _complete(folder, grid)):
        return folder
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir(0o700)  # as the results that it will replace may be private
    return stage


@uninterrupted()
def promote(stage: Path) -> None:
    files = result_files(stage)
    for path in filter(Path.exists, {*files, *(file.parent for file in files)} - {stage}):
        copy_access(stage.parent / path.relative_to(stage), path)
    remove(result_files(stage.parent), stage.parent)
    if not (stage.parent / "runs").exists():
        # In one step, so that a kill cannot leave the logs in two places.
        (stage / "runs").rename(stage.parent / "runs")
    for path in filter(Path.exists, reversed(files)):
        target = stage.parent / path.relative_to(stage)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    shutil.rmtree(stage)


def replications_begun(folder: Path) -> int:
    return max((int(log.parent.name) + 1 for log in replication_logs(folder)), default=0)


def keep_if_finished(folder: Path, replication: Replication) -> bool:
    """Whether this replication is finished. If so, its first line is brought up to date.

    The level, the target and the planned runs may change without changing any run.
    """
    path = folder / replication.log
    if not _whole(path):
        return False
    first = _first_event(path)
    if not _same_design(first.get("comparison"), replication):
        remove(report_files(folder), folder)
        first["comparison"] = replication.comparison
        with replacing(path) as draft, path.open("rb") as old, draft.open("wb") as new:
            old.readline()
            new.write(orjson.dumps(first, option=orjson.OPT_APPEND_NEWLINE))
            shutil.copyfileobj(old, new)
    return True


def _same_design(stored: Any, replication: Replication) -> bool:
    return bool(stored == orjson.loads(orjson.dumps(replication.comparison)))


def _check_safe(folder: Path, grid: Grid) -> None:
    """Refuse what --overwrite cannot put right."""
    if stray := _foreign_log(folder):
        raise InputError(
            f"{stray}: the report would mix this log in, since it reads all that lie under "
            f"{folder}. Move it, or use another --out."
        )
    protect_inputs([grid.variants[0].scenario.source, *grid.files], folder)


def _foreign_log(folder: Path) -> Path | None:
    ours = {folder / LOG, *replication_logs(folder)}
    for log in folder.rglob(LOG):
        if log not in ours and not any(p.startswith(".") for p in log.relative_to(folder).parts):
            return log
    return None


def _complete(folder: Path, grid: Grid) -> bool:
    planned = grid.replications(min(grid.plan.first_replications, replications_begun(folder)))
    return (folder / PAGE).exists() and all(
        (folder / replication.log).exists() for replication in planned
    )


def _conflict(folder: Path, grid: Grid) -> str | None:
    """What the folder holds that this comparison must not be mixed with."""
    logs = replication_logs(folder)
    if (folder / LOG).exists():
        return "another run"
    if not logs and report_files(folder):
        return "another report"
    for first in filter(None, map(_first_event, logs)):
        comparison = first.get("comparison")
        found = comparison.get("fingerprint") if isinstance(comparison, dict) else None
        if not isinstance(found, dict):
            return "another run"
        for part, change in _CHANGES.items():
            if found.get(part) != grid.fingerprint.get(part):
                return change
    return None


def _first_event(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return parse_event(file.readline())


def _whole(path: Path) -> bool:
    return path.is_file() and bool(_first_event(path)) and _finished(path)


def _finished(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        last = file.read().rstrip().rpartition(b"\n")[2]
    return parse_event(last).get("event") == "run_finished"
