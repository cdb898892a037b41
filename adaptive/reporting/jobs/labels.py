"""What every job says of its labels: by class, by source, and how far to trust their confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from adaptive.reporting import words
from adaptive.reporting.document import Blocks, ResultTable

MODEL_ACCURACY = "Estimated accuracy"
MODELS_NOTE = (
    "A model's accuracy is estimated without the truth. Its weight is how far its answers were "
    "trusted, from 0 for not at all to about 1 for as stated."
)


@dataclass(frozen=True)
class ModelScore:
    """What a model seems to be worth. The figures are None with no votes to judge it by."""

    name: str
    tasks: int
    accuracy: float | None
    weight: float | None


@dataclass(frozen=True)
class ClassScore:
    """One class against the truth or, if `estimated`, against the labels' own probabilities."""

    tasks: int | float  # that belong to it
    labelled: int
    recall: float | None
    precision: float | None
    estimated: bool


def confidence_note(known: int) -> str:
    """Whether the stated confidence was checked, and against how many known labels."""
    if known:
        return f"The confidence was checked against {words.count(known, 'known label')}."
    return "The confidence is unchecked. To measure the accuracy, use: adaptive-crowd audit"


def source_blocks(models: Sequence[ModelScore], decided: Mapping[str, int]) -> Blocks:
    """What the models are worth, and how many labels each source decided."""
    rows = [
        (m.name, words.whole(m.tasks), _share(m.accuracy), words.optional(m.weight, "{:.2f}"))
        for m in models
    ]
    yield ResultTable(("Model", "Tasks", MODEL_ACCURACY, "Weight"), rows)
    if decided:
        yield "Labels decided by: " + ", ".join(f"{name} {n:,}" for name, n in decided.items())


def class_blocks(by_class: Mapping[Any, ClassScore]) -> Blocks:
    """Each class's recall and precision."""
    if not any(score.labelled for score in by_class.values()):
        return
    estimated = any(score.estimated for score in by_class.values())
    titles = ("Tasks", "Recall", "Precision")
    header = [f"Estimated {title.lower()}" if estimated else title for title in titles]
    rows = [
        (str(name), *map(words.whole, (s.labelled, s.tasks)), *map(_share, (s.recall, s.precision)))
        for name, s in by_class.items()
    ]
    yield ResultTable(("Class", "Labelled", *header), rows)
    if estimated:
        yield "The estimates cannot see mistakes that workers share. Give --truth to measure them."


def agreement_fact(alpha: float | None) -> tuple[str, str]:
    """How far the workers agree with each other."""
    undefined = "none: it needs tasks with several votes, and two labels among them"
    return "Krippendorff's alpha", undefined if alpha is None else f"{alpha:.3f}"


def accuracy_fact(accuracy: float, tasks: int) -> tuple[str, str]:
    """The share of right labels among the tasks whose truth is known."""
    return "Accuracy", f"{accuracy:.2%} on {tasks:,} tasks"


def _share(share: float | None) -> str:
    return words.optional(share, "{:.1%}")
