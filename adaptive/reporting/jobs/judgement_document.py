"""A judgement in words, tables and a chart."""

from collections.abc import Iterator
from pathlib import Path

from adaptive.reporting import document as doc
from adaptive.reporting.jobs.judgement import Difference, Figure, Judge, Judgement
from adaptive.reporting.words import count, listing, optional, share
from adaptive.theory.alt_test import FEWEST_ITEMS, FEWEST_PEOPLE

_VERDICTS = {"can_replace": "can replace", "cannot": "cannot", "too_few": "too few"}
_MOST_LISTED = 6
_MODEL = doc.Style("The model with a person", "#0072b2", "circle")
_PEOPLE = doc.Style("Two people", "#6b7280", "square")


def judgement_document(
    found: Judgement, page: Path | None = None, *, charts: bool = False
) -> doc.Document:
    """The best model comes first. Only a page needs `charts`, which are slow to make."""
    judges = sorted(found.judges, key=lambda j: (-(j.winning_rate or 0), -(j.advantage or 0)))
    facts = [count(found.votes, "vote"), count(found.workers, "worker"), count(found.tasks, "task")]
    named = {judge.name: judge for judge in judges}
    measured = any(judge.tasks for judge in judges)
    blocks = [
        doc.Title(_headline(judges), "Models as judges", "", [*facts, f"margin {found.margin:g}"]),
        *(_figures("Model", named, charts) if measured else ()),
        *(_section(judge, found.margin, charts, len(judges) == 1) for judge in judges),
        doc.Bullets([*_cautions(judges)], cautions=True),
        doc.Section("How to read this", [_key(judges)] * measured, footer=True),
        f"Wrote {page}." if page else None,
    ]
    return doc.Document(blocks, "Models as judges")


def _headline(judges: list[Judge]) -> str:
    if passed := [judge.name for judge in judges if judge.verdict == "can_replace"]:
        return f"{listing(passed)} can stand in for an annotator"
    if not (failed := [judge for judge in judges if judge.verdict == "cannot"]):
        return "There are too few shared votes for a verdict"
    if len(judges) == 1:
        return (
            f"{judges[0].name} cannot stand in for an annotator{' yet' * bool(failed[0].collect)}"
        )
    return "No model has shown that it can stand in for an annotator"


def _section(judge: Judge, margin: float, charts: bool, alone: bool) -> doc.Section:
    blocks: list[doc.Block | str | None] = [_verdict(judge, margin), _to_collect(judge)]
    ranked = sorted(judge.differences, key=lambda d: -abs(d.value) / (d.high - d.low))
    lines = [_difference(found, bool(judge.by_question)) for found in ranked]
    if rest := lines[_MOST_LISTED:]:
        lines[_MOST_LISTED:] = [f"--json has these and {count(len(rest), 'more difference')}."]
    blocks.append(doc.Bullets(lines))
    if judge.by_question and judge.tasks:
        failed = [name for name, own in judge.by_question.items() if own.verdict == "cannot"]
        if failed and judge.verdict == "can_replace":
            blocks.insert(1, f"Taken one at a time, it does not pass on {listing(failed)}.")
        if alone or charts:
            blocks.append(doc.Fold("By question", _figures("Question", judge.by_question, charts)))
    return doc.Section(judge.name, blocks)


def _verdict(judge: Judge, margin: float) -> str:
    if judge.collect and judge.collect.reason == "chosen_overlap":
        return (
            "There is no verdict. The tasks with a second vote are plainly no fair sample: they "
            "are those on which the model does worst, as when a policy has chosen them."
        )
    if judge.verdict == "too_few":
        return (
            f"There is no verdict, as nobody has given {FEWEST_ITEMS} answers that both the model "
            "and another person have given one to."
        )
    passes = judge.verdict == "can_replace"
    return (
        f"{judge.name} {'can' if passes else 'cannot'} stand in for an annotator"
        f"{' on this evidence' * bool(judge.collect)}: within a margin of {margin:g}, it was shown "
        f"to be as good as {judge.people_beaten:,} of the {judge.people_tested:,} tested, "
        f"{'and' if passes else 'but'} it needs half."
    )


def _to_collect(judge: Judge) -> str | None:
    if not (wanted := judge.collect):
        return None
    new, who = wanted.people - len(wanted.workers), f"the same {wanted.people:,} people"
    if 0 < len(wanted.workers) <= _MOST_LISTED:
        who += f" ({listing([*wanted.workers, *[count(new, 'other')] * bool(new)])})"
    ask = (
        f"ask {who} each to answer the same {count(wanted.tasks, 'new task')}, drawn at random "
        f"from those that the model has answered: {count(wanted.votes, 'vote')}."
    )
    first = "To get one, "
    if wanted.reason == "close":
        first = "It may pass with more votes. To find out, "
    else:
        ask += " That is the least. A model about as good as a person needs 100 to 300 to pass."
    if wanted.reason == "chosen_overlap":
        ask += " Judge on those votes alone."
    if wanted.model_lacks:
        tasks = count(wanted.model_lacks, "task")
        first += f"get the model's answers to the {tasks} that two people have answered, or else "
    return first + ask


