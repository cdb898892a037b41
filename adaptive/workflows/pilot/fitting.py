"""From a pilot to the values of a scenario, each marked as measured or assumed."""

import json
import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.limits import MAX_WORKERS
from adaptive.data.settings import plain
from adaptive.engine.arguments import whole_number
from adaptive.scenario.scenario import Scenario
from adaptive.scenario.tables import FORMAT, USUAL_VOTES_PER_TASK
from adaptive.supplies.marketplace.settings import PlatformSettings, PoolSettings
from adaptive.workflows.pilot.models import fit_models, pool_names
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.pilot.ratings import fit_raters, fit_rating_model, loadings
from adaptive.workflows.pilot.skill import Skill

Origin = Literal["measured", "assumed", "given"]

_POOL = "pools.crowd"
_USUAL = "usual in public vote sets"
_USUAL_PAGE = 5
_MANY_WORKERS = 100  # more than any task will get votes
_BREAK = 30 * 60.0  # a longer pause ends a visit
_FEWEST_TIMES = 10
_FEWEST_VISITS = 5
_MODEL_NOTES = {
    "accuracy": "",
    "overconfidence": "its log-odds are this many times what they should be",
    "labels_only": "it is equally sure of every answer",
    "shared_errors": "the part of its noise that is not its own",
    "shared_with_crowd": "the part of that which comes from the tasks that the crowd finds hard",
    "bias": "in steps, at the middle of the scale",
    "slope": "how far its rating follows the truth",
    "noise": "in steps",
}
_OF_A_POOL = ("labels_only", "shared_errors", "shared_with_crowd")  # and not of a question


class Value(NamedTuple):
    key: str  # dotted
    value: Any
    origin: Origin
    note: str

    @property
    def path(self) -> list[str]:
        """The key's parts. A question's name may be in quotes, and hold dots."""
        parts, table = [], tomllib.loads(f"{self.key} = 0")
        while table:
            [(part, table)] = table.items()
            parts.append(part)
        return parts


class RealJob(NamedTuple):
    """Where the job that is planned differs from its pilot."""

    tasks: int | None = None
    price: float | None = None
    fee: float | None = None


def fitted_values(pilot: Pilot, job: RealJob) -> list[Value]:
    tasks, price, fee = plain(tuple(job))
    tasks = None if tasks is None else whole_number(tasks, "tasks", 1)
    n_tasks, n_workers = len(pilot.table.tasks), pilot.n_workers
    values = [
        _given("tasks.count", tasks, n_tasks, "the job is as large as the pilot"),
        *[Value("tasks.classes", pilot.table.classes, "measured", "")] * pilot.is_plain,
        Value("tasks.arrival", "at-once", "assumed", "every task is ready at the start"),
        Value("budget.votes_per_task", USUAL_VOTES_PER_TASK, "assumed", "plan finds a better one"),
        _given("platform.fee", fee, 0.0, "the platform's share, on top of each price"),
        _price(pilot, price),
    ]
    if n_workers < _MANY_WORKERS:
        why = "a task can get no more votes than the pilot had workers"
        values.append(Value("budget.max_votes_per_task", n_workers, "assumed", why))
    if tasks and tasks > n_tasks:
        # Keeping the pilot's workers for a large job would let a policy learn them too well.
        size = min(round(n_workers * tasks / n_tasks), MAX_WORKERS)
        why = f"the crowd grows with the job; write {n_workers} if the same people do it all"
        values.append(Value(f"{_POOL}.size", size, "assumed", why))
    else:
        why = "raise it with tasks.count, unless the same people do it all"
        values.append(Value(f"{_POOL}.size", n_workers, "measured", why))
    why = "the platform picks the workers, as with the command next"
    picking = Value("policies.auto.pickiness", 0.0, "assumed", why)
    fitted = _one_question(pilot) if pilot.is_plain else _rubric(pilot)
    return [*values, *_pace(pilot), *fitted, picking]


def scenario_of(pilot: Pilot, values: list[Value]) -> Scenario:
    table: dict[str, Any] = {"format": FORMAT}
    for value in values:
        *path, last = value.path
        inner = table
        for part in path:
            inner = inner.setdefault(part, {})
        inner[last] = value.value
    return Scenario(table, pilot.name)


