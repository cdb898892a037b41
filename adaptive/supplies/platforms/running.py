"""Running a live job to its end, and putting a platform back as it was."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from time import sleep

from adaptive.data.errors import InputError
from adaptive.supplies.platforms.folder import opened
from adaptive.supplies.platforms.job import LiveJob, Summary
from adaptive.supplies.platforms.orders import Orders
from adaptive.supplies.platforms.platform import Change, Platform, UnavailableError

Progress = Callable[[str], None]

_CHANGES_BETWEEN_NEWS = 200


def run_job(
    platform: Platform, orders: Orders, out: Path, progress: Progress, *, once: bool, dry_run: bool
) -> Summary:
    """Start the job in `out`, or go on with it, until the policy or the money is done."""
    with opened(out, dry_run=dry_run) as folder, closing(LiveJob(platform, orders, folder)) as job:
        if dry_run:
            changes = job.decide()
            return job.summary("dry_run") | _described(changes)
        try:
            is_read = True
            while True:
                try:
                    if not is_read:
                        job.read()
                    folder.remember(changes := job.decide())
                    _apply(platform, changes, progress)
                    if job.done or once:
                        return job.finish() if job.done else job.pause()
                    progress(job.standing())
                except UnavailableError as error:
                    if once:
                        raise
                    progress(f"{error} Trying again.")
                is_read = False
                sleep(orders.poll)
        except KeyboardInterrupt as interrupt:
            job.pause()
            interrupt.add_note(f"The labels so far are in {out}. Run the same command to go on.")
            raise


def restore(platform: Platform, out: Path, progress: Progress, *, dry_run: bool) -> Summary:
    """Put back the settings that the job in `out` changed. Its log and labels stay."""
    with opened(out, dry_run=dry_run or not out.exists()) as folder:
        if not folder.begun:
            raise InputError(f"{out}: holds no job to restore. Name the job's folder with --out.")
        folder.check(platform.identity())
        platform.read(afresh=True)
        changes = platform.undoing(folder.memo.replaced)
        _apply(platform, () if dry_run else changes, progress)
        folder.memo.replaced = {}
        folder.save()
    return {"status": "dry_run" if dry_run else "restored", **_described(changes)}


def _apply(platform: Platform, changes: Sequence[Change], progress: Progress) -> None:
    for made, change in enumerate(changes, 1):
        platform.apply(change)
        if made % _CHANGES_BETWEEN_NEWS == 0:
            progress(f"Made {made:,} of {len(changes):,} changes.")


def _described(changes: Sequence[Change]) -> Summary:
    return {"changes": [change._asdict() for change in changes]}
