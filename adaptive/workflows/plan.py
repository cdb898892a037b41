"""What an accuracy costs, in money or in staff, or what accuracy a budget buys."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError, alert
from adaptive.data.limits import MAX_MONEY
from adaptive.data.table import PRELABELS
from adaptive.engine.arguments import whole_number
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data
from adaptive.io.tasks.classes import named_classes
from adaptive.reporting.jobs.plan import Plan
from adaptive.reporting.report.staffing import Staffing
from adaptive.scenario.scenario import Scenario, checked_changes
from adaptive.scenario.sources import load_scenario, names_scenario, with_vote_flags
from adaptive.workflows.calibrate import read_pilot
from adaptive.workflows.pilot.fitting import RealJob, fitted_values, scenario_of
from adaptive.workflows.pilot.pilot import FROM_FEATURES
from adaptive.workflows.planning.anchor import Anchor
from adaptive.workflows.planning.certification import (
    certification,
    check_against_votes,
    check_price,
)
from adaptive.workflows.planning.do_nothing import do_nothing
from adaptive.workflows.planning.model import MODEL_TASKS, PILOT_MODEL_TASKS, Runner, ScaleModel
from adaptive.workflows.planning.questions import Search, candidates
from adaptive.workflows.planning.summary import plan_of
from adaptive.workflows.reading import with_rubric
from adaptive.workflows.staffing.answer import staffing
from adaptive.workflows.staffing.runs import Targets
from adaptive.workflows.trials import cores

_USUALLY_ON_TIME = 0.95
_HOURS_IN = {"m": 1 / 60, "h": 1, "d": 24, "w": 168}
_SPAN = re.compile(r"(\d*\.?\d+) *(m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)?")
_FITTED = re.compile(
    r"\.skill|\.rating|\bquestions\.|^tasks\.shares$|^pools\..*\.(accuracy|overconfidence|shared_\w+)$"
)
_UNKNOWNS = {
    "price": ("price", "The export has no prices, so costs are counted in votes. Add --price."),
    "time": ("visits_per_hour", "The export does not show when work was done, so time is unknown."),
}


def plan(
    source: Data,
    *,
    accuracy: float | None = None,
    within: int = 0,
    on_time: float | None = None,
    budget: float | None = None,
    deadline: float | str | None = None,
    policies: Sequence[str] | None = None,
    truth: Data = None,
    model: Data = None,
    features: Data = None,
    known: Data = None,
    classes: Data = (),
    tasks: int | None = None,
    price: float | None = None,
    fee: float | None = None,
    certify: bool = False,
    expert_price: float | None = None,
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
    seed: int | None = None,
    changes: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Plan | Staffing:
    """Find the cheapest way to an `accuracy`, or the best accuracy for a `budget`.

    `source` is a scenario, or a pilot's votes. `progress` is told the runs made so far.
    The accuracy is the share of right labels over all questions. On a scale, a label is right if it
    is `within` so many steps of the truth.
    For a scenario with a team, find the smallest that gives the `accuracy` with a share `on_time`
    (0.95 unless given), and compare it with what fixed overlap needs.

    >>> found = plan("mixed-difficulty", budget=150, tasks=50, policies=["fixed"], jobs=1)
    >>> found.policy, found.votes_per_task
    ('fixed', 3.0)
    >>> 0.5 < found.accuracy_at_least < found.accuracy < 1
    True
    """
    _check_question(accuracy, on_time, budget)
    check_price(certify, expert_price)
    within = whole_number(0 if within is None else within, "--within", 0)
    reading = with_rubric(reading, question, ordered, scale)
    named = [policies] if isinstance(policies, str) else policies
    changes = checked_changes({} if changes is None else changes)
    given = {"seed": seed, "budget.deadline_hours": None if deadline is None else _hours(deadline)}
    changes |= {key: value for key, value in given.items() if value is not None}
    pilot, unknown = None, {}
    files = {"truth": truth, "model": model, "features": features, "known": known}
    if isinstance(source, Scenario) or names_scenario(source):
        scenario = (
            source.changed(changes)
            if isinstance(source, Scenario)
            else load_scenario(source, changes)
        )
        if scenario.replay:
            raise InputError(
                f"{scenario.source}: is a replay. Plan from its vote file, with --truth."
            )
        if any(pool.name == FROM_FEATURES for pool in scenario.model_pools):
            raise InputError(
                f"{scenario.source}: pools.{FROM_FEATURES} is only this good after as many votes "
                "as the pilot had. Plan from the pilot with --features, or delete that pool."
            )
        with_vote_flags(scenario, reading, classes=named_classes(classes) or None, **files)
        if has_team := any(pool.is_team for pool in scenario.pools):
            _refuse_for_team(
                scenario,
                budget=budget,
                deadline=deadline,
                price=price,
                certify=certify or None,
                within=within or None,
            )
        elif on_time is not None:
            raise InputError(
                f"--on-time sizes a team, and {scenario.source} has none. Give a pool a wage and "
                "a size, as in the bundled scenario moderation."
            )
        job = {
            "tasks.count": tasks,
            "platform.fee": fee,
            f"pools.{scenario.pools[0].name}.price": price,
        }
        scenario = scenario.changed({key: value for key, value in job.items() if value is not None})
        alert(warnings := scenario.warnings)
        if has_team:
            targets = Targets(float(accuracy or 0), float(on_time or _USUALLY_ON_TIME))
            return staffing(scenario, targets, named or (), cores(jobs), progress, warnings)
    else:
        if on_time is not None:
            raise InputError(
                "--on-time sizes a team, so it needs a scenario: a .toml file or a bundled one's "
                "name. Run calibrate on these votes, and give its pool a wage and a size."
            )
        if key := next((key for key in changes if _FITTED.search(key)), None):
            raise InputError(
                f"--set {key}: the pilot decides this. Run calibrate, and edit its file."
            )
        pilot, warnings = read_pilot(source, reading, classes=classes, **files)
        if certify and not pilot.has_truth:
            raise InputError(f"--certify: the checks depend on accuracy. {pilot.why_no_accuracy}")
        values = fitted_values(pilot, RealJob(tasks, price, fee))
        assumed = {value.key for value in values if value.origin == "assumed"} - changes.keys()
        unknown = {n: why for n, (key, why) in _UNKNOWNS.items() if f"pools.crowd.{key}" in assumed}
        doubts = [*pilot.doubts(), *unknown.values()]
        if "time" in unknown and changes.pop("budget.deadline_hours", None) is not None:
            doubts.append(
                "The deadline was not checked. If you know how often workers come, add "
                "--set pools.crowd.visits_per_hour=N."
            )
        alert(doubts)
        scenario, warnings = scenario_of(pilot, values).changed(changes), warnings + doubts
    if expert_price:
        check_against_votes(expert_price, None if "price" in unknown else scenario.pools[0].price)
    most_tasks = PILOT_MODEL_TASKS if pilot else MODEL_TASKS
    scaled = ScaleModel(scenario, Runner(cores(jobs), progress), most_tasks, within)
    searched = candidates(scaled, named or scenario.compare.policies, only=bool(named))
    anchor = Anchor(pilot, scaled) if pilot else None
    search = Search(scaled, anchor, scenario.budget.deadline_hours, do_nothing(scaled, pilot))
    if accuracy is not None:
        search.for_accuracy(searched, float(accuracy))
    else:
        search.for_budget(searched, float(budget or 0))
    found = plan_of(search, accuracy and float(accuracy), Path(scenario.source).name)
    return replace(
        found,
        hours=None if "time" in unknown else found.hours,
        hours_at_most=None if "time" in unknown else found.hours_at_most,
        price=None if "price" in unknown else round(scaled.cost_of_one_vote_each / scaled.tasks, 6),
        relies_on=_models_used(scenario, found),
        certification=certification(scenario, search, found, expert_price)
        if expert_price
        else None,
        why_no_accuracy=pilot.why_no_accuracy if pilot else None,
        unknown=[*unknown],
        warnings=warnings,
    )


def _models_used(scenario: Scenario, found: Plan) -> list[str]:
    """Those that answer under the plan, and any pre-labels."""
    models = [pool.name for pool in found.split or () if pool.role == "model" and pool.answers]
    return models + [PRELABELS] * bool(found.policy and scenario.tasks.prelabel_accuracy)


def _refuse_for_team(scenario: Scenario, **flags: object) -> None:
    instead = {
        "budget": "Give --accuracy, to learn the staff and their wages",
        "deadline": "Say when each task is due with --set tasks.due_hours=N",
        "price": "Use --set pools.NAME.wage=N, or pools.NAME.price=N for a crowd",
        "certify": "Run audit on the labels, once you have them",
        "within": "Give the --accuracy of exact labels",
    }
    if flag := next((flag for flag, value in flags.items() if value is not None), None):
        raise InputError(
            f"--{flag} is for votes that are bought one by one, but {scenario.source} has a team. "
            f"{instead[flag]}."
        )


def _check_question(accuracy: float | None, on_time: float | None, budget: float | None) -> None:
    if on_time is not None and accuracy is None:
        raise InputError("--on-time goes with --accuracy, such as 0.95, and not with --budget.")
    if (accuracy is None) == (budget is None):
        raise InputError("Give either --accuracy, to learn its cost, or --budget, but not both.")
    for flag, share in {"--accuracy": accuracy, "--on-time": on_time}.items():
        if share is not None and not (isinstance(share, Real) and 0 < share <= 1):
            raise InputError(f"{flag} {share}: give a share up to 1, such as 0.95 for 95%.")
    if budget is not None and not (isinstance(budget, Real) and 0 < budget <= MAX_MONEY):
        raise InputError(f"--budget {budget}: give an amount above 0, up to {MAX_MONEY:,.0f}.")


def _hours(text: float | str) -> float:
    match = _SPAN.fullmatch(str(text).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"--deadline {text}: give a span of time, such as 90m, 36h, 5d or 2w.")
    return float(match[1]) * _HOURS_IN[(match[2] or "h")[0]]
