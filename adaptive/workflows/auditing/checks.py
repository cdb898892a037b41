"""The record of an audit's checks, so that each call need bring only the new ones."""

from pathlib import Path

from adaptive.data.errors import InputError
from adaptive.io import read_table
from adaptive.io.tables.spelling import shown, whole
from adaptive.io.tasks.audited import Audited
from adaptive.io.tasks.checks import Checks, not_classes, outside
from adaptive.io.writing import write_table

_HEADER = ("task", "label", "answered")


def with_recorded(record: Path, earlier: Checks, new: Checks, place: str) -> Checks:
    """All checks so far. The new ones are added to the record before anything is made of them."""
    checks = dict(earlier)
    for task, label in new.items():
        if (before := checks.get(task)) is None:
            checks[task] = label
        elif label is not None and whole(label) != whole(before):
            raise InputError(
                f"{place}: task {shown(task)} is checked as {shown(label)}, but was checked as "
                f"{shown(before)} before. If the earlier check was a slip, remove its row from "
                f"{record}."
            )
    if checks != earlier:
        rows = ((task, label or "", "yes" if label else "no") for task, label in checks.items())
        write_table(record, _HEADER, rows)
    return checks


def recorded(record: Path, audited: Audited) -> Checks:
    if not record.exists():
        return {}
    table, checks = read_table(str(record)), {}
    table.known_texts = {*audited.labels, *audited.labels.values()}
    if tuple(table.header) != _HEADER:
        raise InputError(f"{record}: its header must be {','.join(_HEADER)}. Restore it.")
    for row, (task, label, answered) in table.rows():
        if task not in audited.labels or answered != ("yes" if label else "no"):
            raise InputError(f"{table.where(row)}: is not as the audit wrote it. Remove the row.")
        checks[task] = label or None
    if new := outside(checks.values(), audited):
        raise InputError(f"{record}: {not_classes(new, audited)} Or remove those rows.")
    return checks
