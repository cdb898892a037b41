"""How good the labels are against spend, and the best that any policy could do."""

from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np

from adaptive.reporting import words
from adaptive.reporting.document import Chart, Section, Style
from adaptive.reporting.logs.criteria import WITHIN_ONE, Criterion
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.render.chart_files import INK
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    Rows,
    chart_section,
    colours,
    finish,
    from_rows,
    policy_styles,
    shapes,
)
from adaptive.reporting.report.tables import axis_of
from adaptive.reporting.statistics.costs import costs_to_target
from adaptive.theory.intervals import Interval, mean_interval
from adaptive.theory.stopping import best_frontier

MAX_PANELS = 12
MAX_POINTS = 50
_LIMIT_POINTS = 80
_MOST_VOTES_PER_TASK = 60  # beyond this, the induction's own cap on a task's votes would show


def accuracy_section(results: Results) -> Section | None:
    """Each policy's score against its spend, with a panel for each point of a sweep."""
    # A sweep can change the budget in votes, so each of its points is judged by itself.
    groups = results.by_sweep()
    across = any(len({s.policy for s in group}) < len(group) for group in groups)
    basis, first = results.basis, results.settings[0]
    if not across and all(c.figure(basis) is None for c in first.runs[0].checkpoints):
        basis = first.scored  # which every checkpoint has
    panels = [(group, _rows(group, across, basis)) for group in groups[:MAX_PANELS]]
    panels = [(group, rows) for group, rows in panels if rows]
    every = [row for _, rows in panels for row in rows]
    if len(every) < 2:
        return None

    measure = basis.noun
    styles = list(policy_styles(results.policies).values())
    limits = [limit_rows(group, *_limit_range(rows, across)) for group, rows in panels]
    if not across and _streams(results):
        limits = [[] for _ in limits]
    targets = _targets(results, [group[0] for group, _ in panels], basis)
    drawn = every + [row for rows in limits + targets for row in rows]
    domain = _domain(drawn) if len(panels) > 1 else None
    figures = [
        Chart(
            title=words.sweep(group[0].sweep),
            description=f"Line chart of {measure} against spend, with one line for each policy",
            spec=_curves(rows, limit, target, styles, results, basis, domain, across),
        )
        for (group, rows), limit, target in zip(panels, limits, targets, strict=True)
    ]
    if across:
        way = "Higher" if basis.sign > 0 else "Lower"
        text = f"Each marker is the end result at one budget. {way} and further left is better."
    else:
        text = (
            f"Each line is the {'share ' * (basis == WITHIN_ONE)}{measure} over the tasks so far, "
            "had the run stopped at that spend, and its marker is the end result. A policy plans "
            "for its whole budget, so it may do better than its line when given a smaller one."
        )
        if len(groups) == 1 and len(ends := [row for row in every if row["end"]]) > 1:
            # The climb from chance dwarfs the differences at the end, which are what matter.
            figures = [
                Chart("As the money is spent", figures[0].description, figures[0].spec),
                Chart(
                    "End results, close up",
                    f"Dot plot of the final {measure} of each policy",
                    _ranking(ends, styles, basis),
                ),
            ]
    if any(row["low"] is not None for row in every):
        text += " Bands and bars are 95% intervals for the mean."
    if any(limits):
        text += (
            " The dashed line is the best that any policy can average at each spend, even one "
            "that knows how this crowd behaves."
        )
    if len(groups) > MAX_PANELS:
        text += f" The first {MAX_PANELS} of {len(groups)} sweep points are drawn."
    legend = styles if len(styles) > 1 else []
    return chart_section(results.measure, f"{basis.title} against spend", text, figures, legend)


def _rows(settings: list[Setting], across: bool, basis: Criterion) -> Rows:
    rows = []
    for setting in settings:
        end = _Point(setting.spent.mean or 0, setting.figure(basis))
        if end.score.mean is None or (across and setting.partial):
            continue
        points = [end] if across else [*_progress(setting, basis), end]
        rows += [
            {
                "policy": setting.policy,
                "budget": str(setting.limit),
                "spent": point.spent,
                "score": point.score.mean,
                "low": point.score.low,
                "high": point.score.high,
                "interval": phrases.span(point.score, basis.text) or "none: one replication",
                "end": point is points[-1] and not setting.partial,
            }
            for point in points
        ]
    return rows


def _targets(results: Results, settings: list[Setting], basis: Criterion) -> list[Rows]:
    """For each setting's panel, the target's line, if it has one."""
    if stated := results.design.target:
        return [[{"score": stated, "name": f"Target: {words.percent(stated)}"}] for _ in settings]
    costs = costs_to_target(results) if basis == results.basis else []
    return [
        [
            {
                "score": c.target,
                "name": f"{c.baseline} at its largest budget: {basis.text(c.target)}",
            }
            for c in costs
            if c.sweep == setting.sweep
        ][:1]
        for setting in settings
    ]


