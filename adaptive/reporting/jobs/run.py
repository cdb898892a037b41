"""How one run ended."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from adaptive.data.service import Service
from adaptive.reporting.document import Blocks, Document, Facts, ResultTable
from adaptive.reporting.jobs import labels
from adaptive.reporting.jobs.labels import ClassScore, ModelScore
from adaptive.reporting.words import duration, ending, optional, percent

_CLASSIFIERS = {
    "trained": "one classifier, trained on the whole sample",
    "boosted": "the majority of h1, h2 and h3",
    "no_mistakes_found": "h1, as phase 2 found no mistake in it",
    "no_disagreement": "h1, as h2 agreed with it on every unused task",
    "out_of_tasks": "h1, as no tasks were left for the next phase",
    "cut_short": "the best so far, as the run stopped early",
}


@dataclass(frozen=True)
class Learning:
    """The classifier that a job trained. Only a PAC policy has the fields from `epsilon` on."""

    error: float
    test_examples: int
    examples: int
    labels_per_example: float
    heaviest_load: int
    epsilon: float | None = None
    ending: str | None = None
    labels_by_phase: dict[str, dict[str, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class QuestionFigures:
    """One of a run's several questions."""

    votes: int = 0
    accuracy: float | None = None
    agreement: float | None = None
    within_one: float | None = None
    rmse: float | None = None
    models: list[ModelScore] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class RunFigures(Service):
    """The figures that are shown of a run's `summary`, which is the last line of its log."""

    policy: str
    estimator: str
    mode: str  # simulation or replay
    choose_workers: bool = False
    seed: int
    tasks: int
    votes: int
    votes_by_kind: dict[str, int]
    spent_by_kind: dict[str, float] = field(default_factory=dict)
    spent: float
    budget: float
    duration: float  # seconds
    stop_reason: str
    tasks_without_votes: int
    tasks_exhausted: int
    accuracy: float | None
    agreement: float | None = None
    within_one: float | None = None
    rmse: float | None = None
    scored_tasks: int
    by_question: dict[str, QuestionFigures] = field(default_factory=dict)
    by_class: dict[str, ClassScore] = field(default_factory=dict)
    models: list[ModelScore] = field(default_factory=list)
    labels_by_source: dict[str, int] = field(default_factory=dict)
    confidence_checked_on: int
    why_unchecked: str | None = None
    learning: Learning | None = None

    @classmethod
    def of(cls, summary: Mapping[str, Any]) -> "RunFigures":
        """Read them from a summary, or from a log's `run_finished`."""
        return TypeAdapter(cls).validate_python(summary)


def run_document(run: RunFigures, folder: Path) -> Document:
    """What a run bought and reached, and where its files are."""
    blocks: Blocks = [
        Facts([*_facts(run)]),
        _by_priority(run),
        _by_question(run),
        _models_by_question(run),
        *labels.source_blocks(run.models, run.labels_by_source),
    ]
    if not run.learning:  # which is scored on fresh examples, and not on its labels
        confidence = labels.confidence_note(run.confidence_checked_on, run.why_unchecked)
        blocks = [*blocks, *labels.class_blocks(run.by_class), confidence]
    return Document([*blocks, f"Wrote the log and the labels in {folder}"])


def _facts(run: RunFigures) -> Iterator[tuple[str, str]]:
    yield "Policy", f"{run.policy} with {run.estimator}"
    yield "Mode", f"{run.mode}{', choosing workers' * run.choose_workers}, seed {run.seed}"
    if run.by_question:
        yield "Questions", f"{len(run.by_question):,}, and one vote answers them all"
    if run.rmse is not None:
        against = "the truth" if run.agreement is None else "the mean of all the recorded votes"
        yield "RMSE", f"{run.rmse:,.3f} between the scores and {against}"
    if run.within_one is not None:
        yield "Within one step", f"{run.within_one:.2%}"
    if run.learning:
        yield from _learning_facts(run.learning)
    elif run.accuracy is not None:
        yield labels.accuracy_fact(run.accuracy, run.scored_tasks)
    if run.agreement is not None:
        yield "Agreement", f"{run.agreement:.2%} with all the recorded votes (no truth given)"
    yield "Votes", f"{run.votes:,} on {run.tasks:,} tasks, {run.votes / max(run.tasks, 1):.2f} each"
    if len(run.votes_by_kind) > 1:
        yield "", _counts(run.votes_by_kind)
    if wages := run.spent_by_kind.get("wages"):
        part = "all" if wages == run.spent else f"{wages:,.2f}"
        budget = f" of {run.budget:,.2f}" * (run.budget > run.spent)
        yield "Spent", f"{run.spent:,.2f}{budget}, {part} on wages"
    else:
        yield "Spent", f"{run.spent:,.2f}" + f" of {run.budget:,.2f}" * bool(run.budget)
    if run.mode == "simulation":
        yield "Time", f"{run.duration / 3600:,.1f} hours"
    if not run.learning:  # which leaves most tasks alone on purpose
        yield from _service_facts(run)
    told = (
        run.turnaround_hours and not run.learning and run.tasks_unserved == run.tasks_without_votes
    )
    if run.tasks_without_votes and not told:
        yield "No votes", f"{run.tasks_without_votes:,} tasks"
    if run.tasks_exhausted:
        yield "Ran out", f"{run.tasks_exhausted:,} tasks had no recorded vote left when asked"
    yield "Stopped", ending(run.stop_reason)


