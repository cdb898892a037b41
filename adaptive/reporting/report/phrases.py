"""How a report speaks of policies, settings and spends, and of the differences between them."""

import re
from collections.abc import Callable
from math import inf, isclose

from adaptive.reporting import words
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import ComparisonDesign, Setup
from adaptive.reporting.statistics.choice import Recommendation
from adaptive.reporting.statistics.costs import TargetCost
from adaptive.reporting.statistics.paired import EQUAL_SPEND, Contest, Difference, widest_margin
from adaptive.theory.intervals import Interval

POLICY_LINES = {
    "auto": "Learns whom to trust, and buys the answer that is worth most for its price.",
    "fixed": "Buys the same number of votes for every task, as most platforms do.",
    "quorum": "Buys votes on a task until enough of them match.",
    "lead": "Buys votes on a task until one label is far enough ahead.",
    "dynamic-overlap": "Buys votes on a task until its label is likely enough to be right.",
    "entropy": "Gives the next vote to the task that is most in doubt.",
    "opt-kg": "Gives the next vote to the task where one answer could help most.",
    "threshold": "Keeps a model's confident labels, and asks an expert about the others.",
    "static": "Hands out tasks in batches, with the same number of workers for each.",
    "delta": "Hands out tasks in batches, and drops each task once its answer is clear.",
    "interleave": "Labels in batches, checks weak labels cheaply, and pays more where that fails.",
    "pac-baseline": "Labels a sample by majority, and trains a classifier on it.",
    "pac-interleave": "Trains classifiers as it labels, and spends most where they go wrong.",
}
_COPY = re.compile(r" \(copy \d+\)$")


def original(label: str) -> str:
    """The label as `--policy` takes it."""
    return _COPY.sub("", label)


def policy_line(setup: Setup) -> str:
    """What a run's policy does, in one plain line."""
    if (label := original(setup.label)) != setup.label:
        return f"The same as {label} on other seeds, to show what chance alone does."
    base = setup.policy or label
    if base not in POLICY_LINES:
        return "Your own policy, " + ("a plug-in." if base == label else f"the plug-in {base}.")
    if base == label:
        return POLICY_LINES[base]
    variants = setup.scenario.get("policies") if isinstance(setup.scenario, dict) else None
    changes = {k: v for k, v in (variants or {}).get(label, {}).items() if k != "base"}
    given = f", with {words.sweep(changes)}" if changes else ""
    return f"A variant of {base}{given}. {POLICY_LINES[base]}"


def spend_style(results: Results) -> Callable[[float], str]:
    """Writes a spend: as money, or in votes where no price was given."""
    return words.money if results.priced else _in_votes


def amount(results: Results) -> Callable[[float], str]:
    """As `spend_style`, for a place where nothing else gives the unit."""
    return (lambda spend: f"{words.money(spend)} in your currency") if results.priced else _in_votes


def _in_votes(amount: float) -> str:
    number = words.whole(amount) if amount >= 100 else f"{amount:.3g}"
    return f"{number} vote{'' if number == '1' else 's'}"


def spend_title(results: Results, what: str = "Spend") -> str:
    """The title of an axis of money, with its unit."""
    return f"{what} ({'your currency, fees included' if results.priced else 'votes'})"


def heading(setting: Setting) -> str:
    """A setting's budget and sweep point, as the title of a group of rows."""
    budget = "No budget but time" if _only_time(setting) else f"Budget: {setting.limit}"
    return " · ".join(filter(None, (budget, words.sweep(setting.sweep))))


def _only_time(setting: Setting) -> bool:
    return setting.limit.order == inf and setting.runs[0].setup.has_team


def conditions(setting: Setting | Setup) -> str:
    """A setting's budget and sweep point, as a phrase that follows a verb."""
    if setting.limit.order == inf:
        return f"with {words.sweep(setting.sweep) or 'no budget'}"
    phrase = f"at a budget of {setting.limit}"
    return f"{phrase} with {words.sweep(setting.sweep)}" if setting.sweep else phrase


