"""Reads `[[changes]]`: from a time on, some keys have other values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from adaptive.data.demand import Demand
from adaptive.data.errors import InputError, suggestion
from adaptive.data.limits import MAX_HOURS
from adaptive.data.settings import build, settings
from adaptive.scenario.dotted import with_keys
from adaptive.scenario.world import MODEL_SKILL_KEYS, pool_table, read_pool, read_tasks, tasks_table
from adaptive.supplies.marketplace.crowds import MIX_KEYS
from adaptive.supplies.marketplace.settings import ModelSettings, PoolSettings, TaskSettings
from adaptive.supplies.marketplace.timeline import HOUR, Timeline

MAX_CHANGES = 1_000

AnyPool = PoolSettings | ModelSettings


@settings
class ChangeSettings:
    at_hours: Annotated[float, Field(strict=True, ge=0, le=MAX_HOURS)]
    set: dict[str, Any]

    def __post_init__(self) -> None:
        self.set = dict(_leaves(self.set))
        if not self.set:
            raise ValueError('set is empty. Write it as set = { "tasks.per_hour" = 200 }.')


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `tasks.per_hour` as a table within a table."""
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def read_changes(tables: Any) -> list[ChangeSettings]:
    if not isinstance(tables, list | tuple):
        raise InputError("changes: write each as a table [[changes]], with at_hours and set.")
    if len(tables) > MAX_CHANGES:
        raise InputError(f"changes: there are {len(tables):,}, and the most is {MAX_CHANGES:,}.")
    return [build(ChangeSettings, table, f"changes.{n}") for n, table in enumerate(tables)]


def make_timeline(
    changes: Sequence[ChangeSettings],
    tasks: TaskSettings,
    pools: Sequence[AnyPool],
    recorded: Demand | None,
) -> Timeline:
    """Changes add up in order of time, and the world must be valid after each moment's."""
    moments: dict[int, dict[str, Any]] = {}
    for change in changes:
        moments.setdefault(round(change.at_hours * HOUR), {}).update(change.set)
    now = {pool.name: pool for pool in pools}
    task_eras: list[tuple[int, TaskSettings]] = []
    pool_eras: list[tuple[int, AnyPool]] = []
    for time, values in sorted(moments.items()):
        try:
            for key, value in values.items():
                _check_key(key, value, tasks, now)
            names = dict.fromkeys(key.split(".")[1] for key in values if key.startswith("pools."))
            tables = {name: pool_table(now[name], tasks) for name in names}
            for key, value in values.items():
                match key.split("."):
                    case ["pools", name, "skill" | "rating" as skill, *path]:
                        _make_way(tables[name][skill], path, value)
                    case ["pools", name, "questions", question, *path]:
                        _make_way(tables[name]["questions"].get(question, {}), path, value)
            table = with_keys({"tasks": tasks_table(tasks), "pools": tables}, values)
            if any(key.startswith("tasks.") for key in values):
                changed = read_tasks(table["tasks"])
                tasks = replace(changed, classes=tasks.classes, questions=tasks.questions)
                task_eras.append((time, tasks))
            for name in names:
                old, now[name] = (
                    now[name],
                    read_pool(name, table["pools"][name], tasks),
                )
                if not now[name].price and old.price:
                    raise InputError(f"pools.{name}.price: a hired model cannot become free.")
                pool_eras.append((time, now[name]))
        except InputError as error:
            raise InputError(f"changes, at_hours = {time / HOUR:g}: {error}") from None
    return Timeline(task_eras, pool_eras, recorded)


def _make_way(skill: dict[str, Any], path: list[str], value: Any) -> None:
    """Another crowd model, or another form of a spread, does not keep the old one's keys."""
    if path == ["model"] and value != skill.get("model"):
        for key in skill.keys() - MIX_KEYS:
            del skill[key]
    elif len(path) == 2 and path[1] != "shares":
        old = skill.get(path[0])
        if isinstance(old, dict) and old.get(path[1]) is None:
            del skill[path[0]]


def _check_key(key: str, value: Any, tasks: TaskSettings, pools: Mapping[str, AnyPool]) -> None:
    table, *rest = key.split(".")
    if table == "tasks" and rest:
        whose = f'tasks with arrival = "{tasks.arrival}"'
        free = ["per_hour", "profile"] * (tasks.arrival in ("poisson", "bursts"))
        free += ["due_hours"] * (tasks.arrival != "at-once")
    elif table == "pools" and len(rest) > 1:
        name = rest.pop(0)
        if name not in pools:
            raise InputError(f"{key}: there is no such pool. {suggestion(name, pools)}")
        whose, free = "this pool", _changeable(pools[name])
        free = [key for key in free if key in pool_table(pools[name], tasks)]
    else:
        raise InputError(
            f"{key}: cannot change in mid-run. Only keys of tasks and pools can, such as "
            "tasks.per_hour or pools.NAME.skill.spammers."
        )
    if rest[0] not in free:
        can = ", ".join(free) or "nothing. Give tasks.per_hour from the start"
        raise InputError(f"{key}: cannot change in mid-run. What can, for {whose}: {can}.")
    if value is None:
        raise InputError(f"{key}: give the value that it changes to.")


def _changeable(pool: AnyPool) -> list[str]:
    """No change turns a pool into another kind of pool."""
    if isinstance(pool, ModelSettings):
        return [*MODEL_SKILL_KEYS, "questions", *["price"] * (not pool.paid_for)]
    pay = ["wage"] if pool.is_team else ["price", "prices"]
    presence = "shifts" if pool.is_staff else "visits_per_hour"
    return [*pay, presence, *["size"] * bool(pool.size), "skill", "rating", "questions"]
