"""A live job on a Label Studio server."""

import os
from collections.abc import Callable
from pathlib import Path

from adaptive.data.errors import InputError
from adaptive.reporting.jobs.labels import ModelScore
from adaptive.reporting.jobs.live_job import LiveCounts, LiveResult, SettingChange
from adaptive.supplies.platforms import running
from adaptive.supplies.platforms.label_studio import connect
from adaptive.supplies.platforms.orders import Orders


def label_studio(
    project: int,
    orders: Orders,
    out: Path | None = None,
    *,
    expert_project: int | None = None,
    once: bool = False,
    dry_run: bool = False,
    restore: bool = False,
    timeout: float = 60.0,
    progress: Callable[[str], None],
) -> LiveResult:
    """Start the job in `out`, go on with it, or `restore` the settings that it changed.

    The server is in LABEL_STUDIO_URL, and its token in LABEL_STUDIO_API_KEY.
    """
    if not restore and (expert_project is None) != (orders.expert_price is None):
        raise InputError("Give --expert-project and --expert-price together.")
    out = out or Path("reports") / f"label-studio-{project}"
    with connect(os.environ, project, expert_project, orders.reading, timeout) as platform:
        if restore:
            found = running.restore(platform, out, progress, dry_run=dry_run)
        else:
            found = running.run_job(platform, orders, out, progress, once=once, dry_run=dry_run)
    status, reason = found.pop("status"), found.pop("stop_reason", None)
    models, changes = found.pop("models", None), found.pop("changes", None)
    return LiveResult(
        status=status,
        counts=None if restore else LiveCounts(**found),
        models=models and [ModelScore(**model) for model in models],
        stop_reason=reason,
        changes=changes and [SettingChange(**change) for change in changes],
        out=out,
    )
