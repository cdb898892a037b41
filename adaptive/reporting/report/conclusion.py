"""The answer that opens a report: its headline, what to set, the evidence and the cautions."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import inf
from operator import attrgetter

from adaptive.reporting import words
from adaptive.reporting.document import Card
from adaptive.reporting.logs.criteria import P95
from adaptive.reporting.logs.results import Results, Setting, column_name
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.report import phrases
from adaptive.reporting.report.sweep import among_values
from adaptive.reporting.report.tables import headline_figures
from adaptive.reporting.statistics.choice import Recommendation, Saving, best_of, recommend
from adaptive.reporting.statistics.costs import TargetCost, costs_to_target
from adaptive.reporting.statistics.paired import Contest, difference, find_contests


@dataclass(frozen=True)
class Conclusion:
    """A report's answer in one line, the evidence for it, and what qualifies it."""

    headline: str
    sentences: list[str]
    cautions: list[str]


def conclude(results: Results) -> Conclusion:
    """Say which setting to use, and why."""
    choice = recommend(results)
    featured = results.cell_of(choice.setting)
    best, contests = best_of(featured), find_contests(results)
    contest = next((c for c in contests if c.leader is best), None)
    where = phrases.conditions(best)
    sentences = [f"{where[0].upper()}{where[1:]}, {_outcome(best, results)}."]
    if contest:
        sentences += phrases.evidence(contest, results)
    here = [cost for cost in costs_to_target(results) if cost.sweep == best.sweep]
    if choice.cost:
        # One item holds all about the featured budget, lest a tie there read as a tie on cost.
        prices = phrases.price([choice.cost, *choice.rivals], results)
        if choice.saving and prices:
            prices[0] += f" {phrases.advised_saving(choice, results)}"
        sentences = [*prices, *_runner_up(choice.rivals, results), " ".join(sentences)]
    elif len(results.budgets) > 1:
        sentences += phrases.price(here, results)
    if len(featured) < len(results.settings):
        sentences.append(_elsewhere(contests, contest))
    cautions = phrases.cautions(results, contests) + _cautions(results)
    cautions += _given_up(choice.setting, featured, results)
    headline = ("Incomplete. " if results.missing else "") + _headline(choice, results)
    return Conclusion(headline, sentences, cautions)


def _headline(choice: Recommendation, results: Results) -> str:
    best, cost = choice.setting, choice.cost
    plan = best.policy
    if best.limit.order < inf:
        plan += f" at {best.limit}"
    value = f" with {words.sweep(best.sweep)}" * bool(choice.others)
    plan += value
    if cost:
        goal = f"{words.percent(cost.target)} {results.measure}"
        if cost.bound == "more than":
            return f"No policy reached {goal}: {plan} came closest"
        if choice.clear or (not choice.rivals and cost.enough is not None):
            return f"Use {plan} to reach {goal}"
        doubt = "No clear winner on cost: " if choice.rivals else ""
        return f"{doubt}{plan} is the best guess for {goal}"
    spend = phrases.amount(results)(best.spent.mean or 0)
    if best.result.mean is None:
        bought = f"{best.policy} bought {words.count(best.votes.mean or 0, 'vote')}"
        return f"{bought} for {spend}" if results.priced else bought
    score = results.criterion.described(best.result.mean)
    if choice.clear:
        return f"Use {plan} for {score}"
    if choice.contest:
        return f"No clear winner: {plan} is the best guess, with {score}"
    return (
        f"{best.policy}{value} reached {score} for {spend}{' before its log ends' * best.partial}"
    )


def _runner_up(rivals: list[TargetCost], results: Results) -> list[str]:
    write = phrases.spend_style(results)
    return [
        f"The next cheapest was {cost.policy}, "
        f"at a spend of {cost.bound} {write(cost.cost.mean or 0)}."
        for cost in rivals[:1]
        if cost.bound != "more than"
    ]


