"""Where the money went, and what each source of labels was worth."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import altair as alt
from pydantic import TypeAdapter

from adaptive.data.terms import RESERVED
from adaptive.reporting import words
from adaptive.reporting.document import Chart, Section, Style
from adaptive.reporting.jobs.labels import WEIGHT_NOTE, ModelScore, model_accuracy, model_notes
from adaptive.reporting.logs.results import Results
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.render.chart_files import INK
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    Measure,
    Rows,
    bars,
    chart_section,
    colours,
    detailed_runs,
    finish,
    first_row_only,
    from_rows,
    kind_styles,
    pool_styles,
    styles_of,
)

_ROLES = {"crowd": "crowd", "expert": "experts", "model": "model"}
_UNNAMED = {
    "crowd": "The crowd as a whole",
    "expert": "The experts as a whole",
    "models": "The models as a whole",
    "features": "The tasks' features",
    "prelabels": "Pre-labels",
    "known": "Known labels",
    "none": "No evidence",
}
_LATE = {"filter", "correct_label"}


@dataclass
class _Source:
    """`role` is a pool's, or another `source` of labels. Only pools and models have a `name`."""

    role: str
    name: str = ""
    answers: int | None = None
    spent: float | None = None
    decided: int | None = None  # labels
    accuracy: str | None = None
    true_accuracy: float | None = None
    weight: float | None = None


def spend_section(results: Results) -> Section | None:
    """Running totals of money, and what each source cost and decided."""
    runs = detailed_runs(results)
    kinds = {kind for run in runs for kind in run.detail.spend.by_kind}
    sources = "model" in kinds or any(len(run.detail.spend.by_pool) > 1 for run in runs)
    by_source = sources and not kinds & _LATE  # stages say more, and the table has the sources
    figures, legend = _figures(results, runs, by_source)
    table = _table(results, runs)
    if not figures and not table:
        return None
    text = ["Running totals, by " + ("source." if by_source else "kind of query.")] * bool(legend)
    if table and "Weight" in table[0]:
        text.append(WEIGHT_NOTE)
    if table and len(runs) == 1:
        text += model_notes(_models(runs[0]))
    if table and "Labels decided" in table[0]:
        text.append("A label counts as decided by the source that did most for it.")
    text.append(phrases.shown_run(results))
    return chart_section(
        "spend", "Where the money went", " ".join(text).strip(), figures, legend, table
    )


def _table(results: Results, runs: list[LoggedRun]) -> list[list[str]]:
    """Empty where all came from one pool of workers, since the results then say it all."""
    found = [(run, _sources(run)) for run in runs]
    rows = [row for _, some in found for row in some]
    if len({(row.role, row.name) for row in rows}) < 2 and all(r.role != "model" for r in rows):
        return []
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {
        "answers": ("Answers", words.whole),
        "spent": ("Spend", phrases.spend_style(results)),
        "decided": ("Labels decided", words.whole),
        "accuracy": ("Accuracy", str),
        "true_accuracy": ("Against truth", words.percent),
        "weight": ("Weight", "{:.2f}".format),
    }
    shown = {key: c for key, c in columns.items() if any(vars(r)[key] is not None for r in rows)}
    table = [["Source", *(heading for heading, _ in shown.values())]]
    for run, some in found:
        table += [[run.setup.label]] * (len(found) > 1)
        for row in some:
            cells = ((vars(row)[key], style) for key, (_, style) in shown.items())
            table.append([_name(row), *("–" if v is None else style(v) for v, style in cells)])
    return table


def _name(source: _Source) -> str:
    if not source.name:
        return _UNNAMED[source.role]
    role = _ROLES.get(source.role, source.role)
    plain = source.role == "crowd" or role in source.name
    return source.name if plain else f"{source.name} ({role})"


