"""Reads `[tasks]`, `[questions]` and `[pools]`, in which one key can decide what another means."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from adaptive.data.demand import Demand
from adaptive.data.errors import InputError, suggestion
from adaptive.data.limits import MAX_QUESTIONS
from adaptive.data.settings import build, values_of
from adaptive.data.terms import RESERVED
from adaptive.scenario.inputs import read_arrival_file
from adaptive.supplies.marketplace.crowds import MIX_KEYS, crowd_for, crowd_table, make_crowd
from adaptive.supplies.marketplace.rubric import QuestionSettings, asked_in
from adaptive.supplies.marketplace.settings import ModelSettings, PoolSettings, TaskSettings

VISIT_KEYS = (
    *("visits_per_hour", "burstiness", "answers_per_visit", "answers_log_sd", "abandon_share"),
    *("return_share", "return_hours", "pay_elasticity", "reference_price"),
)
PIECE_KEYS = ("price", "prices")
MODEL_SKILL_KEYS = ("accuracy", "overconfidence", "noise", "bias", "slope")
_SCALE_KEYS = ("rating", "noise", "bias", "slope")
_RUBRIC_KEYS = ("questions", "shared_skill")
_EXPERTS_RATING = {"lean": 0, "noise": 0.25, "task_lean": 0}  # exactly right 95% of the time
_ARRIVAL_MEANT = {
    "arrival_file": "file",
    "burst_size": "bursts",
    "profile": "poisson",
    "per_hour": "poisson",
}


def read_tasks(values: Any) -> TaskSettings:
    """Without `arrival`, tasks come in the way that the other keys describe."""
    if isinstance(values, Mapping):
        if "questions" in values:
            raise InputError("tasks.questions: write each as a table of its own, [questions.NAME].")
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


def with_questions(
    tasks: TaskSettings, table: Mapping[str, Any], tables: Mapping[str, Any]
) -> TaskSettings:
    """`tables` are the `[questions]` of the scenario `table`."""
    if not tables:
        return tasks
    for key in ("classes", "shares"):
        if key in table.get("tasks", {}):
            raise InputError(f"tasks.{key}: each of the [questions] has its own. Remove this key.")
    if "learning" in table:
        raise InputError("questions: [learning] has one question, of two classes. Remove either.")
    if any(not name.strip() for name in tables):
        raise InputError("questions: each needs a name, as [questions.NAME].")
    questions = {n: build(QuestionSettings, own, f"questions.{n}") for n, own in tables.items()}
    specs = [asked.spec for asked in asked_in(questions)]
    if len(specs) > MAX_QUESTIONS:
        raise InputError(
            f"questions: there are {len(specs):,} with each tag, and the most is {MAX_QUESTIONS}."
        )
    if len({spec.name for spec in specs}) < len(specs):
        raise InputError("questions: a tag has the name of another question. Rename either.")
    values = {**values_of(tasks), "questions": questions, "classes": specs[0].classes}
    tasks = build(TaskSettings, values, "tasks")
    if tasks.is_rubric and tasks.prelabel_accuracy is not None:
        raise InputError(
            "tasks.prelabel_accuracy: is for one unordered question. Add a pool with "
            'role = "model", price = 0 and labels_only = true in its place.'
        )
    return tasks


def tasks_table(tasks: TaskSettings) -> dict[str, Any]:
    """The table from which `read_tasks` makes them again, before `with_questions`."""
    elsewhere = ("questions", "classes", "shares") if tasks.questions else ("questions",)
    return {key: value for key, value in values_of(tasks).items() if key not in elsewhere}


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


def read_pool(
    name: str, values: Mapping[str, Any], tasks: TaskSettings
) -> PoolSettings | ModelSettings:
    where = f"pools.{name}"
    if values.get("name", name) != name:
        raise InputError(f"{where}.name: a pool is named by its table. Remove this key.")
    _check_role(values, where)
    for key in _unasked(tasks):
        if key in values:
            needs = "a scale" if key in _SCALE_KEYS else "a table"
            raise InputError(
                f"{where}.{key}: needs {needs} in [questions.NAME]. Add one, or remove this key."
            )
    if values.get("role") == "model":
        if name in RESERVED:
            raise InputError(f"{where}.role: no model may be called {name!r}. Rename it.")
        return _checked_model(build(ModelSettings, {**values, "name": name}, where), tasks)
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
    _check_questions(pool, tasks)
    pool.skill = crowd_table(make_crowd(pool.skill, None, f"{where}.skill"))
    if "rating" not in _unasked(tasks):
        rating = {"model": "rater", **pool.rating}
        if pool.role == "expert" and rating["model"] == "rater":
            rating = _EXPERTS_RATING | rating
        pool.rating = crowd_table(make_crowd(rating, None, f"{where}.rating"))
    for spec in tasks.rubric:
        crowd_for(pool, spec)
    return pool


def _check_questions(pool: PoolSettings | ModelSettings, tasks: TaskSettings) -> None:
    names = dict.fromkeys([*tasks.questions, *(spec.name for spec in tasks.rubric)])
    for name in pool.questions:
        if name not in names:
            hint = suggestion(name, names)
            raise InputError(
                f"pools.{pool.name}.questions.{name}: there is no such question. {hint}"
            )


def _checked_model(model: ModelSettings, tasks: TaskSettings) -> ModelSettings:
    _check_questions(model, tasks)
    scales = {spec.name for spec in tasks.rubric if spec.values}
    for name, own in model.questions.items():
        where = f"pools.{model.name}.questions.{name}"
        keys = [key for key in MODEL_SKILL_KEYS if (key in _SCALE_KEYS) == (name in scales)]
        if wrong := next((key for key in own if key not in keys), None):
            raise InputError(f"{where}.{wrong}: this question takes only {', '.join(keys)}.")
        build(ModelSettings, own, where)
    return model


def _unasked(tasks: TaskSettings) -> tuple[str, ...]:
    """The keys of a pool that are for kinds of question which these tasks lack."""
    if not tasks.questions:
        return _SCALE_KEYS + _RUBRIC_KEYS
    return () if any(own.scale for own in tasks.questions.values()) else _SCALE_KEYS


def unused_on_scales(pool: PoolSettings | ModelSettings) -> str | None:
    """A warning, for a job that has only scales. A stored scenario's defaults state nothing."""
    if isinstance(pool, ModelSettings):
        usual, given, fix = values_of(ModelSettings()), values_of(pool), "noise, bias and slope"
        stated = [key for key in ("accuracy", "overconfidence") if given[key] != usual[key]]
    else:
        usual, fix = crowd_table(make_crowd({}, None, "")), f"pools.{pool.name}.rating"
        own = {key: value for key, value in pool.skill.items() if key not in MIX_KEYS}
        stated = [f"skill.{key}" for key, value in own.items() if value != usual.get(key)]
    if not stated:
        return None
    return f"pools.{pool.name}.{stated[0]}: is ignored, as every question is a scale. Use {fix}."


def pool_table(pool: PoolSettings | ModelSettings, tasks: TaskSettings) -> dict[str, Any]:
    """The table from which `read_pool` makes this pool again."""
    unused = _unasked(tasks) + (_meaningless(pool) if isinstance(pool, PoolSettings) else ())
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
