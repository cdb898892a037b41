"""Which tasks of a live job should get the next votes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError, alert
from adaptive.data.prices import checked_price, expert_price_in_votes
from adaptive.data.settings import plain
from adaptive.engine.arguments import whole_number
from adaptive.engine.labels import frame
from adaptive.engine.planner import make_parts
from adaptive.estimators.estimator import Estimator
from adaptive.io import ReadOptions, natural_key, read_column, read_votes
from adaptive.io.assistance import Aids, read_assistance
from adaptive.io.job_files import left_out
from adaptive.io.options import checked_options, with_classes
from adaptive.io.round_file import Line, write_round
from adaptive.io.skills import read_skills
from adaptive.io.tables.frames import Data, as_source, as_text, optional_source
from adaptive.io.tables.spelling import as_written
from adaptive.io.tasks.classes import Classes, named_classes
from adaptive.io.tasks.task_list import TaskColumns, read_open_tasks
from adaptive.io.tasks.task_values import ids_as_given
from adaptive.policies.policy import Policy
from adaptive.scenario.scenario import Scenario
from adaptive.workflows.miss_cost import checked_miss_cost
from adaptive.workflows.rounds import Order, choose_round
from adaptive.workflows.total import Total


@dataclass(frozen=True)
class Round:
    """Iterating gives an order for each task that gets votes: its id, how many, and why."""

    orders: list[Order] = field(repr=False)
    warnings: list[str]
    summary: dict[str, Any]  # what `next --json` prints
    # By task, what decides its label so far, if there is more than votes.
    sources: dict[Any, str] | None = field(default=None, repr=False)
    # By task, the workers who have had it already.
    exclude_workers: dict[Any, list[str]] = field(default_factory=dict, repr=False)
    _own: TaskColumns = field(default_factory=TaskColumns, repr=False)

    @property
    def models(self) -> list[dict[str, Any]]:
        """Each model's estimated accuracy and weight."""
        return list(self.summary["models"])

    @property
    def _columns(self) -> tuple[str, ...]:
        return (*Order._fields, "pool") if "expert_tasks" in self.summary else Order._fields

    def __len__(self) -> int:
        return len(self.orders)

    def __iter__(self) -> Iterator[Order]:
        return iter(self.orders)

    def to_frame(self) -> Any:
        """A pandas DataFrame of task, votes and reason, and of pool if there is an expert."""
        return frame({name: [getattr(o, name) for o in self.orders] for name in self._columns})

    def write(self, path: str | Path) -> None:
        """Save the round to upload: as CSV, or as .tsv, .xlsx or Label Studio's .json."""
        lines = [
            Line(
                as_text(o.task).strip(),
                o.votes,
                o.reason,
                o.pool,
                self.exclude_workers.get(o.task, []),
            )
            for o in self.orders
        ]
        alert(notes := write_round(Path(path), lines, self._own, pools="pool" in self._columns))
        self.warnings.extend(notes)


