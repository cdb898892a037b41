"""The long layout: one row per vote."""

from adaptive.io.layouts.records import Detail, Records
from adaptive.io.layouts.selection import Selection
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import LABEL_NAMES, TASK_NAMES, TRUTH_NAMES, WORKER_NAMES, Role
from adaptive.io.tables.table import TextTable

DETAIL_NAMES: dict[Detail, tuple[tuple[str, ...], ...]] = {
    "gold": (TRUTH_NAMES,),
    "started": (("started_at", "started", "start_time", "accept_time"),),
    "finished": (
        ("finished_at", "finished", "submitted_at", "submitted", "submit_time", "completed_at"),
        ("end_time", "answered_at", "voted_at"),
        ("timestamp", "created_at", "datetime"),
        ("time",),
    ),
    "seconds": (
        ("seconds", "duration_seconds", "duration_s", "work_time_in_seconds", "time_seconds"),
        ("work_time", "lead_time", "time_spent", "time_taken"),
        ("duration",),
    ),
    "milliseconds": (("milliseconds", "duration_ms", "time_ms", "time_spent_ms"),),
    "price": (("reward", "pay", "payment"), ("price", "cost")),
}


def long_roles(options: ReadOptions) -> tuple[Role, Role, Role]:
    return (
        Role("task", TASK_NAMES, "--task-column", options.task_column),
        Role("worker", WORKER_NAMES, "--worker-column", options.worker_column),
        Role("label", LABEL_NAMES, "--label-column", options.label_column),
    )


def read_long(table: TextTable, options: ReadOptions) -> Records:
    chosen = Selection(table, table.find(*long_roles(options)), DETAIL_NAMES)
    return Records(
        "long",
        table.place,
        chosen.names,
        chosen.records(),
        chosen.details,
        chosen.warnings,
        table=table,
    )
