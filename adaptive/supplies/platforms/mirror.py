"""Bringing a campaign into line with what a platform shows.

Each step compares the two as they stand. So it can be repeated, after a kill or with the same
answers read again, and no vote is counted twice.
"""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from adaptive.data.answers import BARE_LABEL, Answers, spread_evenly
from adaptive.data.table import Table
from adaptive.data.terms import RESERVED
from adaptive.engine.campaign import Campaign
from adaptive.engine.inputs import hand_over
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Answer, Task

Votes = dict[tuple[str, str], Answer]  # by task and worker


def enter(campaign: Campaign, votes: Votes, paid_already: Collection[str], time: float) -> None:
    """Pay for the votes that are new, and follow those that were edited or deleted."""
    had = counted(campaign)
    for pool in (CROWD, EXPERT):
        new = {k: vote for k, vote in votes.items() if vote.pool == pool and k not in had}
        if free := [(*k, str(v.label)) for k, v in new.items() if v.id in paid_already]:
            campaign.record(free, pool=pool)
        if due := {key: vote for key, vote in new.items() if vote.id not in paid_already}:
            rows = [(*key, str(vote.label)) for key, vote in due.items()]
            seconds = [vote.seconds for vote in due.values()]
            campaign.tell(rows, time=time, seconds=seconds, unasked=True, pool=pool)
    had = counted(campaign)
    for key in had | votes:
        if (label := votes[key].label if key in votes else None) != had.get(key):
            campaign.amend(*key, label)


def counted(campaign: Campaign) -> dict[tuple[str, str], str]:
    return {(task, worker): label for task, worker, label in campaign.votes()}


def take_in(campaign: Campaign, given: Table) -> None:
    with campaign.one_call(changing=True):
        hand_over(campaign.engine, given)


def sort_answers(tasks: Mapping[str, Task], classes: Collection[str]) -> tuple[Votes, Counter[str]]:
    """The votes, and how many answers are none, by reason. A person's earliest vote counts."""
    votes: Votes = {}
    left_out: Counter[str] = Counter()
    for name, task in tasks.items():
        for answer in task.answers:
            if answer.skipped:
                left_out["skipped"] += 1
            elif answer.label is None:
                left_out["no_label"] += 1
            elif answer.label not in classes:
                left_out["unknown_label"] += 1
            elif votes.setdefault((name, answer.worker), answer) is not answer:
                left_out["repeat_pair"] += 1
    return votes, left_out


def predicted(tasks: Mapping[str, Task], table: Table) -> tuple[dict[str, Answers], bool]:
    """The platform's own predictions by model, and whether any label or score was unusable."""
    index = {name: place for place, name in enumerate(table.classes)}
    found: dict[str, list[tuple[int, int, float]]] = {}
    doubtful = False
    for name, task in tasks.items():
        for model, (label, score) in task.predictions.items():
            if score is not None and not 0 <= score <= 1:
                doubtful, score = True, None
            if label in index:
                row = table.task_index[name], index[label], score or BARE_LABEL
                found.setdefault(f"{model}-model" if model in RESERVED else model, []).append(row)
            else:
                doubtful = True
    models = {}
    for model, rows in found.items():
        numbers, labels, scores = map(np.array, zip(*rows, strict=True))
        chances = spread_evenly(labels, len(index), scores)
        models[model] = Answers.of_model(numbers, table.model(model), chances)
    return models, doubtful
