"""A judgement in words, tables and a chart."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from adaptive.data.errors import InputError
from adaptive.io.files import replacing
from adaptive.reporting import document as doc
from adaptive.reporting.jobs.judgement import Difference, Figure, Judge
from adaptive.reporting.jobs.result import Result
from adaptive.reporting.words import count, listing, optional, share
from adaptive.theory.alt_test import FEWEST_ITEMS, FEWEST_PEOPLE

_VERDICTS = {"can_replace": "can replace", "cannot": "cannot", "too_few": "too few"}
_MOST_LISTED = 6
_MODEL = doc.Style("The model with a person", "#0072b2", "circle")
_PEOPLE = doc.Style("Two people", "#6b7280", "square")


@dataclass(frozen=True)
class Judgement(Result):
    """The models in `judges` are in the order in which they were given."""

    judges: list[Judge]
    margin: float
    tasks: int  # that have a vote
    votes: int
    workers: int
    order_flag: str | None  # the flag to add, if the labels look like an undeclared scale
    warnings: list[str]

    def write(self, path: str | Path) -> None:
        """Save it as one page, with a chart."""
        from adaptive.reporting.render.page import render

        with replacing(page_path(path)) as draft:
            draft.write_text(render(judgement_document(self, charts=True)), "utf-8", "replace")


def page_path(path: str | Path) -> Path:
    """The path of the page, if its name is that of one."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: this is a web page, so its name must end in .html.")
    return Path(path)


def judgement_document(
    found: Judgement, page: Path | None = None, *, charts: bool = False
) -> doc.Document:
    """The best model comes first. Only a page needs `charts`, which are slow to make."""
    judges = sorted(found.judges, key=lambda j: (-(j.winning_rate or 0), -(j.advantage or 0)))
    facts = [count(found.votes, "vote"), count(found.workers, "worker"), count(found.tasks, "task")]
    named = {judge.name: judge for judge in judges}
    measured = any(judge.tasks for judge in judges)
    # Without a verdict, all models need the same votes, which is said once.
    shared = judges[1:] and all(j.verdict == "too_few" for j in judges)
    shared = shared and len({_to_collect(judge) for judge in judges}) == 1
    blocks = [
        doc.Title(_headline(judges), "Models as judges", "", [*facts, f"margin {found.margin:g}"]),
        *(_ruling(judges[0], found.margin) if shared else ()),
        *(_figures("Model", named, charts) if measured else ()),
        *(
            doc.Section(
                j.name,
                [
                    *(() if shared else _ruling(j, found.margin)),
                    *_habits(j),
                    _by_question(j, charts) if charts or len(judges) == 1 else None,
                ],
            )
            for j in judges
        ),
        doc.Bullets([*_cautions(found)], cautions=True),
        doc.Section("How to read this", [_key(judges)] * measured, footer=True),
        f"Wrote {page}." if page else None,
    ]
    return doc.Document(blocks, "Models as judges")


def _headline(judges: list[Judge]) -> str:
    if passed := [judge.name for judge in judges if judge.verdict == "can_replace"]:
        return f"{listing(passed)} can stand in for an annotator"
    if not (failed := [judge for judge in judges if judge.verdict == "cannot"]):
        return "There are too few shared votes on random tasks for a verdict"
    if len(judges) == 1:
        verb = "has not yet shown that it can" if failed[0].collect else "cannot"
        return f"{judges[0].name} {verb} stand in for an annotator"
    return "No model has shown that it can stand in for an annotator"


def _ruling(judge: Judge, margin: float) -> list[str | None]:
    each = (judge.by_question or {}) if judge.verdict == "can_replace" else {}
    failed = [name for name, own in each.items() if own.verdict == "cannot"]
    but = f" Taken singly, it does not pass on {listing(failed)}." if failed else ""
    return [_verdict(judge, margin) + but, _to_collect(judge)]


def _habits(judge: Judge) -> list[doc.Block]:
    """A lean or a side comes first, as it may explain the classes."""
    ranked = sorted(
        judge.differences, key=lambda d: (d.kind == "class", -abs(d.value) / (d.high - d.low))
    )
    lines = [_difference(found, bool(judge.by_question)) for found in ranked]
    if rest := lines[_MOST_LISTED:]:
        lines[_MOST_LISTED:] = [f"--json has these and {count(len(rest), 'more difference')}."]
    return [doc.Bullets(lines)]


def _by_question(judge: Judge, charts: bool) -> doc.Fold | None:
    if not (judge.by_question and judge.tasks):
        return None
    return doc.Fold("By question", _figures("Question", judge.by_question, charts))


def _verdict(judge: Judge, margin: float) -> str:
    if judge.collect and judge.collect.reason == "chosen_overlap":
        return (
            "There is no verdict. The shared votes are plainly no fair sample: how many a task got "
            "hangs on its answers, as when a policy buys them or a third person breaks ties."
        )
    if judge.verdict == "too_few":
        return (
            f"There is no verdict, as nobody shares {FEWEST_ITEMS} answered items with both the "
            "model and another person."
        )
    return (
        f"{judge.name} {'can' if judge.verdict == 'can_replace' else 'cannot'} stand in for an "
        f"annotator{' on this evidence' * bool(judge.collect)}: it was shown to match "
        f"{judge.people_beaten:,} of the {judge.people_tested:,} tested, within a margin of "
        f"{margin:g}, and a pass takes half."
    )


def _to_collect(judge: Judge) -> str | None:
    if not (wanted := judge.collect):
        return None
    new, who = wanted.people - len(wanted.workers), f"{wanted.people:,} people"
    if 0 < len(wanted.workers) <= _MOST_LISTED:
        who += f" ({listing([*wanted.workers, *[count(new, 'other')] * bool(new)])})"
    elif wanted.workers:
        who = f"the {who} who were tested"
    is_close = wanted.reason == "close"
    text = "It may pass with more votes. To find out, " if is_close else "To get one, "
    if wanted.model_lacks >= wanted.tasks and not wanted.afresh:
        tasks = count(wanted.model_lacks, "task")
        text += f"first run the model on the {tasks} that two people have answered without it. Or "
    return (
        f"{text}ask {who} each to answer the same {count(wanted.tasks, 'new task')}, drawn at "
        f"random from those that the model has answered: {count(wanted.votes, 'vote')}."
        + " Judge on those votes alone." * wanted.afresh
        + " That is the least: a model that is only as good as a person may need 200 tasks to pass."
        * (not is_close)
    )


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


def _cautions(found: Judgement) -> Iterator[str]:
    judges = found.judges
    if found.order_flag:
        yield f"If the labels are a scale, add {found.order_flag}, so that a near miss counts."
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
            "biased, so take shares and means from the command estimate."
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
