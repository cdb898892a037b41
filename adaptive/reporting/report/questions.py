"""Each question's own results and, on a scale, the size of the errors and the workers' lean."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import altair as alt

from adaptive.reporting import words
from adaptive.reporting.document import Chart, Fold, Item, ResultTable, Section, Style, Text
from adaptive.reporting.logs.criteria import RMSE, WITHIN_ONE, Criterion
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.logs.scales import BAND, FEWEST_RATINGS, Lean
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    HEIGHT,
    POLICY,
    SHARE,
    Measure,
    Rows,
    chart_section,
    colours,
    dots,
    finish,
    finished_runs,
    from_rows,
    policy_legend,
    policy_styles,
    styles_of,
    tips,
)
from adaptive.reporting.report.tables import axis_of

MOST_DRAWN = 15
_MOST_OPEN = 8  # rows of the table, which is otherwise folded
_QUESTION = Measure("Question", text=True)
_TITLE = "By question"


def questions_section(results: Results, *, drawn: bool = True) -> Section | None:
    """Every question's figures, for the policies that are shown side by side."""
    settings = sorted((s for s in results.featured() if not s.partial), key=lambda s: s.rank)
    if not settings or not (questions := [*settings[0].by_question]):
        return None
    scored = settings[0].scored
    figures = [c for c in (RMSE, WITHIN_ONE, scored) if _means(settings, c, questions)]
    if not figures:
        return None
    # A question is judged on its distance where it has one.
    means = {c: _means(settings, c, questions) for c in figures if c != WITHIN_ONE}
    means[scored] = {q: m for q, m in means[scored].items() if q not in means.get(RMSE, ())}
    worst = {c: sorted(m, key=lambda q: c.sign * m[q]) for c, m in means.items() if m}
    text = "RMSE is the root mean squared error of the scores, in the scale's own units. "
    text = text * (RMSE in figures) + _where(results, settings)
    table = _table(settings, questions, figures)
    if not drawn:
        return Section(_TITLE, [Text(text.strip(), "soft"), table], "questions")
    styles = policy_styles(results.policies)
    looks = [styles[setting.policy] for setting in settings]
    charts = [_chart(settings, looks, criterion, names) for criterion, names in worst.items()]
    finding = " ".join(
        f"{settings[0].policy} did worst on {names[0]}, with {c.described(means[c][names[0]])}, "
        f"and best on {names[-1]}, with {c.text(means[c][names[-1]])}."
        for c, names in worst.items()
        if means[c][names[0]] != means[c][names[-1]]
    )
    legend = policy_legend(looks, results)
    section = chart_section("questions", _TITLE, text.strip(), charts, legend, finding=finding)
    shown = Fold("Every question's figures", [table]) if len(table.items) > _MOST_OPEN else table
    return Section(_TITLE, [*section.blocks, shown], "questions")


def _where(results: Results, settings: list[Setting]) -> str:
    some = len(settings) < len(results.settings)
    return (
        f"Shown {phrases.conditions(settings[0])}; comparison-questions.csv has every setting. "
        * some
        + "Ranges are 95% intervals for the mean." * (len(settings[0].counted) > 1)
    )


def _means(settings: list[Setting], criterion: Criterion, names: list[str]) -> dict[str, float]:
    """The leader's, for the questions that have this figure."""
    means = {name: settings[0].figure(criterion.on_question(name)).mean for name in names}
    return {name: mean for name, mean in means.items() if mean is not None}


def _table(settings: list[Setting], questions: list[str], figures: list[Criterion]) -> ResultTable:
    several = len(settings) > 1
    rows: list[Sequence[str | Item]] = [
        [
            name if setting is settings[0] else "",
            *[setting.policy] * several,
            *(c.cell(setting.figure(c.on_question(name))) for c in figures),
        ]
        for name in questions
        for setting in settings
    ]
    header = ["Question", *["Policy"] * several, *(c.title for c in figures)]
    return ResultTable(header, rows, left=1 + several)


def _chart(
    settings: list[Setting], styles: list[Style], criterion: Criterion, names: list[str]
) -> Chart:
    rows: Rows = [
        {"policy": s.policy, "y": name, "x": found.mean, "low": found.low, "high": found.high}
        for name in names[:MOST_DRAWN]
        for s in settings
        if (found := s.figure(criterion.on_question(name))).mean is not None
    ]
    if any(row["low"] is None for row in rows):
        rows = [{key: row[key] for key in ("policy", "y", "x")} for row in rows]
    return Chart(
        f"{criterion.title}, worst question first",
        f"Dot plot of each policy's {criterion.noun} on each question",
        dots(rows, styles, axis_of(criterion), _QUESTION),
        f"The worst {MOST_DRAWN} of {len(names):,} questions" * (len(names) > MOST_DRAWN),
        wide=True,
    )


