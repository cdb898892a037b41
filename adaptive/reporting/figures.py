"""What a section of the report is made of, and the look that all charts share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import altair as alt

from adaptive.reporting.palette import Style
from adaptive.reporting.results import Results
from adaptive.reporting.runs import Run

Rows = list[dict[str, Any]]

INK = "#1c2430"
SPEND_TITLE = "Spend (your currency, fees included)"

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


@dataclass(frozen=True)
class Figure:
    """A complete Vega-Lite chart. Users' text appears only as data, never in an expression."""

    title: str
    description: str
    spec: dict[str, Any]
    note: str = ""
    style: Style | None = None


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    text: str
    figures: list[Figure]
    legend: list[Style] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)  # the first row is its header


def chart(name: str) -> alt.Chart:
    """A chart of named rows, which `finish` supplies so that Altair need not validate each one."""
    return alt.Chart(alt.NamedData(name=name))


def finish(drawing: alt.Chart | alt.LayerChart, height: int, **data: Rows) -> dict[str, Any]:
    spec = drawing.to_dict(validate=False)
    return spec | {
        "datasets": {name: [_rounded(row) for row in rows] for name, rows in data.items()},
        "width": "container",
        "height": height,
        "autosize": {"type": "fit", "contains": "padding"},
        "config": _THEME,
    }


def colours(column: str, styles: Sequence[Style]) -> alt.Color:
    scale = alt.Scale(domain=[s.name for s in styles], range=[s.colour for s in styles])
    return alt.Color(f"{column}:N", scale=scale, title=None)


def shapes(column: str, styles: Sequence[Style]) -> alt.Shape:
    scale = alt.Scale(domain=[s.name for s in styles], range=[s.shape for s in styles])
    return alt.Shape(f"{column}:N", scale=scale, title=None)


def detailed_runs(results: Results) -> list[Run]:
    """For each featured policy, the run whose votes the page shows."""
    firsts = (
        next((run for run in setting.runs if run.logged_votes), None)
        for setting in results.featured()
    )
    return [run for run in firsts if run is not None]


def _rounded(row: dict[str, Any]) -> dict[str, Any]:
    return {key: float(f"{v:.9g}") if isinstance(v, float) else v for key, v in row.items()}
