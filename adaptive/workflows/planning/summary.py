"""From a search to a plan, with its one confirmation, its intervals and its savings."""

import math
from dataclasses import replace

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.reporting.jobs.plan import (
    Ceiling,
    Confirmation,
    DoNothing,
    Fastest,
    Intervals,
    PilotFigures,
    Plan,
    QuestionPlan,
    Span,
    TriedWay,
    Verdict,
    Way,
)
from adaptive.workflows.planning.do_nothing import FreeLabels
from adaptive.workflows.planning.forecast import (
    SEEDS,
    SHARE_OF_RUNS,
    Forecast,
    Option,
    unpaid_option,
)
from adaptive.workflows.planning.questions import BASELINE, WEIGHED_BASELINE, Search

FRESH_RUNS = 20
_FRESH_RUNS_AFTER_A_PILOT = 10  # its error dwarfs their luck
_USEFUL_MARGIN = 0.04  # between the forecast and what is promised
_TRUTHS = (50, 100, 150, 200, 300, 400, 600, 800, 1_000, 1_500, 2_000)  # that may be advised
_FARTHEST_GUESS = 3  # times the pilot's votes per task


def plan_of(search: Search, target: float | None, source: str) -> Plan:
    """What a search found. Without a `target`, the goal is what the budget can promise."""
    plan, measure = _plan_of(search, target, source), search.model.measure
    plan = replace(plan, within=measure.within or None)
    if len(measure.rubric) == 1 and search.measures_accuracy:
        return plan
    if len(measure.rubric) == 1:  # against inferred labels, nothing is known of recall
        idle = replace(plan.do_nothing, recall={}, agreement_by_label=plan.do_nothing.recall)
        return replace(plan, recall=None, agreement_by_label=plan.recall, do_nothing=idle)
    # What stood for the classes' recall is each question's accuracy.
    free, best, found = plan.do_nothing.recall, search.best, plan.recall or {}
    gain = plan.forecast - float(np.mean([own or 0 for own in found.values()] or 0))
    by_question = {}
    for spec, steps in zip(measure.rubric, measure.steps.tolist(), strict=True):
        own = QuestionPlan(within=steps, doing_nothing=free[spec.name] or 0.0)
        if best:
            forecast = float(np.clip((found[spec.name] or 0) + gain, 0, 1))
            if best.policy:
                least = search.forecast(best.policy).for_part(best, forecast).at_least
            else:
                truths = search.anchor.truths if search.anchor else None
                least = unpaid_option(forecast, search.model.tasks, truths).at_least
            if search.measures_accuracy:
                own = replace(own, accuracy=forecast, accuracy_at_least=least)
            else:
                own = replace(own, agreement=forecast, agreement_at_least=least)
        by_question[spec.name] = own
    doing_nothing = replace(plan.do_nothing, recall={})
    return replace(plan, recall=None, do_nothing=doing_nothing, by_question=by_question)


def _plan_of(search: Search, target: float | None, source: str) -> Plan:
    model, best = search.model, search.best
    goal = target or (best.at_least if best else 0)
    plan = Plan(
        reachable=best is not None,
        source=source,
        question="budget" if target is None else "accuracy",
        measure="accuracy" if search.measures_accuracy else "agreement",
        tasks=model.tasks,
        target_accuracy=goal if best else target,
        deadline_hours=search.deadline_hours,
        do_nothing=_do_nothing(search, target),
        tried=[_tried(search, option, verdict) for option, verdict in search.tried],
        simulated_tasks=model.model_tasks,
        most_votes_per_task=model.most_votes,
        includes_pilot_error=search.anchor is not None,
    )
    if best is None:
        return plan if search.free_may_be_enough else _with_reason(plan, search, goal)
    if best is search.free.option:
        return _spending_nothing(plan, search.free)
    plan, best = _confirmed(plan, search, best, goal)
    if search.measures_accuracy:
        plan = replace(plan, accuracy=best.accuracy, accuracy_at_least=best.at_least)
    else:
        plan = replace(plan, agreement=best.accuracy, agreement_at_least=best.at_least)
    way = _way(search, best)
    # The confirmation has measured its cost and time afresh, and one plan has one set of figures.
    tried = [_tried(search, best, "meets") if t.policy == way.policy else t for t in plan.tried]
    return replace(
        _with_savings(plan, search, best, goal),
        policy=way.policy,
        votes_per_task=way.votes_per_task,
        budget=way.budget,
        cost=way.cost,
        hours=way.hours,
        hours_at_most=best.safe_hours,
        tried=tried,
        rounds=_rounds(search, best),
        pilot=_pilot(search, best, best.accuracy - _USEFUL_MARGIN),
    )