def purchase(setting: Setting, results: Results) -> str:
    """What a setting spent, on how many votes and in what time, as a phrase with its verb."""
    spent, votes = setting.spent.mean or 0, setting.votes.mean or 0
    if results.priced:
        text = f"spent {amount(results)(spent)} on {words.count(votes, 'vote')}"
    else:
        text = f"bought {words.count(votes, 'vote')}"
        if round(spent) != round(votes):  # experts, models or checks have prices of their own
            text += f" and spent the price of {words.whole(spent)} ordinary ones"
    return text + (f" in {words.duration(setting.hours.mean * 3600)}" if setting.hours.mean else "")


def shown_run(results: Results) -> str:
    """Which of a comparison's runs a vote-level chart shows; empty when there is no choice."""
    setting = results.featured()[0]
    if len(results.featured()) < len(results.settings):
        return f"Shown for one run of each policy {conditions(setting)}."
    return "Shown for one replication of each policy." if len(setting.runs) > 1 else ""


def pooled(results: Results) -> str:
    """For a chart that counts the labels of several questions together."""
    if not results.questions:
        return ""
    return (
        f"All {len(results.questions):,} questions are together, so a task counts once for each. "
    )


def span(figure: Interval, style: Callable[[float], str]) -> str:
    """An interval in words; empty when there is none."""
    if figure.low is None or figure.high is None:
        return ""
    return f"{style(figure.low)} to {style(figure.high)}"


def level(design: ComparisonDesign) -> str:
    """The comparison's level of confidence, such as 95%."""
    return f"{design.level * 100:g}%"


def lead_span(lead: Difference) -> str:
    """A lead's interval, without its unit; empty when there is none."""
    return " to ".join(map(lead.first.criterion.gap, lead.interval or ()))


def _open_span(figure: Interval, style: Callable[[float], str]) -> str:
    if figure.high is None:
        return "" if figure.low is None else f"{style(figure.low)} or more"
    if figure.low is None:
        return f"{style(figure.high)} or less"
    return "" if style(figure.low) == style(figure.high) else span(figure, style)


def _bounded(bound: str, figure: Interval, style: Callable[[float], str], lead: str = "") -> str:
    interval = _open_span(figure, style)
    ends = [end for end in (figure.low, figure.high) if end is not None]
    if bound != "about" and all(isclose(e, figure.mean or 0, rel_tol=EQUAL_SPEND) for e in ends):
        interval = ""  # it would only repeat the bound
    return f"{bound} {style(figure.mean or 0)}" + (f" ({lead}{interval})" if interval else "")


def evidence(contest: Contest, results: Results) -> list[str]:
    """How far ahead the leader is, how sure that is, and what to do about a tie."""
    design, write = results.design, spend_style(results)
    if not contest.leads:
        return ["The policies share no seeds, so their differences cannot be judged."]

    def lead(d: Difference) -> str:
        text = f"{d.other.policy} by {results.criterion.gap(d.mean)} {results.criterion.unit}"
        if d.interval:
            text += f" ({level(design)} interval {lead_span(d)})"
        return text

    nearest, *rest = contest.leads
    shown = [nearest, *(d for d in rest if d.other.policy == "fixed")]
    sentences = [f"On the same seeds it led {words.listing([lead(d) for d in shown])}."]
    if nearest.pairs < 2:
        return [*sentences, "A single replication cannot show how much of a difference is chance."]
    if contest.clear:
        allowed = f", allowing for {nearest.family:,} comparisons" if nearest.family > 1 else ""
        return [*sentences, f"It beat every other policy with {level(design)} confidence{allowed}."]
    tied = words.listing([setting.policy for setting in contest.contenders])
    advice = f"{contest.leader.policy} is the best guess"
    cheapest = min(contest.contenders, key=lambda setting: setting.spent.mean or 0)
    if any(d.other is cheapest and not d.equal_spend for d in contest.leads):
        advice = f"{cheapest.policy} spent least, {write(cheapest.spent.mean or 0)}"
    sentences.append(f"These runs cannot separate {tied}; of those, {advice}.")
    if more := contest.more_needed:
        sentences.append(
            f"If the gaps hold, about {words.count(more, 'more replication')} would settle it "
            f"(--replications {nearest.pairs + more})."
        )
    else:
        sentences.append("The gap is too small for more replications to be likely to settle it.")
    return sentences


