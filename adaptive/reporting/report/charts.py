"""The look of a report's charts, and the forms that its sections share.

Rows have `x`, `y`, and `policy` for the colour.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import altair as alt

from adaptive.reporting.document import (
    Blocks,
    Chart,
    Charts,
    Fold,
    ResultTable,
    Section,
    Style,
    Text,
)
from adaptive.reporting.logs.detail import Bin, Quality
from adaptive.reporting.logs.results import Results
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.render.chart_files import INK

# Okabe and Ito's colour-blind-safe set, without the yellow that vanishes on white, and then darker
# tones for the rarer policies. Markers repeat the distinction for black-and-white print, and carry
# it alone when the colours run out. Other policies borrow unused colours, from the top.
_BUILT_IN = {
    "quorum": ("#e69f00", "triangle-down"),
    "lead": ("#56b4e9", "diamond"),
    "dynamic-overlap": ("#000000", "triangle-up"),
    "entropy": ("#8c510a", "circle"),
    "opt-kg": ("#5e3c99", "square"),
    "pac-baseline": ("#01665e", "triangle-down"),
    "pac-interleave": ("#a50f15", "cross"),
    "auto": ("#cc79a7", "cross"),
    "static": ("#009e73", "diamond"),
    "delta": ("#0072b2", "circle"),
    "interleave": ("#d55e00", "triangle-up"),
    "fixed": ("#6b7280", "square"),
}
_SPARE_COLOUR = "#b8b000"
_SHAPES = ("triangle-down", "cross", "circle", "square", "diamond")

# From Paul Tol's muted set, so that no kind of query is mistaken for a policy.
_KINDS = {
    "model": ("Models' answers", "#44aa99"),
    "vote": ("Ordinary votes", "#88ccee"),
    "batch": ("Batches", "#332288"),
    "filter": ("FILTER", "#ddcc77"),
    "correct_label": ("CORRECT-LABEL", "#aa4499"),
    "gold": ("Gold questions", "#117733"),
    "wages": ("Wages", "#cc6677"),
}
_POOL_COLOURS = ("#44aa99", "#882255", "#999933", "#cc6677", "#bbbbbb", "#332288")
_SPARE_KIND_COLOURS = ("#999933", "#882255", "#bbbbbb")
Rows = list[dict[str, Any]]


_THEME = {
    "font": "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "domainColor": "#aeb6c1",
        "tickColor": "#aeb6c1",
        "gridColor": "#e9ecf0",
        "labelColor": "#56606e",
        "labelFontSize": 12,
        "titleColor": "#56606e",
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 10,
    },
    "axisX": {"grid": False, "tickCount": 6, "labelSeparation": 8},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 8, "tickCount": 6},
}
HEIGHT = 280

# Names wrap, and are never cut: each match is one line, ending at a space or a dash if it can.
_LINE = r"\S.{0,21}(?= |$)|\S.{0,20}[-_/]|\S.{0,21}"
_LINES = f"split(trim(replace(datum.label, regexp({_LINE!r}, 'gu'), '$&\\n')), '\\n')"
_LINE_HEIGHT = 14


def policy_styles(policies: Iterable[str]) -> dict[str, Style]:
    """A built-in policy looks the same in every report."""
    policies = list(policies)
    unused = [colour for name, (colour, _) in _BUILT_IN.items() if name not in policies]
    spare = zip(cycle([*unused, _SPARE_COLOUR]), cycle(_SHAPES), strict=False)
    return {name: Style(name, *(_BUILT_IN.get(name) or next(spare))) for name in policies}


def pool_styles(pools: set[str]) -> dict[str, Style]:
    """A colour for each pool."""
    named = zip(sorted(pools), cycle(_POOL_COLOURS), strict=False)
    return {pool: Style(pool, colour) for pool, colour in named}


def kind_styles(kinds: set[str]) -> dict[str, Style]:
    """Styles in the order of the stages, which is the order in which they are stacked."""
    styles = {kind: Style(*style) for kind, style in _KINDS.items() if kind in kinds}
    unknown = zip(sorted(kinds - set(_KINDS)), cycle(_SPARE_KIND_COLOURS), strict=False)
    return styles | {kind: Style(kind, colour) for kind, colour in unknown}


def chart_section(
    anchor: str,
    title: str,
    text: str,
    charts: Sequence[Chart],
    legend: Sequence[Style] = (),
    table: Sequence[Sequence[str]] = (),
    *,
    finding: str = "",
) -> Section:
    """What was found, how to read it, a table whose first row is its header, and charts."""
    charts = [
        replace(chart, name=anchor + f"-{n}" * (len(charts) > 1), heading=title, legend=legend)
        for n, chart in enumerate(charts, 1)
    ]
    more = [chart for chart in charts if chart.folded]
    blocks: Blocks = [
        finding,
        Text(text, "soft"),
        ResultTable(table[0], table[1:]) if table else None,
        Charts([chart for chart in charts if not chart.folded], legend, paired=len(charts) > 1),
        Fold(f"The same for {', '.join(c.title for c in more)}", [Charts(more, paired=True)]),
    ]
    return Section(title, blocks, anchor)


def policy_legend(styles: Sequence[Style], results: Results) -> Sequence[Style]:
    """With one policy, a legend that names it tells the reader nothing."""
    return styles if len(results.policies) > 1 else ()


def from_rows(name: str) -> alt.Chart:
    """A chart of named rows, which `finish` supplies so that Altair need not validate each one."""
    return alt.Chart(alt.NamedData(name=name))


def finish(drawing: alt.Chart | alt.LayerChart, height: int, **data: Rows) -> dict[str, Any]:
    """The Vega-Lite spec of a drawing, with its rows and the look that all charts share."""
    spec = drawing.to_dict(validate=False)
    return spec | {
        "datasets": {name: [_rounded(row) for row in rows] for name, rows in data.items()},
        "width": "container",
        "height": height,
        "autosize": {"type": "fit", "contains": "padding"},
        "config": _THEME,
    }


def colours(column: str, styles: Sequence[Style]) -> alt.Color:
    """Colour by this column, as the legend has it."""
    scale = alt.Scale(domain=[s.name for s in styles], range=[s.colour for s in styles])
    return alt.Color(f"{column}:N", scale=scale, title=None)


def shapes(column: str, styles: Sequence[Style]) -> alt.Shape:
    """Markers by this column, as the legend has it."""
    scale = alt.Scale(domain=[s.name for s in styles], range=[s.shape for s in styles])
    return alt.Shape(f"{column}:N", scale=scale, title=None)


def detailed_runs(results: Results) -> list[LoggedRun]:
    """For each featured policy, the run whose votes the page shows. The best policy is first."""
    firsts = (
        next((run for run in setting.runs if run.logged_answers), None)
        for setting in sorted(results.featured(), key=lambda s: s.rank)
    )
    return [run for run in firsts if run is not None]


def finished_runs(results: Results) -> list[LoggedRun]:
    """A cut-off log holds only some of the last votes and labels, and they are no fair sample."""
    return [run for run in detailed_runs(results) if not run.partial]


def styles_of(results: Results, runs: list[LoggedRun]) -> list[Style]:
    """The colour and marker of each run's policy."""
    styles = policy_styles(results.policies)
    return [styles[run.setup.label] for run in runs]