def _do_nothing(search: Search, target: float | None) -> DoNothing:
    free, needed = search.free.option, None
    if target and search.free_may_be_enough and search.anchor:
        more = (n for n in _TRUTHS if n > search.anchor.truths)
        promises = ((n, unpaid_option(free.accuracy, search.model.tasks, n)) for n in more)
        needed = next((n for n, option in promises if option.at_least >= target), None)
    return DoNothing(
        source=search.free.source,
        name=search.free.name,
        accuracy=free.accuracy,
        at_least=free.at_least,
        recall=search.free.recall,
        may_be_enough=search.free_may_be_enough,
        truths_needed=needed,
    )


def _spending_nothing(plan: Plan, free: FreeLabels) -> Plan:
    accuracy, nothing = _interval(free.option.all_jobs()), (0.0, 0.0)
    return replace(
        plan,
        votes_per_task=0.0,
        budget=0.0,
        cost=0.0,
        hours=0.0,
        accuracy=free.option.accuracy,
        accuracy_at_least=free.option.at_least,
        recall=free.recall,
        rounds=[],
        split=[],
        intervals=Intervals(SHARE_OF_RUNS, accuracy, cost=nothing, hours=nothing, saving=None),
    )


def _way(search: Search, option: Option) -> Way:
    votes = option.votes_per_task
    budget = round(votes * search.model.cost_of_one_vote_each, 6)
    return Way(option.policy, votes, budget, option.cost, option.hours, option.accuracy)


def _tried(search: Search, option: Option, verdict: Verdict) -> TriedWay:
    return TriedWay(**vars(_way(search, option)), at_least=option.at_least, verdict=verdict)


def _rounds(search: Search, best: Option) -> list[int] | None:
    model = search.model
    if not model.in_rounds:
        return None
    stops = model.stops_up_to(best.votes_per_task)
    totals = [round(votes * model.tasks) for votes in stops]
    sizes = totals[-1:] if model.is_fixed(best.policy) else np.diff(totals).tolist()
    return [size for size in sizes if size]


def _confirmed(plan: Plan, search: Search, best: Option, goal: float) -> tuple[Plan, Option]:
    """Once, on seeds that the search never saw. Whatever comes out is reported."""
    count = _FRESH_RUNS_AFTER_A_PILOT if search.anchor else FRESH_RUNS
    seeds = range(len(SEEDS), len(SEEDS) + count)
    runs = search.model.runs(best.policy, seeds, best.votes_per_task)
    accuracy = np.array([run.accuracy for run in runs]) + best.accuracy - best.simulated
    in_time = np.array([search.in_time(run.hours) for run in runs])
    error = np.quantile(best.pilot_error, (np.arange(count) + 0.5) / count)
    met, met_anyway = (int(np.sum(in_time & (accuracy + e >= goal - 1e-12))) for e in (0, error))
    check = Confirmation(
        count, met, met >= SHARE_OF_RUNS * count, met_anyway if search.anchor else None
    )
    if search.anchor:
        recall = search.anchor.recall(best.policy, best.votes_per_task)
    else:
        recall = search.model.recall(best.policy, seeds, best.votes_per_task)
    cost, hours = (float(np.mean(x)) for x in zip(*((r.cost, r.hours) for r in runs), strict=True))
    return (
        replace(plan, split=search.model.split(runs), recall=recall, confirmation=check),
        replace(best, cost=cost, hours=hours, safe_hours=best.safe_hours + (hours - best.hours)),
    )


