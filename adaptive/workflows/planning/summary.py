"""A search's result as data: the plan, its one confirmation, its intervals and its savings."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.workflows.planning.do_nothing import FreeLabels
from adaptive.workflows.planning.forecast import (
    SEEDS,
    SHARE_OF_RUNS,
    Forecast,
    Option,
    unpaid_option,
)
from adaptive.workflows.planning.questions import BASELINE, WEIGHED_BASELINE, Search

PlanSummary = dict[str, Any]  # what `plan --json` prints
Interval = tuple[float, float | None]  # None where there is no upper end

FRESH_RUNS = 20
_FRESH_RUNS_AFTER_A_PILOT = 10  # its error dwarfs their luck
_USEFUL_MARGIN = 0.04  # between the forecast and what is promised
_TRUTHS = (50, 100, 150, 200, 300, 400, 600, 800, 1_000, 1_500, 2_000)  # that may be advised
_FARTHEST_GUESS = 3  # times the pilot's votes per task
_ANSWERS = (
    *("policy", "votes_per_task", "budget", "cost", "hours", "accuracy", "accuracy_at_least"),
    *("agreement_at_least", "rounds", "confirmation", "split", "fixed", "weighed_fixed", "saving"),
    *("saving_over_weighed_fixed", "intervals", "ceiling", "fastest", "pilot"),
    *("agreement", "recall"),
)


def summarise(search: Search, target: float | None) -> PlanSummary:
    """Every key is there in every plan, and null where it does not apply."""
    model, anchor, best, free = search.model, search.anchor, search.best, search.free
    plan = {
        "question": "budget" if target is None else "accuracy",
        "measure": "accuracy" if search.measures_accuracy else "agreement",
        "tasks": model.tasks,
        "simulated_tasks": model.model_tasks,
        "most_votes_per_task": model.most_votes,
        "target_accuracy": target,
        "deadline_hours": search.deadline_hours,
        "includes_pilot_error": anchor is not None,
        "reachable": best is not None,
        **dict.fromkeys(_ANSWERS),
        "tried": [{**_figures(search, o), "verdict": verdict} for o, verdict in search.tried],
        "do_nothing": _do_nothing(search, target),
    }
    if best is None:
        return plan if search.free_may_be_enough else plan | _why_not(search, target or 0)
    goal = best.at_least if target is None else target
    if best is free.option:
        return plan | _spend_nothing(free, goal)
    confirmed = _confirmed(search, best, goal)
    later = confirmed["hours"] - best.hours
    best = replace(
        best, cost=confirmed["cost"], hours=confirmed["hours"], safe_hours=best.safe_hours + later
    )
    return {
        **plan,
        **_figures(search, best),
        "target_accuracy": goal,
        "accuracy": None,
        f"{plan['measure']}": best.accuracy,
        f"{plan['measure']}_at_least": best.at_least,
        "rounds": _rounds(search, best),
        "pilot": _pilot(search, best, best.accuracy - _USEFUL_MARGIN),
        **confirmed,
        **_savings(search, best, goal, spends_all=target is None),
    }


def _do_nothing(search: Search, target: float | None) -> PlanSummary:
    free, needed = search.free.option, None
    if target and search.free_may_be_enough and search.anchor:
        more = (n for n in _TRUTHS if n > search.anchor.truths)
        promises = ((n, unpaid_option(free.accuracy, search.model.tasks, n)) for n in more)
        needed = next((n for n, option in promises if option.at_least >= target), None)
    return {
        "source": search.free.source,
        "name": search.free.name,
        "accuracy": free.accuracy,
        "at_least": free.at_least,
        "recall": search.free.recall,
        "may_be_enough": search.free_may_be_enough,
        "truths_needed": needed,
    }


def _spend_nothing(free: FreeLabels, goal: float) -> PlanSummary:
    nothing = {"cost": (0.0, 0.0), "hours": (0.0, 0.0), "saving": None}
    return {
        **dict.fromkeys(("votes_per_task", "budget", "cost", "hours"), 0.0),
        "target_accuracy": goal,
        "accuracy": free.option.accuracy,
        "accuracy_at_least": free.option.at_least,
        "recall": free.recall,
        "rounds": [],
        "split": [],
        "intervals": {
            "level": SHARE_OF_RUNS,
            "accuracy": _interval(free.option.all_jobs()),
            **nothing,
        },
    }


def _figures(search: Search, option: Option) -> PlanSummary:
    return {
        "policy": option.policy,
        "votes_per_task": option.votes_per_task,
        "budget": round(option.votes_per_task * search.model.cost_of_one_vote_each, 6),
        **{figure: getattr(option, figure) for figure in ("cost", "hours", "accuracy")},
    }


def _rounds(search: Search, best: Option) -> list[int] | None:
    model = search.model
    if not model.in_rounds:
        return None
    stops = model.stops_up_to(best.votes_per_task)
    totals = [round(votes * model.tasks) for votes in stops]
    sizes = totals[-1:] if model.is_fixed(best.policy) else np.diff(totals).tolist()
    return [size for size in sizes if size]


def _confirmed(search: Search, best: Option, goal: float) -> PlanSummary:
    """Once, on seeds that the search never saw. Whatever comes out is reported."""
    count = _FRESH_RUNS_AFTER_A_PILOT if search.anchor else FRESH_RUNS
    seeds = range(len(SEEDS), len(SEEDS) + count)
    runs = search.model.runs(best.policy, seeds, best.votes_per_task)
    accuracy = np.array([run.accuracy for run in runs]) + best.accuracy - best.simulated
    in_time = np.array([search.in_time(run.hours) for run in runs])
    error = np.quantile(best.pilot_error, (np.arange(count) + 0.5) / count)
    met, met_anyway = (int(np.sum(in_time & (accuracy + e >= goal - 1e-12))) for e in (0, error))
    return {
        "cost": float(np.mean([run.cost for run in runs])),
        "hours": float(np.mean([run.hours for run in runs])),
        "split": search.model.split(runs),
        "recall": search.anchor.recall(best.policy, best.votes_per_task)
        if search.anchor
        else search.model.recall(best.policy, seeds, best.votes_per_task),
        "confirmation": {
            "runs": count,
            "successes": met,
            "confirmed": met >= SHARE_OF_RUNS * count,
            "successes_with_pilot_error": met_anyway if search.anchor else None,
        },
    }


def _savings(search: Search, best: Option, goal: float, *, spends_all: bool) -> PlanSummary:
    costs, hours = search.forecast(best.policy, capped=False).needs(goal, best)
    forecast, fixed = search.baseline(BASELINE, best, goal)
    weighed = None if best.policy == BASELINE else search.baseline(WEIGHED_BASELINE, best, goal)[1]
    saving, saved = _saving(best, fixed), None
    if fixed and saving is not None:
        its = costs if fixed is best else forecast.needs(goal, fixed)[0]
        # A job that the baseline cannot do counts as a saving of everything.
        usable = np.isfinite(costs) & (its > 0)
        low, high = _interval(1 - costs[usable] / its[usable]) or (saving, saving)
        saved = (min(low, saving), max(high or 0, saving))
    spread = best.safe_hours - best.hours
    return {
        "fixed": fixed and _figures(search, fixed),
        "weighed_fixed": weighed and _figures(search, weighed),
        "saving": saving,
        "saving_over_weighed_fixed": _saving(best, weighed),
        "intervals": {
            "level": SHARE_OF_RUNS,
            "accuracy": _interval(best.all_jobs()),
            "cost": (best.cost, best.cost) if spends_all else _interval(costs),
            "hours": (max(best.hours - spread, 0), best.safe_hours)
            if spends_all
            else _interval(hours),
            "saving": saved,
        },
    }


def _saving(best: Option, baseline: Option | None) -> float | None:
    if baseline is None:
        return None
    return 1 - best.cost / baseline.cost if baseline.cost else 0.0


def _interval(values: Floats) -> Interval | None:
    if not len(values):
        return None
    tail = (1 - SHARE_OF_RUNS) / 2
    low, high = np.quantile(values, [tail, 1 - tail], method="inverted_cdf").tolist()
    return None if math.isinf(low) else (low, None if math.isinf(high) else high)


def _why_not(search: Search, target: float) -> PlanSummary:
    if slow := [option for option, verdict in search.tried if verdict == "too_slow"]:
        fastest = min(slow, key=lambda option: option.safe_hours)
        return {"fastest": {"policy": fastest.policy, "hours": fastest.safe_hours}}
    policy = max((option for option, _ in search.tried), key=lambda o: o.accuracy).policy
    top, anchor, guess = search.forecast(policy).top(), search.anchor, None
    if anchor and anchor.has_truth:
        few = Forecast(search.model, policy, anchor, SEEDS[: len(SEEDS) // 2], capped=False)
        guess = few.cheapest(target, _FARTHEST_GUESS * anchor.votes_per_task)
    ceiling = {
        "policy": policy,
        "accuracy": top.accuracy,
        "safe_accuracy": top.at_least,
        "unlimited_majority": search.model.unlimited_majority,
        "beyond_the_pilot": guess and _figures(search, guess),
    }
    return {"ceiling": ceiling, "pilot": _pilot(search, top, target)}


def _pilot(search: Search, option: Option, wanted: float) -> PlanSummary | None:
    """`truths_needed` would raise the promise to `wanted`, if they bore the forecast out."""
    if not (anchor := search.anchor):
        return None
    forecast, needed = search.forecast(option.policy), None
    if anchor.has_truth and option.at_least < wanted:
        more = (count for count in _TRUTHS if count > anchor.truths)
        needed = next((n for n in more if forecast.with_truths(option, n).at_least >= wanted), None)
    replayed, simulated = anchor.check(option.policy, option.votes_per_task)
    return {
        "truths": anchor.truths * anchor.has_truth,
        "truths_needed": needed,
        "votes_per_task": anchor.votes_per_task,
        "ceiling": anchor.ceiling(option.policy),
        "replayed": replayed,
        "simulated": simulated,
    }