def binned(runs: list[LoggedRun], pick: Callable[[Quality], list[Bin]], fewest: int = 1) -> Rows:
    """Chart rows for the bins that `pick` chooses, without those of under `fewest` tasks."""
    return [
        {"policy": run.setup.label, **vars(part)}
        for run in runs
        for part in pick(run.detail.quality)
        if part.tasks >= fewest
    ]


def first_row_only(panels: list[Chart]) -> list[Chart]:
    """Of one panel for each policy, only the first row stays in view."""
    return [replace(panel, folded=place >= 2) for place, panel in enumerate(panels)]


def _rounded(row: dict[str, Any]) -> dict[str, Any]:
    return {key: float(f"{v:.9g}") if isinstance(v, float) else v for key, v in row.items()}


@dataclass(frozen=True)
class Measure:
    """A quantity on an axis or in a tooltip. Its title must not hold users' text."""

    title: str
    format: str = ",.2~f"
    zero: bool = True
    text: bool = False
    padding: int = 0  # pixels at each end, to keep marks off the other axis
    until: float | None = None  # for charts that share an axis from 0

    def channel(self, field: str, **axis: Any) -> dict[str, Any]:
        """The arguments of an Altair channel for this field."""
        if self.text:
            axis = {"labelAngle": 0, "labelLimit": 150} | axis
            return {"shorthand": f"{field}:N", "title": self.title, "sort": None, "axis": axis}
        if self.format == ",d":
            axis["tickMinStep"] = 1
        scale: dict[str, Any] = {"zero": self.zero}
        if self.padding:
            scale |= {"padding": self.padding, "nice": False}
        if self.until:
            scale |= {"domain": [0, self.until], "nice": False}
        axis["format"] = self.format
        return {"shorthand": f"{field}:Q", "title": self.title, "scale": scale, "axis": axis}

    def tip(self, field: str) -> alt.Tooltip:
        """A line of a tooltip for this field."""
        if self.text:
            return alt.Tooltip(f"{field}:N", title=self.title)
        return alt.Tooltip(f"{field}:Q", title=self.title, format=self.format)


POLICY = Measure("Policy", text=True)
TASKS = Measure("Tasks", ",d")
SHARE = ".1~%"