def _domain(rows: Rows) -> list[float]:
    values = [
        row[key] for row in rows for key in ("score", "low", "high") if row.get(key) is not None
    ]
    return [min(values), max(values)]


def _curves(
    rows: Rows,
    limit: Rows,
    target: Rows,
    styles: list[Style],
    results: Results,
    basis: Criterion,
    domain: list[float] | None,
    across: bool,
) -> dict[str, Any]:
    measure, spend_title = axis_of(basis), phrases.spend_title(results)
    title = measure.title
    scale = alt.Scale(zero=False, nice=True, domain=domain or alt.Undefined)
    y_axis = alt.Axis(format=measure.format)
    x_scale = alt.Scale(zero=True, nice=True)
    if across:
        x_scale = alt.Scale(domain=_spend_range(rows), nice=True, zero=False)
    base = from_rows("points").encode(
        x=alt.X("spent:Q", title=spend_title, scale=x_scale), color=colours("policy", styles)
    )
    scored = base.encode(y=alt.Y("score:Q", title=title, scale=scale, axis=y_axis))
    ranged = base.transform_filter("isValid(datum.low)").encode(
        y=alt.Y("low:Q", title=title, scale=scale, axis=y_axis), y2="high:Q"
    )
    layers = [
        scored.mark_line(strokeWidth=2, aria=False),
        scored.transform_filter("datum.end")
        .mark_point(filled=True, size=110, opacity=1, stroke="white", strokeWidth=1)
        .encode(shape=shapes("policy", styles)),
        # Wide invisible targets, because a line is too thin to point at.
        scored.mark_circle(size=400, opacity=0, aria=False).encode(tooltip=_tooltip(basis)),
    ]
    if any(row["low"] is not None for row in rows):
        layers[:0] = [
            ranged.mark_area(opacity=0.14, aria=False),
            ranged.transform_filter("datum.end").mark_rule(strokeWidth=1.5, aria=False),
        ]
    data = {"points": rows}
    if target:
        data["target"] = target
        goal = from_rows("target").encode(y=alt.Y("score:Q", title=title, scale=scale, axis=y_axis))
        layers[:0] = [
            goal.mark_rule(color=INK, strokeDash=[2, 3], aria=False),
            goal.mark_text(color=INK, align="left", x=4, dy=-8, fontSize=12).encode(text="name:N"),
        ]
    if not limit:
        return finish(alt.LayerChart(layer=layers), 370, **data)
    dashes = from_rows("limit").mark_line(color=INK, strokeWidth=1.5, strokeDash=[6, 4], aria=False)
    layers.append(
        dashes.encode(
            x=alt.X("spent:Q", title=spend_title, scale=x_scale),
            y=alt.Y("score:Q", title=title, scale=scale, axis=y_axis),
            tooltip=[
                alt.Tooltip("spent:Q", title="Spend", format=",.2f"),
                alt.Tooltip("score:Q", title="The best that any policy can average", format=".2%"),
            ],
        )
    )
    return finish(alt.LayerChart(layer=layers), 370, **data, limit=limit)


def _ranking(rows: Rows, styles: list[Style], basis: Criterion) -> dict[str, Any]:
    """One row for each policy, because at equal spend their markers would hide each other."""
    rows = sorted(rows, key=lambda row: -basis.sign * row["score"])
    rows = [row | {"shown": basis.text(row["score"])} for row in rows]
    low, high = _domain(rows)
    room = max(0.1 * (high - low), 0.002)
    scale = alt.Scale(domain=[max(low - room, 0), min(high + room, basis.ceiling)], zero=False)
    title, axis = axis_of(basis).title, alt.Axis(format=axis_of(basis).format, grid=True)
    base = from_rows("points").encode(
        y=alt.Y("policy:N", title=None, sort=None, axis=alt.Axis(labelLimit=150)),
        color=colours("policy", styles),
        tooltip=_tooltip(basis),
    )
    scored = base.encode(x=alt.X("score:Q", title=title, scale=scale, axis=axis))
    layers = [
        scored.mark_point(filled=True, size=150, opacity=1).encode(shape=shapes("policy", styles)),
        scored.mark_text(dy=-16, fontSize=12, aria=False).encode(
            text="shown:N", color=alt.value(INK)
        ),
    ]
    if any(row["low"] is not None for row in rows):
        bars = base.mark_rule(strokeWidth=2, aria=False).encode(
            x=alt.X("low:Q", title=title, scale=scale, axis=axis), x2="high:Q"
        )
        layers.append(bars)
    return finish(alt.LayerChart(layer=layers), max(370, 40 * len(rows) + 50), points=rows)


