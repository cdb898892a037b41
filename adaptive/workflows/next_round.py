"""Which tasks of a live job should get the next votes, worked out afresh from its export."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import InputError, alert
from adaptive.data.limits import MAX_VOTES
from adaptive.data.question import Rubric
from adaptive.data.schedule import round_size
from adaptive.data.settings import Flag, build, checked, plain
from adaptive.data.table import Table
from adaptive.data.terms import Pool, Terms, checked_price, expert_price_in_votes
from adaptive.data.votes import NO_LABEL
from adaptive.engine.arguments import whole_number
from adaptive.engine.labels import Labels, frame
from adaptive.engine.planner import make_parts
from adaptive.estimators.estimator import Estimator
from adaptive.io.files import refuse_within
from adaptive.io.loader import Dataset, load
from adaptive.io.options import ReadOptions
from adaptive.io.round_file import Line, write_round
from adaptive.io.tables.frames import Data, as_text
from adaptive.io.tables.spelling import as_written, listed, natural_key
from adaptive.io.tasks.shown_rubric import for_raters
from adaptive.io.tasks.task_list import TaskColumns
from adaptive.policies.policy import Policy
from adaptive.policies.rivals.fixed import Fixed
from adaptive.reporting.jobs.labels import ModelScore
from adaptive.reporting.jobs.next_round import NOTHING_TO_BUY, Advice, RoundFigures, TotalLeft
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.rounds import Purchase, RoundBuyer, buy_for_team, known_labels
from adaptive.workflows.advice import advise, nothing_to_buy
from adaptive.workflows.label_figures import over_questions
from adaptive.workflows.miss_cost import checked_miss_cost
from adaptive.workflows.reading import with_rubric
from adaptive.workflows.voters import Voters

_EXPERT = "expert"
_HOW_MANY = "Give --votes for this round, --total-votes for the whole job, or both"


class Order(NamedTuple):
    """So many more `votes` for a task, from its `pool`."""

    task: Any
    votes: int
    reason: str

    @property
    def pool(self) -> str:
        return "crowd"

    @property
    def worker(self) -> Any:
        """Who is to give the vote, if there is a team."""
        return getattr(self, "_worker", None)


class Assignment(Order):
    _worker: Any

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, worker={self.worker!r})"


class ExpertOrder(Order):
    @property
    def pool(self) -> str:
        return _EXPERT


@dataclass(frozen=True)
class Round:
    """Iterating gives an order for each task that gets votes: its id, how many, and why.

    With a team there is an order for each vote, and it has a `worker`.

    >>> votes = {"task": ["a", "a"], "worker": ["ann", "bo"], "label": ["cat", "dog"]}
    >>> [(task, count) for task, count, why in next_round(votes, 3, policy="fixed")]
    [('a', 3)]
    """

    orders: list[Order] = field(repr=False)
    figures: RoundFigures
    # By task, or task and question: what decides its label so far, if there is more than votes.
    sources: dict[Any, str] | None = field(default=None, repr=False)
    # By task, the workers who have had it already.
    exclude_workers: dict[Any, list[str]] = field(default_factory=dict, repr=False)
    _own: TaskColumns = field(default_factory=TaskColumns, repr=False)
    _paths: tuple[str, ...] = field(default=(), kw_only=True)
    _id_columns: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    _rubric: Rubric = field(default=(), repr=False)

    @property
    def summary(self) -> dict[str, Any]:
        """What `next --json` prints."""
        return self.figures.summary

    @property
    def warnings(self) -> list[str]:
        """Those about the files and the policy, and any from `write`."""
        return self.figures.warnings

    @property
    def models(self) -> list[dict[str, Any]]:
        """Each model's measured accuracy and weight."""
        return list(self.summary["models"])

    @property
    def _columns(self) -> tuple[str, ...]:
        team, expert = self.figures.team is not None, self.figures.expert_tasks is not None
        return (*Order._fields, *["worker"] * team, *["pool"] * expert)

    def __len__(self) -> int:
        return len(self.orders)

    def __iter__(self) -> Iterator[Order]:
        return iter(self.orders)

    def to_frame(self) -> Any:
        """A pandas DataFrame of task, votes and reason, with worker and pool where they apply."""
        return frame({name: [getattr(o, name) for o in self.orders] for name in self._columns})

    def write(self, path: str | Path) -> None:
        """Save the round to upload: as CSV, or as .tsv, .xlsx or Label Studio's .json."""
        refuse_within(Path(path), self._paths)
        lines = [
            Line(
                as_text(o.task).strip(),
                o.votes,
                o.reason,
                o.pool,
                self.exclude_workers.get(o.task, []),
                as_text(o.worker).strip(),
            )
            for o in self.orders
        ]
        pools, team = "pool" in self._columns, "worker" in self._columns
        notes = write_round(
            Path(path),
            lines,
            self._own,
            self._rubric,
            pools=pools,
            team=team,
            id_columns=self._id_columns,
        )
        alert(notes)
        self.warnings.extend(notes)