def _by_question(run: RunFigures) -> ResultTable:
    columns = {
        "Answers": ("votes", "{:,}"),
        "RMSE": ("rmse", "{:,.3f}"),
        "Within one step": ("within_one", "{:.1%}"),
        "Accuracy": ("accuracy", "{:.1%}"),
        "Agreement": ("agreement", "{:.1%}"),
    }
    return _table(["Question"], [([name], own) for name, own in run.by_question.items()], columns)


def _models_by_question(run: RunFigures) -> ResultTable:
    models = [(name, model) for name, own in run.by_question.items() for model in own.models]
    columns = {
        "Against truth": ("true_accuracy", "{:.1%}"),
        "Correlation": ("correlation", "{:.2f}"),
    }
    columns |= {"Lean": ("lean", "{:+.2f}"), "Weight": ("weight", "{:.2f}")}
    return _table(["Question", "Model"], [([q, m.name], m) for q, m in models], columns)


def _table(
    names: list[str], rows: list[tuple[list[str], Any]], columns: dict[str, tuple[str, str]]
) -> ResultTable:
    """Each column is a field and its format. One that no row has is left out."""
    shown = {
        title: (key, form)
        for title, (key, form) in columns.items()
        if any(getattr(own, key) is not None for _, own in rows)
    }
    cells = [
        [*start, *(optional(getattr(own, key), form) for key, form in shown.values())]
        for start, own in rows
    ]
    return ResultTable([*names, *shown], cells, left=len(names))


def _service_facts(run: Service) -> Iterator[tuple[str, str]]:
    if not (hours := run.turnaround_hours):
        return
    mean, half, most = (duration(3600 * span) for span in (hours.mean, hours.p50, hours.p95))
    yield "Turnaround", f"half within {half}, 95% within {most}, {mean} on average"
    if run.on_time_share is not None:
        yield "On time", percent(run.on_time_share)
    if run.backlog and run.over_time and any(run.over_time.arrivals[1:]):
        yield "Backlog", f"{run.backlog.mean:,.1f} tasks on average, {run.backlog.max:,} at most"
    if run.utilisation is not None:
        pools = [f"{name} {optional(s, '{:.0%}')}" for name, s in run.utilisation_by_pool.items()]
        each = f": {', '.join(pools)}" * (len(pools) > 1)
        yield "Utilisation", f"{run.utilisation:.1%} of the time on shift{each}"
    if run.tasks_unserved:
        yield "Unserved", f"{run.tasks_unserved:,} tasks got no answer, and count in these figures"


def _by_priority(run: Service) -> ResultTable:
    rows = [
        [
            level,
            f"{group.tasks:,}",
            optional(group.accuracy, "{:.1%}"),
            optional(group.on_time_share, "{:.1%}"),
            duration(3600 * group.turnaround_hours.p95),
            f"{group.tasks_unserved:,}",
        ]
        for level, group in run.by_priority.items()
    ]
    return ResultTable(["Priority", "Tasks", "Accuracy", "On time", "95% within", "Unserved"], rows)


def _learning_facts(learning: Learning) -> Iterator[tuple[str, str]]:
    yield "Accuracy", f"{1 - learning.error:.3%} on {learning.test_examples:,} fresh examples"
    if learning.ending:
        yield "Error", f"{learning.error:.5f}, for a target of {learning.epsilon:g}"
        yield "Classifier", _CLASSIFIERS[learning.ending]
        for phase, kinds in learning.labels_by_phase.items():
            yield phase.capitalize(), _counts(kinds)
    else:
        yield "Classifier", "trained afterwards on the tasks that got votes"
    yield "Examples", f"{learning.examples:,}, {learning.labels_per_example:.2f} labels each"
    yield "Heaviest load", f"{learning.heaviest_load:,} labels from one labeller"


def _counts(by_kind: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in by_kind.items())