def _one_question(pilot: Pilot) -> Iterator[Value]:
    skill = pilot.skill()
    yield Value("tasks.shares", _rounded(skill.class_shares), _of_accuracy(pilot), _counted(pilot))
    yield from _skill(pilot, skill, f"{_POOL}.skill")
    for name, fitted in fit_models(pilot, skill).items():
        yield from _model_pool(pilot, name, fitted)


def _rubric(pilot: Pilot) -> Iterator[Value]:
    """The questions, and how the crowd and each model answer every one of them."""
    yield from _questions(pilot)
    models: dict[str, dict[str, dict[str, Any]]] = {n: {} for n in pool_names(pilot.answers)}
    for number, spec in enumerate(pilot.rubric):
        key = f"questions.{_quoted(spec.name)}"
        if spec.values:
            yield from _raters(pilot, number, f"{_POOL}.{key}")
            fitted = _rating_models(pilot, number)
        else:
            yield from _skill(pilot, skill := pilot.skill(number), f"{_POOL}.{key}")
            fitted = fit_models(pilot, skill, number)
        for name, own in fitted.items():
            models[name][key] = own
    for name, each in models.items():
        pool = {key: [own[key] for own in each.values() if key in own] for key in _OF_A_POOL}
        shared = {key: round(float(np.mean(pool[key])), 3) for key in _OF_A_POOL[1:] if pool[key]}
        bare = pool["labels_only"] and not any("overconfidence" in own for own in each.values())
        yield from _model_pool(pilot, name, shared | ({"labels_only": True} if bare else {}))
        for where, own in each.items():
            for key in (key for key in own if key not in _OF_A_POOL):
                note = _MODEL_NOTES[key]
                yield Value(f"pools.{name}.{where}.{key}", own[key], _of_accuracy(pilot), note)


def _questions(pilot: Pilot) -> Iterator[Value]:
    truths = [pilot.truth_of(number) for number in range(len(pilot.rubric))]
    related = loadings(np.column_stack([np.where(w, labels, np.nan) for labels, w in truths]))
    shares = [
        np.bincount(labels[weights > 0], minlength=len(spec.classes)) / weights.sum()
        for spec, (labels, weights) in zip(pilot.rubric, truths, strict=True)
    ]
    names, groups = {spec.name for spec in pilot.rubric}, dict[str, list[int]]()
    for number, spec in enumerate(pilot.rubric):
        group = spec.name if spec.tag_of is None else spec.tag_of or "tags"
        group += " (tags)" * (spec.tag_of is not None and group in names)
        groups.setdefault(group, []).append(number)
    origin = _of_accuracy(pilot)
    for name, members in groups.items():
        key, spec, own = f"questions.{_quoted(name)}", pilot.rubric[members[0]], shares[members[0]]
        if spec.tag_of is None:
            kind = "scale" if spec.values else "classes"
            yield Value(f"{key}.{kind}", [*spec.classes], "measured", "")
        else:
            yield Value(f"{key}.tags", [pilot.rubric[n].name for n in members], "measured", "")
            own = np.array([shares[n][1] for n in members])
        yield Value(f"{key}.shares", _rounded(own), origin, _counted(pilot))
        if len(pilot.rubric) > 1:
            loading = round(float(related[members].mean()), 2)
            yield Value(f"{key}.related", loading, origin, "to what a task's questions share")


def _raters(pilot: Pilot, question: int, key: str) -> Iterator[Value]:
    (truth, weights), own = pilot.truth_of(question), pilot.table.questions[question]
    task, worker, label = own.votes.values[weights[own.votes.values[:, 0]] > 0].T
    fit = fit_raters(task, worker, label, truth[task], len(own.classes))
    measured = {
        "lean": ({"mean": fit.lean, "sd": fit.lean_sd}, "how lenient a worker is, in steps"),
        "task_lean": ({"mean": 0.0, "sd": fit.task_lean_sd}, "the error that all share on a task"),
        "noise": ({"low": fit.noise_low, "high": fit.noise_high}, _against(pilot)),
    }
    for name, (value, note) in measured.items():
        yield Value(f"{key}.{name}", value, _of_accuracy(pilot), note)