class Total(NamedTuple):
    """The budget of the whole job, in ordinary votes."""

    votes: int
    spent: float

    @property
    def left(self) -> float:
        return round(self.votes - self.spent, 6)

    def scheduled(self, table: Table, wanted: Ints, pending: Ints) -> int:
        """A pilot's votes sit on few tasks, so the schedule alone could leave others with none."""
        voted, known = table.counts + pending > 0, known_labels(table)
        tasks = np.union1d(wanted, np.flatnonzero(voted | known.any(axis=1)))
        guessed = np.column_stack([own.guess.values != NO_LABEL for own in table.questions])
        unlabelled = int((~voted & ~(guessed | known).all(axis=1))[wanted].sum())
        return max(round_size(self.spent, len(tasks), bool(table.models)), unlabelled)

    def allows(self, wanted: int | None) -> int:
        return max(min(wanted or MAX_VOTES, math.floor(self.left)), 0)

    def after(self, cost: float) -> TotalLeft:
        return TotalLeft(self.votes, self.spent, round(max(self.left - cost, 0), 6))


def next_round(
    export: Data,
    votes: int | None = None,
    *,
    total_votes: int | None = None,
    tasks: Data = None,
    team: Data = None,
    pending: Data = None,
    open_crowd: bool = False,
    policy: Policy | str = "auto",
    estimator: Estimator | str | None = None,
    classes: Data = (),
    prelabels: Data = None,
    model: Data = None,
    features: Data = None,
    known: Data = None,
    price: float = 1.0,
    expert_price: float | None = None,
    accuracy: float | None = None,
    miss_cost: Mapping[Any, Any] | None = None,
    skills: Data = None,
    max_votes_per_task: int | None = None,
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
    seed: int = 0,
) -> Round:
    """Share out `votes` more votes, given the job's `export` so far and its open `tasks`.

    The job never passes `total_votes`. With that alone, the round has the size that `plan` expects.
    A vote costs `price`. With `expert_price`, in the same money, an expert may get part of the
    round's money.
    A `team` is a table, a list of names, or a mapping of names to capacities. Its `pending` rounds
    are still being answered. With no team, only an `open_crowd` is sure to bring new voters.
    `accuracy` is what an audit will have to certify, and changes only the summary's `advice`.
    With several questions, a vote is one person's answers to all of a task's questions.

    >>> votes = {"task": ["a", "a"], "worker": ["ann", "bo"], "label": ["cat", "cat"]}
    >>> chosen = next_round(votes, 2, tasks=["a", "b"], classes=["cat", "dog"], policy="fixed")
    >>> [(order.task, order.votes) for order in chosen]
    [('b', 2)]
    >>> chosen = next_round(votes, 1, team=["ann", "cy"], classes=["cat", "dog"])
    >>> [(order.task, order.worker) for order in chosen]
    [('a', 'cy')]
    """
    if votes is None and total_votes is None and team is None:
        raise InputError(f"{_HOW_MANY}.")
    open_crowd = checked(Flag, open_crowd, "open_crowd", "True or False")
    count = None if votes is None else whole_number(votes, "--votes", 1)
    most = None if total_votes is None else whole_number(total_votes, "--total-votes", 1)
    price = checked_price(price, "--price")
    expert_votes = None if expert_price is None else expert_price_in_votes(expert_price, price)
    target = plain(accuracy)
    if target is not None and not (type(target) in (int, float) and 0 < target <= 1):
        raise InputError(f"--accuracy {target!r}: give a share up to 1, such as 0.95 for 95%.")
    if count and count > MAX_VOTES:
        raise InputError(f"--votes must be from 1 to {MAX_VOTES:,}, not {count:,}.")
    if isinstance(policy, str) and isinstance(estimator, str | None):
        parts = Scenario({"policy": policy, "estimator": estimator}, "next").make_parts()
    else:
        parts = make_parts(policy, estimator)
    beside = {"model": model, "features": features, "known": known, "prelabels": prelabels}
    beside |= {"classes": classes, "skills": skills, "tasks": tasks}
    reading = with_rubric(reading, question, ordered, scale)
    data = load(export, reading, name="export", under_way=True, **beside)
    table, warnings, wanted = data.table, data.warnings, _open_tasks(data)
    voters = Voters(data, team, pending, open_crowd, reading.encoding, seed)
    if count is None and most is None and not (count := voters.capacity):
        raise InputError(f"{_HOW_MANY}. Or give everybody in the team a capacity.")
    with_expert = np.intersect1d(wanted, voters.with_expert)
    wanted = np.setdiff1d(wanted, with_expert, assume_unique=True)
    waiting = np.zeros_like(voters.pending)
    waiting[wanted] = voters.pending[wanted]
    total = None
    if most is not None:
        checks = int(_vouched(table).sum()) + len(with_expert)
        paid = len(table.purchases) + data.file.paid_in_vain + voters.unpaid
        total = Total(most, paid + (expert_votes or 0) * checks)
        if count is None and len(wanted) and type(parts[0]) is not Fixed:  # which never waits
            count = total.scheduled(table, wanted, waiting)
        count = total.allows(count)

    orders: list[Order] = []
    rubric = table.rubric  # before any class is assumed
    labels, bought, added = None, Purchase([], [], {}), np.zeros_like(waiting)
    if count and len(wanted):
        warnings += _at_least_two_classes(table)
        experts = [Pool(name=_EXPERT, price=expert_votes, role="expert")] if expert_votes else []
        rules = {
            "pools": (Pool(), *experts),
            "budget": count,
            "max_votes_per_task": max_votes_per_task,
            "miss_cost": checked_miss_cost(miss_cost),
        }
        terms = build(Terms, rules, "")

        def buyer_with(budget: int, rooms: Ints | None) -> RoundBuyer:
            money = replace(terms, budget=budget)
            return RoundBuyer(table, money, parts, seed, wanted, rooms=rooms)

        if voters.roster is None:
            buyer = buyer_with(count, voters.rooms)
            bought = buyer.choose(count, expert_votes)
        else:
            buyer, bought = buy_for_team(buyer_with, voters.roster, waiting, count, expert_votes)
        labels = buyer.engine.labels()
        np.add.at(added, buyer.order[bought.votes], 1)
        orders = _orders(bought, labels, buyer.order, blind=team is not None)
        ratings = [own.votes() for own in buyer.engine.planner.beliefs.each]
        advice = advise(labels, bought.votes, bought.referred, target, price, expert_votes, ratings)
    else:
        advice = nothing_to_buy("spent" if len(wanted) else "known", price, expert_votes)
    cost = len(bought.votes) + len(bought.referred) * (expert_votes or 0)
    is_short = bool(count and cost + 1 <= count + 1e-6)
    if not cost and (waiting.any() or len(with_expert)):
        advice = nothing_to_buy("pending", price, expert_votes)
    elif not labels:
        warnings.append(f"{NOTHING_TO_BUY[advice.reason]}. Run aggregate.")
    elif not cost and voters.rooms is not None and not voters.rooms[wanted].any():
        advice = replace(advice, reason="answered")
    if labels:
        asked = table.counts + waiting + added
        below_cap = wanted[asked[wanted] < (max_votes_per_task or MAX_VOTES)]
        shortage = voters.shortage(below_cap, added, is_short)
        warnings += _why_no_more(cost, count if is_short else None, shortage, advice)
    alert(warnings)
    models = over_questions([part.models for part in labels.each]) if labels else []
    figures = RoundFigures(
        policy=policy if isinstance(policy, str) else type(policy).__name__,
        votes=len(bought.votes),
        tasks=len(set(bought.votes)),
        expert_tasks=None if expert_votes is None else len(bought.referred),
        open_tasks=len(wanted),
        votes_so_far=len(table.purchases),
        total=total.after(cost) if total else None,
        team=voters.shares(),
        models=[ModelScore(**model) for model in models],
        confidence_checked_on=labels.confidence_checked_on if labels else 0,
        why_unchecked=labels.why_unchecked if labels else None,
        advice=advice,
        warnings=warnings,
    )
    return replace(_in_own_ids(data, orders, labels, figures, reading, voters), _rubric=rubric)