def _figures(
    results: Results, runs: list[LoggedRun], by_source: bool
) -> tuple[list[Chart], list[Style]]:
    def split(run: LoggedRun) -> dict[str, list[float]]:
        return run.detail.spend.by_pool if by_source else run.detail.spend.by_kind

    # The runs that split their money most have the most to show.
    runs = sorted((run for run in runs if _total(split(run))), key=lambda run: -len(split(run)))
    timed = any(run.detail.spend.timed for run in runs)
    if not runs or not (timed or by_source or len(split(runs[0])) > 1):
        return [], []  # one price against votes bought is a straight line
    curved = [
        run
        for run in runs
        if run.detail.spend.timed == timed and (timed or run.detail.work is not None)
    ]
    end = max((run.detail.spend.positions[-1] for run in curved), default=0)
    unit, length = words.time_unit(end) if timed else ("votes", 1)
    x_title = f"Time ({unit})" if timed else "Votes bought"
    looks = (pool_styles if by_source else kind_styles)({key for r in runs for key in split(r)})
    cost, top = phrases.spend_style(results), max(_total(split(run)) for run in runs)

    figures = []
    for run, style in zip(runs, styles_of(results, runs), strict=True):
        spend, total = run.detail.spend, _total(split(run))
        curves = {look: split(run)[key] for key, look in looks.items() if key in split(run)}
        if run in curved:
            positions = [position / length for position in spend.positions]
            spec = _stack(results, positions, curves, x_title, end / length, top)
        else:  # all was bought at once
            rows = [{"y": look.name, "x": values[-1]} for look, values in curves.items()]
            spent = Measure(phrases.spend_title(results), ",.4~r")
            spec = bars(rows, style.colour, spent, Measure("Source", text=True))
        note = f"{cost(total)} in all" + (" before the log ends" if run.partial else "")
        if len(kinds := kind_styles(set(spend.by_kind))) > 1:
            shares = (f"{k.name} {spend.by_kind[key][-1] / total:.0%}" for key, k in kinds.items())
            note += f": {', '.join(shares)}"
        description = (
            f"Chart of what {style.name} spent on each {'source' if by_source else 'kind'}"
        )
        figures.append(Chart(style.name, description, spec, note, style))
    return first_row_only(figures), list(looks.values()) if curved else []


def _total(curves: dict[str, list[float]]) -> float:
    return sum(values[-1] for values in curves.values())


def _stack(
    results: Results,
    positions: list[float],
    curves: dict[Style, list[float]],
    x_title: str,
    end: float,
    top: float,
) -> dict[str, Any]:
    def amount(style: Style, spent: float) -> str:
        return f"{style.name} {phrases.spend_style(results)(spent)}"

    layers: Rows = [
        {"at": at, "kind": style.name, "order": order, "spent": spent}
        for order, (style, values) in enumerate(curves.items())
        for at, spent in zip(positions, values, strict=True)
    ]
    totals: Rows = [
        {"at": at, "total": sum(spent), "split": ", ".join(map(amount, curves, spent))}
        for at, *spent in zip(positions, *curves.values(), strict=True)
    ]
    x = alt.X("at:Q", title=x_title, scale=alt.Scale(domain=[0, end], nice=False))
    y_scale = alt.Scale(domain=[0, top], nice=True)
    areas = (
        from_rows("layers")
        .mark_area(aria=False)
        .encode(
            x=x,
            y=alt.Y("spent:Q", title=phrases.spend_title(results), scale=y_scale),
            color=colours("kind", list(curves)),
            order="order:Q",
        )
    )
    tooltip = [
        alt.Tooltip("at:Q", title=x_title, format=",.2~f"),
        alt.Tooltip("split:N", title="Split"),
        alt.Tooltip("total:Q", title="Total", format=",.2f"),
    ]
    hover = alt.selection_point(
        name="hover", fields=["at"], nearest=True, on="pointerover", clear="pointerout", empty=False
    )
    cursor = (
        from_rows("totals")
        .mark_rule(color=INK, aria=False)
        .encode(x=x, tooltip=tooltip, opacity=alt.condition(hover, alt.value(0.6), alt.value(0)))
        .add_params(hover)
    )
    return finish(areas + cursor, 250, layers=layers, totals=totals)


def _models(run: LoggedRun) -> list[ModelScore]:
    return TypeAdapter(list[ModelScore]).validate_python(run.summary.get("models") or [])


def _sources(run: LoggedRun) -> list[_Source]:
    """The dearest first. A log that is cut off gives only answers and money."""
    found: dict[tuple[str, str], _Source] = {}

    def source(role: str, name: str = "") -> _Source:
        return found.setdefault((role, name), _Source(role, name))

    def named(name: str) -> _Source:
        return source(name) if name in RESERVED else source("model", name)

    spend, summary = run.detail.spend, run.summary
    for pool, curve in spend.by_pool.items():
        bought = source(spend.roles.get(pool, "crowd"), pool)
        bought.answers, bought.spent = spend.answers[pool], curve[-1]
    for model in _models(run):
        row = named(model.name)
        row.answers, row.accuracy, row.weight = model.tasks, model_accuracy(model), model.weight
        row.true_accuracy = model.true_accuracy
    for name, labels in (summary.get("labels_by_source") or {}).items():
        # The log says that the crowd decided a label, but not which of its pools.
        pools = [row for row in found.values() if row.role == name]
        (pools[0] if len(pools) == 1 else named(name)).decided = labels
    return sorted(found.values(), key=lambda row: -(row.spent or 0))