def _outcome(setting: Setting, results: Results) -> str:
    text = f"{setting.policy} {phrases.purchase(setting, results)}"
    if setting.result.mean is not None:
        text += f" and reached {results.criterion.described(setting.result.mean)}"
    if interval := results.criterion.span(setting.result):
        text += f" (95% interval {interval}, over {len(setting.counted)} replications)"
    return text


def _elsewhere(contests: list[Contest], featured: Contest | None) -> str:
    """Whether the order at the featured budget holds at the other budgets and sweep points."""
    if featured is None or len(contests) < 2:
        return "The table has every setting."
    policy = featured.leader.policy
    lost = [
        contest
        for contest in contests
        if any(d.other.policy == policy and d.mean > 0 for d in contest.leads)
    ]
    if not lost:
        return f"At no other setting was a policy ahead of {policy} on average."
    other = max(lost, key=lambda contest: contest.clear)
    doubt = "" if other.clear else ", though not clearly"
    where = phrases.conditions(other.leader)
    return f"The order varies: {other.leader.policy} came first {where}{doubt}."


def _outside_the_plan(run: LoggedRun, write: Callable[[float], str]) -> Iterator[str]:
    changes, budget = run.changes, write(run.setup.budget or 0)
    if changes.unasked:
        if run.overrun:
            yield f"The job overran its budget of {budget} by {write(run.overrun)}."
        yield (
            f"{words.count(changes.unasked, 'answer')} came late or unasked, "
            f"and cost {write(changes.unasked_cost)}."
        )
    if changes.topped_up:
        yield f"The budget was topped up by {write(changes.topped_up)}, to {budget}."
    if changes.edited or changes.deleted:
        yield (
            f"Votes were amended: {words.count(changes.edited, 'edit')} and "
            f"{words.count(changes.deleted, 'deletion')}. Their money stays spent."
        )
    for name in changes.classes:
        yield f"The class {name} was added during the job, so earlier votes could not choose it."


def _cautions(results: Results) -> list[str]:
    runs = [run for setting in results.settings for run in setting.counted]
    worst = max(runs, key=lambda run: run.summary.get("majority_wrong_share", 0))
    cautions = [str(warning) for warning in worst.summary.get("warnings", ())]
    cautions += [
        text for run in runs for text in _outside_the_plan(run, phrases.spend_style(results))
    ]
    if results.measure == "agreement" and any(q.values for q in results.setup.rubric):
        cautions.append(
            "No truth was given, so labels and scores are measured against all the recorded votes, "
            "including those that a policy bought. That flatters a plain mean, the more so as it "
            "nears the whole recording."
        )
    elif results.measure == "agreement":
        cautions.append(
            "No truth was given. Agreement is the share of labels that match the majority of all "
            "recorded votes, and that majority can be wrong."
        )
    scored, tasks_in_all = worst.summary.get("scored_tasks") or 0, worst.outcome.tasks
    if results.measure == "accuracy" and 0 < scored < tasks_in_all:
        cautions.append(
            f"Accuracy is measured on the {scored:,} of {tasks_in_all:,} tasks whose truth is "
            "known. Spend covers them all."
        )
    if results.setup.source_kind == "replay" and len(runs) > len(results.settings):
        cautions.append("Intervals cover the order of the recorded votes, not a new crowd.")
    for reason, text in (
        ("deadline", "stopped at the deadline"),
        ("no_eligible_workers", "ran out of eligible workers"),
    ):
        if stopped := sum(run.stop_reason == reason for run in runs):
            subject = f"{stopped} of {len(runs)} runs" if len(runs) > 1 else "The run"
            cautions.append(f"{subject} {text}.")
    # A learning job is scored on fresh examples, and leaves most of its tasks alone on purpose.
    runs = [run for run in runs if "learning" not in run.summary]
    counted = f", and still count in {results.measure}" if worst.outcome.score is not None else ""
    for tasks, text in (
        (attrgetter("tasks_without_votes"), f"got no vote{counted}"),
        (attrgetter("tasks_exhausted"), "ran out of votes to buy"),
    ):
        if any(map(tasks, runs)):
            worst = max(runs, key=tasks)
            where = f"{worst.setup.label} {phrases.conditions(worst.setup)}"
            lead = f"In the worst case, {where}, " if len(runs) > 1 else ""
            cautions.append(f"{lead}{words.whole(tasks(worst))} of the tasks {text}.")
    return cautions


