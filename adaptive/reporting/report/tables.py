"""A comparison's settings side by side: results, leads, costs to a target, and sweeps."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from adaptive.reporting import words
from adaptive.reporting.document import Chart, Item, ResultTable, Section, Text
from adaptive.reporting.logs.criteria import (
    DISTANCES,
    HOURS,
    ON_TIME,
    RMSE,
    SPENT,
    UTILISATION,
    VOTES,
    Criterion,
)
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import Limit
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    Measure,
    Rows,
    chart_section,
    lines,
    policy_legend,
    policy_styles,
)
from adaptive.reporting.statistics.choice import recommend
from adaptive.reporting.statistics.costs import costs_to_target
from adaptive.reporting.statistics.paired import Difference, find_contests

_STOP_REASONS = {
    "finished": "Policy finished",
    "budget": "Budget spent",
    "deadline": "Deadline reached",
    "no_eligible_workers": "No eligible workers",
    "stopped": "Stopped by the buyer",
    "partial": "Log cut off",
}


def headline_figures(results: Results) -> list[Criterion]:
    """What is compared, and what must be weighed against it."""
    shown = (results.criterion, results.basis, *DISTANCES, results.settings[0].scored, ON_TIME)
    return [
        criterion
        for criterion in dict.fromkeys(shown)
        if any(setting.figure(criterion).mean is not None for setting in results.settings)
    ]


def results_section(results: Results) -> Section:
    """Each setting's means, with the best policy first at each budget."""
    columns = {criterion.title: criterion for criterion in headline_figures(results)}
    if results.priced:
        columns["Spend"] = SPENT
    elif any(setting.spent.mean != setting.votes.mean for setting in results.settings):
        columns["Spend in ordinary votes"] = SPENT
    columns["Votes"] = VOTES
    if any(setting.hours.mean for setting in results.settings):
        columns["Hours"] = HOURS

    def figure(setting: Setting, criterion: Criterion) -> Item:
        found = setting.figure(criterion)
        spend = words.money if results.priced else words.whole
        style = {SPENT: spend, VOTES: words.whole, HOURS: words.hours}.get(criterion)
        if style is None or found.mean is None:
            return criterion.cell(found)
        return Item(style(found.mean), phrases.span(found, style) * (found.low != found.high))

    styles, rows = policy_styles(results.policies), list[Sequence[str | Item]]()
    for cell in results.cells():
        rows.append([phrases.heading(cell[0])])
        for s in sorted(cell, key=lambda s: s.rank):
            figures = (figure(s, criterion) for criterion in columns.values())
            rows.append([Item(s.policy, marker=styles[s.policy]), *figures, _ending(s)])
    table = ResultTable(["Policy", *columns, "Why it stopped"], rows, remarks=True)
    return Section("Results", [Text(_note(results), "soft"), table], "results")


def _ending(setting: Setting) -> str:
    several = len(setting.counted) > 1
    return ", ".join(
        _STOP_REASONS.get(reason, reason) + (f" ({runs})" if several else "")
        for reason, runs in setting.stop_reasons.items()
    )


def _note(results: Results) -> str:
    counts = sorted({len(setting.counted) for setting in results.settings})
    units = "Spend is in your currency, fees included." if results.priced else "No price was given."
    if counts == [1]:
        return f"Each row is one run, so there are no intervals. {units}"
    number = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else f"{counts[0]}"
    return f"Means over {number} replications, with 95% intervals where the runs differ. {units}"


def differences_section(results: Results) -> Section | None:
    """The leader's paired difference from each rival."""
    contests = [contest for contest in find_contests(results) if contest.leads]
    if not contests:
        return None
    criterion = results.criterion
    unit = criterion.unit.removeprefix("in ")
    text = (
        f"The best policy's lead in {criterion.noun} over each rival, "
        f"{'in percentage points, ' * criterion.is_share}on the same seeds. "
        f"{'Less is better. ' * (criterion.sign < 0)}"
        "A lead is clear when its whole interval is above zero."
    )
    if (family := contests[0].leads[0].family) > 1:
        text += (
            f" The intervals hold together for all {family:,} pairs of policies, so they allow "
            "for picking the best after seeing the results."
        )
    interval = f"{phrases.level(results.design)} interval"
    table = [["Policies", f"Lead in {unit}", interval, "Verdict"]]
    for contest in contests:
        table += [[phrases.heading(contest.leader)], *map(_lead, contest.leads)]
    return chart_section("differences", "Is the lead real?", text, [], table=table)


def _lead(d: Difference) -> list[str]:
    return [
        f"{d.first.policy} over {d.other.policy}",
        d.first.criterion.gap(d.mean),
        phrases.lead_span(d) or "–",
        ("Clear" if d.clear else "Not clear") + ("" if d.equal_spend else ", spends differ"),
    ]


