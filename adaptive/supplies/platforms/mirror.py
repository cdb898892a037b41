"""Keeping a campaign in line with what a platform shows.

Each step compares the two as they stand. So it can be repeated, after a kill or with the same
answers read again, and no vote is counted twice.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping

import numpy as np

from adaptive.data.answers import BARE_LABEL, Answers, spread_evenly
from adaptive.data.table import Table
from adaptive.data.terms import RESERVED
from adaptive.data.votes import NO_LABEL
from adaptive.engine.campaign import Campaign
from adaptive.engine.inputs import hand_over
from adaptive.engine.questionnaire import Questionnaire
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Answer, Said, Task

Votes = dict[tuple[str, str], Answer]  # by task and worker


def enter(campaign: Campaign, votes: Votes, paid_already: Collection[str], time: float) -> None:
    """Pay for the votes that are new, and follow those that were edited or deleted."""
    had = counted(campaign)
    for pool in (CROWD, EXPERT):
        new = {k: vote for k, vote in votes.items() if vote.pool == pool and k not in had}
        if free := [(*k, _told(v.labels)) for k, v in new.items() if v.id in paid_already]:
            campaign.record(free, pool=pool)
        if due := {key: vote for key, vote in new.items() if vote.id not in paid_already}:
            rows = [(*key, _told(vote.labels)) for key, vote in due.items()]
            seconds = [vote.seconds for vote in due.values()]
            campaign.tell(rows, time=time, seconds=seconds, unasked=True, pool=pool)
    had = counted(campaign)
    for key in had | votes:
        if (said := votes[key].labels if key in votes else None) != had.get(key):
            campaign.amend(*key, None if said is None else _told(said))


def _told(said: Said) -> Said | str:
    return said.get("", said)


def counted(campaign: Campaign) -> dict[tuple[str, str], Said]:
    table = campaign.engine.table
    return {
        (table.tasks[task], table.sources[source]): {
            question.name: question.classes[label]
            for question, label in zip(table.questions, labels, strict=True)
            if label != NO_LABEL
        }
        for task, source, *labels in table.purchases.tolist()
    }


def usable(said: Said, table: Table) -> Said:
    """What it says in the job's own questions and classes."""
    return {q.name: said[q.name] for q in table.questions if said.get(q.name) in q.classes}


def take_in(campaign: Campaign, given: Table) -> None:
    with campaign.one_call(changing=True):
        hand_over(campaign.engine, given)


def sort_answers(
    tasks: Mapping[str, Task], table: Table, is_outsider: Callable[[str, Answer], bool]
) -> tuple[Votes, Counter[str]]:
    """The votes, and how many answers are none, by reason. A person's earliest vote counts."""
    votes: Votes = {}
    left_out: Counter[str] = Counter()
    for name, task in tasks.items():
        for answer in task.answers:
            if answer.skipped:
                left_out["skipped"] += 1
            elif not answer.labels:
                left_out["no_label"] += 1
            elif not (said := usable(answer.labels, table)):
                left_out["unknown_label"] += 1
            elif is_mark(answer):
                continue
            elif is_outsider(name, answer):
                left_out["outsider"] += 1
            elif (name, answer.worker) in votes:
                left_out["repeat_pair"] += 1
            else:
                votes[name, answer.worker] = answer._replace(labels=said)
    return votes, left_out


def is_mark(answer: Answer) -> bool:
    """An expert's answer is final with or without one."""
    return answer.marked and answer.pool == CROWD and not answer.skipped


def marks(tasks: Mapping[str, Task], table: Table) -> dict[str, Said]:
    """By task, the labels on which its marked answers agree."""
    found: dict[str, Said] = {}
    for name, task in tasks.items():
        said = {
            pair for a in task.answers if is_mark(a) for pair in usable(a.labels, table).items()
        }
        asked = [question for question, _ in said]
        if agreed := {question: label for question, label in said if asked.count(question) == 1}:
            found[name] = agreed
    return found


def vouch(campaign: Campaign, known: Mapping[str, Said], before: Collection[str]) -> None:
    """Make these the known labels, and withdraw the others of the tasks in `before`."""
    engine, given = campaign.engine, Table(campaign.engine.table.rubric)
    table, asked = engine.table, Questionnaire(given)
    held = {q.name: table.given_labels(question=n) for n, q in enumerate(table.questions)}
    with campaign.one_call(changing=True):
        for name in before:
            task, said = table.task_index[name], known.get(name, {})
            if any(own[task] != NO_LABEL and key not in said for key, own in held.items()):
                engine.withdraw_label(task)
        labels = asked.array([asked.label(_told(said)) for said in known.values()])
        given.add(Answers.of([*given.add_tasks([*known])], given.buyer(), labels))
        hand_over(engine, given)


def predicted(tasks: Mapping[str, Task], table: Table) -> tuple[dict[str, Answers], bool]:
    """The platform's own predictions by model, and whether any label or score was unusable."""
    found: dict[str, list[tuple[int, Said, float]]] = {}
    doubtful = False
    for name, task in tasks.items():
        for model, (labels, score) in task.predictions.items():
            if score is not None and not 0 <= score <= 1:
                doubtful, score = True, None
            if said := usable(labels, table):
                row = table.task_index[name], said, np.nan if score is None else score
                found.setdefault(f"{model}-model" if model in RESERVED else model, []).append(row)
            doubtful |= said != labels
    models = {}
    for model, rows in found.items():
        numbers, answers, scores = zip(*rows, strict=True)
        chances = []
        for question in table.questions:
            index = {name: place for place, name in enumerate(question.classes)}
            chosen = np.array([index.get(said.get(question.name), NO_LABEL) for said in answers])
            # On a scale, doubt that is spread evenly would pull to the middle.
            sure = np.nan_to_num(scores, nan=BARE_LABEL) if question.values is None else 1.0
            chances.append(spread_evenly(chosen, len(index), sure))
            chances[-1][chosen == NO_LABEL] = np.nan
        models[model] = table.of_model(np.array(numbers), table.model(model), chances)
    return models, doubtful