def _given_up(advised: Setting, rivals: list[Setting], results: Results) -> Iterator[str]:
    """Where the advised policy is clearly behind another on a figure that was not compared."""
    for criterion in headline_figures(results)[1:]:
        own, *others = (replace(s, criterion=criterion) for s in (advised, *rivals))
        best = best_of(others)
        lead = difference(best, own, results.design, max(len(rivals) - 1, 1))
        if lead and lead.clear:
            theirs, mine = (criterion.described(s.result.mean or 0) for s in (best, own))
            yield (
                f"{advised.policy} has {mine}, where {best.policy} has {theirs}. To compare on "
                f"that, give --measure {column_name(criterion)}."
            )


def advise(choice: Recommendation, results: Results) -> list[Card]:
    """What to set, what that buys and saves, and how sure it is."""
    sureness = _on_cost(choice, results) if choice.cost else _on_score(choice, results)
    saved = [_saved(choice.saving, results)] if choice.saving else []
    return [_setting(choice.setting, results), _bought(choice, results), *saved, sureness]


def _saved(saving: Saving, results: Results) -> Card:
    goal = results.basis.described(saving.score)
    text = (
        f"To reach {goal}, {saving.baseline} needs {'more than' if saving.at_least else 'about'} "
        f"{phrases.amount(results)(saving.instead)}."
    )
    if saving.share < 0:
        figure = f"Nothing: it costs {words.share(-saving.share)} more"
    else:
        figure = f"{'At least' if saving.at_least else 'About'} {words.share(saving.share)}"
    return Card("What that saves", figure, text)


def _setting(setting: Setting, results: Results) -> Card:
    run = setting.counted[0]
    setup, flags = run.setup, ["--policy", phrases.original(setting.policy)]
    if isinstance(setup.scenario, dict) and setup.scenario.get("estimator"):
        flags += ["--estimator", str(setup.scenario["estimator"])]
    text = str(setting.limit)
    if setting.votes_per_task and run.outcome.tasks and not run.partial:
        text += f" on {words.count(run.outcome.tasks, 'task')}"
    if setup.has_team:
        stated = zip(("--votes-per-task", "--budget"), setting.limit, strict=True)
        flags += [word for flag, n in stated if n is not None for word in (flag, f"{n:.12g}")]
        text = text if setting.limit.order < inf else "the staff's time"
    elif setup.budget is not None:
        flags += ["--budget", f"{setup.budget:.12g}"]
        total = phrases.amount(results)(setup.budget)
        text = (
            f"{total}, fees included: the price of {text}" if results.priced else f"{total}: {text}"
        )
    if setting.sweep:
        text += f", with {words.sweep(setting.sweep)}"
    for key, value in sorted(setting.sweep.items()):
        flags += ["--set", f"{key}={words.toml(value)}"] * (key != "estimator")  # it has a flag
    title = "What to set" if len(results.settings) > 1 else "What was set"
    return Card(title, shlex.join(flags), f"The budget is {text}.", typed=True)


