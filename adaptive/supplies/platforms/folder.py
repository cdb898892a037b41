"""A live job's folder: its log, its labels, and what it must remember beside the log."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from adaptive.data.errors import InputError
from adaptive.io.files import locked, replacing, sync, sync_folder
from adaptive.log.upgrades import upgrade_job_memo
from adaptive.supplies.platforms.platform import Change, Settings

_MEMO = "job.json"
_LOG, _LABELS = "events.jsonl", "labels.csv"
_FORMAT = 2


@dataclass
class Memo:
    flags: Settings  # those that cannot change once the job has begun
    paid_before: list[str]  # the answers that were there before the job
    parts: Settings  # the policy and the estimator, as last given
    set_aside: list[str] = field(default_factory=list)  # answers that were no vote for a while
    unreadable: int = 0  # answers with no label of the job's, when they last stopped it
    started: float = field(default_factory=time.time)
    replaced: dict[str, Settings] = field(default_factory=dict)  # on the server, by target
    ending_at: int | None = None  # the byte of the log at which its final labels begin
    marked: list[str] | None = None  # tasks known by a mark; None if an earlier release kept it
    # By worker: since when work has waited for them, and how many answers they had given by then.
    awaited: dict[str, list[float]] = field(default_factory=dict)
    locked: dict[str, float] = field(default_factory=dict)  # by task, when it was passed over
    notes: Settings = field(default_factory=lambda: {"ids": "server"})  # the platform's own
    format: int = _FORMAT
    expert_votes: float | None = None  # the --expert-price with which a job of format 1 began


class Folder:
    def __init__(self, path: Path, name: Path) -> None:
        self.name, self.log, self.labels = name, path / _LOG, path / _LABELS
        self._file = path / _MEMO
        self.begun = self._file.exists()
        if self.begun:
            try:
                self.memo = Memo(**upgrade_job_memo(orjson.loads(self._file.read_bytes())))
            except (orjson.JSONDecodeError, TypeError, KeyError, AttributeError):
                raise InputError(f"{name / _MEMO} is damaged. Restore it from a copy.") from None
            if self.memo.format != _FORMAT:
                raise InputError(
                    f"{name / _MEMO}: has format {self.memo.format!r}. Upgrade adaptive-crowd."
                )
        elif self.log.exists() or self.labels.exists():
            raise InputError(f"{name}: holds other results. Use another --out.")

    @property
    def has_log(self) -> bool:
        """False after a kill that came before the log's first line was whole."""
        if self.log.exists():
            with self.log.open("rb") as file:
                if file.readline().endswith(b"\n"):
                    return True
        if self.begun and self.memo.replaced:
            raise InputError(f"{self.name / _LOG} is missing or empty. Restore it from a copy.")
        return False

    def check(self, flags: Settings) -> None:
        for flag, value in flags.items():
            if (was := self.memo.flags.get(flag)) != value:
                began = f"without {flag}" if was is None else f"with {flag} {was}"
                raise InputError(
                    f"{self.name}: its job began {began}, which cannot change. Give the same "
                    "flags to go on with it, or another --out for a new job."
                )

    def save(self) -> None:
        with replacing(self._file) as draft:
            draft.write_bytes(orjson.dumps(asdict(self.memo)))

    def note(self, **fields: Any) -> None:
        if (memo := replace(self.memo, **fields)) != self.memo:
            self.memo = memo
            self.save()

    def remember(self, changes: Iterable[Change]) -> None:
        """Save what is about to be replaced, unless we put it there ourselves."""
        replaced, fresh = self.memo.replaced, False
        for change in changes:
            if change.before.keys() - (saved := replaced.get(change.target, {})).keys():
                replaced[change.target], fresh = change.before | saved, True
        if fresh:
            self.save()

    def mark_ending(self) -> None:
        self.memo.ending_at = self.log.stat().st_size
        self.save()

    def reopen(self) -> None:
        """Take the final labels off the log, as votes and money may come after a job's end."""
        if self.memo.ending_at is not None:
            if self.log.stat().st_size > self.memo.ending_at:
                with self.log.open("r+b") as file:
                    file.truncate(self.memo.ending_at)
                    sync(file)
            self.memo.ending_at = None
            self.save()


@contextmanager
def opened(path: Path, *, dry_run: bool) -> Iterator[Folder]:
    """A dry run works on a copy."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file. Name a folder with --out.")
    if dry_run:
        with TemporaryDirectory() as scratch:
            for file in filter(Path.exists, (path / name for name in (_MEMO, _LOG, _LABELS))):
                shutil.copy(file, scratch)
            yield Folder(Path(scratch), path)
        return
    new = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    for folder in new:
        sync_folder(folder.parent)
    with locked(path):
        yield Folder(path, path)
