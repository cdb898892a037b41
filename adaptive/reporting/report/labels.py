"""The labels against the truth: their confidence, each class, and any audit."""

from collections import Counter
from statistics import fmean
from typing import Any

import altair as alt
from scipy.special import bdtr

from adaptive.reporting import words
from adaptive.reporting.document import Chart, Section, Style
from adaptive.reporting.logs.detail import Bin, Quality, pooled
from adaptive.reporting.logs.results import FoundAudit, Results
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.render.chart_files import INK
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    SHARE,
    TASKS,
    Measure,
    Rows,
    bars,
    binned,
    chart_section,
    dots,
    finish,
    finished_runs,
    first_row_only,
    from_rows,
    lines,
    policy_legend,
    row_depth,
    styles_of,
    tips,
    whole_names,
)

FEWEST_TASKS = 10
# A shortfall is worth a warning if it is this large, and luck alone gives it this rarely.
_LEAST_SHORTFALL, _LUCK = 0.01, 0.01
_WAYS = {"too high": 1, "too low": -1}
MOST_ROWS = 10
_CONFUSIONS_NAMED = 3
_LONGEST_HEADING = 12  # characters; longer names would not fit under a column on a phone
_TRUTH, _LABEL = Measure("True class", text=True), Measure("Label given", text=True)
_NO_PROMISE = {
    "rehearsal": "was a rehearsal, in which a file of right answers played the expert",
    "unfinished": "is unfinished, and waits for the expert's checks",
    "other_labels": "was made from other labels than this folder's labels.csv: the hashes differ",
    "no_labels": "cannot be matched, as this folder has no labels.csv",
    "altered": "has a file that is missing, or is not as `audit` wrote it",
    "void": (
        "is void: an earlier version drew the tasks that another audit had corrected, or took the "
        "labels themselves for checks. Audit them again in a new folder"
    ),
}


def confidence_section(results: Results) -> Section | None:
    """Whether stated confidence matches accuracy."""
    # Models may have labelled a whole job, with no vote bought.
    firsts = (setting.runs[0] for setting in results.featured() if not setting.votes.mean)
    runs = finished_runs(results) + [run for run in firsts if not run.partial]
    rows = binned(runs, lambda quality: quality.accuracy_by_confidence, FEWEST_TASKS)
    if not rows or results.measure != "accuracy":
        return None
    styles = styles_of(
        results, [r for r in runs if any(r.setup.label == p["policy"] for p in rows)]
    )
    spec = lines(
        rows,
        styles,
        Measure("Stated confidence", SHARE, zero=False),
        Measure("Labels that were right", SHARE, zero=False),
        markers=True,
        diagonal=True,
        tasks=TASKS,
    )
    text = (
        "On the dashed line, labels are right as often as their confidence says. Below it they "
        "are overconfident. Each marker is the tasks in one tenth of the scale, with or without "
        f"votes, if there are at least {FEWEST_TASKS}. "
        f"{phrases.pooled(results)}{phrases.shown_run(results)}"
    )
    scored = [(run, bins) for run in runs if (bins := run.detail.quality.accuracy_by_confidence)]
    verdicts = [f"{run.setup.label}'s confidence {_verdict(bins)}." for run, bins in scored]
    if any(_misjudged(bins, 1) for _, bins in scored):
        verdicts.append("Do not take it for accuracy: measure that with adaptive-crowd audit.")
    figure = Chart("", "Line chart of accuracy against stated confidence", spec)
    table = [["Policy", "Mean stated confidence", "Labels that were right"]]
    for run, bins in scored:
        whole = pooled(bins)
        table.append([run.setup.label, words.percent(whole.x), words.percent(whole.y)])
    title, legend = "Confidence against accuracy", policy_legend(styles, results)
    return chart_section(
        "confidence", title, text.strip(), [figure], legend, table, finding=" ".join(verdicts)
    )


def _verdict(bins: list[Bin]) -> str:
    whole = pooled(bins)
    # All labels together speak before any part of them, and too high before too low.
    found = [(part, way) for way, side in _WAYS.items() if (part := _misjudged(bins, side))]
    part, way = min(found, key=lambda pair: pair[0] != whole, default=(whole, ""))
    figures = (
        f"it stated {words.percent(part.x)} on average, and {words.percent(part.y)} were right"
    )
    if not way:
        close = abs(part.x - part.y) < _LEAST_SHORTFALL
        return f"is {'about right' if close else 'off by no more than luck explains'}: {figures}"
    where = "" if part == whole else f" on {words.count(part.tasks, 'task')}"
    return f"is {way} by {abs(part.x - part.y) * 100:.1f} points{where}: {figures}"


