"""Each task's way through the stages, and what each stage cost and did to its label.

The log has a task's label at each change of stage, and at the end. A change between two of those
is put down to the stage whose vote the task got last in between. So the first labels, plus those
mended and less those spoilt, always make the final ones.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from adaptive.reporting.logs.records import Column, Records

FIRST, FURTHER, FILTER, PANEL = STAGES = ("first", "further", "filter", "correct_label")
REWEIGHED = "reweighed"  # no vote: what was learnt about the workers moved the label
HARDEST = 10
SLICES = 50

_OF_KIND = {"batch": 0, "filter": 2, "correct_label": 3}
_OTHER = len(STAGES)


@dataclass(frozen=True)
class Stage:
    """The tasks that got a vote at one stage, and what those cost."""

    tasks: int
    votes: int
    spent: float
    pools: dict[str, int]  # votes, by who gave them


@dataclass(frozen=True)
class Effect:
    """How often a label changed. Only where the truth is known is it `mended` or `spoilt`."""

    changed: int
    mended: int
    spoilt: int


@dataclass(frozen=True)
class Route:
    """The tasks that got votes at just these stages. Of the `scored`, so many ended `right`."""

    stages: tuple[str, ...]
    tasks: int
    spent: float
    scored: int
    right: int


@dataclass(frozen=True)
class Flow:
    """`slices` has the tasks from cheapest to dearest: how many, and each stage's mean spend."""

    stages: dict[str, Stage]
    routes: list[Route]
    slices: list[tuple[int, dict[str, float]]]
    effects: dict[str, Effect]  # empty if the log has no labels but the final ones
    scored: int
    right_at_first: int
    filtered: Counter[tuple[bool, bool]]  # labels, by whether right and whether a panel followed
    reasons: Counter[tuple[str, str]]  # decisions about tasks, by action and reason
    blocks: Counter[str | None]  # by why they kept their raw votes. None for the denoised


def flow(records: Records) -> Flow | None:
    """None unless some task went beyond a first batch."""
    stage = _stage_of_votes(records)
    if not ((stage > 0) & (stage < _OTHER)).any():
        return None
    votes, stages = records.votes, {}
    spent, route = np.zeros((len(STAGES), records.tasks)), np.zeros(records.tasks, np.int8)
    for place, name in enumerate(STAGES):
        if len(task := votes["task"][mask := stage == place]):
            spent[place] = np.bincount(task, votes["cost"][mask], records.tasks)
            route[task] |= 1 << place
            tasks = int(np.count_nonzero(route >> place))
            lines = enumerate(np.bincount(votes["line"][mask]).tolist())
            pools = {records.lines[line][1]: count for line, count in lines if count}
            stages[name] = Stage(tasks, len(task), float(spent[place].sum()), pools)
    truth, labels = records.by_task("truth", -1), records.labels
    ended, total = labels["task"], spent.sum(axis=0)
    scored, right = truth[ended] >= 0, (truth[ended] >= 0) & (truth[ended] == labels["label"])
    routes = [
        Route(
            tuple(name for place, name in enumerate(STAGES) if way >> place & 1),
            int(on.sum()),
            float(total[ended[on]].sum()),
            int(scored[on].sum()),
            int(right[on].sum()),
        )
        for way in np.unique(route[ended]).tolist()
        for on in [route[ended] == way]
    ]
    by_cost = ended[np.lexsort((route[ended], total[ended].round(6)))]
    slices = [
        (len(part), dict(zip(STAGES, spent[:, part].mean(axis=1).tolist(), strict=True)))
        for part in np.array_split(by_cost, SLICES)
        if len(part)
    ]
    effects, right_at_first, checked = _effects(records, stage, truth)
    known = (checked >= 0) & (truth >= 0)
    panelled = route[known] >> STAGES.index(PANEL) > 0
    return Flow(
        stages,
        sorted(routes, key=lambda route: route.spent / route.tasks),
        slices,
        effects,
        int(scored.sum()),
        right_at_first,
        Counter(zip((checked == truth)[known].tolist(), panelled.tolist(), strict=True)),
        records.reasons,
        records.blocks,
    )


def _stage_of_votes(records: Records) -> Column:
    """A batch is a further one once the policy has looked at the task's first, and decided."""
    votes, marks = records.votes, records.marks
    of_line = np.array([_OF_KIND.get(kind, _OTHER) for kind, _ in records.lines], np.int8)
    stage: Column = of_line[votes["line"]]
    batches = np.flatnonzero(stage == 0).astype(np.int32)
    task = votes["task"][batches]
    began, looked = np.full((2, records.tasks), len(votes), np.int32)
    np.minimum.at(began, task, batches)
    after = marks[marks["votes_before"] > began[marks["task"]]]
    np.minimum.at(looked, after["task"], after["votes_before"])
    stage[batches[batches >= looked[task]]] = STAGES.index(FURTHER)
    return stage


