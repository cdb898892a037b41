"""Differences between policies, and their costs to a target, in words."""

from collections.abc import Callable
from math import inf, isclose

from adaptive.reporting import words
from adaptive.reporting.logs.results import Results
from adaptive.reporting.logs.runs import ComparisonDesign
from adaptive.reporting.report import phrases
from adaptive.reporting.statistics.costs import TargetCost
from adaptive.reporting.statistics.paired import EQUAL_SPEND, Contest, Difference, widest_margin
from adaptive.theory.intervals import Interval


def level(design: ComparisonDesign) -> str:
    """The comparison's level of confidence, such as 95%."""
    return f"{design.level * 100:g}%"


def points(share: float) -> str:
    """A difference between shares, in percentage points."""
    return f"{share * 100:.2f}"


def _span(figure: Interval, style: Callable[[float], str]) -> str:
    if figure.high is None:
        return "" if figure.low is None else f"{style(figure.low)} or more"
    if figure.low is None:
        return f"{style(figure.high)} or less"
    return "" if style(figure.low) == style(figure.high) else phrases.span(figure, style)


def _amount(bound: str, figure: Interval, style: Callable[[float], str], lead: str = "") -> str:
    span = _span(figure, style)
    ends = [end for end in (figure.low, figure.high) if end is not None]
    if bound != "about" and all(isclose(e, figure.mean or 0, rel_tol=EQUAL_SPEND) for e in ends):
        span = ""  # it would only repeat the bound
    return f"{bound} {style(figure.mean or 0)}" + (f" ({lead}{span})" if span else "")


def evidence(contest: Contest, results: Results) -> list[str]:
    """How far ahead the leader is, how sure that is, and what to do about a tie."""
    design, write = results.design, phrases.cost(results)
    if not contest.leads:
        return ["The policies share no seeds, so their differences cannot be judged."]

    def lead(d: Difference) -> str:
        text = f"{d.other.policy} by {points(d.mean)} points"
        if d.interval:
            text += f" ({level(design)} interval {' to '.join(map(points, d.interval))})"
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
    goal = f"{words.percent(best.target)} {results.measure}"
    if not results.design.target:
        goal += f", which {best.baseline} gets at its largest budget"
    if best.sweep:
        goal += f", with {words.sweep(best.sweep)}"
    if best.bound == "more than":
        return [f"No budget was enough for {goal}. Add a larger one."]
    verb = "was" if all(map(best.clearly_below, costs[1:])) else "looked"
    text = f"To reach {goal}, {best.policy} {verb} cheapest, at a spend of "
    text += spend(best, results, lead)
    if saved := saving(best, lead):
        text += f", a saving over {best.baseline} of {saved}"
    return [f"{text}. {_narrowing(best)}".rstrip()]


def _narrowing(cost: TargetCost) -> str:
    """What keeps a cost's interval wide."""
    if cost.bound == "at most":
        return "Add a smaller budget to find how much less."
    if cost.replications < 2:
        return "It is an estimate from one replication, and has no interval."
    if cost.short is None or cost.enough is None:
        return "The interval runs past the budgets tried: add replications, or more budgets."
    less, more = (words.budget(cost.curve[i].votes_per_task) for i in (cost.short, cost.enough))
    remedy = "budgets between them" if cost.enough - cost.short == 1 else "replications"
    return f"A budget of {less} is too small, and {more} is enough. To narrow that, add {remedy}."


def cautions(results: Results, contests: list[Contest]) -> list[str]:
    """What weakens a comparison: missing runs, wide intervals and unequal spends."""
    design, write, notes = results.design, phrases.cost(results), []
    if results.missing:
        notes.append(
            f"Planned runs are missing: {results.missing:,} of {design.runs:,}. "
            "Run the same command again to finish them."
        )
    if design.precision and design.precision < (widest := widest_margin(contests)) < inf:
        notes.append(
            f"The precision asked for, ±{points(design.precision)} points, was not reached: the "
            f"widest interval is ±{points(widest)}. Run it again with a higher --max-replications."
        )
    unequal = [d for contest in contests for d in contest.differences if not d.equal_spend]
    if unequal:
        d = max(unequal, key=lambda d: abs((d.first.spent.mean or 0) - (d.other.spent.mean or 0)))
        spends = (f"{s.policy} spent {write(s.spent.mean or 0)}" for s in (d.first, d.other))
        notes.append(
            f"Budgets were equal, but spends were not: {phrases.conditions(d.first)}, "
            f"{' and '.join(spends)}. Weigh each difference against what was spent."
        )
    return notes


def spend(cost: TargetCost, results: Results, lead: str = "") -> str:
    """What it takes to reach the target. `lead` opens the bracket that holds its interval."""
    return _amount(cost.bound, cost.cost, phrases.cost(results), lead)


def saving(cost: TargetCost, lead: str = "") -> str:
    """The share of the baseline's cost that is saved; empty if that cannot be said."""
    return _amount(cost.saving_bound, cost.saving, words.share, lead) if cost.saving_bound else ""