def price(costs: list[TargetCost], results: Results) -> list[str]:
    """The cheapest way to the target, among the costs at one point of the sweep."""
    if not costs:
        return []
    best, lead = costs[0], f"{level(results.design)} interval "
    goal = results.basis.described(best.target)
    if not results.design.target:
        goal += f", which {best.baseline} gets at its largest budget"
    if best.sweep:
        goal += f", with {words.sweep(best.sweep)}"
    if best.bound == "more than":
        return [f"No budget was enough for {goal}. Add a larger one."]
    verb = "was" if all(map(best.clearly_below, costs[1:])) else "looked"
    text = f"To reach {goal}, {best.policy} {verb} cheapest, at a spend of "
    text += target_spend(best, results, lead)
    if saved := saving(best, lead):
        text += f". Spending just that would be a saving over {best.baseline} of {saved}"
    return [f"{text}. {_narrowing(best)}".rstrip()]


def advised_saving(choice: Recommendation, results: Results) -> str:
    """Why the first screen's saving is not that of a spend which just meets the target."""
    if not (choice.cost and (saved := choice.saving)):
        return ""
    outcome = f"saves {'at least' if saved.at_least else 'about'} {words.share(saved.share)}"
    if saved.share < 0:
        outcome = f"costs {words.share(-saved.share)} more than {saved.baseline} needs"
    spent = spend_style(results)(choice.setting.spent.mean or 0)
    return (
        f"The advice is a budget that was run: there {choice.setting.policy} spends {spent}, "
        f"which {outcome}."
    )


def _narrowing(cost: TargetCost) -> str:
    """What keeps a cost's interval wide."""
    if cost.bound == "at most":
        return "Add a smaller budget to find how much less."
    if cost.replications < 2:
        return "It is an estimate from one replication, and has no interval."
    if cost.short is None or cost.enough is None:
        return "The interval runs past the budgets tried: add replications, or more budgets."
    less, more = (cost.curve[i].limit for i in (cost.short, cost.enough))
    remedy = "budgets between them" if cost.enough - cost.short == 1 else "replications"
    return f"A budget of {less} is too small, and {more} is enough. To narrow that, add {remedy}."


def cautions(results: Results, contests: list[Contest]) -> list[str]:
    """What weakens a comparison: missing runs, wide intervals and unequal spends."""
    design, write, notes = results.design, spend_style(results), [*results.design.warnings]
    if results.missing:
        notes.append(
            f"Planned runs are missing: {results.missing:,} of {design.runs:,}. "
            "Run the same command again to finish them."
        )
    if design.precision and design.precision < (widest := widest_margin(contests)) < inf:
        gap, unit = results.criterion.gap, results.criterion.unit
        notes.append(
            f"The precision asked for, ±{gap(design.precision)} {unit}, was not reached: the "
            f"widest interval is ±{gap(widest)}. Run it again with a higher --max-replications."
        )
    unequal = [d for contest in contests for d in contest.differences if not d.equal_spend]
    if unequal:
        d = max(unequal, key=lambda d: abs((d.first.spent.mean or 0) - (d.other.spent.mean or 0)))
        spends = (f"{s.policy} spent {write(s.spent.mean or 0)}" for s in (d.first, d.other))
        where = f"{conditions(d.first)}, " * bool(d.first.sweep or not _only_time(d.first))
        equal = "The staff were the same" if _only_time(d.first) else "Budgets were equal"
        notes.append(
            f"{equal}, but spends were not: {where}"
            f"{' and '.join(spends)}. Weigh each difference against what was spent."
        )
    return notes


def target_spend(cost: TargetCost, results: Results, lead: str = "") -> str:
    """What it takes to reach the target. `lead` opens the bracket that holds its interval."""
    return _bounded(cost.bound, cost.cost, spend_style(results), lead)


def saving(cost: TargetCost, lead: str = "") -> str:
    """The share of the baseline's cost that is saved; empty if that cannot be said."""
    return _bounded(cost.saving_bound, cost.saving, words.share, lead) if cost.saving_bound else ""