def _why_no_more(cost: float, size: int | None, shortage: str | None, advice: Advice) -> list[str]:
    """A warning, if people are lacking or the round falls short of its `size`."""
    if advice.reason == "pending" or not (size or shortage):
        return [shortage] if shortage else []
    if not cost and shortage:
        return [f"{shortage} Else run aggregate for the labels."]
    if not cost:
        return ["The policy wants no more votes. Run aggregate for the labels."]
    if not size:
        return [f"{shortage}"]
    part = f"only {cost:,.10g} of the {size:,} votes"
    if shortage:
        return [f"The round has {part}. {shortage}"]
    return [f"The policy wants {part} until it sees their answers."]


def _open_tasks(data: Dataset) -> Ints:
    """Those that were listed, or else all, unless their label is known."""
    table = data.table
    named = np.arange(len(table.tasks)) if data.listed is None else np.sort(data.listed)
    wanted: Ints = named[~known_labels(table)[named].all(axis=1)]
    if not len(wanted) and not _vouched(table)[named].any():
        raise InputError("No task is open. List the tasks that need labels with --tasks FILE.")
    return wanted


def _vouched(table: Table) -> Ints:
    """For each task, whether --known has it. An expert is paid once for all of its questions."""
    given = [table.given_labels(question=number) for number in range(len(table.questions))]
    return np.asarray(np.max(given, axis=0) != NO_LABEL)


