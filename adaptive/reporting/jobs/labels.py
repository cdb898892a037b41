"""What every job says of its labels: by class, by source, and how far to trust their confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adaptive.reporting import words
from adaptive.reporting.document import Blocks, ResultTable
from adaptive.reporting.jobs.result import IF_GIVEN
from adaptive.theory.random_sample import FEWEST_SAMPLED

WEIGHT_NOTE = "A model's weight is the log odds that its usual answer adds. At 0 it is ignored."
_AGREEMENT_NOTE = (
    "Agreement is not accuracy: people err too, and a policy buys votes where models are weak."
)
_RATING_NOTE = (
    "On a scale, judge a model by its correlation. Its lean above or below people is corrected for."
)
_OFTEN, _FEWEST_CLASHES = 0.15, 5  # a share of the tasks with a majority, and a count
_SAMPLE = "about 100 known labels, drawn at random"
_ESTIMATES = {"share": "Share of all tasks", "recall": "Recall", "precision": "Precision"}
_COUNTS_NOTE = (
    "These are counts of labels, which can be far from the classes' true sizes. For shares, recall "
    f"and precision with intervals, give {_SAMPLE}. To draw them, use: adaptive-crowd estimate"
)
_SAMPLED_NOTE = (
    "Labelled is a count of labels, without the known ones. The rest is estimated from the random "
    "known labels, with 95% intervals."
)
_NO_RECALL_NOTE = " Recall and precision need known tasks that are like the rest, in votes too."
_NOT_USED = {
    "picked": "Gold and an expert pool's labels are no random sample.",
    "too_few": f"That takes {FEWEST_SAMPLED} random known labels, on tasks with other answers.",
    "corrections": "The known labels contradict ours so often that they look like corrections.",
    "unlike_the_rest": "The known tasks are no random sample: they differ in doubt or in class.",
    "unlike_in_votes": "Known tasks with votes cannot check those without, nor the reverse.",
}


@dataclass(frozen=True)
class ModelScore:
    """What the job has shown of a model. `accuracy` is None, or counted on `measured_on` tasks."""

    name: str
    tasks: int
    accuracy: float | None
    weight: float | None
    interval: list[float] | None = None  # at 95%
    measured_against: str | None = None  # `known` labels that pass as random, or people's `votes`
    measured_on: int = 0
    clashes: int = 0  # with a task's majority, where its label is not known
    tasks_with_majority: int = 0
    true_accuracy: float | None = field(default=None, metadata=IF_GIVEN)
    # On a scale, against what its accuracy was measured on: its mean rating less theirs is `lean`.
    correlation: float | None = field(default=None, metadata=IF_GIVEN)
    lean: float | None = field(default=None, metadata=IF_GIVEN)


@dataclass(frozen=True)
class ClassScore:
    """One class, among tasks with no known label: against the truth, or else `estimated`.

    Estimates come from a random sample of known labels, and are None without one.
    """

    tasks: int | float | None  # that belong to it
    labelled: int
    recall: float | None
    precision: float | None
    estimated: bool
    share: float | None = field(default=None, metadata=IF_GIVEN)  # of all tasks, known ones too
    intervals: dict[str, list[float]] | None = field(default=None, metadata=IF_GIVEN)  # at 95%


def confidence_note(known: int, why_unchecked: str | None) -> str:
    """Against how many known labels the stated confidence was checked, or why it was not."""
    if known:
        return f"The confidence was checked against {words.count(known, 'known label')}."
    if why_unchecked == "presumed":
        return (
            "The confidence is only presumed, as next to nothing has tested the models. "
            f"Buy some votes, or give {_SAMPLE}."
        )
    why = _NOT_USED.get(why_unchecked or "")
    advice = "To measure the accuracy, use: adaptive-crowd audit"
    return " ".join(filter(None, ["The confidence is unchecked.", why, advice]))


def model_accuracy(model: ModelScore) -> str:
    """The figure, with its interval and what it was measured against, or "unknown"."""
    # Older logs have a figure that was partly presumed, and no interval.
    if model.accuracy is None or model.interval is None:
        return "unknown"
    figure = _with_interval(model.accuracy, model.interval)
    if model.measured_against == "known":
        return f"{figure} on {model.measured_on:,} random known labels"
    return f"{figure} agreement with votes on {model.measured_on:,} tasks"


def model_notes(models: Sequence[ModelScore]) -> list[str]:
    """That agreement is no accuracy, and which models often clash with people."""
    notes = [_AGREEMENT_NOTE] * any(m.measured_against == "votes" for m in models)
    often = [m for m in models if m.clashes >= max(_OFTEN * m.tasks_with_majority, _FEWEST_CLASHES)]
    if often:
        counts = [f"{m.name} on {m.clashes:,} of {m.tasks_with_majority:,} tasks" for m in often]
        checked = all(m.measured_against == "known" for m in often)
        remedy = "Have" if checked else f"Votes cannot show who is right: give {_SAMPLE}, or have"
        notes.append(
            f"People's majority clashes with {words.listing(counts)}. "
            f"{remedy} an expert settle those tasks."
        )
    return notes


def source_blocks(models: Sequence[ModelScore], decided: Mapping[str, int]) -> Blocks:
    """What the models are worth, and how many labels each source decided."""
    scored = any(m.true_accuracy is not None for m in models)
    rated = any(m.correlation is not None for m in models)
    rows = [
        (
            m.name,
            words.whole(m.tasks),
            model_accuracy(m),
            *[_share(m.true_accuracy)] * scored,
            *[words.optional(m.correlation, "{:.2f}"), words.optional(m.lean, "{:+.2f}")] * rated,
            words.optional(m.weight, "{:.2f}"),
        )
        for m in models
    ]
    more = [*["Against truth"] * scored, *["Correlation", "Lean"] * rated]
    yield ResultTable(("Model", "Tasks", "Accuracy", *more, "Weight"), rows)
    if rated:
        yield _RATING_NOTE
    yield from model_notes(models)
    if decided:
        yield "Labels decided by: " + ", ".join(f"{name} {n:,}" for name, n in decided.items())


def class_blocks(by_class: Mapping[Any, ClassScore]) -> Blocks:
    """How many labels each class was given, with whatever truth or a random sample shows of it."""
    scores = by_class.values()
    if not any(score.labelled for score in scores):
        return
    columns = {"Class": [*map(str, by_class)], "Labelled": [f"{s.labelled:,}" for s in scores]}
    note = ""
    if not any(score.estimated for score in scores):
        columns["Tasks"] = [words.optional(s.tasks, "{:,.0f}") for s in scores]
        columns["Recall"] = [_share(s.recall) for s in scores]
        columns["Precision"] = [_share(s.precision) for s in scores]
    elif found := [key for key in _ESTIMATES if any(key in (s.intervals or ()) for s in scores)]:
        columns |= {_ESTIMATES[key]: [_estimate(s, key) for s in scores] for key in found}
        note = _SAMPLED_NOTE + _NO_RECALL_NOTE * (found == ["share"])
    else:
        note = _COUNTS_NOTE
    yield ResultTable([*columns], [*zip(*columns.values(), strict=True)])
    if note:
        yield note


def _estimate(score: ClassScore, key: str) -> str:
    span = (score.intervals or {}).get(key)
    return _with_interval(getattr(score, key), span) if span else "-"


def _with_interval(share: float, interval: Sequence[float]) -> str:
    return "{:.1%} ({:.0%} to {:.0%})".format(share, *interval)


def accuracy_fact(accuracy: float, tasks: int) -> tuple[str, str]:
    """The share of right labels among the tasks whose truth is known."""
    return "Accuracy", f"{accuracy:.2%} on {tasks:,} tasks"


def _share(share: float | None) -> str:
    return words.optional(share, "{:.1%}")
