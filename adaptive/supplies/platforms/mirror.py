"""Keeping a campaign in line with what a platform shows, and choosing the votes to keep open.

Each step compares the two as they stand. So it can be repeated, after a kill or with the same
answers read again, and no vote is counted twice.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from adaptive.data.answers import BARE_LABEL, Answers, spread_evenly
from adaptive.data.table import Table
from adaptive.data.terms import RESERVED
from adaptive.engine.campaign import Campaign
from adaptive.engine.inputs import hand_over
from adaptive.engine.records import OpenAssignment
from adaptive.supplies.platforms.orders import Orders
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Answer, Task

Votes = dict[tuple[str, str], Answer]  # by task and worker
_FEWEST_OPEN, _MOST_OPEN = 20, 500
_PAGE = 1 / 20  # of the tasks; on a larger page, a policy orders several votes for one task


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


class Openings:
    """For one pass, in which the platform shows `tasks`."""

    def __init__(self, campaign: Campaign, orders: Orders, tasks: Mapping[str, Task], now: float):
        self._campaign, self._orders, self._tasks, self._now = campaign, orders, tasks, now
        # Who has answered or skipped: by pool, and by task and pool.
        self._seen: defaultdict[str, set[str]] = defaultdict(set)
        self._met: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for name, task in tasks.items():
            for answer in task.answers:
                self._seen[answer.pool].add(answer.worker)
                self._met[name, answer.pool].add(answer.worker)

    def needs_somebody_new(self, held: OpenAssignment) -> bool:
        return 0 < len(self._seen[held.pool]) == len(self._met[held.task, held.pool])

    def withdraw(self) -> None:
        """Free the money of votes that are stale or hopeless, or that the budget no longer has."""
        campaign, now, longest = self._campaign, self._now, self._orders.expire_after * 3600
        self._drop_hopeless()
        for held in campaign.open_assignments():
            if now - held.time >= longest and self.needs_somebody_new(held):
                campaign.exhaust(held.task, time=now)
        campaign.expire_older_than(longest, time=now)
        for held in reversed(campaign.open_assignments()):
            if campaign.overrun:
                campaign.expire(held.task, pool=held.pool, time=now)

    def _drop_hopeless(self) -> None:
        campaign, team = self._campaign, self._orders.annotators
        room: dict[str, int] = {}  # by task: annotators who are left for its open votes
        for held in campaign.open_assignments():
            if held.task in self._tasks:
                if not team or held.pool != CROWD:
                    continue
                left = room.get(held.task, team - len(self._met[held.task, CROWD]))
                room[held.task] = left - 1
                if left > 0:
                    continue
            campaign.exhaust(held.task, time=self._now)
            campaign.expire(held.task, pool=held.pool, time=self._now)

    def fill(self) -> None:
        """Keep only so many votes open, so that the next are chosen knowing their answers."""
        campaign, orders, tasks = self._campaign, self._orders, len(self._tasks)
        most = orders.open_votes or min(max(tasks // 10, _FEWEST_OPEN), _MOST_OPEN)
        limits = {CROWD: most}
        if orders.expert_price:
            limits[EXPERT] = min(
                max(int(round(most * orders.price / orders.expert_price, 6)), 1), most
            )
        misses = 0
        while misses < (1 if campaign.in_flight else 2):  # an empty page may itself free tasks
            before = campaign.in_flight
            held = Counter(held.pool for held in campaign.open_assignments())
            # Experts are asked only along with the crowd: a policy that has not heard from the
            # crowd for a night would take it to be gone, and give them all of its work.
            for pool, limit in limits.items() if held[CROWD] < most else ():
                if (room := min(limit - held[pool], max(int(_PAGE * tasks), 1))) > 0:
                    campaign.ask(None, room, pool=pool, time=self._now)
            misses = misses + 1 if campaign.in_flight == before else 0
            self._drop_hopeless()