def _misjudged(bins: list[Bin], side: int) -> Bin | None:
    """All labels, or else the marker that is furthest off. `side` is 1 for too high, or −1."""
    shown = [part for part in bins if part.tasks >= FEWEST_TASKS]
    shown.sort(key=lambda part: side * (part.y - part.x) * part.tasks)
    for part in [pooled(bins), *shown] if shown else ():
        stated, seen = (min(part.x, 1), part.y) if side > 0 else (1 - min(part.x, 1), 1 - part.y)
        luck = bdtr(round(seen * part.tasks), part.tasks, stated)
        if stated - seen >= _LEAST_SHORTFALL and luck < _LUCK:
            return part
    return None


def classes_section(results: Results) -> Section | None:
    """Recall and confusion by class."""
    runs = [run for run in finished_runs(results) if _confused(run)]
    if not runs or results.measure != "accuracy":
        return None
    styles = styles_of(results, runs)
    recalls: dict[str, Rows] = {}
    for run in runs:
        for question, quality in _confused(run).items():
            for name, size in _sizes(quality).items():
                recall = quality.confusion.get((name, name), 0) / size
                title = f"{question}: {name}" if question else name
                row = {"policy": run.setup.label, "y": title, "x": recall, "tasks": size}
                recalls.setdefault(title, []).append(row)
    worst = sorted(recalls.values(), key=lambda rows: fmean(row["x"] for row in rows))[:MOST_ROWS]
    axis = Measure("Recall (% of the class's tasks)", SHARE, zero=False)
    overview = Chart(
        "Recall",
        "Dot plot of each policy's recall on each class",
        dots([row for rows in worst for row in rows], styles, axis, _TRUTH, tasks=TASKS),
        f"The lowest {MOST_ROWS} of {len(recalls):,} classes" if len(recalls) > MOST_ROWS else "",
        wide=True,
    )
    text = (
        "Recall is the share of a class's tasks that got the right label. The charts under it "
        "show what each class was mistaken for"
    )
    questions = _confused(runs[0])
    first, *others = sorted(questions, key=lambda name: -_wrong(questions[name]).total())
    if first:  # a panel for each question, where otherwise there is one for each policy
        panels = [(name, questions[name], styles[0]) for name in (first, *others)][:MOST_ROWS]
        text += f" under {styles[0].name}" * (len(runs) > 1)
        text += f", on the {MOST_ROWS} questions with most mistakes" * (len(others) >= MOST_ROWS)
    else:
        panels = [(s.name, run.detail.quality, s) for run, s in zip(runs, styles, strict=True)]
    mistakes = [figure for panel in panels if (figure := _mistakes(*panel))]
    text += f". {phrases.shown_run(results)}"
    figures = [overview, *first_row_only(mistakes)]
    title, legend = "Recall and confusion by class", policy_legend(styles, results)
    finding = _confusions(questions[first])
    if first and _wrong(questions[first]):
        finding = f"The question with most mistakes was {first}. There, {finding}"
    if len(runs) > 1:
        finding = f"Under {runs[0].setup.label}: {finding}"
    return chart_section("classes", title, text.strip(), figures, legend, finding=finding)


def _confused(run: LoggedRun) -> dict[str, Quality]:
    """The questions that have a truth. A job's only one has no name."""
    questions = run.detail.by_question or {"": run.detail.quality}
    return {name: quality for name, quality in questions.items() if quality.confusion}


def _wrong(quality: Quality) -> Counter[tuple[str, str]]:
    return Counter({pair: n for pair, n in quality.confusion.items() if pair[0] != pair[1]})


def _confusions(quality: Quality) -> str:
    wrong = _wrong(quality)
    if not wrong:
        return "No class was mistaken for another."
    commonest = [
        f"“{truth}” labelled as “{label}” ({tasks:,})"
        for (truth, label), tasks in wrong.most_common(_CONFUSIONS_NAMED)
    ]
    sizes = _sizes(quality)
    recall = {name: quality.confusion.get((name, name), 0) / n for name, n in sizes.items()}
    worst = min(recall, key=recall.__getitem__)
    several = len(wrong) > 1
    return (
        f"{words.count(wrong.total(), 'label')} ended wrong. The "
        f"{'commonest confusions were' if several else 'only confusion was'} "
        f"{words.listing(commonest)}. The class missed most often was “{worst}”: "
        f"{words.percent(recall[worst])} of its {words.count(sizes[worst], 'task')} were found."
    )