def target_section(results: Results) -> Section | None:
    """Each policy's cost to reach the target."""
    costs = costs_to_target(results)
    if not costs:
        return None
    text = (
        "The spend at which each policy would just meet the target on average. It is estimated "
        "between the budgets that were run, and never beyond them. Brackets "
        f"hold {phrases.level(results.design)} intervals, from a budget that was clearly too "
        "small to one that was clearly enough. Closer budgets narrow them."
    )
    if not results.design.target:
        text = f"The target is what {costs[0].baseline} reached at its largest budget. {text}"
    text = f"{text} {phrases.advised_saving(recommend(results), results)}".strip()
    title = f"Cost to reach the target {results.basis.noun}"
    baseline = next((cost.baseline for cost in costs if cost.baseline), None)
    table = [["Policy", "Target", "Cost in your currency" if results.priced else "Cost"]]
    table[0] += [f"Saving over {baseline} at that cost"] * bool(baseline)
    for point, here in groupby(costs, lambda cost: words.sweep(cost.sweep)):
        table += [[point]] * bool(point)
        for cost in here:
            row = [
                cost.policy,
                results.basis.text(cost.target),
                phrases.target_spend(cost, results),
            ]
            table.append(row + [phrases.saving(cost) or "–"] * bool(baseline))
    return chart_section("target", title, text, [], table=table)


def sensitivity_section(results: Results) -> Section | None:
    """How the results move with each swept key."""
    first = results.featured()[0]
    settings = [s for group in results.by_sweep() for s in _at_budget(group, first.limit)]
    styles = list(policy_styles(results.policies).values())
    outcomes = {criterion: axis_of(criterion) for criterion in headline_figures(results)}
    outcomes[SPENT] = Measure(phrases.spend_title(results))
    figures = []
    for key in sorted(first.sweep):
        held = _without(first.sweep, key)
        along = [s for s in settings if key in s.sweep and _without(s.sweep, key) == held]
        if all(s.sweep[key] == along[0].sweep[key] for s in along):
            continue
        numeric = all(type(s.sweep[key]) in (int, float) for s in along)
        # A key can hold the name of a user's pool, and Vega copies titles into expressions.
        title = re.sub(r"[^\w.-]", "_", key)
        x = Measure(title, ",~g", zero=False, text=not numeric, padding=16)
        for outcome, y in outcomes.items():
            name, rows = outcome.title, _rows(along, key, outcome, numeric)
            if rows and not (outcome == SPENT and _level(rows)):
                figures.append(
                    Chart(
                        f"{name} against {key}",
                        f"Line chart of {outcome.noun} against {key}",
                        lines(rows, styles, x, y, markers=True),
                        f"With {words.sweep(held)}" if held else "",
                    )
                )
    if not figures:
        return None
    at = f", from the results at a budget of {first.limit}" * any(first.limit)
    text = f"One key changes at a time{at}. Bars, where there are replications, are 95% intervals."
    return chart_section(
        "sensitivity", "Sensitivity", text, figures, policy_legend(styles, results)
    )


def axis_of(criterion: Criterion) -> Measure:
    """It does not name the criterion's question, which is the user's text."""
    criterion = criterion.overall
    if criterion == RMSE:
        return Measure("RMSE (on the scale; less is better)", ",.3~f", zero=False)
    if criterion.is_share:
        whole = "time on shift" if criterion == UTILISATION else "tasks"
        return Measure(f"{criterion.title} (% of {whole})", ".2~%", zero=False)
    return Measure(f"{criterion.title} ({criterion.unit})")


def _at_budget(group: list[Setting], wanted: Limit) -> list[Setting]:
    """The same money can be other votes per task at another sweep point: take its middle budget."""
    budgets = list(dict.fromkeys(setting.limit for setting in group))
    budget = wanted if wanted in budgets else budgets[len(budgets) // 2]
    return [s for s in group if s.limit == budget and not s.partial]


def _level(rows: Rows) -> bool:
    """Whether every run spent the same, as it does when the budget is what stops it."""
    return bool(min(row["y"] for row in rows) >= 0.99 * max(row["y"] for row in rows))


def _without(sweep: dict[str, Any], key: str) -> dict[str, Any]:
    return {other: value for other, value in sweep.items() if other != key}


def _rows(settings: list[Setting], key: str, outcome: Criterion, numeric: bool) -> Rows:
    return [
        {
            "policy": setting.policy,
            "x": setting.sweep[key] if numeric else words.value(setting.sweep[key]),
            "y": figure.mean,
            "low": figure.low,
            "high": figure.high,
        }
        for setting in settings
        if (figure := setting.figure(outcome)).mean is not None
    ]
