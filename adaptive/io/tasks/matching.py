"""Lining up the task ids of a job's tables. An id that is only spelt otherwise is refused."""

from collections.abc import Mapping, Sequence

from adaptive.data.errors import InputError
from adaptive.io.tables.lookalikes import refuse_misspelt_tasks
from adaptive.io.tables.spelling import listed, loose, natural_key, shown, unescaped

Covers = Sequence[tuple[str, Sequence[str]]]  # the name of each table, and its tasks


def joined_tasks(tasks: Sequence[str], mentioned: Sequence[str], covers: Covers) -> list[str]:
    """All the ids. Each table must share one with the job, or with a table that does."""
    job = dict.fromkeys([*tasks, *mentioned] or (covers[0][1] if covers else ()))
    apart = list(covers)
    while apart:
        linked = next((cover for cover in apart if not job.keys().isdisjoint(cover[1])), None)
        if linked is None:
            raise _no_match(*apart[0], [*job])
        apart.remove(linked)
        job |= dict.fromkeys(linked[1])
    for place, ids in covers:
        refuse_misspelt_tasks(ids, tasks, place)
    return [*job]


def matched_labels(
    labels: Mapping[str, str], tasks: Sequence[str], place: str, warnings: list[str]
) -> dict[str, str]:
    """The labels of these tasks, in their order. The others are counted in `warnings`."""
    matched = {task: labels[task] for task in tasks if task in labels}
    if unknown := sorted(labels.keys() - matched.keys(), key=natural_key):
        if not matched:
            raise _no_match(place, unknown, tasks)
        refuse_misspelt_tasks(labels, tasks, place)
        warnings.append(
            f"{place}: {len(unknown):,} of its {len(labels):,} tasks are no part of the job and "
            f"were ignored: {listed(unknown, 3)}."
        )
    return matched


def refuse_strangers(covers: Covers, tasks: Sequence[str]) -> None:
    for place, ids in covers:
        if strange := sorted(set(ids).difference(tasks), key=natural_key):
            raise InputError(
                f"{place}: the job has no task id {listed(strange, 3)}. Add such tasks to the job "
                "first, or leave them out."
            )


def unlisted_votes(voted: Sequence[str], open_tasks: Sequence[str]) -> list[str]:
    """Warnings. Ids that are spelt otherwise are refused, as their votes would be bought again."""
    is_open = set(open_tasks)
    closed = [task for task in voted if task not in is_open]
    unvoted = {loose(task): task for task in sorted(is_open.difference(voted))}
    twins = [(task, unvoted[loose(task)]) for task in closed if loose(task) in unvoted]
    if 2 * len(twins) < len(closed):  # a few may be alike by chance, as 1.1 and 1.10 are
        # A platform's JSON gives back the apostrophe that a CSV round put before a formula.
        twins = [(task, unescaped(task)) for task in closed if unescaped(task) in is_open]
    if twins:
        raise InputError(
            f"The export has votes for {shown(twins[0][0])}, but the list of tasks has "
            f"{shown(twins[0][1])}. Write the ids the same way in both, or if they are different "
            "tasks, list both."
        )
    if voted and open_tasks and len(closed) == len(voted):
        return [
            f"No open task has a vote yet: the list has {open_tasks[0]!r}, and the export "
            f"{voted[0]!r}. If these are the same tasks, write their ids the same way."
        ]
    return []


def _no_match(place: str, ids: Sequence[str], tasks: Sequence[str]) -> InputError:
    return InputError(
        f"{place}: no task id matches the job's. It has {listed(ids, 3)}; the job has "
        f"{listed(tasks, 3) or 'none'}. Ids are compared as text, so write them the same way in "
        "every file."
    )
