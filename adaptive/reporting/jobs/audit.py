"""Where an audit stands, and its certificate: the same statements as JSON and as a page."""

from dataclasses import dataclass, field
from decimal import ROUND_FLOOR, Decimal
from pathlib import Path
from typing import Any, Literal

from adaptive.reporting.document import (
    Blocks,
    Bullets,
    Code,
    Document,
    Facts,
    ResultTable,
    Section,
    Text,
    Title,
)
from adaptive.reporting.jobs.result import HIDDEN, IF_GIVEN, INLINE, Result, as_data
from adaptive.reporting.words import count, listing, whole
from adaptive.theory.audit import Design

_NOT_CERTIFIED = (
    *("to_check", "has_confidence", "expected_checks", "most_checks", "expected_cost", "cost"),
    *("out", "warnings"),
)


@dataclass(frozen=True)
class ClassBound:
    """The accuracy of the labels that name one class, in the sample and at least."""

    label: str
    tasks: int
    checks: int
    accuracy: float
    accuracy_at_least: float


@dataclass(frozen=True)
class Measurement:
    """What a simple random sample shows. `accuracy` is the sample's own."""

    accuracy: float
    by_class: list[ClassBound]
    classes_without_bound: int


@dataclass(frozen=True, kw_only=True)
class QuestionAudit:
    """One question's part of an audit. `within` is 0 where only the very answer is right."""

    accuracy_at_least: float | None
    within: int
    tasks: int
    checks: int
    corrected: int
    unanswerable: int
    measurement: Measurement | None = field(metadata=INLINE)


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Result):
    """Where an audit stands. Its files are already written in `out`.

    While `status` is `check_more`, the tasks `to_check` wait for the expert, and
    `accuracy_at_least` is None. An audit with a `target` certifies it, and one without measures.
    With several questions, `checks` counts tasks and `corrected` labels, and `accuracy_at_least`
    holds for each question.
    """

    status: Literal["check_more", "certified", "measured"]
    checks: int
    to_check: list[Any]
    accuracy_at_least: float | None
    target: float | None
    level: float
    seed: int
    tasks: int
    rounds: int
    corrected: int
    unanswerable: int
    extra_checks: int  # that the audit did not ask for
    rehearsal: bool
    measurement: Measurement | None = field(metadata=INLINE)
    has_confidence: bool
    expected_checks: int
    most_checks: int
    expected_cost: float | None
    cost: float | None
    price: float | None = field(metadata=HIDDEN)  # of one check
    out: Path
    warnings: list[str]
    within: int | None = field(default=None, metadata=IF_GIVEN)  # steps of the scale
    by_question: dict[str, QuestionAudit] | None = field(default=None, metadata=IF_GIVEN)
    scales: list[list[str]] = field(default_factory=list, metadata=HIDDEN)  # whose step is not 1

    def __repr__(self) -> str:
        return f"<Audit of {self.tasks:,} labels: {self.status} after {self.checks:,} checks>"

    @property
    def summary(self) -> dict[str, Any]:
        """What `audit --json` prints. It only counts the tasks to check."""
        return super().summary | {"to_check": len(self.to_check)}


@dataclass(frozen=True)
class Certificate:
    """A finished audit's promise, for the corrected `file` that was made from `source`."""

    audit: Audit
    file: str
    sha256: str
    source: str | None
    designs: dict[str, Design]  # by question, or under "" for the only one; none for a measurement
    date: str  # in UTC
    folder: str  # only its name, since a path may be private
    has_scores: bool

    @property
    def facts(self) -> dict[str, Any]:
        """What `certificate.json` holds."""
        return {
            "format": 1,
            "promise": _promise_at_level(self.audit),
            **{k: v for k, v in self.audit.summary.items() if k not in _NOT_CERTIFIED},
            "labels": {"file": self.file, "sha256": self.sha256},
            "source": self.source,
            "date": self.date,
            "not_promised": _not_promised(self),
            "method": _method(self),
            "design": as_data(self.designs.get("", self.designs or None)),
        }


def audit_document(audit: Audit) -> Document:
    """What the expert must check next, or else what the audit promises."""
    return Document(_request(audit) if audit.to_check else _outcome(audit))


