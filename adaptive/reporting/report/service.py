"""The service that tasks got: turnaround, the share on time, backlog and utilisation."""

from collections.abc import Sequence
from statistics import fmean, mode

from adaptive.data.service import OverTime, Service
from adaptive.reporting import words
from adaptive.reporting.document import Block, Chart, Item, ResultTable, Section, Style, Text
from adaptive.reporting.logs import criteria
from adaptive.reporting.logs.criteria import Criterion
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.render.chart_files import INK
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    SHARE,
    Measure,
    Rows,
    chart_section,
    lines,
    policy_legend,
    policy_styles,
)
from adaptive.theory.intervals import mean_interval

_COLUMNS = {
    "On time": criteria.ON_TIME,
    "Median turnaround": criteria.P50,
    "95th percentile": criteria.P95,
    "Unserved": criteria.UNSERVED,
    "Largest backlog": criteria.PEAK,
    "Utilisation": criteria.UTILISATION,
}
_TITLE = "Turnaround and backlog"
_FEWEST_SCORED = 300  # tasks behind a point of accuracy, which would otherwise show only luck
_ALL = Style("All", INK)
_BY_ARRIVAL = "by time of arrival"
_SERIES = {
    "arrivals": ("Arrivals", "", Measure("Tasks an hour", ",.1~f")),
    "backlog": ("Backlog", "", Measure("Tasks in the backlog", ",.1~f")),
    "turnaround_p95_hours": ("Turnaround", _BY_ARRIVAL, Measure("95th percentile (hours)")),
    "on_time_share": ("On time", _BY_ARRIVAL, Measure("On time (% of tasks)", SHARE)),
    "utilisation": ("Utilisation", "", Measure("Working (% of time on shift)", SHARE)),
    "accuracy": ("Accuracy", _BY_ARRIVAL, Measure("Right (% of tasks)", SHARE, zero=False)),
}


def service_section(results: Results, *, drawn: bool = True) -> Section | None:
    """Every setting's figures, and how those of the featured ones went over time."""
    featured = results.featured()
    cells = [
        [(s, found) for s in sorted(cell, key=lambda s: s.rank) if (found := _services(s, shown))]
        for cell in results.cells()
        for shown in [cell[0] is featured[0]]
    ]
    if not (cells := [cell for cell in cells if cell]):
        return None
    text = (
        "A task's turnaround runs from its arrival to its last answer, and until then it is in the "
        "backlog. One that got no answer is unserved: it is late, and waits until the run's end."
    )
    if not featured[0].counted[0].service:
        text = f"{text} {phrases.shown_run(results)}".strip()
    blocks: list[Block] = [Text(text, "soft"), _table(results, cells)]
    shown = next((cell for cell in cells if any(cell[0][0] is s for s in featured)), None)
    if drawn and shown:
        blocks += _charts(results, shown)
    return Section(_TITLE, blocks, "time")


def _services(setting: Setting, featured: bool) -> list[Service]:
    """One for each finished run. Logs whose summaries have none are read again, if featured."""
    runs = [run for run in setting.counted if not run.partial]
    found = [run.service for run in runs]
    if featured and not any(found):
        found = [run.detail.service for run in runs if run.logged_answers][:1]
    return [service for service in found if service and service.turnaround_hours]


def _table(results: Results, cells: list[list[tuple[Setting, list[Service]]]]) -> ResultTable:
    every = [service for cell in cells for _, services in cell for service in services]
    columns = {
        heading: criterion
        for heading, criterion in _COLUMNS.items()
        if any(criterion.within(service) is not None for service in every)
    }
    if not any(service.tasks_unserved for service in every):
        del columns["Unserved"]

    def figure(criterion: Criterion, services: list[Service]) -> Item:
        return criterion.cell(mean_interval(map(criterion.within, services), 0, criterion.ceiling))

    featured = results.featured()
    styles, rows = policy_styles(results.policies), list[Sequence[str | Item]]()
    for cell in cells:
        rows += [[phrases.heading(cell[0][0])]] * (len(results.cells()) > 1)
        for setting, services in cell:
            name = Item(setting.policy, marker=styles[setting.policy])
            rows.append([name, *(figure(c, services) for c in columns.values())])
            levels = {level for service in services for level in service.by_priority}
            if not any(setting is s for s in featured):
                levels &= {results.criterion.priority}
            for level in sorted(levels, key=int, reverse=True):
                figures = (figure(c.at_priority(level), services) for c in columns.values())
                rows.append([f"  priority {level}", *figures])
    return ResultTable(["Policy", *columns], rows)


def _charts(results: Results, cell: list[tuple[Setting, list[Service]]]) -> list[Block]:
    series = {s.policy: [v.over_time for v in services if v.over_time] for s, services in cell}
    longest = max(run.step_hours * len(run.arrivals) for runs in series.values() for run in runs)
    unit, length = words.time_unit(longest * 3600)
    styles = [style for name, style in policy_styles(results.policies).items() if name in series]
    charts = []
    for key, (title, note, y) in _SERIES.items():
        rows = [row for name in series for row in _rows(name, series[name], key, 3600 / length)]
        if key == "arrivals":  # which are the same for every policy
            rows = _rows(_ALL.name, series[cell[0][0].policy], key, 3600 / length)
        # Where all tasks come at once, their time of arrival says nothing.
        nothing = (None, 0) if key == "arrivals" else (None,)
        if len({row["x"] for row in rows if row["y"] not in nothing}) > 1:
            clock = Measure(f"Time ({unit})", until=longest * 3600 / length)
            used = [_ALL] if key == "arrivals" else styles
            description = f"Line chart over time: {y.title}"
            charts.append(
                Chart(f"{title} {note}".strip(), description, lines(rows, used, clock, y))
            )
    text = "Each line is the mean of the replications." * any(runs[1:] for runs in series.values())
    if len(cell) < len(results.settings):
        text += f" The charts show the policies {phrases.conditions(cell[0][0])}."
    legend = policy_legend(styles, results)
    return chart_section("time", _TITLE, text.strip(), charts, legend).blocks


def _rows(policy: str, runs: list[OverTime], key: str, scale: float) -> Rows:
    """The mean at the middle of each step. A run that went on far longer has longer steps."""
    step = mode(run.step_hours for run in runs)
    end = max(round(run.step_hours * len(run.arrivals) / step) for run in runs)
    by_arrival = _SERIES[key][1] == _BY_ARRIVAL
    total = sum(sum(run.arrivals) for run in runs)
    fewest = min(_FEWEST_SCORED, total / 8) if key == "accuracy" else 0
    rows, points = [], list[tuple[float, float, float]]()  # the hour, the value and its weight
    for hour in (step * (place + 0.5) for place in range(end)):
        for run in runs:
            own, at = getattr(run, key) or (), int(hour / run.step_hours)
            if at >= len(own):
                points += [(hour, 0, 1)] * (key == "backlog")  # that run is over
            elif own[at] is not None:
                value = own[at] / (run.step_hours if key == "arrivals" else 1)
                points.append((hour, value, run.arrivals[at] if by_arrival else 1))
        if not points and not fewest:  # a gap in the line, as between shifts
            rows.append({"policy": policy, "x": hour * scale, "y": None})
        elif points and sum(weight for _, _, weight in points) >= fewest:
            hours, values, weights = zip(*points, strict=True)
            x, y = (fmean(column, weights) for column in (hours, values))
            rows.append({"policy": policy, "x": round(x * scale, 6), "y": y})
            points = []
    return rows
