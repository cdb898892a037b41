"""Easy and hard tasks: did the hard ones get the money, and was their gap δ well estimated?"""

from collections import Counter
from math import ceil
from statistics import fmean
from typing import Any

import altair as alt

from adaptive.reporting import words
from adaptive.reporting.document import Chart, Section
from adaptive.reporting.logs.detail import VotesByDelta
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.render.chart_files import INK
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    TASKS,
    Measure,
    Rows,
    binned,
    chart_section,
    finish,
    finished_runs,
    first_row_only,
    from_rows,
    lines,
    policy_legend,
    policy_styles,
    styles_of,
)

MAX_ROWS = 20
_TRUE = Measure("True δ (0 a tie, 1 always right)")
_COLUMNS = {
    "cost_per_task": "Spend per task",
    "loss": "Loss",
    "weighted_loss": "Weighted loss",
    "mean_true_delta": "True δ",
    "mean_estimated_delta": "Estimated δ",
    "delta_rmse": "Error in δ",
    "estimator_mse": "Error in Ĝ",
}


def effort_section(results: Results) -> Section | None:
    """Votes against estimated δ."""
    runs = [run for run in finished_runs(results) if run.detail.effort.tasks]
    if not runs:
        return None
    most = max(votes for run in runs for _, votes in run.detail.effort.tasks)
    width = ceil(most / MAX_ROWS)
    cells = [_cells(run.detail.effort, width) for run in runs]
    largest = max(cell["share"] for rows in cells for cell in rows)
    styles = policy_styles(results.policies)
    figures = [
        Chart(
            title=run.setup.label,
            description=f"Bubble chart of the votes that {run.setup.label} bought by estimated δ",
            spec=_bubbles(rows, run.detail.effort, styles[run.setup.label].colour, most, largest),
            note=_note(run.detail.effort),
            style=styles[run.setup.label],
        )
        for run, rows in zip(runs, cells, strict=True)
    ]
    text = (
        "Estimated δ is how easy a task looked: the top label's lead over the next, divided by "
        "the task's votes, and at most 1. With the majority estimator, that lead is a count of "
        "votes. Others, such as auto, weigh each worker and any model, and measure the lead in "
        "average votes, so a split task can reach 1 and a unanimous one can fall short. A "
        "circle's area is its share of the tasks with votes, and the line is their mean. Where it "
        "falls to the right, harder-looking tasks got more votes. "
        + "With several questions, a task's δ is that of its hardest. " * bool(results.questions)
        + phrases.shown_run(results)
    )
    return chart_section(
        "effort", "Votes against estimated δ", text.strip(), first_row_only(figures)
    )


def _note(effort: VotesByDelta) -> str:
    counts = [votes for _, votes in effort.tasks]
    if min(counts) == max(counts):
        return f"{words.count(counts[0], 'vote')} on each task"
    mean = sum(votes * tasks for (_, votes), tasks in effort.tasks.items()) / effort.tasks.total()
    return f"{min(counts):,} to {max(counts):,} votes on a task, {mean:,.1f} on average"


def _cells(effort: VotesByDelta, width: int) -> Rows:
    """Tasks by δ̂ and by bands of `width` votes. A circle sits at the mean votes of its tasks."""
    tasks: Counter[tuple[float, int]] = Counter()
    bought: Counter[tuple[float, int]] = Counter()
    for (delta, votes), count in effort.tasks.items():
        cell = delta, (votes - 1) // width
        tasks[cell] += count
        bought[cell] += votes * count
    total = tasks.total()
    return [
        {
            "delta": delta,
            "votes": bought[delta, band] / count,
            "band": f"{band * width + 1} to {(band + 1) * width}" if width > 1 else f"{band + 1}",
            "tasks": count,
            "share": count / total,
        }
        for (delta, band), count in sorted(tasks.items())
    ]