def _with_savings(plan: Plan, search: Search, best: Option, goal: float) -> Plan:
    costs, hours = search.forecast(best.policy, capped=False).needs(goal, best)
    forecast, fixed = search.baseline(BASELINE, best, goal)
    weighed = None if best.policy == BASELINE else search.baseline(WEIGHED_BASELINE, best, goal)[1]
    saving, saved, least = _saving(best, fixed), None, None
    if fixed and saving is not None:
        its = costs if fixed is best else forecast.needs(goal, fixed)[0]
        # A job that the baseline cannot do counts as a saving of everything.
        usable = np.isfinite(costs) & (its > 0)
        shares = 1 - costs[usable] / its[usable]
        low, high = _interval(shares) or (saving, saving)
        if len(shares):
            least = min(float(np.quantile(shares, 1 - SHARE_OF_RUNS)), saving)
        saved = (min(low, saving), max(high or 0, saving))
    spans = Intervals(
        SHARE_OF_RUNS, _interval(best.all_jobs()), _interval(costs), _interval(hours), saved
    )
    if plan.question == "budget":  # it is all spent, whatever accuracy has been reached
        soonest = max(best.hours - (best.safe_hours - best.hours), 0)
        spans = replace(spans, cost=(best.cost, best.cost), hours=(soonest, best.safe_hours))
    return replace(
        plan,
        fixed=_way(search, fixed) if fixed else None,
        weighed_fixed=_way(search, weighed) if weighed else None,
        saving=saving,
        saving_at_least=least,
        saving_over_weighed_fixed=_saving(best, weighed),
        intervals=spans,
    )


def _saving(best: Option, baseline: Option | None) -> float | None:
    if baseline is None:
        return None
    return 1 - best.cost / baseline.cost if baseline.cost else 0.0


def _interval(values: Floats) -> Span | None:
    if not len(values):
        return None
    tail = (1 - SHARE_OF_RUNS) / 2
    low, high = np.quantile(values, [tail, 1 - tail], method="inverted_cdf").tolist()
    return None if math.isinf(low) else (low, None if math.isinf(high) else high)


def _with_reason(plan: Plan, search: Search, target: float) -> Plan:
    if slow := [option for option, verdict in search.tried if verdict == "too_slow"]:
        fastest = min(slow, key=lambda option: option.safe_hours)
        return replace(plan, fastest=Fastest(fastest.policy, fastest.safe_hours))
    policy = max((option for option, _ in search.tried), key=lambda o: o.accuracy).policy
    top, anchor, guess = search.forecast(policy).top(), search.anchor, None
    if anchor and anchor.has_truth:
        few = Forecast(search.model, policy, anchor, SEEDS[: len(SEEDS) // 2], capped=False)
        guess = few.cheapest(target, _FARTHEST_GUESS * anchor.votes_per_task)
    beyond = _way(search, guess) if guess else None
    ceiling = Ceiling(policy, top.accuracy, top.at_least, search.model.unlimited_majority, beyond)
    return replace(plan, ceiling=ceiling, pilot=_pilot(search, top, target))


def _pilot(search: Search, option: Option, wanted: float) -> PilotFigures | None:
    """`truths_needed` would raise the promise to `wanted`, if they bore the forecast out."""
    if not (anchor := search.anchor):
        return None
    forecast, needed = search.forecast(option.policy), None
    if anchor.has_truth and option.at_least < wanted:
        more = (count for count in _TRUTHS if count > anchor.truths)
        needed = next((n for n in more if forecast.with_truths(option, n).at_least >= wanted), None)
    replayed, simulated = anchor.check(option.policy, option.votes_per_task)
    return PilotFigures(
        truths=anchor.truths * anchor.has_truth,
        truths_needed=needed,
        votes_per_task=anchor.votes_per_task,
        ceiling=anchor.ceiling(option.policy),
        replayed=replayed,
        simulated=simulated,
    )
