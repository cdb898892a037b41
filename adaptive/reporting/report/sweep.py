"""The values of a sweep side by side, each at its own best."""

from math import inf

from adaptive.reporting import words
from adaptive.reporting.document import ResultTable, Section
from adaptive.reporting.logs.criteria import SPENT
from adaptive.reporting.logs.results import Results
from adaptive.reporting.report import phrases
from adaptive.reporting.report.tables import headline_figures
from adaptive.reporting.statistics.choice import Recommendation, SweepPoint, recommend


def sweep_section(results: Results) -> Section | None:
    """What would be advised at each value, with the best first."""
    choice = recommend(results)
    if not choice.others or choice.setting.result.mean is None:
        return None
    level = phrases.level(results.design)
    criterion = results.criterion
    behind = (
        "Behind" if criterion.unit.startswith("in ") else f"{criterion.unit.capitalize()} behind"
    )
    last = "Cost to reach the target" if choice.cost else f"{behind} ({level} interval)"
    shown = [c for c in headline_figures(results) if c != SPENT]
    budgets = results.budgets[0].order < inf  # a team may have none
    header = ["Value", "Policy", *["Budget"] * budgets, *(c.title for c in shown), "Spend", last]
    rows = [
        [
            words.sweep(point.setting.sweep),
            point.setting.policy,
            *[str(point.setting.limit)] * budgets,
            *(c.cell(point.setting.figure(c)).text for c in shown),
            phrases.spend_style(results)(point.setting.spent.mean or 0),
            phrases.target_spend(point.cost, results) if point.cost else _behind(point),
        ]
        for point in (SweepPoint(choice.setting, choice.cost), *choice.others)
    ]
    text = f"Each row is the best choice at its value. {among_values(choice)}"
    return Section(
        "The values compared", [text, ResultTable(header, rows, left=2 + budgets)], "sweep"
    )


def _behind(point: SweepPoint) -> str:
    if not (lead := point.behind):
        return "–"
    interval = phrases.lead_span(lead)
    return lead.first.criterion.gap(lead.mean) + (f" ({interval})" if interval else "")


def among_values(choice: Recommendation) -> str:
    """Whether the advised value clearly beats the others; empty without a sweep."""
    if not choice.others:
        return ""
    best = "cheapest" if choice.cost and choice.cost.bound != "more than" else "best"
    lead = f"Of the {len(choice.others) + 1:,} values swept, the one advised"
    if not (tied := choice.tied_values):
        return f"{lead} was clearly the {best}."
    more = f" and {len(tied) - 1:,} more" * (len(tied) > 1)
    return (
        f"{lead} looked {best}, but these runs cannot separate "
        f"it from {words.sweep(tied[0].sweep)}{more}."
    )
