"""The people who are to label, by the names that the votes have, and how much each can take."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.tables.columns import WORKER_NAMES, Role, header_key
from adaptive.io.tables.frames import Data, Frame, as_source, as_text
from adaptive.io.tables.lookalikes import MARKERS, checked_ids
from adaptive.io.tables.numbers import whole_count
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import as_written, folded, is_total, natural_key, shown, whole
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import TableFile

_WORKER = Role("worker", (*WORKER_NAMES, ("name", "person", "member", "username", "email")))
_CAPACITY = Role("capacity", (("capacity",),))


class Member(NamedTuple):
    name: str  # by which the files know them
    id: Any  # as the caller gave it
    capacity: int | None  # in tasks


def read_team(
    given: Data, seen: Collection[str] = (), encoding: str | None = None
) -> tuple[list[Member], list[str]]:
    """From a table, a list of names, or a mapping of names to capacities. Also gives warnings.

    `seen` has the names in the job so far. Members come in natural order, whatever the rows'.

    >>> [(member.id, member.capacity) for member in read_team({"bo": 40, "ann": None})[0]]
    [('ann', None), ('bo', 40)]
    """
    source = as_source(given, "team")
    if isinstance(source, Frame) and source.header in (["task"], ["task", "label"]):
        source = replace(source, header=["worker", "capacity"][: len(source.header)])
    file = TableFile(source, encoding)
    table = file.table([_WORKER, _CAPACITY] if file.has([_CAPACITY]) else [_WORKER])
    [names] = table.find(_WORKER)
    capacity = table.find(_CAPACITY)[0] if _CAPACITY.candidates(table.header) else None
    if capacity is None:
        _refuse_unread_numbers(table, names)
    cells = source.columns[names] if isinstance(source, Frame) else ()
    ids = {as_text(cell).strip(): cell for cell in cells}
    members: dict[str, Member] = {}
    for row, (name, most) in table.rows([names, capacity]):
        where = table.where(row)
        if not name or (name not in seen and (is_total(name) or name.casefold() in MARKERS)):
            raise InputError(f"{where}: names nobody. Fill in the worker, or remove the row.")
        if name in members:
            raise InputError(f"{where}: {shown(name)} comes twice. Keep one row for each person.")
        members[name] = Member(name, ids.get(name, as_written(name)), _capacity(most, where))
        if len(members) > limits.MAX_WORKERS:
            raise too_many(table.place, limits.MAX_WORKERS, "workers")
    if all(member.capacity == 0 for member in members.values()):
        raise InputError(f"{table.place}: has nobody who can take a task. List at least one.")
    warnings = [*file.warnings, *table.warnings, *_check_names([*members], seen, table.place)]
    return [members[name] for name in sorted(members, key=natural_key)], warnings


def _capacity(text: str, where: str) -> int | None:
    most = whole_count(text) if text else None
    if text and most is None:
        raise InputError(
            f"{where}: the capacity {shown(text)} is not a number of tasks. Write a whole number, "
            "0 for somebody who is away, or nothing for no limit."
        )
    return most


def _refuse_unread_numbers(table: TextTable, names: int) -> None:
    """A capacity under another header would be passed without a word."""
    rows = [cells for _, cells in table.rows()]
    for at, name in enumerate(table.header):
        cells = [row[at] for row in rows if row[at]]
        is_id = not name or header_key(name).endswith("id")
        if at != names and not is_id and cells and None not in map(whole_count, cells):
            raise InputError(
                f"{table.place}: the column {shown(name)} has numbers. If they say how many tasks "
                "each person can take, head it 'capacity'. If not, remove it, or add a column "
                "'capacity', which may be empty."
            )


def _likeness(name: str) -> str:
    return "".join(folded(whole(name)).split()).removesuffix(".").lstrip("0")


def _check_names(names: list[str], seen: Collection[str], place: str) -> list[str]:
    """A voter who passed for a newcomer would be given tasks that they have answered."""
    new = [name for name in names if name not in seen]
    checked_ids("worker", new, place, "", named=True)
    known = {_likeness(name): name for name in sorted(seen)}
    for name in new:
        if (twin := known.setdefault(_likeness(name), name)) != name:
            raise InputError(
                f"{place}: has {shown(name)}, and {'the job' if twin in seen else 'also'} has "
                f"{shown(twin)}. If they are one person, write {shown(twin)} alone. If not, give "
                "the newcomer a name that differs more."
            )
    listed = {_likeness(name): name for name in names}
    for other in sorted({*seen}.difference(names)):
        if twin := listed.get(_likeness(other), ""):
            raise InputError(
                f"{place}: has {shown(twin)}, and the job also has {shown(other)}. If they are one "
                "person, spell them the same everywhere. If not, list both, with any capacity."
            )
    if not seen or len(new) < len(names):
        return []
    return [
        f"{place}: none of its people has voted. It has {shown(new[0])}; the votes have "
        f"{shown(min(seen))}. If these are the same people, name them as the votes do, or they "
        "will get tasks that they have answered."
    ]
