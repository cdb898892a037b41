"""A plan in words and tables. It gives no money where there is no price, and no unknown time."""

import shlex
from pathlib import Path

from adaptive.reporting import document as doc
from adaptive.reporting.jobs.plan import Plan, TriedWay
from adaptive.reporting.words import count, duration, listing, money, percent, share, whole

_FREE_WAYS = {
    "class": "giving every task the label {name!r}",
    "model": "taking the labels of the model {name!r} as they are",
    "prelabels": "taking the pre-labels as they are",
    "models": "combining the models' answers with no votes",
}
_MOST_CLASSES = 12  # in the table of recall
_MISFIT = 0.03


def plan_document(plan: Plan, page: Path | None = None) -> doc.Document:
    """The answer, then what it rests on. `page` is where the plan was saved, if it was."""
    beside = doc.Section("Beside doing nothing", [_do_nothing(plan), _recall(plan)])
    tried = doc.Fold("The policies that were tried", [_tried(plan)])
    body: doc.Blocks
    if (plan.reachable and plan.policy is None) or plan.do_nothing.may_be_enough:
        body = [_lead(_buy_nothing(plan)), _recall(plan), _lead(_certifying(plan)), tried]
    elif plan.reachable:
        body = [
            *map(_lead, (_answer(plan), _certifying(plan))),
            _premises(plan),
            _figures(plan),
            _needs(plan),
            beside,
            doc.Section("Where the money goes", [_ways(plan), _saving(plan), _split(plan)]),
            doc.Section("What it rests on", [_pilot(plan), _check(plan), _truths(plan)]),
            tried,
            doc.Section("Next", [_next_step(plan)]),
        ]
    else:
        body = [*map(_lead, (_refusal(plan), _truths(plan), _certifying(plan)))]
        body = body if plan.why_no_accuracy else [*body, beside, tried]
    near = f", {_near(plan)}" * bool(plan.within)
    title = doc.Title(
        _headline(plan) + near, "Labelling plan", plan.source, [count(plan.tasks, "task")]
    )
    blocks = [title, _measure(plan), *body, _limits(plan), f"Wrote {page}." if page else None]
    return doc.Document(blocks, f"{plan.source}: labelling plan")


def _headline(plan: Plan) -> str:
    if plan.do_nothing.may_be_enough:
        return f"{_target(plan)} accuracy probably needs no spending"
    if plan.fastest:
        return f"No plan is done within {_time(plan.deadline_hours)}"
    if not plan.reachable:
        return f"No budget can be signed for {_target(plan)} accuracy"
    if plan.policy is None:
        return f"Spend nothing for {_promise(plan)} accuracy"
    outcome = "failed its check" if plan.failed else f"for {_promise(plan)} {plan.measure}"
    return f"A budget of {_cost(plan, plan.budget)} {outcome}"


def _near(plan: Plan) -> str:
    return "within one step" if plan.within == 1 else f"within {plan.within} steps"


def _measure(plan: Plan) -> str:
    said = [f"On a scale, a label is right if it is {_near(plan)}."] * bool(plan.within)
    if plan.by_question:
        said.append(
            f"A vote answers all of a task's questions, and the {plan.measure} is over all "
            f"{len(plan.by_question):,} of them."
        )
    return " ".join(said)


def _answer(plan: Plan) -> str:
    price = "the price of " if any(pool.cost for pool in (plan.split or [])[1:]) else ""
    promise = _promise(plan)
    if plan.deadline_hours and plan.timed:
        promise += f", within {_time(plan.deadline_hours)}"
    way = (
        f"{plan.policy} with a budget of {_cost(plan, plan.budget)}, which is "
        f"{price}{_votes(plan.votes_per_task)} on {plan.tasks:,} tasks."
    )
    odds = "Nine" if plan.pilot else "If the crowd is as the scenario says, then nine"
    text = f"{odds} times in ten, {plan.measure} will be {promise}. Use {way}"
    if plan.failed:
        text = (
            "This plan failed its check, so do not rely on it: ask for a little more. It was to "
            f"give {promise} nine times in ten, by {way}"
        )
    if plan.measure == "agreement":
        text += (
            " That is agreement with what the votes suggest, and no promise of accuracy. "
            f"{plan.why_no_accuracy}"
        )
    if plan.pilot and plan.forecast >= plan.pilot.ceiling - 1e-9:
        text += " More votes may do better, but the pilot has too few to show it."
    return text