def _rating_models(pilot: Pilot, question: int) -> dict[str, dict[str, Any]]:
    (truth, weights), places = pilot.truth_of(question), len(pilot.rubric[question].classes)
    ratings = (each[question] @ np.arange(places) for each in pilot.answers.values())
    fits = [fit_rating_model(np.where(weights, own, np.nan), truth, places) for own in ratings]
    shared = loadings(np.column_stack([residual for _, residual in fits])) ** 2 if fits else ()
    rows = zip(pool_names(pilot.answers), fits, shared, strict=True)
    return {name: line | {"shared_errors": float(part)} for name, (line, _), part in rows}


def _quoted(name: str) -> str:
    """As a key in TOML. A job's only question may have no name."""
    name = name or "label"
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def _counted(pilot: Pilot) -> str:
    if pilot.has_truth:
        return "against truth"
    return "a count of inferred labels; for an interval, use estimate"


def _against(pilot: Pilot) -> str:
    return "against truth" if pilot.has_truth else "against inferred labels"


def _skill(pilot: Pilot, skill: Skill, where: str) -> Iterator[Value]:
    accuracies = ", ".join(f"{accuracy:.0%}" for accuracy in skill.accuracies)
    measured = {
        "shares": (skill.shares, f"of the votes; the kinds get {accuracies} right"),
        "task_correlation": (skill.task_correlation, "by class: how far mistakes share tasks"),
        "decoy": (np.array(skill.decoy), "the share of a task's mistakes that go to one answer"),
        "matrices": (
            skill.matrices,
            f"{_against(pilot)}; for each kind, a row for each true class",
        ),
    }
    yield Value(f"{where}.model", "fitted", "assumed", "docs/reference/scenarios.md describes it")
    for key, (value, note) in measured.items():
        yield Value(f"{where}.{key}", _rounded(value), _of_accuracy(pilot), note)


def _model_pool(pilot: Pilot, name: str, fitted: dict[str, Any]) -> Iterator[Value]:
    yield Value(f"pools.{name}.role", "model", "given", "")
    why = "already paid for, on every task; write a price if its answers are still to be bought"
    yield Value(f"pools.{name}.price", 0.0, "assumed", why)
    for key, value in fitted.items():
        yield Value(f"pools.{name}.{key}", value, _of_accuracy(pilot), _MODEL_NOTES[key])


def _of_accuracy(pilot: Pilot) -> Origin:
    """A fit to inferred labels assumes that they are right."""
    return "measured" if pilot.has_truth else "assumed"


def _rounded(values: Floats) -> Any:
    """Many classes have many small shares, which must still add up to 1."""
    return values.round(3 if values.ndim and values.shape[-1] <= 10 else 5).tolist()


def _given(key: str, given: Any, usual: Any, note: str) -> Value:
    return Value(key, usual, "assumed", note) if given is None else Value(key, given, "given", "")


def _price(pilot: Pilot, price: float | None) -> Value:
    key, paid = f"{_POOL}.price", pilot.file.price
    if price is None and paid is not None and (paid > 0).any():
        return Value(key, max(round(float(np.nanmean(paid)), 6), 1e-6), "measured", "for a vote")
    return _given(key, price, 1.0, "the export has no prices, so money counts votes")