def _difference(found: Difference, several: bool) -> str:
    it = f"On {found.question}, it" if several else "It"
    low, high = sorted(end if found.value > 0 else -end for end in (found.low, found.high))
    if found.kind == "lean":
        return (
            f"{it} rates {abs(found.value):.2f} {'higher' if found.value > 0 else 'lower'} than "
            f"people ({low:.2f} to {high:.2f}): a mean of {found.model:.2f} against "
            f"{found.people:.2f}."
        )
    if found.kind == "side":
        return (
            f"{it} likes the {'left' if found.value > 0 else 'right'} more than people do: the "
            f"left's share less the right's is {found.model * 100:+.0f} points, against "
            f"{found.people * 100:+.0f}. Ask it again with the sides swapped."
        )
    return (
        f"{it} {'favours' if found.value > 0 else 'avoids'} '{found.label}': {share(found.model)} "
        f"of its answers, against {share(found.people)} of people's on the same tasks."
    )


def _agreements(judge: Judge) -> list[Figure | None]:
    own = judge.agreement, judge.agreement_low, judge.agreement_high
    theirs = judge.people_agreement, judge.people_agreement_low, judge.people_agreement_high
    return [None if None in three else Figure._make(three) for three in (own, theirs)]


def _cell(figure: Figure | None, form: str) -> doc.Item:
    if figure is None:
        return doc.Item("-")
    return doc.Item(format(figure.value, form), f"{figure.low:{form}} to {figure.high:{form}}")


def _figures(heading: str, judges: dict[str, Judge], charts: bool) -> list[doc.Block]:
    header = [heading, "With people", "Among people", "Advantage", "Winning rate", "Verdict"]
    rows: list[list[str | doc.Item]] = [
        [
            name,
            *(_cell(figure, ".0%") for figure in _agreements(judge)),
            *(optional(number, "{:.2f}") for number in (judge.advantage, judge.winning_rate)),
            _VERDICTS[judge.verdict],
        ]
        for name, judge in judges.items()
    ]
    on_scale: list[list[str | doc.Item]] = [
        [name, _cell(j.distance, ".2f"), _cell(j.people_distance, ".2f"), _cell(j.lean, "+.2f")]
        for name, j in judges.items()
        if j.distance
    ]
    return [
        doc.ResultTable(header, rows, remarks=True),
        doc.Charts([_chart(heading, judges)] if charts else [], [_MODEL, _PEOPLE]),
        doc.ResultTable([heading, "Distance from a person", "Between people", "Lean"], on_scale),
    ]


def _chart(heading: str, judges: dict[str, Judge]) -> doc.Chart:
    from adaptive.reporting.report.charts import Measure, dots

    rows = [
        {"policy": style.name, "y": name, "x": figure.value, "low": figure.low, "high": figure.high}
        for name, judge in judges.items()
        for style, figure in zip((_MODEL, _PEOPLE), _agreements(judge), strict=True)
        if figure
    ]
    x = Measure("Same answer", ".0%", zero=False, padding=12)
    spec = dots(rows, [_MODEL, _PEOPLE], x, Measure(heading, text=True))
    description = "Dot plot of agreement with a person, beside that between two people"
    return doc.Chart("Agreement, with 95% intervals", description, spec, wide=True)


def _cautions(judges: list[Judge]) -> Iterator[str]:
    tested = [judge.people_tested for judge in judges if judge.people_tested]
    if tested and min(tested) < FEWEST_PEOPLE:
        yield f"Only {min(tested)} could be tested. The test is meant for {FEWEST_PEOPLE} or more."
    if any(judge.people_tested and judge.tasks < FEWEST_ITEMS for judge in judges):
        yield (
            "The test counts each question as an item, so this verdict rests on fewer than "
            f"{FEWEST_ITEMS} tasks."
        )
    if any(judge.verdict == "can_replace" for judge in judges):
        yield (
            "A pass means not much worse than one annotator. The model's totals may still be "
            "biased, so take shares and means from `adaptive-crowd estimate`."
        )


def _key(judges: list[Judge]) -> doc.Glossary:
    terms = {
        "With people": "how often the model and one person give the same answer. Among people is "
        "the same for two people. Ranges are 95% intervals.",
        "Advantage": "how often the model is at least as near to the other people as the person "
        "who is left out.",
        "Winning rate": "the share of people whom it is shown to match, by the alternative "
        "annotator test (Calderon, Reichart and Dror, 2025).",
    }
    if any(judge.distance for judge in judges):
        terms["Distance"] = "the mean gap between two ratings. Lean is the model's less people's."
    return doc.Glossary([doc.Item(*term) for term in terms.items()])
