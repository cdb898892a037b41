"""The audits of a result folder, and whether each one's promise applies to its labels."""

import json
from pathlib import Path

from adaptive.data.errors import InputError
from adaptive.experiments.folders import LABELS
from adaptive.io import ReadOptions
from adaptive.io.tasks.audited import read_audited
from adaptive.reporting.logs.audits import FoundAudit
from adaptive.workflows.auditing import folder as files
from adaptive.workflows.auditing.draw import fingerprint_of


def find_audits(results: Path, given: Path | None = None) -> list[FoundAudit]:
    """All those inside `results` count beside the one given, so that none is passed over."""
    if given and not (given / files.STATE).is_file():
        raise InputError(f"{given} holds no {files.STATE}. Give --audit the --out of `audit`.")
    names = {
        state.parent.resolve(): state.parent.relative_to(results).as_posix()
        for state in sorted(results.rglob(files.STATE))
    }
    if given:
        names.setdefault(given.resolve(), given.resolve().name)
    return [_examine(name, path, results / LABELS[0]) for path, name in names.items()]


def _examine(name: str, path: Path, labels: Path) -> FoundAudit:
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
        if not adopted and _fingerprint(labels) != state["terms"]["labels"]:
            return FoundAudit(name, "other_labels")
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


def _fingerprint(labels: Path) -> str | None:
    try:
        return fingerprint_of(read_audited(str(labels), ReadOptions()))
    except InputError:
        return None
