"""Signs that a file of any layout was not read as its owner meant, each with its fix."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import orjson

from adaptive.data.arrays import Ints
from adaptive.data.errors import InputError
from adaptive.io.layouts.records import REASONS, Contents, Records
from adaptive.io.layouts.wide_table import SNORKEL
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import (
    COMMENT_NAMES,
    ROUND_COLUMNS,
    ROUND_EXTRAS,
    TASK_NAMES,
    TEAM_COLUMNS,
    Role,
    header_key,
)
from adaptive.io.tables.lookalikes import NAME_CLASSES, may_be_free_text, refuse_non_classes
from adaptive.io.tables.spelling import folded, listed, named, whole
from adaptive.io.votes.vote_file import Codes

# Counts of the votes that follow another on their task, as only those can agree or differ.
_ENOUGH_TO_DOUBT, _TOO_MANY_TO_ALL_AGREE = 6, 100
_FEWEST_LOST = 5
_MOST_LOST = 0.2  # of the answers given; the second of two questions would be a half
_NO_LOSS = {"blank_row", "repeated_header", "other_workflow", "duplicate_record", "missing_marker"}
_ABOUT_THE_WORK = re.compile(r"time|date|day|_at$|status|batch|round|session|confiden", re.I)
_FIXES = {
    "no_task": "If another column holds the tasks, choose it with --task-column NAME.",
    "no_worker": "If another column holds the workers, choose it with --worker-column NAME.",
    "repeat_pair": "If those are votes on different things, choose the column that tells them "
    "apart with --task-column NAME, or the workers' with --worker-column NAME. If they "
    "answer different questions, name those in a column headed 'question'. If they are second "
    "thoughts, add --latest.",
    "multi_label": "If people may choose several, add --tags.",
}
_PREFIXES = {"mturk": "Input.", "label_studio": "data."}


def doubts_about_labels(
    records: Records,
    options: ReadOptions,
    declared: Collection[str],
    classes: list[str],
    task: Codes,
    label: Codes,
) -> list[str]:
    """Warnings. Labels that are no classes, or no votes, are refused."""
    place, fix = records.place, records.how_to_choose_labels
    doubts = doubts_about_classes(place, fix, classes, declared, task, label)
    later, agreeing = _agreement(task, label, len(classes))
    if agreeing == later >= _ENOUGH_TO_DOUBT:
        name = named(records.columns.get("label", "label"))
        if not options.label_column and (rivals := _columns_like_votes(records)):
            raise InputError(
                f"{place}: {name} never varies within a task, unlike {listed(rivals, 30)}, so it "
                f"may be the tasks' own data and not the workers' answers. {fix}"
            )
        if later >= _TOO_MANY_TO_ALL_AGREE:
            doubts.append(
                f"{name} never varies within a task, so it may be the tasks' own data and not "
                f"the workers' answers. {fix}"
            )
    elif later and not options.label_column and (others := _columns_like_votes(records)):
        doubts.append(
            f"only {named(records.columns['label'])} was read. If {listed(others)} holds answers "
            "too, name each question with --question NAME."
        )
    return doubts


def doubts_about_classes(
    place: str,
    fix: str,
    classes: list[str],
    declared: Collection[str],
    task: Codes | Ints,
    label: Codes | Ints,
) -> list[str]:
    """The checks that need no file. `fix` says how to choose other labels."""
    refuse_non_classes(classes, declared, place, fix)
    votes = len(task)
    is_many = may_be_free_text(len(classes), votes)
    if set(classes).issubset(declared) or not (is_many or len(classes) > max(7, 0.6 * votes)):
        return []
    later, agreeing = _agreement(task, label, len(classes))
    many = f"{votes:,} votes have {len(classes)} different labels, such as {listed(classes, 3)}"
    # A small job may have as many classes as tasks, but then its workers agree.
    if later >= _ENOUGH_TO_DOUBT and agreeing < later / 2:
        raise InputError(
            f"{place}: {many}, and few on one task agree. That looks like free text. {fix} If "
            f"they are classes, {NAME_CLASSES}."
        )
    return [f"{many}, which looks like free text. {fix}"] if is_many else []


def abstentions(records: Records, counts: Mapping[str, int], workers: Collection[str]) -> list[str]:
    """Snorkel's -1, beside classes that count from 0. From raters, it may be a class."""
    minus = [label for label in counts if whole(folded(label)) == "-1"]
    others = {whole(label) for label in counts if label not in minus}
    odd = sorted(label for label in others if not label.isdigit())
    is_snorkel = all(map(SNORKEL.fullmatch, workers))
    fix = f"If it is a class, {NAME_CLASSES}."
    if is_snorkel and minus and not 0 < len(odd) < len(others):
        records.warn(
            f"-1 was read as Snorkel's abstention. Add --missing -1 to confirm that. {fix}"
        )
        return minus
    prevails = 2 * sum(counts[label] for label in minus) > sum(counts.values())
    is_wide = records.layout == "wide" and not odd and (prevails or "2" in others)
    if "0" in others and (doubtful := odd if is_snorkel else minus * is_wide):
        raise InputError(
            f"{records.place}: {named(doubtful[0])} may mean no answer, as -1 does in Snorkel. If "
            f"so, add --missing {named(doubtful[0])}. {fix}"
        )
    return []


