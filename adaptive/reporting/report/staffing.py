"""The staff that a service needs, under each policy and under fixed overlap."""

from dataclasses import dataclass
from pathlib import Path

from adaptive.io.files import replacing
from adaptive.reporting import document as doc
from adaptive.reporting.jobs.plan import page_path
from adaptive.reporting.jobs.result import Result
from adaptive.reporting.words import count, hours, listing, money, percent, share, whole
from adaptive.theory.intervals import Interval


@dataclass(frozen=True)
class Shift:
    """When a team works, and for what."""

    name: str
    shifts: list[str]
    weekly_hours: float
    wage: float


@dataclass(frozen=True, kw_only=True)
class Staff:
    """The smallest team that `meets` the targets, or else the last that was tried.

    Its figures are means with 95% intervals, from runs that the search never saw.
    """

    name: str
    policy: str  # as `run` takes it
    overlap: int | None
    in_turn: bool | None
    meets: bool
    why_not: str | None
    people: int
    sizes: dict[str, int]
    people_added: int  # because fresh runs left the search's own answer in doubt
    weekly_wages: float
    runs: int
    runs_that_met: int
    accuracy: Interval
    on_time_share: Interval
    p95_hours: Interval
    utilisation: Interval
    votes_per_task: Interval
    wages: Interval
    spent: Interval
    command: str


@dataclass(frozen=True)
class TriedStaff:
    """A step of the search, with its means."""

    policy: str
    sizes: dict[str, int]
    runs: int
    accuracy: float
    on_time_share: float
    meets: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class Staffing(Result):
    """`policy` is the one in `staff` that needs the fewest people, and `sizes` are its teams."""

    source: str
    tasks: int
    target_accuracy: float
    target_on_time: float
    due_hours: float | None
    reachable: bool
    policy: str
    people: int | None
    sizes: dict[str, int] | None
    staff: list[Staff]
    fixed: Staff
    estimator: str
    teams: list[Shift]
    tried: list[TriedStaff]
    runs: int
    warnings: list[str]

    def __repr__(self) -> str:
        shown = ("reachable", "policy", "people", "sizes")
        return f"Staffing({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def write(self, path: str | Path) -> None:
        """Save the staffing as one page."""
        from adaptive.reporting.render.page import render

        with replacing(page_path(path)) as draft:
            draft.write_text(render(staffing_document(self, charts=True)), "utf-8", "replace")


def staffing_document(
    found: Staffing, page: Path | None = None, *, charts: bool = False
) -> doc.Document:
    """The answer, the teams side by side, and how sure it is. `page` is where it was saved."""
    everyone = [*found.staff, found.fixed]
    best = next(staff for staff in everyone if staff.name == found.policy)
    due = f"within {found.due_hours:g} h" if found.due_hours else "on time"
    service = f"{_target(found.target_accuracy)} right, {_target(found.target_on_time)} {due}"
    headline = f"{_people(best.people)} for {service}"
    if not best.meets:
        headline = f"No team gives {service}" + f" under {best.name}" * found.fixed.meets
    blocks: doc.Blocks = [
        doc.Title(headline, "Staffing plan", found.source, [count(found.tasks, "task")]),
        doc.Text(_verdict(best), "lead"),
        *(_verdict(staff, best) for staff in everyone if staff is not best),
        doc.Section("The teams", [_teams(found, everyone)]),
        doc.Section(
            "On fresh runs, with 95% intervals",
            [_figures(everyone), doc.Bullets(_cautions(found, everyone), cautions=True)],
        ),
        _charts(found, everyone) if charts else None,
        doc.Section(
            "Next",
            [
                "Run this team once. A report on its folder then draws it hour by hour.",
                doc.Code(best.command),
            ],
        ),
        doc.Text(
            f"The targets are for the mean of many runs, and {whole(found.runs)} were made. Fixed "
            f"overlap has its best overlap and order, and the estimator {found.estimator}. A "
            "team's size counts those at work at once, so allow for breaks and days off.",
            "soft",
        ),
        f"Wrote {page}." if page else None,
    ]
    return doc.Document(blocks, f"{found.source}: staffing plan")


