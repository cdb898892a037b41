"""What an export says that its tasks showed, which tells when one task has two ids."""

from collections.abc import Mapping
from typing import Any

import orjson

from adaptive.data.errors import InputError
from adaptive.io.tables.columns import ROUND_COLUMNS, ROUND_EXTRAS, TASK_NAMES, Role
from adaptive.io.tables.spelling import listed

Contents = dict[str, dict[str, Any]]  # by task, and then by the field's name as it was uploaded
_PREFIXES = {"mturk": "Input.", "label_studio": "data."}


def without_orders(contents: Contents) -> Contents:
    """Less the columns that a round added, which change from one upload to the next."""
    if not any(fields.keys() >= {*ROUND_COLUMNS} for fields in contents.values()):
        return contents
    ours = {*ROUND_COLUMNS, *ROUND_EXTRAS}
    if all(fields.get("task") for fields in contents.values()):
        ours.remove("task")
    return {
        task: {name: value for name, value in fields.items() if name not in ours}
        for task, fields in contents.items()
    }


def refuse_renamed_tasks(contents: Contents, layout: str, id_column: str, place: str) -> None:
    """The same data under several ids may be one task, whose votes would be split."""
    groups: dict[bytes, list[str]] = {}
    for task, fields in contents.items():
        if filled := {name: value for name, value in fields.items() if value not in ("", None)}:
            groups.setdefault(orjson.dumps(filled, option=orjson.OPT_SORT_KEYS), []).append(task)
    twins = [group for group in groups.values() if len(group) > 1]
    if not twins:
        return
    field = _identifying([contents[group[0]] for group in groups.values()])
    fix = (
        "upload an id of your own with each task, and name it with --task-column"
        if field is None
        else f"add --task-column {_PREFIXES.get(layout, '') + field!r}"
    )
    raise InputError(
        f"{place}: the same data stands under several values of {id_column!r}, such as "
        f"{listed(twins[0], 3)} ({len(twins):,} task{'s' * (len(twins) > 1)} in all). A platform "
        "gives a task a new id at each upload, which would split its votes. If these "
        f"are the same tasks, {fix}. If not, add --task-column {id_column!r}."
    )


def _identifying(tasks: list[Mapping[str, Any]]) -> str | None:
    """A field that no two tasks share, and by preference one that is named as an id."""

    def tells_apart(name: str) -> bool:
        values = (fields.get(name) for fields in tasks)
        return len({v for v in values if isinstance(v, str | int) and v != ""}) == len(tasks)

    names = [*filter(tells_apart, tasks[0])]
    bare = [name.rpartition(":")[2] for name in names]
    ids = Role("task", (*TASK_NAMES, ("id",))).candidates(bare)
    return names[ids[0] if ids else 0] if names else None
