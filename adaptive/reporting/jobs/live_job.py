"""Where a job on a labelling platform stands."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from adaptive.reporting.document import Blocks, Document, Facts, ResultTable
from adaptive.reporting.jobs.labels import ModelScore, source_blocks
from adaptive.reporting.jobs.result import IF_GIVEN, INLINE, Result

_LEFT_OUT = {
    "skipped": "skipped",
    "no_label": "without one label",
    "unknown_label": "with a label that is no class",
    "outsider": "from people who are not in the team",
    "repeat_pair": "from a person who had voted already",
}


@dataclass(frozen=True)
class LiveCounts:
    """The votes on the platform, and the money."""

    tasks: int
    classes: list[str]
    questions: list[str] | None = field(metadata=IF_GIVEN)
    votes: int
    votes_before: int
    expert_votes: int
    open_votes: int
    waiting_for: list[str]  # those who could give them
    absent: list[str]
    budget: float
    spent: float
    overrun: float
    left_out: dict[str, int]  # annotations that are no votes, by reason
    warnings: list[str]


@dataclass(frozen=True)
class SettingChange:
    """One write to the platform, and the settings that it replaces."""

    purpose: str
    target: str
    before: dict[str, Any]
    after: dict[str, Any]


@dataclass(frozen=True)
class LiveResult(Result):
    """A dry run has `changes`. So do restoring and adding tasks, which have no `counts`."""

    status: Literal["done", "waiting", "dry_run", "restored", "added"]
    counts: LiveCounts | None = field(metadata=INLINE)
    models: list[ModelScore] | None = field(metadata=IF_GIVEN)
    stop_reason: str | None = field(metadata=IF_GIVEN)
    changes: list[SettingChange] | None = field(metadata=IF_GIVEN)
    out: Path


def live_document(job: LiveResult) -> Document:
    """The job's counts, and then what was or would be changed, or how to go on."""
    end: Blocks
    if job.changes is not None:
        end = _changes(job.changes, job.status)
    elif job.status == "done":
        end = [f"The job is done. Wrote the log and the labels in {job.out}"]
    else:
        end = [f"Wrote the log and the labels so far in {job.out}. Run the same command to go on."]
    counts = Facts([*_facts(job.counts)]) if job.counts else None
    return Document([counts, *source_blocks(job.models or (), {}), *end])


def _facts(counts: LiveCounts) -> Iterator[tuple[str, str]]:
    yield (
        "Questions" if counts.questions else "Classes",
        ", ".join(counts.questions or counts.classes),
    )
    yield "Votes", f"{counts.votes:,} on {counts.tasks:,} tasks"
    if counts.votes_before:
        yield "", f"{counts.votes_before:,} imported or from before the job, which cost nothing"
    if counts.expert_votes:
        yield "", f"{counts.expert_votes:,} from experts"
    for place, (reason, number) in enumerate(counts.left_out.items()):
        yield "" if place else "Left out", f"{number:,} {_LEFT_OUT[reason]}"
    yield "Spent", f"{counts.spent:,.2f} of {counts.budget:,.2f}"
    if counts.overrun:
        yield "Overrun", f"{counts.overrun:,.2f}, on votes that were not asked for"
    if counts.open_votes:
        yield "Open", f"{counts.open_votes:,} votes"
    for title, people in (("Waiting for", counts.waiting_for), ("Absent", counts.absent)):
        if people:
            yield title, ", ".join(people)


def _changes(changes: list[SettingChange], status: str) -> Blocks:
    would_be = "Nothing was changed. The changes would be:" + ("" if changes else " none")
    yield {"dry_run": would_be, "added": "The tasks are added."}.get(
        status, "The settings are put back."
    )
    examples, rows = {change.purpose: change for change in reversed(changes)}, []
    for purpose, count in Counter(change.purpose for change in changes).items():
        before, after = examples[purpose].before, examples[purpose].after
        moves = ", ".join(f"{key} from {was} to {after[key]}" for key, was in before.items())
        rows.append((f"{count:,} ×", purpose, f"such as {moves}" if count > 1 and moves else moves))
    yield ResultTable(("", "", ""), rows, left=3)
