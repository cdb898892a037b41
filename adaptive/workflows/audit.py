"""Measure or certify anyone's labels with an expert's checks."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError, alert
from adaptive.data.question import SCORE_COLUMNS
from adaptive.data.settings import plain
from adaptive.engine.arguments import whole_number
from adaptive.io.files import Drafts, locked
from adaptive.io.options import ReadOptions, declared_classes, with_classes
from adaptive.io.tables.frames import Data, Source, as_source, optional_source
from adaptive.io.tables.spelling import as_written, whole
from adaptive.io.tasks.audited import (
    CHECKED_COLUMN,
    EXPERT_COLUMN,
    Audited,
    rating,
    read_task_columns,
)
from adaptive.io.tasks.audited_rubric import read_rubric, read_rubric_checks
from adaptive.io.tasks.checks import Checks
from adaptive.io.tasks.classes import named_classes
from adaptive.io.tasks.task_values import ids_as_given
from adaptive.reporting.jobs.audit import Audit, Certificate, certificate_document
from adaptive.reporting.render.page import render as render_page
from adaptive.workflows.auditing import folder as files
from adaptive.workflows.auditing.assessment import Assessment
from adaptive.workflows.auditing.draw import draw_key, fingerprint_of
from adaptive.workflows.auditing.folder import header_for, keys_of, recorded, with_recorded
from adaptive.workflows.auditing.format_1 import upgraded
from adaptive.workflows.reading import with_rubric


def audit(
    labels: Data,
    out: str | Path,
    *,
    accuracy: float | None = None,
    checks: int | None = None,
    within: int = 0,
    level: float = 0.95,
    seed: int = 0,
    checked: Data = None,
    truth: Data = None,
    tasks: Data = None,
    classes: Data = (),
    price: float | None = None,
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
) -> Audit:
    """Certify an `accuracy`, or measure it with so many `checks`, keeping the work in `out`.

    Call it again with the expert's answers as `checked`, until nothing is left to check.
    `classes` lists any answers that the expert may give although no label has them.
    On a scale, a label is right if it is `within` so many steps of the expert's answer. With
    several questions, the promise holds for each of them, and for all at once.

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
    within = whole_number(0 if within is None else within, "--within", 0)
    if price is not None and not (type(price) in (int, float) and 0 <= price <= 1e9):
        raise InputError(f"--price must be the cost of one check, from 0 to 1e9, not {price!r}.")
    if not isinstance(out, str | Path):
        raise InputError(f"out must be the path of a folder, not {repr(out)[:80]}.")
    reading = with_rubric(reading, question, ordered, scale)
    classes = named_classes(classes, reading.encoding)
    path, labels = Path(out), as_source(labels, "labels")
    reading = with_classes(reading, classes)
    checked, truth = optional_source(checked, "checked"), optional_source(truth, "truth")
    tasks = optional_source(tasks, "tasks")
    if truth and (checked or (path / files.RECORD).exists()):
        raise InputError(
            "--truth plays the expert, and cannot be mixed with real checks. Rehearse without "
            "--checked, and with an --out of its own."
        )
    files.refuse_inputs_among_outputs(path, [labels, checked, truth, tasks])

    rubric = read_rubric(labels, reading, within)
    header, cells, hidden = read_task_columns(tasks, rubric, reading) if tasks else ([], {}, [])
    warnings = [*dict.fromkeys(doubt for own in rubric for doubt in own.warnings), *hidden]
    if (terms["checks"] or 0) > (size := len(rubric[0].labels)):
        warnings.append(f"{rubric[0].place}: has only {size:,} labels, so all are checked.")
    terms |= {"labels": fingerprint_of(*rubric)} | _terms_of_steps(rubric, within)
    upgrade = partial(upgraded, path, rubric[0], reading)

    with _opened(path), Drafts() as drafts:
        place = str(labels) if rubric[0].of_several else rubric[0].place
        folder = files.Folder(path, terms, draw_key(terms, rubric), place, upgrade)
        folder.classes |= declared_classes(reading)
        folder.columns.update(header, reading.id_columns)
        folder.id_columns = reading.id_columns
        rubric = [replace(own, classes=own.classes | folder.classes) for own in rubric]
        test = Assessment(rubric, terms, folder)
        earlier = recorded(folder.record, rubric)
        answers, doubts = [Checks() for _ in rubric], list[str]()
        if truth:
            answers, doubts = read_rubric_checks(truth, rubric, reading)
        elif checked:
            answers, doubts = read_rubric_checks(checked, rubric, reading, test.requests(earlier))
        folder.save()
        if not truth:
            answers = with_recorded(folder.record, rubric, earlier, answers, str(checked))
        found, answers = test.assess(answers, rehearsal=bool(truth), price=price)
        rows = (
            [task, *keys_of(own), *cells.get(task, [""] * len(header)), ""]
            for task in found.to_check
            for own, given in zip(rubric, answers, strict=True)
            if task in own.labels and task not in given
        )
        folder.draft_table(drafts, files.TO_CHECK, header_for(rubric, *header, EXPERT_COLUMN), rows)
        if not found.to_check:
            _draft_results(folder, drafts, rubric, labels, answers, found)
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


def _terms_of_steps(rubric: Sequence[Audited], within: int) -> dict[str, Any]:
    """What counts as right is fixed with the draw, as the target is."""
    scales = [
        "".join(f"{name}=" for name in keys_of(own)) + ",".join(steps)
        for own in rubric
        if own.scale and own.within
        for steps in [own.scale.uneven_steps or ["whole numbers"]]
    ]
    return {"within": within, "scale": "; ".join(sorted(scales))} if within else {}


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


def _corrected(audited: Audited, task: str, checks: Checks, scored: bool) -> tuple[Any, ...]:
    """A row of the labels. The expert's answer is final, so it is the score too, with no doubt."""
    label, answer = audited.labels[task], checks.get(task)
    mark = "unanswerable" if task in checks else "no"
    if answer is not None:
        same = whole(answer) == whole(label)
        label, mark = (label, "confirmed") if same else (answer, "corrected")
    scores: Sequence[Any] = [None] * len(SCORE_COLUMNS) * scored
    if audited.scale and answer is not None:
        scores = [audited.scale.score(answer)] * len(SCORE_COLUMNS)
    elif audited.scale:
        given = [*map(rating, audited.scores.get(task, ()))]
        scores = given or (audited.scale.score(label), None, None)
    return task, *keys_of(audited), label, mark, *scores


def _draft_results(
    folder: files.Folder,
    drafts: Drafts,
    rubric: Sequence[Audited],
    source: Source,
    answers: Sequence[Checks],
    found: Audit,
) -> None:
    scored = any(own.scale for own in rubric)
    rows = (
        _corrected(own, task, checks, scored)
        for task in dict.fromkeys(task for own in rubric for task in own.labels)
        for own, checks in zip(rubric, answers, strict=True)
        if task in own.labels
    )
    header = header_for(rubric, "label", CHECKED_COLUMN, *SCORE_COLUMNS * scored)
    digest = folder.draft_table(drafts, files.LABELS, header, rows)
    name = Path(source).name if isinstance(source, str) else None
    issued = folder.date_for(digest), folder.path.resolve().name
    certificate = Certificate(found, files.LABELS, digest, name, folder.designs, *issued, scored)
    folder.draft_text(drafts, files.PAGE, render_page(certificate_document(certificate)))
    folder.draft_text(drafts, files.FACTS, json.dumps(certificate.facts, indent=2) + "\n")
