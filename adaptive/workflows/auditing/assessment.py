"""Where an audit stands. Each question has a test of its own, and a check serves them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive.data.errors import InputError
from adaptive.io.tables.spelling import listed, named, natural_key, whole
from adaptive.io.tasks.audited import Audited
from adaptive.io.tasks.checks import Checks, Request
from adaptive.reporting.jobs.audit import Audit, ClassBound, Measurement, QuestionAudit
from adaptive.theory import audit as theory
from adaptive.workflows.auditing.draw import Draw
from adaptive.workflows.auditing.folder import Folder, keys_of

_FEWEST_FOR_A_CLASS = 10


class Assessment:
    """It fixes the designs in a `folder` that has none yet."""

    def __init__(self, rubric: Sequence[Audited], terms: dict[str, Any], folder: Folder) -> None:
        self._rubric, self._terms, self._folder = rubric, terms, folder
        self._draws = [Draw(own, folder.key) for own in rubric]
        self._level = theory.level_of_each(terms["level"], len(rubric))
        names = ["".join(keys_of(own)) for own in rubric]
        if terms["accuracy"] and not folder.designs:
            folder.designs = {
                name: theory.design(draw.confidence, terms["accuracy"], self._level)
                for name, draw in zip(names, self._draws, strict=True)
            }
        self._plans = [folder.designs[name] for name in names] if terms["accuracy"] else []
        self._tasks = [*dict.fromkeys(task for own in rubric for task in own.labels)]

    def _progress(self, answers: Sequence[Checks]) -> tuple[list[theory.Progress], list[str]]:
        """Each question's, and the tasks that any has asked for, in the expert's order."""
        each, places = [], dict[str, float]()
        for at, (draw, checks) in enumerate(zip(self._draws, answers, strict=True)):
            if self._plans:
                each.append(theory.progress(self._plans[at], draw.uniforms, draw.outcomes(checks)))
            else:
                size = min(self._terms["checks"], len(draw.tasks))
                each.append(theory.Progress(theory.smallest(draw.uniforms, size), 1))
            places |= draw.among(each[-1].asked)
        return each, sorted(places, key=places.__getitem__)

    def requests(self, earlier: Sequence[Checks]) -> list[Request]:
        asked = [] if self._folder.is_new else self._progress(earlier)[1]
        return [Request({*checks, *asked}, self._folder.columns) for checks in earlier]

    def assess(
        self, answers: list[Checks], *, rehearsal: bool, price: float | None
    ) -> tuple[Audit, list[Checks]]:
        """Where the audit stands, and the answers that an expert has given."""
        terms, rubric, (progress, asked) = self._terms, self._rubric, self._progress(answers)
        if rehearsal:  # the truth answers only what it is asked
            answers = [{task: own[task] for task in asked if task in own} for own in answers]
        pairs = list(zip(rubric, answers, strict=True))
        waiting = [
            task
            for task in asked
            if any(task in own.labels and task not in checks for own, checks in pairs)
        ]
        each = [
            self._question(at, checks, progress[at].asked, is_over=not waiting)
            for at, checks in enumerate(answers)
        ]
        checked, (expected, most) = set[str]().union(*answers), self._checks_to_expect()
        scales = [own.scale.uneven_steps for own in rubric if own.scale and own.within]
        by_question = {own.question: found for own, found in zip(rubric, each, strict=True)}
        return Audit(
            status="check_more" if waiting else "certified" if self._plans else "measured",
            checks=len(checked),
            to_check=waiting,
            accuracy_at_least=None
            if waiting
            else min(own.accuracy_at_least or 0.0 for own in each),
            target=terms["accuracy"],
            level=terms["level"],
            seed=terms["seed"],
            tasks=len(self._tasks),
            rounds=max(own.rounds for own in progress),
            corrected=sum(own.corrected for own in each),
            unanswerable=sum(own.unanswerable for own in each),
            extra_checks=len(checked.difference(asked)),
            rehearsal=rehearsal,
            measurement=_pooled(each) if rubric[0].of_several else each[0].measurement,
            has_confidence=all(own.has_confidence for own in rubric),
            expected_checks=expected,
            most_checks=most,
            expected_cost=None if price is None else round(expected * price, 6),
            cost=None if price is None else round(len(checked) * price, 6),
            price=price,
            out=self._folder.path,
            warnings=[],
            within=terms.get("within"),
            by_question=by_question if rubric[0].of_several else None,
            scales=[[*steps] for steps in dict.fromkeys(map(tuple, filter(None, scales)))],
        ), answers

    def _question(
        self, at: int, checks: Checks, asked: theory.Mask, *, is_over: bool
    ) -> QuestionAudit:
        draw, audited, target = self._draws[at], self._rubric[at], self._terms["accuracy"]
        staying = [task for task, answer in checks.items() if answer is None]
        if self._plans and len(staying) > (allowed := self._plans[at].allowed):
            which = "".join(f" for {named(name)}" for name in keys_of(audited))
            raise InputError(
                f"--accuracy {target} allows {allowed:,} wrong labels{which}, but the expert could "
                f"not answer {len(staying):,}, which count as wrong: {listed(staying, 3)}. Your "
                f"checks are kept. Give answers for at least {len(staying) - allowed:,} of them."
            )
        at_least, measurement = target if is_over else None, None
        if is_over and not self._plans:
            at_least, measurement = _measure(draw.labels, asked, draw.outcomes(checks), self._level)
        changed = (
            a is not None and whole(a) != whole(audited.labels[t]) for t, a in checks.items()
        )
        return QuestionAudit(
            accuracy_at_least=at_least,
            within=audited.within,
            tasks=len(draw.tasks),
            checks=len(checks),
            corrected=sum(changed),
            unanswerable=len(staying),
            measurement=measurement,
        )

    def _checks_to_expect(self) -> tuple[int, int]:
        """If the confidences are honest, and at worst."""
        size, draw = len(self._tasks), self._draws[0]
        if not self._plans:
            return (min(self._terms["checks"], size),) * 2
        if len(self._plans) == 1:
            plan = self._plans[0]
            sampled = int(np.count_nonzero(draw.uniforms < plan.rate))
            most = max(size - plan.allowed, sampled, plan.first_size)
            return min(round(theory.checks_under(plan, draw.confidence)), most), most
        rows = {task: at for at, task in enumerate(sorted(self._tasks))}
        confidence = np.full((size, len(self._draws)), np.nan)
        order = sorted(range(len(self._draws)), key=lambda at: self._rubric[at].question)
        for column, draw in enumerate(self._draws[at] for at in order):
            confidence[[rows[task] for task in draw.tasks], column] = draw.confidence
        return round(theory.checks_together([self._plans[at] for at in order], confidence)), size


def _pooled(each: Sequence[QuestionAudit]) -> Measurement | None:
    """Classes belong to their questions, so it has none."""
    measured = [(own.measurement.accuracy, own.tasks) for own in each if own.measurement]
    if not measured:
        return None
    accuracy, tasks = np.transpose(measured)
    return Measurement(float(np.average(accuracy, weights=tasks)), [], 0)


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
