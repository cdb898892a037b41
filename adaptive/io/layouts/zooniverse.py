"""Zooniverse's classification export: one row per classification, with the answers as JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.spelling import listed, natural_key, shown
from adaptive.io.tables.table import TextTable

SIGNATURE = (Role("task", (("subject_ids",),)), Role("label", (("annotations",),)))
_MARKS = (
    "workflow_id",
    "workflow_version",
    "gold_standard",
    "expert",
    "metadata",
    "classification_id",
)
_UNKNOWN = "unknown answer label"  # the exporter could not look the answer up
_PICTURE = re.compile(r"\s*!\[[^][]*\]\([^()]*\)\s*")  # in Markdown, beside an answer's words
_ANONYMOUS = "not-logged-in"


class _Bare(str):
    """An answer that was exported as a whole number: a slider's value, or else an index."""


@dataclass
class _Version:
    """What one question was given in one version of a workflow."""

    title: str
    labels: set[str] = field(default_factory=set)
    subjects: set[str] = field(default_factory=set)


def read(table: TextTable, options: ReadOptions) -> Records:
    """The answers to the questions of one workflow. Experts' answers are gold."""
    # Volunteers who are not logged in have a user_name, but no user_id.
    roles = common.id_roles(options, "subject_ids", "user_name")
    label = Role("label", (("annotations",),), "--label-column", options.label_column)
    subject, volunteer, annotations = columns = table.find(*roles, label)
    records = Records.of("zooniverse", table, columns, finished=(("created_at",),))
    marks = [*map(table.column, _MARKS)]
    wanted = re.fullmatch(r"(.*?)(?:@([\d., ]+))?", options.workflow or "", re.S)
    assert wanted
    workflow = _workflow(table, marks[0], wanted[1] or None)
    asked = _questions(table, [*marks[:2], subject, annotations], workflow)
    titles = {name: [*versions.values()][-1].title for name, versions in asked.items()}
    names = common.chosen(titles, options.questions, table.place)
    left_out: set[str] = set()
    if wanted[2]:
        every = {version: own for name in names for version, own in asked.get(name, {}).items()}
        left_out = _all_but(every, wanted[2], table.place)
    for versions in (asked.get(name, {}) for name in names):
        if not wanted[2]:
            _refuse_rewording(versions, workflow, table.place)
        given = {text for name in versions.keys() - left_out for text in versions[name].labels}
        _refuse_indices(given - options.markers, table.place)
    first_names = _first_names(table, [marks[-1], subject, volunteer])
    records.columns |= {"workflow": workflow}
    records.asking(dict.fromkeys(names, ""))
    records.columns |= {"gold": "gold_standard", "seconds": "metadata"}

    def answers() -> Iterator[Answer]:
        for answer, cells in records.with_cells(*marks):
            its_workflow, version, gold_standard, expert, metadata, answer.id = cells
            if its_workflow != workflow or version in left_out:
                records.dropped[
                    "other_version" if its_workflow == workflow else "other_workflow"
                ] += 1
                continue
            found: dict[str, list[str]] = {}
            for name, _, ticks in _answers(answer.label, table.where(answer.row)):
                found.setdefault(name, []).extend(ticks or ())
            # A branch of the workflow may have passed a question by.
            labels = [common.packed(found[name]) if name in found else "" for name in names]
            labels = ["" if _UNKNOWN in label else label for label in labels]
            answer.worker = first_names.get(answer.worker, answer.worker)
            answer.seconds = _seconds(metadata)
            is_expert = header_key(expert) in ("expert", "owner", "true")
            if is_expert or common.is_set(gold_standard, table, answer.row):
                answer.drop = "reference_answer"
            yield from records.spread(answer, labels, labels if answer.drop else ())

    return records.giving(answers())


def _first_names(table: TextTable, columns: list[int | None]) -> dict[str, str]:
    """A volunteer who was not logged in gets a new name in each export. A classification that two
    exports share ties the names together."""
    by_record: dict[tuple[str, str], str] = {}
    first: dict[str, str] = {}
    for _, (classification, subject, name) in table.rows(columns):
        if name.startswith(_ANONYMOUS) and classification.isdigit():
            earlier = by_record.setdefault((classification, subject), name)
            if earlier != name:
                kept, merged = first.get(earlier, earlier), first.get(name, name)
                first[name] = kept
                if merged not in (name, kept):
                    first = {n: kept if to == merged else to for n, to in first.items()}
                    first[merged] = kept
    return first


def _refuse_indices(labels: set[str], place: str) -> None:
    indices = sorted(label for label in labels if isinstance(label, _Bare))
    if indices and any(char.isalpha() for label in labels for char in label):
        raise InputError(
            f"{place}: the answer {indices[0]} stands among words, so it is an index that the "
            f"export could not look up. Write its answer, or add --missing {shown(indices[0])}."
        )


def _all_but(versions: dict[str, _Version], wanted: str, place: str) -> set[str]:
    names = set(wanted.replace(",", " ").split())
    if unknown := sorted(names - versions.keys()):
        raise InputError(
            f"{place}: has no version {listed(unknown)}. It has {listed(list(versions), 30)}."
        )
    return versions.keys() - names