def _bought(choice: Recommendation, results: Results) -> Card:
    setting = choice.setting
    title = "What that buys" if len(results.settings) > 1 else "What it bought"
    bought = f"It {phrases.purchase(setting, results)}{' before its log ends' * setting.partial}."
    criterion = results.criterion
    if setting.result.mean is None:
        return Card(title, words.count(setting.votes.mean or 0, "vote"), bought)
    sentences = [bought]
    # A buyer runs the job once, so the spread of single runs matters more than the mean's.
    scores = sorted(v for run in setting.counted if (v := run.figure(criterion)) is not None)
    if len(scores) > 1:
        ends = " to ".join(dict.fromkeys(map(criterion.text, (scores[0], scores[-1]))))
        sentences = [f"The mean of {len(scores)} runs, which gave {ends}.", bought]
    also = dict.fromkeys([*headline_figures(results), *[P95] * results.is_service])
    values = ((c, setting.figure(c).mean) for c in also if c != criterion)
    if others := [c.described(value) for c, value in values if value is not None]:
        sentences.append(f"It had {words.listing(others)}.")
    if choice.baseline and choice.baseline.result.mean is not None:
        score = choice.baseline.result.mean
        gets = criterion.described(score) if others else criterion.text(score)
        sentences.append(f"On the same budget, {choice.baseline.policy} gets {gets}.")
    figure = criterion.described(setting.result.mean)
    return Card(title, figure[0].upper() + figure[1:], " ".join(sentences))


def _on_cost(choice: Recommendation, results: Results) -> Card:
    assert choice.cost
    cost, level = choice.cost, f"{phrases.level(results.design)} confidence"
    if cost.bound == "more than":
        text = f"This came closest to {words.percent(cost.target)}. Compare at larger budgets."
        return _sure("Short of the target", text, choice)
    if cost.replications < 2:
        return _one_run(choice)
    if cost.enough is None:
        figure = "It may fall short"
        text = "The average met the target, but that could be chance. Try a larger budget too."
    else:
        figure = "Clearly the cheapest" if choice.rivals else "Clearly enough"
        text = f"With {level}, this budget meets the target on average"
        text += ", and no other policy here does so for less." if choice.clear else "."
    if tied := [rival.policy for rival in choice.rivals if not cost.clearly_below(rival)]:
        figure = figure if cost.enough is None else "Enough, but maybe not the cheapest"
        text += f" These runs cannot separate its cost from that of {words.listing(tied)}."
    return _sure(figure, f"{text} {_less(cost, choice.setting, results)}", choice)


def _less(cost: TargetCost, setting: Setting, results: Results) -> str:
    if setting is cost.curve[0]:
        return "No smaller budget was tried."
    if cost.bound != "about":
        return ""
    return f"About {phrases.amount(results)(cost.cost.mean or 0)} might just do."


def _on_score(choice: Recommendation, results: Results) -> Card:
    setting, contest = choice.setting, choice.contest
    if setting.result.mean is None:
        text = "No right answers were given. To measure the accuracy, use adaptive-crowd audit."
        if setting.partial and results.setup.source_kind != "live":
            text = "The log ends before any label was scored."
        return Card("How sure", "Accuracy not measured", text)
    if len(setting.counted) < 2:
        return _one_run(choice)
    if contest is None or not contest.leads:
        figure = "No rival to judge it by"
        text = f"The mean's 95% interval is {results.criterion.span(setting.result)}."
    elif contest.clear:
        figure = "Clearly the best"
        text = f"At this budget it beat every other policy, with {phrases.level(results.design)}"
        text += " confidence."
    else:
        figure = "A best guess"
        tied = words.listing([s.policy for s in contest.contenders if s is not setting])
        text = f"It led at this budget, but its lead over {tied} could be chance."
        if contest.more_needed:
            text += f" About {words.count(contest.more_needed, 'more replication')} may settle it."
    if len({s.limit for s in results.by_sweep()[0]}) > 1:
        hint = ": give --accuracy to find the one for your target"
        hint *= results.criterion == setting.scored
        text += f" This is the middle budget{hint}."
    return _sure(figure, text, choice)


def _one_run(choice: Recommendation) -> Card:
    text = "Another run may differ. To see by how much, use adaptive-crowd compare"
    return _sure("One run only", f"{text} with several --replications.", choice)


def _sure(figure: str, text: str, choice: Recommendation) -> Card:
    text = f"{text.strip()} {among_values(choice)}".strip()
    leaders = (point.setting for point in choice.others)
    if other := next((s for s in leaders if s.policy != choice.setting.policy), None):
        text += f" With {words.sweep(other.sweep)}, {other.policy} came first."
    return Card("How sure", figure, text.strip())