def _agreement(task: Codes | Ints, label: Codes | Ints, n_classes: int) -> tuple[int, int]:
    """How many votes follow another on their task, and how many of those repeat a label."""
    later = len(task) - int(np.count_nonzero(np.bincount(task)))
    pairs = np.sort(task.astype(np.int64) * n_classes + label)
    return later, int(np.count_nonzero(pairs[1:] == pairs[:-1]))


def _columns_like_votes(records: Records) -> list[str]:
    """The unread columns that mostly follow the task, but on which its workers can differ."""
    table, read = records.table, records.columns
    if table is None or records.layout != "long" or records.questions:
        return []
    spare = [
        at
        for at, name in enumerate(table.header)
        if name and name not in read.values() and header_key(name) not in COMMENT_NAMES
        if not _ABOUT_THE_WORK.search(name)
    ]
    if not spare:
        return []
    ids = [table.header.index(read[part]) for part in ("task", "worker")]
    seen: dict[int, list[tuple[str, str, str]]] = defaultdict(list)
    count = 0
    for count, (_, (task, worker, *cells)) in enumerate(table.rows([*ids, *spare]), 1):
        for at, cell in zip(spare, cells, strict=True):
            if cell:
                seen[at].append((task, worker, cell))
        if count == 10_000:
            break
    return [table.header[at] for at in seen if len(seen[at]) > count / 2 and _like_votes(seen[at])]


def _like_votes(rows: list[tuple[str, str, str]]) -> bool:
    tasks, workers, cells = zip(*rows, strict=True)
    by_task, by_worker = (len({*zip(ids, cells, strict=True)}) for ids in (tasks, workers))
    differing, later = by_task - len({*tasks}), len(rows) - len({*tasks})
    return 0 < differing <= 0.6 * later and by_worker > len({*workers})


def refuse_lost_votes(dropped: Mapping[str, int], votes: int, changed: int, place: str) -> None:
    """Labels are not made from a part of the answers.

    `changed` counts the repeated votes that differ from the one kept. Mere copies lose nothing.
    """
    lost = {reason: dropped.get(reason, 0) for reason in _FIXES}
    if changed < _FEWEST_LOST:
        lost["repeat_pair"] = changed
    total = sum(lost.values())
    if total >= _FEWEST_LOST and total > _MOST_LOST * (total + votes):
        reason = max(lost, key=lost.__getitem__)
        raise InputError(
            f"{place}: {total:,} of its {total + votes:,} answers would be dropped, chiefly those "
            f"{REASONS[reason]}. {_FIXES[reason]}"
        )


def most_dropped(dropped: Mapping[str, int], votes: int, how_to_choose_labels: str) -> list[str]:
    """A warning if most records were lost, other than at the user's wish or as copies."""
    lost = {reason: count for reason, count in dropped.items() if reason not in _NO_LOSS}
    total = sum(lost.values())
    if total <= votes or total < _FEWEST_LOST:
        return []
    reason = max(lost, key=lost.__getitem__)
    fix = (_FIXES | {"no_label": how_to_choose_labels}).get(
        reason, "The platform marks them so. If they should count, change that and export again."
    )
    return [
        f"most records were dropped ({total:,} of {total + votes:,}), chiefly those "
        f"{REASONS[reason]}. {fix}"
    ]


def without_orders(contents: Contents) -> Contents:
    """Less the columns that a round added, which change from one upload to the next."""
    if not any(fields.keys() >= {*ROUND_COLUMNS} for fields in contents.values()):
        return contents
    ours = {*ROUND_COLUMNS, *ROUND_EXTRAS}
    if any(fields.keys() >= {*ROUND_COLUMNS, *TEAM_COLUMNS} for fields in contents.values()):
        ours.update(TEAM_COLUMNS)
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