def _effects(
    records: Records, stage: Column, truth: Column
) -> tuple[dict[str, Effect], int, Column]:
    """What each stage did to the labels, how many were right at first, and what FILTER checked."""
    final, size = records.labels, len(stage) + 1
    marks = records.marks[records.marks["label"] >= 0]
    checked = np.full(records.tasks, -1, np.int32)
    if not len(marks) or not len(final):
        return {}, 0, checked
    task = np.append(marks["task"], final["task"])
    order = np.argsort(task, kind="stable")
    task, label = task[order], np.append(marks["label"], final["label"])[order]
    moment = np.append(marks["votes_before"], np.full(len(final), size - 1, np.int32))[order]
    del order, marks

    # One sorted number for each vote, so that a search finds a task's last vote before a moment.
    keys = records.votes["task"] * np.int64(size)
    keys += np.arange(len(stage), dtype=np.int32)
    keys.sort()
    start = task * np.int64(size)
    last = (np.searchsorted(keys, start + moment) - 1).astype(np.int32)
    voted = (last >= 0) & (keys[last] >= start)
    del start
    by = np.where(voted, stage[keys[last] % size], np.int8(_OTHER))
    del keys

    # A task that is sent to its first batch has no label yet, whatever a tie would give it.
    first_batch = np.roll(by, -1) == 0
    keep = voted | ~first_batch | (task != np.roll(task, -1))
    task, label, last, by = task[keep], label[keep], last[keep], by[keep]
    follows = np.append(False, task[1:] == task[:-1])
    # A panel's verdict may take hold only at the end, so a change after one is always its own.
    by[(last == np.roll(last, 1)) & (by != STAGES.index(PANEL))] = _OTHER
    changed = follows & (label != np.roll(label, 1))
    right = (label == truth[task]) & (label >= 0)
    masks = (changed, changed & right, changed & np.roll(right, 1))
    counts = np.transpose([np.bincount(by[mask], minlength=_OTHER + 1) for mask in masks]).tolist()
    effects = {name: Effect(*row) for name, row in zip((*STAGES, REWEIGHED), counts, strict=True)}
    tests = np.flatnonzero(follows & (by == STAGES.index(FILTER)))
    tested, first = np.unique(task[tests], return_index=True)
    checked[tested] = label[tests[first] - 1]
    return effects, int((right & ~follows).sum()), checked


@dataclass(frozen=True)
class HardTask:
    """One task as it ended. `tally` has its votes by class, commonest first."""

    task: str
    tally: list[tuple[str, int]]
    spent: float
    label: str
    confidence: float
    truth: str | None
    delta: float = 0.0
    question: str = ""


def hardest(records: Records) -> list[HardTask]:
    """The tasks with the smallest gap δ̂, and of equals the dearest.

    Confidence would not do, as a policy buys on until every task is about as sure. With several
    questions, a task is listed by its hardest.
    """
    found = [task for own in records.each() for task in _hardest(own)]
    tasks: dict[str, HardTask] = {}
    for task in sorted(found, key=lambda task: (task.delta, -task.spent)):
        tasks.setdefault(task.task, task)
    return [*tasks.values()][:HARDEST]


def _hardest(records: Records) -> list[HardTask]:
    votes, labels, classes = records.votes, records.labels, records.classes
    labels = labels[(labels["votes"] > 0) & (labels["label"] >= 0) & (labels["confidence"] < 1)]
    spent = np.bincount(votes["task"], votes["cost"], records.tasks)
    labels = labels[np.lexsort((-spent[labels["task"]], labels["delta"]))[:HARDEST]]
    votes = votes[np.isin(votes["task"], labels["task"]) & (votes["label"] >= 0)]
    truth = records.by_task("truth", -1)
    return [
        HardTask(
            str(records.task_ids[task]),
            Counter(classes[n] for n in votes["label"][votes["task"] == task]).most_common(),
            float(spent[task]),
            classes[label],
            confidence,
            classes[truth[task]] if truth[task] >= 0 else None,
            delta,
            records.rubric[0].name if records.rubric else "",
        )
        for confidence, delta, task, label, _ in labels.tolist()
    ]
