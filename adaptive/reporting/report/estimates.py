"""Estimates in words, tables and a chart."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from adaptive.reporting import document as doc
from adaptive.reporting.jobs.estimates import Difference, EstimateFigures, Evidence, Figure
from adaptive.reporting.words import count, listing

_DOT = doc.Style("Estimate", "#0072b2", "circle")
_NOUNS = {"share": "share", "mean": "mean rating", "win_rate": "win rate"}
_FEW = 4  # groups or questions, up to which all are spelt out
_MOST_CHARTS = 12
_TARGETS = {
    "votes": "what these annotators would say, on average,",
    "known": "what the expert behind the known labels would say",
}
_BASES = {
    "all": "all {tasks}",
    "random": "{tasks}, which are taken to be a random sample",
    "drawn": "the {tasks} of the random draw",
    "nearly_all": "{tasks}. These were chosen, so the intervals allow for any answer to the rest",
}
_VOTES_USED = {
    "first": "Tasks got different numbers of votes, so only the first ones count.",
    "reweighted": "Tasks got different numbers of votes, and the file does not show their order. "
    "So they are reweighted for early stopping, and the intervals allow for that.",
}


def estimates_document(
    found: EstimateFigures, out: Path | None = None, *, charts: bool = False
) -> doc.Document:
    """Only a page needs `charts`, which are slow to make."""
    tags = {sample.question for sample in found.samples if sample.is_tag}
    shown = [e for e in found.estimates if e.question not in tags or e.label == "yes"]
    facts = [count(found.tasks, "task"), f"{found.level * 100:g}% intervals"]
    parts = _parts(shown)
    drawn = [*parts][: _MOST_CHARTS * charts]
    blocks = [
        doc.Title(_headline(found, shown), "Estimates", "", facts),
        *dict.fromkeys(_meaning(found)),
        *(_section(found, title, part, title in drawn) for title, part in parts.items()),
        _worth(found),
        *_next_step(found, out),
    ]
    return doc.Document(blocks, "Estimates")


def _parts(figures: list[Figure]) -> dict[str, list[Figure]]:
    """What can share an axis: one number over the groups, or else all those of one kind."""
    parts: dict[str, list[Figure]] = {}
    for figure in figures:
        title = _NOUNS[figure.kind].capitalize()
        if figure.group is not None:
            title += f" of {figure.label}" * (figure.label is not None)
            title = (
                f"{figure.question}: {title.lower()[0]}{title[1:]}" if figure.question else title
            )
        parts.setdefault(title, []).append(figure)
    for part in parts.values():
        if part[0].group is not None:
            part.sort(key=lambda figure: (figure.value is None, -(figure.value or 0)))
    return parts


def _name(figure: Figure) -> str:
    if figure.group is not None:
        return figure.group
    return (
        ": ".join(str(n) for n in (figure.question, figure.label) if n is not None) or "All tasks"
    )


def _number(figure: Figure, value: float | None) -> str:
    if value is None:
        return "-"
    sign = "+" * isinstance(figure, Difference)
    if figure.kind == "mean":
        return f"{value:{sign}.2f}"
    return f"{value * 100:+.1f}" if sign else f"{value:.1%}"


def _interval(figure: Figure) -> str:
    return f"{_number(figure, figure.low)} to {_number(figure, figure.high)}"


def _headline(found: EstimateFigures, figures: list[Figure]) -> str:
    if not (seen := [figure for figure in figures if figure.value is not None]):
        chosen = any(sample.basis == "chosen" for sample in found.samples)
        why = "the answered tasks are no fair sample" if chosen else "no task has an answer"
        return f"There is no estimate yet, as {why}"
    seen = [figure for figure in seen if figure.kind == "win_rate"] or seen
    top = max(seen, key=lambda figure: figure.value or 0)
    figure, noun = f"{_number(top, top.value)} ({_interval(top)})", _NOUNS[top.kind]
    if len(found.samples) > 1 or (top.group is not None and top.kind == "share"):
        if found.by and (gap := _clearest(found.differences, figures)):
            return gap
        questions = f" to {count(len(found.samples), 'question')}" * (len(found.samples) > 1)
        return f"The answers{questions}" + (f", by {found.by}" if found.by else "")
    # Whoever comes first by chance must not be named the winner.
    close = [own for own in seen if (own.high or 0) >= (top.low or 0)]
    if len(close) > 1:
        first = str(top.label if top.group is None else top.group)
        others = count(len(close) - 1, "other")
        return f"{first} has a {noun} of {figure}, and is not clearly ahead of {others}"
    if top.group is not None:
        return f"{top.group} has the highest {noun}: {figure}"
    if top.kind == "share":
        return f"The commonest answer is {top.label}: {figure}"
    return f"The {noun} is {figure}"


def _clearest(differences: list[Difference], figures: list[Figure]) -> str | None:
    shown = {(figure.question, figure.label) for figure in figures}
    if not (gaps := [d for d in differences if (d.question, d.label) in shown]):
        return None
    gap = max(gaps, key=lambda d: round(abs(d.value or 0) / max(d.high - d.low, 1e-12), 6))
    if gap.low <= 0 <= gap.high:
        return "No two groups differ clearly"
    gap = _reversed(gap) if gap.high < 0 else gap
    what = ": ".join(str(n) for n in (gap.question, gap.label) if n is not None)
    size = f"{_number(gap, gap.value)}{' points' * (gap.kind != 'mean')} ({_interval(gap)})"
    return f"The clearest difference is in {what}, where {gap.group} less {gap.other} is {size}"


def _meaning(found: EstimateFigures) -> Iterator[str]:
    over = f"all {count(found.tasks, 'task')}"
    if found.cluster:
        over = f"tasks like these, from any {found.cluster} like these"

    def key(sample: Evidence) -> tuple[str, str, str]:
        return sample.target or "", sample.basis, sample.votes_used or ""

    for (target, basis, used), same in groupby(sorted(found.samples, key=key), key):
        samples = [*same]
        if target:
            names = listing([str(sample.question) for sample in samples])
            names = count(len(samples), "question") if len(samples) > _FEW else names
            opening = "This" if len(samples) == len(found.samples) else f"For {names}, this"
            sizes = {sample.sampled for sample in samples}
            tasks = "up to " * (len(sizes) > 1) + count(max(sizes), "task")
            yield (
                f"{opening} estimates {_TARGETS[target]} of {over}. It rests on the answers to "
                f"{_BASES[basis].format(tasks=tasks)}. {_VOTES_USED.get(used, '')}"
            ).strip()


def _section(found: EstimateFigures, title: str, part: list[Figure], charts: bool) -> doc.Section:
    first, seen = part[0], any(figure.sampled for figure in part)
    heading = "System" if first.kind == "win_rate" else found.by or ""
    rows = [[_name(e), _number(e, e.value), _interval(e), f"{e.sampled:,}"] for e in part]
    blocks = [
        doc.Text("Against the systems that it met here. A tie counts as half a win.", "soft")
        if first.kind == "win_rate"
        else None,
        doc.Charts([_chart(title, part, found.level)] if charts and seen else []),
        doc.ResultTable([heading, "Estimate", "Interval", "Tasks sampled"], rows),
        doc.Fold("Differences", _differences(found.differences, part)),
    ]
    return doc.Section(title, blocks)


def _differences(differences: Sequence[Difference], part: list[Figure]) -> list[doc.Block]:
    same = (part[0].question, part[0].label, part[0].kind)
    pairs = {(d.group, d.other): d for d in differences if (d.question, d.label, d.kind) == same}
    if len(part) > _FEW:
        names = (figure.group for figure in part)
        pairs |= {(d.other, str(d.group)): _reversed(d) for d in pairs.values()}
        neighbours = [pairs.get((a, str(b))) for a, b in pairwise(names)]
        pairs = {(d.group, d.other): d for d in neighbours if d}
    rows = [
        [f"{a} less {b}", _number(d, d.value), _interval(d), "clear" * (d.low > 0 or d.high < 0)]
        for (a, b), d in pairs.items()
    ]
    unit = "Difference" if part[0].kind == "mean" else "Points"
    note = "Between neighbours. Each interval holds by itself, so among many a few will miss."
    return [
        doc.Text(note * (bool(rows) and len(part) > _FEW), "soft"),
        doc.ResultTable(["", unit, "Interval", ""], rows, remarks=True),
    ]


def _reversed(d: Difference) -> Difference:
    value = -(d.value or 0)
    return replace(d, group=d.other, other=str(d.group), value=value, low=-d.high, high=-d.low)


def _chart(heading: str, part: list[Figure], level: float) -> doc.Chart:
    from adaptive.reporting.report.charts import Measure, dots

    rows = [
        {"policy": _DOT.name, "y": _name(e), "x": e.value, "low": e.low, "high": e.high}
        for e in part
        if e.value is not None
    ]
    kind = part[0].kind
    form = ".2~f" if kind == "mean" else ".1~%"
    x = Measure(_NOUNS[kind].capitalize(), form, zero=kind == "share", padding=12)
    spec = dots(rows, [_DOT], x, Measure("System" if kind == "win_rate" else "Of", text=True))
    title = f"With {level * 100:g}% intervals"
    description = "Dot plot of the estimates, with their intervals"
    return doc.Chart(title, description, spec, wide=True, heading=heading)


def _worth(found: EstimateFigures) -> str | None:
    gains = [s for s in found.samples if s.worth is not None and s.models_worth is not None]
    if not gains:
        idle = found.models and all(sample.basis == "all" for sample in found.samples)
        return (
            "Every task has an answer, so models save no votes. They only narrow the intervals."
            if idle
            else None
        )
    if all(sample.target == "known" for sample in gains):
        helpers, unit = "The models and any votes were", "known label"
    else:
        helpers, unit = "The models were" if found.models[1:] else "The model was", "vote"
    extra = round(sum(sample.models_worth or 0 for sample in gains) / len(gains))
    worth = sum(sample.worth or 0 for sample in gains) / len(gains)
    if extra < 1:
        return f"{helpers} worth no {unit}s here. The intervals hold all the same."
    mean = ", on average over the questions" * (len(gains) > 1)
    return (
        f"{helpers} worth about {count(extra, f'more {unit}')}{mean}: each {unit} counted as "
        f"{worth:.2f}."
    )


def _next_step(found: EstimateFigures, out: Path | None) -> Iterator[str]:
    if found.precision is not None:
        goal = f"± {found.precision:g}"
        if found.more_needed is None:
            yield f"No draw can bring every number to {goal}. That takes more votes on each task."
        elif found.more_needed:
            more = count(found.more_needed, "more random task")
            about = "about" if found.estimates else "at most"
            yield f"To bring every number to {goal}, get answers to {about} {more}."
        else:
            yield f"Every number is within {goal} already."
    if out and out.suffix.lower() in (".html", ".htm"):
        yield f"Wrote {out}."
    elif out and found.drawn:
        how = "Add the expert's labels to --known" if found.for_expert else "Get a vote on each"
        yield f"Wrote {count(len(found.drawn), 'random task')} to {out}. {how}, and estimate again."
    elif out:
        yield f"There is nothing to draw, so {out} has no tasks."
    elif found.more_needed:
        yield "To draw them, add --out round.csv."
