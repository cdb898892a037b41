"""The next round of a live job, worked out afresh from its export."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_VOTES
from adaptive.data.settings import build
from adaptive.data.state import Backlog
from adaptive.data.terms import Pool, Terms
from adaptive.engine.engine import Dealt, Engine
from adaptive.engine.inputs import give
from adaptive.engine.labels import Labels
from adaptive.estimators.estimator import Estimator
from adaptive.io import VoteFile, natural_key
from adaptive.io.assistance import Assisted
from adaptive.io.skills import Skills
from adaptive.io.tables.spelling import as_written, loose, shown, unescaped
from adaptive.policies.outbox import Decision, Note
from adaptive.policies.policy import Policy
from adaptive.policies.rivals.fixed import Fixed
from adaptive.supplies.asking import ask_anyone
from adaptive.workflows.advice import advise, nothing_to_buy
from adaptive.workflows.skills import imagined_gold
from adaptive.workflows.total import Total

_EXPERT = "expert"
_TURNS = 50  # into which a round is cut, so that neither pool takes all the money by going first


class Order(NamedTuple):
    task: str
    votes: int
    reason: str

    @property
    def pool(self) -> str:
        return "crowd"


class ExpertOrder(Order):
    @property
    def pool(self) -> str:
        return _EXPERT


class Round(NamedTuple):
    orders: list[Order]
    open_tasks: int
    warnings: list[str]
    labels: Labels | None  # as they stand before the round
    advice: dict[str, Any]


def choose_round(
    export: VoteFile,
    count: int | None,
    policy: Policy,
    estimator: Estimator,
    *,
    total: Total | None = None,
    open_tasks: Sequence[str] | None = None,
    classes: Sequence[str] = (),
    prelabels: Mapping[str, str] | None = None,
    assisted: Assisted | None = None,
    price: float = 1.0,
    expert_votes: float | None = None,
    accuracy: float | None = None,
    miss_cost: Mapping[str, float] | None = None,
    skills: Skills | None = None,
    max_votes_per_task: int | None = None,
    seed: int = 0,
) -> Round:
    """Tasks that are not open get no votes, but theirs still show who the good workers are.

    A vote costs `price`, and an expert's label as much as `expert_votes` votes.
    """
    if count is not None and not 1 <= count <= MAX_VOTES:
        raise InputError(f"--votes must be from 1 to {MAX_VOTES:,}, not {count:,}.")
    assisted = assisted or Assisted(Assistance(), [], [], [])
    exported = [*export.tasks, *export.unvoted, *assisted.tasks]
    listed = dict.fromkeys(exported if open_tasks is None else open_tasks)
    known = {**export.voted_gold, **assisted.assistance.known}
    wanted = sorted(listed.keys() - export.gold.keys() - known.keys(), key=natural_key)
    if not wanted and listed.keys() & assisted.assistance.known.keys():
        return _empty("Every open task has a known label", 0, price, expert_votes)
    if not wanted:
        raise InputError("No task is open. List the tasks that need labels with --tasks FILE.")
    closed = sorted({*export.tasks, *known} - set(wanted), key=natural_key)
    names, warnings = _classes(export, classes, prelabels or {}, assisted.classes)
    warnings += _unmatched(export, listed)
    held = dict(zip(export.tasks, np.bincount(export.task).tolist(), strict=True))
    if total and count is None and type(policy) is not Fixed:  # which waits for no answers
        guessed = {*(prelabels or ())}.union(
            *(m.tasks for m in assisted.assistance.models.values())
        )
        unlabelled = sum(task not in held and task not in guessed for task in wanted)
        count = total.scheduled(len(wanted) + len(closed), unlabelled, bool(guessed))
    count = total.allows(count) if total else count
    if not count:
        return _empty("The job's total is spent", len(wanted), price, expert_votes)

    # Ids often follow the class, and earlier tasks win ties.
    tasks = [wanted[n] for n in np.random.default_rng(seed).permutation(len(wanted))] + closed
    experts = [Pool(name=_EXPERT, price=expert_votes, role="expert")] if expert_votes else []
    rules = {
        "pools": (Pool(), *experts),
        "budget": count,
        "expected_tasks": len(tasks),
        "max_votes_per_task": max_votes_per_task,
        "miss_cost": miss_cost or {},
    }
    backlog = Backlog(len(wanted), sum(held.get(task, 0) for task in wanted))
    engine = Engine(names, build(Terms, rules, ""), policy, estimator, seed=seed, backlog=backlog)
    table = engine.table
    engine.add_tasks(tasks)
    workers = np.array([*map(table.worker, export.workers)], int)
    if skills:
        gold, doubts = imagined_gold(skills, export, names)
        table.question.add_history(gold)
        warnings += doubts
    give(engine, _for_campaign(assisted, known, set(tasks), names), prelabels)
    order = np.lexsort((export.worker, export.task))
    task_of = np.array([table.task_index[task] for task in export.tasks], int)
    class_of = np.array([*map(names.index, export.classes)], int)
    votes = Answers(task_of[export.task], workers[export.worker], class_of[export.label])
    engine.receive(votes[order], "free")
    for number in range(len(wanted), len(tasks)):
        engine.exhaust(number)

    bought, referred, reasons = _fill(engine, count, expert_votes)
    labels = engine.labels()
    standing = {task: (label, confidence) for task, label, confidence, _ in labels}
    sources = dict(zip(labels.tasks, labels.sources or (), strict=False))
    orders = []
    for task in (task for task in wanted if task in bought or task in referred):
        reason = reasons.get(task, "below the policy's number of votes")
        now = _standing(held.get(task, 0), *standing[task], sources.get(task))
        if task in bought:
            orders.append(Order(task, bought[task], f"{reason}; {now}"))
        if task in referred:
            orders.append(ExpertOrder(task, 1, f"{reason}; {now}"))
    cost = bought.total() + len(referred) * (expert_votes or 0)
    if cost + 1 <= count + 1e-6:
        warnings.append(
            f"The policy wants only {cost:,.10g} of the {count:,} votes until it sees their "
            "answers."
            if cost
            else "The policy wants no more votes. Run aggregate for the labels."
        )
    advice = advise(labels, labels.estimate, bought, referred, accuracy, price, expert_votes)
    return Round(orders, len(wanted), warnings, labels, advice)


def _empty(why: str, open_tasks: int, price: float, expert_votes: float | None) -> Round:
    return Round(
        [], open_tasks, [f"{why}. Run aggregate."], None, nothing_to_buy(why, price, expert_votes)
    )


def _for_campaign(
    assisted: Assisted, known: Mapping[str, str], tasks: Set[str], classes: list[str]
) -> Assistance:
    """Only the campaign's tasks, and the models' columns in the order of its classes."""

    def kept(rows: TaskRows) -> TaskRows:
        places = [at for at, task in enumerate(rows.tasks) if task in tasks]
        if len(places) == len(rows.tasks):
            return rows
        return TaskRows([rows.tasks[at] for at in places], rows.values[places])

    def ordered(rows: TaskRows) -> TaskRows:
        values = np.zeros((len(rows.tasks), len(classes)), np.float32)
        values[:, [*map(classes.index, assisted.classes)]] = rows.values
        return TaskRows(rows.tasks, values)

    given = assisted.assistance
    models = {name: ordered(kept(rows)) for name, rows in given.models.items()}
    features = given.features and kept(given.features)
    gold = frozenset(known.keys() - given.known.keys())
    return Assistance(models, features if features and features.tasks else None, known, gold)


def _fill(
    engine: Engine, count: int, expert_votes: float | None
) -> tuple[Counter[str], set[str], dict[str, str]]:
    """The crowd's votes by task, the expert's tasks, and the policy's reasons."""
    table, bought, referred, reasons = engine.table, Counter[str](), set[str](), dict[str, str]()

    def note_reason(note: Note) -> None:
        if isinstance(note, Decision) and note.action != "stop":
            reasons.update(dict.fromkeys(table.ids(note.tasks), note.reason))

    def ids_of(page: Dealt) -> list[str]:
        if page.reason:
            note_reason(Decision("buy", page.reason, page.tasks))
        return table.ids(page.tasks)

    engine.journal.watcher = note_reason
    # One named expert, who like any worker gets a task only once.
    expert = _EXPERT + "?" * max(map(len, table.sources), default=0)
    turn = count if expert_votes is None else math.ceil(count / _TURNS)
    while True:
        before = engine.ledger.in_flight
        if expert_votes is not None:
            page = engine.deal(table.worker(expert, 1), math.ceil(turn / expert_votes))
            referred.update(ids_of(page))
            for task in page.tasks:
                engine.exhaust(task)
        if room := min(turn, count - bought.total()):
            bought.update(ids_of(ask_anyone(engine, room)))
        if engine.ledger.in_flight == before:
            return bought, referred, reasons


