"""What each size of team gave in a search for the smallest."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import altair as alt

from adaptive.reporting.document import Chart, Section
from adaptive.reporting.report import charts

if TYPE_CHECKING:
    from adaptive.reporting.report.staffing import Staffing


def staffing_charts(found: "Staffing", names: Mapping[str, str]) -> Section:
    """`names` has the policies to draw, each with its name in the legend."""
    looks = charts.policy_styles([*(staff.name for staff in found.staff), found.fixed.name])
    styles = [replace(s, name=n) for s, n in zip(looks.values(), names.values(), strict=False)]
    # Of several teams with as many people, the one that came closest.
    closest = sorted(
        (team for team in found.tried if team.policy in names),
        key=lambda t: (
            min(t.accuracy - found.target_accuracy, 0)
            + min(t.on_time_share - found.target_on_time, 0)
        ),
    )
    teams = {(names[team.policy], sum(team.sizes.values())): team for team in closest}
    drawn = []
    for title, field, target in (
        ("Accuracy", "accuracy", found.target_accuracy),
        ("On time", "on_time_share", found.target_on_time),
    ):
        rows = [{"policy": p, "x": x, "y": getattr(team, field)} for (p, x), team in teams.items()]
        people = charts.Measure("People", ",d", zero=False, padding=12)
        measure = charts.Measure(title, charts.SHARE, zero=False)
        spec = charts.lines(rows, styles, people, measure, markers=True)
        line = charts.from_rows("target").mark_rule(strokeDash=[6, 4], aria=False)
        spec["layer"].append(line.encode(y=alt.Y(**measure.channel("y"))).to_dict(validate=False))
        spec["layer"][-1] = {key: spec["layer"][-1][key] for key in ("data", "mark", "encoding")}
        spec["datasets"]["target"] = [{"y": target}]
        drawn.append(Chart(title, f"{title} against the people in all teams.", spec))
    text = "The teams that the search tried, on its own few runs. The dashed lines are the targets."
    return charts.chart_section("search", "What more people buy", text, drawn, styles)
