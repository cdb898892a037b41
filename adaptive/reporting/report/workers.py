"""Who is good, who is probably not trying, and what they were paid."""

import altair as alt

from adaptive.reporting import words
from adaptive.reporting.document import Chart, Section, Style
from adaptive.reporting.logs.results import Results
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.logs.workers import Skill
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    HEIGHT,
    SHARE,
    Measure,
    Rows,
    chart_section,
    colours,
    detailed_runs,
    dots,
    finish,
    first_row_only,
    from_rows,
    shapes,
    styles_of,
    tips,
)
from adaptive.theory.spammers import FEWEST_VOTES

_SPAMMER = Style("Likely spammer", "#cc3311", "cross")
_OTHER = Style("Not flagged", "#8793a3", "circle")
_HIDDEN = (
    "Workers' ids are hidden. To show them, run adaptive-crowd report on this report's folder "
    "with --show-workers."
)


def workers_section(results: Results, show_ids: bool = False) -> Section | None:
    """Workers' load, skill and pay. They are named only with `show_ids`."""
    worked = [(run, work) for run in detailed_runs(results) if (work := run.detail.work)]
    if not worked:
        return None
    runs, cost = [run for run, _ in worked], phrases.spend_style(results)
    skills = [skill for run in runs if (skill := run.detail.skill)]
    table = [["Policy", "Workers", "Median votes", "Most votes"]]
    table[0] += ["Too new to judge", "Likely spammers", "Spent on them"] * bool(skills)
    table[0] += ["Busiest"] * show_ids
    panels, named = [], []
    for (run, work), style in zip(worked, styles_of(results, runs), strict=True):
        row = [style.name, *map(words.whole, (work.workers, work.median_votes, work.busiest[0][1]))]
        if skill := run.detail.skill:
            row += [words.whole(skill.too_few_votes), words.whole(skill.spammers)]
            row.append(f"{cost(skill.spent_on_spammers)} ({_share(run, skill):.0%})")
            panels.append(_panel(results, skill, style, show_ids))
            if show_ids and skill.spammers:
                ids = [f"{worker} ({cost(paid)})" for worker, paid in skill.best_paid_spammers]
                ids += [f"{skill.spammers - len(ids):,} more"] * (skill.spammers > len(ids))
                named.append(f"Likely spammers under {style.name}: {words.listing(ids)}.")
        elif skills:
            row += ["–"] * 3
        busiest = ", ".join(f"{worker} ({votes:,})" for worker, votes in work.busiest)
        table.append(row + [busiest] * show_ids)

    pay = _pay(results, runs)
    figures = first_row_only([*panels[:1], *pay, *panels[1:]])
    said = [_meaning(skills), phrases.shown_run(results), *(named if show_ids else [_HIDDEN])]
    text = " ".join(filter(None, said))
    legend = styles_of(results, runs) if pay and len(runs) > 1 else []
    return chart_section("workers", "Workers", text, figures, legend, table)


def _share(run: LoggedRun, skill: Skill) -> float:
    total = sum(curve[-1] for curve in run.detail.spend.by_pool.values())
    return skill.spent_on_spammers / (total or 1)


def _meaning(skills: list[Skill]) -> str:
    if not skills:
        return "The workers who gave at least one vote."
    estimate = "is a worker's estimated accuracy"
    agreement = "is how often a worker agrees with the others on a task, which understates accuracy"
    kinds = (estimate if skill.estimated else agreement for skill in skills)
    meaning = " or, where a chart says agreement, ".join(sorted(set(kinds)))
    return (
        f"Skill {meaning}. Every class weighs the same, and experts are not judged. A likely "
        f"spammer gave at least {FEWEST_VOTES} votes, which say nothing of the label. Look at "
        "their answers before you refuse anyone's pay."
    )


def _panel(results: Results, skill: Skill, style: Style, show_ids: bool) -> Chart:
    rows: Rows = [
        {
            "x": group.votes,
            "y": group.skill,
            "workers": group.workers,
            "spent": group.spent,
            "verdict": (_SPAMMER if group.spammers else _OTHER).name,
        }
        | ({"ids": ", ".join(group.best_paid)} if show_ids else {})
        for group in sorted(skill.groups, key=lambda group: group.spammers)
    ]
    x = Measure("Votes for each worker", ",.0f")
    y = Measure("Skill" if skill.estimated else "Skill (agreement)", SHARE)
    most = max(group.votes for group in skill.groups)
    ticks = [step * 10**power for power in range(8) for step in (1, 3) if step * 10**power <= most]
    looks = [_OTHER, _SPAMMER]
    points = (
        from_rows("points")
        .mark_point(filled=True, opacity=0.75, aria=False)
        .encode(
            x=alt.X(**x.channel("x", values=ticks)).scale(
                type="log", domain=[0.8, most * 1.25], nice=False
            ),
            y=alt.Y(**y.channel("y")).scale(domain=[0, 1]),
            size=alt.Size("workers:Q", legend=None).scale(
                domain=[1, max(10, *(row["workers"] for row in rows))], range=[40, 260], zero=False
            ),
            color=colours("verdict", looks),
            shape=shapes("verdict", looks),
            tooltip=tips(
                verdict=Measure("Verdict", text=True),
                workers=Measure("Workers", ",d"),
                x=x,
                y=y,
                spent=Measure(phrases.spend_title(results)),
                **({"ids": Measure("Best paid", text=True)} if show_ids else {}),
            ),
        )
    )
    return Chart(
        style.name,
        f"Scatter plot of workers' skill against their votes under {style.name}",
        finish(points, HEIGHT, points=rows),
        "Larger marks hold more workers"
        + ". Red crosses are likely spammers" * bool(skill.spammers),
        style,
    )


def _pay(results: Results, runs: list[LoggedRun]) -> list[Chart]:
    pay: Rows = [
        {"policy": run.setup.label, "y": pool, "low": low, "x": median, "high": high}
        for run in runs
        if (work := run.detail.work)
        for pool, (low, median, high) in work.hourly_pay.items()
    ]
    if not pay:
        return []
    spec = dots(
        sorted(pay, key=lambda row: row["y"]),
        styles_of(results, runs),
        Measure(f"Pay per hour ({'your currency' if results.priced else 'votes'})"),
        Measure("Pool", text=True),
        low=Measure("10th percentile"),
        high=Measure("90th percentile"),
    )
    note = "The median worker and the middle 80%, for time spent answering, without the fee"
    return [Chart("Hourly pay", "Dot plot of hourly pay by pool", spec, note)]