def certificate_document(certificate: Certificate) -> Document:
    """The page to hand over with the labels."""
    audit, file, source = certificate.audit, certificate.file, certificate.source
    kind = f"{'Certificate' if certificate.designs else 'Measurement'} of label accuracy"
    level = f"At the {_percent(audit.level)} level."
    if audit.measurement:
        level += f" In the sample, {_percent(audit.measurement.accuracy, 1)} agreed."
    names = ("Tasks" if audit.by_question else "Labels", "Checked", "Corrected", "Unanswerable")
    counts = map(whole, (audit.tasks, audit.checks, audit.corrected, audit.unanswerable))
    made = f", made from {source}," if source and source != file else ""
    where = f"is in the audit's folder, {certificate.folder}"
    played = "A file of right answers played the expert." * audit.rehearsal
    blocks: Blocks = [
        Text(played, "warning", "A rehearsal."),
        Title(_promise(audit), kind, facts=[f"{level} Issued on {certificate.date} (UTC)."]),
        Facts([*zip(names, counts, strict=True)]),
        Section(
            "The file",
            [
                f"The corrected {file}{made} {where}, and has the SHA-256 hash",
                Code(certificate.sha256),
            ],
        ),
        Section("By question", _by_question(audit)),
        Section("By class", _by_class(audit)),
        Section("What is not promised", [Bullets(_not_promised(certificate))]),
        Section("Method", [Text(f"{_method(certificate)} Made with adaptive-crowd.", "soft")]),
    ]
    return Document(blocks, "Rehearsal: " * audit.rehearsal + _promise(audit))


def _request(audit: Audit) -> Blocks:
    yield (
        f"Round {audit.rounds} needs {_checks(len(audit.to_check), audit)}"
        + (f", beside the {audit.checks:,} so far" if audit.checks else "")
        + f". The tasks are in {audit.out / 'to-check.csv'}."
    )
    if audit.target is not None and not audit.checks:
        premise = "If the confidences are honest"
        if not audit.has_confidence:
            premise = "There are no confidences. If four labels in five are right"
        yield (
            f"{premise}, expect {_checks(audit.expected_checks, audit)} in all. The worst labels "
            f"would take about {_checks(audit.most_checks, audit)}."
        )
    if audit.by_question:
        yield "A check is one task, with a row for each of its questions."
    yield (
        "Have the expert fill in 'expert_answer' in a copy, with ? for a task that cannot be "
        "answered. Then run this again with --checked FILE."
    )


def _outcome(audit: Audit) -> Blocks:
    status = audit.status.capitalize() + " in a rehearsal" * audit.rehearsal
    unanswerable = f" and {audit.unanswerable:,} unanswerable" if audit.unanswerable else ""
    yield (
        f"{status}. {_promise_at_level(audit)}\nThat took {_checks(audit.checks, audit)}, with "
        f"{audit.corrected:,} corrected{unanswerable}."
    )
    yield from _by_question(audit)
    yield from _by_class(audit)
    yield f"Wrote {audit.out / 'labels.csv'} and {audit.out / 'certificate.html'}."


def _by_question(audit: Audit) -> Blocks:
    if not audit.by_question:
        return
    rows = [
        (
            *(name, how_near(own.within) or "exactly", whole(own.tasks), whole(own.corrected)),
            *([_percent(own.measurement.accuracy, 1)] if own.measurement else []),
            _percent(own.accuracy_at_least or 0, 1 if own.measurement else 6),
        )
        for name, own in audit.by_question.items()
    ]
    header = ("Question", "Agreement", "Labels", "Corrected", *["Agreed"] * (not audit.target))
    yield ResultTable((*header, "At least"), rows, left=2)
    yield Text(f"These bounds hold all together at the {_percent(audit.level)} level.", "soft")


def how_near(within: int | None) -> str:
    """Such as "within one step", or nothing where labels must be exact."""
    return "" if not within else "within one step" if within == 1 else f"within {within} steps"


def _by_class(audit: Audit) -> Blocks:
    if not (found := audit.measurement) or audit.by_question:
        return
    rows = [
        (c.label, whole(c.tasks), whole(c.checks), *(_percent(share, 1) for share in shares))
        for c in found.by_class
        for shares in [(c.accuracy, c.accuracy_at_least)]
    ]
    yield ResultTable(("Labelled as", "Labels", "Checked", "Agreed", "At least"), rows)
    notes = [
        f"Each class's bound holds by itself at the {_percent(audit.level)} level, for the labels "
        "before correction."
    ] * bool(rows)
    if thin := found.classes_without_bound:
        notes.append(f"Classes with too few checks for a bound of their own: {thin:,}.")
    yield Text(" ".join(notes), "soft")