def _buy_nothing(plan: Plan) -> str:
    free, target = plan.do_nothing, _target(plan)
    if plan.reachable:
        why = f"{target} accuracy needs no votes"
        if plan.question == "budget":
            why = "no policy that was searched gets more accuracy from this budget"
        text = f"Spend nothing: {why}. {_do_nothing(plan)}"
        text += "" if plan.includes_pilot_error else " The scenario is taken as exact."
    else:  # the pilot is too small to show that doing nothing is enough
        more = f"About {free.truths_needed:,}" if free.truths_needed else "More"
        text = (
            f"Do not spend yet: {target} accuracy probably needs no votes. {_do_nothing(plan)} "
            f"{more} truths would settle it, if they bear these out. To get a budget all the "
            f"same, ask for more than {percent(free.accuracy)}."
        )
    if free.source == "class" and not plan.by_question:
        text += (
            " Doing nothing finds no task of any other class. If those matter, plan for a higher "
            "accuracy, and look at each class's recall."
        )
    return text


def _refusal(plan: Plan) -> str:
    ceiling, target = plan.ceiling, _target(plan)
    if plan.fastest:
        return (
            f"No policy that was searched is done within {_time(plan.deadline_hours)}. The "
            f"fastest is {plan.fastest.policy}, which needs {_time(plan.fastest.hours)}."
        )
    if plan.why_no_accuracy:
        return f"This pilot cannot show what {target} accuracy costs. {plan.why_no_accuracy}"
    assert ceiling
    if pilot := plan.pilot:
        text = (
            f"This pilot does not support {target}. All its votes, {pilot.votes_per_task:.3g} per "
            f"task, give an {plan.measure} of {percent(pilot.ceiling)}, and the most that it can "
            f"promise nine times in ten is {percent(ceiling.safe_accuracy)}."
        )
        if guess := ceiling.beyond_the_pilot:
            return (
                f"{text} A simulation suggests {guess.policy} with {_cost(plan, guess.budget)}, "
                f"or {_votes(guess.votes_per_task)}, but no real votes bear that out. Buy more "
                "votes on the pilot's tasks, and plan again."
            )
        return f"{text} Try clearer instructions, better workers, a model or an expert."
    text = (
        f"This crowd cannot reach {target} in nine runs of ten, even with "
        f"{_votes(plan.most_votes_per_task)}. The ceiling is {percent(ceiling.safe_accuracy)}, by "
        f"{ceiling.policy}, which averages {percent(ceiling.accuracy)}."
    )
    if (limit := ceiling.unlimited_majority) is None:
        return f"{text} Try clearer instructions, or better workers."
    if limit > (plan.target_accuracy or 0):
        return f"{text} A majority of unlimited votes would tend to {percent(limit)}."
    return (
        f"{text} No price would be enough: on {percent(1 - limit)} of the tasks, most of this "
        "crowd's votes go to a wrong answer. Try clearer instructions, or better workers."
    )


def _certifying(plan: Plan) -> str:
    if not (audit := plan.certification):
        return ""
    after = total = ""
    if audit.policy:
        after = f" after {_votes(audit.votes_per_task)} by {audit.policy}"
        total = f", or {_cost(plan, audit.total_cost)} with the votes"
    cheaper = ", which is less" if audit.experts_alone < audit.total_cost else ""
    after = " for each question" * bool(plan.by_question) + after
    return (
        f"To certify {percent(audit.accuracy)}{after}, expect "
        f"{count(audit.expected_checks, 'expert check')} for {_cost(plan, audit.cost)}{total}. An "
        f"expert's label for every task would cost {_cost(plan, audit.experts_alone)}{cheaper}."
    )


def _figures(plan: Plan) -> doc.ResultTable:
    """Each bound is one-sided at the odds of the promise, so none can seem to contradict it."""
    rows = [
        (plan.measure.capitalize(), percent(plan.forecast), _promise(plan)),
        ("Cost", _cost(plan, plan.cost), f"at most {_cost(plan, plan.budget)}"),
    ]
    if plan.timed:
        rows.append(("Time", _time(plan.hours), f"at most {_time(plan.hours_at_most)}"))
    if plan.saving is not None and plan.has_rival:
        least = "" if plan.saving_at_least is None else f"at least {share(plan.saving_at_least)}"
        rows.append(("Saving over a plain majority", share(plan.saving), least))
    return doc.ResultTable(("", "Forecast", "Nine times in ten"), rows)