def _target(part: float) -> str:
    return f"{part * 100:g}%"


def _people(number: int) -> str:
    return "1 person" if number == 1 else f"{number:,} people"


def _name(staff: Staff) -> str:
    return f"fixed overlap of {staff.overlap}" if staff.overlap else staff.name


def _verdict(staff: Staff, best: Staff | None = None) -> str:
    if not staff.meets:
        way = f"fixed overlap ({count(staff.overlap, 'vote')})" if staff.overlap else staff.name
        return f"With {way}, no team was found. {staff.why_not}"
    teams = listing([f"{size:,} in {team}" for team, size in staff.sizes.items()])
    text = f"With {_name(staff)}, you need {_people(staff.people)}"
    text += f": {teams}." if len(staff.sizes) > 1 else "."
    text += f" Their wages are {money(staff.weekly_wages)} a week"
    if best and best.meets and best.weekly_wages and staff.weekly_wages != best.weekly_wages:
        more = staff.weekly_wages / best.weekly_wages - 1
        text += f", or {share(abs(more))} {'more' if more > 0 else 'less'}"
    return f"{text}."


def _teams(found: Staffing, everyone: list[Staff]) -> doc.ResultTable:
    enough = [staff for staff in everyone if staff.meets]
    rows = [
        [team.name, ", ".join(team.shifts), money(team.wage)]
        + [whole(staff.sizes[team.name]) for staff in enough]
        for team in found.teams
    ]
    return doc.ResultTable(["Team", "Shifts", "Wage", *map(_name, enough)], rows, left=2)


def _figures(everyone: list[Staff]) -> doc.ResultTable:
    measures = [
        ("Accuracy", "accuracy", percent),
        ("On time", "on_time_share", percent),
        ("Turnaround p95, hours", "p95_hours", hours),
        ("Utilisation", "utilisation", share),
        ("Votes per task", "votes_per_task", "{:.2f}".format),
        ("Wages of a run", "wages", whole),
    ]
    if any(staff.spent != staff.wages for staff in everyone):
        measures.append(("With all other pay", "spent", whole))
    rows: list[list[str | doc.Item]] = [["People", *(whole(s.people) for s in everyone)]]
    for title, field, form in measures:
        rows.append([title])
        for staff in everyone:
            value = getattr(staff, field)
            span = "" if value.low is None else f"{form(value.low)} to {form(value.high)}"
            rows[-1].append("-" if value.mean is None else doc.Item(form(value.mean), span))
    rows.append(["Runs that met both", *(f"{s.runs_that_met} of {s.runs}" for s in everyone)])
    return doc.ResultTable(["", *map(_name, everyone)], rows)


def _cautions(found: Staffing, everyone: list[Staff]) -> list[str]:
    notes = []
    for staff in (staff for staff in everyone if staff.meets):
        if staff.people_added:
            first = _people(staff.people - staff.people_added)
            notes.append(
                f"With {_name(staff)}, fresh runs left {first} in doubt. So {staff.people:,} were "
                "tried, on other seeds again."
            )
        margins = {
            "accuracy": (staff.accuracy.low or 0) - found.target_accuracy,
            "the share on time": (staff.on_time_share.low or 0) - found.target_on_time,
        }
        if close := [name for name, margin in margins.items() if margin < 0]:
            notes.append(
                f"With {_name(staff)}, the interval of {listing(close)} reaches below the target. "
                "For a margin, ask for a little more."
            )
    return notes


def _charts(found: Staffing, everyone: list[Staff]) -> doc.Section:
    # The terminal draws nothing, and need not wait for Altair.
    from adaptive.reporting.report.staffing_charts import staffing_charts

    return staffing_charts(found, {staff.policy: _name(staff) for staff in everyone})