def tips(**measures: Measure) -> list[alt.Tooltip]:
    """A tooltip for these fields."""
    return [measure.tip(field) for field, measure in measures.items()]


def lines(
    rows: Rows,
    styles: Sequence[Style],
    x: Measure,
    y: Measure,
    *,
    markers: bool = False,
    diagonal: bool = False,
    **more: Measure,
) -> dict[str, Any]:
    """A line for each policy, with bars where rows have `low` and `high`."""
    across, up = alt.X(**x.channel("x")), alt.Y(**y.channel("y"))
    base = from_rows("points").encode(x=across, y=up, color=colours("policy", styles))
    layers = [base.mark_line(strokeWidth=2, aria=False)]
    if any(row.get("low") is not None for row in rows):
        bars = base.transform_filter("isValid(datum.low)").mark_rule(aria=False)
        layers.append(bars.encode(y=alt.Y(**y.channel("low")), y2="high:Q"))
    if markers:
        layers.append(_markers(base, styles))
    # Wide invisible targets, because a line is too thin to point at.
    targets = base.mark_circle(size=250, opacity=0, aria=False)
    layers.append(targets.encode(tooltip=tips(policy=POLICY, x=x, y=y, **more)))
    data = {"points": rows}
    if diagonal:
        dashes = from_rows("diagonal").mark_line(color=INK, strokeWidth=1, strokeDash=[6, 4])
        layers.insert(0, dashes.encode(x=across, y=up))
        least = max(min(row["x"] for row in rows) - 0.05, 0)
        data["diagonal"] = [{"x": at, "y": at} for at in (least, 1)]
    return finish(alt.LayerChart(layer=layers), HEIGHT, **data)


def dots(
    rows: Rows, styles: Sequence[Style], x: Measure, y: Measure, **more: Measure
) -> dict[str, Any]:
    """A row for each name in `y`, with a range where rows have `low` and `high`."""
    base = from_rows("points").encode(
        x=alt.X(**x.channel("x", grid=True)),
        y=_names(y),
        color=colours("policy", styles),
        tooltip=tips(policy=POLICY, y=y, x=x, **more),
    )
    names = len({row["y"] for row in rows})
    depth = 26
    if names == len(rows):
        base = base.encode(y=_names(y, grid=True))
    else:  # equal values would hide each other
        base = base.encode(yOffset=alt.YOffset("policy:N", sort=None).scale(paddingOuter=0.8))
        ruled = _names(y, grid=True, tickBand="extent")
        base = base.encode(y=ruled.scale(padding=0, type="band"))
        depth = 16 + 8 * len(styles)
    depth = row_depth((row["y"] for row in rows), depth)
    layers = [_markers(base, styles)]
    if "low" in rows[0]:
        ranges = base.mark_rule(strokeWidth=2, aria=False)
        layers.append(ranges.encode(x=alt.X(**x.channel("low", grid=True)), x2="high:Q"))
    return finish(alt.LayerChart(layer=layers), depth * names + 70, points=rows)


def bars(rows: Rows, colour: str, x: Measure, y: Measure, **more: Measure) -> dict[str, Any]:
    """A bar for each name in `y`, with its value written at its end."""
    base = from_rows("points").encode(
        x=alt.X(**x.channel("x", tickCount=4)), y=_names(y), tooltip=tips(y=y, x=x, **more)
    )
    values = base.mark_text(align="left", dx=4, color=INK, aria=False)
    layers = [
        base.mark_bar(color=colour, aria=False),
        values.encode(text=alt.Text("x:Q", format=x.format)),
    ]
    depth = row_depth((row["y"] for row in rows), 28)
    return finish(alt.LayerChart(layer=layers), depth * len(rows) + 60, points=rows)


def whole_names(y: Measure, field: str, **axis: Any) -> alt.Y:
    """An axis of names that wrap. `row_depth` gives the room that they need."""
    centred = {"expr": f"(1 - length({_LINES})) * {_LINE_HEIGHT / 2}"}
    axis |= {"labelExpr": _LINES, "labelLineHeight": _LINE_HEIGHT, "labelOffset": centred}
    return alt.Y(**y.channel(field, labelLimit=0, maxExtent=400, **axis))


def row_depth(names: Iterable[str], least: int) -> int:
    """The pixels that a row needs for the longest of these names."""
    return max([least, *(_LINE_HEIGHT * len(re.findall(_LINE, str(n))) + 8 for n in names)])


def _names(y: Measure, **axis: Any) -> alt.Y:
    return whole_names(y, "y", **axis).title(None)


def _markers(base: alt.Chart, styles: Sequence[Style]) -> alt.Chart:
    marks = base.mark_point(filled=True, size=60, opacity=1, aria=False)
    marked: alt.Chart = marks.encode(shape=shapes("policy", styles))
    return marked