def _pace(pilot: Pilot) -> Iterator[Value]:
    votes, usual = pilot.file, PoolSettings()

    def value(name: str, found: float | None, low: float, high: float, note: str = "") -> Value:
        if found is None:
            return Value(f"{_POOL}.{name}", getattr(usual, name), "assumed", _USUAL)
        return Value(f"{_POOL}.{name}", float(f"{np.clip(found, low, high):.3g}"), "measured", note)

    visits = None if votes.finished_at is None else measure_visits(votes.worker, votes.finished_at)
    speed = None if votes.seconds is None else measure_speed(votes.worker, votes.seconds)
    if visits and not speed:
        speed = measure_speed(votes.worker, visits.seconds)
    rate, burstiness = (visits.per_hour, visits.burstiness) if visits else (None, None)
    median, between, within = speed or (None, None, None)
    spread = min(load_log_sd(pilot.table.purchases[:, 1]), 3)
    # The median that gives the measured mean, and so the measured votes per hour.
    stay = visits.mean_answers * math.exp(-(spread**2) / 2) if visits else None
    note = "only those who got work are seen"
    yield value("visits_per_hour", rate, 1e-3, 1e7, note)
    yield value("burstiness", burstiness, 0.01, 10, "1 is a Poisson process")
    yield value("answers_per_visit", stay, 1, 1e7, "the median")
    yield value("answers_log_sd", spread, 0, 3, "how unevenly the work is spread")
    yield value("seconds_per_answer", median, 1e-3, 1e6, "the median")
    yield value("seconds_log_sd_between", between, 0, 3, "among workers")
    yield value("seconds_log_sd_within", within, 0, 3, "for one worker")
    yield Value(f"{_POOL}.abandon_share", usual.abandon_share, "assumed", "exports do not show it")
    if visits and visits.page_size > 1:
        page = min(visits.page_size, 10_000)
        yield Value("platform.page_size", page, "measured", "answers sent at one time")
    else:
        page = max(min(_USUAL_PAGE, round(stay or _USUAL_PAGE)), 1)
        yield Value("platform.page_size", page, "assumed", "tasks that a worker takes at once")
    yield Value("platform.expiry_minutes", PlatformSettings().expiry_minutes, "assumed", "")


class Speed(NamedTuple):
    """A log-normal spread of seconds for an answer."""

    median: float
    log_sd_between: float
    log_sd_within: float


@dataclass(frozen=True)
class Visits:
    per_hour: float
    burstiness: float
    mean_answers: float
    page_size: int
    seconds: Floats  # for each vote, from the pause before its page; NaN at the start of a visit


def load_log_sd(worker: Ints) -> float:
    """Of the log-normal spread that has the same mean and mean square as the workers' loads."""
    loads = np.unique(worker, return_counts=True)[1].astype(float)
    return float(np.sqrt(max(np.log(np.mean(loads**2) / loads.mean() ** 2), 0)))


def measure_speed(worker: Ints, seconds: Floats) -> Speed | None:
    """A one-way analysis of variance of the log times. None with too few of them."""
    timed = seconds > 0
    if timed.sum() < _FEWEST_TIMES:
        return None
    logs = np.log(seconds[timed])
    _, who, counts = np.unique(worker[timed], return_inverse=True, return_counts=True)
    means = np.bincount(who, logs) / counts
    within = np.square(logs - means[who]).sum() / max(len(logs) - len(counts), 1)
    # The mean of a worker with few answers is noisy, which must not count as a difference.
    between = max(logs.var() - within, 0)
    return Speed(float(np.exp(logs.mean())), float(between**0.5), float(within**0.5))


def measure_visits(worker: Ints, finished_at: Floats) -> Visits | None:
    """Votes of one worker with the same time are a page. None with too few visits."""
    order = np.lexsort((finished_at, worker))
    order = order[~np.isnan(finished_at[order])]
    who, time = worker[order], finished_at[order]
    pause = np.diff(time, prepend=-np.inf)
    opens_visit = (np.diff(who, prepend=-1) != 0) | (pause > _BREAK)
    starts = np.sort(time[opens_visit])
    if len(starts) < _FEWEST_VISITS or starts[0] == starts[-1]:
        return None
    opens_page = opens_visit | (pause > 0)
    page = opens_page.cumsum() - 1
    sizes = np.bincount(page)
    seconds = np.full(len(worker), np.nan)
    seconds[order] = (np.where(opens_visit, np.nan, pause)[opens_page] / sizes)[page]
    gaps = np.diff(starts)
    return Visits(
        per_hour=float(3600 / gaps.mean()),
        burstiness=float(gaps.std() / gaps.mean()),
        mean_answers=len(order) / len(starts),
        page_size=int(np.median(sizes)),
        seconds=seconds,
    )
