"""Measure or certify anyone's labels with an expert's checks."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.errors import InputError, alert
from adaptive.data.settings import plain
from adaptive.engine.arguments import whole_number
from adaptive.io import ReadOptions
from adaptive.io.files import Drafts, locked
from adaptive.io.options import checked_options, declared_classes, with_classes
from adaptive.io.tables.frames import Data, Source, as_source, optional_source
from adaptive.io.tables.spelling import as_written, listed, whole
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
from adaptive.reporting.render.certificate import certificate, render_certificate
from adaptive.theory import audit as theory
from adaptive.workflows.auditing import folder as files
from adaptive.workflows.auditing.checks import recorded, with_recorded
from adaptive.workflows.auditing.draw import Draw, draw_key, fingerprint_of
from adaptive.workflows.auditing.format_1 import upgraded
from adaptive.workflows.auditing.measure import measured


@dataclass(frozen=True)
class Audit:
    """Where an audit stands. Its files are already written."""

    status: str  # check_more, certified or measured
    checks: int
    accuracy_at_least: float | None
    to_check: list[Any] = field(repr=False)  # the tasks that wait for the expert, shuffled
    warnings: list[str]
    summary: dict[str, Any] = field(repr=False)  # what `audit --json` prints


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
        summary, waiting, answers = _judge(draw, terms, folder.design, answers, bool(truth))
        summary |= _forecast(
            draw, audited, terms["checks"], folder.design, summary["checks"], price
        )
        rows = ([task, *cells.get(task, [""] * len(header)), ""] for task in waiting)
        folder.draft_table(drafts, files.TO_CHECK, ["task", *header, EXPERT_COLUMN], rows)
        if not waiting:
            _draft_results(folder, drafts, audited, labels, answers, summary)
        folder.publish(drafts)

    alert(warnings := warnings + doubts + folder.warnings)
    ids = ids_as_given([labels], reading)
    return Audit(
        summary["status"],
        summary["checks"],
        summary["accuracy_at_least"],
        [ids.get(task, as_written(task)) for task in waiting],
        warnings,
        summary | {"out": str(path), "warnings": warnings},
    )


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


def _judge(
    draw: Draw, terms: dict[str, Any], plan: theory.Design | None, answers: Checks, rehearsal: bool
) -> tuple[dict[str, Any], list[str], Checks]:
    """The summary, the tasks that wait, and the answers that an expert has given."""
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
    summary = {
        "status": "check_more" if waiting else "certified" if plan else "measured",
        "checks": len(answers),
        "to_check": len(waiting),
        "accuracy_at_least": None if waiting else terms["accuracy"],
        "target": terms["accuracy"],
        "level": terms["level"],
        "seed": terms["seed"],
        "tasks": size,
        "rounds": rounds,
        "corrected": int(np.count_nonzero(outcomes == theory.WRONG)),
        "unanswerable": int(np.count_nonzero(outcomes == theory.UNANSWERABLE)),
        "extra_checks": int(np.count_nonzero(~asked & (outcomes != theory.UNSEEN))),
        "rehearsal": rehearsal,
    }
    if not plan and not waiting:
        summary |= measured(draw.labels, asked, outcomes, terms["level"])
    return summary, waiting, answers


def _forecast(
    draw: Draw,
    audited: Audited,
    sample: int | None,
    plan: theory.Design | None,
    done: int,
    price: float | None,
) -> dict[str, Any]:
    size = len(draw.tasks)
    if plan:
        expected = round(theory.checks_under(plan, draw.confidence))
        sampled = int(np.count_nonzero(draw.uniforms < plan.rate))
        most = max(size - plan.allowed, sampled, plan.first_size)
    else:
        expected = most = min(sample or size, size)
    return {
        "has_confidence": audited.has_confidence,
        "expected_checks": min(expected, most),
        "most_checks": most,
        "expected_cost": None if price is None else round(min(expected, most) * price, 6),
        "cost": None if price is None else round(done * price, 6),
    }


def _draft_results(
    folder: files.Folder,
    drafts: Drafts,
    audited: Audited,
    source: Source,
    answers: Checks,
    summary: dict[str, Any],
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
    facts = certificate(
        summary,
        labels={"file": files.LABELS, "sha256": digest},
        source=Path(source).name if isinstance(source, str) else None,
        design=None if folder.design is None else asdict(folder.design),
    )
    folder.draft_text(drafts, files.PAGE, render_certificate(facts))
    folder.draft_text(drafts, files.FACTS, json.dumps(facts, indent=2) + "\n")
