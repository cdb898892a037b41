"""The headline, the evidence and the cautions that open a report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from adaptive.reporting import words
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.report import phrases, verdicts
from adaptive.reporting.statistics.choice import Recommendation, best_of, recommend
from adaptive.reporting.statistics.costs import TargetCost, costs_to_target
from adaptive.reporting.statistics.paired import Contest, find_contests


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
        sentences += verdicts.evidence(contest, results)
    here = [cost for cost in costs_to_target(results) if cost.sweep == best.sweep]
    if choice.cost:
        # One item holds all about the featured budget, lest a tie there read as a tie on cost.
        prices = verdicts.price([choice.cost, *choice.rivals], results)
        sentences = [*prices, *_runner_up(choice.rivals, results), " ".join(sentences)]
    elif len(results.budgets) > 1:
        sentences += verdicts.price(here, results)
    if len(featured) < len(results.settings):
        sentences.append(_elsewhere(contests, contest))
    cautions = verdicts.cautions(results, contests) + _cautions(results)
    headline = ("Incomplete. " if results.missing else "") + _headline(choice, results)
    return Conclusion(headline, sentences, cautions)


def _headline(choice: Recommendation, results: Results) -> str:
    best, cost = choice.setting, choice.cost
    plan = best.policy
    if best.votes_per_task is not None:
        plan += f" at {words.budget(best.votes_per_task)}"
    if cost:
        goal = f"{words.percent(cost.target)} {results.measure}"
        if cost.bound == "more than":
            return f"No policy reached {goal}: {plan} came closest"
        if choice.clear or (not choice.rivals and cost.enough is not None):
            return f"Use {plan} to reach {goal}"
        doubt = "No clear winner on cost: " if choice.rivals else ""
        return f"{doubt}{plan} is the best guess for {goal}"
    spend = phrases.amount(results)(best.spent.mean or 0)
    if best.score.mean is None:
        bought = f"{best.policy} bought {words.count(best.votes.mean or 0, 'vote')}"
        return f"{bought} for {spend}" if results.priced else bought
    score = f"{words.percent(best.score.mean)} {results.measure}"
    if choice.clear:
        return f"Use {plan} for {score}"
    if choice.contest:
        return f"No clear winner: {plan} is the best guess, with {score}"
    return f"{best.policy} reached {score} for {spend}{' before its log ends' * best.partial}"


def _runner_up(rivals: list[TargetCost], results: Results) -> list[str]:
    write = phrases.cost(results)
    return [
        f"The next cheapest was {cost.policy}, "
        f"at a spend of {cost.bound} {write(cost.cost.mean or 0)}."
        for cost in rivals[:1]
        if cost.bound != "more than"
    ]


def _outcome(setting: Setting, results: Results) -> str:
    text = f"{setting.policy} {phrases.purchase(setting, results)}"
    if setting.score.mean is not None:
        text += f" and reached {words.percent(setting.score.mean)} {results.measure}"
    if interval := phrases.span(setting.score, words.percent):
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
    cautions += [text for run in runs for text in _outside_the_plan(run, phrases.cost(results))]
    if results.measure == "agreement":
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