def _bubbles(
    cells: Rows, effort: VotesByDelta, colour: str, most: int, largest: float
) -> dict[str, Any]:
    x = alt.X(
        "delta:Q",
        title="Estimated δ (0 hard, 1 easy)",
        scale=alt.Scale(domain=[-0.06, 1.06], nice=False),
        axis=alt.Axis(values=[0, 0.2, 0.4, 0.6, 0.8, 1], format=".1~f"),
    )
    y = alt.Y(
        "votes:Q",
        title="Votes on the task",
        scale=alt.Scale(domain=[0, most * 1.08], nice=False),
        axis=alt.Axis(tickMinStep=1, format=",d"),
    )
    delta = alt.Tooltip("delta:Q", title="Estimated δ, about", format=".1f")
    size = alt.Scale(domain=[0, largest], range=[6, 900])
    bubbles = (
        from_rows("cells")
        .mark_circle(color=colour, opacity=0.6, aria=False)
        .encode(
            x=x,
            y=y,
            size=alt.Size("share:Q", scale=size, legend=None),
            tooltip=[
                delta,
                alt.Tooltip("band:N", title="Votes"),
                alt.Tooltip("tasks:Q", title="Tasks", format=",d"),
                alt.Tooltip("share:Q", title="Share of tasks", format=".1%"),
            ],
        )
    )
    line = (
        from_rows("means")
        .mark_line(color=INK, strokeWidth=1.5, aria=False)
        .encode(x=x, y=y, tooltip=[delta, alt.Tooltip("votes:Q", title="Mean votes", format=".1f")])
    )
    means = [{"delta": at, "votes": votes} for at, votes in effort.mean_votes().items()]
    return finish(bubbles + line, 250, cells=cells, means=means)


def gap_section(results: Results) -> Section | None:
    """Votes and the estimated δ against the true δ, which only a simulation knows."""
    runs = [run for run in finished_runs(results) if run.detail.quality.votes_by_true_delta]
    votes = binned(runs, lambda quality: quality.votes_by_true_delta)
    estimates = binned(runs, lambda quality: quality.estimate_by_true_delta)
    # When every task is as hard as the next, there is no curve to see.
    if len(votes) <= len(runs) or not estimates:
        return None
    styles = styles_of(results, runs)
    figures = [
        Chart(
            "Votes against true δ",
            "Line chart of the mean votes on a task against its true δ",
            lines(votes, styles, _TRUE, Measure("Mean votes on a task"), markers=True, tasks=TASKS),
        ),
        Chart(
            "Estimated against true δ",
            "Line chart of the mean estimated δ against the true δ",
            lines(
                estimates,
                styles,
                _TRUE,
                Measure("Mean estimated δ"),
                markers=True,
                diagonal=True,
                tasks=TASKS,
            ),
        ),
    ]
    text = (
        "True δ is the right label's lead over the next among all of the crowd. It is negative "
        "where the majority is wrong. Each marker is a mean over the tasks with votes in one "
        "tenth of δ. On the dashed line the estimate is right on average. It is never negative, "
        f"and few votes or stopping at a lead can push it up. {phrases.shown_run(results)}"
    )
    return chart_section(
        "gap", "Easy and hard tasks", text.strip(), figures, policy_legend(styles, results)
    )


def measures_section(results: Results) -> Section | None:
    """Lee and Shah's measures, for simulations."""
    settings = [s for s in results.featured() if "weighted_loss" in s.counted[0].summary]
    if not settings:
        return None
    rows = [[s.policy, *(_mean(s, key) for key in _COLUMNS)] for s in settings]
    text = (
        "Loss is the share of wrong labels. The weighted loss counts each by the crowd's "
        "collective intelligence on that task, so a miss on a hopeless task costs little. δ is a "
        "mean over tasks, and its error a root mean square; stopping at a lead can push its "
        "estimate up. The error in Ĝ is the block estimator's mean squared error. "
        f"Each row is a mean over its runs, or its one run, {phrases.conditions(settings[0])}."
    )
    table = [["Policy", *_COLUMNS.values()], *rows]
    return chart_section("measures", "Cost, loss and the gap δ", text, [], table=table)


def _mean(setting: Setting, key: str) -> str:
    values = [value for run in setting.counted if (value := run.summary.get(key)) is not None]
    return f"{fmean(values):.3g}" if values else "–"