def _checks(number: int, audit: Audit) -> str:
    cost = "" if audit.price is None else f" (costing {number * audit.price:,.2f})"
    return count(number, "check") + cost


def _percent(share: float, places: int = 6) -> str:
    """Rounded down, so that a bound is never overstated."""
    exact = (Decimal(str(share)) * 100).quantize(Decimal(10) ** -places, ROUND_FLOOR)
    return f"{exact.normalize():f}%"


def _promise(audit: Audit) -> str:
    share = _percent(audit.accuracy_at_least or 0, 1 if audit.target is None else 6)
    near, each = how_near(audit.within), audit.by_question or {}
    agree = f"are {near} of the expert's" if near else "agree with the expert"
    if not each:
        return f"At least {share} of the {audit.tasks:,} labels {agree}"
    which = f"each of {len(each):,} questions" if len(each) > 1 else f"the question {min(each)!r}"
    if near and not all(own.within for own in each.values()):
        agree = f"agree with the expert, {near} where there is a scale"
    return f"For {which}, at least {share} of the labels on {audit.tasks:,} tasks {agree}"


def _promise_at_level(audit: Audit) -> str:
    return f"{_promise(audit)}, at the {_percent(audit.level)} level."


def _not_promised(certificate: Certificate) -> list[str]:
    risk = float(1 - Decimal(str(certificate.audit.level)))
    return [
        f"Certainty. Whatever the labels, at most {_percent(risk)} of audits like this one state "
        "an accuracy that is not reached.",
        "That the expert is right. Mistakes that the expert shares are not counted.",
        "Any one label, or any part of the file. Errors may gather in one class."
        if certificate.designs
        else "Any one label, or all the classes' bounds at once.",
        *["The scores of unchecked labels, or their intervals."] * certificate.has_scores,
        *["That a task has all its labels right at once, or any question that is not named here."]
        * bool(certificate.audit.by_question),
        "Other tasks, or this file after any change.",
        "Anything at all, if this is the best of several audits, or the expert saw the labels.",
    ]


def _method(certificate: Certificate) -> str:
    audit, designs = certificate.audit, certificate.designs
    design, seed = designs.get(""), audit.seed
    shared = (
        "Every error found was corrected. A task that the expert could not answer counts as wrong. "
        "Checks that the audit did not ask for are corrections, and never evidence."
    )
    if audit.within:
        scales = [f"the scale {', '.join(steps)}" for steps in audit.scales]
        step = f"a place on {listing(scales)}, and otherwise 1" if scales else "1"
        shared += f" A step is {step}. Near misses that the expert saw were corrected too."
    if audit.by_question:
        shared += " The questions share the risk equally, and the expert answered all of a task's."
    if designs and design is None:
        return (
            "The labels, their order by confidence and the draw (seed "
            f"{seed}) were fixed before any check. Each question had a random sample. Unless that "
            "passed it whole, all its labels were checked from where the sample's errors reached a "
            f"limit, going from the surest down. certificate.json has the figures. {shared}"
        )
    if design is None:
        return (
            f"The expert checked a simple random sample, drawn with seed {seed}. The bounds are "
            f"exact (hypergeometric), and hold for the labels before correction too. {shared}"
        )
    rule = "No more labels went unchecked than may be wrong."
    if design.stop_at:
        rule = (
            f"Each task had a {design.rate:.1%} chance of a check. Going from the surest label "
            f"down, all were checked after error number {design.stop_at:,} in that sample, at a "
            f"risk of {design.main_risk * 100:.3g}%."
        )
    if design.first_size:
        rule = (
            f"A random sample of {design.first_size:,} could pass the whole file by an exact "
            f"bound, at a risk of {design.first_risk * 100:.3g}%. Failing that: "
            f"{rule[0].lower()}{rule[1:]}"
        )
    return (
        f"At most {design.allowed:,} wrong labels may remain. The labels, their order by "
        f"confidence and the draw (seed {seed}) were fixed before any check. {rule} {shared}"
    )