def _standing(votes: int, label: str, confidence: float, source: str | None) -> str:
    label = as_written(label)
    if votes:
        return f"now {label!r} at {confidence:.0%} after {votes:,} vote{'s' * (votes > 1)}"
    if source in (None, "none", "crowd"):
        return "no votes yet"
    return f"no votes yet, and {label!r} at {confidence:.0%} from {source}"


def _classes(
    export: VoteFile, given: Sequence[str], prelabels: Mapping[str, str], assisted: Sequence[str]
) -> tuple[list[str], list[str]]:
    seen = {*export.classes, *export.gold.values(), *prelabels.values(), *assisted}
    if given and (strange := sorted(seen - set(given))):
        raise InputError(
            f"The label {strange[0]!r} is not among those given with --class. Add it, or name it "
            "with --missing."
        )
    if (
        export.tasks
        and not given
        and (strange := sorted({*prelabels.values()} - {*export.classes, *assisted}))
    ):
        raise InputError(
            f"Nobody voted for the pre-label {strange[0]!r}. Spell it as the votes do, or name "
            "every label with --class."
        )
    names = sorted(seen | set(given), key=natural_key)
    if len(names) > 1:
        return names, []
    # With one class every label would be certain, and no task would get another vote.
    longer = "".join(names) + "?"
    warning = "Fewer than two labels are known, so two were assumed. Name each one with --class."
    return [*names, longer, longer + "?"][:2], [warning] if names else []


def _unmatched(export: VoteFile, listed: Mapping[str, None]) -> list[str]:
    """Ids that are only spelt otherwise are refused, as their votes would be bought again."""
    closed = [task for task in export.tasks if task not in listed]
    unvoted = {loose(task): task for task in sorted(listed.keys() - set(export.tasks))}
    twins = [(task, unvoted[loose(task)]) for task in closed if loose(task) in unvoted]
    if 2 * len(twins) < len(closed):  # a few may be alike by chance, as 1.1 and 1.10 are
        # A platform's JSON gives back the apostrophe that a CSV round put before a formula.
        twins = [(task, unescaped(task)) for task in closed if unescaped(task) in listed]
    if twins:
        raise InputError(
            f"The export has votes for {shown(twins[0][0])}, but the list of tasks has "
            f"{shown(twins[0][1])}. Write the ids the same way in both, or if they are different "
            "tasks, list both."
        )
    if export.tasks and not any(task in listed for task in export.tasks):
        return [
            f"No open task has a vote yet: the list has {next(iter(listed))!r}, and the export "
            f"{export.tasks[0]!r}. If these are the same tasks, write their ids the same way."
        ]
    return []
