"""The report of a result folder, with what its audits promise of its labels."""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError, alert
from adaptive.experiments.folders import LABELS, REPORTS, report_files
from adaptive.io.files import locked
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.audited import Audited
from adaptive.io.tasks.audited_rubric import read_rubric
from adaptive.reporting import read_results
from adaptive.reporting.jobs.report_files import ReportFiles
from adaptive.reporting.logs.results import FoundAudit
from adaptive.reporting.render.chart_files import ChartFormat
from adaptive.workflows.auditing import folder as files
from adaptive.workflows.auditing.draw import fingerprint_of
from adaptive.workflows.auditing.format_1 import upgraded


def report(
    folder: Path,
    *,
    markdown: bool = False,
    charts: ChartFormat | None = None,
    show_workers: bool = False,
    audit: Path | None = None,
) -> ReportFiles:
    """Write the report of the logs in `folder`, with its own audits and any other `audit`."""
    # The logs must not change under the report. read_results explains a missing folder.
    with locked(folder) if folder.is_dir() else nullcontext():
        results = replace(read_results(folder), audits=_find_audits(folder, audit))
        # Only now, since a bad log should not wait for the chart libraries.
        from adaptive.reporting.report.report import write_files

        written = write_files(
            results,
            folder,
            markdown=markdown,
            charts=charts,
            show_workers=show_workers,
            exports=[path for path in report_files(folder) if path.name not in REPORTS],
        )
    if results.partial:
        alert([f"The report is partial: {results.partial_logs[0]} ends before its run does."])
    return written


def _find_audits(results: Path, given: Path | None = None) -> list[FoundAudit]:
    """All those inside `results` count beside the one given, so that none is passed over."""
    if given and not (given / files.STATE).is_file():
        raise InputError(f"{given} holds no {files.STATE}. Give --audit the --out of `audit`.")
    names = {
        state.parent.resolve(): state.parent.relative_to(results).as_posix()
        for state in sorted(results.rglob(files.STATE))
    }
    if given:
        names.setdefault(given.resolve(), given.resolve().name)
    outputs = [path / files.LABELS for path in names]
    return [_examine(name, path, results / LABELS[0], outputs) for path, name in names.items()]


def _examine(name: str, path: Path, labels: Path, outputs: list[Path]) -> FoundAudit:
    if not labels.is_file():
        return FoundAudit(name, "no_labels")
    try:
        state = json.loads((path / files.STATE).read_bytes())
        if state["format"] not in files.FORMATS:
            return FoundAudit(name, "altered")
        finished = (path / files.FACTS).exists()
        facts = json.loads((path / files.FACTS).read_bytes()) if finished else {}
        # The corrected file may have been copied over the one that it was made from.
        adopted = finished and files.sha256(labels) == facts["labels"]["sha256"]
        audited = _audited(labels, state, facts)
        if not adopted and not audited:
            return FoundAudit(name, "other_labels")
        if adopted:  # what was audited is then gone, unless it is another audit's output
            others = (file for file in outputs if file.parent != path and file.is_file())
            audited = next(filter(None, (_audited(file, state, facts) for file in others)), None)
        if _void(path, state, facts, audited):
            return FoundAudit(name, "void")
        if not finished:
            return FoundAudit(name, "unfinished")
        intact = files.sha256(path / files.FACTS) in state["written"] and (
            files.sha256(path / files.LABELS) == facts["labels"]["sha256"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        return FoundAudit(name, "altered")
    return FoundAudit(name, "rehearsal" if facts["rehearsal"] else "holds", facts)


def _audited(labels: Path, state: files.State, facts: Mapping[str, Any]) -> Audited | None:
    """The first question's labels, if the file has those with which the audit began."""
    try:
        rubric = read_rubric(str(labels), ReadOptions())
    except InputError:
        return None
    # An audit may be of some questions only, which its certificate names.
    named = [own for own in rubric if own.question in (facts.get("by_question") or ())]
    choices = filter(None, [rubric, named, *([own] for own in rubric)])
    return next((c[0] for c in choices if fingerprint_of(*c) == state["terms"]["labels"]), None)


def _void(
    path: Path, state: files.State, facts: Mapping[str, Any], audited: Audited | None
) -> bool:
    """Whether an audit of format 1 shows one of the faults for which it proves nothing."""
    if state["format"] != 1:
        return False
    # Given as --checked, the labels confirm every task, even those that nobody was asked about.
    confirmed = facts and not facts["corrected"] and not facts["unanswerable"]
    if confirmed and 0 < facts["extra_checks"] == facts["tasks"] - facts["checks"]:
        return True
    try:
        if audited:
            upgraded(path, audited, ReadOptions(), state)
    except InputError:  # it repeats an earlier audit's draw
        return True
    return False