def _sizes(quality: Quality) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for (truth, _), tasks in quality.confusion.items():
        sizes[truth] += tasks
    return sizes


def _mistakes(title: str, quality: Quality, style: Style) -> Chart | None:
    if len(quality.classes) <= MOST_ROWS:
        description = f"Grid of true classes against the labels that {style.name} gave"
        note = "Tasks, shaded by their share of the true class"
        return Chart(title, description, _grid(quality, style.colour), note, style)
    if not (wrong := _wrong(quality)):
        return None
    rows = [{"y": f"{a} → {b}", "x": n} for (a, b), n in wrong.most_common(MOST_ROWS)]
    return Chart(
        title,
        f"Bar chart of the commonest mistakes of {style.name}",
        bars(rows, style.colour, TASKS, Measure("True class → label given", text=True)),
        f"The commonest confusions (true class → label given) in {wrong.total():,} wrong labels",
        style,
    )


def _grid(quality: Quality, colour: str) -> dict[str, Any]:
    sizes = _sizes(quality)
    rows: Rows = [
        {"truth": truth, "label": label, "tasks": tasks, "share": tasks / sizes[truth]}
        for truth in quality.classes
        if sizes[truth]
        for label in quality.classes
        for tasks in [quality.confusion.get((truth, label), 0)]
    ]
    longest = max(map(len, quality.classes))
    across, down, angle = "label", "truth", -40 if longest * len(quality.classes) > 28 else 0
    if longest > _LONGEST_HEADING:
        across, down, angle = "column", "row", 0
        number = {name: place + 1 for place, name in enumerate(quality.classes)}
        for row in rows:
            row[across] = number[row["label"]]
            row[down] = f"{number[row['truth']]}.\N{NO-BREAK SPACE}{row['truth']}"
    base = from_rows("cells").encode(
        x=alt.X(**_LABEL.channel(across, labelAngle=angle)),
        y=whole_names(_TRUTH, down),
        tooltip=tips(truth=_TRUTH, label=_LABEL, tasks=TASKS, share=Measure("Of the class", SHARE)),
    )
    # A square root keeps rare mistakes visible beside the diagonal.
    scale = alt.Scale(type="sqrt", domain=[0, 1], range=[0, 0.5])
    cells = base.mark_rect(color=colour, stroke="white", aria=False).encode(
        opacity=alt.Opacity("share:Q", scale=scale, legend=None)
    )
    counts = base.mark_text(color=INK, aria=False).encode(text=alt.Text("tasks:Q", format=",d"))
    depth = row_depth((row[down] for row in rows), 30)
    return finish(cells + counts, 100 + depth * len(sizes), cells=rows)


def audit_section(results: Results) -> Section | None:
    """An audit's promise, or the reason why there is none."""
    if not results.audits:
        return None
    audits = sorted(results.audits, key=lambda audit: audit.standing != "holds")
    sentences = [*map(_account, audits)]
    holds = audits[0].standing == "holds"
    if holds and sum(audit.standing in ("holds", "unfinished") for audit in audits) > 1:
        sentences.append("These labels have several audits. Choosing the best voids its promise.")
    return chart_section(
        "audit", "Certificate" if holds else "No certificate", " ".join(sentences), []
    )


def _account(audit: FoundAudit) -> str:
    if audit.standing != "holds":
        return f"The audit in {audit.name} {_NO_PROMISE[audit.standing]}. It promises nothing here."
    facts = audit.certificate
    covers = f"It covers {words.listing([*names])}. " if (names := facts.get("by_question")) else ""
    return (
        f"{facts['promise']} {covers}"
        f"That took {words.count(facts['checks'], 'check')}, with "
        f"{facts['corrected']:,} corrected and {facts['unanswerable']:,} unanswerable. The promise "
        f"is for the corrected file, {audit.name}/{facts['labels']['file']}, whose SHA-256 hash is "
        f"{facts['labels']['sha256']}. The rest of this page is about the labels before "
        f"correction. See {audit.name}/certificate.html for the method, and what is not promised."
    )