def _refuse_rewording(versions: dict[str, _Version], workflow: str, place: str) -> None:
    """Only the user knows whether versions with other words ask the same thing."""
    names = sorted((v for v in versions if versions[v].labels), key=natural_key, reverse=True)
    kept, labels = names[:1], {label for name in names[:1] for label in versions[name].labels}
    while joining := [v for v in names if v not in kept and labels & versions[v].labels]:
        kept += joining
        labels.update(*(versions[name].labels for name in joining))
    subjects = {subject for name in kept for subject in versions[name].subjects}
    # A version with one answer, on subjects of its own, may lack the others by chance.
    old = [
        name
        for name in names
        if name not in kept
        and (min(len(labels), len(versions[name].labels)) > 1 or subjects & versions[name].subjects)
    ]
    fix = (
        f"Choose the newest with --workflow {workflow}@{''.join(names[:1])}, or list those to read "
        f"together, as in --workflow {workflow}@{','.join(names)}."
    )
    if old:
        raise InputError(
            f"{place}: the workflow's versions {listed(old)} share no answer with version "
            f"{names[0]}. {fix}"
        )
    for name in names[1:]:
        newest, other = versions[names[0]], versions[name]
        gone, new = sorted(other.labels - newest.labels), sorted(newest.labels - other.labels)
        if gone and new:
            change = f"only the first has {listed(gone)}, and only the second {listed(new)}"
        elif header_key(other.title) != header_key(newest.title):
            change = f"one asks {other.title!r} and the other {newest.title!r}"
        else:
            continue
        raise InputError(
            f"{place}: the workflow's versions {name} and {names[0]} differ: {change}. {fix}"
        )


def _workflow(table: TextTable, column: int | None, wanted: str | None) -> str:
    if column is None:
        if wanted:
            raise InputError(f"{table.place}: has no column 'workflow_id'. Remove --workflow.")
        return ""
    rows = table.rows([column, table.column("workflow_name")])
    offered = {key: name for _, (key, name) in rows if key}
    return common.choose("workflow", offered, wanted, table.place)


def _questions(
    table: TextTable, columns: list[int | None], workflow: str
) -> dict[str, dict[str, _Version]]:
    """By name, and then by version. A drawing with no marks looks like a question, but is none."""
    asked: dict[str, dict[str, _Version]] = {}
    drawings = set()
    for row, (its_workflow, version, subject, cell) in table.rows(columns):
        if its_workflow != workflow:
            continue
        for name, title, labels in _answers(cell, table.where(row)):
            if labels is None:
                drawings.add(name)
                continue
            seen = asked.setdefault(name, {}).setdefault(version, _Version(title))
            seen.labels.update(set(labels) - {"", _UNKNOWN})
            seen.subjects.add(subject)
    return {
        name: versions
        for name, versions in asked.items()
        if name not in drawings or any(seen.labels for seen in versions.values())
    }


def _answers(cell: str, where: str) -> list[tuple[str, str, list[str] | None]]:
    """Each task's name, title and labels. Drawings, and questions on their marks, have None."""
    pending = common.json_cell(cell, "annotations", where) or []
    if not isinstance(pending, list) or not all(map(_is_question, pending)):
        raise InputError(
            f"{where}: {shown(cell)} is not a list of Zooniverse annotations. "
            "Use the file as it was exported."
        )
    answers: list[tuple[str, str, list[str] | None]] = []
    for entry in pending:
        value = entry.get("value")
        parts = value if isinstance(value, list) else [value]
        if parts and all(map(_is_question, parts)):  # several questions on one screen
            pending += parts
        elif len(parts) > 1 and all(isinstance(p, dict) and "select_label" in p for p in parts):
            for part in parts:  # each drop-down list is a question
                title = common.as_text(part["select_label"])
                answers.append((f"{entry['task']} {title}", title, [_label(part)]))
        else:
            title = " ".join(common.as_text(entry.get("task_label")).split())
            labels = None if _is_drawn(entry, parts) else list(map(_label, parts))
            answers.append((common.as_text(entry["task"]), title, labels))
    return answers


def _is_drawn(entry: dict[str, Any], parts: list[Any]) -> bool:
    marks = (part for part in parts if isinstance(part, dict))
    return (
        "markIndex" in entry
        or entry.get("taskType") in ("drawing", "transcription")
        or any(mark.keys() & {"tool", "toolIndex", "toolType"} for mark in marks)
    )


def _is_question(entry: Any) -> bool:
    return isinstance(entry, dict) and "task" in entry


def _label(part: Any) -> str:
    if isinstance(part, dict):  # a survey's choice, or an entry of a drop-down list
        part = next((part[key] for key in ("choice", "label", "value") if key in part), None)
    if "![" in (text := common.as_text(part)):
        return common.as_text(_PICTURE.sub(" ", text)) or text
    return _Bare(part) if type(part) is int else text


def _seconds(metadata: str) -> str:
    """A browser's clock may be set wrong, so it is trusted only for the time that passed."""
    try:
        times = common.json_cell(metadata, "metadata", "")
        start, end = (datetime.fromisoformat(times[key]) for key in ("started_at", "finished_at"))
        return str((end - start).total_seconds()) if end >= start else ""
    except (InputError, KeyError, TypeError, ValueError):
        return ""