def next_round(
    export: Data,
    votes: int | None = None,
    *,
    total_votes: int | None = None,
    tasks: Data = None,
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
    miss_cost: Mapping[Any, float] | None = None,
    skills: Data = None,
    max_votes_per_task: int | None = None,
    reading: ReadOptions | None = None,
    seed: int = 0,
) -> Round:
    """Share out `votes` more votes, given the job's `export` so far and its open `tasks`.

    The job never passes `total_votes`. With that alone, the round has the size that `plan` expects.
    A vote costs `price`. With `expert_price`, in the same money, an expert may get part of the
    round's money.
    `accuracy` is what an audit will have to certify, and changes only the summary's `advice`.
    """
    if votes is None and total_votes is None:
        raise InputError("Give --votes for this round, --total-votes for the whole job, or both.")
    count = None if votes is None else whole_number(votes, "--votes", 1)
    most = None if total_votes is None else whole_number(total_votes, "--total-votes", 1)
    price = checked_price(price, "--price")
    expert_votes = None if expert_price is None else expert_price_in_votes(expert_price, price)
    target = plain(accuracy)
    if target is not None and not (type(target) in (int, float) and 0 < target <= 1):
        raise InputError(f"--accuracy {target!r}: give a share up to 1, such as 0.95 for 95%.")
    classes = named_classes(classes, checked_options(reading).encoding)
    reading = with_classes(checked_options(reading), classes)
    if isinstance(policy, str) and isinstance(estimator, str | None):
        parts = Scenario({"policy": policy, "estimator": estimator}, "next").make_parts()
    else:
        parts = make_parts(policy, estimator)
    export, tasks = as_source(export, "export"), optional_source(tasks, "tasks")
    prelabels = optional_source(prelabels, "prelabels")
    so_far = read_votes(export, reading, allow_empty=True)
    guesses, doubts = read_column(prelabels, "prelabel", reading) if prelabels else ({}, [])
    listed, own = (
        (None, TaskColumns())
        if tasks is None
        else read_open_tasks(tasks, reading, doubts, {*so_far.tasks, *so_far.unvoted})
    )
    if so_far.contents and len(own.names) <= 1 and own.cells.keys() <= so_far.contents.keys():
        own = TaskColumns.of_export(so_far)  # which knows more than a bare list of ids
    aids, names = Aids.of(model, features, known, reading), list(map(as_text, classes))
    assisted = None
    if aids.sources:
        seen = {*so_far.classes, *so_far.gold.values()} or {*guesses.values()}
        job = dict.fromkeys([*so_far.tasks, *so_far.unvoted, *(listed or ())])
        voted = Classes(sorted(seen, key=natural_key), names, str(export))
        assisted = read_assistance(aids, reading, [*job], voted)
        doubts += assisted.warnings
    paid = len(so_far.task) + so_far.paid_in_vain
    to_expert = expert_votes * len(assisted.assistance.known) if assisted and expert_votes else 0
    total = None if most is None else Total(most, paid + to_expert)
    orders, open_tasks, notes, labels, advice = choose_round(
        so_far,
        count,
        *parts,
        total=total,
        open_tasks=listed,
        classes=names,
        assisted=assisted,
        price=price,
        expert_votes=expert_votes,
        accuracy=target,
        prelabels=guesses,
        miss_cost=checked_miss_cost(miss_cost),
        skills=None if skills is None else read_skills(skills, reading.encoding),
        max_votes_per_task=max_votes_per_task,
        seed=seed,
    )
    warnings = so_far.warnings + [f"{export}: {note}" for note in left_out(so_far.dropped)]
    alert(warnings := warnings + doubts + notes)
    ids = ids_as_given([*aids.sources, export, tasks], reading)
    for_crowd = [order for order in orders if order.pool == "crowd"]
    referred = len(orders) - len(for_crowd)
    cost = sum(order.votes for order in for_crowd) + referred * (expert_votes or 0)
    summary = {
        "policy": policy if isinstance(policy, str) else type(policy).__name__,
        "votes": sum(order.votes for order in for_crowd),
        "tasks": len(for_crowd),
        **({} if expert_votes is None else {"expert_tasks": referred}),
        "open_tasks": open_tasks,
        "votes_so_far": len(so_far.task),
        **({"total": total.summary(cost)} if total else {}),
        "models": list(labels.models) if labels else [],
        "confidence_checked_on": labels.confidence_checked_on if labels else 0,
        "advice": advice,
        "warnings": warnings,
    }

    def own_id(task: str) -> Any:
        return ids.get(task, as_written(task))

    sources = None
    if aids.sources and labels and labels.sources:
        sources = {own_id(t): by for t, by in zip(labels.tasks, labels.sources, strict=True)}
    had = so_far.workers_of([order.task for order in orders])
    exclude = {
        own_id(task): [*map(as_written, sorted(who, key=natural_key))] for task, who in had.items()
    }
    orders = [order._replace(task=own_id(order.task)) for order in orders]
    # A label with no vote behind it may be a mere guess.
    standing = {task: label for task, label, _, held in labels or () if held}
    standing |= so_far.gold | dict(assisted.assistance.known if assisted else {})
    possible = [*names, *so_far.classes, *guesses.values(), *(assisted.classes if assisted else ())]
    own = own.for_workers(standing, {*possible}, reading)
    return Round(orders, warnings, summary, sources, exclude, own)