def scale_section(results: Results, show_ids: bool = False) -> Section | None:
    """How far off the labels are, and how far apart the workers rate."""
    runs = [run for run in finished_runs(results) if any(q.values for q in run.setup.rubric)]
    if not runs:
        return None
    styles, charts, found, said = styles_of(results, runs), [], [], []
    who = f"Under {runs[0].setup.label}, " if len(runs) > 1 else "Here "
    signed = any(map(_misses, runs))
    errors = [_by_size(_misses(run)) if signed else _from_summary(run) for run in runs]
    if errors[0]:
        spec = _columns(styles, errors, "Label less truth" if signed else "Error", "Labels")
        charts.append(Chart("Size of the errors", "Bar chart of labels by their error", spec))
        found.append(who + _error_finding(runs[0]))
        said.append("A step is from one class of a scale to the next.")
    leans = [
        (style, lean) for style, run in zip(styles, runs, strict=True) if (lean := run.detail.lean)
    ]
    if leans:
        reach = max(abs(band) for _, lean in leans for band in lean.workers)
        shares = [_by_lean(lean, max(reach, 2)) for _, lean in leans]
        spec = _columns([style for style, _ in leans], shares, "Harsh to lenient", "Workers")
        charts.append(Chart("Workers' lean", "Bar chart of workers by their lean", spec))
        found.append(_lean_finding(leans[0][1], show_ids))
        said.append(
            "A worker's lean is how many steps they rate above the others on the same tasks. It "
            f"takes {FEWEST_RATINGS} ratings, and is rough with few."
        )
    if not charts:
        return None
    said += ["The ordered questions are counted together."] * bool(results.questions)
    text, legend = " ".join([*said, phrases.shown_run(results)]), policy_legend(styles, results)
    title = "Errors and lean on the scale"
    return chart_section("scale", title, text.strip(), charts, legend, finding=" ".join(found))


def _misses(run: LoggedRun) -> Counter[int]:
    """Labels by how many steps they lie above the truth."""
    misses: Counter[int] = Counter()
    for question in (q for q in run.setup.rubric if q.values):
        quality = run.detail.by_question.get(question.name, run.detail.quality)
        place = {name: step for step, name in enumerate(quality.classes)}
        for (truth, label), labels in quality.confusion.items():
            misses[place[label] - place[truth]] += labels
    return misses


def _by_size(misses: Counter[int], most: int = 3) -> dict[str, float]:
    shares = dict.fromkeys(range(-most, most + 1), 0.0)
    for steps, labels in misses.items():
        shares[max(-most, min(steps, most))] += labels / misses.total()
    ends = {-most: f"≤ −{most}", 0: "0", most: f"≥ +{most}"}
    return {ends.get(steps, _signed(steps, "d")): share for steps, share in shares.items()}


def _from_summary(run: LoggedRun) -> dict[str, float]:
    """A replay with no truth logs no answers to set each label against, but only these shares."""
    if (near := run.outcome.within_one) is None:
        return {}
    each = run.summary.get("by_question", {"": run.summary}).values()
    ordered = [own for own in each if own.get("within_one") is not None]
    exact = fmean([own[run.setup.measure] for own in ordered], [o["scored_tasks"] for o in ordered])
    return {"0": exact, "1": max(near - exact, 0), "2 or more": 1 - near}


def _error_finding(run: LoggedRun) -> str:
    text = (
        f"{words.percent(1 - (run.outcome.within_one or 0))} of the labels were two steps or more"
    )
    if not (misses := _misses(run)):
        return f"{text} from what all the recorded votes say."
    high, low = (sum(n for steps, n in misses.items() if steps * way > 0) for way in (1, -1))
    return f"{text} off. In all, {high:,} were too high and {low:,} too low."


def _by_lean(lean: Lean, reach: int, most: int = 5) -> dict[str, float]:
    reach = min(reach, most)
    shares = dict.fromkeys(range(-reach, reach + 1), 0.0)
    for band, workers in lean.workers.items():
        shares[max(-reach, min(band, reach))] += workers / lean.workers.total()
    ends = {-most: f"≤ −{most * BAND:g}", 0: "0", most: f"≥ +{most * BAND:g}"}
    return {ends.get(band, _signed(band * BAND, ".1f")): share for band, share in shares.items()}


def _lean_finding(lean: Lean, show_ids: bool) -> str:
    ends = (lean.harshest, lean.most_lenient)
    low, high = (_signed(steps, ".2f") + f" ({worker})" * show_ids for worker, steps in ends)
    workers = words.count(lean.workers.total(), "worker")
    return f"The lean of {workers} ran from {low} to {high} steps."


def _signed(number: float, form: str) -> str:
    return format(number, f"+{form}").replace("-", "−")


def _columns(
    styles: list[Style], shares: list[dict[str, float]], across: str, counted: str
) -> dict[str, object]:
    """A group of bars at each place, with a bar for each policy."""
    rows: Rows = [
        {"policy": style.name, "x": place, "y": share}
        for style, own in zip(styles, shares, strict=True)
        for place, share in own.items()
    ]
    x, y = Measure(f"{across} (steps)", text=True), Measure(f"{counted} (%)", SHARE)
    bars = (
        from_rows("bars")
        .mark_bar(aria=False)
        .encode(
            x=alt.X(**x.channel("x", labelOverlap=True)),
            xOffset=alt.XOffset("policy:N", sort=None),
            y=alt.Y(**y.channel("y")),
            color=colours("policy", styles),
            tooltip=tips(policy=POLICY, x=x, y=y),
        )
    )
    return finish(bars, HEIGHT, bars=rows)
