"""Measure or certify anyone's labels with an expert's checks."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.errors import InputError, alert
from adaptive.data.settings import plain
from adaptive.engine.arguments import whole_number
from adaptive.io.files import Drafts, locked
from adaptive.io.options import ReadOptions, checked_options, declared_classes, with_classes
from adaptive.io.tables.frames import Data, Source, as_source, optional_source
from adaptive.io.tables.spelling import as_written, listed, natural_key, whole
from adaptive.io.tasks.audited import (
    CHECKED_COLUMN,
    EXPERT_COLUMN,
    Audited,
    read_audited,
    read_task_columns,
)
from adaptive.io.tasks.checks import Checks, Request, read_checks
from adaptive.io.tasks.classes import named_classes
from adaptive.io.tasks.task_values import ids_as_given
from adaptive.reporting.jobs.audit import (
    Audit,
    Certificate,
    ClassBound,
    Measurement,
    certificate_document,
)
from adaptive.reporting.render.page import render as render_page
from adaptive.theory import audit as theory
from adaptive.workflows.auditing import folder as files
from adaptive.workflows.auditing.draw import Draw, draw_key, fingerprint_of
from adaptive.workflows.auditing.folder import recorded, with_recorded
from adaptive.workflows.auditing.format_1 import upgraded

_FEWEST_FOR_A_CLASS = 10


def audit(
    labels: Data,
    out: str | Path,
    *,
    accuracy: float | None = None,
    checks: int | None = None,
    level: float = 0.95,
    seed: int = 0,
    checked: Data = None,
    truth: Data = None,
    tasks: Data = None,
    classes: Data = (),
    price: float | None = None,
    reading: ReadOptions | None = None,
) -> Audit:
    """Certify an `accuracy`, or measure it with so many `checks`, keeping the work in `out`.

    Call it again with the expert's answers as `checked`, until nothing is left to check.
    `classes` lists any answers that the expert may give although no label has them.

    >>> from tempfile import TemporaryDirectory
    >>> labels = {f"photo-{n}": "cat" if n % 3 else "dog" for n in range(300)}
    >>> with TemporaryDirectory() as folder:
    ...     asked = audit(labels, folder, checks=60)
    ...     answers = {"task": asked.to_check, "expert_answer": [*map(labels.get, asked.to_check)]}
    ...     done = audit(labels, folder, checks=60, checked=answers)
    >>> asked.status, len(asked.to_check)
    ('check_more', 60)
    >>> done.status, round(done.accuracy_at_least, 3)
    ('measured', 0.957)
    """
    terms, price = _terms(accuracy, checks, level, seed), plain(price)
    if price is not None and not (type(price) in (int, float) and 0 <= price <= 1e9):
        raise InputError(f"--price must be the cost of one check, from 0 to 1e9, not {price!r}.")
    if not isinstance(out, str | Path):
        raise InputError(f"out must be the path of a folder, not {repr(out)[:80]}.")
    classes = named_classes(classes, checked_options(reading).encoding)
    path, labels = Path(out), as_source(labels, "labels")
    reading = with_classes(checked_options(reading), classes)
    checked, truth = optional_source(checked, "checked"), optional_source(truth, "truth")
    tasks = optional_source(tasks, "tasks")
    if truth and (checked or (path / files.RECORD).exists()):
        raise InputError(
            "--truth plays the expert, and cannot be mixed with real checks. Rehearse without "
            "--checked, and with an --out of its own."
        )
    files.refuse_inputs_among_outputs(path, [labels, checked, truth, tasks])

    audited = read_audited(labels, reading)
    header, cells, hidden = read_task_columns(tasks, audited, reading) if tasks else ([], {}, [])
    warnings = audited.warnings + hidden
    if (terms["checks"] or 0) > (size := len(audited.labels)):
        warnings.append(f"{audited.place}: has only {size:,} labels, so all are checked.")
    terms["labels"] = fingerprint_of(audited)
    upgrade = partial(upgraded, path, audited, reading)

    with _opened(path), Drafts() as drafts:
        folder = files.Folder(path, terms, draw_key(terms, audited), audited.place, upgrade)
        folder.classes |= declared_classes(reading)
        folder.columns.update(header)
        audited = replace(audited, classes=audited.classes | folder.classes)
        draw = Draw(audited, folder.key)
        if terms["accuracy"] and not folder.design:
            folder.design = theory.design(draw.confidence, terms["accuracy"], terms["level"])
        earlier = recorded(folder.record, audited)
        answers, doubts = read_checks(truth, audited, reading) if truth else ({}, [])
        if checked:
            request = _request(folder, draw, terms, earlier)
            answers, doubts = read_checks(checked, audited, reading, request)
        folder.save()
        if not truth:
            answers = with_recorded(folder.record, earlier, answers, str(checked))
        found, answers = _assess(draw, terms, folder, answers, rehearsal=bool(truth), price=price)
        rows = ([task, *cells.get(task, [""] * len(header)), ""] for task in found.to_check)
        folder.draft_table(drafts, files.TO_CHECK, ["task", *header, EXPERT_COLUMN], rows)
        if not found.to_check:
            _draft_results(folder, drafts, audited, labels, answers, found)
        folder.publish(drafts)

    alert(warnings := warnings + doubts + folder.warnings)
    ids = ids_as_given([labels], reading)
    waiting = [ids.get(task, as_written(task)) for task in found.to_check]
    return replace(found, to_check=waiting, warnings=warnings)


def _terms(accuracy: Any, checks: Any, level: Any, seed: Any) -> dict[str, Any]:
    accuracy, level = plain(accuracy), plain(level)
    if (accuracy is None) == (checks is None):
        raise InputError(
            "Give either --accuracy A, to certify the labels, or --checks N, to measure them."
        )
    if accuracy is not None and not (type(accuracy) in (int, float) and 0 < accuracy <= 1):
        raise InputError(
            f"--accuracy must be above 0 and at most 1, such as 0.95, not {accuracy!r}."
        )
    if not (type(level) is float and 0.5 <= level <= 0.999999):
        raise InputError(f"--level must be from 0.5 to 0.999999, such as 0.95, not {level!r}.")
    return {
        "accuracy": None if accuracy is None else float(accuracy),
        "checks": None if checks is None else whole_number(checks, "--checks", 1),
        "level": level,
        "seed": whole_number(seed, "--seed", 0),
    }


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """Lock the folder. A first call that is refused leaves none behind."""
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    try:
        with locked(path):
            yield
    finally:
        if is_new:
            with suppress(OSError):  # it is not empty
                path.rmdir()


def _progress(
    draw: Draw, terms: dict[str, Any], plan: theory.Design | None, outcomes: theory.Outcomes
) -> theory.Progress:
    if plan:
        return theory.progress(plan, draw.uniforms, outcomes)
    return theory.Progress(theory.smallest(draw.uniforms, min(terms["checks"], len(outcomes))), 1)


def _request(folder: files.Folder, draw: Draw, terms: dict[str, Any], earlier: Checks) -> Request:
    if folder.is_new:
        return Request((), folder.columns)
    asked, _ = _progress(draw, terms, folder.design, draw.outcomes(earlier))
    return Request({*earlier, *draw.shuffled(asked)}, folder.columns)


def _assess(
    draw: Draw,
    terms: dict[str, Any],
    folder: files.Folder,
    answers: Checks,
    *,
    rehearsal: bool,
    price: float | None,
) -> tuple[Audit, Checks]:
    """Where the audit stands, and the answers that an expert has given."""
    plan = folder.design
    outcomes, size = draw.outcomes(answers), len(draw.tasks)
    asked, rounds = _progress(draw, terms, plan, outcomes)
    if rehearsal:  # the truth answers only what it is asked
        outcomes[~asked] = theory.UNSEEN
        answers = {task: answers[task] for task in draw.shuffled(outcomes != theory.UNSEEN)}
    waiting = draw.shuffled(asked & (outcomes == theory.UNSEEN))
    staying = draw.shuffled(outcomes == theory.UNANSWERABLE)
    if plan and len(staying) > plan.allowed:
        raise InputError(
            f"--accuracy {terms['accuracy']} allows {plan.allowed:,} wrong labels, but the expert "
            f"could not answer {len(staying):,}, which count as wrong: {listed(staying, 3)}. Your "
            f"checks are kept. Give answers for at least {len(staying) - plan.allowed:,} of them."
        )
    at_least, measurement = None if waiting else terms["accuracy"], None
    if not plan and not waiting:
        at_least, measurement = _measure(draw.labels, asked, outcomes, terms["level"])
    expected, most = _checks_to_expect(draw, plan, terms["checks"])
    return Audit(
        status="check_more" if waiting else "certified" if plan else "measured",
        checks=len(answers),
        to_check=waiting,
        accuracy_at_least=at_least,
        target=terms["accuracy"],
        level=terms["level"],
        seed=terms["seed"],
        tasks=size,
        rounds=rounds,
        corrected=int(np.count_nonzero(outcomes == theory.WRONG)),
        unanswerable=len(staying),
        extra_checks=int(np.count_nonzero(~asked & (outcomes != theory.UNSEEN))),
        rehearsal=rehearsal,
        measurement=measurement,
        has_confidence=draw.has_confidence,
        expected_checks=expected,
        most_checks=most,
        expected_cost=None if price is None else round(expected * price, 6),
        cost=None if price is None else round(len(answers) * price, 6),
        price=price,
        out=folder.path,
        warnings=[],
    ), answers


def _checks_to_expect(draw: Draw, plan: theory.Design | None, sample: int) -> tuple[int, int]:
    """If the confidences are honest, and at worst."""
    size = len(draw.tasks)
    if not plan:
        return min(sample, size), min(sample, size)
    sampled = int(np.count_nonzero(draw.uniforms < plan.rate))
    most = max(size - plan.allowed, sampled, plan.first_size)
    return min(round(theory.checks_under(plan, draw.confidence)), most), most


def _measure(
    labels: Sequence[str], sample: theory.Mask, outcomes: theory.Outcomes, level: float
) -> tuple[float, Measurement]:
    """Exact lower bounds on the accuracy of all labels, and of those that name each class."""
    names, classes = np.unique(np.array(labels, object), return_inverse=True)
    masks = (np.ones_like(sample), sample, sample & (outcomes != theory.RIGHT))
    table = np.column_stack([np.bincount(classes[mask], minlength=len(names)) for mask in masks])

    def bound(label: str, tasks: int, checks: int, errors: int) -> ClassBound:
        most = theory.most_errors(tasks, checks, errors, theory.risk_of(level))
        return ClassBound(label, tasks, checks, (checks - errors) / checks, (tasks - most) / tasks)

    by_class = [
        bound(name, tasks, checks, errors)
        for name, (tasks, checks, errors) in zip(names, table.tolist(), strict=True)
        if checks >= min(_FEWEST_FOR_A_CLASS, tasks)
    ]
    by_class.sort(key=lambda row: natural_key(row.label))
    every = bound("", *table.sum(axis=0).tolist())
    return every.accuracy_at_least, Measurement(
        every.accuracy, by_class, len(names) - len(by_class)
    )


def _draft_results(
    folder: files.Folder,
    drafts: Drafts,
    audited: Audited,
    source: Source,
    answers: Checks,
    found: Audit,
) -> None:
    def row(task: str, label: str) -> tuple[str, str, str]:
        if task not in answers:
            return task, label, "no"
        if (answer := answers[task]) is None:
            return task, label, "unanswerable"
        same = whole(answer) == whole(label)
        return (task, label, "confirmed") if same else (task, answer, "corrected")

    rows = (row(*pair) for pair in audited.labels.items())
    digest = folder.draft_table(drafts, files.LABELS, ["task", "label", CHECKED_COLUMN], rows)
    name = Path(source).name if isinstance(source, str) else None
    issued = folder.date_for(digest), folder.path.resolve().name
    certificate = Certificate(found, files.LABELS, digest, name, folder.design, *issued)
    folder.draft_text(drafts, files.PAGE, render_page(certificate_document(certificate)))
    folder.draft_text(drafts, files.FACTS, json.dumps(certificate.facts, indent=2) + "\n")