def _tooltip(basis: Criterion) -> list[alt.Tooltip]:
    form = ".2%" if basis.is_share else ",.3f"
    return [
        alt.Tooltip("policy:N", title="Policy"),
        alt.Tooltip("budget:N", title="Budget"),
        alt.Tooltip("spent:Q", title="Spend", format=",.2f"),
        alt.Tooltip("score:Q", title=basis.overall.title, format=form),
        alt.Tooltip("interval:N", title="95% interval"),
    ]


def _spend_range(rows: Rows) -> list[float]:
    """Some room around the points, so that a few cents do not look like a real difference."""
    spends = [row["spent"] for row in rows]
    room = 0.05 * max(spends) or 1.0
    return [max(min(spends) - room, 0), max(spends) + room]


def _limit_range(rows: Rows, across: bool) -> list[float]:
    spends = [row["spent"] for row in rows]
    return _spend_range(rows) if across else [min(spends), max(spends)]


@dataclass(frozen=True)
class _Point:
    spent: float
    score: Interval


def _progress(setting: Setting, basis: Criterion) -> list[_Point]:
    """The score as the money goes out, up to the setting's row of the table.

    Replications have their checkpoints at different spends. Each is interpolated at those of the
    first, within the range that all of them cover, so every point averages the same runs.
    """
    if setting.spent.mean is None:
        return []
    curves = [curve for run in setting.counted if (curve := _curve(run, basis))]
    start, end = max(min(curve) for curve in curves), min(max(curve) for curve in curves)
    grid = [spent for spent in curves[0] if start <= spent <= end and spent < setting.spent.mean]
    if len(grid) >= MAX_POINTS:
        grid = [grid[round(index)] for index in np.linspace(0, len(grid) - 1, MAX_POINTS - 1)]
    scores = np.array([np.interp(grid, list(curve), list(curve.values())) for curve in curves])
    means = (mean_interval(ys, 0.0, basis.ceiling) for ys in scores.T)
    return [*map(_Point, grid, means)]


def _curve(run: LoggedRun, basis: Criterion) -> dict[float, float]:
    """Score by rising spend. Of two standings at one spend, the later one holds."""
    standings = ((s.spent, s.figure(basis)) for s in (*run.checkpoints, run.outcome))
    return dict(sorted({spent: score for spent, score in standings if score is not None}.items()))


def _changing(scenario: dict[str, Any], pool: dict[str, Any]) -> bool:
    return bool(scenario.get("changes") or pool.get("novice_guesses") or pool.get("tired_guesses"))


def _streams(results: Results) -> bool:
    """Whether tasks were still arriving at a checkpoint, which then scores only some of them."""
    runs = (setting.counted[0] for setting in results.settings)
    return any(c.tasks < run.outcome.tasks for run in runs for c in run.checkpoints)


def limit_rows(settings: list[Setting], low: float, high: float) -> Rows:
    """Points from one spend to another, or none if the limit does not hold for these runs."""
    runs = [setting.counted[0] for setting in settings if not setting.partial]
    crowds = [run.summary.get("identical_workers") for run in runs]
    if settings[0].basis != settings[0].scored or settings[0].by_question:
        return []
    if not crowds or not crowds[0] or any(crowd != crowds[0] for crowd in crowds):
        return []
    setup = runs[-1].setup
    tasks, (pool, *others) = setup.scenario["tasks"], setup.scenario["pools"].values()
    # Another pool, or a discount on some queries, could beat the line.
    if others or "price" not in pool or _changing(setup.scenario, pool):
        return []
    if any(run.outcome.tasks < tasks["count"] for run in runs):
        return []
    if any(price < pool["price"] for price in (pool.get("prices") or {}).values()):
        return []
    if not setup.budget or not setup.votes_per_task:
        return []
    one_each = setup.budget / setup.votes_per_task
    high = min(high, _MOST_VOTES_PER_TASK * one_each)
    if low >= high:
        return []
    shares = tasks.get("shares") or (1, 1)
    frontier = best_frontier(
        crowds[0]["accuracies"],
        crowds[0]["shares"],
        class_share=shares[0] / sum(shares),
        prelabel_accuracy=tasks.get("prelabel_accuracy"),
    )
    return [
        {"spent": spent, "score": 1 - frontier.error_at(spent / one_each)}
        for spent in np.linspace(low, high, _LIMIT_POINTS).tolist()
    ]
