"""Lining up true labels or pre-labels with a vote file."""

from collections.abc import Mapping

import numpy as np

from adaptive.data.errors import InputError
from adaptive.io.tables.frames import Source
from adaptive.io.tables.lookalikes import refuse_misspelt_tasks, respellings
from adaptive.io.tables.spelling import listed
from adaptive.io.tasks.classes import Classes
from adaptive.io.votes.vote_file import VoteFile


def match_labels(
    values: Mapping[str, str], votes: VoteFile, source: Source
) -> tuple[dict[str, str], list[str]]:
    """The values of the vote file's tasks, in its order, and warnings that name `source`.

    Labels take the spelling of the job's classes. A label that is none of them is refused.
    """
    matched = {task: values[task] for task in votes.tasks if task in values}
    if not matched:
        raise InputError(
            f"{source}: no task id matches the vote file. It has {listed(list(values), 3)}; the "
            f"votes have {listed(votes.tasks, 3)}. Ids are compared as text, so write them the "
            "same way in both files."
        )
    refuse_misspelt_tasks(values, votes.tasks, str(source))
    warnings = []
    if len(matched) < len(values):
        unknown = [task for task in values if task not in matched]
        warnings.append(
            f"{len(unknown):,} of its {len(values):,} tasks have no votes and were ignored: "
            f"{listed(unknown, 3)}."
        )
    # A model or features may have added tasks that nobody has voted on.
    voted = [votes.tasks[at] for at in np.unique(votes.task).tolist()]
    if (covered := sum(task in matched for task in voted)) < len(voted):
        warnings.append(f"covers {covered:,} of the {len(voted):,} tasks with votes.")
    spelling = Classes(votes.classes).spelt(matched.values(), str(source))
    aligned = {task: spelling[label] for task, label in matched.items()}
    return aligned, [f"{source}: {note}" for note in warnings] + respellings(spelling, str(source))