def _premises(plan: Plan) -> str:
    """What a signer must check before the figures mean anything."""
    said = []
    if plan.price is not None:
        said.append(f"A vote is taken to cost {plan.price:,.6g}, with any fee.")
    if plan.relies_on:
        names = [repr(name) for name in plan.relies_on]
        like = "in the pilot" if plan.pilot else "the scenario says"
        said.append(
            f"The plan relies on the answers of the model{'s' * (len(names) > 1)} "
            f"{listing(names)}, as good as {like}. Without them, plan again."
        )
    return " ".join(said)


def _needs(plan: Plan) -> str:
    """Only the lucky end, since the budget is itself the bound on the other."""
    spans = plan.intervals
    if plan.question == "budget" or not (spans and spans.cost):
        return ""
    return (
        "The budget allows for bad luck. The luckiest job in twenty would reach the target for "
        f"{_cost(plan, spans.cost[0])}, though only an audit could show that."
    )


def _do_nothing(plan: Plan) -> str:
    free = plan.do_nothing
    way = _FREE_WAYS[free.source].format(name=free.name)
    if free.source == "class" and plan.by_question:
        way = "giving every task the same labels"
    return (
        f"At no cost, {way} gives an {plan.measure} of "
        f"{percent(free.accuracy)}, and at least {percent(free.at_least)} nine times in ten."
    )


def _by_question(plan: Plan) -> doc.ResultTable:
    header = ["Forecast", "Nine times in ten, each by itself"] * plan.reachable
    rows = [
        [name, *[percent(x or 0) for x in figures] * plan.reachable, percent(own.doing_nothing)]
        for name, own in (plan.by_question or {}).items()
        for figures in [
            (own.accuracy or own.agreement, own.accuracy_at_least or own.agreement_at_least)
        ]
    ]
    return doc.ResultTable(["Question", *header, "Doing nothing"], rows)


def _recall(plan: Plan) -> doc.ResultTable:
    """Of many classes, it has those that are found least often."""
    if plan.by_question:
        return _by_question(plan)
    idle = plan.do_nothing.agreement_by_label or plan.do_nothing.recall
    recall = plan.recall or plan.agreement_by_label or idle
    names, heading = [*recall], "Class" if plan.measure == "accuracy" else "Inferred label"
    if len(names) > _MOST_CLASSES:
        heading = f"{heading} (the worst {_MOST_CLASSES} of {len(names):,})"
        names = sorted(names, key=lambda name: (recall[name] is None, recall[name]))[:_MOST_CLASSES]
    what = "Recall" if plan.measure == "accuracy" else "Agreement"
    columns = {f"{what}, by this plan": recall} if plan.policy else {}
    columns[f"{what}, doing nothing"] = idle
    rows = [
        [name, *("-" if (x := of[name]) is None else percent(x) for of in columns.values())]
        for name in names
    ]
    return doc.ResultTable([heading, *columns], rows)


def _ways(plan: Plan) -> doc.Bars | None:
    baselines = {
        "The same votes on every task, by plain majority": plan.fixed,
        "The same votes on every task, weighed": plan.weighed_fixed,
    }
    costs = {name: way.cost for name, way in baselines.items() if way and way.policy != plan.policy}
    if not (costs and plan.has_rival):
        return None
    costs["This plan"] = plan.cost or 0
    most = max(costs.values()) or 1
    return doc.Bars([(name, _cost(plan, cost), cost / most) for name, cost in costs.items()])


def _saving(plan: Plan) -> str:
    if not plan.has_rival:
        return ""
    text = "With the same number of votes on every task, a plain majority " + (
        f"would cost {_cost(plan, plan.fixed.cost)}."
        if plan.fixed
        else f"does not get there with up to {_votes(plan.most_votes_per_task)}."
    )
    if weighed := plan.weighed_fixed:
        models = " and the models' answers" * any(p.role == "model" for p in plan.split or ())
        text += f" Weighing those votes{models} makes it {_cost(plan, weighed.cost)}."
        if plan.policy != weighed.policy and (saving := plan.saving_over_weighed_fixed) is not None:
            effect = f"saves {share(saving)} of" if saving >= 0 else f"adds {share(-saving)} to"
            text += f" Choosing which tasks get votes {effect} that."
    return text


def _split(plan: Plan) -> doc.ResultTable | None:
    rows = [
        (pool.name, pool.role, whole(pool.answers), _cost(plan, pool.cost), part)
        for pool in plan.split or ()
        for part in [share(pool.cost / plan.cost) if plan.cost else ""]
    ]
    header = ("Source", "Role", "Answers", "Cost", "Share")
    return doc.ResultTable(header, rows, left=2) if rows[1:] else None


