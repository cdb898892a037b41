"""Reads `[tasks]` and `[pools]`, in which one key can decide what another means."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from adaptive.data.demand import Demand
from adaptive.data.errors import InputError
from adaptive.data.settings import build, values_of
from adaptive.data.terms import RESERVED
from adaptive.scenario.inputs import read_arrival_file
from adaptive.supplies.marketplace.crowds import crowd_table, make_crowd
from adaptive.supplies.marketplace.settings import ModelSettings, PoolSettings, TaskSettings

VISIT_KEYS = (
    *("visits_per_hour", "burstiness", "answers_per_visit", "answers_log_sd", "abandon_share"),
    *("return_share", "return_hours", "pay_elasticity", "reference_price"),
)
PIECE_KEYS = ("price", "prices")
_ARRIVAL_MEANT = {
    "arrival_file": "file",
    "burst_size": "bursts",
    "profile": "poisson",
    "per_hour": "poisson",
}


def read_tasks(values: Any) -> TaskSettings:
    """Without `arrival`, tasks come in the way that the other keys describe."""
    if isinstance(values, Mapping):
        meant = (way for key, way in _ARRIVAL_MEANT.items() if values.get(key) is not None)
        values = {"arrival": next(meant, "at-once"), **values}
    tasks = build(TaskSettings, values, "tasks")
    if (tasks.arrival == "file") != bool(tasks.arrival_file):
        raise InputError(
            'tasks.arrival: "file" and arrival_file go together. Name the file in arrival_file, '
            "and leave arrival out."
        )
    if tasks.profile and tasks.arrival == "at-once":
        raise InputError('tasks.profile: arrival is "at-once", which has no rate. Remove either.')
    if tasks.arrival_file and (tasks.profile or tasks.states_rate):
        key = "profile" if tasks.profile else "per_hour"
        raise InputError(f"tasks.{key}: arrival_file gives the times of arrival. Remove either.")
    return tasks


def read_recorded(
    tasks: TaskSettings, counted: bool
) -> tuple[TaskSettings, Demand | None, list[str]]:
    """The tasks with the count that an `arrival_file` decides, its arrivals, and warnings."""
    recorded, warnings = read_arrival_file(tasks.arrival_file) if tasks.arrival_file else (None, [])
    from_file = recorded is not None and recorded.priority is not None
    for place, group in enumerate(tasks.priorities):
        if (group.share is None) != from_file:
            fault = "arrival_file gives each task's priority. Remove this key."
            fault = fault if from_file else "this key is needed."
            raise InputError(f"tasks.priorities.{place}.share: {fault}")
    if recorded is None:
        return tasks, None, []
    rows = len(recorded.arrival)
    if counted and tasks.count > rows:
        raise InputError(
            f"tasks.count: is {tasks.count:,}, but {tasks.arrival_file} has {rows:,} arrivals. "
            "Lower it, or leave it out to take them all."
        )
    values = {**values_of(tasks), "count": tasks.count if counted else rows}
    return build(TaskSettings, values, "tasks"), recorded, warnings


def read_pool(name: str, values: Mapping[str, Any], n_classes: int) -> PoolSettings | ModelSettings:
    where = f"pools.{name}"
    if values.get("name", name) != name:
        raise InputError(f"{where}.name: a pool is named by its table. Remove this key.")
    _check_role(values, where)
    if values.get("role") == "model":
        if name in RESERVED:
            raise InputError(f"{where}.role: no model may be called {name!r}. Rename it.")
        return build(ModelSettings, {**values, "name": name}, where)
    pool = build(PoolSettings, {**values, "name": name}, where)
    for key in _meaningless(pool):
        if not values.get(key):  # a 0 is true of staff
            continue
        if key in PIECE_KEYS:
            raise InputError(
                f"{where}.{key}: this pool has a wage, and is paid by the hour in place of a "
                f"price. Remove {key}, or remove wage to pay by the piece."
            )
        raise InputError(
            f"{where}.{key}: this key is for people who visit. With a wage or shifts they are "
            "there throughout, and finish every task. Remove this key."
        )
    if pool.tenure_hours and not pool.size:
        raise InputError(
            f"{where}.tenure_hours: needs a size, as whoever leaves is replaced. In a pool "
            "without one, return_share says how many come back."
        )
    pool.skill = crowd_table(make_crowd(pool.skill, n_classes, f"{where}.skill"))
    return pool


def pool_table(pool: PoolSettings | ModelSettings) -> dict[str, Any]:
    """The table from which `read_pool` makes this pool again."""
    unused = _meaningless(pool) if isinstance(pool, PoolSettings) else ()
    return {key: value for key, value in values_of(pool).items() if key not in unused}


def _meaningless(pool: PoolSettings) -> tuple[str, ...]:
    return PIECE_KEYS * pool.is_team + VISIT_KEYS * pool.is_staff


def _check_role(values: Mapping[str, Any], where: str) -> None:
    people, models = ({f.name for f in fields(cls)} for cls in (PoolSettings, ModelSettings))
    if values.get("role") == "model":
        wrong, keys = people - models, ", ".join(sorted(models - people))
        fix = f"people, but {where}.role is 'model'. A model takes {keys}"
    else:
        wrong, fix = models - people, 'a model. Add role = "model", or describe people in skill'
    if key := next((key for key in values if key in wrong), None):
        raise InputError(f"{where}.{key}: this key is for {fix}.")
