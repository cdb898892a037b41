"""A live job on a Label Studio server."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from adaptive.data.errors import InputError, alert
from adaptive.data.settings import Flag, checked
from adaptive.engine.arguments import number, whole_number
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data, as_source
from adaptive.io.tables.json_rows import Entry, plain
from adaptive.io.tables.table_file import TableFile
from adaptive.io.tasks.side_table import task_role
from adaptive.reporting.jobs.labels import ModelScore
from adaptive.reporting.jobs.live_job import LiveCounts, LiveResult, SettingChange
from adaptive.supplies.platforms import running
from adaptive.supplies.platforms.label_studio import connect
from adaptive.supplies.platforms.orders import Orders
from adaptive.workflows.label_figures import over_questions
from adaptive.workflows.reading import with_rubric

_Count = Annotated[int, Field(ge=1)] | None


def label_studio(
    project: int,
    out: str | Path | None = None,
    *,
    votes_per_task: float | None = None,
    budget: float | None = None,
    price: float = 1.0,
    policy: str = "auto",
    estimator: str | None = None,
    max_votes_per_task: int | None = None,
    team: Data = None,
    annotators: int | None = None,
    expert_project: int | None = None,
    expert_price: float | None = None,
    model: Data = None,
    predictions: bool = False,
    features: Data = None,
    known: Data = None,
    seed: int = 0,
    dry_run: bool = False,
    once: bool = False,
    restore: bool = False,
    add: Data = None,
    poll: float = 5.0,
    open_votes: int | None = None,
    expire_after: float = 24.0,
    timeout: float = 60.0,
    question: str | Sequence[str] | None = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
    progress: Callable[[str], None] | None = None,
) -> LiveResult:
    """Start the job in `out` or go on with it. Or else `add` tasks, or `restore` the settings.

    The server is in LABEL_STUDIO_URL, and its token in LABEL_STUDIO_API_KEY.
    """

    def count(given: Any, name: str) -> Any:
        return checked(_Count, given, name, "a whole number above 0")

    def amount(given: Any, name: str) -> Any:
        return checked(float | None, given, name, "a number")

    dry_run, once, restore, predictions = (
        checked(Flag, flag, "Each of dry_run, once, restore and predictions", "True or False")
        for flag in (dry_run, once, restore, predictions)
    )
    orders = Orders(
        votes_per_task=amount(votes_per_task, "votes_per_task"),
        budget=amount(budget, "budget"),
        price=checked(float, price, "price", "a number"),
        expert_price=amount(expert_price, "expert_price"),
        policy=checked(str, policy, "policy", "a name, with any settings"),
        estimator=checked(str | None, estimator, "estimator", "a name, with any settings"),
        max_votes_per_task=count(max_votes_per_task, "max_votes_per_task"),
        annotators=count(annotators, "annotators"),
        team=team,
        model=model,
        features=features,
        known=known,
        predictions=predictions,
        open_votes=count(open_votes, "open_votes"),
        expire_after=checked(float, expire_after, "expire_after", "a number"),
        poll=checked(float, poll, "poll", "a number"),
        seed=checked(int, seed, "seed", "a whole number"),
        reading=with_rubric(reading, question, ordered, scale),
    )
    project, expert_project = (
        whole_number(project, "project", 1),
        count(expert_project, "expert_project"),
    )
    if restore and add is not None:
        raise InputError("Give --add or --restore, not both.")
    if not restore and add is None and (expert_project is None) != (expert_price is None):
        raise InputError("Give --expert-project and --expert-price together.")
    out = checked(Path, out or f"reports/label-studio-{project}", "out", "a folder's path")
    timeout, tell = number(timeout, "timeout", 0.01, 3600), progress or (lambda _: None)
    with connect(os.environ, project, expert_project, orders.reading, timeout) as platform:
        if add is not None:
            found = running.add(platform, _new_tasks(add, orders.reading), tell, dry_run=dry_run)
        elif restore:
            found = running.restore(platform, Path(out), tell, dry_run=dry_run)
        else:
            found = running.run_job(platform, orders, Path(out), tell, once=once, dry_run=dry_run)
    status, reason = found.pop("status"), found.pop("stop_reason", None)
    models, changes = found.pop("models", None), found.pop("changes", None)
    return LiveResult(
        status=status,
        counts=LiveCounts(**found) if found else None,
        models=models and [ModelScore(**model) for model in over_questions(models)],
        stop_reason=reason,
        changes=changes and [SettingChange(**change) for change in changes],
        out=Path(out),
    )


def _new_tasks(given: Data, reading: ReadOptions) -> list[Entry]:
    """A table's cells stay text, so that 0001 keeps its zeros. JSON goes as it is."""
    if isinstance(given, list) and all(isinstance(task, dict) for task in given):
        return given
    file = TableFile(as_source(given, "add"), reading.encoding)
    if file.json is not None:
        return [plain(record) for _, record in file.json.records]
    table = file.table([task_role(reading)] if file.has([task_role(reading)]) else [])
    names = [name for name in table.header if name]
    if len({*names}) < len(names):
        raise InputError(f"{table.place}: two columns have one header. Give each its own.")
    rows = [dict(zip(table.header, cells, strict=True)) for _, cells in table.written_rows([0])]
    alert(file.warnings + table.warnings)
    return [{"data": {name: str(row[name]) for name in names}} for row in rows]