def _pilot(plan: Plan) -> str:
    if not (pilot := plan.pilot):
        return ""
    text = (
        f"The pilot has {_votes(pilot.votes_per_task)} and "
        f"{count(pilot.truths, 'truth') if pilot.truths else 'no truth'}. All its votes give an "
        f"{plan.measure} of {percent(pilot.ceiling)}, and the forecast is held to that, "
        "though a job may do better."
    )
    if abs(pilot.simulated - pilot.replayed) > _MISFIT:
        text += (
            f" At this budget a replay of it reaches {percent(pilot.replayed)}, and a simulation "
            f"of it {percent(pilot.simulated)}. The forecast starts from the replay."
        )
    return text


def _check(plan: Plan) -> str:
    met, runs = plan.successes
    text = f"The plan was tried once, on {runs} fresh runs, and reached {_target(plan)} in {met}"
    text += ", with the pilot's error." if plan.pilot else ". The scenario is taken as exact."
    if plan.simulated_tasks < plan.tasks:
        text += f" Each run had {plan.simulated_tasks:,} tasks, and was scaled up."
    return text


def _truths(plan: Plan) -> str:
    pilot = plan.pilot
    if not (pilot and pilot.truths and pilot.truths_needed):
        return ""
    aim = "bring the promise within 4 points of the forecast"
    return (
        f"The pilot is too small: it has {count(pilot.truths, 'truth')}. About "
        f"{pilot.truths_needed:,} would "
        f"{aim if plan.reachable else 'show the target, if they bear these out'}."
    )


def _tried(plan: Plan) -> doc.ResultTable:
    header = ("Searched", "Votes per task", "Cost", "Forecast", "Promise")
    rows = [
        (
            *(way.policy, f"{way.votes_per_task:.3g}", _cost(plan, way.cost)),
            *(percent(way.accuracy), percent(way.at_least), *[_time(way.hours)] * plan.timed),
            _why_not(plan, way),
        )
        for way in plan.tried
    ]
    return doc.ResultTable((*header, *["Time"] * plan.timed, ""), rows, remarks=True)


def _why_not(plan: Plan, way: TriedWay) -> str:
    if way.policy == plan.policy:
        return "this plan"
    if way.verdict == "too_slow":
        return "may miss the deadline"
    if plan.question == "budget":
        return "no clear gain"
    if way.verdict == "meets":
        return "no clear saving"
    if plan.measure == "agreement":
        return "accuracy unknown"
    if way.at_least < (plan.target_accuracy or 0):
        return f"cannot promise {_target(plan)}"
    return "behind on the same seeds"


def _next_step(plan: Plan) -> str:
    policy = "" if plan.policy == "auto" else f" --policy {shlex.quote(plan.policy or '')}"
    if rounds := plan.rounds:
        sizes = f"{'rounds' if rounds[1:] else 'one round'} of {listing([*map(whole, rounds)])}"
        return f"Run the job with adaptive-crowd next{policy}, in {sizes} votes."
    return (
        "This job was planned vote by vote, as a Campaign runs it. Rounds of "
        f"adaptive-crowd next{policy} will do a little worse."
    )


def _limits(plan: Plan) -> doc.Section:
    like = "of the pilot" if plan.includes_pilot_error else "in the scenario"
    limits = [
        *plan.warnings,
        f"This is a forecast, for tasks, instructions and pay like those {like}. Only an expert's "
        "audit of the finished labels can prove their accuracy.",
    ]
    if plan.timed:
        limits.append(
            "Times have not been checked against real jobs, and leave out the pauses between "
            "rounds."
        )
    units = "Money is in the currency of the price of a vote, with the platform's fee. "
    made = units * ("price" not in plan.unknown) + "Made with adaptive-crowd."
    blocks: doc.Blocks = [doc.Bullets(limits, cautions=True), made]
    return doc.Section("What is not promised", blocks, footer=True)


def _target(plan: Plan) -> str:
    return percent(plan.target_accuracy or 0)


def _promise(plan: Plan) -> str:
    return f"at least {percent(plan.accuracy_at_least or plan.agreement_at_least or 0)}"


def _lead(text: str) -> doc.Text:
    return doc.Text(text, "lead")


def _cost(plan: Plan, amount: float | None) -> str:
    if "price" not in plan.unknown:
        return money(amount or 0)
    way = plan.tried[0]  # a fee makes a vote cost more than 1
    return count((amount or 0) * way.votes_per_task * plan.tasks / way.budget, "vote")


def _votes(per_task: float | None) -> str:
    return f"{per_task:.3g} vote{'s' * (per_task != 1)} per task"


def _time(hours: float | None) -> str:
    return duration((hours or 0) * 3600)