def _at_least_two_classes(table: Table) -> list[str]:
    """With one class every label would be certain, and no task would get another vote."""
    warning = "Fewer than two labels are known, so two were assumed. Name each one with --class."
    lone = [question for question in table.questions if len(question.classes) < 2]
    if any(question.values is not None for question in lone):
        raise InputError("A scale needs two points or more. List them, as in --scale 1,2,3,4,5.")
    if len(table.questions) > 1:
        names = listed([question.name for question in lone])
        warning = f"Fewer than two labels are known for {names}, so two were assumed."
    warnings = [warning] * any(question.classes for question in lone)
    for question in lone:
        while len(question.classes) < 2:
            question.add_class("".join(question.classes) + "?")
    return warnings


def _orders(bought: Purchase, labels: Labels, number: Ints, blind: bool) -> list[Order]:
    """In the table's order, each with the table's `number` of its task.

    A team reads its own round, so there the reasons are `blind` to the leading label.
    """
    orders, votes, referred = list[Order](), Counter(bought.votes), set(bought.referred)
    for task in sorted({*votes, *referred}, key=number.item):
        why = bought.reasons.get(task, "below the policy's number of votes")
        reason = why if blind else f"{why}; {_standing(labels, task)}"
        if task in votes:
            orders.append(Order(number.item(task), votes[task], reason))
        if task in referred:
            orders.append(ExpertOrder(number.item(task), 1, reason))
    return orders


def _standing(labels: Labels, task: int) -> str:
    """With several questions, that of the one which is most in doubt."""
    own = min(labels.each, key=lambda part: part.confidence[task])
    votes, source = own.votes.item(task), own.sources[task] if own.sources else None
    label = repr(own.classes[own.label_index[task]])
    if own.spec and labels.parts:
        label = f"{own.spec.name} {label}"
    if own.score is not None and own.low is not None and own.high is not None:
        label += f" (score {own.score[task]:.3g}, {own.low[task]:.3g} to {own.high[task]:.3g})"
    elif own.why_unchecked != "presumed":
        label += f" at {own.confidence[task]:.0%}"
    if votes:
        return f"now {label} after {votes:,} vote{'s' * (votes > 1)}"
    if source in (None, "none", "crowd"):
        return "no votes yet"
    return f"no votes yet, and {label} from {source}"


def _in_own_ids(
    data: Dataset,
    orders: list[Order],
    labels: Labels | None,
    figures: RoundFigures,
    reading: ReadOptions,
    voters: Voters,
) -> Round:
    table, ids = data.table, data.task_ids
    texts = [as_text(task).strip() for task in table.tasks]  # by which the files know them
    sources: dict[Any, str] | None = None
    standing: list[dict[str, str]] = [{} for _ in table.questions]
    if labels:
        numbers = [table.task_index[task] for task in labels.each[0].tasks]
        for own, part in zip(standing, labels.each, strict=True):
            # A label with no vote behind it may be a mere guess.
            rows = zip(numbers, part.labels, part.votes.tolist(), strict=True)
            own.update({texts[task]: label for task, label, votes in rows if votes})
        if labels.sources:
            keys = [ids[task] for task in numbers]
            if labels.parts:
                keys = [*product(keys, (question.name for question in table.questions))]
            sources = dict(zip(keys, labels.sources, strict=True))
    for own, question in zip(standing, table.questions, strict=True):
        known = enumerate(question.known.values.tolist())
        own.update({texts[task]: question.classes[n] for task, n in known if n != NO_LABEL})
    had = data.file.workers_of([texts[order.task] for order in orders])
    exclude = {
        ids[order.task]: [*map(as_written, sorted(had[texts[order.task]], key=natural_key))]
        for order in orders
    }
    orders = _by_worker(orders, voters, ids)
    shown = for_raters(data.columns, table.rubric, standing, reading)
    return Round(
        orders, figures, sources, exclude, shown, _id_columns=reading.id_columns, _paths=data.paths
    )


def _by_worker(orders: list[Order], voters: Voters, ids: list[Any]) -> list[Order]:
    """With the tasks' own `ids`. A team's orders are split, and each member's stand together."""
    own: list[list[Order]] = [[] for _ in voters.members]
    others = []
    for order in orders:
        if voters.roster is None or order.pool == _EXPERT:
            others.append(order._replace(task=ids[order.task]))
            continue
        for person in voters.roster.people_of(order.task):
            own[person].append(assignment := Assignment(ids[order.task], 1, order.reason))
            assignment._worker = voters.members[person].id
    return [*chain(*own), *others]
